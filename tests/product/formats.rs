//! Every later release must open what an earlier one stored, and lose none of it.
//!
//! `fixtures/` has a database of each format, compressed with Zstandard, and a bundle of a log in git. They are never made again: a new format adds
//! its own. The skein has one strand, titled `Unsent`, that its relay lacks. Every address in them is a loopback port
//! below 3, where nothing listens.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::support::{Database, GitRemote, Project, Relay, Replica, assert_mentions, in_repository, stdout_of};

fn fixture_path(name: &str) -> PathBuf {
    in_repository("tests/product/fixtures").join(name)
}

pub fn fixture_text(name: &str) -> String {
    fs::read_to_string(fixture_path(name)).unwrap().trim_end().to_owned()
}

fn decompress_fixture(name: &str, destination: &Path) {
    let compressed = fs::read(fixture_path(name)).unwrap();
    fs::create_dir_all(destination.parent().unwrap()).unwrap();
    fs::write(destination, zstd::decode_all(&compressed[..]).unwrap()).unwrap();
}

/// A project that has joined the fixtures' skein, and has none of its strands yet.
fn new_replica() -> Project {
    let project = Project::empty();
    project.run(&["init", "--join", &fixture_text("doc-id")]);
    project
}

/// A project whose store is the one that the first release wrote.
pub fn replica_of_format_1() -> Project {
    let project = new_replica();
    decompress_fixture("skein-1.db.zst", &project.store_file());
    project
}

#[test]
fn a_skein_of_format_1_opens_with_its_history_and_claims() {
    let project = replica_of_format_1();

    assert_eq!(project.run(&["export"]), fixture_text("skein-1.jsonl"));

    assert_eq!(notes_in_history(&project), ["first", "second"]);
    assert_eq!(project.run_json(&["why", "fx-held"])["reasons"], json!(["it is held by ann, with no end"]));
    assert_eq!(project.run_json(&["history", "fx-gone"])["changes"][1]["event"], "deleted");

    // An index that this release builds from the documents gives the same records.
    project.run(&["doctor", "--fix"]);
    assert_eq!(project.run(&["export"]), fixture_text("skein-1.jsonl"));
}

/// This is the skein of format 1, after ann's agent `first` claimed `fx-notes` and her agent `second` stole it.
#[test]
fn a_skein_of_format_2_opens_with_its_agents() {
    let project = new_replica();
    decompress_fixture("skein-2.db.zst", &project.store_file());
    // A loss is reported for only three days.
    project
        .open_store()
        .execute("UPDATE agent_claims SET lost_at = unixepoch() WHERE lost_at IS NOT NULL", ())
        .unwrap();

    assert_eq!(project.run(&["export"]), fixture_text("skein-2.jsonl"));
    assert_eq!(project.run_json(&["history", "fx-notes"])["claim"], json!({"holder": "ann", "agent": "second"}));
    let briefing = stdout_of(project.braid(&["prime"]).env("BRAID_AUTHOR", "ann").env("BRAID_AGENT", "first"));
    assert_mentions(&briefing, &["fx-notes was lost to ann (second)", "Your claims\n- fx-held"]);
}

/// This is the skein of format 1, after the notes of `fx-notes` became `third`, which stored it as a snapshot.
#[test]
fn a_strand_that_is_stored_as_a_snapshot_opens_with_its_history_and_can_be_edited() {
    let project = new_replica();
    decompress_fixture("skein-2-snapshot.db.zst", &project.store_file());

    project.run(&["update", "fx-notes", "--notes", "fourth"]);

    assert_eq!(notes_in_history(&project), ["first", "second", "third", "fourth"]);
}

/// This is the skein of format 1, after ann commented on `fx-notes` and made a memory.
#[test]
fn a_skein_of_format_3_opens_with_its_log_and_its_words() {
    let project = new_replica();
    decompress_fixture("skein-3.db.zst", &project.store_file());

    assert_mentions(&project.run(&["log", "--limit", "2"]), &["remembered", "commented: The kettles are leaking"]);
    assert_mentions(&project.run(&["find", "leak"]), &["fx-notes"]);
    assert_mentions(&project.run(&["find", "登录"]), &["fx-notes"]);
    assert_mentions(&project.run(&["prime"]), &["Tests need a database"]);

    // This fails if this release makes other terms or summaries than the store has, and so lacks a migration.
    assert_mentions(&project.run(&["doctor", "--fix"]), &["it agrees with the documents"]);
}

