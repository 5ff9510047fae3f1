//! Queries work on a disk that is read-only or full, and see every committed write.

use std::fs;
use std::process::Command;
use std::thread;

use serde_json::json;

use crate::support::{BRAID, Project, SmallDisk, assert_mentions, mcp, stderr_of_refusal, stdout_of};

/// The command `braid ARGS`, for which the whole home folder is read-only. Other processes can still write there.
pub fn braid_on_read_only_disk(project: &Project, args: &[&str]) -> Command {
    // The `cd` moves the shell onto the new mount.
    let script = r#"mount --bind -o ro "$HOME" "$HOME" && cd "$PWD" && exec "$@""#;
    let mut command = project.program("unshare");
    command.args(["--mount", "sh", "-c", script, "sh", BRAID]).args(args);
    command
}

/// The command `braid ARGS`, for which no file can grow.
pub fn braid_with_no_space(project: &Project, args: &[&str]) -> Command {
    project.braid_under_ulimit("-f 0", args)
}

/// Checks that a braid which cannot write sees every commit, whether that is in the main file or in the write-ahead
/// log. `restricted_braid` makes a command for such a braid.
fn assert_queries_see_every_commit(restricted_braid: fn(&Project, &[&str]) -> Command) {
    let project = Project::with_strands([json!({"id": "a", "title": "In the main file"})]);
    let shared_memory_file = project.store_file().with_extension("db-shm");
    let assert_queries_show = |title: &str| {
        for query in ["ready", "export", "prime"] {
            assert_mentions(&stdout_of(&mut restricted_braid(&project, &[query])), &[title]);
        }
    };

    assert_queries_show("In the main file");
    assert_mentions(&stderr_of_refusal(&mut restricted_braid(&project, &["create", "T"])), &["cannot be written"]);

    // A server keeps the store open, so its commit stays in SQLite's write-ahead log, even once it is killed.
    let mut writer = mcp::Server::spawn(project.braid(&["mcp"]));
    assert_mentions(&writer.call_tool("braid_create", json!({"title": "In the log"})), &["In the log"]);
    assert_queries_show("In the log");
    writer.kill();
    assert_queries_show("In the log");

    // SQLite allows a backup to leave the shared-memory file out, so queries must work without it.
    let _ = fs::remove_file(shared_memory_file);
    assert_queries_show("In the log");

    // A restricted server sees what is committed after it started.
    project.run(&["create", "Before the server"]);
    let mut reader = mcp::Server::spawn(restricted_braid(&project, &["mcp"]));
    assert_mentions(&reader.call_tool("braid_list", json!({})), &["Before the server"]);
    project.run(&["create", "After the server"]);
    assert_mentions(&reader.call_tool("braid_list", json!({})), &["After the server"]);
    reader.kill();

    project.run(&["doctor"]);
}

#[test]
fn queries_see_every_commit_where_no_file_can_grow() {
    assert_queries_see_every_commit(braid_with_no_space);
}

#[test]
#[ignore = "mounts a folder read-only, which needs root"]
fn queries_see_every_commit_on_a_read_only_disk() {
    assert_queries_see_every_commit(braid_on_read_only_disk);
}

#[test]
#[ignore = "mounts a folder read-only, which needs root"]
fn a_reader_on_a_read_only_disk_keeps_up_with_a_busy_writer() {
    const WRITES: usize = 60;
    let project = Project::with_skein();
    let count_strands = || stdout_of(&mut braid_on_read_only_disk(&project, &["export"])).lines().count();

    thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for _ in 0..WRITES {
                project.run(&["create", "T"]);
            }
        });

        let mut previous_count = 0;
        while !writer.is_finished() {
            let count = count_strands();
            assert!(count >= previous_count, "a reader went back from {previous_count} strands to {count}");
            previous_count = count;
        }
    });

    assert_eq!(count_strands(), WRITES);
}

#[test]
#[ignore = "mounts a small file system, which needs root"]
fn queries_work_on_a_disk_with_no_byte_free() {
    let project = Project::empty();
    let disk = SmallDisk::mount_in(&project);
    project.run(&["init"]);
    let id = project.run(&["create", "Kept"]);
    // braid keeps a spare copy of the config in the state folder. With that gone, each query also tries to write it.
    let _ = fs::remove_dir_all(disk.mount_point.join("state"));

    let more_than_fits = vec![1; 2 << 20];
    fs::write(disk.mount_point.join("filler"), more_than_fits).unwrap_err();

    assert_mentions(&project.run(&["ready"]), &["Kept"]);
    assert_mentions(&project.run(&["show", &id]), &["Kept"]);
    assert_mentions(&project.run(&["export"]), &["Kept"]);
}
