//! Steps that make, link, run and question nodes.

use std::fs;
use std::time::Duration;

use cucumber::gherkin::Step;
use cucumber::{given, then, when};
use rustix::process::Signal;
use serde_json::Value;

use super::arguments::{Optional, Timing, as_list, sorted_items};
use crate::checks::secrets::assert_unseen;
use crate::outcome::Outcome;
use crate::sharing::{Node, signed};
use crate::system::files::{files_under, permission_bits};
use crate::system::wait::DEADLINE;
use crate::text::machine_names;
use crate::world::World;

/// How long a command that is killed later each time is first allowed to run.
const FIRST_TIME_LIMIT: Duration = Duration::from_millis(2);
const OWNER_READ_WRITE: u32 = 0o600;

#[given(regex = r"^([a-z]+) has a node( on the other relay|)$")]
async fn add_node(world: &mut World, name: String, on_other_relay: Optional<String>) {
    let relay_url = if on_other_relay.is_given() { "${other_relay}" } else { "${relay}" };
    switch_to_node(world, &name, relay_url).await;
}

/// Switches to a machine, and gives it a node if it has none. Making a node defines the placeholders `${card:NAME}`,
/// `${node:NAME}` and `${account:NAME}`.
async fn switch_to_node(world: &mut World, name: &str, relay_url: &str) {
    world.switch_to(name).await;
    if world.has_node() {
        return;
    }

    world.run_successfully(&format!("braid node init --name {name} --relay {relay_url} --json")).await;
    for key in ["card", "node", "account"] {
        let value = world.last.result[key].as_str().expect(key).to_owned();
        world.remember(format!("{key}:{name}"), value);
    }
    world.nodes.insert(name.to_owned(), Node::default());
}

/// Makes the named machine and each of `contacts` add each other. A machine that has no node is given one.
#[given(regex = r"^([a-z]+) has the contacts? ([a-z, ]+)$")]
async fn add_contacts(world: &mut World, name: String, contacts: String) {
    switch_to_node(world, &name, "${relay}").await;
    for contact in machine_names(&contacts) {
        switch_to_node(world, &contact, "${relay}").await;
        add_contact(world, &name).await;

        world.switch_to(&name).await;
        add_contact(world, &contact).await;
    }
}

async fn add_contact(world: &mut World, contact: &str) {
    world.run_successfully(&format!("braid contact add {contact} ${{card:{contact}}}")).await;
}

/// The second machine's node joins the first one's account.
#[given(regex = r"^([a-z]+) has linked ([a-z]+)$")]
async fn link_node(world: &mut World, owner: String, newcomer: String) {
    switch_to_node(world, &newcomer, "${relay}").await;

    world.switch_to(&owner).await;
    world.run_successfully(&format!("braid node link ${{card:{newcomer}}}")).await;
    let grant = world.last.output.trim_end().to_owned();

    world.switch_to(&newcomer).await;
    world.run_successfully(&format!("braid node join {grant}")).await;
}

#[given(regex = r"^([a-z]+)'s node is running(?: with `([^`]+)`)?$")]
#[when(regex = r"^([a-z]+)'s node is started(?: with `([^`]+)`)?$")]
async fn start_node(world: &mut World, name: String, options: String) {
    world.switch_to(&name).await;
    let words = world.expand_command_line(&format!("braid node run {options}"));
    let command = world.machine().command(&words);
    let node = world.nodes.get_mut(&name).expect("a node");
    node.start(command).await;
}

/// Stops a node. After SIGTERM, its exit is recorded for later steps to judge. After a kill it is not, since the node
/// has no control over that exit.
#[when(regex = r"^([a-z]+)'s node is (killed|sent SIGTERM)$")]
async fn stop_node(world: &mut World, name: String, how: String) {
    world.switch_to(&name).await;
    let node = world.nodes.get_mut(&name).expect("a node");
    if how == "killed" {
        node.stop(Signal::KILL).await;
    } else {
        let output = node.stop(Signal::TERM).await;
        world.record(Outcome::of_process(output));
    }
}

