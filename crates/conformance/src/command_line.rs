//! Turns the command line and the environment into the [`Settings`] of a run.
//!
//! The installed program and `cargo test` take the same [`Options`], and differ in their defaults.

use std::env;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{ArgAction, Args, CommandFactory, Parser};
use cucumber::gherkin::tagexpr::TagOperation;

use crate::runner::{Launcher, Selection, SelfCheck, Settings};

const VARIABLES_HELP: &str = "\
Environment:
  BRAID_UNDER_TEST      The binary to test, if the command line names none
  BRAID_RELAY_COMMAND   Replaces the words `braid relay`
  BRAID_KNOWN_FAILURES  A file that lists the scenarios that are expected to fail

The exit code is 0 if the run passed, 1 if it failed or could not start, and 2 for a usage error.";

/// The defaults that `cargo test` takes from the checkout and its build.
#[derive(Debug)]
pub struct Checkout {
    /// The folder that holds `features` and `spec`.
    pub root: PathBuf,
    /// The braid that cargo built.
    pub binary: PathBuf,
    /// Where the JUnit XML goes.
    pub junit_file: PathBuf,
}

/// Runs braid's conformance suite against any implementation
#[derive(Parser)]
#[command(name = "braid-conformance", version, after_help = VARIABLES_HELP)]
struct ProgramArguments {
    /// The path of the braid to test
    binary: Option<PathBuf>,

    #[command(flatten)]
    options: Options,
}

/// Runs the conformance suite against this build
#[derive(Parser)]
#[command(after_help = VARIABLES_HELP)]
struct CargoTestArguments {
    #[command(flatten)]
    options: Options,

    // `cargo test` hands the standard harness's options to every test binary. These ones ask for no ordinary tests.
    #[arg(long = "ignored", hide = true, aliases = ["list", "bench"])]
    wants_no_scenarios: bool,

    // The harness's other options are accepted, and change nothing.
    #[arg(short = 'q', long = "quiet", hide = true, action = ArgAction::Count)]
    #[arg(aliases = ["nocapture", "no-capture", "show-output", "exact", "include-ignored"])]
    unused_flags: u8,
    #[arg(long = "format", hide = true, alias = "color")]
    unused_values: Vec<String>,
}

/// The options of both ways to start the runner.
#[derive(Args)]
struct Options {
    /// Run only scenarios whose name or file name contains one of these
    filters: Vec<String>,

    /// Leave out scenarios whose name or file name contains this
    #[arg(long, value_name = "TEXT")]
    skip: Vec<String>,

    /// Run only scenarios that match a tag expression, such as "@core and not @TIER-2"
    #[arg(long, value_name = "EXPRESSION")]
    tags: Option<TagOperation>,

    /// Run the copy of the suite in this folder, which holds `features` and `spec`
    #[arg(long, value_name = "DIR")]
    suite: Option<PathBuf>,

    /// How many scenarios run at once
    #[arg(long, value_name = "N", default_value = "6")]
    test_threads: NonZeroUsize,

    /// Write the results to this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Run no scenarios, only the checks that the suite catches a faulty braid
    #[arg(long)]
    self_check: bool,
}

/// The settings of `braid-conformance`. A usage error ends the process.
pub fn program_settings() -> Settings {
    let arguments = ProgramArguments::parse();
    let Some(binary) = arguments.binary.or_else(|| path_variable("BRAID_UNDER_TEST")) else {
        let message = "give the path of the braid to test, as in `braid-conformance ./my-braid`";
        ProgramArguments::command().error(ErrorKind::MissingRequiredArgument, message).exit();
    };
    arguments.options.into_settings(Launcher::Program, binary)
}

/// The settings of `cargo test --test conformance`. `None` if cargo asks for something other than ordinary tests.
pub fn cargo_test_settings(checkout: &Checkout) -> Option<Settings> {
    let arguments = CargoTestArguments::parse();
    if arguments.wants_no_scenarios {
        return None;
    }

    let other_binary = path_variable("BRAID_UNDER_TEST");
    let tests_this_build = other_binary.is_none();
    let binary = other_binary.unwrap_or_else(|| checkout.binary.clone());

    let mut settings = arguments.options.into_settings(Launcher::CargoTest, binary);
    settings.suite_folder.get_or_insert_with(|| checkout.root.clone());
    settings.junit_file.get_or_insert_with(|| checkout.junit_file.clone());
    settings.sound_binary = checkout.binary.clone();

    // A plain `cargo test` also runs the self-check, unless it filters the scenarios by name.
    let is_plain_cargo_test = tests_this_build && settings.selection.tags.is_none();
    if is_plain_cargo_test && settings.self_check == SelfCheck::Skip {
        if settings.selection.filters_by_name() {
            // Cargo hands the filter to every test binary. It may be meant for another, and match no scenario.
            settings.allows_empty_selection = true;
        } else {
            settings.self_check = SelfCheck::AfterScenarios;
        }
    }
    Some(settings)
}

impl Options {
    fn into_settings(self, launcher: Launcher, binary: PathBuf) -> Settings {
        Settings {
            launcher,
            sound_binary: binary.clone(),
            binary,
            relay_command: variable("BRAID_RELAY_COMMAND"),
            suite_folder: self.suite,
            selection: Selection { included: self.filters, skipped: self.skip, tags: self.tags },
            allows_empty_selection: self.self_check,
            self_check: if self.self_check { SelfCheck::Only } else { SelfCheck::Skip },
            concurrency: self.test_threads,
            known_failures_file: path_variable("BRAID_KNOWN_FAILURES"),
            junit_file: self.junit,
        }
    }
}

/// The value of an environment variable. An empty one counts as unset.
fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn path_variable(name: &str) -> Option<PathBuf> {
    variable(name).map(PathBuf::from)
}
