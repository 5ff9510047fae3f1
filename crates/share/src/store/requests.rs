//! Stores requests, and their payloads: the arguments and the result.
//!
//! A request is kept for ever, as the audit log. Its payloads are in a table of their own, and are kept for a week.

use braid_core::Instant;
use braid_system::sqlite::micros;
use jiff::SignedDuration;
use serde_json::Value;

use super::error::StoreResult;
use super::transaction::Tx;
use crate::model::request::Request;

const PAYLOAD_RETENTION: SignedDuration = SignedDuration::from_hours(7 * 24);

// The values of `payloads.kind`.
const ARGUMENTS: &str = "arguments";
const RESULT: &str = "result";

impl Tx<'_> {
    /// Stores a new request, with its arguments if they are to be kept. This also deletes payloads that are too old.
    pub fn add_request(&self, request: &Request, arguments: Option<&Value>) -> StoreResult<()> {
        let oldest_kept = self.now.instant() - PAYLOAD_RETENTION;
        self.sql.execute("DELETE FROM payloads WHERE at < ?", [micros(oldest_kept)])?;

        if let Some(arguments) = arguments {
            self.save_payload(&request.id, ARGUMENTS, arguments)?;
        }
        self.save_request(request)
    }

    /// Stores a request, in place of any with its id.
    pub fn save_request(&self, request: &Request) -> StoreResult<()> {
        let changed_at = micros(self.now.instant());
        let ran_at = request.ran_at.as_ref().map(|time| micros(time.instant()));
        let json = serde_json::to_string(request)?;

        let sql = "INSERT INTO requests VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6)
                   ON CONFLICT (id) DO UPDATE SET is_open = ?3, changed = ?4, ran_at = ?5, json = ?6";
        self.sql.execute(sql, (&request.id, rate_counter(request), request.is_open(), changed_at, ran_at, json))?;
        Ok(())
    }

    pub fn save_result(&self, request_id: &str, result: &Value) -> StoreResult<()> {
        self.save_payload(request_id, RESULT, result)
    }

    fn save_payload(&self, request_id: &str, kind: &str, value: &Value) -> StoreResult<()> {
        let row = (request_id, kind, micros(self.now.instant()), value.to_string());
        self.sql.execute("INSERT INTO payloads VALUES (?, ?, ?, ?)", row)?;
        Ok(())
    }

    /// A request's arguments, if they are still kept.
    pub fn arguments(&self, request_id: &str) -> StoreResult<Option<Value>> {
        self.payload(request_id, ARGUMENTS)
    }

    /// A request's result, if it has one and that is still kept.
    pub fn result(&self, request_id: &str) -> StoreResult<Option<Value>> {
        self.payload(request_id, RESULT)
    }

    fn payload(&self, request_id: &str, kind: &str) -> StoreResult<Option<Value>> {
        self.query_one("SELECT json FROM payloads WHERE id = ? AND kind = ?", [request_id, kind])
    }

    /// The request with exactly this id.
    pub fn request(&self, id: &str) -> StoreResult<Option<Request>> {
        self.query_one("SELECT json FROM requests WHERE id = ?", [id])
    }

    /// Up to two requests whose ids contain this text. Two are enough to show that the text is ambiguous.
    pub fn requests_with_id_containing(&self, text: &str) -> StoreResult<Vec<Request>> {
        self.query_all("SELECT json FROM requests WHERE instr(id, ?) LIMIT 2", [text])
    }

    /// The received requests that have not ended, oldest first. Only a received request has a `counter`.
    pub fn open_received_requests(&self) -> StoreResult<Vec<Request>> {
        let sql = "SELECT json FROM requests INDEXED BY open_requests WHERE is_open AND counter IS NOT NULL ORDER BY n";
        self.query_all(sql, ())
    }

    /// The requests that were added or changed since a time, oldest first.
    pub fn requests_changed_since(&self, since: Instant) -> StoreResult<Vec<Request>> {
        // Without the `+`, SQLite could scan the whole table in order of `n`, in place of using the index on `changed`.
        self.query_all("SELECT json FROM requests WHERE changed >= ? ORDER BY +n", [micros(since)])
    }

    /// The requests of the last week, which is as long as payloads are kept. The oldest is first.
    pub fn recent_requests(&self) -> StoreResult<Vec<Request>> {
        self.requests_changed_since(self.now.instant() - PAYLOAD_RETENTION)
    }

    /// The last `count` requests that were received, oldest first. Only a received request has a `counter`.
    pub fn last_received_requests(&self, count: usize) -> StoreResult<Vec<Request>> {
        let limit = i64::try_from(count).unwrap_or(i64::MAX);
        let sql = "SELECT json FROM (SELECT n, json FROM requests WHERE counter IS NOT NULL ORDER BY n DESC LIMIT ?)
                   ORDER BY n";
        self.query_all(sql, [limit])
    }

    /// The latest request since a time that showed whether a capability's server works and has its tool as pinned.
    pub fn last_contact_with_server(&self, capability_id: &str, since: Instant) -> StoreResult<Option<Request>> {
        let sql = "SELECT json FROM requests WHERE changed >= ? AND counter IS NOT NULL AND json ->> 'capability' = ?
                   AND json ->> 'status' IN ('done', 'failed', 'pin_mismatch') ORDER BY changed DESC LIMIT 1";
        self.query_one(sql, (micros(since), capability_id))
    }

    /// How many calls by this request's caller to its capability have gone to the server since a time.
    pub fn count_calls_run_since(&self, request: &Request, since: Instant) -> StoreResult<u32> {
        let sql = "SELECT count(*) FROM requests WHERE counter = ? AND ran_at >= ?";
        let count = self.sql.one(sql, (rate_counter(request), micros(since)))?;
        Ok(count.unwrap_or(0))
    }

    /// How many calls by this request's caller to its capability are stored and waiting to run.
    pub fn count_calls_waiting(&self, request: &Request) -> StoreResult<u32> {
        // The `+` keeps SQLite from choosing an index by `ran_at`, so it uses the small one of open requests.
        let sql = "SELECT count(*) FROM requests WHERE counter = ? AND is_open AND +ran_at IS NULL";
        let count = self.sql.one(sql, [rate_counter(request)])?;
        Ok(count.unwrap_or(0))
    }
}

/// The `counter` column, which groups the requests that share a rate limit. `None` for a request to another node.
fn rate_counter(request: &Request) -> Option<String> {
    request.is_received.then(|| format!("{} {}", request.caller_account, request.capability_id))
}
