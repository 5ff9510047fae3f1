//! Huge inputs, and graphs that overflow the stack of a recursive walk or take a naive one exponential time.
//!
//! Nothing here is timed, since a walk that cost much more than the size of its graph would not finish at all.

use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use serde_json::{Map, Value, json};

use crate::support::{Project, assert_mentions, json_lines, mcp, stderr_of_refusal};

const MIB: usize = 1 << 20;

fn strand_with_parents(id: &str, parents: &[String]) -> Value {
    let edges: Vec<_> = parents.iter().map(|parent| json!({"depends_on_id": parent, "type": "parent-child"})).collect();
    json!({"id": id, "title": "t", "dependencies": edges})
}

/// Each level has two strands, and both are children of both strands above. So the paths double at each level.
#[test]
fn a_graph_with_exponentially_many_paths_is_walked_once() {
    const LEVELS: usize = 45;
    let mut records = Vec::new();
    let mut level_above = Vec::new();
    for level in 0..LEVELS {
        let ids = vec![format!("l{level:02}"), format!("r{level:02}")];
        for id in &ids {
            records.push(strand_with_parents(id, &level_above));
        }
        level_above = ids;
    }
    let project = Project::with_strands(records);

    // The tree has the root, its two children, and then two children under each later strand that has any.
    let tree = project.run(&["dep", "tree", "l00"]);
    assert_eq!(tree.lines().count(), 1 + 2 + (LEVELS - 2) * 4);

    // Making the top strand depend on a bottom one closes a cycle through every level.
    let added = project.run_json(&["dep", "add", "l00", "r44"]);
    assert_eq!(added["cycles"][0].as_array().unwrap().len(), LEVELS);
    let listed = project.run_json(&["dep", "cycles"]);
    assert_eq!(listed["cycles"].as_array().unwrap().len(), 1);
}

#[test]
fn a_long_chain_needs_no_more_stack_than_a_short_one() {
    const LENGTH: usize = 5_000;
    // Where the stack starts varies by 8 KiB from run to run. The other 16 KiB is only about three bytes for each
    // strand, which no recursive walk could fit in.
    const MARGIN_KIB: usize = 24;
    let project = project_with_chain(LENGTH);
    let stack_kib = stack_kib_for_a_chain_of_two() + MARGIN_KIB;

    let close_the_cycle = ["dep", "add", &chain_id(0), &chain_id(LENGTH - 1)];
    for args in [&close_the_cycle[..], &["dep", "cycles"]] {
        let result = run_json_with_stack(&project, stack_kib, args).unwrap_or_else(|| panic!("{args:?} crashed"));
        assert_eq!(result["cycles"][0].as_array().unwrap().len(), LENGTH);
    }

    // A tree stops at a depth of 50.
    let tree = project.run(&["dep", "tree", &chain_id(0)]);
    assert_eq!(tree.lines().last().unwrap().trim(), "n0050  t  [open] (truncated)");
}

fn chain_id(position: usize) -> String {
    format!("n{position:04}")
}

/// A project in which each strand is the child of the one before.
fn project_with_chain(length: usize) -> Project {
    let mut records = vec![strand_with_parents(&chain_id(0), &[])];
    for position in 1..length {
        records.push(strand_with_parents(&chain_id(position), &[chain_id(position - 1)]));
    }
    Project::with_strands(records)
}

/// Searches for the smallest stack with which braid can make a chain of two strands into a cycle.
fn stack_kib_for_a_chain_of_two() -> usize {
    let project = project_with_chain(2);
    let close_the_cycle = ["dep", "add", &chain_id(0), &chain_id(1)];
    let is_too_small = |stack_kib: &usize| run_json_with_stack(&project, *stack_kib, &close_the_cycle).is_none();

    let sizes: Vec<usize> = (64..8192).step_by(8).collect();
    // This is a binary search for the first size that is not too small.
    sizes[sizes.partition_point(is_too_small)]
}

/// The result of `braid ARGS --json` with a stack of this size, or `None` if it crashed before it printed one.
fn run_json_with_stack(project: &Project, stack_kib: usize, args: &[&str]) -> Option<Value> {
    let output = project.braid_under_ulimit(&format!("-s {stack_kib}"), args).arg("--json").output().unwrap();
    serde_json::from_slice(&output.stdout).ok()
}

#[test]
fn rewriting_every_line_of_a_long_text_gives_the_new_text() {
    // Both texts have the same numbers, one on each line, but in unrelated orders.
    let multiples_of = |step: usize| -> String { (0..100_000).map(|n| format!("{}\n", n * step % 99_991)).collect() };
    let old_text = multiples_of(1);
    let new_text = multiples_of(7919);
    let project = Project::with_strands([json!({"id": "a", "title": "t", "notes": old_text})]);
    project.write_file("new.md", &new_text);

    project.run(&["update", "a", "--notes-file", "new.md"]);

    assert!(project.run_json(&["show", "a"])["notes"] == new_text);
}

