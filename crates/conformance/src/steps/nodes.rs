//! Steps that make, link, run and question nodes. A step that names one machine makes it the current one.

use std::{fs, os::unix::fs::PermissionsExt, time::Duration};

use cucumber::{gherkin::Step, given, then, when};
use rustix::process::Signal;
use serde_json::Value;

use crate::{
    invariants, machine,
    node::Node,
    outcome::Outcome,
    placeholders::{items, names},
    signed,
    world::World,
};

#[given(regex = r"^([a-z]+) has a node( on the other relay|)$")]
async fn has_a_node(world: &mut World, name: String, elsewhere: String) {
    world.visit(&name).await;
    if world.has_node() {
        return;
    }
    let relay = world.relays[usize::from(!elsewhere.is_empty())].url();
    world.succeed(&format!("braid node init --name {name} --relay {relay} --json")).await;
    for key in ["card", "node", "account"] {
        world.remembered.insert(format!("{key}:{name}"), world.last.result[key].as_str().expect(key).into());
    }
    world.nodes.insert(name, Node::default());
}

/// Each side adds the other. Whoever has no node gets one.
#[given(regex = r"^([a-z]+) has the contacts? ([a-z, ]+)$")]
async fn has_contacts(world: &mut World, name: String, others: String) {
    has_a_node(world, name.clone(), String::new()).await;
    for other in names(&others) {
        has_a_node(world, other.clone(), String::new()).await;
        world.succeed(&format!("braid contact add {name} ${{card:{name}}}")).await;
        world.visit(&name).await;
        world.succeed(&format!("braid contact add {other} ${{card:{other}}}")).await;
    }
}

#[given(regex = r"^([a-z]+) has linked ([a-z]+)$")]
async fn has_linked(world: &mut World, name: String, other: String) {
    has_a_node(world, other.clone(), String::new()).await;
    world.visit(&name).await;
    world.succeed(&format!("braid node link ${{card:{other}}}")).await;
    let grant = world.last.output.trim_end().to_owned();
    world.visit(&other).await;
    world.succeed(&format!("braid node join {grant}")).await;
}

#[given(regex = r"^([a-z]+)'s node is running(?: with `([^`]+)`)?$")]
#[when(regex = r"^([a-z]+)'s node is started(?: with `([^`]+)`)?$")]
async fn is_running(world: &mut World, name: String, flags: String) {
    world.visit(&name).await;
    let command = world.machine().command(&world.words(&format!("braid node run {flags}")));
    world.nodes.get_mut(&name).expect("a node").start(command).await;
}

#[when(regex = r"^([a-z]+)'s node is (killed|sent SIGTERM)$")]
async fn is_stopped(world: &mut World, name: String, fate: String) {
    world.visit(&name).await;
    let node = world.nodes.get_mut(&name).expect("a node");
    match fate.as_str() {
        "killed" => drop(node.stop(Signal::KILL).await),
        _ => {
            let exit = node.stop(Signal::TERM).await;
            world.conclude(Outcome::of_process(exit));
        }
    }
}

/// Each try lives a quarter longer than the last, until one finishes.
#[when(regex = r"^([a-z]+) runs `([^`]+)`, killed later each time, and has (\d+) or (\d+) capabilities$")]
async fn killed_at_any_time(world: &mut World, name: String, line: String, before: usize, after: usize) {
    world.visit(&name).await;
    let (words, mut life) = (world.words(&line), Duration::from_millis(2));
    loop {
        let mut child = world.machine().command(&words).spawn().expect("the program should start");
        if tokio::time::timeout(life, child.wait()).await.is_ok() {
            return world.conclude_process(&words, child.wait_with_output().await.unwrap());
        }
        child.kill().await.unwrap();
        let count = world.look("braid capability list").await.as_array().expect("a list").len();
        assert!(count == before || count == after, "there are {count}");
        life += life / 4;
        assert!(life < machine::DEADLINE, "it never finishes");
    }
}

/// Changes a card, as `${card:NAME}`, or a file of JSON.
#[given(regex = r#"^(?:([a-z]+)'s card|the file "([^"]+)") is altered so that "([^"]+)" is (.+)$"#)]
fn is_altered(world: &mut World, step: &Step, name: String, file: String, at: String, value: String) {
    let value = world.json(&value, step);
    let altered = |mut object: Value| {
        *object.pointer_mut(&at).expect("a value at that place") = value;
        object
    };
    match world.remembered.get_mut(&format!("card:{name}")) {
        Some(card) => *card = signed::write_card(&altered(signed::read_card(card))),
        None => {
            let path = world.machine().path(&file);
            fs::write(&path, altered(fs::read_to_string(&path).unwrap().parse().unwrap()).to_string()).unwrap();
        }
    }
}

#[then(regex = r#"^(in time |)([a-z]+) is offered (?:nothing|"([^"]+)")$"#)]
async fn is_offered(world: &mut World, wait: String, name: String, list: String) {
    world.visit(&name).await;
    let mut expected = items(&list);
    expected.sort_unstable();
    let holds = |offers: &Value| {
        let mut names: Vec<_> = offers.as_array().expect("a list").iter().filter_map(|o| o["name"].as_str()).collect();
        names.sort_unstable();
        names == expected
    };
    let seen = world.await_look("braid offers", |seen| wait.is_empty() || holds(seen)).await;
    assert!(holds(&seen), "the offers are {seen}");
}

#[then(regex = r"^([a-z]+)'s files hold none of (.+)$")]
async fn files_lack(world: &mut World, step: &Step, name: String, texts: String) {
    world.visit(&name).await;
    let texts: Vec<_> = world.strings(&texts, step).into_iter().map(String::into_bytes).collect();
    invariants::assert_unseen(&name, &world.machine().contents(), &texts);
}

#[then(regex = r#"^only the owner can read what is in "([^"]+)"$"#)]
fn is_private(world: &mut World, folder: String) {
    world.outcome();
    let mut files = machine::files(&world.machine().path(&folder));
    files.retain(|file| file.metadata().unwrap().len() > 0);
    assert!(!files.is_empty(), "nothing is there");
    for file in files {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600, "{}", file.display());
    }
}
