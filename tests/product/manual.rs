//! Keeps the manual true: the references are written from the binary, and the quick start is run.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Stdio;

use assert_cmd::assert::OutputAssertExt;
use serde_json::{Value, json};

use crate::relay::rig::{Database, Process, Relay};
use crate::support::{BRAID, Project, assert_mentions, stdout};

const NOTE: &str = "Written from the binary by `INSTA_UPDATE=always cargo test`.";
const SHARED: &str =
    "`--shared` adds [other people's tools](sharing.md), and `shared_result`, which takes `request` and `wait`.";

fn assert_page(name: &str, text: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(name);
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(&path, text).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == text,
        "docs/{name} is out of date: run the tests with INSTA_UPDATE=always"
    );
}

#[test]
fn the_reference_has_every_command() {
    let mut page = format!("# Commands\n\n{NOTE} The global options go with every command.\n");
    for (at, (command, help)) in Project::empty().every_help().into_iter().enumerate() {
        let is_own = |part: &&str| at == 0 || !part.starts_with("Global options:");
        let help = Vec::from_iter(help.split("\n\n").filter(is_own)).join("\n\n");
        write!(page, "\n## {command}\n\n```text\n{help}\n```\n").unwrap();
    }
    assert_page("commands.md", &page);
}

#[test]
fn the_reference_has_every_tool() {
    let project = Project::new();
    let tools =
        |flags: &[&str]| project.mcp(flags, &[("tools/list", json!({}))])[1]["tools"].as_array().unwrap().clone();
    let plain = tools(&["--enable-destructive"]);
    let mut page = format!("# Tools\n\n{NOTE} Arguments in bold are required.\n{SHARED}\n");
    for tool in tools(&["--enable-destructive", "--extended"]) {
        let hint = |name: &str| tool["annotations"][name] == true;
        let kind = if hint("readOnlyHint") {
            "A query"
        } else if hint("destructiveHint") {
            "Needs `--enable-destructive`"
        } else {
            "A reversible change"
        };
        let extended = if plain.contains(&tool) { "" } else { "; needs `--extended`" };
        let keys = Vec::from_iter(tool["outputSchema"]["properties"].as_object().unwrap().keys().cloned()).join("`, `");
        write!(
            page,
            "\n## {}\n\n{} {kind}{extended}.\n\nGives `{keys}`.\n",
            text(&tool["name"]),
            text(&tool["description"])
        )
        .unwrap();
        let rows = argument_rows("", &tool["inputSchema"]);
        if !rows.is_empty() {
            write!(page, "\n| Argument | Type | Means |\n|---|---|---|\n{rows}").unwrap();
        }
    }
    assert_page("tools.md", &page);
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn argument_rows(within: &str, schema: &Value) -> String {
    let row = |(name, argument): (&String, &Value)| {
        let bold = if schema["required"].as_array().is_some_and(|all| all.contains(&json!(name))) { "**" } else { "" };
        let (list, item) = argument.get("items").map_or(("", argument), |item| ("list of ", item));
        let choices = item["enum"].as_array().map(|all| Vec::from_iter(all.iter().map(text)).join(", "));
        let (one, means) = (choices.as_deref().unwrap_or(text(&item["type"])), text(&argument["description"]));
        let inner = argument_rows(&format!("{name}[]."), item);
        format!("| {bold}`{within}{name}`{bold} | {list}{one} | {means} |\n{inner}")
    };
    schema["properties"].as_object().into_iter().flatten().map(row).collect()
}

/// Each line runs as written, but that servers take a free port and the last line has a machine of its own.
#[test]
fn the_quick_start_works() {
    let section =
        include_str!("../../README.md").split("\n## ").find(|section| section.starts_with("Quick start")).unwrap();
    let lines: Vec<_> =
        section.split("```sh\n").skip(1).flat_map(|block| block.split("```").next().unwrap().lines()).collect();
    let (servers, rest): (Vec<_>, Vec<_>) =
        lines.into_iter().partition(|line| line.starts_with("braid relay ") || line.starts_with("braid ui"));
    assert_eq!(servers.len(), 2);
    let (database, here, there) = (Database::sqlite(), Project::empty(), Project::empty());
    let relay = Relay::start(&database.location(), &[]);
    let run = |project: &Project, script: &str| {
        let path = format!("{}:{}", Path::new(BRAID).parent().unwrap().display(), std::env::var("PATH").unwrap());
        let script = script.replace("127.0.0.1:7733", &relay.address);
        stdout(&project.program("sh").env("PATH", path).args(["-ec", &script]).assert().success())
    };
    let (join, own) = rest.split_last().unwrap();
    let output = run(&here, &own.join("\n"));
    let listed: Vec<_> = output.lines().filter_map(|line| Some(line.split_once("open  ")?.1)).collect();
    assert_eq!(listed, ["Design the API", "Build the API"]);
    run(&there, &join.replace("DOC_ID", output.split_once("doc_id = \"").unwrap().1.split('"').next().unwrap()));
    assert_mentions(&there.ok(&["ready"]), &["Build the API"]);

    let settings: Value = serde_json::from_slice(&fs::read(here.folder().join(".mcp.json")).unwrap()).unwrap();
    let args: Vec<_> =
        settings["mcpServers"]["braid"]["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap()).collect();
    let claimed = here.mcp(&args[1..], &[("tools/call", json!({"name": "braid_claim"}))]);
    assert_eq!(claimed[1]["structuredContent"]["strand"]["title"], "Build the API");
    Process::spawn(here.braid(&["ui", "--no-browser"]).stdin(Stdio::null()))
        .await_ready(|ui| ui.stdout().starts_with("listening on"));
}
