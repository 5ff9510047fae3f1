//! Requests, with their arguments and results apart, so that the audit log needs neither.

use braid_base::error::Result;
use braid_core::Instant;
use braid_system::sqlite::micros;
use serde_json::Value;

use super::Tx;
use crate::request::{Request, Stage};

const PAYLOADS_LAST: Instant = Instant::from_hours(7 * 24);

fn counter(request: &Request) -> Option<String> {
    request.is_received.then(|| format!("{} {}", request.account, request.capability))
}

impl Tx<'_> {
    pub fn add_request(&self, request: &Request, arguments: Option<&Value>) -> Result<()> {
        self.sql.execute("DELETE FROM payloads WHERE at < ?", [micros(self.now.instant() - PAYLOADS_LAST)])?;
        arguments.iter().try_for_each(|arguments| self.save_payload(&request.id, "arguments", arguments))?;
        self.save_request(request)
    }

    pub fn save_request(&self, request: &Request) -> Result<()> {
        let sql = "INSERT INTO requests VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6)
                   ON CONFLICT (id) DO UPDATE SET is_open = ?3, changed = ?4, ran_at = ?5, json = ?6";
        let (now, ran_at) = (micros(self.now.instant()), request.ran_at.as_ref().map(|at| micros(at.instant())));
        let json = serde_json::to_string(request)?;
        Ok(self.sql.execute(sql, (&request.id, counter(request), request.stage.is_some(), now, ran_at, json))?)
    }

    pub fn save_result(&self, id: &str, result: &Value) -> Result<()> {
        self.save_payload(id, "result", result)
    }

    fn save_payload(&self, id: &str, kind: &str, value: &Value) -> Result<()> {
        let row = (id, kind, micros(self.now.instant()), value.to_string());
        Ok(self.sql.execute("INSERT INTO payloads VALUES (?, ?, ?, ?)", row)?)
    }

    pub fn arguments(&self, id: &str) -> Result<Option<Value>> {
        Ok(self.parsed("SELECT json FROM payloads WHERE id = ? AND kind = 'arguments'", [id])?.pop())
    }

    pub fn result(&self, id: &str) -> Result<Option<Value>> {
        Ok(self.parsed("SELECT json FROM payloads WHERE id = ? AND kind = 'result'", [id])?.pop())
    }

    pub fn request(&self, id: &str) -> Result<Option<Request>> {
        Ok(self.parsed("SELECT json FROM requests WHERE id = ?", [id])?.pop())
    }

    /// The first two whose id has this in it: enough to show that there are too many.
    pub fn requests_like(&self, part: &str) -> Result<Vec<Request>> {
        self.parsed("SELECT json FROM requests WHERE instr(id, ?) LIMIT 2", [part])
    }

    /// The received requests that have not ended, oldest first.
    pub fn open_requests(&self) -> Result<Vec<Request>> {
        let sql = "SELECT json FROM requests INDEXED BY open_requests WHERE is_open AND counter IS NOT NULL ORDER BY n";
        self.parsed(sql, ())
    }

    pub fn requests_since(&self, since: Instant) -> Result<Vec<Request>> {
        self.parsed("SELECT json FROM requests WHERE changed >= ? ORDER BY +n", [micros(since)])
    }

    /// The requests whose arguments are still kept.
    pub fn recent_requests(&self) -> Result<Vec<Request>> {
        self.requests_since(self.now.instant() - PAYLOADS_LAST)
    }

    /// The last so many that were received, oldest first.
    pub fn received_requests(&self, most: usize) -> Result<Vec<Request>> {
        let sql = "SELECT json FROM (SELECT n, json FROM requests WHERE counter IS NOT NULL ORDER BY n DESC LIMIT ?)
                   ORDER BY n";
        self.parsed(sql, [i64::try_from(most).unwrap_or(-1)])
    }

    /// This person's other calls to this capability: those run since then and, for a request that
    /// is only now arriving, those that wait.
    pub fn calls_counted(&self, request: &Request, since: Instant) -> Result<u32> {
        let is_new = request.stage == Some(Stage::Arrived) && self.request(&request.id)?.is_none();
        let sql = "SELECT (SELECT count(*) FROM requests WHERE counter = ?1 AND ran_at >= ?2)
                   + (SELECT count(*) FROM requests WHERE ?3 AND counter = ?1 AND is_open AND +ran_at IS NULL)";
        Ok(self.sql.one(sql, (counter(request), micros(since), is_new))?.unwrap_or(0))
    }
}
