//! What a release has stored opens, whole, in every later one.
//!
//! `fixtures/` has a database of each format, packed with Zstandard. They are never made again: a new format adds its own.
//! The skein has one change that its relay lacks. Every address in them is a loopback port below 3, where nothing listens.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::relay::rig::{Database, Relay};
use crate::support::{Project, assert_mentions};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/product/fixtures").join(name)
}

fn text(name: &str) -> String {
    fs::read_to_string(fixture(name)).unwrap().trim_end().to_owned()
}

fn unpack(name: &str, to: &Path) {
    fs::create_dir_all(to.parent().unwrap()).unwrap();
    fs::write(to, zstd::decode_all(&fs::read(fixture(name)).unwrap()[..]).unwrap()).unwrap();
}

fn joined() -> Project {
    let project = Project::empty();
    project.ok(&["init", "--join", &text("doc-id")]);
    project
}

fn skein() -> Project {
    let project = joined();
    unpack("skein-1.db.zst", &project.database());
    project
}

#[test]
fn a_skein_of_format_1_opens_with_its_history_and_claims() {
    let project = skein();
    assert_eq!(project.ok(&["export"]), text("skein-1.jsonl"));
    let history = project.json(&["history", "fx-notes"]);
    let notes =
        history["changes"].as_array().unwrap().iter().filter_map(|change| change["fields"]["notes"]["after"].as_str());
    assert_eq!(Vec::from_iter(notes), ["first", "second"]);
    assert_eq!(project.json(&["why", "fx-held"])["reasons"], json!(["it is held by ann, with no end"]));
    assert_eq!(project.json(&["history", "fx-gone"])["changes"][1]["event"], "deleted");
    project.ok(&["doctor", "--fix"]);
    assert_eq!(project.ok(&["export"]), text("skein-1.jsonl"));
}

#[test]
fn a_relay_of_format_1_serves_its_log_and_takes_what_was_waiting_for_it() {
    let (old, new) = (skein(), joined());
    let database = new.home().join("relay.db");
    unpack("relay-1.db.zst", &database);
    let relay = Relay::start(database.to_str().unwrap(), &[]);
    let sync = |project: &Project| assert_eq!(project.json(&["sync", "--server", &relay.url()]).get("warnings"), None);
    sync(&new);
    let all = text("skein-1.jsonl");
    assert_eq!(new.ok(&["export"]), Vec::from_iter(all.lines().filter(|line| !line.contains("Unsent"))).join("\n"));
    _ = [&old, &new].map(sync);
    assert_eq!(new.ok(&["export"]), all);
}

#[test]
fn a_node_of_format_1_opens_with_its_keys_people_and_requests() {
    let project = Project::empty();
    unpack("node-1.db.zst", &project.home().join(".local/share/braid/node/node.db"));
    let expected: serde_json::Map<_, _> = serde_json::from_str(&text("node-1.json")).unwrap();
    for (command, result) in &expected {
        assert!(holds(&project.json(&Vec::from_iter(command.split(' '))), result), "{command}");
    }
    // Its keys still sign, and its stored discovery still serves.
    let shared = project.json(&["share", "tools", "braid_ready", "braid_list", "--mode", "off"]);
    assert_eq!(shared["shared"][0]["outcome"], "published");
    fs::write(project.folder().join("manifest.json"), project.ok(&["capability", "show", "braid_list", "--manifest"]))
        .unwrap();
    assert_eq!(project.json(&["capability", "verify", "manifest.json"])["signer"], expected["node card"]["node"]);
}

/// A later release may add keys.
fn holds(value: &Value, expected: &Value) -> bool {
    match (value, expected) {
        (Value::Object(_), Value::Object(members)) => members.iter().all(|(key, member)| holds(&value[key], member)),
        (Value::Array(items), Value::Array(all)) => {
            items.len() == all.len() && items.iter().zip(all).all(|(item, one)| holds(item, one))
        }
        _ => value == expected,
    }
}

#[test]
fn a_store_that_the_first_release_synced_goes_on_sending_the_token() {
    let database = Database::sqlite();
    let relay = Relay::spawn(Relay::command("127.0.0.1:0", &database.location()).env("BRAID_RELAY_TOKEN", "sesame"));
    let project = skein();
    let settings = format!("doc_id = {:?}\nsync_server = {:?}\n", text("doc-id"), relay.url());
    fs::write(project.folder().join(".braid.toml"), settings).unwrap();
    let syncs = || project.braid(&["sync"]).env("BRAID_RELAY_TOKEN", "sesame").output().unwrap().status.success();
    assert!(!syncs(), "the fixture met its relay at another URL");

    let via = blake3::hash(relay.url().as_bytes()).to_hex();
    let store = rusqlite::Connection::open(project.database()).unwrap();
    store.execute("UPDATE skein SET place = json_set(place, '$.via', ?)", [via.as_str()]).unwrap();
    assert!(syncs());
}

#[test]
fn a_rotation_that_the_first_release_began_is_finished_with_its_doc_id() {
    let project = skein();
    let new_id = Project::empty().json(&["init", "--print-only"])["doc_id"].clone();
    let journal = json!({"doc_id": new_id, "revoke": false}).to_string();
    fs::write(project.database().with_file_name("rotation"), journal).unwrap();
    project.ok(&["rotate"]);
    assert_eq!(project.json(&["secret"])["doc_id"], new_id);
}

#[test]
fn a_spare_of_format_1_recovers_its_skein() {
    let project = skein();
    let store = project.database().parent().unwrap().file_name().unwrap().to_str().unwrap().to_owned();
    let state = project.home().join(".local/state/braid");
    fs::remove_file(project.folder().join(".braid.toml")).unwrap();
    fs::remove_dir_all(&state).unwrap();

    let earlier = "0".repeat(32);
    let folder_hash = blake3::hash(project.folder().as_os_str().as_encoded_bytes()).to_hex();
    let files: Value = serde_json::from_str(&text("spare-1.json").replace("STORE", &store)).unwrap();
    for (kind, name) in [("spares", store.as_str()), ("successors", &earlier), ("projects", &folder_hash[..32])] {
        fs::create_dir_all(state.join(kind)).unwrap();
        fs::write(state.join(kind).join(format!("{name}.json")), files[kind].to_string()).unwrap();
    }
    project.ok(&["init", "--recover"]);
    assert_eq!(project.ok(&["export"]), text("skein-1.jsonl"));
    assert_mentions(&fs::read_to_string(project.folder().join(".braid.toml")).unwrap(), &["author = \"ann\""]);
}
