//! A skein of one size on disk. Beside it is its *bare copy*: a plain SQLite table of the same records, which the
//! baselines use.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use braid_core::DocId;
use tempfile::TempDir;

use crate::bare::{self, Baseline};
use crate::data::Issues;
use crate::measure::{git, stdout_of};

/// The relay URL of a skein that does not sync.
pub const NO_RELAY: &str = "";

// The files and folders in a skein's folder.
const CONFIG_FILE: &str = ".braid.toml";
const DATA_FOLDER: &str = "data";
const ISSUES_FILE: &str = "issues.jsonl";
const INPUT_FILE: &str = "input.txt";
const BARE_DATABASE: &str = "bare.db";

/// One replica of a skein, in a temporary folder.
#[derive(Clone)]
pub struct Skein {
    /// How many strands were imported into it.
    pub size: usize,
    folder: Arc<TempDir>,
    relay_url: String,
    /// The strands that were ready after the import, in the queue's order.
    ready_ids: Vec<String>,
    /// The strands that were blocked after the import.
    blocked_ids: Vec<String>,
}

/// Making a skein.
impl Skein {
    /// A folder with no skein yet.
    pub fn in_new_folder(size: usize, relay_url: &str) -> Self {
        // The folder is under `target`, since the system's temporary one may be in memory.
        let folder = Arc::new(TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        Self { size, folder, relay_url: relay_url.to_owned(), ready_ids: Vec::new(), blocked_ids: Vec::new() }
    }

    /// A new skein with no strands.
    pub fn empty(relay_url: &str) -> Self {
        let skein = Self::in_new_folder(0, relay_url);
        skein.run("init");
        skein
    }

    /// A new skein with no relay that has imported `size` generated issues, and its bare copy.
    pub fn with_strands(size: usize) -> Self {
        let mut skein = Self { size, ..Self::empty(NO_RELAY) };
        skein.write_issues_file();
        stdout_of(skein.import_into(&skein));

        for record in records_in(&skein.run("ready --json")) {
            skein.ready_ids.push(bare::id_of(record).to_owned());
        }
        for line in skein.run("blocked").lines() {
            if let Some((id, _rest)) = line.split_once(' ') {
                skein.blocked_ids.push(id.to_owned());
            }
        }

        bare::create_database(&skein.path(BARE_DATABASE), &skein.run("export"), &skein.ready_ids);
        skein
    }

    /// Another replica of this skein, with no store yet.
    pub fn replica(&self) -> Self {
        let replica = Self::in_new_folder(self.size, &self.relay_url);
        fs::copy(self.path(CONFIG_FILE), replica.path(CONFIG_FILE)).unwrap();
        replica
    }

    /// Another replica of this skein that starts with a copy of its store, and syncs with the relay at `relay_url`.
    pub fn copy(&self, relay_url: &str) -> Self {
        let copy = Self { relay_url: relay_url.to_owned(), ..self.replica() };
        let status = Command::new("cp").arg("-R").arg(self.path(DATA_FOLDER)).arg(copy.folder.path()).status().unwrap();
        assert!(status.success());
        copy
    }

    /// Makes its folder a checkout whose `origin` is this repository.
    pub fn made_clone_of(self, remote: &Path) -> Self {
        stdout_of(git(self.folder.path(), "init --quiet"));
        stdout_of(git(self.folder.path(), &format!("remote add origin {}", remote.display())));
        self
    }

    /// This same replica, for commands that do not sync.
    pub fn offline(&self) -> Self {
        Self { relay_url: NO_RELAY.to_owned(), ..self.clone() }
    }

    fn write_issues_file(&self) {
        let mut file = BufWriter::new(File::create(self.path(ISSUES_FILE)).unwrap());
        for issue in Issues::new().take(self.size) {
            writeln!(file, "{issue}").unwrap();
        }
        // The file goes to disk now, so that this does not happen during a measurement.
        file.into_inner().unwrap().sync_all().unwrap();
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

/// Commands on a skein.
impl Skein {
    /// The command `braid ARGS`. None of the user's own settings can send it to another skein or relay.
    pub fn braid(&self, args: &[String]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_braid"));
        command.arg("--project").arg(self.folder.path()).args(args);
        command.env("BRAID_DATA_DIR", self.path(DATA_FOLDER)).env("BRAID_AUTHOR", "bench");
        command.env("BRAID_DOC_ID", "").env("BRAID_SYNC_URL", &self.relay_url).env("BRAID_SYNC_TIMEOUT", "60");
        command
    }

    /// Runs `braid ARGUMENTS`, which must succeed, and returns its stdout.
    pub fn run(&self, arguments: &str) -> String {
        stdout_of(self.braid(&words(arguments)))
    }

    /// As [`Skein::run`], with this text on stdin.
    pub fn run_with_input(&self, arguments: &str, input: &str) -> String {
        fs::write(self.path(INPUT_FILE), input).unwrap();
        let mut command = self.braid(&words(arguments));
        command.stdin(File::open(self.path(INPUT_FILE)).unwrap());
        stdout_of(command)
    }

    pub fn doc_id(&self) -> DocId {
        DocId::find_all_in(&self.run("secret")).next().unwrap()
    }

    /// The command that imports this skein's issues into `target`.
    pub fn import_into(&self, target: &Self) -> Command {
        let mut command = target.braid(&words("import"));
        command.arg(self.path(ISSUES_FILE));
        command
    }

    /// The command that does the work of `baseline` on this skein's bare copy.
    pub fn bare_process(&self, baseline: Baseline, run: usize) -> Command {
        bare::command(&self.path(BARE_DATABASE), baseline, self.ready_id(run))
    }

    /// A strand that was ready. Each run gets a different one, so that `close` always has work to do.
    pub fn ready_id(&self, run: usize) -> &str {
        &self.ready_ids[run % self.ready_ids.len()]
    }

    /// A strand that was blocked. Each run gets a different one.
    pub fn blocked_id(&self, run: usize) -> &str {
        &self.blocked_ids[run % self.blocked_ids.len()]
    }

    /// Checks that a command and its baseline print the same records, since otherwise their ratio would mean nothing.
    pub fn assert_same_records(&self, command: Command, baseline: Baseline) {
        let output = stdout_of(command);
        let bare_output = stdout_of(self.bare_process(baseline, 0));
        assert!(!bare_output.is_empty(), "{baseline:?} printed nothing");

        let records: BTreeSet<_> = records_in(&output).collect();
        let bare_records: BTreeSet<_> = records_in(&bare_output).collect();
        assert!(records == bare_records, "{baseline:?} printed other records than braid");
    }
}

/// Splits a command line that has no quoting into its arguments.
pub fn words(line: &str) -> Vec<String> {
    line.split(' ').map(String::from).collect()
}

/// The records of an export, or of a JSON listing, which also has one on each line.
fn records_in(output: &str) -> impl Iterator<Item = &str> {
    output.lines().filter(|line| line.starts_with('{')).map(|line| line.trim_end_matches(','))
}
