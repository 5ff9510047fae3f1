//! A [`Run`] joins the suite, cucumber and the report.

use std::cell::RefCell;
use std::collections::HashSet;
use std::convert::Infallible;
use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;
use std::{fs, vec};

use cucumber::event::ScenarioFinished;
use cucumber::gherkin::Feature;
use cucumber::{World as _, cli, parser};
use futures_util::stream;

use super::error::StartError;
use super::git_twins::is_twin;
use super::junit;
use super::known_failures::KnownFailures;
use super::progress::Progress;
use super::recorder::Recorder;
use super::report::Report;
use super::requirements::Requirements;
use super::scenario::Scenario;
use super::settings::Settings;
use super::suite::Suite;
use crate::context::RunContext;
use crate::world::World;

/// A run whose scenarios have finished.
pub struct Run {
    /// The results so far. The self-check adds to them.
    pub report: Report,
    requirements: Requirements,
    /// Every scenario of the suite, selected or not.
    scenarios: Vec<Scenario>,
}

impl Run {
    /// Checks that the spec, the features and the known failures agree, and runs the selected scenarios.
    ///
    /// A disagreement does not stop the run. It is added to the report.
    pub async fn execute(settings: &Settings) -> Result<Self, StartError> {
        let binary = find_executable(&settings.binary)?;
        let relay_command = split_relay_command(settings.relay_command.as_deref())?;
        let known_failures = match &settings.known_failures_file {
            Some(file) => KnownFailures::read(file)?,
            None => KnownFailures::default(),
        };
        let suite = match &settings.suite_folder {
            Some(folder) => Suite::read(folder)?,
            None => Suite::embedded()?,
        };
        RunContext { binary, relay_command, strand_schema: suite.strand_schema }.set_global();

        let scenarios = Scenario::all_in(&suite.features);
        let mut problems = suite.requirements.disagreements_with(&scenarios);
        problems.extend(known_failures.stale_entries(&scenarios));

        let selected: HashSet<Scenario> = scenarios.iter().filter(|each| settings.selects(each)).cloned().collect();
        if selected.is_empty() && !settings.allows_empty_selection {
            let hint = "a name must be part of a scenario's `FILE:LINE: TITLE`, and a tag needs --tags";
            problems.push(format!("no scenario was selected: {hint}"));
        }
        if !settings.allows_empty_selection {
            for filter in settings.selection.filters_that_match_nothing(&scenarios) {
                eprintln!("warning: {filter} matches no scenario");
            }
        }

        let mut report = run_scenarios(suite.features, selected, known_failures, settings).await;
        // These are printed after the scenarios, so that they are next to the summary.
        for problem in problems {
            report.add_problem(problem);
        }
        Ok(Self { report, requirements: suite.requirements, scenarios })
    }

    /// Writes the report as JUnit XML. A file that cannot be written fails the run.
    pub fn write_junit(&mut self, file: &Path) {
        if let Err(error) = fs::write(file, junit::to_xml(&self.report)) {
            self.report.add_problem(format!("cannot write {}: {error}", file.display()));
        }
    }

    /// Prints the unmet requirements and the table of profiles, if any scenario ran, and then the totals.
    pub fn print_summary(&self) {
        if !self.report.results.is_empty() {
            print!("{}", self.requirements.unmet_in_full(&self.scenarios, &self.report.results));
            println!("{}", self.requirements.summary_table(&self.scenarios, &self.report.results));
        }
        println!("{}", self.report.totals());
    }
}

/// The absolute path of the binary, which scenarios start from other folders.
fn find_executable(binary: &Path) -> Result<PathBuf, StartError> {
    const EXECUTE_BITS: u32 = 0o111;

    let binary = path::absolute(binary).map_err(|_| StartError::NoBinary(binary.to_owned()))?;
    let Some(metadata) = binary.metadata().ok().filter(fs::Metadata::is_file) else {
        return Err(StartError::NoBinary(binary));
    };
    if metadata.permissions().mode() & EXECUTE_BITS == 0 {
        return Err(StartError::NotExecutable(binary));
    }
    Ok(binary)
}

/// The words of the command that starts a relay: those of `chosen`, or by default `braid relay`.
fn split_relay_command(chosen: Option<&OsStr>) -> Result<Vec<String>, StartError> {
    let line = chosen.unwrap_or(OsStr::new("braid relay"));
    match line.to_str().and_then(shlex::split) {
        Some(words) if !words.is_empty() => Ok(words),
        _ => Err(StartError::BadRelayCommand),
    }
}

async fn run_scenarios(
    features: Vec<Feature>,
    selected: HashSet<Scenario>,
    known_failures: KnownFailures,
    settings: &Settings,
) -> Report {
    if selected.is_empty() {
        return Report::default();
    }
    let progress = Progress::start(selected.len(), &RunContext::get().binary);
    let progress = Rc::new(RefCell::new(progress));

    let cucumber = World::cucumber::<&Path>()
        .with_parser(AlreadyParsed)
        .max_concurrent_scenarios(settings.concurrency.get())
        .before(|_feature, _rule, scenario, world| {
            Box::pin(async { world.begin_scenario(scenario, is_twin(scenario)) })
        })
        .after(|_feature, _rule, _scenario, ending, world| Box::pin(finish_if_passed(ending, world)))
        .with_writer(Recorder::new(known_failures, progress.clone()))
        .with_default_cli();
    let scenarios = cucumber.filter_run(features, move |feature, rule, scenario| {
        selected.contains(&Scenario::new(feature, rule, scenario))
    });

    tokio::select! {
        recorder = scenarios => recorder.into_report(),
        never = tick_every_second(&progress) => match never {},
    }
}

async fn tick_every_second(progress: &RefCell<Progress>) -> Infallible {
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        progress.borrow_mut().tick();
    }
}

/// Makes a scenario's final checks, if all its steps passed. After a failed step, those checks would only add noise.
async fn finish_if_passed(ending: &ScenarioFinished, world: Option<&mut World>) {
    if let (ScenarioFinished::StepPassed, Some(world)) = (ending, world) {
        world.finish_scenario().await;
    }
}

/// Hands cucumber the features of a [`Suite`], which are parsed early so that the scenarios can be counted.
struct AlreadyParsed;

impl cucumber::Parser<Vec<Feature>> for AlreadyParsed {
    type Cli = cli::Empty;
    type Output = stream::Iter<vec::IntoIter<parser::Result<Feature>>>;

    fn parse(self, features: Vec<Feature>, _: Self::Cli) -> Self::Output {
        let parsed: Vec<_> = features.into_iter().map(Ok).collect();
        stream::iter(parsed)
    }
}
