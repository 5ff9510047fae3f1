//! Keeps the manual true: its reference pages are written from the binary, and its quick start is run.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{BRAID, GitRemote, Process, Project, assert_mentions, in_repository, stdout_of};

const GENERATED_NOTE: &str = "Written from the binary by `INSTA_UPDATE=always cargo test`.";
const SHARED_TOOLS_NOTE: &str =
    "`--shared` adds [other people's tools](sharing.md), and `shared_result`, which takes `request` and `wait`.";

/// Checks that `docs/NAME` holds exactly `expected`. With `INSTA_UPDATE=always`, it writes the page first.
fn assert_page_is(name: &str, expected: &str) {
    let path = in_repository("docs").join(name);
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(&path, expected).unwrap();
    }

    let actual = fs::read_to_string(path).unwrap();
    assert!(actual == expected, "docs/{name} is out of date: run the tests with INSTA_UPDATE=always");
}

#[test]
fn the_reference_has_every_command() {
    let mut page = format!("# Commands\n\n{GENERATED_NOTE} The global options go with every command.\n");
    for help in Project::empty().help_pages() {
        let mut paragraphs: Vec<_> = help.text.split("\n\n").collect();
        if help.command != "braid" {
            paragraphs.retain(|paragraph| !paragraph.starts_with("Global options:"));
        }
        page += &format!("\n## {}\n\n```text\n{}\n```\n", help.command, paragraphs.join("\n\n"));
    }

    assert_page_is("commands.md", &page);
}

#[test]
fn the_reference_has_every_tool() {
    let project = Project::with_skein();
    let basic_tools = list_tools(&project, &["--enable-destructive"]);
    let all_tools = list_tools(&project, &["--enable-destructive", "--extended"]);

    let mut page = format!("# Tools\n\n{GENERATED_NOTE} Arguments in bold are required.\n{SHARED_TOOLS_NOTE}\n");
    for tool in &all_tools {
        page += &section_for_tool(tool, &basic_tools);
    }

    assert_page_is("tools.md", &page);
}

fn list_tools(project: &Project, flags: &[&str]) -> Vec<Value> {
    let [_initialized, tool_list] = project.run_mcp(flags, &[("tools/list", json!({}))]).try_into().unwrap();
    tool_list["tools"].as_array().unwrap().clone()
}

/// A tool's section of `docs/tools.md`. `basic_tools` are those that need no `--extended`.
fn section_for_tool(tool: &Value, basic_tools: &[Value]) -> String {
    let name = text_or_empty(&tool["name"]);
    let description = text_or_empty(&tool["description"]);
    let kind = if tool["annotations"]["readOnlyHint"] == true {
        "A query"
    } else if tool["annotations"]["destructiveHint"] == true {
        "Needs `--enable-destructive`"
    } else {
        "A reversible change"
    };
    let extended_note = if basic_tools.contains(tool) { "" } else { "; needs `--extended`" };
    let result_keys: Vec<_> = tool["outputSchema"]["properties"].as_object().unwrap().keys().cloned().collect();

    let mut section = format!("\n## {name}\n\n{description} {kind}{extended_note}.\n\n");
    section += &format!("Gives `{}`.\n", result_keys.join("`, `"));
    let rows = argument_rows("", &tool["inputSchema"]);
    if !rows.is_empty() {
        section += &format!("\n| Argument | Type | Means |\n|---|---|---|\n{rows}");
    }
    section
}

/// A table row for each property of `schema`, with `prefix` before its name. A list of objects is followed by the rows
/// for their own properties.
fn argument_rows(prefix: &str, schema: &Value) -> String {
    let Some(properties) = schema["properties"].as_object() else {
        return String::new();
    };

    let mut rows = String::new();
    for (name, argument) in properties {
        let is_required = schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        let bold = if is_required { "**" } else { "" };
        let description = text_or_empty(&argument["description"]);
        rows += &format!("| {bold}`{prefix}{name}`{bold} | {} | {description} |\n", type_in_words(argument));

        if let Some(element) = argument.get("items") {
            rows += &argument_rows(&format!("{prefix}{name}[]."), element);
        }
    }
    rows
}

