//! Queries: the commands with which the runner sees the state. They are checked for leaks, but are not actions.

use serde_json::Value;

use super::state::World;
use crate::checks::schemas::{assert_records_valid, parse_export};
use crate::outcome::{Outcome, Status};
use crate::system::network::dead_sync_server;
use crate::system::process;
use crate::system::wait::{DEADLINE, pause};

impl World {
    /// The export of the scenario's own skein. It is empty if there is no skein.
    pub async fn export(&self) -> String {
        if self.secrets.doc_ids.is_empty() {
            return String::new();
        }
        self.query_skein(&["export"]).await.output
    }

    /// The records in the export of the scenario's own skein.
    pub async fn exported_records(&self) -> Vec<Value> {
        parse_export(&self.export().await)
    }

    /// Runs braid with `arguments` to look at the scenario's skein. The command must succeed.
    ///
    /// On a named machine it reads that machine's replica, offline, so that looking does not sync anything. Otherwise
    /// it runs on the first machine with the standard environment and the skein's doc id, so that it works whatever the
    /// scenario has done to the configuration.
    pub async fn query_skein(&self, arguments: &[&str]) -> Outcome {
        let mut command;
        if self.machine().name.is_some() {
            command = self.machine().command(&["braid".to_owned()]);
            command.env("BRAID_SYNC_URL", dead_sync_server());
        } else {
            command = self.machines[0].standard_command("braid");
            command.env("BRAID_DOC_ID", self.doc_id());
        }

        let outcome = Outcome::of_process(process::run(command.args(arguments), "").await);
        assert!(outcome.status == Status::Success, "{arguments:?}:{outcome}");
        self.secrets.assert_absent("stdout", &outcome.output);
        assert_records_valid(&outcome.result);
        outcome
    }

    /// Runs a command line on the current machine with `--json` added, and returns what it prints.
    pub async fn query(&self, line: &str) -> Value {
        let mut command = self.machine().command(&self.expand_command_line(line));
        let outcome = Outcome::of_process(process::run(command.arg("--json"), "").await);

        assert!(outcome.status == Status::Success, "{line}:{outcome}");
        self.secrets.assert_absent(line, &format!("{}{}", outcome.output, outcome.diagnostics));
        assert_records_valid(&outcome.result);
        outcome.result
    }

    /// Repeats a query until `is_wanted` holds for its result, and returns that. A failure shows the last result.
    pub async fn query_until(&self, line: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let mut latest = Value::Null;
        let polling = async {
            latest = self.query(line).await;
            while !is_wanted(&latest) {
                pause().await;
                latest = self.query(line).await;
            }
        };

        let ended = tokio::time::timeout(DEADLINE, polling).await;
        assert!(ended.is_ok(), "gave up waiting, and `{line}` gives {latest}");
        latest
    }
}
