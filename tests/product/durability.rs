//! What was acknowledged stays, and what was not is whole or absent: with many
//! writers, killed writers, and a full disk.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Instant;

use assert_cmd::assert::OutputAssertExt;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::support::{BRAID, Project, SmallDisk, assert_mentions, refusal};

fn assert_intact(project: &Project) {
    let store = rusqlite::Connection::open(project.database()).unwrap();
    let ask = |sql| store.query_row(sql, (), |row| row.get::<_, String>(0)).unwrap();
    assert_eq!(ask("PRAGMA integrity_check"), "ok");
    let mut rows = store.prepare("SELECT history, json FROM documents LEFT JOIN records USING (n)").unwrap();
    for row in rows.query_map((), |row| <(Vec<u8>, Option<String>)>::try_from(row)).unwrap() {
        let ((history, indexed), document) = (row.unwrap(), braid_core::Document::default());
        document.merge(&history).unwrap();
        assert_eq!(document.strand().unwrap().map(|strand| strand.to_json()), indexed);
    }
}

#[test]
fn thirty_two_processes_write_at_once() {
    const WRITERS: usize = 32;
    const ROUNDS: usize = 3;
    let project = Project::with([json!({"id": "shared", "title": "everyone edits this"})]);
    let quietly = |args: &[&str]| _ = project.braid(args).assert().success().stderr("");
    thread::scope(|scope| {
        for writer in 0..WRITERS {
            scope.spawn(move || {
                for round in 0..ROUNDS {
                    let mark = format!("w{writer}-r{round}");
                    quietly(&["create", &mark, "--blocked-by", "shared"]);
                    quietly(&["update", "shared", "--append-notes", &mark, "--add-label", &mark]);
                    quietly(&["ready"]);
                }
            });
        }
    });

    let marks = (0..WRITERS * ROUNDS).map(|n| format!("w{}-r{}", n / ROUNDS, n % ROUNDS));
    let marks: BTreeSet<_> = marks.collect();
    let shared = project.json(&["show", "shared"]);
    let blocked = project.json(&["blocked"]);
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    assert_eq!(BTreeSet::from_iter(text(&shared["notes"]).lines().map(String::from)), marks);
    assert_eq!(BTreeSet::from_iter(shared["labels"].as_array().unwrap().iter().map(text)), marks);
    assert_eq!(BTreeSet::from_iter(blocked.as_array().unwrap().iter().map(|row| text(&row["issue"]["title"]))), marks);
    assert_intact(&project);
}

/// Each round imports one new version of every strand, so a half-applied one shows as a mixture.
#[test]
fn a_killed_writer_leaves_all_or_nothing() {
    const STRANDS: usize = 12;
    const EACH_OUTCOME: usize = 25;
    let version = |round: usize| (0..STRANDS).map(move |n| json!({"id": format!("s{n}"), "title": round.to_string()}));
    let project = Project::with(version(0));
    project.write_jsonl("next.jsonl", version(1));
    let started = Instant::now();
    project.ok(&["import", "next.jsonl"]);
    // Kills fall anywhere in this span, which follows how long a run takes on this machine.
    let mut span = started.elapsed();

    let mut random = StdRng::seed_from_u64(1);
    let (mut stored, mut killed, mut acknowledged) = (1, 0, 0);
    for round in 2.. {
        project.write_jsonl("next.jsonl", version(round));
        let mut writer = project.braid(&["import", "next.jsonl"]);
        let mut writer = writer.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        thread::sleep(span.mul_f64(random.random_range(0.3..1.3)));
        writer.kill().unwrap();
        let outcome = writer.wait_with_output().unwrap();
        assert!(matches!(outcome.status.code(), None | Some(0)), "{outcome:?}");

        let export = project.export();
        let versions = BTreeSet::from_iter(export.iter().map(|strand| strand["title"].as_str().unwrap().to_owned()));
        assert_eq!((export.len(), versions.len()), (STRANDS, 1), "round {round} was half applied");
        let now: usize = versions.first().unwrap().parse().unwrap();
        if outcome.stdout.is_empty() {
            assert!(now == stored || now == round);
            (killed, span) = (killed + 1, span.mul_f64(1.1));
        } else {
            assert_eq!(now, round, "an acknowledged write was lost");
            (acknowledged, span) = (acknowledged + 1, span.mul_f64(0.8));
        }
        stored = now;
        if killed.min(acknowledged) >= EACH_OUTCOME {
            break;
        }
    }
    assert_intact(&project);
}

/// Writes with `cramped` until the space runs out, then makes room and looks for every one.
fn run_out_of_space(project: &Project, cramped: impl Fn(&[&str]) -> Command, make_room: impl FnOnce()) {
    let big = "x".repeat(20_000);
    let mut acknowledged = BTreeSet::new();
    let failure = loop {
        let outcome = cramped(&["create", "filler", "-d", &big]).output().unwrap();
        if !outcome.status.success() {
            break outcome;
        }
        acknowledged.insert(String::from_utf8(outcome.stdout).unwrap().trim().to_owned());
        assert!(acknowledged.len() < 200, "the space never ran out");
    };
    assert!(!acknowledged.is_empty());
    assert_eq!((failure.status.code(), &failure.stdout[..]), (Some(1), &b""[..]));
    assert_mentions(&String::from_utf8_lossy(&failure.stderr), &["cannot be written", "free space", "BRAID_DATA_DIR"]);

    project.write_jsonl("more.jsonl", (0..100).map(|n| json!({"id": format!("m{n}"), "title": "t", "notes": big})));
    assert_mentions(&refusal(&mut cramped(&["import", "more.jsonl"])), &["cannot be written"]);

    make_room();
    let stored = project.export().into_iter().map(|strand| strand["id"].as_str().unwrap().to_owned());
    assert_eq!(BTreeSet::from_iter(stored), acknowledged);
    project.ok(&["import", "more.jsonl"]);
    assert_intact(project);
}

#[test]
fn a_file_size_limit_gives_an_error_and_loses_nothing() {
    let project = Project::new();
    let cramped = |args: &[&str]| {
        let mut shell = project.program("sh");
        shell.args(["-c", r#"trap "" XFSZ; ulimit -f 800; exec "$@""#, "sh", BRAID]).args(args);
        shell
    };
    run_out_of_space(&project, cramped, || ());
}

#[test]
#[ignore = "mounts a small file system, which needs root"]
fn a_full_disk_gives_an_error_and_loses_nothing() {
    let project = Project::empty();
    let disk = SmallDisk::under(&project);
    project.ok(&["init"]);
    run_out_of_space(&project, |args| project.braid(args), || disk.mount("remount,size=64m"));
}
