//! A skein of one size on disk, beside a bare SQLite copy of its records.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::process::Command;

use tempfile::TempDir;

use crate::measure::time;
use crate::{bare, data, words};

const ISSUES: &str = "issues.jsonl";

pub struct Skein {
    pub size: usize,
    folder: TempDir,
    ready: Vec<String>,
    blocked: Vec<String>,
    /// Empty for a local skein.
    relay: String,
}

impl Skein {
    fn new(size: usize, relay: &str) -> Self {
        // Under the target folder, since the system's temporary one may be in memory.
        Self {
            size,
            folder: TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap(),
            ready: vec![],
            blocked: vec![],
            relay: relay.into(),
        }
    }

    pub fn empty(relay: &str) -> Self {
        let skein = Self::new(0, relay);
        time(skein.braid(&words("init")));
        skein
    }

    /// The same skein, with no store yet.
    pub fn replica(&self) -> Self {
        let replica = Self::new(self.size, &self.relay);
        fs::copy(self.folder.path().join(".braid.toml"), replica.folder.path().join(".braid.toml")).unwrap();
        replica
    }

    /// A copy of this store, which uses a relay.
    pub fn copy(&self, relay: &str) -> Self {
        let copy = Self { relay: relay.into(), ..self.replica() };
        let mut cp = Command::new("cp");
        cp.arg("-R").arg(self.folder.path().join("data")).arg(copy.folder.path());
        time(cp);
        copy
    }

    /// The command that imports this skein's strands into another.
    pub fn import_into(&self, other: &Self) -> Command {
        other.braid(&["import".into(), self.folder.path().join(ISSUES).display().to_string()])
    }

    pub fn imported(size: usize) -> Self {
        let mut skein = Self { size, ..Self::empty("") };
        let mut file = BufWriter::new(File::create(skein.folder.path().join(ISSUES)).unwrap());
        data::Issues::new().take(size).for_each(|issue| writeln!(file, "{issue}").unwrap());
        file.into_inner().unwrap().sync_all().unwrap();
        time(skein.import_into(&skein));

        skein.ready =
            records(&output(skein.braid(&words("ready --json")))).map(|one| bare::id_of(one).into()).collect();
        skein.blocked = output(skein.braid(&words("blocked")))
            .lines()
            .filter_map(|line| Some(line.split_once(' ')?.0.into()))
            .collect();
        bare::build(&skein.folder.path().join("bare.db"), &output(skein.braid(&words("export"))), &skein.ready);
        skein
    }

    /// A different strand for each run, so that `close` always has work to do.
    pub fn ready_id(&self, run: usize) -> &str {
        &self.ready[run % self.ready.len()]
    }

    pub fn blocked_id(&self, run: usize) -> &str {
        &self.blocked[run % self.blocked.len()]
    }

    pub fn braid(&self, args: &[String]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_braid"));
        command.arg("--project").arg(self.folder.path()).args(args);
        command.env("BRAID_DATA_DIR", self.folder.path().join("data")).env("BRAID_AUTHOR", "bench");
        command.env("BRAID_DOC_ID", "").env("BRAID_SYNC_URL", &self.relay).env("BRAID_SYNC_TIMEOUT", "60");
        command
    }

    pub fn bare(&self, job: &str, run: usize) -> Command {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.arg(bare::FLAG).arg(self.folder.path().join("bare.db")).args([job, self.ready_id(run)]);
        command
    }

    /// A ratio means nothing unless both sides return the same thing.
    pub fn assert_same_records(&self, ours: &[String], job: &str) {
        let (ours, bare) = (output(self.braid(ours)), output(self.bare(job, 0)));
        assert!(
            !bare.is_empty() && BTreeSet::from_iter(records(&ours)) == BTreeSet::from_iter(records(&bare)),
            "{job}"
        );
    }
}

fn output(mut command: Command) -> String {
    String::from_utf8(command.output().unwrap().stdout).unwrap()
}

/// The records of an export, or of a JSON listing, which has one a line too.
fn records(output: &str) -> impl Iterator<Item = &str> {
    output.lines().filter(|line| line.starts_with('{')).map(|line| line.trim_end_matches(','))
}
