//! The index against the documents: every kind of write keeps them in step, and `doctor` sees it if they are not.

use serde_json::json;

use crate::support::Project;

fn index_is_sound(project: &Project) -> bool {
    let output = project.braid(&["doctor", "--json"]).output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["ok"], output.status.success());
    report["checks"].as_array().unwrap().iter().find(|check| check["name"] == "index").unwrap()["ok"] == true
}

fn busy_project() -> Project {
    let edges = |targets: &[&str]| Vec::from_iter(targets.iter().map(|target| json!({"depends_on_id": target})));
    Project::with([
        json!({"id": "a", "title": "A", "labels": ["x"]}),
        json!({"id": "b", "title": "B", "dependencies": edges(&["a", "c"])}),
        json!({"id": "c", "title": "C", "dependencies": edges(&["d"])}),
        json!({"id": "d", "title": "D"}),
    ])
}

#[test]
fn every_kind_of_write_keeps_the_index_true() {
    let project = busy_project();
    let lines = [
        "claim a",
        "claim a --renew --lease none",
        "close a",
        "reopen a",
        "claim d",
        "release d",
        "defer b",
        "close d",
        "dep add d b",
        "undefer b",
        "claim a",
        "delete a --force",
        "import seed.jsonl",
        "dep remove b c",
        "rotate",
    ];
    for line in lines {
        project.ok(&Vec::from_iter(line.split(' ')));
        assert!(index_is_sound(&project), "after {line}");
    }
}

#[test]
fn damage_to_any_table_of_the_index_is_found_and_mended() {
    let project = busy_project();
    project.ok(&["claim", "a"]);
    let before = project.export();
    for damage in [
        "UPDATE strands SET blockers = 0",
        "DELETE FROM records WHERE n = 2",
        "UPDATE haystacks SET folded = x'00'",
        "INSERT INTO labels VALUES (2, 'stray')",
        "DROP TABLE edges",
        "DELETE FROM holds",
        "UPDATE totals SET count = 9",
    ] {
        rusqlite::Connection::open(project.database()).unwrap().execute_batch(damage).unwrap();
        assert!(!index_is_sound(&project) && !index_is_sound(&project), "{damage}");
        project.ok(&["doctor", "--fix"]);
        assert!(index_is_sound(&project), "{damage}");
        assert_eq!(project.export(), before, "{damage}");
    }
}

#[test]
fn a_claimable_strand_with_no_record_is_reported_as_damage() {
    let project = busy_project();
    rusqlite::Connection::open(project.database()).unwrap().execute_batch("DELETE FROM records").unwrap();

    let output = project.braid(&["ready", "--claimable", "--json"]).output().unwrap();

    let message = String::from_utf8(output.stderr).unwrap();
    assert!(!output.status.success());
    assert!(message.contains("the store is damaged: a has no record"), "{message}");
}