/// Shows that a command does all of its work or none of it.
///
/// The command is run and killed again and again, with a time limit that grows by a quarter, until a run ends by
/// itself. After each kill, the node must have either `count_before` or `count_after` capabilities.
#[when(regex = r"^([a-z]+) runs `([^`]+)`, killed later each time, and has (\d+) or (\d+) capabilities$")]
async fn kill_later_each_time(world: &mut World, name: String, line: String, count_before: usize, count_after: usize) {
    world.switch_to(&name).await;
    let words = world.expand_command_line(&line);

    let mut time_limit = FIRST_TIME_LIMIT;
    while time_limit < DEADLINE {
        let mut child = world.start_process(&words);
        let has_ended = tokio::time::timeout(time_limit, child.wait()).await.is_ok();
        if has_ended {
            let output = child.wait_with_output().await.unwrap();
            world.record_process(&words, output);
            return;
        }
        child.kill().await.unwrap();

        let capabilities = world.query("braid capability list").await;
        let count = as_list(&capabilities).len();
        assert!(count == count_before || count == count_after, "there are {count}");
        time_limit += time_limit / 4;
    }
    panic!("it never finishes");
}

/// Changes one value in `${card:NAME}` or in a file of JSON, and leaves any signature as it was.
#[given(regex = r#"^(?:([a-z]+)'s card|the file "([^"]+)") is altered so that "([^"]+)" is (.+)$"#)]
fn alter_json(world: &mut World, step: &Step, owner: Optional<String>, file: String, pointer: String, value: String) {
    let value = world.expand_json(&value, step);

    if let Some(owner) = owner.text() {
        let placeholder = format!("card:{owner}");
        let mut card = signed::decode_card(&world.remembered[&placeholder]);
        replace_at(&mut card, &pointer, value);
        world.remember(placeholder, signed::encode_card(&card));
    } else {
        let path = world.machine().path(&file);
        let mut contents: Value = fs::read_to_string(&path).unwrap().parse().unwrap();
        replace_at(&mut contents, &pointer, value);
        fs::write(path, contents.to_string()).unwrap();
    }
}

fn replace_at(document: &mut Value, pointer: &str, value: Value) {
    let place = document.pointer_mut(pointer).expect("a value at that place");
    *place = value;
}

#[then(regex = r#"^(in time |)([a-z]+) is offered (?:nothing|"([^"]+)")$"#)]
async fn is_offered(world: &mut World, timing: Timing, name: String, capability_names: String) {
    world.switch_to(&name).await;
    let expected = sorted_items(&capability_names);
    let offers = timing.query(world, "braid offers", |offers| offered_names(offers) == expected).await;
    assert!(offered_names(&offers) == expected, "the offers are {offers}");
}

/// The names in the result of `braid offers`, sorted.
fn offered_names(offers: &Value) -> Vec<&str> {
    let mut names: Vec<_> = as_list(offers).iter().filter_map(|offer| offer["name"].as_str()).collect();
    names.sort_unstable();
    names
}

#[then(regex = r"^([a-z]+)'s files hold none of (.+)$")]
async fn files_hold_none_of(world: &mut World, step: &Step, name: String, quoted_texts: String) {
    world.switch_to(&name).await;
    let texts: Vec<_> = world.expand_strings(&quoted_texts, step).into_iter().map(String::into_bytes).collect();
    assert_unseen(&name, &world.machine().file_contents(), &texts);
}

/// Checks that only the owner can read and write each file under `folder`. Empty files, such as locks, are exempt.
#[then(regex = r#"^only the owner can read what is in "([^"]+)"$"#)]
fn files_are_private(world: &mut World, folder: String) {
    world.assert_no_unexpected_failure();
    let mut files = files_under(&world.machine().path(&folder));
    files.retain(|file| file.metadata().unwrap().len() > 0);
    assert!(!files.is_empty(), "nothing is there");

    for file in files {
        assert_eq!(permission_bits(&file), OWNER_READ_WRITE, "{}", file.display());
    }
}
