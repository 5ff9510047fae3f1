//! Actions on the command line, and the checks that every run of braid must pass.
//!
//! An *action* is a command or a request that the scenario's user makes. The world keeps the outcome of the last one
//! for later steps to judge.

use std::fs;
use std::process::Output;

use tokio::process::Child;
use toml_edit::DocumentMut;

use super::state::World;
use crate::checks::schemas::{assert_export_valid, assert_records_valid};
use crate::checks::secrets::Secrets;
use crate::outcome::Outcome;
use crate::system::process;

impl World {
    /// Runs a command line as an action that must succeed.
    pub async fn run_successfully(&mut self, line: &str) {
        self.run_line(line).await;
        self.assert_no_unexpected_failure();
    }

    /// Runs a command line, which may hold placeholders, as an action.
    pub async fn run_line(&mut self, line: &str) {
        let words = self.expand_command_line(line);
        self.run_words(&words, "").await;
    }

    /// Runs a command as an action, with `input` on its stdin. If the command may have added capabilities, this also
    /// defines `${cap:NAME}` for each.
    pub async fn run_words(&mut self, words: &[String], input: &str) {
        let output = process::run(&mut self.machine().command(words), input).await;
        self.record_process(words, output);

        let may_add_capability =
            words.windows(2).any(|pair| pair == ["capability", "add"] || pair == ["share", "tools"]);
        if may_add_capability && self.has_node() {
            self.learn_capability_ids().await;
        }
    }

    /// Starts a command on the current machine, and leaves it running.
    pub fn start_process(&self, words: &[String]) -> Child {
        process::start(&mut self.machine().command(words))
    }

    /// Records the `output` of the finished command `words` as the outcome of the last action. A run of braid is also
    /// checked for leaks and for invalid records.
    pub fn record_process(&mut self, words: &[String], output: Output) {
        if words[0] == "braid" {
            self.record_braid_process(&words[1..], output);
        } else {
            self.record(Outcome::of_process(output));
        }
        self.last.command = Some(words.join(" "));
    }

    /// Records the `output` of a finished run of braid as the outcome of the last action, and checks it for leaks and
    /// for invalid records.
    pub fn record_braid_process(&mut self, arguments: &[String], output: Output) {
        self.record(Outcome::of_process(output));
        if has_word(arguments, "init") || has_word(arguments, "rotate") {
            self.learn_doc_ids();
        }

        self.assert_stdout_has_no_secret(arguments);
        self.secrets.assert_absent("stderr", &self.last.diagnostics);

        assert_records_valid(&self.last.result);
        if has_word(arguments, "export") && !has_word(arguments, "--json") {
            assert_export_valid(&self.last.output);
        }
    }

    /// Checks the last action's stdout for leaks, except where printing a doc id is the command's job.
    fn assert_stdout_has_no_secret(&self, arguments: &[String]) {
        let stdout = &self.last.output;

        // If the doc id comes from `BRAID_DOC_ID`, a rotation cannot save the new id, and so prints it. It must still
        // not print the old one.
        if has_word(arguments, "rotate")
            && let Some(old_doc_id) = self.machine().variable("BRAID_DOC_ID")
        {
            let old_secrets = Secrets { doc_ids: vec![old_doc_id.to_owned()] };
            old_secrets.assert_absent("stdout", stdout);
            return;
        }

        // `braid secret` prints the doc id. `braid mcp secret` is a different command, which must not.
        let is_braid_secret = has_word(arguments, "secret") && !has_word(arguments, "mcp");
        let prints_doc_id = is_braid_secret || has_word(arguments, "--print-only");
        if !prints_doc_id {
            self.secrets.assert_absent("stdout", stdout);
        }
    }

    /// Adds to the secrets any doc id that `init` or `rotate` has written or printed.
    pub fn learn_doc_ids(&mut self) {
        let machine = self.machine();
        let project_config = fs::read_to_string(machine.working_directory.join(".braid.toml")).unwrap_or_default();
        let user_config = fs::read_to_string(machine.path("~/.config/braid/projects.toml")).unwrap_or_default();
        let found = [
            doc_id_in_toml(&project_config),
            doc_id_in_toml(&user_config),
            self.last.result["doc_id"].as_str().map(String::from),
            doc_id_in_toml(&self.last.output),
        ];

        for doc_id in found.into_iter().flatten() {
            if !self.secrets.doc_ids.contains(&doc_id) {
                self.secrets.doc_ids.push(doc_id);
            }
        }
        if let Some(session) = &mut self.stdio_session {
            session.secrets = self.secrets.clone();
        }
    }

    /// Defines `${cap:NAME}` for each capability of the current machine's node.
    async fn learn_capability_ids(&mut self) {
        let capabilities = self.query("braid capability list").await;
        for capability in capabilities.as_array().expect("a list") {
            let name = capability["name"].as_str().expect("a name");
            let id = capability["id"].as_str().expect("an id");
            self.remember(format!("cap:{name}"), id);
        }
    }
}

fn has_word(words: &[String], wanted: &str) -> bool {
    words.iter().any(|word| word == wanted)
}

/// The doc id in a project's configuration, or that of the project `demo` in a user's.
fn doc_id_in_toml(text: &str) -> Option<String> {
    let config: DocumentMut = text.parse().ok()?;
    let doc_id = match config.get("doc_id") {
        Some(doc_id) => doc_id,
        None => config.get("projects")?.get("demo")?.get("doc_id")?,
    };
    doc_id.as_str().map(String::from)
}
