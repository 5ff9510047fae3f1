//! Huge input, and shapes that overflow a recursive walk or blow up a naive one. Nothing here is
//! timed: a walk that cost more than its size would not finish at all.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Project, stdout};

fn child(id: String, parents: impl IntoIterator<Item = String>) -> Value {
    let edges = parents.into_iter().map(|parent| json!({"depends_on_id": parent, "type": "parent-child"}));
    json!({"id": id, "title": "t", "dependencies": Vec::from_iter(edges)})
}

#[test]
fn a_ladder_of_diamonds_is_walked_once() {
    const RUNGS: usize = 45;
    let rung = |level: usize| ["l", "r"].map(|side| format!("{side}{level:02}"));
    let below = (1..RUNGS).flat_map(|level| rung(level).map(|id| child(id, rung(level - 1))));
    let project = Project::with(rung(0).map(|id| child(id, [])).into_iter().chain(below));
    // The root, its two children, then two children under each later strand that has any.
    assert_eq!(project.ok(&["dep", "tree", "l00"]).lines().count(), 1 + 2 + (RUNGS - 2) * 4);
    assert_eq!(project.json(&["dep", "add", "l00", "r44"])["cycles"][0].as_array().unwrap().len(), RUNGS);
    assert_eq!(project.json(&["dep", "cycles"])["cycles"].as_array().unwrap().len(), 1);
}

#[test]
fn a_long_chain_needs_no_stack() {
    const DEPTH: usize = 5_000;
    let id = |n: usize| format!("n{n:04}");
    let project = Project::with((0..DEPTH).map(|n| child(id(n), n.checked_sub(1).map(id))));
    let cramped = |project: &Project, kib: usize, command: &str| {
        let script = format!("ulimit -c 0; ulimit -s {kib}; exec \"$0\" {command} --json");
        let outcome = project.program("sh").args(["-c", &script, crate::support::BRAID]).output().unwrap();
        serde_json::from_slice::<Value>(&outcome.stdout).ok()
    };
    // The stack that a chain of two needs, to within a few bytes a link. Where it starts varies by 8 KiB.
    let short = Project::with([child(id(0), []), child(id(1), [id(0)])]);
    let sizes = Vec::from_iter((64..8192).step_by(8));
    let kib = 24 + sizes[sizes.partition_point(|kib| cramped(&short, *kib, "dep add n0000 n0001").is_none())];
    for command in [&format!("dep add {} {}", id(0), id(DEPTH - 1)), "dep cycles"] {
        assert_eq!(cramped(&project, kib, command).expect(command)["cycles"][0].as_array().unwrap().len(), DEPTH);
    }
    let tree = project.ok(&["dep", "tree", &id(0)]);
    assert_eq!(tree.lines().last().unwrap().trim(), "n0050  t  [open] (truncated)");
}

#[test]
fn rewriting_every_line_of_a_long_text_gives_the_new_text() {
    let text = |step: usize| (0..100_000).map(|n| format!("{}\n", n * step % 99_991)).collect::<String>();
    let project = Project::with([json!({"id": "a", "title": "t", "notes": text(1)})]);
    fs::write(project.folder().join("new.md"), text(7919)).unwrap();
    project.ok(&["update", "a", "--notes-file", "new.md"]);
    assert!(project.json(&["show", "a"])["notes"] == text(7919));
}

#[test]
fn an_mcp_message_may_reach_16_mib_and_a_longer_one_is_told_so() {
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    let request = |(size, id): (usize, usize)| {
        // The TypeScript SDK puts the id last.
        let line = json!({"method": "tools/list", "params": {"_meta": meta}, "jsonrpc": "2.0", "id": id}).to_string();
        format!("{{{}{}\r\n", " ".repeat(size - line.len()), &line[1..])
    };
    let (project, sizes) = (Project::new(), [(16 << 20) + 1, 16 << 20, 40 << 20, 1000]);
    let mut server = assert_cmd::Command::from_std(project.braid(&["mcp"]));
    let output =
        stdout(&server.write_stdin(String::from_iter(sizes.into_iter().zip(0..).map(request))).assert().success());
    let mut replies: Vec<Value> = output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    replies.sort_by_key(|reply| reply["id"].as_u64().unwrap());
    let names_limit = |reply: &Value| reply["error"]["message"].as_str().is_some_and(|text| text.contains("16 MiB"));
    let outcomes: Vec<_> = replies.iter().map(|reply| (reply["result"].is_object(), names_limit(reply))).collect();
    assert_eq!(outcomes, [(false, true), (true, false), (false, true), (true, false)]);
}

/// Imports a file with at most 200 MB of data, and gives the exit code and stderr.
fn import_in_little_memory(text: &str) -> (Option<i32>, String) {
    let project = Project::new();
    fs::write(project.folder().join("in.jsonl"), text).unwrap();
    let script = r#"ulimit -c 0; ulimit -d 200000; exec "$0" import in.jsonl"#;
    let mut shell = project.program("sh");
    // Each thread's stack counts as data.
    let outcome = shell.env("RAYON_NUM_THREADS", "2").args(["-c", script, crate::support::BRAID]).output().unwrap();
    (outcome.status.code(), String::from_utf8(outcome.stderr).unwrap())
}

#[test]
fn a_long_line_takes_little_more_memory_than_its_text() {
    let zeros = format!("[{}0]", "0,".repeat(7_500_000));
    let line = |fields: &str| format!("{{\"id\": \"a\", \"title\": \"t\", {fields}}}\n");
    let in_a_comment = format!(r#""comments": [{{"text": "x", "extra": {zeros}}}]"#);
    for fields in [format!(r#""extra": {zeros}"#), in_a_comment] {
        assert_eq!(import_in_little_memory(&line(&fields)).0, Some(0));
    }
    let edges = format!(r#""depends_on": [{}"b"]"#, r#""b","#.repeat(3_500_000));
    for (fields, cause) in [(format!(r#""notes": {zeros}"#), "expected text"), (edges, "16 MiB")] {
        let (code, message) = import_in_little_memory(&line(&fields));
        assert!(code == Some(1) && message.contains(cause), "{code:?}: {message}");
    }
    let padded = line(&format!(r#""extra": "{}""#, "x".repeat(10_000_000)));
    assert_eq!(import_in_little_memory(&padded.repeat(25)).0, Some(0));
}

#[test]
fn an_exported_record_past_16_mib_imports_and_can_still_be_closed() {
    let time = "2020-01-01T00:00:00Z";
    let comment = |n: usize| {
        let id = format!("c-{n:02}");
        (id.clone(), json!({"id": id, "author": "bo", "created_at": time, "text": "x".repeat(1 << 20)}))
    };
    let record = json!({
        "id": "a", "title": "t", "status": "open", "priority": 2, "issue_type": "task",
        "created_at": time, "created_by": "bo", "updated_at": time, "comments": Value::from_iter((0..17).map(comment)),
    });
    let project = Project::with([record.clone()]);
    assert!(project.export() == [record]);
    project.ok(&["close", "a"]);
}
