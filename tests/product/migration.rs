//! A store of format 1 is migrated by its first write, and the release that made it can go on using it.
//!
//! Building that release would take minutes, so a connection that runs its statements stands in for it here.

use std::fs;
use std::process::{Command, Stdio};

use assert_cmd::assert::OutputAssertExt;
use rusqlite::Connection;
use serde_json::json;

use crate::formats::{fixture_text, replica_of_format_1};
use crate::held_locks::take_write_lock;
use crate::support::{Project, assert_mentions, mcp, stderr_of_refusal, stdout_of};
use crate::unwritable_disks::{braid_on_read_only_disk, braid_with_no_space};

// How the release of format 1 records a claim, marks one as lost, and reads the losses.
const RECORD_CLAIM: &str = "INSERT OR REPLACE INTO own_claims VALUES (?, ?, ?, NULL, NULL)";
const MARK_LOSS: &str =
    "UPDATE own_claims SET lost_to = ?3, lost_at = iif(?3 IS NULL, NULL, ifnull(lost_at, unixepoch()))
     WHERE id = ?1 AND token = ?2";
const READ_LOSSES: &str = "SELECT author, lost_to FROM own_claims WHERE id = ? AND lost_at > ?";

/// The command `braid ARGS` for one of the agents of ann, who is the fixture's author.
fn as_agent(project: &Project, agent: &str, args: &[&str]) -> Command {
    let mut command = project.braid(args);
    command.env("BRAID_AUTHOR", "ann").env("BRAID_AGENT", agent);
    command
}

fn is_migrated(project: &Project) -> bool {
    project.open_store().prepare("SELECT * FROM format").is_ok()
}

fn schema_of(store: &Connection) -> Vec<(String, Option<String>)> {
    let mut query = store.prepare("SELECT name, sql FROM sqlite_schema ORDER BY name").unwrap();
    let rows = query.query_map((), |row| Ok((row.get(0)?, row.get(1)?))).unwrap();
    rows.map(Result::unwrap).collect()
}

fn assert_queries_answer_and_change_nothing(project: &Project, braid: fn(&Project, &[&str]) -> Command) {
    let file = project.store_file();
    let bytes_before = fs::read(&file).unwrap();

    let queries: [&[&str]; 6] =
        [&["prime"], &["list"], &["ready"], &["show", "fx-held"], &["history", "fx-held"], &["why", "fx-held"]];
    for query in queries {
        assert_mentions(&stdout_of(&mut braid(project, query)), &["ann", "with no end"]);
    }
    let late_table_queries: [&[&str]; 3] =
        [&["log", "--by", "ann"], &["find", "second"], &["list", "--updated-since", "2020-01-01", "--sort", "updated"]];
    for query in late_table_queries {
        assert_mentions(&stdout_of(&mut braid(project, query)), &["fx-notes"]);
    }
    assert_eq!(stdout_of(&mut braid(project, &["export"])), fixture_text("skein-1.jsonl"));

    assert!(fs::read(&file).unwrap() == bytes_before, "a query changed the store");
}

#[test]
fn queries_leave_an_old_store_as_it_is() {
    assert_queries_answer_and_change_nothing(&replica_of_format_1(), Project::braid);
}

#[test]
fn an_old_store_answers_queries_where_no_file_can_grow() {
    assert_queries_answer_and_change_nothing(&replica_of_format_1(), braid_with_no_space);
}

#[test]
#[ignore = "mounts a folder read-only, which needs root"]
fn an_old_store_answers_queries_on_a_read_only_disk() {
    let project = replica_of_format_1();
    assert_queries_answer_and_change_nothing(&project, braid_on_read_only_disk);

    // Another process that has the store open makes the reader go through the write-ahead log.
    let mut server = mcp::Server::spawn(project.braid(&["mcp"]));
    server.call_tool("braid_list", json!({}));
    assert_mentions(&stdout_of(&mut braid_on_read_only_disk(&project, &["prime"])), &["fx-held: ann"]);
    server.stop();
}

#[test]
fn an_old_store_answers_queries_while_another_process_keeps_its_lock() {
    let project = replica_of_format_1();
    let _lock = take_write_lock(&project);

    assert_mentions(&project.run(&["prime"]), &["fx-held: ann"]);
}

