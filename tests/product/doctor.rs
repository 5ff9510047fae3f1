//! The index against the documents: every kind of write keeps them in step, and `doctor` sees it if they are not.

use serde_json::{Value, json};

use crate::support::Project;

/// Whether `braid doctor` finds that the index agrees with the documents.
fn is_index_correct(project: &Project) -> bool {
    let output = project.braid(&["doctor", "--json"]).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["ok"], output.status.success());

    let checks = report["checks"].as_array().unwrap();
    let index_check = checks.iter().find(|check| check["name"] == "index").unwrap();
    index_check["ok"] == true
}

/// A project with a label and some blockers: `b` waits for `a` and `c`, and `c` waits for `d`.
fn project_with_edges() -> Project {
    Project::with_strands([
        json!({"id": "a", "title": "A", "labels": ["x"]}),
        json!({"id": "b", "title": "B", "dependencies": [{"depends_on_id": "a"}, {"depends_on_id": "c"}]}),
        json!({"id": "c", "title": "C", "dependencies": [{"depends_on_id": "d"}]}),
        json!({"id": "d", "title": "D"}),
    ])
}

#[test]
fn every_kind_of_write_keeps_the_index_correct() {
    let project = project_with_edges();
    let commands = [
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
        "update c --notes Changed --parent d",
        "remember Something",
        "rotate",
    ];

    for command in commands {
        let args: Vec<_> = command.split(' ').collect();
        project.run(&args);

        assert!(is_index_correct(&project), "after {command}");
    }
}

#[test]
fn damage_to_any_table_of_the_index_is_found_and_repaired() {
    let project = project_with_edges();
    project.run(&["claim", "a"]);
    let export_before = project.export();
    let damaging_statements = [
        "UPDATE strands SET blockers = 0",
        "DELETE FROM records WHERE n = 2",
        "UPDATE haystacks SET folded = x'00'",
        "INSERT INTO labels VALUES (2, 'stray')",
        "DROP TABLE edges",
        "DELETE FROM holds",
        "UPDATE totals SET count = 9",
        "DELETE FROM log WHERE id = 'b'",
        "UPDATE updates SET updated_at = 5",
        "DELETE FROM words WHERE rowid = 2",
        "UPDATE words_data SET block = x'0102030405' WHERE id > 10",
        "DROP TABLE words_config",
        "DROP TABLE words_data",
        "DROP TABLE words",
        "DROP TABLE indexed",
    ];

    for statement in damaging_statements {
        project.open_store().execute_batch(statement).unwrap();
        assert!(!is_index_correct(&project), "{statement} was not found");
        assert!(!is_index_correct(&project), "{statement} was repaired without --fix");

        project.run(&["doctor", "--fix"]);

        assert!(is_index_correct(&project), "{statement}");
        assert_eq!(project.export(), export_before, "{statement}");
    }
}

#[test]
fn a_claimable_strand_with_no_record_is_reported_as_damage() {
    let project = project_with_edges();
    project.open_store().execute_batch("DELETE FROM records").unwrap();

    let output = project.braid(&["ready", "--claimable", "--json"]).output().unwrap();

    let message = String::from_utf8(output.stderr).unwrap();
    assert!(!output.status.success());
    assert!(message.contains("the store is damaged: a has no record"), "{message}");
}
