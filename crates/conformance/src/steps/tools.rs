//! Steps that judge the running server's `tools/list`.

use cucumber::{gherkin::Step, then, when};
use serde_json::{Value, json};

use crate::{outcome::Outcome, placeholders::items, portability, world::World};

#[then(regex = r#"^it serves exactly the (\d+) tools "([^"]+)"$"#)]
async fn serves(world: &mut World, count: usize, names: String) {
    let tools = &world.server().await.tools;
    let mut found: Vec<_> = tools.iter().filter_map(|t| t["name"].as_str()).collect();
    let mut expected: Vec<_> = items(&names).iter().map(|n| format!("braid_{n}")).collect();
    found.sort_unstable();
    expected.sort_unstable();
    assert_eq!(found, expected);
    assert_eq!(found.len(), count);
}

/// The first column names tools. The others are `arguments`, or annotations; a blank cell is free.
#[then("the tools declare:")]
async fn declare(world: &mut World, step: &Step) {
    let tools = &world.server().await.tools;
    let rows = &step.table.as_ref().expect("a table").rows;
    for row in &rows[1..] {
        for name in items(&row[0]).iter().map(|name| format!("braid_{name}")) {
            let tool = tools.iter().find(|tool| tool["name"] == name);
            let tool = tool.unwrap_or_else(|| panic!("{name} is not served"));
            for (column, cell) in rows[0].iter().zip(row).skip(1) {
                for item in items(cell) {
                    let declared = match column.as_str() {
                        "arguments" => tool["inputSchema"]["properties"].get(item).is_some(),
                        hint => tool["annotations"][hint] == item.parse::<bool>().unwrap(),
                    };
                    assert!(declared, "{name} does not declare {column}: {item}");
                }
            }
        }
    }
}

#[then(regex = r"^no tool takes the argument (\w+)$")]
async fn no_tool_takes(world: &mut World, name: String) {
    for tool in &world.server().await.tools {
        let taken = tool["inputSchema"]["properties"].get(&name).is_some();
        assert!(!taken, "{} takes it", tool["name"]);
    }
}

#[then("every tool is portable")]
async fn portable(world: &mut World) {
    let tools = &world.server().await.tools;
    assert!(!tools.is_empty(), "there are no tools");
    let problems: Vec<_> = tools.iter().flat_map(portability::problems).collect();
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[then(regex = r"^the tool list, less output schemas, is under (\d+) characters$")]
async fn list_is_small(world: &mut World, limit: usize) {
    let mut tools = world.server().await.tools.clone();
    for tool in tools.iter_mut().filter_map(Value::as_object_mut) {
        tool.remove("outputSchema");
    }
    let size = json!({"tools": tools}).to_string().chars().count();
    assert!(size < limit, "it has {size}");
}

#[then("a second server lists the same tools in the same order")]
async fn list_is_stable(world: &mut World) {
    let first = world.server().await.tools.clone();
    world.stop_server().await;
    assert!(first == world.server().await.tools, "the lists differ");
}

/// Takes the next line that is not a notification. A doc string is sent with its lines joined.
#[when(regex = r"^I get an answer to the line(.+)$")]
async fn answer_to_line(world: &mut World, step: &Step, line: String) {
    let line = world.strings(&line, step).concat().replace('\n', "");
    let server = world.server().await;
    server.send(&line).await;
    let reply = server.receive("an answer", |message| message.get("method").is_none()).await;
    world.conclude(Outcome { reply, ..Outcome::default() });
}
