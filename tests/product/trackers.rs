//! Imports files that the other trackers themselves wrote.
//!
//! `trackers/` has a small shop's tasks from Backlog.md 1.52 and Task Master 0.43. Its issues are from `gh` 2.23 and,
//! with their relations, 2.102. Both asked a stand-in for GitHub's server.

use serde_json::{Value, json};

use crate::support::{Project, in_repository};

/// Imports one of the files twice, which must change nothing the second time. Returns the first report.
fn import(project: &Project, name: &str) -> Value {
    let path = in_repository("tests/product/trackers").join(name);
    let report = project.run_json(&["import", path.to_str().unwrap()]);
    let again = project.run_json(&["import", path.to_str().unwrap()]);
    assert_eq!(again["unchanged"], report["imported"]);
    report
}

/// The id and status of each strand, with the keys of its edges.
fn outline(project: &Project) -> Vec<String> {
    let strands = project.run_json(&["list", "--all"]);
    let mut lines = Vec::new();
    for strand in strands.as_array().unwrap() {
        let mut words = vec![strand["id"].as_str().unwrap(), strand["status"].as_str().unwrap()];
        words.extend(strand["dependencies"].as_object().into_iter().flatten().map(|(key, _)| key.as_str()));
        lines.push(words.join(" "));
    }
    lines.sort();
    lines
}

#[test]
fn a_backlog_folder() {
    let project = Project::with_skein();

    assert_eq!(import(&project, "backlog")["dropped_fields"], json!({"ordinal": 6, "references": 1}));

    let expected = [
        "draft-1 deferred",
        "task-1 open",
        "task-1.1 closed task-1:parent-child",
        "task-2 in_progress task-1:blocks",
        "task-3 closed",
        "task-4 open",
        "task-4-copy2 closed",
    ];
    assert_eq!(outline(&project), expected);
    assert_eq!(project.run_json(&["show", "task-1"])["description"], "Buyers pay by card.\n\n## Scope\n\nCards only.");

    let refund = project.run(&["show", "task-2"]);
    let in_order = ["assignee: bob", "## not a heading", "Docs are updated", "by ann", "Who pays", "We do.\n\nAlways."];
    assert!(in_order.map(|text| refund.find(text).expect(text)).is_sorted(), "{refund}");
}

#[test]
fn a_task_master_file() {
    let project = Project::with_skein();

    import(&project, "tasks.json");

    let expected = [
        "tm-1 closed",
        "tm-2 open tm-1:blocks",
        "tm-2.1 in_progress tm-2:parent-child",
        "tm-2.2 open tm-2.1:blocks tm-2:parent-child",
        "tm-3 closed tm-2.2:blocks",
        "tm-mobile-1 open",
    ];
    assert_eq!(outline(&project), expected);
}

#[test]
fn two_lists_from_gh_with_different_fields_add_up() {
    let project = Project::with_skein();

    import(&project, "github.json");
    import(&project, "github-relations.json");

    assert_eq!(outline(&project), ["gh-1 closed", "gh-2 open gh-3:parent-child", "gh-3 open gh-2:blocks"]);
    let bug = project.run_json(&["show", "gh-2"]);
    assert_eq!(bug["labels"], json!(["bug", "good first issue"]));
    assert_eq!(bug["comments"]["IC_kw1"]["author"], "bob");
    assert_eq!(project.run_json(&["show", "gh-3"])["issue_type"], "feature");
}
