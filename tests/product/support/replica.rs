//! A project that syncs through a relay, driven through the real command line.

use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use serde_json::Value;

use super::output::fields_of;
use super::project::Project;
use super::waiting::TIMEOUT;

/// A project whose commands wait as long as a test may for the relay, so that a slow machine fails no test.
pub struct Replica {
    pub project: Project,
}

impl Replica {
    /// A replica with no skein yet, whose commands get these environment variables.
    pub fn with_variables(variables: &[(&'static str, &str)]) -> Self {
        let mut project = Project::empty();
        project.variables.push(("BRAID_SYNC_TIMEOUT", TIMEOUT.as_secs().to_string()));
        project.variables.extend(variables.iter().map(|&(name, value)| (name, value.to_owned())));
        Self { project }
    }

    /// The first replica of a new skein.
    pub fn init(relay_url: &str) -> Self {
        let replica = Self::with_variables(&[]);
        replica.run(&["init", "--sync-server", relay_url]);
        replica
    }

    /// Joins this skein from another machine, which has the same environment variables.
    pub fn add_replica(&self, relay_url: &str) -> Self {
        let mut other = Self { project: Project::empty() };
        other.project.variables = self.project.variables.clone();
        other.run(&["init", "--join", &self.doc_id(), "--sync-server", relay_url]);
        other
    }

    /// The command `braid ARGS`.
    pub fn braid(&self, args: &[&str]) -> Command {
        self.project.braid(args)
    }

    /// Runs a command that must succeed, and returns its stdout.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        self.project.run(args)
    }

    /// Runs a command that must succeed with `--json`, and parses its stdout.
    #[track_caller]
    pub fn run_json(&self, args: &[&str]) -> Value {
        self.project.run_json(args)
    }

    /// Runs a write that the relay must confirm, and returns its stdout.
    #[track_caller]
    pub fn run_confirmed(&self, args: &[&str]) -> String {
        self.run(&[args, &["--require-sync"]].concat())
    }

    /// Runs a command that must succeed, and returns its stderr.
    #[track_caller]
    pub fn warnings_of(&self, args: &[&str]) -> String {
        let outcome = self.braid(args).assert().success();
        String::from_utf8(outcome.get_output().stderr.clone()).unwrap()
    }

    pub fn doc_id(&self) -> String {
        self.project.doc_id()
    }

    /// The title of each strand, sorted.
    pub fn titles(&self) -> Vec<String> {
        let strands = self.run_json(&["list", "--all"]);
        let mut titles: Vec<_> = fields_of(&strands, "title").into_iter().map(String::from).collect();
        titles.sort();
        titles
    }
}