#[test]
fn an_mcp_message_may_reach_16_mib_and_a_longer_one_gets_an_error() {
    const LIMIT: usize = 16 * MIB;
    let sizes = [LIMIT + 1, LIMIT, 40 * MIB, 1000];
    let mut input = String::new();
    for (id, size) in sizes.into_iter().enumerate() {
        input += &request_of_size(id, size);
    }

    let output = Project::with_skein().run_with_stdin(&["mcp"], &input);

    let mut replies = json_lines(&output);
    replies.sort_by_key(|reply| reply["id"].as_u64().unwrap());
    assert_eq!(replies.len(), sizes.len());
    for (reply, size) in replies.iter().zip(sizes) {
        let error = reply["error"]["message"].as_str().unwrap_or_default();
        assert_eq!(reply["result"].is_object(), size <= LIMIT, "{size} bytes");
        assert_eq!(error.contains("16 MiB"), size > LIMIT, "{size} bytes");
    }
}

/// A line with a `tools/list` request, which spaces pad to `size` bytes before its line ending.
fn request_of_size(id: usize, size: usize) -> String {
    // The id comes last, as the TypeScript SDK sends it, so the server must find it beyond the limit.
    let request = json!({"method": "tools/list", "params": {"_meta": mcp::request_meta()}, "jsonrpc": "2.0", "id": id});
    let request = request.to_string();

    let padding = " ".repeat(size - request.len());
    let (opening_brace, rest) = request.split_at(1);
    format!("{opening_brace}{padding}{rest}\r\n")
}

/// Writes `contents` to a file, and returns the command that imports it with at most 200 MB of memory.
fn import_in_little_memory(project: &Project, contents: &str) -> Command {
    project.write_file("in.jsonl", contents);
    let mut command = project.braid_under_ulimit("-d 200000", &["import", "in.jsonl"]);
    // Each thread's stack counts towards the limit.
    command.env("RAYON_NUM_THREADS", "2");
    command
}

/// A line to import, with these fields after its id and title.
fn line_with(fields: &str) -> String {
    format!("{{\"id\": \"a\", \"title\": \"t\", {fields}}}\n")
}

/// An array that is 15 MB as text, and would be many times that as a tree of JSON values.
fn long_array() -> String {
    format!("[{}0]", "0,".repeat(7_500_000))
}

#[test]
fn a_long_line_is_imported_in_little_more_memory_than_its_text() {
    let array = long_array();
    let in_the_record = format!(r#""extra": {array}"#);
    let in_a_comment = format!(r#""comments": [{{"text": "x", "extra": {array}}}]"#);

    for fields in [in_the_record, in_a_comment] {
        let project = Project::with_skein();
        import_in_little_memory(&project, &line_with(&fields)).assert().success();
    }
}

#[test]
fn a_long_line_is_refused_in_little_more_memory_than_its_text() {
    let notes_that_are_not_text = format!(r#""notes": {}"#, long_array());
    let too_many_edges = format!(r#""depends_on": [{}"b"]"#, r#""b","#.repeat(3_500_000));

    for (fields, reason) in [(notes_that_are_not_text, "expected text"), (too_many_edges, "16 MiB")] {
        let project = Project::with_skein();
        let message = stderr_of_refusal(&mut import_in_little_memory(&project, &line_with(&fields)));
        assert_mentions(&message, &[reason]);
    }
}

#[test]
fn a_file_larger_than_the_memory_allowed_is_imported() {
    let project = Project::with_skein();
    let line_of_10_mb = line_with(&format!(r#""extra": "{}""#, "x".repeat(10_000_000)));

    import_in_little_memory(&project, &line_of_10_mb.repeat(25)).assert().success();
}

#[test]
fn an_exported_record_past_16_mib_imports_and_can_still_be_closed() {
    let time = "2020-01-01T00:00:00Z";
    let mut comments = Map::new();
    for number in 0..17 {
        let id = format!("c-{number:02}");
        let comment = json!({"id": id, "author": "bo", "created_at": time, "text": "x".repeat(MIB)});
        comments.insert(id, comment);
    }
    let record = json!({
        "id": "a", "title": "t", "status": "open", "priority": 2, "issue_type": "task",
        "created_at": time, "created_by": "bo", "updated_at": time, "comments": comments,
    });

    let project = Project::with_strands([record.clone()]);

    assert!(project.export() == [record]);
    project.run(&["close", "a"]);
}
