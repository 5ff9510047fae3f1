//! What a person at a real terminal sees, and what a closed pipe does.

use std::fs::File;
use std::io::{PipeWriter, Read};
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::pty::{self, OpenptFlags};
use serde_json::{Value, json};

use crate::support::{Project, assert_mentions};

/// The character that makes a terminal show the text after it from right to left.
const RIGHT_TO_LEFT_OVERRIDE: char = '\u{202e}';

/// Opens a pseudo-terminal. Returns the end from which a test reads the screen, and the end to which a program writes.
fn open_terminal() -> (File, File) {
    let screen = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    fcntl_setfd(&screen, FdFlags::CLOEXEC).unwrap();
    pty::grantpt(&screen).unwrap();
    pty::unlockpt(&screen).unwrap();

    let device_path = pty::ptsname(&screen, Vec::new()).unwrap().into_string().unwrap();
    let device = File::options().write(true).open(device_path).unwrap();
    (File::from(screen), device)
}

/// Runs a command with a terminal as its stdout and stderr, and returns what it wrote there.
/// The terminal is an xterm unless `variables` say otherwise.
fn run_on_terminal(mut command: Command, variables: &[(&str, &str)]) -> String {
    let (mut screen, device) = open_terminal();
    command.env("TERM", "xterm").envs(variables.iter().copied());
    let mut child = command.stdout(device.try_clone().unwrap()).stderr(device).spawn().unwrap();
    // The output ends only once nobody has the device open, and the command has it until it is dropped.
    drop(command);

    let mut shown = Vec::new();
    // The end of a terminal's output comes as an error.
    let _ = screen.read_to_end(&mut shown);
    child.wait().unwrap();
    String::from_utf8(shown).unwrap().replace("\r\n", "\n")
}

#[test]
fn a_listing_has_a_header_a_count_and_colour_only_on_a_terminal() {
    let project =
        Project::with_strands([json!({"id": "漢字", "title": "wide"}), json!({"id": "a", "title": "narrow"})]);

    let piped = project.run(&["list"]);
    assert_eq!(piped, "a     P2  task  open  narrow\n漢字  P2  task  open  wide");

    let uncoloured = run_on_terminal(project.braid(&["list", "--limit", "1"]), &[("NO_COLOR", "1")]);
    assert_eq!(uncoloured, "ID  PRI  TYPE  STATUS  TITLE\na   P2   task  open    narrow\n1 of 2 strands\n");

    let coloured = run_on_terminal(project.braid(&["list"]), &[]);
    let id_in_cyan = "\x1b[36ma\x1b[0m";
    assert_mentions(&coloured, &[id_in_cyan, "2 strands"]);
}

#[test]
fn stored_control_characters_never_reach_a_terminal() {
    // This starts with the sequence that clears the screen. Its `[2J` is harmless once the escape before it is gone.
    let hostile = "\x1b[2J\x07\x7f\u{9b}\u{202e}\x08x";
    let id = format!("a{hostile}");
    let other_id = format!("b{hostile}");
    let project = Project::with_strands([
        json!({
            "id": id, "title": hostile, "notes": format!("{hostile}\rover"), "assignee": hostile, "created_by": hostile,
            "labels": [hostile], "issue_type": hostile, "external_ref": hostile, "dependencies": edges_to(&other_id),
            "comments": [{"id": hostile, "author": hostile, "text": hostile}], hostile: 1,
        }),
        json!({"id": other_id, "title": hostile, "status": hostile, "dependencies": edges_to(&id)}),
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
        &["dep", "add", &id, &other_id],
        &["reopen", &id],
        &["import", "seed.jsonl", "--dry-run"],
    ];

    for args in commands {
        assert_text_is_shown_safely(&project, args);
        assert_text_is_shown_safely(&project, &[args, &["--json"]].concat());
    }
}

/// The edges that make a strand both blocked by `target` and its child.
fn edges_to(target: &str) -> Value {
    json!([{"depends_on_id": target}, {"depends_on_id": target, "type": "parent-child"}])
}

fn assert_text_is_shown_safely(project: &Project, args: &[&str]) {
    // On a dumb terminal braid writes no colours, so any control character came from the store.
    let shown = run_on_terminal(project.braid(args), &[("TERM", "dumb")]);

    let is_unsafe =
        |character: char| character == RIGHT_TO_LEFT_OVERRIDE || (character.is_control() && character != '\n');
    assert!(shown.contains("[2J"), "{args:?} showed none of the text: {shown:?}");
    assert!(!shown.contains(is_unsafe), "{args:?}: {shown:?}");
}

#[test]
fn an_import_shows_progress_only_on_a_terminal() {
    let project = Project::with_strands([json!({"id": "a", "title": "t"})]);

    let shown = run_on_terminal(project.braid(&["import", "seed.jsonl"]), &[]);
    assert_mentions(&shown, &["importing", "/1", "imported 1 strands"]);

    project
        .braid(&["import", "seed.jsonl"])
        .assert()
        .stderr("note: read as JSONL from braid or beads: 0 new, 0 changed, 1 unchanged\n");
}

#[test]
fn a_closed_pipe_is_quiet_and_hides_no_exit_code() {
    const EXIT_NOT_CONFIRMED: i32 = 4;
    let project = Project::with_strands([json!({"id": "a", "title": "t", "notes": "x".repeat(100_000)})]);

    for args in [&["export"][..], &["list", "--json"], &["--help"], &["completions", "bash"]] {
        project.braid(args).stdout(closed_pipe()).assert().success().stderr("");
    }
    project.braid(&["close", "a", "--json", "--require-sync"]).stdout(closed_pipe()).assert().code(EXIT_NOT_CONFIRMED);
}

/// A pipe whose reader has gone.
fn closed_pipe() -> PipeWriter {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    writer
}
