//! Runs the scripts in `tests/clients/web/`, which drive headless Chromium.

use crate::clients::clients;
use crate::support::{BRAID, Project};

fn run(script: &str) {
    let project = Project::empty();
    let mut node = project.program("node");
    node.arg("--test-reporter=spec").arg(clients().join(format!("dist/web/{script}.js"))).env("BRAID", BRAID);
    let output = node.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stderr, output.stdout].concat()));
}

#[test]
#[ignore = "needs Chromium, and what tests/clients/install fetches"]
fn the_board_and_the_graph_follow_the_skein() {
    run("board");
}

#[test]
#[ignore = "needs Chromium, and what tests/clients/install fetches"]
fn a_strand_is_read_and_changed() {
    run("strand");
}

#[test]
#[ignore = "needs Chromium, and what tests/clients/install fetches"]
fn tools_are_set_up_shared_and_approved() {
    run("sharing");
}

#[test]
#[ignore = "needs Chromium, and what tests/clients/install fetches"]
fn markup_stays_inert() {
    run("markup");
}

#[test]
#[ignore = "needs Chromium, and what tests/clients/install fetches"]
fn the_keyboard_is_enough() {
    run("keyboard");
}
