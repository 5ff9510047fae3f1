//! What a person at a real terminal sees, and what a closed pipe does.

use std::fs::{File, OpenOptions};
use std::io::Read;

use assert_cmd::assert::OutputAssertExt;
use rustix::pty::{self, OpenptFlags};
use serde_json::json;

use crate::support::{Project, assert_mentions};

fn on_terminal(project: &Project, args: &[&str], variables: &[(&str, &str)]) -> String {
    let screen = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    rustix::io::fcntl_setfd(&screen, rustix::io::FdFlags::CLOEXEC).unwrap();
    pty::grantpt(&screen).and_then(|()| pty::unlockpt(&screen)).unwrap();
    let name = pty::ptsname(&screen, Vec::new()).unwrap().into_string().unwrap();
    let terminal = || OpenOptions::new().write(true).open(&name).unwrap();
    let mut command = project.braid(args);
    command.env("TERM", "xterm").envs(variables.iter().copied()).stdout(terminal()).stderr(terminal());
    let mut child = command.spawn().unwrap();
    drop(command);
    let mut shown = Vec::new();
    // The end of a terminal's output comes as an error.
    File::from(screen).read_to_end(&mut shown).ok();
    child.wait().unwrap();
    String::from_utf8(shown).unwrap().replace("\r\n", "\n")
}

#[test]
fn a_listing_has_a_header_a_count_and_colour_only_on_a_terminal() {
    let project = Project::with([json!({"id": "漢字", "title": "wide"}), json!({"id": "a", "title": "narrow"})]);
    assert_eq!(project.ok(&["list"]), "a     P2  task  open  narrow\n漢字  P2  task  open  wide");
    assert_eq!(
        on_terminal(&project, &["list", "--limit", "1"], &[("NO_COLOR", "1")]),
        "ID  PRI  TYPE  STATUS  TITLE\na   P2   task  open    narrow\n1 of 2 strands\n"
    );
    assert_mentions(&on_terminal(&project, &["list"], &[]), &["\x1b[36ma\x1b[0m", "2 strands"]);
}

#[test]
fn stored_control_characters_never_reach_a_terminal() {
    let evil = "\x1b[2J\x07\x7f\u{9b}\u{202e}\x08x";
    let (id, other) = (format!("a{evil}"), format!("b{evil}"));
    let edges = |to: &str| json!([{"depends_on_id": to}, {"depends_on_id": to, "type": "parent-child"}]);
    let project = Project::with([
        json!({
            "id": id, "title": evil, "notes": format!("{evil}\rover"), "assignee": evil, "created_by": evil,
            "labels": [evil], "issue_type": evil, "external_ref": evil, "dependencies": edges(&other),
            "comments": [{"id": evil, "author": evil, "text": evil}], evil: 1,
        }),
        json!({"id": other, "title": evil, "status": evil, "dependencies": edges(&id)}),
    ]);
    let commands: [&[&str]; 12] = [
        &["list"],
        &["blocked"],
        &["search", "x"],
        &["show", &id],
        &["show", "x"],
        &["export"],
        &["dep", "list", &id],
        &["dep", "tree", &id],
        &["dep", "cycles"],
        &["dep", "add", &id, &other],
        &["reopen", &id],
        &["import", "seed.jsonl", "--dry-run"],
    ];
    for args in commands.iter().flat_map(|args| [args.to_vec(), [args, &["--json"][..]].concat()]) {
        let shown = on_terminal(&project, &args, &[("TERM", "dumb")]);
        assert!(shown.contains("[2J"), "{args:?} showed none of the text: {shown:?}");
        assert!(!shown.contains(|c: char| c != '\n' && c.is_control() || c == '\u{202e}'), "{args:?}: {shown:?}");
    }
}

#[test]
fn an_import_shows_progress_only_on_a_terminal() {
    let project = Project::with([json!({"id": "a", "title": "t"})]);
    assert_mentions(&on_terminal(&project, &["import", "seed.jsonl"], &[]), &["importing", "/1", "imported 1 strands"]);
    project.braid(&["import", "seed.jsonl"]).assert().stderr("note: 0 new, 0 changed, 1 unchanged\n");
}

#[test]
fn a_closed_pipe_is_quiet_and_hides_no_exit_code() {
    let project = Project::with([json!({"id": "a", "title": "t", "notes": "x".repeat(100_000)})]);
    let closed = || std::io::pipe().unwrap().1;
    for args in [&["export"][..], &["list", "--json"], &["--help"], &["completions", "bash"]] {
        project.braid(args).stdout(closed()).assert().success().stderr("");
    }
    project.braid(&["close", "a", "--json", "--require-sync"]).stdout(closed()).assert().code(4);
}
