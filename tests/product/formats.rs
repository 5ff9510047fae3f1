//! What a release has stored opens, whole, in every later one.
//!
//! `fixtures/` has a database of each format, packed with Zstandard. They are never made again: a new format adds its own.
//! The skein has one change that its relay lacks. Every address in them is a loopback port below 3, where nothing listens.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::relay::rig::Relay;
use crate::support::Project;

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