/// A schema's type as the reference shows it: its name, its choices, or `list of` one of those.
fn type_in_words(schema: &Value) -> String {
    if let Some(element) = schema.get("items") {
        return format!("list of {}", type_in_words(element));
    }
    match schema["enum"].as_array() {
        Some(choices) => choices.iter().map(text_or_empty).collect::<Vec<_>>().join(", "),
        None => text_or_empty(&schema["type"]).to_owned(),
    }
}

fn text_or_empty(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Runs the README's quick start. Each line runs as it is written, except the two that start servers. The test starts
/// those itself, on free ports.
#[test]
fn the_quick_start_works() {
    let starts_a_server = |line: &&str| line.starts_with("braid ui");
    let (server_lines, other_lines): (Vec<_>, Vec<_>) = quick_start_lines().into_iter().partition(starts_a_server);
    assert_eq!(server_lines.len(), 1);
    let (join_line, first_machines_lines) = other_lines.split_last().unwrap();
    let remote = GitRemote::new();
    let new_clone = || {
        let project = Project::empty();
        project.make_clone_of(remote.path().to_str().unwrap());
        project
    };

    // The first machine lists the one ready strand, and later the other.
    let first_machine = new_clone();
    let output = run_script(&first_machine, &first_machines_lines.join("\n"));
    assert_eq!(open_titles_in(&output), ["Design the API", "Build the API"]);

    // A second machine joins with the doc id that the first printed.
    let second_machine = new_clone();
    run_script(&second_machine, &join_line.replace("DOC_ID", doc_id_in(&output)));
    assert_mentions(&second_machine.run(&["ready"]), &["Build the API"]);

    // An agent can claim through the MCP server that was set up.
    let settings: Value = serde_json::from_str(&first_machine.read_file(".mcp.json")).unwrap();
    let args = settings["mcpServers"]["braid"]["args"].as_array().unwrap();
    // The first argument is `mcp`, which `run_mcp` supplies.
    let flags: Vec<_> = args[1..].iter().map(|flag| flag.as_str().unwrap()).collect();
    let results = first_machine.run_mcp(&flags, &[("tools/call", json!({"name": "braid_claim"}))]);
    let [_initialized, claim] = results.try_into().unwrap();
    assert_eq!(claim["structuredContent"]["strand"]["title"], "Build the API");

    // The web page starts.
    Process::spawn(&mut first_machine.braid(&["ui", "--no-browser"])).wait_for_url();
}

/// The lines of the shell blocks in the README's quick start.
fn quick_start_lines() -> Vec<&'static str> {
    let readme = include_str!("../../README.md");
    let section = readme.split("\n## ").find(|section| section.starts_with("Quick start")).unwrap();

    let mut lines = Vec::new();
    for from_block_on in section.split("```sh\n").skip(1) {
        let (block, _) = from_block_on.split_once("```").unwrap();
        lines.extend(block.lines());
    }
    lines
}

/// Runs shell lines with `braid` on the `PATH`. Returns their stdout.
fn run_script(project: &Project, script: &str) -> String {
    let binary_folder = Path::new(BRAID).parent().unwrap();
    let path = format!("{}:{}", binary_folder.display(), std::env::var("PATH").unwrap());
    stdout_of(project.program("sh").env("PATH", path).args(["-ec", script]))
}

/// The title in each row of a listing that shows an open strand.
fn open_titles_in(output: &str) -> Vec<&str> {
    let rows = output.lines().filter_map(|line| line.split_once("open  "));
    rows.map(|(_earlier_columns, title)| title).collect()
}

/// The doc id that `braid secret` printed.
fn doc_id_in(output: &str) -> &str {
    let (_, from_doc_id_on) = output.split_once("doc_id = \"").unwrap();
    let (doc_id, _) = from_doc_id_on.split_once('"').unwrap();
    doc_id
}
