//! The official MCP SDK clients against the real binary.
//!
//! Each script in `tests/clients/` lists, calls, reads and subscribes, and then prints the revision that it spoke.

use std::path::Path;

use crate::support::mcp::{NEWER_REVISION, OLDER_REVISION};
use crate::support::{BRAID, Project, in_clients_folder, stdout_of};

fn assert_client_works(interpreter: impl AsRef<Path>, script: &str, expected_revision: &str) {
    let project = Project::with_skein();

    let revision = stdout_of(project.program(interpreter).arg(in_clients_folder(script)).arg(BRAID));

    assert_eq!(revision, expected_revision);
    assert!(project.export().iter().any(|strand| strand["close_reason"] == "closed by the client"));
}

#[test]
#[ignore = "needs the SDK that tests/clients/install fetches"]
fn the_typescript_sdk_works_with_the_older_revision() {
    assert_client_works("node", "dist/client.js", OLDER_REVISION);
}

#[test]
#[ignore = "needs the SDK that tests/clients/install fetches"]
fn the_python_sdk_works_with_the_newer_revision() {
    assert_client_works(in_clients_folder(".venv/bin/python"), "client.py", NEWER_REVISION);
}
