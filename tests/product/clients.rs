//! The official MCP SDK clients against the real binary. Each script in
//! `tests/clients/` lists, calls, reads and subscribes, then prints the revision that it spoke.

use std::path::{Path, PathBuf};

use assert_cmd::assert::OutputAssertExt;

use crate::support::{BRAID, Project, stdout};

pub fn clients() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/clients")
}

fn check(interpreter: impl AsRef<Path>, script: &str, revision: &str) {
    let project = Project::new();
    let outcome = project.program(interpreter).arg(clients().join(script)).arg(BRAID).assert().success();
    assert_eq!(stdout(&outcome), revision);
    assert!(project.export().iter().any(|strand| strand["close_reason"] == "closed by the client"));
}

#[test]
#[ignore = "needs the SDK that tests/clients/install fetches"]
fn the_typescript_sdk_speaks_the_older_era() {
    check("node", "dist/client.js", "2025-11-25");
}

#[test]
#[ignore = "needs the SDK that tests/clients/install fetches"]
fn the_python_sdk_speaks_the_newer_era() {
    check(clients().join(".venv/bin/python"), "client.py", "2026-07-28");
}