#[test]
fn a_strand_of_format_1_keeps_its_history_when_it_is_edited() {
    let project = replica_of_format_1();

    project.run(&["update", "fx-notes", "--notes", "third"]);

    assert_eq!(notes_in_history(&project), ["first", "second", "third"]);
}

/// Each text that the notes of `fx-notes` have had.
fn notes_in_history(project: &Project) -> Vec<String> {
    let history = project.run_json(&["history", "fx-notes"]);
    let changes = history["changes"].as_array().unwrap();
    changes.iter().filter_map(|change| change["fields"]["notes"]["after"].as_str()).map(String::from).collect()
}

#[test]
fn a_relay_of_format_1_serves_its_log_and_takes_what_was_waiting_for_it() {
    let database = Database::sqlite();
    decompress_fixture("relay-1.db.zst", Path::new(&database.location()));
    let relay = Relay::start_on(&database, &[]);
    let old_replica = replica_of_format_1();
    let new_replica = new_replica();
    let all_records = fixture_text("skein-1.jsonl");
    let sent_records: Vec<_> = all_records.lines().filter(|line| !line.contains("Unsent")).collect();

    sync_with_no_warning(&new_replica, &relay);
    assert_eq!(new_replica.run(&["export"]), sent_records.join("\n"));

    sync_with_no_warning(&old_replica, &relay);
    sync_with_no_warning(&new_replica, &relay);
    assert_eq!(new_replica.run(&["export"]), all_records);
}

#[track_caller]
fn sync_with_no_warning(project: &Project, relay: &Relay) {
    let result = project.run_json(&["sync", "--server", &relay.url()]);
    assert_eq!(result.get("warnings"), None);
}

#[test]
fn a_node_of_format_1_opens_with_its_keys_contacts_and_requests() {
    let project = Project::empty();
    decompress_fixture("node-1.db.zst", &project.node_folder().join("node.db"));
    let results_by_command: Map<String, Value> = serde_json::from_str(&fixture_text("node-1.json")).unwrap();

    for (command, expected) in &results_by_command {
        let args: Vec<_> = command.split(' ').collect();
        assert!(is_equal_but_for_new_keys(&project.run_json(&args), expected), "{command}");
    }

    // The tools that it once discovered can still be shared.
    let result = project.run_json(&["share", "tools", "braid_ready", "braid_list", "--mode", "off"]);
    assert_eq!(result["shared"][0]["outcome"], "published");

    // Its key still signs.
    project.write_file("manifest.json", &project.run(&["capability", "show", "braid_list", "--manifest"]));
    let verified = project.run_json(&["capability", "verify", "manifest.json"]);
    assert_eq!(verified["signer"], results_by_command["node card"]["node"]);
}

/// Compares JSON as a user of an older release would, since a later one may add keys to any object.
fn is_equal_but_for_new_keys(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(_), Value::Object(expected)) => {
            expected.iter().all(|(key, expected)| is_equal_but_for_new_keys(&actual[key], expected))
        }
        (Value::Array(actual), Value::Array(expected)) => {
            let mut pairs = actual.iter().zip(expected);
            actual.len() == expected.len()
                && pairs.all(|(actual, expected)| is_equal_but_for_new_keys(actual, expected))
        }
        _ => actual == expected,
    }
}

/// A token from the environment goes to a URL in `.braid.toml` if the store has synced with that URL. The first release
/// recorded that URL as a hash, which must still be recognised.
#[test]
fn a_store_that_the_first_release_synced_goes_on_sending_the_token() {
    let relay = Relay::start_with_token("sesame");
    let project = replica_of_format_1();
    record_url_as_the_first_release_did(&project, &relay);
    // Setting this up has run today's braid, which a user who has just upgraded has not.
    fs::remove_dir_all(project.home().join(".local/share/braid/known-stores")).unwrap();

    assert!(can_sync_with_token(&project, &relay));
}

