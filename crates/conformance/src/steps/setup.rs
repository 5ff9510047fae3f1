//! Steps that build a start state: skeins, strands, files, variables and servers.

use std::fs;

use cucumber::gherkin::Step;
use cucumber::{given, when};
use serde_json::{Value, json};

use super::arguments::{Optional, table_rows};
use crate::mcp::messages::LEGACY_REVISION;
use crate::outcome::Outcome;
use crate::system::machine::Machine;
use crate::text::{list_items, numbered_copies};
use crate::world::World;

/// When the strands of a start state were made, unless they say otherwise.
const LONG_AGO: &str = "2020-01-01T00:00:00Z";
/// Who made them.
const FOUNDER: &str = "founder";
const COMMENT_ID: &str = "c-00000001";
const BYTE_ORDER_MARK: char = '\u{feff}';

#[given("a skein")]
async fn create_skein(world: &mut World) {
    world.run_successfully("braid init --name demo --sync-server ${sync_server}").await;
    assert!(!world.secrets.doc_ids.is_empty(), "init wrote no doc id: `.braid.toml` must have the key `doc_id`");
}

#[given("a skein with the strands:")]
async fn create_skein_with_strands(world: &mut World, step: &Step) {
    create_skein(world).await;
    add_strands_from_table(world, step).await;
}

/// The first row names the fields, and each other row is a strand. An empty cell leaves its field at the default.
#[given("the strands:")]
async fn add_strands_from_table(world: &mut World, step: &Step) {
    let (columns, rows) = table_rows(step).split_first().expect("a row of column names");

    let mut records = Vec::new();
    for row in rows {
        let mut record = default_record();
        for (column, cell) in columns.iter().zip(row) {
            if !cell.is_empty() {
                set_field(&mut record, column, &world.expand(cell));
            }
        }
        records.push(record);
    }
    import(world, &records).await;
}

/// The template is an object with the same fields as a table's columns, in which `#` stands for the strand's number.
#[given(regex = r"^(\d+) strands like (.+)$")]
async fn add_numbered_strands(world: &mut World, step: &Step, count: usize, template: String) {
    let template_line = format!("{}\n", world.expand_json(&template, step));

    let mut records = Vec::new();
    for line in numbered_copies(count, &template_line).lines() {
        let fields: Value = line.parse().unwrap();
        let mut record = default_record();
        for (field, value) in fields.as_object().unwrap() {
            set_field(&mut record, field, value.as_str().expect("a field as text"));
        }
        records.push(record);
    }
    import(world, &records).await;
}

/// Adds `records` to the skein, by writing them to a file and running `braid import`.
async fn import(world: &mut World, records: &[Value]) {
    world.assert_no_unexpected_failure();
    let jsonl: String = records.iter().map(|record| format!("{record}\n")).collect();
    fs::write(world.machine().path("~/start.jsonl"), jsonl).unwrap();
    world.run_successfully("braid import ${home}/start.jsonl").await;
}

/// A record with every required field but its id.
fn default_record() -> Value {
    json!({
        "title": "Untitled",
        "status": "open",
        "priority": 2,
        "issue_type": "task",
        "created_at": LONG_AGO,
        "created_by": FOUNDER,
        "updated_at": LONG_AGO,
    })
}

/// Sets a field from its text. `field` is a key of a record, `comment` or `depends on`.
fn set_field(record: &mut Value, field: &str, text: &str) {
    match field {
        "priority" => record[field] = text.parse().unwrap(),
        "labels" => record[field] = list_items(text).into(),
        "comment" => {
            let comment = json!({"id": COMMENT_ID, "author": FOUNDER, "created_at": LONG_AGO, "text": text});
            record["comments"][COMMENT_ID] = comment;
        }
        "depends on" => {
            for edge in list_items(text) {
                add_edge(record, edge);
            }
        }
        _ => record[field] = text.into(),
    }
}

/// Adds a dependency to `record`. `edge` is `TYPE:ID`, or only an id for the type `blocks`.
fn add_edge(record: &mut Value, edge: &str) {
    let (edge_type, target) = edge.split_once(':').unwrap_or(("blocks", edge));
    record["dependencies"][format!("{target}:{edge_type}")] =
        json!({"depends_on_id": target, "type": edge_type, "created_at": LONG_AGO, "created_by": FOUNDER});
}

#[given(regex = r#"(?s)^the (UTF-16LE |UTF-16BE |)file "([^"]+)" holds(.+)$"#)]
fn write_file(world: &mut World, step: &Step, encoding: String, file: String, quoted_text: String) {
    let text = world.expand_strings(&quoted_text, step).concat();
    let bytes = match encoding.trim() {
        "UTF-16LE" => encode_utf16(&text, u16::to_le_bytes),
        "UTF-16BE" => encode_utf16(&text, u16::to_be_bytes),
        _ => text.into_bytes(),
    };

    let path = world.machine().path(&file);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

/// `text` in UTF-16, after a byte order mark.
fn encode_utf16(text: &str, unit_to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("{BYTE_ORDER_MARK}{text}").encode_utf16().flat_map(unit_to_bytes).collect()
}

#[given(regex = r#"^the variable (\w+) is (unset|".*")$"#)]
fn set_variable(world: &mut World, step: &Step, name: String, quoted_value: String) {
    if quoted_value == "unset" {
        world.machine_mut().unset_variable(&name);
        return;
    }
    let value = world.expand_strings(&quoted_value, step).concat();
    world.machine_mut().set_variable(&name, &value);
}

#[given(regex = r#"^the working directory is "([^"]+)"$"#)]
fn set_working_directory(world: &mut World, folder: String) {
    let machine = world.machine_mut();
    machine.working_directory = machine.path(&folder);
    fs::create_dir_all(&machine.working_directory).unwrap();
}

#[given("another machine")]
fn add_machine(world: &mut World) {
    world.add_machine(Machine::default());
}

/// The outcome is the server's reply to the opening request.
#[given(regex = r"^a server started as `braid mcp ?([^`]*)`(?:, speaking (\S+))?$")]
#[when(regex = r"^I start `braid mcp ?([^`]*)`(?:, speaking (\S+))?$")]
async fn start_server(world: &mut World, options: String, revision: Optional<String>) {
    world.assert_no_unexpected_failure();
    world.start_server(&options, revision.text().unwrap_or(LEGACY_REVISION)).await;
    let reply = world.server().await.opening_reply.clone();
    world.record(Outcome::of_request(reply));
}
