//! What a log is, in SQL that both databases run.
//!
//! An append numbers its entry while it holds the log's row, and keeps hold until it
//! commits. So entries become visible in order, and no reader can pass over a late one.

use braid_base::error::Result;
use braid_log::wire::{Append, AppendEffect, Chain, Closed, Hex, LogAddress, Opened, RefusalCode, Refused, Reply};

use super::{Cell, Sql, failure};

/// What an entry counts against the quota, on top of its body.
const OVERHEAD: i64 = 128;
const PAGE_ENTRIES: i64 = 256;
const PAGE_BYTES: i64 = 1 << 20;

/// A reply and its body.
pub type Frame = (Reply, Vec<u8>);

pub enum Job {
    Open { log: LogAddress, after: i64, chain: Chain },
    Read { log: LogAddress, after: i64 },
    Append { append: Append, body: Vec<u8>, quota: i64 },
    Trim { log: LogAddress, through: i64 },
}

macro_rules! cells {
    ($($value:expr),*) => { vec![$(Cell::from($value)),*] };
}

impl Job {
    /// The log that the job changes, if it does.
    pub(super) fn writes(&self) -> Option<LogAddress> {
        match self {
            Self::Append { append: Append { log, .. }, .. } | Self::Trim { log, .. } => Some(*log),
            Self::Open { .. } | Self::Read { .. } => None,
        }
    }

    pub(super) async fn perform(self, sql: &impl Sql) -> Result<Vec<Frame>> {
        Ok(match self {
            Self::Open { log, after, chain } => vec![open(sql, log, after, chain).await?],
            Self::Read { log, after } => read(sql, log, after).await?,
            Self::Append { append: request, body, quota } => vec![(append(sql, request, body, quota).await?, vec![])],
            Self::Trim { log, through } => vec![(trim(sql, log, through).await?, vec![])],
        })
    }
}

/// Whether there may be more to read after these entries.
pub fn fills_a_page(page: &[Frame]) -> bool {
    page.len() as i64 == PAGE_ENTRIES || page.iter().map(|(_, body)| size(body)).sum::<i64>() >= PAGE_BYTES
}

fn size(body: &[u8]) -> i64 {
    body.len() as i64 + OVERHEAD
}

struct Log {
    head: i64,
    chain: Chain,
    written: i64,
    trimmed: i64,
    trimmed_chain: Chain,
    freed: i64,
    closed_at: i64,
    sealed: bool,
}

impl Log {
    const EMPTY: Self = Self {
        head: 0,
        chain: Chain::START,
        written: 0,
        trimmed: 0,
        trimmed_chain: Chain::START,
        freed: 0,
        closed_at: 0,
        sealed: false,
    };

    fn of(row: Option<Row>) -> Result<Self> {
        let Some(mut row) = row else { return Ok(Self::EMPTY) };
        row.bytes()?;
        Ok(Self {
            head: row.number()?,
            chain: row.hex()?,
            written: row.number()?,
            trimmed: row.number()?,
            trimmed_chain: row.hex()?,
            freed: row.number()?,
            closed_at: row.number()?,
            sealed: row.number()? != 0,
        })
    }

    /// Reads the log's row, and keeps other writers from it until the transaction ends.
    async fn held(sql: &impl Sql, log: LogAddress) -> Result<Self> {
        let hold = "INSERT INTO braid_logs VALUES ($1, 0, $2, 0, 0, $2, 0, 0, 0)
                    ON CONFLICT (address) DO UPDATE SET head = braid_logs.head RETURNING *";
        Self::of(first(sql, hold, cells![log, Chain::START]).await?)
    }

    fn refuses(&self, append: &Append, size: i64, quota: i64) -> Option<Refused> {
        // A full log can still say where its skein has gone, but only once.
        let may_overflow = append.effect == Some(AppendEffect::Seal)
            || (append.effect == Some(AppendEffect::Pause) && self.closed_at == 0);
        Some(if self.sealed || (self.closed_at > 0 && append.effect.is_none()) {
            Refused::new(RefusalCode::Closed, "the log is closed")
        } else if append.head.is_some_and(|head| head != self.head) {
            Refused::new(RefusalCode::HeadMoved, "the log has another head")
        } else if self.written - self.freed + size > quota && !may_overflow {
            Refused::new(RefusalCode::Full, format!("the log is full, at its limit of {quota} bytes"))
        } else {
            return None;
        })
    }
}

async fn open(sql: &impl Sql, log: LogAddress, after: i64, chain: Chain) -> Result<Frame> {
    let state = Log::of(first(sql, "SELECT * FROM braid_logs WHERE address = $1", cells![log]).await?)?;
    let known = match after {
        _ if after == state.head => Some(state.chain),
        _ if after == state.trimmed => Some(state.trimmed_chain),
        _ => {
            let chain_at = "SELECT chain FROM braid_entries WHERE address = $1 AND seq = $2";
            first(sql, chain_at, cells![log, after]).await?.map(|mut row| row.hex()).transpose()?
        }
    };
    let agrees = known == Some(chain);
    let (after, chain) = if agrees { (after, chain) } else { (state.trimmed, state.trimmed_chain) };
    let (mut closed, mut body) = (None, Vec::new());
    let closing = "SELECT id, body FROM braid_entries WHERE address = $1 AND seq = $2";
    if state.closed_at > 0
        && let Some(mut row) = first(sql, closing, cells![log, state.closed_at]).await?
    {
        (closed, body) = (Some(Closed { id: row.hex()?, sealed: state.sealed }), row.bytes()?);
    }
    Ok((Reply::Opened(Opened { log, agrees, after, chain, head: state.head, closed }), body))
}