/// A command in a sandbox can write both the store and `.braid.toml`, and must not get the token sent elsewhere.
#[test]
fn a_store_that_claims_so_only_later_is_not_believed() {
    let relay = Relay::start_with_token("sesame");
    let project = replica_of_format_1();
    assert!(!can_sync_with_token(&project, &relay), "the fixture synced with another URL");

    record_url_as_the_first_release_did(&project, &relay);

    assert!(!can_sync_with_token(&project, &relay));
}

/// Names the relay in `.braid.toml`, and tries to sync with its token in the environment.
fn can_sync_with_token(project: &Project, relay: &Relay) -> bool {
    let config = format!("doc_id = {:?}\nsync_server = {:?}\n", fixture_text("doc-id"), relay.url());
    project.write_file(".braid.toml", &config);
    project.braid(&["sync"]).env("BRAID_RELAY_TOKEN", "sesame").output().unwrap().status.success()
}

fn record_url_as_the_first_release_did(project: &Project, relay: &Relay) {
    let store = project.open_store();
    let url_hash = blake3::hash(relay.url().as_bytes()).to_hex();
    store.execute("UPDATE skein SET place = json_set(place, '$.via', ?)", [url_hash.as_str()]).unwrap();
}

#[test]
fn a_log_in_git_of_format_1_is_read_and_added_to() {
    let remote = GitRemote::new();
    remote.git(&["fetch", fixture_path("git-log-1.bundle").to_str().unwrap(), "refs/*:refs/*"]);
    let replica = Replica::with_variables(&[]);

    replica.run(&["init", "--join", &fixture_text("doc-id"), "--sync-server", &remote.url()]);

    assert_eq!(replica.run(&["export"]), fixture_text("skein-1.jsonl"));
    replica.run_confirmed(&["create", "Later"]);
}

#[test]
fn a_rotation_that_the_first_release_began_is_finished_with_its_doc_id() {
    let project = replica_of_format_1();
    let new_doc_id = Project::empty().run_json(&["init", "--print-only"])["doc_id"].clone();
    // A rotation writes its new doc id to this file before it does anything else.
    let journal = json!({"doc_id": new_doc_id, "revoke": false});
    fs::write(project.store_folder().join("rotation"), journal.to_string()).unwrap();

    project.run(&["rotate"]);

    assert_eq!(project.doc_id(), new_doc_id);
}

/// A *spare* is the copy of `.braid.toml` that braid keeps outside the project, in case that file is lost.
#[test]
fn a_spare_of_format_1_recovers_its_skein() {
    let project = replica_of_format_1();
    write_state_of_format_1(&project);
    fs::remove_file(project.folder().join(".braid.toml")).unwrap();

    project.run(&["init", "--recover"]);

    assert_eq!(project.run(&["export"]), fixture_text("skein-1.jsonl"));
    assert_mentions(&project.read_file(".braid.toml"), &["author = \"ann\""]);
}

/// Replaces the project's state folder with the three files that the first release kept there for a spare.
/// `spec/configuration.md` says what each holds.
fn write_state_of_format_1(project: &Project) {
    let store_folder = project.store_folder();
    let store_name = store_folder.file_name().unwrap().to_str().unwrap();
    let name_before_a_rotation = "0".repeat(32);
    let project_hash = blake3::hash(project.folder().as_os_str().as_encoded_bytes()).to_hex();
    let contents: Value = serde_json::from_str(&fixture_text("spare-1.json").replace("STORE", store_name)).unwrap();

    let state = project.home().join(".local/state/braid");
    fs::remove_dir_all(&state).unwrap();
    let files = [("spares", store_name), ("successors", &name_before_a_rotation), ("projects", &project_hash[..32])];
    for (subfolder, name) in files {
        let folder = state.join(subfolder);
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(format!("{name}.json")), contents[subfolder].to_string()).unwrap();
    }
}
