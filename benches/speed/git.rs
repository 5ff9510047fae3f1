//! Times sync through a git remote against git itself.
//!
//! The remote is a folder on the same disk. A network would add the same time to both sides, and so flatter the ratios.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::Path;
use std::time::Duration;

use braid_log::EncryptedEntry;
use braid_tracker::sync::log_keys_of;
use serde_json::json;
use tempfile::TempDir;

use crate::catching_up::edit_entries;
use crate::measure::{Job, SMALL_RUNS, git, median, medians, stdout_of, time_command};
use crate::relay::Relay;
use crate::report::Report;
use crate::skein::{NO_RELAY, Skein, words};

const STRANDS: usize = 500;
const LOG_LENGTHS: [usize; 2] = [10, 10_000];
const JOIN_ROUNDS: usize = 7;

const MAX_READ_RATIO: f64 = 1.5;
const MAX_WRITE_RATIO: f64 = 2.0;
const MAX_JOIN_RATIO: f64 = 2.0;

pub fn measure(report: &mut Report) {
    let unedited = Skein::with_strands(STRANDS);
    for length in LOG_LENGTHS {
        let remote = new_repository();
        let in_git = unedited.copy("git+origin").made_clone_of(remote.path());
        in_git.run("sync");
        let relay = Relay::start();
        let on_relay = unedited.copy(&relay.url);
        on_relay.run("sync");

        let keys = log_keys_of(&unedited.doc_id());
        let entries = edit_entries(&unedited, length);
        commit_each(remote.path(), &entries);
        relay.append_all(&keys, entries.iter().map(|entry| keys.append_frame(entry, None, None)));

        measure_join(report, length, remote.path(), &on_relay);
        measure_commands(report, length, &in_git);
    }
}

fn measure_join(report: &mut Report, length: usize, remote: &Path, on_relay: &Skein) {
    let join = words(&format!("init --join {}", on_relay.doc_id().expose()));
    let fetch = format!("fetch {} refs/braid/*:refs/braid/*", remote.display());

    let mut times: [Vec<Duration>; 2] = Default::default();
    for _ in 0..JOIN_ROUNDS {
        let through_git = Skein::in_new_folder(STRANDS, NO_RELAY).made_clone_of(remote);
        times[0].push(time_command(through_git.braid(&join)));

        let through_relay = on_relay.replica();
        let fetch_time = time_command(git(new_repository().path(), &fetch));
        times[1].push(fetch_time + time_command(through_relay.braid(&words("sync"))));
        assert!(through_git.run("export") == through_relay.run("export"));
    }

    let [join_time, baseline] = times.map(median);
    let work = format!("init --join, {length} entries");
    report.ratio(&work, STRANDS, join_time, "git fetch and a first sync from a relay", baseline, MAX_JOIN_RATIO);
}

fn measure_commands(report: &mut Report, length: usize, skein: &Skein) {
    // The baseline pushes one small commit each time, from a repository that has them ready. Its remote has nothing else.
    let remote = new_repository();
    let remote = remote.path().display();
    let pusher = new_repository();
    let files = (0..SMALL_RUNS).map(|run| run.to_string().into_bytes());
    fast_import(pusher.path(), "refs/heads/main", None, files);
    let commits = stdout_of(git(pusher.path(), "rev-list --reverse main"));
    let commits: Vec<_> = commits.lines().collect();
    skein.run("sync");

    let local = skein.offline();
    let jobs: [Job<'_>; 4] = [
        Box::new(|_| skein.braid(&words("ready --limit 50"))),
        Box::new(|_| local.braid(&words("ready --limit 50"))),
        Box::new(|_| skein.braid(&words("create confirmed --require-sync"))),
        Box::new(|run| git(pusher.path(), &format!("push {remote} {}:refs/heads/main", commits[run]))),
    ];
    let [read, local_read, write, push] = medians(SMALL_RUNS, &jobs).try_into().unwrap();

    report.ratio(&format!("ready, {length} entries"), STRANDS, read, "no sync server", local_read, MAX_READ_RATIO);
    report.ratio(&format!("create, confirmed, {length} entries"), STRANDS, write, "git push", push, MAX_WRITE_RATIO);
}

fn new_repository() -> TempDir {
    let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    stdout_of(git(folder.path(), "init --quiet --bare"));
    folder
}

/// Adds a commit to a remote's log for each entry, as that many writes would have.
fn commit_each(remote: &Path, entries: &[EncryptedEntry]) {
    let log_ref = stdout_of(git(remote, "for-each-ref --format=%(refname)"));
    let last_file = git(remote, &format!("cat-file blob {log_ref}:entries")).output().unwrap().stdout;
    let first_line = last_file.split_inclusive(|&byte| byte == b'\n').next().unwrap();

    let files = entries.iter().map(|entry| {
        let header = json!({"id": entry.id, "size": entry.body.len()});
        [first_line, format!("{header}\n").as_bytes(), &entry.body].concat()
    });
    fast_import(remote, &log_ref, Some(&format!("{log_ref}^0")), files);
}

/// Makes a commit for each file, one second apart and all in the past.
fn fast_import(repository: &Path, ref_name: &str, mut parent: Option<&str>, files: impl Iterator<Item = Vec<u8>>) {
    let mut stream: File = tempfile::tempfile().unwrap();
    for (time, file) in (1_700_000_000..).zip(files) {
        writeln!(stream, "commit {ref_name}\ncommitter braid <braid@invalid> {time} +0000\ndata 0").unwrap();
        if let Some(parent) = parent.take() {
            writeln!(stream, "from {parent}").unwrap();
        }
        writeln!(stream, "M 100644 inline entries\ndata {}", file.len()).unwrap();
        stream.write_all(&file).unwrap();
    }
    stream.rewind().unwrap();

    let mut command = git(repository, "fast-import --quiet");
    command.stdin(stream);
    stdout_of(command);
}
