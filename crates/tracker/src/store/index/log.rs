//! Writes the table `log`, which has a row for each [`LogEntry`] of each strand.

use braid_core::Agent;
use braid_core::history::LogEntry;
use braid_system::sqlite::{DatabaseError, Sql, micros};

/// The most entries that wait in memory.
const MAX_WAITING_ENTRIES: usize = 50_000;

/// Entries that are yet to be added to the log, each with its strand's id.
///
/// An import's come in order of id, and so all over the log. Sorted by time, they touch far fewer pages.
#[derive(Default)]
pub(in crate::store) struct WaitingEntries(Vec<(String, LogEntry)>);

impl WaitingEntries {
    pub fn add(&mut self, db: Sql<'_>, id: &str, entries: Vec<LogEntry>) -> Result<(), DatabaseError> {
        self.0.extend(entries.into_iter().map(|entry| (id.to_owned(), entry)));
        if self.0.len() >= MAX_WAITING_ENTRIES { self.flush(db) } else { Ok(()) }
    }

    pub fn flush(&mut self, db: Sql<'_>) -> Result<(), DatabaseError> {
        self.0.sort_unstable_by_key(|(_, entry)| entry.time);
        self.0.drain(..).try_for_each(|(id, entry)| add_to_log(db, &id, &[entry]))
    }
}

/// Adds entries of the strand `id` to the log, but for any that it has already.
pub(in crate::store) fn add_to_log(db: Sql<'_>, id: &str, entries: &[LogEntry]) -> Result<(), DatabaseError> {
    let insert = "INSERT OR IGNORE INTO log (at, id, step, author, summary, agent, version)
                  VALUES (?, ?, ?, ?, ?, ?, ?)";
    for entry in entries {
        let agent = entry.agent.as_ref().map(Agent::as_str);
        let version = entry.version.map(|version| version.to_string()).unwrap_or_default();
        db.execute(insert, (micros(entry.time), id, entry.step, &entry.author, &entry.summary, agent, version))?;
    }
    Ok(())
}
