//! The rules of a log, in SQL that both databases run: opening, reading, appending and trimming.
//!
//! An append numbers its entry while it holds a lock on the log's row, and keeps that lock until it commits. So entries
//! become visible in order, and no reader can pass over a late one.
//!
//! A log's *head* is the number of its last entry. Its *chain* is a running hash of its entries, by which a client and
//! the relay can tell that they have the same history. To *trim* a log is to drop its oldest entries.

use braid_log::wire::{
    Append, AppendEffect, Chain, Closed, LogAddress, LogStatus, Opened, RefusalCode, Refused, Reply,
};

use super::error::DatabaseFailure;
use super::sql::{Row, Sql, Value};

type Result<T> = std::result::Result<T, DatabaseFailure>;

/// What an entry counts against its log's quota, on top of its body.
const ENTRY_OVERHEAD_BYTES: i64 = 128;
/// One read returns a page: at most this many entries.
const MAX_PAGE_ENTRIES: i64 = 256;
/// A page also ends with the entry that takes it to this size.
const MAX_PAGE_BYTES: i64 = 1 << 20;

/// The parameters of a statement, each converted to a [`Value`].
macro_rules! params {
    ($($value:expr),*) => { vec![$(Value::from($value)),*] };
}

/// One piece of work for the database.
pub(crate) enum Job {
    /// Says where a log stands, to a client that has read it as far as `after` and `chain`.
    Open { log: LogAddress, after: i64, chain: Chain },
    /// Reads a page of the entries that come after a number.
    Read { log: LogAddress, after: i64 },
    /// Adds an entry, unless the log has its id or refuses it.
    Append { append: Append, body: Vec<u8>, max_log_bytes: i64 },
    /// Drops the entries up to a number.
    Trim { log: LogAddress, through: i64 },
}

/// A frame for the client, not yet encoded.
pub(crate) struct ReplyFrame {
    pub(crate) header: Reply,
    pub(crate) body: Vec<u8>,
}

impl ReplyFrame {
    fn without_body(header: Reply) -> Self {
        Self { header, body: Vec::new() }
    }
}

impl Job {
    /// The log that the job may change, or `None` if it only reads.
    pub(super) fn log_written(&self) -> Option<LogAddress> {
        match self {
            Self::Append { append, .. } => Some(append.log),
            Self::Trim { log, .. } => Some(*log),
            Self::Open { .. } | Self::Read { .. } => None,
        }
    }

    /// Runs the job's statements. For a job that writes, `sql` must be a transaction.
    pub(super) async fn perform(self, sql: &impl Sql) -> Result<Vec<ReplyFrame>> {
        match self {
            Self::Open { log, after, chain } => {
                let opened = open_log(sql, log, after, chain).await?;
                Ok(vec![opened])
            }
            Self::Read { log, after } => read_page(sql, log, after).await,
            Self::Append { append, body, max_log_bytes } => {
                let reply = append_entry(sql, append, body, max_log_bytes).await?;
                Ok(vec![ReplyFrame::without_body(reply)])
            }
            Self::Trim { log, through } => {
                let reply = trim_log(sql, log, through).await?;
                Ok(vec![ReplyFrame::without_body(reply)])
            }
        }
    }
}

/// Whether a page reached one of its limits, so that the log may have more entries after it.
pub(crate) fn is_full_page(page: &[ReplyFrame]) -> bool {
    let page_bytes: i64 = page.iter().map(|entry| counted_size(&entry.body)).sum();
    page.len() as i64 == MAX_PAGE_ENTRIES || page_bytes >= MAX_PAGE_BYTES
}

/// The size of an entry, as quotas and pages count it.
fn counted_size(body: &[u8]) -> i64 {
    body.len() as i64 + ENTRY_OVERHEAD_BYTES
}

/// A row of `braid_logs`. `schema.sql` says what each column means.
struct LogState {
    head: i64,
    chain: Chain,
    written: i64,
    trimmed: i64,
    trimmed_chain: Chain,
    freed: i64,
    /// The column has 0 for `None`.
    closed_at: Option<i64>,
    is_sealed: bool,
}

impl LogState {
    /// A log that nothing has been appended to, and so has no row.
    const EMPTY: Self = Self {
        head: 0,
        chain: Chain::START,
        written: 0,
        trimmed: 0,
        trimmed_chain: Chain::START,
        freed: 0,
        closed_at: None,
        is_sealed: false,
    };

