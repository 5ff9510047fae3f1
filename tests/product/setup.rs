//! `braid setup` and its hook, where the suite cannot look: exact bytes, the record, locks and open pipes.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use regex::Regex;
use serde_json::{Value, json};

use crate::held_locks::take_write_lock;
use crate::support::{Process, Project, Relay, Replica, assert_mentions, in_repository, mcp, stderr_of_refusal};

const HOSTS: [&str; 6] = ["claude-code", "codex", "cursor", "gemini", "opencode", "vscode"];

/// Files as a project might have them before braid is set up.
const USERS_FILES: [(&str, &str); 10] = [
    (".mcp.json", "{\"mcpServers\":{\"other\":{\"command\":\"x\"}}}\n"),
    (
        ".claude/settings.json",
        "{\n  \"permissions\": {\n    \"allow\": [\"Bash(make)\"],\n    \"ask\": [\n    ]\n  }\n}\n",
    ),
    (".codex/config.toml", "# Top.\n[sandbox_workspace_write]\nwritable_roots = [\n  \"/a\", # Why.\n]\n\n# End.\n"),
    (".codex/hooks.json", "{\n  \"description\": \"x\", \"hooks\": {\n  }\n}\n"),
    (".gemini/settings.json", "// Only a comment.\n"),
    (".vscode/settings.json", "{\n  // Why.\n  \"a\": 1e2, // Beside.\n  // Last.\n}\n"),
    (".cursor/hooks.json", "{\n  \"version\": 1,\n  \"hooks\": { \"stop\": [] } // Beside.\n}\n"),
    ("opencode.jsonc", "{\n  \"permission\": \"ask\"\n}\n"),
    ("AGENTS.md", "# Caf\u{e9}\n\nBe brief.\n\n\n"),
    ("CLAUDE.md", "Be\nbrief.\n"),
];

/// The ways in which people's editors save a text.
const WAYS_TO_SAVE: [fn(&str) -> Vec<u8>; 7] = [
    |text| text.into(),
    |text| text.trim_end().into(),
    |text| text.replace("  ", "\t").into(),
    |text| text.replace('\n', "\r\n").into(),
    |text| text.replacen('\n', "\r\n", 1).into(),
    |text| format!("\u{feff}{text}").into(),
    |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
];

fn write(project: &Project, name: &str, bytes: impl AsRef<[u8]>) {
    let path = project.folder().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

/// Everything under a folder. Bytes are escaped, so that a difference can be read.
fn contents(folder: &Path) -> BTreeMap<PathBuf, String> {
    let mut found = BTreeMap::new();
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(contents(&path));
        }
        let bytes = fs::read(&path).unwrap_or_default();
        found.insert(path, bytes.escape_ascii().to_string());
    }
    found
}

#[test]
fn removing_every_host_gives_back_each_byte_however_the_files_were_saved() {
    for save in WAYS_TO_SAVE {
        let project = Project::with_skein();
        for (name, text) in USERS_FILES {
            write(&project, name, save(text));
        }
        write(&project, ".git/info/exclude", "*.tmp");
        let before = contents(&project.folder());

        for host in HOSTS {
            project.run(&["setup", host, "--mcp-only"]);
            project.run(&["setup", host, "--write"]);
        }
        for host in HOSTS {
            assert_eq!(project.run_json(&["setup", host, "--write"])["changed"], json!([]), "{host}");
        }
        for host in HOSTS {
            project.run(&["setup", host, "--remove"]);
        }

        assert_eq!(contents(&project.folder()), before);
    }
}

#[test]
fn comments_and_line_ends_outlast_both_writing_and_removing_with_no_record() {
    let project = Project::with_skein();
    for (name, text) in USERS_FILES {
        write(&project, name, text.replace('\n', "\r\n"));
    }
    let comment = Regex::new(r"(//|#) \w.*").unwrap();

    for flag in ["--write", "--remove"] {
        for host in HOSTS {
            project.run(&["setup", host, flag]);
        }
        for (name, text) in USERS_FILES {
            let now = project.read_file(name);
            assert_mentions(&now, &comment.find_iter(text).map(|found| found.as_str()).collect::<Vec<_>>());
            assert_eq!(now.matches('\n').count(), now.matches("\r\n").count(), "{name}");
            assert_eq!(now.contains("braid"), flag == "--write", "{name} after {flag}: {now}");
        }
        fs::remove_dir_all(project.home().join(".local/state/braid/setups")).unwrap();
    }
}

#[test]
fn a_link_to_a_file_that_is_yet_to_be_made_stays_a_link() {
    let project = Project::with_skein();
    symlink("AGENTS.md", project.folder().join("CLAUDE.md")).unwrap();
    let before = contents(&project.folder());

    project.run(&["setup", "claude-code", "--write"]);
    assert_mentions(&project.read_file("AGENTS.md"), &["braid prime"]);
    project.run(&["setup", "claude-code", "--remove"]);

    assert_eq!(contents(&project.folder()), before);
    assert!(project.folder().join("CLAUDE.md").is_symlink());
}

#[test]
fn instructions_outside_the_project_are_left_to_the_user() {
    let project = Project::with_skein();
    let outside = project.home().join("instructions.md");
    fs::write(&outside, "Mine.").unwrap();
    symlink(&outside, project.folder().join("AGENTS.md")).unwrap();

    assert_mentions(&project.run(&["setup", "codex", "--write"]), &["AGENTS.md links to a file outside"]);
    assert_eq!(fs::read_to_string(outside).unwrap(), "Mine.");
}

