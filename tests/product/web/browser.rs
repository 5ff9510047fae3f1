//! Runs the scripts in `tests/clients/web/`, once in headless Chromium and once in Firefox.

use crate::support::{BRAID, Project, in_clients_folder};

/// Runs the tests in one script, and fails with their report if any fails.
fn run_script(name: &str, browser: &str) {
    let project = Project::empty();
    let mut node = project.program("node");
    node.arg("--test-reporter=spec").arg(in_clients_folder(&format!("dist/web/{name}.js")));

    let output = node.env("BRAID", BRAID).env("BRAID_BROWSER", browser).output().unwrap();

    let report = [output.stderr, output.stdout].concat();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&report));
}

/// Declares a module with a test for each browser, which runs this script.
macro_rules! in_each_browser {
    ($name:ident, $script:literal) => {
        mod $name {
            #[test]
            #[ignore = "needs Chromium, and what tests/clients/install fetches"]
            fn in_chromium() {
                super::run_script($script, "chromium");
            }

            #[test]
            #[ignore = "needs Firefox, and what tests/clients/install fetches"]
            fn in_firefox() {
                super::run_script($script, "firefox");
            }
        }
    };
}

in_each_browser!(the_board_follows_the_skein, "board");
in_each_browser!(the_graph_shows_what_to_unblock_first, "graph");
in_each_browser!(a_strand_is_read_and_changed, "strand");
in_each_browser!(a_click_acts_once_on_what_was_shown, "stale");
in_each_browser!(tools_are_set_up_shared_and_approved, "sharing");
in_each_browser!(consent_is_to_what_was_shown, "consent");
in_each_browser!(markup_in_stored_text_never_runs, "markup");
in_each_browser!(the_pages_work_with_only_a_keyboard, "keyboard");
