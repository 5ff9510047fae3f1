//! `braid sync` and `braid rotate`: a spinner while they wait for the relay, then their warnings and result.

use std::sync::Arc;

use braid_base::error::{Result, counted};
use braid_log::{OFFLINE_WARNING_PREFIX, WarningSink};
use braid_tracker::config::Config;
use braid_tracker::ops::WithWarnings;
use braid_tracker::ops::rotate::{Rotate, Rotated};
use braid_tracker::ops::sync::SyncNow;
use parking_lot::Mutex;

use super::input;
use super::output::{Output, diagnose, spinning};
use super::render::{line, lines};

/// Runs work that needs the relay. Being offline is its error, and so no warning.
pub fn waiting<T>(doing: &str, work: impl FnOnce(&WarningSink) -> Result<T>) -> Result<WithWarnings<T>> {
    let gathered = Arc::<Mutex<Vec<String>>>::default();
    let gather = gathered.clone();
    let outcome = spinning(doing, || work(&(Arc::new(move |warning| gather.lock().push(warning)) as WarningSink)));
    let mut warnings = gathered.lock().clone();
    warnings.retain(|warning| !warning.starts_with(OFFLINE_WARNING_PREFIX));
    warnings.iter().for_each(|warning| diagnose("warning", warning));
    Ok(WithWarnings { result: outcome?, warnings })
}

pub fn sync(request: SyncNow, config: Config, out: &mut Output) -> Result<()> {
    let synced = waiting("syncing", |report| request.run(config, report))?;
    out.result(&synced, || {
        line(format_args!("synced with {} ({} strands)", synced.result.sync_server, synced.result.strands))
    })
}

pub fn rotate(mut request: Rotate, config: Config, out: &mut Output) -> Result<()> {
    if let Some(Some(doc_id)) = &mut request.adopt {
        *doc_id = input::secret(doc_id)?;
    }
    let (done, next) = match (request.is_adoption(), request.is_revocation()) {
        (true, _) => ("adopted the new doc id", ""),
        (_, true) => (
            "rotated to a new doc id",
            "pass it on with `braid secret`; each other replica runs `braid rotate --adopt DOC_ID`",
        ),
        _ => ("rotated to a new doc id", "each other replica runs `braid rotate --adopt`"),
    };
    let rotated = waiting("rotating", |report| request.run(config, report))?;
    let Rotated { strands, config_file, doc_id, missed, stragglers_file } = &rotated.result;
    if doc_id.is_some() {
        diagnose(
            "warning",
            "no file holds the new doc id: keep it, and set BRAID_DOC_ID to it; it gives read/write access",
        );
    }
    let named = |what: &str, ids: &[String]| (!ids.is_empty()).then(|| format!("{what}: {}", ids.join(", ")));
    out.result(&rotated, || {
        let report = [
            Some(format!("{done} ({strands} strands)")),
            config_file.as_ref().map(|file| format!("wrote {file}")),
            doc_id.as_ref().map(|doc_id| format!("doc_id = \"{doc_id}\"")),
            named(&format!("{} missed the cut", counted(missed.stragglers.len(), "straggler")), &missed.stragglers),
            stragglers_file.as_ref().map(|file| format!("review them in {file}, then `braid import` it")),
            named("changed since in the new skein, which importing would overwrite", &missed.changed_since),
            named("missed deletes, to repeat with `braid delete`", &missed.missed_deletes),
            Some(next.to_owned()).filter(|next| !next.is_empty()),
        ];
        lines(report.into_iter().flatten())
    })
}