    async fn read(sql: &impl Sql, log: LogAddress) -> Result<Self> {
        let row = sql.query_one("SELECT * FROM braid_logs WHERE address = $1", params![log]).await?;
        Self::from_row(row)
    }

    /// Reads the log's row, and keeps other writers from it until the transaction ends.
    ///
    /// An upsert that changes nothing takes the lock in both databases, whether or not the row exists yet.
    async fn lock(sql: &impl Sql, log: LogAddress) -> Result<Self> {
        let upsert = "INSERT INTO braid_logs VALUES ($1, 0, $2, 0, 0, $2, 0, 0, 0)
                      ON CONFLICT (address) DO UPDATE SET head = braid_logs.head RETURNING *";
        let row = sql.query_one(upsert, params![log, Chain::START]).await?;
        Self::from_row(row)
    }

    fn from_row(row: Option<Row>) -> Result<Self> {
        let Some(mut row) = row else {
            return Ok(Self::EMPTY);
        };
        let _address = row.next_bytes()?;
        Ok(Self {
            head: row.next_number()?,
            chain: row.next_array()?,
            written: row.next_number()?,
            trimmed: row.next_number()?,
            trimmed_chain: row.next_array()?,
            freed: row.next_number()?,
            closed_at: Some(row.next_number()?).filter(|seq| *seq > 0),
            is_sealed: row.next_number()? != 0,
        })
    }

    /// Why the log will not take this entry, if it will not.
    fn refusal(&self, append: &Append, entry_size: i64, max_log_bytes: i64) -> Option<Refused> {
        let status = match self.closed_at {
            None => LogStatus::Open,
            Some(_) if self.is_sealed => LogStatus::Sealed,
            Some(_) => LogStatus::Paused,
        };
        if let Some(refused) = append.refusal(status, self.head) {
            return Some(refused);
        }

        // A full log still takes the entry that closes it, which tells clients where the skein has gone. A log that is
        // already paused gets no such exception for another pause, or it could grow without limit.
        let may_exceed_quota = match append.effect {
            Some(AppendEffect::Seal) => true,
            Some(AppendEffect::Pause) => status == LogStatus::Open,
            Some(AppendEffect::Resume) | None => false,
        };
        let size_after = self.written - self.freed + entry_size;
        if size_after > max_log_bytes && !may_exceed_quota {
            let message = format!("the log is full, at its limit of {max_log_bytes} bytes");
            return Some(append.refuse(RefusalCode::Full, message));
        }
        None
    }
}

/// Answers an `open`, which says where the client's entries will start. If the log has the client's position, they
/// start after it. Otherwise they start at the first entry that the log still has.
///
/// If the log is closed, the reply's body is the entry that closed it.
async fn open_log(sql: &impl Sql, log: LogAddress, client_seq: i64, client_chain: Chain) -> Result<ReplyFrame> {
    let state = LogState::read(sql, log).await?;
    let agrees = chain_at(sql, log, &state, client_seq).await? == Some(client_chain);
    let (after, chain) = if agrees { (client_seq, client_chain) } else { (state.trimmed, state.trimmed_chain) };

    let mut closed = None;
    let mut closing_entry = Vec::new();
    if let Some(closed_at) = state.closed_at {
        let select = "SELECT id, body FROM braid_entries WHERE address = $1 AND seq = $2";
        if let Some(mut row) = sql.query_one(select, params![log, closed_at]).await? {
            closed = Some(Closed { id: row.next_array()?, sealed: state.is_sealed });
            closing_entry = row.next_bytes()?;
        }
    }

    let opened = Opened { log, agrees, after, chain, head: state.head, closed, relay: None, window: None };
    Ok(ReplyFrame { header: Reply::Opened(opened), body: closing_entry })
}

/// The log's chain after entry `seq`. `None` if that is past the head, or before the last entry that was trimmed.
async fn chain_at(sql: &impl Sql, log: LogAddress, state: &LogState, seq: i64) -> Result<Option<Chain>> {
    if seq == state.head {
        return Ok(Some(state.chain));
    }
    if seq == state.trimmed {
        return Ok(Some(state.trimmed_chain));
    }
    let select = "SELECT chain FROM braid_entries WHERE address = $1 AND seq = $2";
    match sql.query_one(select, params![log, seq]).await? {
        Some(mut row) => Ok(Some(row.next_array()?)),
        None => Ok(None),
    }
}

