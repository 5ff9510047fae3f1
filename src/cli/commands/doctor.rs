//! `braid doctor` checks the settings, the store, the relay and the hosts, and prints a line for each check.

use braid_base::error::Result;
use braid_tracker::config::project_root;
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
    let mut hosts_check = None;
    if let Ok(config) = &config {
        context.out.redact(config.doc_id.value.clone());
        hosts_check = Some(check_hosts(project_root(&config.project_folder), &config.store_folder));
    }

    let mut diagnosis = with_spinner("checking", || request.run(config));
    if let Some(check) = hosts_check {
        diagnosis.add(check);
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