#[test]
fn a_write_that_fails_takes_its_migration_with_it() {
    let project = replica_of_format_1();

    stderr_of_refusal(&mut project.braid(&["close", "fx-notes", "no-such-strand"]));
    assert!(!is_migrated(&project));

    project.run(&["close", "fx-notes"]);
    assert!(is_migrated(&project));
}

#[test]
fn writers_that_start_at_once_migrate_it_once_though_some_are_killed() {
    let project = replica_of_format_1();
    let strands_before = project.export().len();
    let start = |args: &[&str]| project.braid(args).stdout(Stdio::null()).spawn().unwrap();

    let doomed: Vec<_> = (0..4).map(|_| start(&["comment", "fx-notes", "Perhaps"])).collect();
    let writers: Vec<_> = (0..8).map(|_| start(&["create", "New"])).collect();
    for mut process in doomed {
        process.kill().unwrap();
        process.wait().unwrap();
    }
    for mut process in writers {
        assert!(process.wait().unwrap().success());
    }

    assert_eq!(project.export().len(), strands_before + 8);
    let names = |project: &Project| schema_of(&project.open_store()).into_iter().map(|(name, _)| name);
    assert!(names(&project).eq(names(&Project::with_skein())));
    project.run(&["doctor", "--fix"]);
}

#[test]
fn a_server_that_opened_the_old_store_sees_what_is_written_after_the_migration() {
    let project = replica_of_format_1();
    let mut server = mcp::Server::spawn(as_agent(&project, "first", &["mcp", "--extended"]));
    assert_mentions(&server.call_tool("braid_prime", json!({})), &[r"Your claims\n- fx-held"]);

    as_agent(&project, "first", &["claim", "fx-notes"]).assert().success();
    as_agent(&project, "second", &["claim", "fx-notes", "--steal"]).assert().success();

    assert_mentions(&server.call_tool("braid_prime", json!({})), &["fx-notes was lost to ann (second)"]);
    server.stop();
}

#[test]
fn a_claim_from_before_the_migration_belongs_to_every_agent_of_its_author() {
    let project = replica_of_format_1();
    project.run(&["create", "Migrates"]);

    for agent in ["first", "second"] {
        assert_mentions(&stdout_of(&mut as_agent(&project, agent, &["prime"])), &["Your claims\n- fx-held"]);
    }

    project.run(&["claim", "fx-held", "--steal"]);
    for agent in ["first", "second"] {
        assert_mentions(&stdout_of(&mut as_agent(&project, agent, &["prime"])), &["fx-held was lost to tester"]);
    }
}

