//! A project that syncs, driven through the real CLI.

use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use serde_json::Value;

use super::PATIENCE;
use crate::support::{Project, stdout};

pub struct Replica {
    pub project: Project,
    variables: Vec<(&'static str, String)>,
}

impl Replica {
    /// A folder with no skein. Its commands are given these variables.
    pub fn with(variables: &[(&'static str, &str)]) -> Self {
        let variables = variables.iter().map(|&(name, value)| (name, value.to_owned())).collect();
        Self { project: Project::empty(), variables }
    }

    pub fn init(url: &str) -> Self {
        let replica = Self::with(&[]);
        replica.ok(&["init", "--sync-server", url]);
        replica
    }

    /// Another machine's replica of this skein.
    pub fn join(&self, url: &str) -> Self {
        let other = Self { project: Project::empty(), variables: self.variables.clone() };
        other.ok(&["init", "--join", &self.doc_id(), "--sync-server", url]);
        other
    }

    pub fn braid(&self, args: &[&str]) -> Command {
        let mut command = self.project.braid(args);
        command.env("BRAID_SYNC_TIMEOUT", PATIENCE.as_secs().to_string()).envs(self.variables.clone());
        command
    }

    pub fn ok(&self, args: &[&str]) -> String {
        stdout(&self.braid(args).assert().success())
    }

    /// The stderr of a command that must succeed.
    pub fn warnings(&self, args: &[&str]) -> String {
        String::from_utf8(self.braid(args).assert().success().get_output().stderr.clone()).unwrap()
    }

    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[args, &["--json"]].concat())).unwrap()
    }

    /// The stdout of a write that must be `confirmed`.
    pub fn confirmed(&self, args: &[&str]) -> String {
        self.ok(&[args, &["--require-sync"]].concat())
    }

    pub fn doc_id(&self) -> String {
        self.json(&["secret"])["doc_id"].as_str().unwrap().to_owned()
    }

    /// Each strand's title, sorted.
    pub fn titles(&self) -> Vec<String> {
        let strands = self.json(&["list", "--all"]);
        let title = |strand: &Value| strand["title"].as_str().unwrap().to_owned();
        let mut titles: Vec<_> = strands.as_array().unwrap().iter().map(title).collect();
        titles.sort();
        titles
    }
}
