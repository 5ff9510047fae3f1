//! A store that is damaged, newer or out of reach is reported, and left as it was.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::json;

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
