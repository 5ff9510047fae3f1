//! What other programs rely on, held byte for byte to the files in `snapshots/`.
//!
//! After a change that is meant, run the tests with `INSTA_UPDATE=always` and read the diff.

use braid_core::{DocId, Document, FIRST_GENERATION, Strand};
use braid_log::wire::{self, AppendEffect, Chain, Hello, Hex, Reply};
use braid_log::{EntryKind, LogPosition};
use braid_tracker::sync::{encrypt_claim, log_keys_of};
use serde_json::{Map, Value, json};

use crate::support::{Project, hex};

/// Checks `text` against `snapshots/NAME.snap`.
fn assert_exact_snapshot(name: &str, text: &str) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("../../snapshots");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, text));
}

/// Checks `text` against `snapshots/NAME.snap`, with placeholders for what differs from run to run.
fn assert_snapshot(name: &str, text: &str) {
    let mut settings = insta::Settings::new();
    settings.add_filter(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z", "[now]");
    settings.add_filter(r"\b(br|c)-(?:([a-z-]+)-)?[0-9a-z]{8}\b", "$1-$2[random]");
    settings.add_filter(r"skeins/[0-9a-f]{32}", "skeins/[folder]");
    settings.add_filter(r"[\w-]+:demo-[0-9a-f]{6}", "[machine]:demo-[hash]");
    settings.add_filter(r"braid1[0-9a-z]{58}", "[doc id]");
    settings.add_filter(&regex::escape(env!("CARGO_PKG_VERSION")), "[version]");
    settings.bind(|| assert_exact_snapshot(name, text));
}

/// A project with an empty skein, and a file `issues.jsonl` to import.
fn project_with_sample_file() -> Project {
    let project = Project::with_skein();
    project.write_file("issues.jsonl", include_str!("sample.jsonl"));
    project
}

#[test]
fn the_tools_of_each_tier_are_unchanged() {
    let project = Project::with_skein();
    let tiers: [(&str, &[&str]); 4] = [
        ("read_only", &["--read-only"]),
        ("default", &[]),
        ("destructive", &["--enable-destructive"]),
        ("extended", &["--enable-destructive", "--extended"]),
    ];

    for (tier, flags) in tiers {
        let [initialized, mut tool_list] = project.run_mcp(flags, &[("tools/list", json!({}))]).try_into().unwrap();
        // The output schemas are long, so they are kept once, from the tier that has every tool.
        let output_schemas = take_output_schemas(&mut tool_list);

        assert_snapshot(&format!("tools_{tier}"), &format!("{initialized:#}\n{tool_list:#}"));
        if tier == "extended" {
            assert_snapshot("schemas_of_tool_results", &format!("{output_schemas:#}"));
        }
    }
}

/// Removes each tool's output schema from a result of `tools/list`, and returns them by the tool's name.
fn take_output_schemas(tool_list: &mut Value) -> Value {
    let mut schemas = Map::new();
    for tool in tool_list["tools"].as_array_mut().unwrap() {
        let name = tool["name"].as_str().unwrap().to_owned();
        let schema = tool.as_object_mut().unwrap().shift_remove("outputSchema").unwrap();
        schemas.insert(name, schema);
    }
    schemas.into()
}

#[test]
fn the_schemas_are_unchanged() {
    assert_snapshot("schemas_of_other_results", &format!("{:#}", braid::cli::result_schemas()));
    assert_snapshot("schema_of_a_strand", include_str!("../../spec/strand.schema.json"));
}

#[test]
fn the_resources_are_unchanged() {
    let project = project_with_sample_file();
    project.run(&["import", "issues.jsonl"]);
    let mut requests = vec![("resources/list", json!({})), ("resources/templates/list", json!({}))];
    for uri in ["braid://skein", "braid://ready", "braid://strand/demo-2"] {
        requests.push(("resources/read", json!({"uri": uri})));
    }

    let results = project.run_mcp(&[], &requests);

    let after_initialize = Value::from(&results[1..]);
    assert_snapshot("resources", &format!("{after_initialize:#}"));
}

#[test]
fn the_help_is_unchanged() {
    let mut all_pages = String::new();
    for page in Project::empty().help_pages() {
        all_pages += &format!("$ {} --help\n{}\n\n", page.command, page.text);
    }

    assert_snapshot("help", &all_pages);
}

/// Runs each line of `script` as the arguments of `braid`. Returns each command with its output and exit code.
fn transcript(project: &Project, script: &str) -> String {
    let mut text = String::new();
    for line in script.trim().lines().map(str::trim) {
        let args = shlex::split(line).unwrap();
        let output = project.braid(&[]).args(args).output().unwrap();

        text += &format!("$ braid {line}\n");
        for stderr_line in String::from_utf8_lossy(&output.stderr).lines() {
            text += &format!("[stderr] {stderr_line}\n");
        }
        text += &String::from_utf8_lossy(&output.stdout);
        if !output.status.success() {
            text += &format!("[exit {}]\n", output.status.code().unwrap());
        }
        text.push('\n');
    }
    text.replace(project.home().to_str().unwrap(), "~")
}

#[test]
fn the_output_of_setting_up_is_unchanged() {
    let script = "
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

    assert_snapshot("transcript_of_setting_up", &transcript(&Project::empty(), script));
}

#[test]
fn the_output_of_everyday_work_is_unchanged() {
    let script = "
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

    assert_snapshot("transcript_of_work", &transcript(&project_with_sample_file(), script));
}

#[test]
fn the_output_of_refusals_is_unchanged() {
    let script = "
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

    assert_snapshot("transcript_of_refusals", &transcript(&project_with_sample_file(), script));
}

/// A strand's *first content* is the Loro update that creates it. Replicas that import the same file must make exactly
/// the same update, even if they run different releases.
#[test]
fn the_first_content_of_a_strand_is_unchanged() {
    const BYTES_PER_LINE: usize = 48;
    let project = project_with_sample_file();
    project.run(&["import", "issues.jsonl"]);
    let strand: Strand = serde_json::from_value(project.run_json(&["show", "demo-2"])).unwrap();

    let update = Document::first_content(&strand, FIRST_GENERATION).unwrap();

    let hex_lines: Vec<_> = update.chunks(BYTES_PER_LINE).map(hex).collect();
    let text = format!("{}\n\n{:#}\n\n{}", strand.to_json(), operations_in(&update), hex_lines.join("\n"));
    assert_exact_snapshot("first_content", &text);
}

/// The operations in a Loro update, as JSON with sorted keys.
fn operations_in(update: &[u8]) -> Value {
    let document = loro::LoroDoc::new();
    document.import(update).unwrap();

    let from_the_start = loro::VersionVector::default();
    let operations = document.export_json_updates_without_peer_compression(&from_the_start, &document.oplog_vv());
    let mut operations = json!(operations.unwrap());
    operations.sort_all_objects();
    operations
}

/// Another implementation checks its keys, frames and encryption against these values.
#[test]
fn the_protocols_test_vectors_are_unchanged() {
    let doc_id = DocId::from_bytes(std::array::from_fn(|index| index as u8));
    let keys = log_keys_of(&doc_id);
    let hello = Hello { relay: Hex([0x33; 16]), challenge: Hex([0x44; 32]), max_entry_bytes: 2 << 20 };

    let skein_header = br#"{"name":"demo","id_prefix":"br","created_at":"2026-07-01T09:00:00.000000Z"}"#;
    let batch = [with_length(b":skein"), with_length(skein_header)].concat();
    let packed = uncompressed_zstd_frame(&batch);
    assert_eq!(zstd::decode_all(&packed[..]).unwrap(), batch);

    let part_id = Hex([0x11; 16]);
    let part_kind = EntryKind::Part { batch: Hex([0x55; 16]), index: 0, last: true };
    let part_nonce = [0x22; 24];
    let part = keys.encrypt(part_id, &part_kind, &packed, part_nonce);
    let generation = 1;
    let slot = 2;
    let claim = encrypt_claim(&keys, &doc_id, "br-a", generation, slot, &[]).unwrap();
    let seal_id = Hex([0x66; 16]);
    let seal_nonce = [0x77; 24];
    let seal = keys.encrypt(seal_id, &EntryKind::Rotated { to: None }, &[], seal_nonce);

    let vectors = [
        ("doc id", doc_id.expose().to_owned()),
        ("access key", hex(&doc_id.derive_key("braid 1 log access"))),
        ("entry key", hex(&doc_id.derive_key("braid 1 entry encryption"))),
        ("address", keys.address.to_string()),
        ("hello", header_line(&wire::encode_frame(&Reply::Hello(hello), &[]))),
        ("open", header_line(&keys.open_frame(&hello, LogPosition::default()))),
        ("a batch of one fact", hex(&batch)),
        ("packed", hex(&packed)),
        ("appended as part 0, the last, of batch 5555…", header_line(&keys.append_frame(&part, None, None))),
        ("its body", hex(&part.body)),
        ("the chain after it", Chain::START.after_entry(part_id, &part.body).to_string()),
        ("the id of the claim on br-a, generation 1, slot 2", claim.id.to_string()),
        ("a rotation with no pointer", header_line(&keys.append_frame(&seal, Some(AppendEffect::Seal), Some(1)))),
        ("its body", hex(&seal.body)),
    ];
    let paragraphs = vectors.map(|(name, value)| format!("{name}:\n{value}\n"));
    assert_exact_snapshot("protocol_vectors", &paragraphs.join("\n"));
}

/// Encodes a key or a value for a batch: its length in four bytes, and then its bytes.
fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

/// Wraps fewer than 256 bytes in a Zstandard frame, uncompressed. The frame is built here so that the test vectors do
/// not depend on the compressor's version.
fn uncompressed_zstd_frame(content: &[u8]) -> Vec<u8> {
    const MAGIC_NUMBER: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
    const SINGLE_SEGMENT: u8 = 0x20;
    const LAST_RAW_BLOCK: u32 = 1;

    let frame_header = [SINGLE_SEGMENT, u8::try_from(content.len()).unwrap()];
    // A block's header is three bytes: three bits of flags, and above them the block's size.
    let block_header = ((content.len() as u32) << 3 | LAST_RAW_BLOCK).to_le_bytes();
    [&MAGIC_NUMBER[..], &frame_header, &block_header[..3], content].concat()
}

/// The line of JSON with which a frame starts.
fn header_line(frame: &[u8]) -> String {
    let line = frame.split(|&byte| byte == b'\n').next().unwrap();
    String::from_utf8_lossy(line).into_owned()
}