async fn read(sql: &impl Sql, log: LogAddress, after: i64) -> Result<Vec<Frame>> {
    let page = "SELECT e.seq, e.id, e.chain, e.body
                FROM (SELECT seq, start FROM braid_entries WHERE address = $1 AND seq > $2 ORDER BY seq LIMIT 1) AS f
                JOIN braid_entries AS e ON e.address = $1 AND e.seq >= f.seq AND e.seq < f.seq + $3
                WHERE e.start < f.start + $4 ORDER BY e.seq";
    let entry = |cells: Vec<Cell>| {
        let mut row = Row(cells.into_iter());
        Ok((Reply::Entry { log, seq: row.number()?, id: row.hex()?, chain: row.hex()? }, row.bytes()?))
    };
    sql.rows(page, cells![log, after, PAGE_ENTRIES, PAGE_BYTES]).await?.into_iter().map(entry).collect()
}

async fn append(sql: &impl Sql, append: Append, body: Vec<u8>, quota: i64) -> Result<Reply> {
    let Append { log, id, effect, .. } = append;
    let state = Log::held(sql, log).await?;
    let earlier = "SELECT seq FROM braid_entries WHERE address = $1 AND id = $2";
    if let Some(mut row) = first(sql, earlier, cells![log, id]).await? {
        return Ok(Reply::Appended { log, id, seq: row.number()?, fresh: false });
    }
    if let Some(refused) = state.refuses(&append, size(&body), quota) {
        return Ok(Reply::Refused(Refused { log: Some(log), id: Some(id), ..refused }));
    }
    let (seq, chain, written) = (state.head + 1, state.chain.after_entry(id, &body), state.written + size(&body));
    let closed_at = if matches!(effect, Some(AppendEffect::Pause | AppendEffect::Seal)) { seq } else { 0 };
    let insert = "INSERT INTO braid_entries VALUES ($1, $2, $3, $4, $5, $6)";
    sql.rows(insert, cells![log, seq, id, chain, state.written, body]).await?;
    let update =
        "UPDATE braid_logs SET head = $2, chain = $3, written = $4, closed_at = $5, sealed = $6 WHERE address = $1";
    sql.rows(update, cells![log, seq, chain, written, closed_at, i64::from(effect == Some(AppendEffect::Seal))])
        .await?;
    Ok(Reply::Appended { log, id, seq, fresh: true })
}

async fn trim(sql: &impl Sql, log: LogAddress, through: i64) -> Result<Reply> {
    let state = Log::held(sql, log).await?;
    let through = through.min(if state.closed_at > 0 { state.closed_at - 1 } else { state.head });
    let last = "SELECT chain, start + length(body) FROM braid_entries WHERE address = $1 AND seq = $2";
    let Some(mut row) = first(sql, last, cells![log, through]).await? else {
        return Ok(Reply::Trimmed { log, through: state.trimmed });
    };
    let update = "UPDATE braid_logs SET trimmed = $2, trimmed_chain = $3, freed = $4 WHERE address = $1";
    sql.rows(update, cells![log, through, row.bytes()?, row.number()? + OVERHEAD]).await?;
    sql.rows("DELETE FROM braid_entries WHERE address = $1 AND seq <= $2", cells![log, through]).await?;
    Ok(Reply::Trimmed { log, through })
}

async fn first(sql: &impl Sql, statement: &'static str, params: Vec<Cell>) -> Result<Option<Row>> {
    Ok(sql.rows(statement, params).await?.into_iter().next().map(|cells| Row(cells.into_iter())))
}

/// A row's cells, taken from left to right.
struct Row(std::vec::IntoIter<Cell>);

impl Row {
    fn number(&mut self) -> Result<i64> {
        match self.0.next() {
            Some(Cell::Number(number)) => Ok(number),
            _ => Err(failure("a column holds no number")),
        }
    }

    fn bytes(&mut self) -> Result<Vec<u8>> {
        match self.0.next() {
            Some(Cell::Bytes(bytes)) => Ok(bytes),
            _ => Err(failure("a column holds no bytes")),
        }
    }

    fn hex<const N: usize>(&mut self) -> Result<Hex<N>> {
        self.bytes()?.try_into().map(Hex).map_err(|_| failure("a column has the wrong length"))
    }
}

impl From<i64> for Cell {
    fn from(number: i64) -> Self {
        Self::Number(number)
    }
}

impl From<Vec<u8>> for Cell {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(bytes)
    }
}

impl<const N: usize> From<Hex<N>> for Cell {
    fn from(bytes: Hex<N>) -> Self {
        Self::Bytes(bytes.0.to_vec())
    }
}
