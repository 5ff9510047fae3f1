//! Steps for named machines that share a skein. A step that names one machine makes it the current one.

use std::fs;

use cucumber::{gherkin::Step, given, then, when};
use serde_json::json;

use crate::{
    invariants::exported_records,
    link::Fault,
    machine::{self, in_time, pause},
    mcp::LEGACY,
    outcome::Status,
    pattern::matches,
    placeholders::names,
    world::World,
};

#[given(regex = r"^I am (\w+)$")]
async fn i_am(world: &mut World, name: String) {
    world.visit(&name).await;
}

#[given(regex = r"^([a-z]+) has a skein$")]
async fn has_a_skein(world: &mut World, name: String) {
    world.visit(&name).await;
    world.succeed("braid init --name demo --sync-server ${link}").await;
}

/// Goes on only once `config` has shown that no default server takes the place of the one removed.
#[given(regex = r"^([a-z]+) has a local skein$")]
async fn has_a_local_skein(world: &mut World, name: String) {
    world.visit(&name).await;
    world.succeed("braid init --name demo --sync-server ${sync_server}").await;
    let config = world.text("${file:.braid.toml}");
    let lines = config.split_inclusive('\n').filter(|line| !line.starts_with("sync_server"));
    fs::write(world.machine().path(".braid.toml"), lines.collect::<String>()).unwrap();
    world.succeed("braid config --json").await;
    assert!(world.last.result.get("sync_server").is_none(), "there is a default sync server");
}

#[given(regex = r"^([a-z]+) has joined$")]
#[when(regex = r"^([a-z]+) has joined$")]
async fn has_joined(world: &mut World, name: String) {
    world.visit(&name).await;
    world.succeed("braid init --join ${doc_id} --sync-server ${link}").await;
}

/// The copy has the other's files, but its own link.
#[given(regex = r"^([a-z]+) is a copy of ([a-z]+)$")]
async fn is_a_copy(world: &mut World, name: String, original: String) {
    world.visit(&original).await;
    let (home, config, link) = (world.machine().home.clone(), world.text("${file:.braid.toml}"), world.link().url());
    world.visit(&name).await;
    machine::copy_folder(&home, &world.machine().home).await;
    fs::write(world.machine().path(".braid.toml"), config.replace(&link, &world.link().url())).unwrap();
}

#[given(regex = r"^([a-z]+) has run `([^`]+)`$")]
#[when(regex = r"^([a-z]+) runs `([^`]+)`$")]
async fn runs(world: &mut World, step: &Step, name: String, line: String) {
    world.visit(&name).await;
    world.prepare(step).await;
    world.run_line(&line).await;
}

#[given(regex = r"^([a-z]+) has a server that is in sync$")]
async fn has_a_server(world: &mut World, name: String) {
    world.visit(&name).await;
    world.start_server("--enable-destructive", LEGACY).await;
    world.await_resource("braid://skein", &json!({"connection": {"online": true, "in_sync": true}})).await;
}

#[given("the server is killed")]
#[when("the server is killed")]
async fn server_is_killed(world: &mut World) {
    world.stop_server().await;
}

/// Each goes online and syncs, in order and then back again.
#[when(regex = r"^([a-z, ]+) meet$")]
async fn meet(world: &mut World, list: String) {
    let names = names(&list);
    for name in names.iter().chain(names.iter().rev().skip(1)) {
        world.visit(name).await;
        world.relays[0].relink(name, Fault::None).await;
        world.succeed("braid sync").await;
    }
    same_export(world, list).await;
}

#[then(regex = r"^([a-z, ]+) have the same export$")]
async fn same_export(world: &mut World, list: String) {
    let mut exports = Vec::new();
    for name in names(&list) {
        world.visit(&name).await;
        exports.push(world.export().await);
    }
    assert!(exports.iter().all(|export| *export == exports[0]), "they differ:\n{}", exports.join("\n"));
}

/// Syncs until that succeeds and, if a strand is named, until it fits.
#[then(regex = r#"^in time ([a-z]+) has (?:synced|strand "([^"]+)" with (.+))$"#)]
async fn in_time_has(world: &mut World, step: &Step, name: String, id: String, pattern: String) {
    world.visit(&name).await;
    in_time("that", async {
        loop {
            world.run_line("braid sync").await;
            world.expect_failure(&[Status::Success, Status::Exit(1)]);
            if world.last.status == Status::Success {
                let records = exported_records(&world.export().await);
                if id.is_empty() || records.iter().any(|r| r["id"] == id && matches(r, &world.json(&pattern, step))) {
                    return;
                }
            }
            pause().await;
        }
    })
    .await;
}

#[then(regex = r#"^"([^"]+)" is in the export or in "([^"]+)"(, unless it failed|)$"#)]
async fn is_somewhere(world: &mut World, text: String, file: String, unless: String) {
    world.outcome();
    let kept = world.export().await + &fs::read_to_string(world.machine().path(&file)).unwrap_or_default();
    assert!(kept.contains(&text) || (world.excused && !unless.is_empty()), "it is in neither");
}