#[test]
fn the_migration_keeps_all_that_the_earlier_release_knows() {
    let project = replica_of_format_1();
    let earlier = project.open_store();
    let schema_before = schema_of(&earlier);

    as_agent(&project, "first", &["claim", "fx-notes", "--lease", "none"]).assert().success();

    let schema_after = schema_of(&earlier);
    assert!(schema_before.iter().all(|item| schema_after.contains(item)));
    assert_eq!(earlier.pragma_query_value(None, "user_version", |row| row.get(0)), Ok(1));
    // Its `doctor` compares these bytes with its own.
    let lease: String =
        earlier.query_one("SELECT json FROM holds WHERE id = 'fx-notes'", (), |row| row.get(0)).unwrap();
    assert_eq!(lease, r#"{"holder":"ann","how":"claimed"}"#);
}

#[test]
fn claims_and_losses_pass_between_the_releases_while_the_earlier_has_the_store_open() {
    let project = replica_of_format_1();
    let earlier = project.open_store();
    let mut record_claim = earlier.prepare(RECORD_CLAIM).unwrap();
    let mut mark_loss = earlier.prepare(MARK_LOSS).unwrap();
    let mut read_losses = earlier.prepare(READ_LOSSES).unwrap();
    let briefing = || stdout_of(&mut as_agent(&project, "first", &["prime"]));

    // The earlier release is the one to learn from the relay that an agent's claim is lost.
    as_agent(&project, "first", &["claim", "fx-notes"]).assert().success();
    let token: String =
        earlier.query_one("SELECT token FROM own_claims WHERE id = 'fx-notes'", (), |row| row.get(0)).unwrap();
    mark_loss.execute(("fx-notes", token, "zoe")).unwrap();
    assert_mentions(&briefing(), &["fx-notes was lost to zoe"]);

    // It claims the strand again, for the same author.
    record_claim.execute(("fx-notes", "ann", "0123456789abcdef")).unwrap();
    assert!(!briefing().contains("lost"));

    // It hears of a loss that this release causes.
    project.run(&["claim", "fx-held", "--steal"]);
    let loser: String = read_losses.query_one(("fx-held", 0), |row| row.get(0)).unwrap();
    assert_eq!(loser, "ann");
}

#[test]
fn the_agent_comes_from_the_document_if_the_earlier_release_saved_that_last() {
    let project = replica_of_format_1();
    as_agent(&project, "first", &["claim", "fx-notes"]).assert().success();
    let earlier = project.open_store();
    earlier.execute_batch("CREATE TEMP TABLE left_behind AS SELECT * FROM hold_agents").unwrap();

    // Had the earlier release merged this theft, it would have left `hold_agents` as it was.
    as_agent(&project, "second", &["claim", "fx-notes", "--steal"]).assert().success();
    earlier.execute_batch("REPLACE INTO hold_agents SELECT * FROM left_behind").unwrap();

    assert_eq!(project.run_json(&["history", "fx-notes"])["claim"]["agent"], "second");
}

#[test]
fn the_log_of_an_old_store_is_the_same_before_and_after_its_migration() {
    let project = replica_of_format_1();
    let before = project.run_json(&["log"])["changes"].clone();
    assert_mentions(&before.to_string(), &["edited notes", "claimed", "deleted"]);

    project.run(&["create", "Migrates"]);

    let after = project.run_json(&["log"]);
    assert_eq!(after["changes"].as_array().unwrap()[1..], before.as_array().unwrap()[..]);
}

#[test]
fn the_log_and_the_search_have_what_the_earlier_release_wrote() {
    let project = replica_of_format_1();
    project.run(&["comment", "fx-held", "Migrates"]);

    // The earlier release leaves the late tables as they were, which putting back a copy of them stands in for.
    let earlier = project.open_store();
    let late_tables = ["indexed", "log", "updates", "words_data", "words_idx", "words_docsize"];
    for table in late_tables {
        earlier.execute_batch(&format!("CREATE TEMP TABLE old_{table} AS SELECT * FROM {table}")).unwrap();
    }
    project.run(&["update", "fx-notes", "--notes", "A kettle"]);
    for table in late_tables {
        earlier.execute_batch(&format!("DELETE FROM {table}; INSERT INTO {table} SELECT * FROM old_{table}")).unwrap();
    }

    let assert_up_to_date = || {
        assert_mentions(&project.run(&["find", "kettles"]), &["fx-notes"]);
        assert_eq!(project.run(&["find", "second"]), "");
        assert_mentions(&project.run(&["log", "--since", "1h"]), &["edited notes"]);
        assert_mentions(&project.run(&["list", "--updated-since", "1h"]), &["fx-notes"]);
    };
    assert_up_to_date();
    project.run(&["create", "Catches up"]);
    assert_up_to_date();
    assert_mentions(&project.run(&["doctor", "--fix"]), &["it agrees with the documents"]);
}

#[test]
fn a_server_stops_using_a_store_that_a_later_release_has_taken_over() {
    let project = Project::with_skein();
    let mut server = mcp::Server::spawn(project.braid(&["mcp"]));
    let later = project.open_store();
    server.call_tool("braid_create", json!({"title": "Kept"}));

    later.execute_batch("UPDATE format SET number = 1000").unwrap();
    assert_mentions(&server.call_tool("braid_create", json!({"title": "Allowed"})), &["Allowed"]);

    later.execute_batch("PRAGMA user_version = 1000").unwrap();
    assert_mentions(&server.call_tool("braid_create", json!({"title": "Refused"})), &["newer release"]);
    assert_mentions(&server.call_tool("braid_list", json!({})), &["newer release"]);
    assert_eq!(later.query_one("SELECT count(*) FROM documents", (), |row| row.get(0)), Ok(2));
    server.stop();
}
