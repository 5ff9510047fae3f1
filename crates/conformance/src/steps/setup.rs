//! Steps that build a start state: skeins, strands, files, variables and servers.

use std::fs;

use cucumber::{gherkin::Step, given, when};
use serde_json::{Value, json};

use crate::{
    machine::Machine,
    mcp::LEGACY,
    outcome::Outcome,
    placeholders::{items, numbered},
    world::World,
};

/// When the strands of a start state were made, unless they say otherwise.
const LONG_AGO: &str = "2020-01-01T00:00:00Z";

#[given("a skein")]
async fn a_skein(world: &mut World) {
    world.succeed("braid init --name demo --sync-server ${sync_server}").await;
    assert!(!world.secrets.0.is_empty(), "init wrote no doc id");
}

#[given("a skein with the strands:")]
async fn a_skein_with_strands(world: &mut World, step: &Step) {
    a_skein(world).await;
    the_strands(world, step).await;
}

#[given("the strands:")]
async fn the_strands(world: &mut World, step: &Step) {
    let rows = &step.table.as_ref().expect("a table").rows;
    let strand = |row: &Vec<String>| {
        let cells = rows[0].iter().zip(row).filter(|(_, cell)| !cell.is_empty());
        Value::from_iter(cells.map(|(key, cell)| (key, world.text(cell))))
    };
    let strands = rows[1..].iter().map(strand).collect();
    import(world, strands).await;
}

#[given(regex = r"^(\d+) strands like (.+)$")]
async fn many_strands(world: &mut World, step: &Step, count: usize, template: String) {
    let lines = numbered(count, &format!("{}\n", world.json(&template, step)));
    let strands = lines.lines().map(|line| line.parse().unwrap()).collect();
    import(world, strands).await;
}

async fn import(world: &mut World, strands: Vec<Value>) {
    world.outcome();
    let lines: String = strands.iter().map(|s| format!("{}\n", record(s))).collect();
    fs::write(world.machine().path("~/start.jsonl"), lines).unwrap();
    world.succeed("braid import ${home}/start.jsonl").await;
}

/// A whole record from a few fields, each given as text.
fn record(fields: &Value) -> Value {
    let mut record = json!({
        "title": "Untitled", "status": "open", "priority": 2, "issue_type": "task",
        "created_at": LONG_AGO, "created_by": "founder", "updated_at": LONG_AGO,
    });
    for (key, value) in fields.as_object().unwrap() {
        let text = value.as_str().expect("a field as text");
        match key.as_str() {
            "priority" => record[key] = text.parse().unwrap(),
            "labels" => record[key] = items(text).into(),
            "comment" => {
                record["comments"]["c-00000001"] = json!({
                    "id": "c-00000001", "author": "founder", "created_at": LONG_AGO, "text": text,
                });
            }
            "depends on" => {
                for edge in items(text) {
                    let (kind, target) = edge.split_once(':').unwrap_or(("blocks", edge));
                    record["dependencies"][format!("{target}:{kind}")] = json!({
                        "depends_on_id": target, "type": kind,
                        "created_at": LONG_AGO, "created_by": "founder",
                    });
                }
            }
            _ => record[key] = text.into(),
        }
    }
    record
}

#[given(regex = r#"(?s)^the (UTF-16LE |UTF-16BE |)file "([^"]+)" holds(.+)$"#)]
fn a_file(world: &mut World, step: &Step, encoding: String, name: String, content: String) {
    let text = world.strings(&content, step).concat();
    let marked = || [0xFEFF].into_iter().chain(text.encode_utf16());
    let bytes = match encoding.trim() {
        "UTF-16LE" => marked().flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE" => marked().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    };
    let path = world.machine().path(&name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

#[given(regex = r#"^the variable (\w+) is (unset|".*")$"#)]
fn a_variable(world: &mut World, step: &Step, name: String, value: String) {
    let value = (value != "unset").then(|| world.strings(&value, step).concat());
    world.machine_mut().variables.insert(name, value);
}

#[given(regex = r#"^the working directory is "([^"]+)"$"#)]
fn a_working_directory(world: &mut World, name: String) {
    let machine = world.machine_mut();
    machine.working_directory = machine.path(&name);
    fs::create_dir_all(&machine.working_directory).unwrap();
}

#[given("another machine")]
fn another_machine(world: &mut World) {
    world.current = world.machines.len();
    world.machines.push(Machine::default());
}

#[given(regex = r"^a server started as `braid mcp ?([^`]*)`(?:, speaking (\S+))?$")]
#[when(regex = r"^I start `braid mcp ?([^`]*)`(?:, speaking (\S+))?$")]
async fn a_server(world: &mut World, flags: String, revision: String) {
    world.outcome();
    let revision = if revision.is_empty() { LEGACY } else { &revision };
    let opening = world.start_server(&flags, revision).await;
    world.conclude(Outcome::of_request(opening));
}