/// Reads the entries whose numbers are above `after`, as far as the limits of a page allow.
async fn read_page(sql: &impl Sql, log: LogAddress, after: i64) -> Result<Vec<ReplyFrame>> {
    // `f` is the page's first entry, and `e` is each entry that is near enough to it, by number and by bytes.
    let select = "SELECT e.seq, e.id, e.chain, e.body
                  FROM (SELECT seq, start FROM braid_entries WHERE address = $1 AND seq > $2 ORDER BY seq LIMIT 1) AS f
                  JOIN braid_entries AS e ON e.address = $1 AND e.seq >= f.seq AND e.seq < f.seq + $3
                  WHERE e.start < f.start + $4 ORDER BY e.seq";
    let rows = sql.query(select, params![log, after, MAX_PAGE_ENTRIES, MAX_PAGE_BYTES]).await?;

    let mut page = Vec::with_capacity(rows.len());
    for mut row in rows {
        let header = Reply::Entry { log, seq: row.next_number()?, id: row.next_array()?, chain: row.next_array()? };
        page.push(ReplyFrame { header, body: row.next_bytes()? });
    }
    Ok(page)
}

/// Adds an entry to the end of its log. If the log has the entry's id already, the reply gives that earlier entry's
/// number, and is not `fresh`. A refusal is a reply too, and not an error.
async fn append_entry(sql: &impl Sql, append: Append, body: Vec<u8>, max_log_bytes: i64) -> Result<Reply> {
    let Append { log, id, effect, .. } = append;
    let state = LogState::lock(sql, log).await?;

    // A log takes each id once. That makes it safe to send an entry again, and it gives a claim one winner.
    let select = "SELECT seq FROM braid_entries WHERE address = $1 AND id = $2";
    if let Some(mut earlier) = sql.query_one(select, params![log, id]).await? {
        return Ok(Reply::Appended { log, id, seq: earlier.next_number()?, fresh: false });
    }
    let entry_size = counted_size(&body);
    if let Some(refused) = state.refusal(&append, entry_size, max_log_bytes) {
        return Ok(Reply::Refused(refused));
    }

    let seq = state.head + 1;
    let chain = state.chain.after_entry(id, &body);
    let insert = "INSERT INTO braid_entries VALUES ($1, $2, $3, $4, $5, $6)";
    sql.query(insert, params![log, seq, id, chain, state.written, body]).await?;

    let written = state.written + entry_size;
    let status = LogStatus::after(effect);
    let closed_at = if status == LogStatus::Open { 0 } else { seq };
    let sealed = i64::from(status == LogStatus::Sealed);
    let update =
        "UPDATE braid_logs SET head = $2, chain = $3, written = $4, closed_at = $5, sealed = $6 WHERE address = $1";
    sql.query(update, params![log, seq, chain, written, closed_at, sealed]).await?;

    Ok(Reply::Appended { log, id, seq, fresh: true })
}

/// Drops a log's entries up to and including `requested_through`, so that they no longer count against its quota. The
/// reply says how far the log is now trimmed.
async fn trim_log(sql: &impl Sql, log: LogAddress, requested_through: i64) -> Result<Reply> {
    let state = LogState::lock(sql, log).await?;
    // The entry that closed the log is kept, since every `open` is answered with it.
    let last_droppable = match state.closed_at {
        Some(closed_at) => closed_at - 1,
        None => state.head,
    };
    let through = requested_through.min(last_droppable);

    let select = "SELECT chain, start + length(body) FROM braid_entries WHERE address = $1 AND seq = $2";
    let Some(mut last_dropped) = sql.query_one(select, params![log, through]).await? else {
        // The log has been trimmed that far already.
        return Ok(Reply::Trimmed { log, through: state.trimmed });
    };
    let trimmed_chain = last_dropped.next_bytes()?;
    // `start` is the size of all the earlier entries, so this is the size of the log up to the end of this one.
    let freed = last_dropped.next_number()? + ENTRY_OVERHEAD_BYTES;

    let update = "UPDATE braid_logs SET trimmed = $2, trimmed_chain = $3, freed = $4 WHERE address = $1";
    sql.query(update, params![log, through, trimmed_chain, freed]).await?;
    sql.query("DELETE FROM braid_entries WHERE address = $1 AND seq <= $2", params![log, through]).await?;
    Ok(Reply::Trimmed { log, through })
}
