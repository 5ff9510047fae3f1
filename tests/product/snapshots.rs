//! Pins what programs rely on, byte for byte, in `snapshots/`.
//! After a change that is meant, run the tests with `INSTA_UPDATE=always` and read the diff.

use std::fmt::Write;
use std::fs;

use braid_core::{DocId, Document, Strand};
use braid_log::wire::{self, AppendEffect, Chain, Hello, Hex, Reply};
use braid_log::{EntryKind, LogPosition};
use data_encoding::HEXLOWER;
use serde_json::{Value, json};

use crate::support::Project;

fn pin_exactly(name: &str, text: &str) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("../../snapshots");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, text));
}

/// Pins text less what differs from run to run.
fn pin(name: &str, text: &str) {
    let mut settings = insta::Settings::new();
    settings.add_filter(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z", "[now]");
    settings.add_filter(r"\b(br|c)-(?:([a-z-]+)-)?[0-9a-z]{8}\b", "$1-$2[random]");
    settings.add_filter(r"skeins/[0-9a-f]{32}", "skeins/[folder]");
    settings.add_filter(r"braid1[0-9a-z]{58}", "[doc id]");
    settings.add_filter(&regex::escape(env!("CARGO_PKG_VERSION")), "[version]");
    settings.bind(|| pin_exactly(name, text));
}

fn sample() -> Project {
    let project = Project::new();
    fs::write(project.folder().join("issues.jsonl"), include_str!("sample.jsonl")).unwrap();
    project
}

#[test]
fn each_tiers_tools() {
    let project = Project::new();
    let tiers: [(&str, &[&str]); 4] = [
        ("read_only", &["--read-only"]),
        ("default", &[]),
        ("destructive", &["--enable-destructive"]),
        ("extended", &["--enable-destructive", "--extended"]),
    ];
    for (tier, flags) in tiers {
        let [opening, mut list] = project.mcp(flags, &[("tools/list", json!({}))]).try_into().unwrap();
        let mut outputs = serde_json::Map::new();
        for tool in list["tools"].as_array_mut().unwrap().iter_mut().filter_map(Value::as_object_mut) {
            outputs.insert(tool["name"].as_str().unwrap().into(), tool.shift_remove("outputSchema").unwrap());
        }
        pin(&format!("tools_{tier}"), &format!("{opening:#}\n{list:#}"));
        if tier == "extended" {
            pin("schemas_of_tool_results", &format!("{:#}", Value::from(outputs)));
        }
    }
}

#[test]
fn schemas() {
    pin("schemas_of_other_results", &format!("{:#}", braid::cli::result_schemas()));
    pin("schema_of_a_strand", include_str!("../../spec/strand.schema.json"));
}

#[test]
fn resources() {
    let project = sample();
    project.ok(&["import", "issues.jsonl"]);
    let mut requests = vec![("resources/list", json!({})), ("resources/templates/list", json!({}))];
    let uris = ["braid://skein", "braid://ready", "braid://strand/demo-2"];
    requests.extend(uris.map(|uri| ("resources/read", json!({"uri": uri}))));
    pin("resources", &format!("{:#}", Value::from(&project.mcp(&[], &requests)[1..])));
}

#[test]
fn help() {
    let pages =
        Project::empty().every_help().into_iter().map(|(command, help)| format!("$ {command} --help\n{help}\n\n"));
    pin("help", &pages.collect::<String>());
}

fn transcript(project: &Project, script: &str) -> String {
    let mut text = String::new();
    for line in script.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let outcome = project.braid(&[]).args(shlex::split(line).unwrap()).output().unwrap();
        writeln!(text, "$ braid {line}").unwrap();
        String::from_utf8_lossy(&outcome.stderr).lines().for_each(|line| writeln!(text, "[stderr] {line}").unwrap());
        text += &String::from_utf8_lossy(&outcome.stdout);
        if !outcome.status.success() {
            writeln!(text, "[exit {}]", outcome.status.code().unwrap()).unwrap();
        }
        text.push('\n');
    }
    text.replace(project.home().to_str().unwrap(), "~")
}

