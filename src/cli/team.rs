//! The commands for many agents on one skein, and their results as text.

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use braid_base::error::{Context, Result, list_first_few};
use braid_base::text::{changed_lines, json_name};
use braid_core::history::before_and_after_text;
use braid_core::{limits, shape};
use braid_tracker::ops::claim::Claim;
use braid_tracker::ops::doctor::{Diagnosis, Doctor};
use braid_tracker::ops::history::Changes;
use braid_tracker::ops::plan::{Made, Plan};
use braid_tracker::ops::prime::Briefing;
use braid_tracker::ops::stats::Figures;
use braid_tracker::ops::wait::Wait;
use braid_tracker::ops::why::Explanation;
use braid_tracker::ops::{Session, SessionMode};
use tokio_util::sync::CancellationToken;

use super::input::{Input, name_of};
use super::output::{diagnose, spinning};
use super::render::{Render, block, fields, line, lines, table};
use super::{NOT_YET, Shell, warner};

/// How many epics, and stale strands, the text of `stats` names.
const NAMED: usize = 20;

impl Shell {
    pub(super) fn claim(&mut self, request: Claim) -> Result<()> {
        let saved = request.run(&mut self.session()?)?;
        if saved.result.strand.is_some() {
            self.report(&saved);
        } else {
            saved.warnings.iter().for_each(|warning| diagnose("warning", warning));
            diagnose("note", "there is nothing to claim; `braid wait` returns when there is");
            self.exit = ExitCode::from(NOT_YET);
        }
        self.out.result(&saved, || lines(saved.result.strand.iter().map(|strand| &strand.id)))
    }

    /// The file is read as the tool's arguments are.
    pub(super) fn plan(&mut self, file: &Path) -> Result<()> {
        let text = Input::default().text(file, limits::LINE)?;
        let read = || {
            shape::check_value_count(text.as_bytes())?;
            let arguments = braid_base::text::parse_exact_json(&text)
                .and_then(|plan| Ok(serde_json::from_value(plan)?))
                .context(r#"a plan is JSON of the form {"strands": […]}"#)?;
            Ok::<Plan, _>(serde_json::from_value(
                crate::mcp::tools::find("braid_plan")?.normalize_arguments(arguments)?,
            )?)
        };
        let plan: Result<_> = read();
        self.write(plan.context(name_of(file))?)
    }

    pub(super) fn wait(&mut self, request: Wait, timeout: Option<Duration>) -> Result<()> {
        let session = Session::open(self.config()?, SessionMode::Server, warner())?;
        let waited =
            spinning("waiting", || request.run(&session, timeout, &CancellationToken::new()))?.emit_warnings(&warner());
        if waited.timed_out {
            diagnose("note", "the wait timed out");
            self.exit = ExitCode::from(NOT_YET);
        }
        self.out.result(&waited, || lines(waited.strands.iter().filter(|_| !waited.timed_out).map(|strand| &strand.id)))
    }

    pub(super) fn doctor(&mut self, doctor: Doctor) -> Result<()> {
        let config = braid_tracker::ops::settings::load(&self.folder()?);
        config.iter().for_each(|config| self.out.guard(config.doc_id.value.clone()));
        let diagnosis = spinning("checking", || doctor.run(config));
        if !diagnosis.ok {
            self.exit = ExitCode::FAILURE;
        }
        self.print(&diagnosis)
    }
}

impl Render for Made {
    fn render(&self) -> String {
        lines(self.ids.iter().map(|(key, id)| format!("{key}  {}", json_name(id))))
    }
}

impl Render for Briefing {
    fn render(&self) -> String {
        block(&self.briefing)
    }
}

impl Render for Changes {
    fn render(&self) -> String {
        let mut parts = Vec::new();
        for change in &self.changes {
            let event = change.event.map(|event| format!("  {}", json_name(event))).unwrap_or_default();
            let mut rows = vec![line(format_args!("{}  {}  {}{event}", change.version, change.time, change.author))];
            for (name, pair) in &change.fields {
                let [before, after] = before_and_after_text(pair);
                rows.push(format!("  {name}:"));
                let changed = changed_lines(&before, &after).into_iter().filter(|(sign, _)| *sign != ' ');
                rows.extend(changed.map(|(sign, text)| line(format_args!("    {sign} {text}"))));
            }
            parts.push(rows.join("\n"));
        }
        parts.join("\n\n")
    }
}

impl Render for Explanation {
    fn render(&self) -> String {
        let verdict = match (self.claimable, self.ready) {
            (true, _) => "is ready, and can be claimed",
            (_, true) => "is ready, but cannot be claimed",
            _ => "is not ready",
        };
        let reasons = self.reasons.iter().map(|reason| format!("  {reason}"));
        let head = lines([format!("{} {verdict}", self.id)].into_iter().chain(reasons));
        let blockers = table(
            self.blockers
                .iter()
                .map(|one| ["waits for".into(), one.id.to_string(), one.status.to_string(), one.title.clone()]),
        );
        let tail = fields([
            ("root blockers", list_first_few(&self.root_blockers)),
            ("closing it frees", list_first_few(&self.frees)),
        ]);
        [head, blockers, tail].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
    }
}

impl Render for Figures {
    fn render(&self) -> String {
        fn spread(counts: impl IntoIterator<Item = (impl std::fmt::Display, impl std::fmt::Display)>) -> String {
            counts.into_iter().map(|(name, count)| format!("{name} {count}")).collect::<Vec<_>>().join(", ")
        }
        let head = fields([
            ("total", self.counts.total.to_string()),
            ("ready", self.counts.ready.to_string()),
            ("blocked", self.blocked.to_string()),
            ("status", spread(&self.counts.by_status)),
            ("type", spread(&self.by_type)),
            ("priority", spread(self.by_priority.iter().map(|(priority, count)| (format!("P{priority}"), count)))),
        ]);
        let epics = self
            .epics
            .iter()
            .map(|one| [one.id.to_string(), format!("{}/{}", one.closed, one.total), one.title.clone()]);
        let stale = self.stale.iter().map(|one| {
            [one.id.to_string(), format!("{} since {:.10}", one.status, one.updated_at.to_string()), one.title.clone()]
        });
        let lists = [
            ("epics", self.epics.len(), table(epics.take(NAMED))),
            ("stale", self.stale.len(), table(stale.take(NAMED))),
        ];
        lists.into_iter().filter(|(_, count, _)| *count > 0).fold(head, |text, (name, count, rows)| {
            let more =
                if count > NAMED { format!("\nand {} more, which --json lists", count - NAMED) } else { String::new() };
            format!("{text}\n\n--- {name}\n{rows}{more}")
        })
    }
}

impl Render for Diagnosis {
    fn render(&self) -> String {
        table(self.checks.iter().map(|check| {
            let fix = check.fix.as_ref().map(|fix| format!(" ({fix})")).unwrap_or_default();
            [
                if check.ok { "ok" } else { "PROBLEM" }.to_owned(),
                check.name.to_owned(),
                format!("{}{fix}", check.detail),
            ]
        }))
    }
}
