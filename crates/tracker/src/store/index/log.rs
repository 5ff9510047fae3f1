//! Writes the table `log`, which has a row for each [`LogEntry`] of each strand.

use braid_core::Agent;
use braid_core::history::LogEntry;
use braid_system::sqlite::{DatabaseError, Sql, micros};

/// Adds entries of the strand `id` to the log, but for any that it has already.
pub(in crate::store) fn add_to_log(db: Sql<'_>, id: &str, entries: &[LogEntry]) -> Result<(), DatabaseError> {
    let insert = "INSERT OR IGNORE INTO log (at, id, step, author, summary, agent, version)
                  VALUES (?, ?, ?, ?, ?, ?, ?)";
    for entry in entries {
        let agent = entry.agent.as_ref().map(Agent::as_str);
        let version = entry.version.map(|version| version.to_string());
        db.execute(insert, (micros(entry.time), id, entry.step, &entry.author, &entry.summary, agent, version))?;
    }
    Ok(())
}
