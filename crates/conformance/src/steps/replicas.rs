//! Steps for named machines that share a skein.

use std::fs;

use cucumber::gherkin::Step;
use cucumber::{given, then, when};
use rustix::process::Signal;
use serde_json::json;

use super::arguments::Optional;
use crate::checks::pattern::matches;
use crate::outcome::Status;
use crate::sync::LinkFault;
use crate::system::files::replace_with_copy;
use crate::system::wait::{pause, with_deadline};
use crate::text::machine_names;
use crate::world::World;

const CONFIG_FILE: &str = ".braid.toml";

#[given(regex = r"^I am (\w+)$")]
async fn switch_machine(world: &mut World, name: String) {
    world.switch_to(&name).await;
}

#[given(regex = r"^([a-z]+) has a skein$")]
async fn create_synced_skein(world: &mut World, name: String) {
    world.switch_to(&name).await;
    world.run_successfully("braid init --name demo --sync-server ${link}").await;
}

/// Makes a skein with no sync server.
///
/// An implementation may default to a public server, which the suite must never contact. So this gives `init` an
/// address that refuses connections, and then removes it from the configuration. Last, it checks with `braid config`
/// that no default has taken its place.
#[given(regex = r"^([a-z]+) has a local skein$")]
async fn create_local_skein(world: &mut World, name: String) {
    world.switch_to(&name).await;
    world.run_successfully("braid init --name demo --sync-server ${sync_server}").await;

    let config_path = world.machine().path(CONFIG_FILE);
    let config = fs::read_to_string(&config_path).unwrap();
    let without_server: String = config.split_inclusive('\n').filter(|line| !line.starts_with("sync_server")).collect();
    fs::write(config_path, without_server).unwrap();

    world.run_successfully("braid config --json").await;
    assert!(world.last.result.get("sync_server").is_none(), "there is a default sync server");
}

#[given(regex = r"^([a-z]+) has joined$")]
#[when(regex = r"^([a-z]+) has joined$")]
async fn join_skein(world: &mut World, name: String) {
    world.switch_to(&name).await;
    world.run_successfully("braid init --join ${doc_id} --sync-server ${link}").await;
}

/// Gives the machine `copy` the home folder and configuration of `original`. Each machine reaches the relay through a
/// proxy of its own (its *link*), so the URL in the configuration is replaced.
#[given(regex = r"^([a-z]+) is a copy of ([a-z]+)$")]
async fn copy_machine(world: &mut World, copy: String, original: String) {
    world.switch_to(&original).await;
    let original_home = world.machine().home.clone();
    let original_config = fs::read_to_string(world.machine().path(CONFIG_FILE)).unwrap();
    let original_url = world.link().url();

    world.switch_to(&copy).await;
    replace_with_copy(&original_home, &world.machine().home).await;
    let config = original_config.replace(&original_url, &world.link().url());
    fs::write(world.machine().path(CONFIG_FILE), config).unwrap();

    // A git remote that only a file names is not used.
    if world.is_over_git {
        let url = world.link().url();
        world.machine_mut().set_variable("BRAID_SYNC_URL", &url);
    }
}

#[given(regex = r"^([a-z]+) has run `([^`]+)`$")]
#[when(regex = r"^([a-z]+) runs `([^`]+)`$")]
async fn run_on_machine(world: &mut World, step: &Step, name: String, line: String) {
    world.switch_to(&name).await;
    world.begin_action(step).await;
    world.run_line(&line).await;
}

#[given(regex = r"^([a-z]+) has a server that is in sync$")]
async fn start_server_and_await_sync(world: &mut World, name: String) {
    world.switch_to(&name).await;
    world.start_default_server().await;
    let in_sync = json!({"connection": {"online": true, "in_sync": true}});
    world.read_resource_until("braid://skein", &in_sync).await;
}

#[given("the server is killed")]
#[when("the server is killed")]
async fn kill_server(world: &mut World) {
    world.stop_server().await;
}

/// Stops the server as Ctrl-Z would, or lets it go on.
#[when(regex = r"^the server is (suspended|resumed)$")]
async fn suspend_or_resume_server(world: &mut World, action: String) {
    let signal = if action == "suspended" { Signal::STOP } else { Signal::CONT };
    world.server().await.signal(signal);
}

/// Brings each machine online and syncs it, in the order given and then back again, so that all have every change.
/// Their exports must then be equal.
#[when(regex = r"^([a-z, ]+) meet$")]
async fn sync_all(world: &mut World, list: String) {
    let names = machine_names(&list);
    let way_back = names.iter().rev().skip(1);
    for name in names.iter().chain(way_back) {
        world.switch_to(name).await;
        world.relay_mut().reset_link(name, LinkFault::None).await;
        world.run_successfully("braid sync").await;
    }
    exports_are_equal(world, list).await;
}

#[then(regex = r"^([a-z, ]+) have the same export$")]
async fn exports_are_equal(world: &mut World, list: String) {
    let mut exports = Vec::new();
    for name in machine_names(&list) {
        world.switch_to(&name).await;
        exports.push(world.export().await);
    }
    let are_equal = exports.iter().all(|export| *export == exports[0]);
    assert!(are_equal, "they differ:\n{}", exports.join("\n"));
}

/// Runs `braid sync` until it succeeds and, if a strand is named, until that strand matches the pattern.
#[then(regex = r#"^in time ([a-z]+) has (?:synced|strand "([^"]+)" with (.+))$"#)]
async fn sync_until_caught_up(world: &mut World, step: &Step, name: String, id: Optional<String>, pattern: String) {
    world.switch_to(&name).await;
    with_deadline("that", async {
        loop {
            sync_until_success(world).await;
            let records = world.exported_records().await;
            let Some(id) = id.text() else {
                return;
            };

            let pattern = world.expand_json(&pattern, step);
            if records.iter().any(|record| record["id"] == id && matches(record, &pattern)) {
                return;
            }
            pause().await;
        }
    })
    .await;
}

async fn sync_until_success(world: &mut World) {
    loop {
        world.run_line("braid sync").await;
        world.accept_status(&[Status::Success, Status::Exit(1)]);
        if world.last.status == Status::Success {
            return;
        }
        pause().await;
    }
}

/// Checks that a write was not lost: its text is in the export, or in a file such as a rotation's stragglers.
///
/// With `, unless it failed`, the step also passes if the action before the last `it may fail` step did fail.
#[then(regex = r#"^"([^"]+)" is in the export or in "([^"]+)"(, unless it failed|)$"#)]
async fn text_is_kept(world: &mut World, text: String, file: String, unless_it_failed: Optional<String>) {
    world.assert_no_unexpected_failure();
    let export = world.export().await;
    let file_text = fs::read_to_string(world.machine().path(&file)).unwrap_or_default();

    let is_kept = export.contains(&text) || file_text.contains(&text);
    let is_excused = unless_it_failed.is_given() && world.has_failed_as_allowed;
    assert!(is_kept || is_excused, "it is in neither");
}