#[test]
fn transcripts() {
    let setting_up = "
        list
        init --join 3vQB7B6MrGQZaxCuFg4oh2uXyZk9
        init --sync-server ws://127.0.0.1:1
        init
        config
        config --json
        secret
        secret --json
        agents-info --install skill
        agents-info";
    pin("transcript_of_setting_up", &transcript(&Project::empty(), setting_up));

    let working = "
        import issues.jsonl --dry-run --json
        import issues.jsonl
        list --all
        ready
        ready --json --limit 1
        blocked
        search CAFÉ
        show demo-2
        dep list demo-3
        dep tree demo-1
        dep tree demo-1 --json
        create 'Write the guide' -t docs -p P1 -l docs --slug guide --parent demo-1
        comment demo-3 'Started on this'
        update demo-3 --status review --append-notes 'Half done' --json
        dep add demo-2 demo-3
        dep cycles
        dep remove demo-2 demo-3
        defer demo-2 --until 2999-01-01
        undefer demo-2
        close demo-2 demo-3 --reason Done --require-sync
        reopen demo-2
        delete demo-2 --force --json
        import issues.jsonl
        export";
    pin("transcript_of_work", &transcript(&sample(), working));

    let refusals = "
        import issues.jsonl --json
        show demo
        show nothing
        create ' '
        create Urgent -p 7
        create Later --deps blocks:nothing
        create Later --deps demo-1
        update demo-2
        close demo-1
        defer demo-4
        defer demo-2 --until someday
        undefer demo-2
        dep add demo-2 demo-2
        dep remove demo-2 demo-3
        delete demo-2
        import .braid.toml
        import missing.jsonl
        close";
    pin("transcript_of_refusals", &transcript(&sample(), refusals));
}

/// If these operations change, two releases that import one file no longer agree on them.
#[test]
fn the_first_content_of_a_strand() {
    let project = sample();
    project.ok(&["import", "issues.jsonl"]);
    let strand: Strand = serde_json::from_value(project.json(&["show", "demo-2"])).unwrap();
    let update = Document::first_content(&strand, 1).unwrap();
    let document = loro::LoroDoc::new();
    document.import(&update).unwrap();
    let operations = document.export_json_updates_without_peer_compression(&Default::default(), &document.oplog_vv());
    let mut operations = json!(operations.unwrap());
    operations.sort_all_objects();
    let bytes: Vec<_> = update.chunks(48).map(|chunk| HEXLOWER.encode(chunk)).collect();
    pin_exactly("first_content", &format!("{}\n\n{operations:#}\n\n{}", strand.to_json(), bytes.join("\n")));
}

#[test]
fn the_protocols_vectors() {
    let doc_id = DocId::from_bytes(std::array::from_fn(|at| at as u8));
    let (keys, id, nonce) = (braid_tracker::sync::log_keys_of(&doc_id), Hex([0x11; 16]), [0x22; 24]);
    let hello = Hello { relay: Hex([0x33; 16]), challenge: Hex([0x44; 32]), max_entry_bytes: 2 << 20 };
    let header = br#"{"name":"demo","id_prefix":"br","created_at":"2026-07-01T09:00:00.000000Z"}"#;
    let batch = [&6u32.to_be_bytes()[..], b":skein", &(header.len() as u32).to_be_bytes(), header].concat();
    // A Zstandard frame of one raw block, which no version of the compressor can change.
    let block = ((batch.len() as u32) << 3 | 1).to_le_bytes();
    let packed = [&[0x28, 0xb5, 0x2f, 0xfd, 0x20, batch.len() as u8], &block[..3], &batch].concat();
    assert_eq!(zstd::decode_all(&packed[..]).unwrap(), batch);
    let part = keys.encrypt(id, &EntryKind::Part { batch: Hex([0x55; 16]), index: 0, last: true }, &packed, nonce);
    let seal = keys.encrypt(Hex([0x66; 16]), &EntryKind::Rotated { to: None }, &[], [0x77; 24]);
    let line =
        |frame: Vec<u8>| String::from_utf8_lossy(frame.split(|&byte| byte == b'\n').next().unwrap()).into_owned();
    let vectors = [
        ("doc id", doc_id.expose().to_owned()),
        ("access key", HEXLOWER.encode(&doc_id.derive_key("braid 1 log access"))),
        ("entry key", HEXLOWER.encode(&doc_id.derive_key("braid 1 entry encryption"))),
        ("address", keys.address.to_string()),
        ("hello", line(wire::encode(&Reply::Hello(hello), &[]))),
        ("open", line(keys.open_frame(&hello, LogPosition::default()))),
        ("a batch of one fact", HEXLOWER.encode(&batch)),
        ("packed", HEXLOWER.encode(&packed)),
        ("appended as part 0, the last, of batch 5555…", line(keys.append_frame(&part, None, None))),
        ("its body", HEXLOWER.encode(&part.body)),
        ("the chain after it", Chain::START.after_entry(id, &part.body).to_string()),
        (
            "the id of the claim on br-a, generation 1, slot 2",
            braid_tracker::sync::encrypt_claim(&keys, &doc_id, "br-a", 1, 2, &[]).unwrap().id.to_string(),
        ),
        ("a rotation with no pointer", line(keys.append_frame(&seal, Some(AppendEffect::Seal), Some(1)))),
        ("its body", HEXLOWER.encode(&seal.body)),
    ];
    pin_exactly("protocol_vectors", &vectors.map(|(name, value)| format!("{name}:\n{value}\n")).join("\n"));
}