#[test]
fn a_file_that_cannot_be_written_takes_back_those_before_it() {
    let project = Project::with_skein();
    // This reads as a missing folder, but cannot be made one.
    symlink("nowhere", project.folder().join(".github")).unwrap();
    let before = contents(&project.folder());

    let error = stderr_of_refusal(&mut project.braid(&["setup", "vscode", "--write"]));

    assert_mentions(&error, &["no file was changed", "braid.json"]);
    assert_eq!(contents(&project.folder()), before);
}

#[test]
fn a_record_of_format_1_is_understood() {
    let project = Project::with_skein();
    let entry = r#"{"mcpServers": {"braid": {"args": ["mcp", "--extended"], "command": "braid"}}}"#;
    write(&project, ".cursor/mcp.json", entry);
    fs::create_dir(project.folder().join(".empty")).unwrap();

    let hash = blake3::hash(project.folder().as_os_str().as_encoded_bytes()).to_hex();
    let records = project.home().join(".local/state/braid/setups");
    fs::create_dir_all(&records).unwrap();
    let record = records.join(format!("{}.json", &hash[..32]));
    fs::copy(in_repository("tests/product/fixtures/setup-1.json"), record).unwrap();

    project.run(&["setup", "cursor", "--remove"]);

    assert_eq!(project.read_file(".cursor/mcp.json"), r#"{"mcpServers":{"braid":{"args":["mcp"]}}}"#);
    assert!(!project.folder().join(".empty").exists());
}

/// Whether one of Claude Code's rules for commands matches this one.
fn matches_any(rules: &Value, command: &str) -> bool {
    let mut globs = rules.as_array().unwrap().iter().filter_map(|rule| rule.as_str()?.strip_prefix("Bash("));
    globs.any(|glob| {
        let pattern = regex::escape(glob.trim_end_matches(')')).replace(r"\*", ".*");
        Regex::new(&format!("^{pattern}$")).unwrap().is_match(command)
    })
}

#[test]
fn each_permitted_command_exists_and_is_asked_about_if_a_flag_reads_elsewhere() {
    let project = Project::with_skein();
    project.run(&["setup", "claude-code", "--write"]);
    project.run(&["setup", "vscode", "--write"]);
    let claude: Value = serde_json::from_str(&project.read_file(".claude/settings.json")).unwrap();
    let vscode: Value = serde_json::from_str(&project.read_file(".vscode/settings.json")).unwrap();

    let mut approvals = vscode["chat.tools.terminal.autoApprove"].as_object().unwrap().keys();
    let risky = Regex::new(approvals.next_back().unwrap().trim_matches('/')).unwrap();
    let asks = |command: String| [risky.is_match(&command), matches_any(&claude["permissions"]["ask"], &command)];
    let path_flag = Regex::new(r"(--[a-z-]+) <(FILE|STORE)>").unwrap();
    let pages = project.help_pages();

    assert_eq!(approvals.len(), 31);
    for command in approvals {
        let page = pages.iter().find(|page| page.command == *command).unwrap();
        for found in path_flag.captures_iter(&page.text) {
            let flag = &found[1];
            for path in [" /etc/passwd", " ~/.netrc", " .env", " a/../../b", "=/a", " \"$HOME/a\""] {
                assert_eq!(asks(format!("{command} x {flag}{path}")), [true; 2], "{command} {flag}{path}");
            }
        }
        for harmless in ["", " x --notes-file -", " x --file docs/notes.md"] {
            assert_eq!(asks(format!("{command}{harmless}")), [false; 2], "{command}{harmless}");
        }
    }
}

#[test]
fn the_hook_ends_though_its_input_stays_open_and_the_store_is_locked() {
    let relay = Relay::start();
    let alice = Replica::init(&relay.url());
    alice.run_confirmed(&["create", "Early"]);
    let bob = alice.add_replica(&relay.url());
    alice.run_confirmed(&["create", "Late"]);
    let _lock = take_write_lock(&bob.project);

    let mut hook = Process::spawn(bob.braid(&["prime", "--hook", "codex"]).stdin(Stdio::piped()));

    assert!(hook.wait_for_exit().success());
    assert_mentions(&hook.stdout(), &["additionalContext", "braid prime"]);
    assert_eq!(hook.stderr(), "");
}

#[test]
fn the_hook_gives_up_on_a_read_that_never_ends() {
    let project = Project::empty();
    assert!(project.program("mkfifo").arg(".braid.toml").status().unwrap().success());

    assert_mentions(&project.run(&["prime", "--hook", "opencode"]), &["could not be read in time"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_server_sheds_an_empty_certificate_variable_which_would_leave_it_no_roots() {
    let project = Project::with_skein();
    let mut command = project.braid(&["mcp"]);
    command.env("SSL_CERT_FILE", "").env("SSL_CERT_DIR", "/certificates").stdin(Stdio::piped());
    let mut server = Process::spawn(&mut command);
    server.write_line(mcp::tool_call(1, "braid_list", &json!({})));
    server.wait_for_line();

    let variables = fs::read_to_string(format!("/proc/{}/environ", server.id())).unwrap();
    assert!(variables.contains("SSL_CERT_DIR=/certificates") && !variables.contains("SSL_CERT_FILE"));
}
