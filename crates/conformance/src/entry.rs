//! The two ways in, and the course of a run from its settings to its exit code.

use std::env;
use std::process::ExitCode;

use crate::command_line::{self, Checkout};
use crate::runner::{Run, SelfCheck, Settings};
use crate::{self_check, upstream};

/// The `main` of `braid-conformance`, which by default runs the suite that is embedded in it.
#[tokio::main]
pub async fn run_as_program() -> ExitCode {
    act_as_helper_if_asked();
    run(&command_line::program_settings()).await
}

/// The `main` of `cargo test --test conformance`, which by default runs the checkout's suite on its own build.
#[tokio::main]
pub async fn run_as_cargo_test(checkout: &Checkout) -> ExitCode {
    act_as_helper_if_asked();
    match command_line::cargo_test_settings(checkout) {
        Some(settings) => run(&settings).await,
        None => ExitCode::SUCCESS,
    }
}

/// The runner's executable also serves as a faulty braid and as a stdio upstream, so that there is nothing else to
/// install. If it was started as one of those, this does that job and never returns.
fn act_as_helper_if_asked() {
    let words: Vec<String> = env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    let Some((program, arguments)) = words.split_first() else {
        return;
    };

    self_check::act_as_faulty_braid_if_named(program, arguments);
    if let [flag, bridge_arguments @ ..] = arguments
        && flag == upstream::BRIDGE_FLAG
    {
        upstream::run_bridge(bridge_arguments);
    }
}

/// Runs the scenarios, then the self-check if it is wanted, and reports the results.
async fn run(settings: &Settings) -> ExitCode {
    let mut run = match Run::execute(settings).await {
        Ok(run) => run,
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::FAILURE;
        }
    };

    if settings.self_check != SelfCheck::Skip {
        self_check::run(settings, &mut run.report).await;
    }
    if let Some(file) = &settings.junit_file {
        run.write_junit(file);
    }
    run.print_summary();

    if run.report.failure_count() == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
