//! Runs `features/` against a braid binary, as a black box: processes, pipes, sockets and files only.
//!
//! `BRAID_UNDER_TEST` names the binary. `spec/implementing.md` says how to run it, and `spec/steps.md` describes the steps.

// The step macros expand to code that names a target newer than this compiler.
#![allow(unexpected_cfgs)]

mod bare_client;
mod bare_node;
mod coverage;
mod http;
mod invariants;
mod junit;
mod known;
mod link;
mod machine;
mod mcp;
mod node;
mod outcome;
mod pattern;
mod placeholders;
mod portability;
mod relay;
mod report;
mod scenario;
mod self_check;
mod signed;
mod steps;
mod upstream;
mod world;

use std::{
    cell::RefCell,
    env, fs,
    path::{Path, PathBuf},
    process::ExitCode,
    rc::Rc,
};

use clap::Parser;
use cucumber::{World as _, gherkin::tagexpr::TagOperation, tag::Ext as _};

use crate::{coverage::Spec, known::KnownFailures, report::Report, scenario::Scenario, world::World};

/// Runs the conformance suite.
#[derive(Parser)]
struct Options {
    /// Run only scenarios whose name or file name contains one of these
    filters: Vec<String>,
    /// Leave out scenarios whose name or file name contains this
    #[arg(long)]
    skip: Vec<String>,
    /// Run only scenarios that match a tag expression, such as "@core and not @TIER-2"
    #[arg(long)]
    tags: Option<TagOperation>,
    /// How many scenarios run at once
    #[arg(long, default_value_t = 6)]
    test_threads: usize,
    /// Where to write the results as JUnit XML
    #[arg(long, value_name = "FILE", default_value = "/dev/null")]
    junit: PathBuf,
    /// Run no scenarios, only the checks that the suite catches a faulty braid
    #[arg(long)]
    self_check: bool,

    // `cargo test` hands the standard harness's options to every test binary.
    #[arg(long, hide = true, aliases = ["list", "bench"])]
    ignored: bool,
    #[arg(short, long, hide = true, action = clap::ArgAction::Count)]
    #[arg(aliases = ["nocapture", "no-capture", "show-output", "exact", "include-ignored"])]
    quiet: u8,
    #[arg(long, hide = true, alias = "color")]
    format: Vec<String>,
}

impl Options {
    fn selects(&self, scenario: &Scenario) -> bool {
        let named = |part: &String| scenario.to_string().contains(part);
        !self.self_check
            && (self.filters.is_empty() || self.filters.iter().any(named))
            && !self.skip.iter().any(named)
            && self.tags.as_ref().is_none_or(|t| t.eval(&scenario.tags))
    }

    fn filters_by_name(&self) -> bool {
        !self.filters.is_empty() || !self.skip.is_empty()
    }

    /// A name filter alone may be meant for another test binary.
    fn needs_a_scenario(&self) -> bool {
        let is_aimed = self.tags.is_some() || machine::setting("BRAID_UNDER_TEST").is_some();
        !self.self_check && (is_aimed || !self.filters_by_name())
    }

    /// The suite checks itself in a whole run on this build.
    fn checks_itself(&self) -> bool {
        let is_whole = !self.filters_by_name() && self.tags.is_none();
        self.self_check || (is_whole && machine::setting("BRAID_UNDER_TEST").is_none())
    }
}

/// Runs the suite.
#[tokio::main]
pub async fn main(this_build: &'static str) -> ExitCode {
    machine::THIS_BUILD.get_or_init(|| this_build);
    let words: Vec<_> = env::args().collect();
    if let Some(fault) = self_check::fault_named(&words[0]) {
        self_check::wrapper::run(fault, &Vec::from_iter(words[1..].iter().map(String::as_str)));
    } else if words.get(1).is_some_and(|flag| flag == upstream::stdio::FLAG) {
        upstream::stdio::bridge(&words[2..]);
    }
    let options = Rc::new(Options::parse());
    if options.ignored {
        return ExitCode::SUCCESS;
    }
    if !machine::binary().is_file() {
        eprintln!("there is no {}: set BRAID_UNDER_TEST to the binary's path", machine::binary().display());
        return ExitCode::FAILURE;
    }
    let known = match KnownFailures::read() {
        Ok(known) => known,
        Err(error) => {
            eprintln!("cannot read the file that BRAID_KNOWN_FAILURES names: {error}");
            return ExitCode::FAILURE;
        }
    };

    let root = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
    let spec = Spec::read(&root.join("spec"));
    let (mut report, scenarios) = run(&root.join("features"), Rc::clone(&options), known).await;
    for problem in [spec.gaps(&scenarios), report.known.strays(&scenarios)].concat() {
        report.fail(problem);
    }
    if report.cases.is_empty() && options.needs_a_scenario() {
        report.fail("no scenario was selected".into());
    }
    if options.checks_itself() {
        self_check::run(&mut report).await;
    }

    if let Err(error) = fs::write(&options.junit, junit::xml(&report)) {
        report.fail(format!("cannot write {}: {error}", options.junit.display()));
    }
    if !report.cases.is_empty() {
        println!("{}", spec.table(&scenarios, &report.cases));
    }
    println!("{}", report.totals());
    ExitCode::from(u8::from(report.failures() > 0))
}

/// Runs the scenarios that are selected, and also returns all that there are.
async fn run(features: &Path, options: Rc<Options>, known: KnownFailures) -> (Report, Vec<Scenario>) {
    let scenarios = Rc::new(RefCell::new(Vec::new()));
    let seen = Rc::clone(&scenarios);
    let report = World::cucumber()
        .max_concurrent_scenarios(options.test_threads)
        .before(|_, _, scenario, world| Box::pin(async { world.begin(scenario) }))
        .after(|_, _, _, ending, world| {
            Box::pin(async move {
                if let (cucumber::event::ScenarioFinished::StepPassed, Some(world)) = (ending, world) {
                    world.finish().await;
                }
            })
        })
        .with_writer(Report::expecting(known))
        .with_default_cli()
        .filter_run(features, move |feature, rule, scenario| {
            let scenario = Scenario::new(feature, rule, scenario);
            let selected = options.selects(&scenario);
            seen.borrow_mut().push(scenario);
            selected
        })
        .await;
    (report, scenarios.take())
}
