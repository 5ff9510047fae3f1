//! A store that is damaged, newer or out of reach is reported, and left as it was.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::relay::rig::{Database, Relay};
use crate::support::{Project, assert_mentions, refusal};

fn files_beside(database: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(database.parent().unwrap()).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

fn sql(database: &Path, statement: &str) {
    rusqlite::Connection::open(database).unwrap().execute_batch(statement).unwrap();
}

fn check(commands: &[&[&str]], message: &str, harm: impl FnOnce(&Path)) {
    let project = Project::with([json!({"id": "one", "title": "kept"})]);
    let database = project.database();
    harm(&database);
    let before = files_beside(&database);
    for command in commands {
        let folder = database.parent().unwrap().to_str().unwrap();
        assert_mentions(&refusal(&mut project.braid(command)), &[message, folder, "hint: "]);
        assert!(files_beside(&database) == before, "{command:?} changed the store");
    }
}

const ANY: &[&[&str]] = &[&["list"], &["create", "new"], &["mcp"]];

#[test]
fn a_newer_store_is_refused_untouched() {
    check(ANY, "newer release", |database| sql(database, "PRAGMA user_version = 1000"));
}

#[test]
fn a_damaged_store_is_never_replaced() {
    check(ANY, "damaged", |database| fs::write(database, "").unwrap());
    check(ANY, "damaged", |database| fs::write(database, [7; 9000]).unwrap());
    check(ANY, "damaged", |database| fs::remove_file(database).unwrap());
    check(ANY, "damaged", |database| sql(database, "PRAGMA application_id = 1"));
    check(ANY, "damaged", |database| fs::write(database, &fs::read(database).unwrap()[..10_000]).unwrap());
    check(&[&["close", "one"]], "damaged", |database| sql(database, "UPDATE documents SET history = x'0102'"));
    check(&[&["show", "one"]], "damaged", |database| sql(database, "UPDATE records SET json = '{'"));
}

#[test]
fn the_hint_for_a_damaged_store_leads_back_to_the_skein() {
    let project = Project::with([json!({"id": "one", "title": "kept"})]);
    let database = project.database();
    fs::write(&database, [7; 9000]).unwrap();
    assert_mentions(&refusal(&mut project.braid(&["import", "seed.jsonl"])), &["move it aside", "braid import"]);

    fs::rename(database.parent().unwrap(), project.home().join("aside")).unwrap();
    project.ok(&["import", "seed.jsonl"]);
    assert_eq!(project.export()[0]["title"], "kept");
}

#[test]
fn a_running_server_refuses_a_store_that_was_removed_or_replaced() {
    let project = Project::with([json!({"id": "one", "title": "kept"})]);
    let mut server = project.braid(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut requests = server.stdin.take().unwrap();
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut call = |tool: &str, arguments: Value| {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}
        });
        let params = json!({"name": tool, "arguments": arguments, "_meta": meta});
        writeln!(requests, "{}", json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})).unwrap();
        replies.next().unwrap().unwrap()
    };
    assert_mentions(&call("braid_list", json!({})), &["kept"]);

    fs::remove_dir_all(project.database().parent().unwrap()).unwrap();
    assert_mentions(&call("braid_create", json!({"title": "lost"})), &["removed or replaced", "restart"]);
    project.ok(&["import", "seed.jsonl"]);
    assert_mentions(&call("braid_create", json!({"title": "lost"})), &["removed or replaced"]);
    assert_mentions(&call("braid_list", json!({})), &["removed or replaced"]);

    drop(requests);
    server.wait().unwrap();
    assert_eq!(project.export().len(), 1);
}

#[test]
fn a_removed_secret_is_not_left_in_the_nodes_file() {
    let project = Project::empty();
    let database = Database::sqlite();
    let relay = Relay::start(&database.location(), &[]);
    project.ok(&["node", "init", "--name", "alice", "--relay", &relay.url()]);
    project.ok(&["capability", "add", "tool", "--secret", "KEY", "--", "true"]);
    let secret = "forget-me-".repeat(20);
    assert_cmd::Command::from_std(project.braid(&["mcp", "secret", "tool", "KEY"]))
        .write_stdin(secret)
        .assert()
        .success();
    let holds_secret = || {
        let files = files_beside(&project.home().join(".local/share/braid/node/node.db"));
        files.values().any(|bytes| String::from_utf8_lossy(bytes).contains("forget-me-"))
    };
    assert!(holds_secret());

    project.ok(&["mcp", "secret", "tool", "KEY", "--remove"]);
    assert!(!holds_secret());
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_does_not_pass_for_a_refusal() {
    let project = Project::with([json!({"id": "one", "title": "kept"})]);
    let full_disk = fs::File::create("/dev/full").unwrap();
    let message = refusal(project.braid(&["close", "one"]).stdout(full_disk));
    assert_mentions(&message, &["cannot write the output", "is saved"]);
    assert_eq!(project.export()[0]["status"], "closed");
}

#[test]
fn a_failure_of_unknown_cause_is_not_called_damage() {
    let project = Project::new();
    sql(&project.database(), "CREATE TRIGGER odd BEFORE INSERT ON documents BEGIN SELECT RAISE(FAIL, 'odd'); END");
    let message = refusal(&mut project.braid(&["create", "new"]));
    assert_mentions(&message, &["SQLite failed: odd", "braid doctor"]);
    assert!(!message.contains("damaged") && !message.contains("backup"), "{message}");
}

#[test]
fn the_store_is_private() {
    let project = Project::new();
    let database = project.database();
    for folder in database.ancestors().skip(1).take(3) {
        assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700, "{}", folder.display());
    }
}

#[test]
fn a_store_that_cannot_be_made_names_the_variable_and_leaves_no_config() {
    let project = Project::empty();
    fs::write(project.home().join(".local"), "a file where a folder should be").unwrap();
    assert_mentions(&refusal(&mut project.braid(&["init"])), &["BRAID_DATA_DIR"]);
    assert_eq!(fs::read_dir(project.folder()).unwrap().count(), 0);
}

#[test]
fn the_specs_doc_id_gives_the_specs_folder() {
    let vector = include_str!("../../spec/document.md").lines().find(|line| line.starts_with("| `00 01")).unwrap();
    let [_, doc_id, folder] = Vec::from_iter(vector.split('`').skip(1).step_by(2))[..] else { panic!("{vector}") };
    let project = Project::empty();
    project.ok(&["init", "--join", doc_id]);
    assert!(project.database().parent().unwrap().ends_with(folder));
}
