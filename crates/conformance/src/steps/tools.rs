//! Steps that judge the running server's `tools/list`. They write braid's tools without the prefix `braid_`.

use cucumber::gherkin::Step;
use cucumber::then;
use serde_json::{Value, json};

use super::arguments::table_rows;
use crate::checks::portability;
use crate::text::list_items;
use crate::world::World;

/// The full names of the tools in a list such as `show, create`.
fn full_tool_names(short_names: &str) -> Vec<String> {
    list_items(short_names).iter().map(|name| format!("braid_{name}")).collect()
}

fn takes_argument(tool: &Value, argument: &str) -> bool {
    tool["inputSchema"]["properties"].get(argument).is_some()
}

#[then(regex = r#"^it serves exactly the (\d+) tools "([^"]+)"$"#)]
async fn serves_exactly(world: &mut World, count: usize, short_names: String) {
    let mut found = world.server().await.tool_names();
    found.sort_unstable();
    let mut expected = full_tool_names(&short_names);
    expected.sort_unstable();

    assert_eq!(found, expected);
    assert_eq!(found.len(), count);
}

/// Checks the tools' definitions against a table. The first column lists tools. Each other column is headed `arguments`
/// or the name of an annotation. An empty cell is not checked.
#[then("the tools declare:")]
async fn tools_declare(world: &mut World, step: &Step) {
    let tools = &world.server().await.tools;
    let (columns, rows) = table_rows(step).split_first().expect("a row of column names");

    for row in rows {
        for name in full_tool_names(&row[0]) {
            let Some(tool) = tools.iter().find(|tool| tool["name"] == name) else {
                panic!("{name} is not served");
            };
            for (column, cell) in columns[1..].iter().zip(&row[1..]) {
                assert_declares(tool, &name, column, cell);
            }
        }
    }
}

/// Checks one cell of the table of `tools_declare`. Under `arguments`, the cell lists arguments that the tool must
/// take. Under an annotation, it is the `true` or `false` that the annotation must have.
fn assert_declares(tool: &Value, name: &str, column: &str, cell: &str) {
    for item in list_items(cell) {
        let is_declared = match column {
            "arguments" => takes_argument(tool, item),
            annotation => tool["annotations"][annotation] == item.parse::<bool>().unwrap(),
        };
        assert!(is_declared, "{name} does not declare {column}: {item}");
    }
}

#[then(regex = r"^no tool takes the argument (\w+)$")]
async fn no_tool_takes(world: &mut World, argument: String) {
    for tool in &world.server().await.tools {
        assert!(!takes_argument(tool, &argument), "{} takes it", tool["name"]);
    }
}

#[then("every tool is portable")]
async fn every_tool_is_portable(world: &mut World) {
    let tools = &world.server().await.tools;
    assert!(!tools.is_empty(), "there are no tools");

    let problems: Vec<_> = tools.iter().flat_map(portability::problems).collect();
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[then(regex = r"^the tool list, less output schemas( and hints)?, is under (\d+) characters$")]
async fn tool_list_is_under(world: &mut World, and_hints: String, limit: usize) {
    let mut tools = world.server().await.tools.clone();
    for tool in tools.iter_mut().filter_map(Value::as_object_mut) {
        tool.remove("outputSchema");
        if !and_hints.is_empty() {
            tool.remove("annotations");
        }
    }
    let size = json!({"tools": tools}).to_string().chars().count();
    assert!(size < limit, "it has {size}");
}

#[then("a second server lists the same tools in the same order")]
async fn tool_list_is_stable(world: &mut World) {
    let first_list = world.server().await.tools.clone();
    world.start_default_server().await;
    let second_list = &world.server().await.tools;
    assert!(first_list == *second_list, "the lists differ");
}
