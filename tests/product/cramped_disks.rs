//! Queries work on a disk that is read-only or full, and see every committed write.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use assert_cmd::assert::OutputAssertExt;
use serde_json::json;

use crate::support::{BRAID, Project, SmallDisk, assert_mentions, refusal, stdout};

/// Runs braid where the whole home folder is read-only. Other processes can still write there.
fn read_only(project: &Project, args: &[&str]) -> Command {
    let script = r#"mount --bind -o ro "$HOME" "$HOME" && cd "$PWD" && exec "$@""#;
    let mut command = project.program("unshare");
    command.args(["--mount", "sh", "-c", script, "sh", BRAID]).args(args);
    command
}

/// Runs braid where no file can grow.
fn without_space(project: &Project, args: &[&str]) -> Command {
    let mut command = project.program("sh");
    command.args(["-c", r#"trap "" XFSZ; ulimit -f 0; exec "$@""#, "sh", BRAID]).args(args);
    command
}

/// A server that has made a strand, and keeps the store open so that the commit stays in SQLite's log.
fn writer_of(project: &Project, title: &str) -> Child {
    let mut server = project.braid(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    assert_mentions(&call(&mut server, "braid_create", json!({"title": title})), &[title]);
    server
}

fn call(server: &mut Child, tool: &str, arguments: serde_json::Value) -> String {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}
    });
    let params = json!({"name": tool, "arguments": arguments, "_meta": meta});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    writeln!(server.stdin.as_mut().unwrap(), "{request}").unwrap();
    BufReader::new(server.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap()
}

fn kill(mut server: Child) {
    server.kill().unwrap();
    server.wait().unwrap();
}

fn sees_every_commit(cramped: fn(&Project, &[&str]) -> Command) {
    let project = Project::with([json!({"id": "a", "title": "Settled"})]);
    let shared_index = project.database().with_extension("db-shm");
    let sees = |title: &str| {
        for query in ["ready", "export", "prime"] {
            assert_mentions(&stdout(&cramped(&project, &[query]).assert().success()), &[title]);
        }
    };
    sees("Settled");
    assert_mentions(&refusal(&mut cramped(&project, &["create", "T"])), &["cannot be written"]);

    let writer = writer_of(&project, "In the log");
    sees("In the log");
    kill(writer);
    sees("In the log");
    // A backup that leaves out the shared index, as SQLite allows.
    fs::remove_file(shared_index).ok();
    sees("In the log");

    project.ok(&["create", "Before the server"]);
    let mut reader = cramped(&project, &["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    assert_mentions(&call(&mut reader, "braid_list", json!({})), &["Before the server"]);
    project.ok(&["create", "After the server"]);
    assert_mentions(&call(&mut reader, "braid_list", json!({})), &["After the server"]);
    kill(reader);
    project.ok(&["doctor"]);
}

#[test]
fn queries_see_every_commit_where_no_file_can_grow() {
    sees_every_commit(without_space);
}

#[test]
#[ignore = "mounts a folder read-only, which needs root"]
fn queries_see_every_commit_on_a_read_only_disk() {
    sees_every_commit(read_only);
}

#[test]
#[ignore = "mounts a folder read-only, which needs root"]
fn a_reader_on_a_read_only_disk_keeps_up_with_a_busy_writer() {
    const WRITES: usize = 60;
    let project = Project::new();
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| (0..WRITES).for_each(|_| drop(project.ok(&["create", "T"]))));
        let count = || stdout(&read_only(&project, &["export"]).assert().success()).lines().count();
        let mut seen = 0;
        while !writer.is_finished() {
            let now = count();
            assert!(now >= seen, "a reader went back from {seen} strands to {now}");
            seen = now;
        }
        assert_eq!(count(), WRITES);
    });
}

#[test]
#[ignore = "mounts a small file system, which needs root"]
fn queries_work_on_a_disk_with_no_byte_free() {
    let project = Project::empty();
    let disk = SmallDisk::under(&project);
    project.ok(&["init"]);
    let id = project.ok(&["create", "Kept"]);
    // Without a spare, each query also tries to write one.
    fs::remove_dir_all(disk.0.join("state")).ok();
    fs::write(disk.0.join("filler"), vec![1; 2 << 20]).unwrap_err();
    for query in [&["ready"][..], &["show", &id], &["export"]] {
        assert_mentions(&project.ok(query), &["Kept"]);
    }
}
