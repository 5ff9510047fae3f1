//! A write that was acknowledged stays, and any other is whole or absent: with many writers, with killed writers, and
//! on a full disk.

use std::collections::BTreeSet;
use std::process::{Command, Output, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use assert_cmd::assert::OutputAssertExt;
use braid_core::Document;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::support::{Project, SmallDisk, assert_mentions, stderr_of_refusal};

/// Checks that SQLite finds no damage, and that each strand's document and its record in the index agree.
fn assert_store_is_intact(project: &Project) {
    let store = project.open_store();
    let integrity: String = store.query_row("PRAGMA integrity_check", (), |row| row.get(0)).unwrap();
    assert_eq!(integrity, "ok");

    let mut statement = store.prepare("SELECT history, json FROM documents LEFT JOIN records USING (n)").unwrap();
    let mut rows = statement.query(()).unwrap();
    while let Some(row) = rows.next().unwrap() {
        let history: Vec<u8> = row.get(0).unwrap();
        let indexed_record: Option<String> = row.get(1).unwrap();

        let document = Document::default();
        document.merge(&history).unwrap();
        assert_eq!(document.strand().unwrap().map(|strand| strand.to_json()), indexed_record);
    }
}

/// The text at a JSON pointer in each of `values`.
fn texts_at(values: &[Value], pointer: &str) -> BTreeSet<String> {
    values.iter().map(|value| value.pointer(pointer).unwrap().as_str().unwrap().to_owned()).collect()
}

#[test]
fn thirty_two_processes_write_at_once_and_none_loses_a_write() {
    const WRITERS: usize = 32;
    const ROUNDS: usize = 3;
    let project = Project::with_strands([json!({"id": "shared", "title": "everyone edits this"})]);

    // A mark is a word that only one writer uses, in one round.
    let mut all_marks = BTreeSet::new();
    thread::scope(|scope| {
        for writer in 0..WRITERS {
            let marks: Vec<_> = (0..ROUNDS).map(|round| format!("w{writer}-r{round}")).collect();
            all_marks.extend(marks.clone());
            scope.spawn(|| write_marks(&project, marks));
        }
    });

    let shared = project.run_json(&["show", "shared"]);
    let notes: BTreeSet<_> = shared["notes"].as_str().unwrap().lines().map(String::from).collect();
    assert_eq!(notes, all_marks);
    let labels: BTreeSet<String> = serde_json::from_value(shared["labels"].clone()).unwrap();
    assert_eq!(labels, all_marks);
    let blocked = project.run_json(&["blocked"]);
    assert_eq!(texts_at(blocked.as_array().unwrap(), "/issue/title"), all_marks);
    assert_store_is_intact(&project);
}

/// Writes each mark as a new strand's title, and in the notes and labels of `shared`. No command may even warn.
fn write_marks(project: &Project, marks: Vec<String>) {
    let run_quietly = |args: &[&str]| project.braid(args).assert().success().stderr("");
    for mark in marks {
        run_quietly(&["create", &mark, "--blocked-by", "shared"]);
        run_quietly(&["update", "shared", "--append-notes", &mark, "--add-label", &mark]);
        run_quietly(&["ready"]);
    }
}

/// How many strands each import of the killed writer changes.
const STRANDS_PER_IMPORT: usize = 12;

/// Each round starts to import a new version of every strand, and kills the process at a random moment. An import that
/// was half applied would show as a mix of versions.
#[test]
fn a_killed_writer_leaves_all_or_nothing() {
    const ROUNDS_OF_EACH_OUTCOME: usize = 25;
    let project = Project::with_strands(records_of_version(0));
    project.write_jsonl("next.jsonl", records_of_version(1));
    let started = Instant::now();
    project.run(&["import", "next.jsonl"]);
    // This estimate shrinks after an import that finished, and grows after one that was killed. So on any machine the
    // kills keep falling near the commit.
    let mut import_time = started.elapsed();

    let mut random = StdRng::seed_from_u64(1);
    let mut version = 1;
    let mut version_before = 1;
    let mut killed_rounds = 0;
    let mut acknowledged_rounds = 0;
    while killed_rounds < ROUNDS_OF_EACH_OUTCOME || acknowledged_rounds < ROUNDS_OF_EACH_OUTCOME {
        version += 1;
        let delay = import_time.mul_f64(random.random_range(0.3..1.3));
        let output = import_and_kill(&project, version, delay);

        let stored = stored_version(&project);
        let was_acknowledged = !output.stdout.is_empty();
        if was_acknowledged {
            assert_eq!(stored, version, "an acknowledged write was lost");
            acknowledged_rounds += 1;
            import_time = import_time.mul_f64(0.8);
        } else {
            assert!(stored == version_before || stored == version);
            killed_rounds += 1;
            import_time = import_time.mul_f64(1.1);
        }
        version_before = stored;
    }

    assert_store_is_intact(&project);
}

/// The same strands each time, with `version` as their titles.
fn records_of_version(version: usize) -> Vec<Value> {
    (0..STRANDS_PER_IMPORT).map(|number| json!({"id": format!("s{number}"), "title": version.to_string()})).collect()
}

/// Starts to import a version, and kills the process after `delay` unless it has succeeded by then.
fn import_and_kill(project: &Project, version: usize, delay: Duration) -> Output {
    project.write_jsonl("next.jsonl", records_of_version(version));
    let mut command = project.braid(&["import", "next.jsonl"]);
    let mut writer = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();

    thread::sleep(delay);
    writer.kill().unwrap();

    let output = writer.wait_with_output().unwrap();
    assert!(matches!(output.status.code(), None | Some(0)), "{output:?}");
    output
}

/// The version that the store has, which must be the same for every strand.
fn stored_version(project: &Project) -> usize {
    let records = project.export();
    let titles = texts_at(&records, "/title");
    assert_eq!(records.len(), STRANDS_PER_IMPORT);
    assert_eq!(titles.len(), 1, "an import was half applied: {titles:?}");
    titles.first().unwrap().parse().unwrap()
}

#[test]
fn a_file_size_limit_gives_an_error_and_loses_nothing() {
    let project = Project::with_skein();

    let acknowledged_ids = write_until_full(&project, |args| project.braid_under_ulimit("-f 800", args));

    assert_recovers_with_room(&project, &acknowledged_ids);
}

#[test]
#[ignore = "mounts a small file system, which needs root"]
fn a_full_disk_gives_an_error_and_loses_nothing() {
    let project = Project::empty();
    let disk = SmallDisk::mount_in(&project);
    project.run(&["init"]);

    let acknowledged_ids = write_until_full(&project, |args| project.braid(args));

    disk.enlarge();
    assert_recovers_with_room(&project, &acknowledged_ids);
}

/// Creates strands until one fails for lack of space, and checks that an import of `more.jsonl` then fails too.
/// `braid` makes the command for the given arguments. Returns the ids of the strands that were acknowledged.
fn write_until_full(project: &Project, braid: impl Fn(&[&str]) -> Command) -> BTreeSet<String> {
    let long_text = "x".repeat(20_000);
    let mut acknowledged_ids = BTreeSet::new();
    let failure = loop {
        let output = braid(&["create", "filler", "-d", &long_text]).output().unwrap();
        if !output.status.success() {
            break output;
        }
        acknowledged_ids.insert(String::from_utf8(output.stdout).unwrap().trim().to_owned());
        assert!(acknowledged_ids.len() < 200, "the space never ran out");
    };

    assert!(!acknowledged_ids.is_empty());
    assert_eq!(failure.status.code(), Some(1));
    assert_eq!(failure.stdout, b"");
    assert_mentions(&String::from_utf8_lossy(&failure.stderr), &["cannot be written", "free space", "BRAID_DATA_DIR"]);

    let records = (0..100).map(|number| json!({"id": format!("m{number}"), "title": "t", "notes": long_text}));
    project.write_jsonl("more.jsonl", records);
    assert_mentions(&stderr_of_refusal(&mut braid(&["import", "more.jsonl"])), &["cannot be written"]);

    acknowledged_ids
}

/// Checks that the store has exactly the strands that were acknowledged, and that the import which failed now works.
fn assert_recovers_with_room(project: &Project, acknowledged_ids: &BTreeSet<String>) {
    assert_eq!(&texts_at(&project.export(), "/id"), acknowledged_ids);
    project.run(&["import", "more.jsonl"]);
    assert_store_is_intact(project);
}
