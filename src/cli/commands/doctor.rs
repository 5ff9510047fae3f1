//! `braid doctor` checks the settings, the store, the relay and the hosts, and prints a line for each check.

use braid_base::error::Result;
use braid_tracker::ops::doctor::{Check, Doctor};
use braid_tracker::ops::settings;

use super::setup::check_hosts;
use crate::cli::context::{CommandContext, Exit};
use crate::cli::progress::with_spinner;
use crate::cli::text;

pub fn run(context: &mut CommandContext, request: Doctor) -> Result<()> {
    // `context.load_config` would print warnings, and fail on bad settings. The doctor reports both among its checks
    // instead, so the settings are loaded directly.
    let config = settings::load(&context.project_folder()?);
    if let Ok(config) = &config {
        context.out.redact(config.doc_id.value.clone());
    }

    let mut diagnosis = with_spinner("checking", || request.run(config.clone()));
    // This comes after the other checks have synced, which is how a teammate's rotation becomes known.
    if let Ok(config) = &config {
        diagnosis.add(check_hosts(config));
    }
    if !diagnosis.ok {
        context.exit = Exit::Failure;
    }
    context.out.print(&diagnosis, || text::table(diagnosis.checks.iter().map(row_for_check)))
}

fn row_for_check(check: &Check) -> [String; 3] {
    let verdict = if check.ok { "ok" } else { "PROBLEM" };
    let detail = match &check.fix {
        Some(fix) => format!("{} ({fix})", check.detail),
        None => check.detail.clone(),
    };
    [verdict.to_owned(), check.name.to_owned(), detail]
}
