//! Runs `features/` against a braid binary, as a black box: processes, pipes, sockets and files only.
//!
//! `BRAID_UNDER_TEST` names the binary. `spec/README.md` describes the steps.

// The step macros expand to code that names a target newer than this compiler.
#![allow(unexpected_cfgs)]

mod bare_client;
mod bare_node;
mod coverage;
mod invariants;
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
mod signed;
mod steps;
mod upstream;
mod world;

use std::{cell::RefCell, env, path::Path, process::ExitCode, rc::Rc};

use clap::Parser;
use cucumber::{World as _, gherkin::tagexpr::TagOperation, tag::Ext as _};

use crate::{coverage::Tagged, report::Report, world::World};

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
    fn selects(&self, scenario: &Tagged) -> bool {
        let named = |part: &String| scenario.label.contains(part);
        (self.filters.is_empty() || self.filters.iter().any(named))
            && !self.skip.iter().any(named)
            && self.tags.as_ref().is_none_or(|t| t.eval(&scenario.tags))
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    if let [_, flag, arguments @ ..] = &env::args().collect::<Vec<_>>()[..]
        && flag == upstream::stdio::FLAG
    {
        upstream::stdio::bridge(arguments);
    }
    let options = Options::parse();
    if options.ignored {
        return ExitCode::SUCCESS;
    }
    // A name filter may be meant for another test binary, but a tag is meant for this one.
    let may_be_empty = !options.filters.is_empty() || !options.skip.is_empty();
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let scenarios = Rc::new(RefCell::new(Vec::new()));
    let seen = Rc::clone(&scenarios);

    let mut report = World::cucumber()
        .max_concurrent_scenarios(options.test_threads)
        .before(|_, _, scenario, world| Box::pin(async { world.begin(scenario) }))
        .after(|_, _, _, ending, world| {
            Box::pin(async move {
                if let (cucumber::event::ScenarioFinished::StepPassed, Some(world)) = (ending, world) {
                    world.finish().await;
                }
            })
        })
        .with_writer(Report::default())
        .with_default_cli()
        .filter_run(root.join("features"), move |feature, rule, scenario| {
            let scenario = Tagged::new(feature, rule, scenario);
            let selected = options.selects(&scenario);
            seen.borrow_mut().push(scenario);
            selected
        })
        .await;

    for gap in coverage::gaps(&root.join("spec"), &scenarios.borrow()) {
        report.fail(&gap);
    }
    if report.passed + report.failed == 0 && !may_be_empty {
        report.fail("no scenario was selected");
    }
    println!("{} passed, {} failed", report.passed, report.failed);
    ExitCode::from(u8::from(report.failed > 0))
}
