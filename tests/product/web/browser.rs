//! Runs the scripts in `tests/clients/web/`, which drive headless Chromium.

use crate::support::{BRAID, Project, in_clients_folder};

/// Runs the tests in one script, and fails with their report if any fails.
fn run_script(name: &str) {
    let project = Project::empty();
    let script = in_clients_folder(&format!("dist/web/{name}.js"));

    let output = project.program("node").arg("--test-reporter=spec").arg(script).env("BRAID", BRAID).output().unwrap();

    let report = [output.stderr, output.stdout].concat();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&report));
}

#[test]
#[ignore = "needs Chromium, and what tests/clients/install fetches"]
fn the_board_and_the_graph_follow_the_skein() {
    run_script("board");
}

#[test]
#[ignore = "needs Chromium, and what tests/clients/install fetches"]
fn a_strand_is_read_and_changed() {
    run_script("strand");
}

#[test]
#[ignore = "needs Chromium, and what tests/clients/install fetches"]
fn tools_are_set_up_shared_and_approved() {
    run_script("sharing");
}

#[test]
#[ignore = "needs Chromium, and what tests/clients/install fetches"]
fn markup_in_stored_text_never_runs() {
    run_script("markup");
}

#[test]
#[ignore = "needs Chromium, and what tests/clients/install fetches"]
fn the_pages_work_with_only_a_keyboard() {
    run_script("keyboard");
}
