//! A store that is damaged, newer or out of reach is reported, and left as it was.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::{Project, Relay, assert_mentions, mcp, stderr_of_refusal};

/// A query, a write and a server, each of which opens the store in its own way.
const EACH_KIND_OF_COMMAND: &[&[&str]] = &[&["list"], &["create", "new"], &["mcp"]];

/// The contents of a file that SQLite cannot take for a database.
const GARBAGE: [u8; 9000] = [7; 9000];

fn project_with_one_strand() -> Project {
    Project::with_strands([json!({"id": "one", "title": "kept"})])
}

fn read_files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let contents = fs::read(&path).unwrap();
        files.insert(path, contents);
    }
    files
}

fn execute_sql(file: &Path, statement: &str) {
    rusqlite::Connection::open(file).unwrap().execute_batch(statement).unwrap();
}

/// Makes a store, and applies `change` to its file. Checks that each of `commands` is then refused with `reason`, the
/// store's folder and a hint, and changes nothing in that folder.
fn assert_refused_and_untouched(commands: &[&[&str]], reason: &str, change: impl FnOnce(&Path)) {
    let project = project_with_one_strand();
    let folder = project.store_folder();
    change(&project.store_file());
    let files_before = read_files_in(&folder);

    for args in commands {
        let message = stderr_of_refusal(&mut project.braid(args));

        assert_mentions(&message, &[reason, folder.to_str().unwrap(), "hint: "]);
        assert!(read_files_in(&folder) == files_before, "{args:?} changed the store");
    }
}

#[test]
fn a_newer_store_is_refused_untouched() {
    let set_newer_format = |file: &Path| execute_sql(file, "PRAGMA user_version = 1000");

    assert_refused_and_untouched(EACH_KIND_OF_COMMAND, "newer release", set_newer_format);
}

#[test]
fn a_store_whose_file_is_damaged_is_never_replaced() {
    let empty = |file: &Path| fs::write(file, "").unwrap();
    let overwrite = |file: &Path| fs::write(file, GARBAGE).unwrap();
    let remove = |file: &Path| fs::remove_file(file).unwrap();
    let mark_as_another_programs = |file: &Path| execute_sql(file, "PRAGMA application_id = 1");
    let truncate = |file: &Path| fs::write(file, &fs::read(file).unwrap()[..10_000]).unwrap();

    for damage in [empty, overwrite, remove, mark_as_another_programs, truncate] {
        assert_refused_and_untouched(EACH_KIND_OF_COMMAND, "damaged", damage);
    }
}

#[test]
fn a_store_with_a_damaged_row_is_never_replaced() {
    let damage_document = |file: &Path| execute_sql(file, "UPDATE documents SET history = x'0102'");
    assert_refused_and_untouched(&[&["close", "one"]], "damaged", damage_document);

    let damage_record = |file: &Path| execute_sql(file, "UPDATE records SET json = '{'");
    assert_refused_and_untouched(&[&["show", "one"]], "damaged", damage_record);
}

#[test]
fn following_the_hint_for_a_damaged_store_restores_the_skein() {
    let project = project_with_one_strand();
    let store_folder = project.store_folder();
    fs::write(project.store_file(), GARBAGE).unwrap();
    let message = stderr_of_refusal(&mut project.braid(&["import", "seed.jsonl"]));
    assert_mentions(&message, &["move it aside", "braid import"]);

    fs::rename(store_folder, project.home().join("aside")).unwrap();
    project.run(&["import", "seed.jsonl"]);

    assert_eq!(project.export()[0]["title"], "kept");
}

#[test]
fn a_running_server_refuses_a_store_that_was_removed_or_replaced() {
    let project = project_with_one_strand();
    let mut server = mcp::Server::spawn(project.braid(&["mcp"]));
    assert_mentions(&server.call_tool("braid_list", json!({})), &["kept"]);

    fs::remove_dir_all(project.store_folder()).unwrap();
    assert_mentions(&server.call_tool("braid_create", json!({"title": "lost"})), &["removed or replaced", "restart"]);

    // This makes a new store at the same path.
    project.run(&["import", "seed.jsonl"]);
    assert_mentions(&server.call_tool("braid_create", json!({"title": "lost"})), &["removed or replaced"]);
    assert_mentions(&server.call_tool("braid_list", json!({})), &["removed or replaced"]);

    server.stop();
    assert_eq!(project.export().len(), 1);
}

#[test]
fn a_removed_secret_is_not_left_in_the_nodes_file() {
    let relay = Relay::start();
    let project = Project::empty();
    project.init_node("alice", &relay.url());
    project.run(&["capability", "add", "tool", "--secret", "KEY", "--", "true"]);
    project.run_with_stdin(&["mcp", "secret", "tool", "KEY"], &"forget-me-".repeat(20));
    let is_secret_on_disk = || {
        let files = read_files_in(&project.node_folder());
        files.values().any(|bytes| String::from_utf8_lossy(bytes).contains("forget-me-"))
    };
    assert!(is_secret_on_disk());

    project.run(&["mcp", "secret", "tool", "KEY", "--remove"]);

    assert!(!is_secret_on_disk());
}

#[test]
#[cfg(target_os = "linux")]
fn a_write_whose_output_cannot_be_written_says_that_it_was_saved() {
    let project = project_with_one_strand();
    let full_disk = fs::File::create("/dev/full").unwrap();

    let message = stderr_of_refusal(project.braid(&["close", "one"]).stdout(full_disk));

    assert_mentions(&message, &["cannot write the output", "is saved"]);
    assert_eq!(project.export()[0]["status"], "closed");
}

#[test]
fn a_failure_of_unknown_cause_is_not_called_damage() {
    let project = Project::with_skein();
    let fail_every_insert = "CREATE TRIGGER odd BEFORE INSERT ON documents BEGIN SELECT RAISE(FAIL, 'odd'); END";
    execute_sql(&project.store_file(), fail_every_insert);

    let message = stderr_of_refusal(&mut project.braid(&["create", "new"]));

    assert_mentions(&message, &["SQLite failed: odd", "braid doctor"]);
    assert!(!message.contains("damaged"), "{message}");
    assert!(!message.contains("backup"), "{message}");
}

#[test]
fn only_its_owner_may_enter_a_stores_folders() {
    let project = Project::with_skein();

    // These are the store's own folder, `skeins`, and braid's data folder.
    for folder in project.store_folder().ancestors().take(3) {
        let permissions = folder.metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!(permissions, 0o700, "{}", folder.display());
    }
}

#[test]
fn a_store_that_cannot_be_made_names_the_variable_and_leaves_no_config() {
    let project = Project::empty();
    fs::write(project.home().join(".local"), "a file where a folder should be").unwrap();

    let message = stderr_of_refusal(&mut project.braid(&["init"]));

    assert_mentions(&message, &["BRAID_DATA_DIR"]);
    assert_eq!(fs::read_dir(project.folder()).unwrap().count(), 0);
}

#[test]
fn the_specs_doc_id_gives_the_specs_folder() {
    // The spec's example is a table row with three quoted cells: the bytes, the doc id and the folder.
    let spec = include_str!("../../spec/document.md");
    let row = spec.lines().find(|line| line.starts_with("| `00 01")).unwrap();
    let quoted: Vec<_> = row.split('`').skip(1).step_by(2).collect();
    let [_bytes, doc_id, folder] = quoted[..] else { panic!("{row}") };
    let project = Project::empty();

    project.run(&["init", "--join", doc_id]);

    assert!(project.store_folder().ends_with(folder));
}
