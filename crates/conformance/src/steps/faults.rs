//! Steps that disturb a machine's link, and that stop a command between two of the relay's replies.

use cucumber::{given, then, when};
use rustix::process::Signal;

use super::background::{launch, release};
use crate::{
    bare_client::BareClient,
    link::Fault,
    machine::{self, in_time, pause},
    world::World,
};

#[given(regex = r"^([a-z]+)(?: is (offline|online)|'s link is cut)$")]
#[when(regex = r"^([a-z]+)(?: is (offline|online)|'s link is cut)$")]
async fn relink(world: &mut World, name: String, state: String) {
    world.visit(&name).await;
    world.relays[0].relink(&name, if state == "offline" { Fault::Refuse } else { Fault::None }).await;
}

#[given(regex = r"^([a-z]+)'s link (is slow|swallows replies|breaks)(?: once (\d+) bytes have gone up)?$")]
async fn fault(world: &mut World, name: String, kind: String, bytes: String) {
    world.visit(&name).await;
    let bytes = bytes.parse().unwrap_or(0);
    world.link().state().fault = match kind.as_str() {
        "is slow" => Fault::Slow,
        "breaks" => Fault::Break(bytes),
        _ => Fault::Swallow(bytes),
    };
}

#[given(regex = r"^([a-z]+)'s link goes silent for the connections that it has$")]
#[when(regex = r"^([a-z]+)'s link goes silent for the connections that it has$")]
async fn goes_silent(world: &mut World, name: String) {
    world.visit(&name).await;
    world.link().state().silence();
}

#[when(regex = r"^([a-z]+)'s link goes silent for all but its newest connection$")]
async fn goes_partly_silent(world: &mut World, name: String) {
    world.visit(&name).await;
    world.link().state().silence_all_but_newest();
}

#[given(regex = r"^([a-z]+)'s clock is an hour behind the relay's$")]
async fn clock_is_behind(world: &mut World, name: String) {
    world.visit(&name).await;
    world.link().state().fault = Fault::Late;
}

/// As by Ctrl-Z. Its machine's link then works again, for other commands.
#[when("the held command is suspended")]
fn suspend(world: &mut World) {
    machine::signal(&world.held.as_ref().expect("a held command").child, Signal::STOP);
    world.link().state().fault = Fault::None;
}

#[then(regex = r"^([a-z]+)'s link has had (\d+) connections?$")]
async fn connections(world: &mut World, name: String, count: usize) {
    world.visit(&name).await;
    assert_eq!(world.link().state().traffic.len(), count);
}

#[when(regex = r"^([a-z]+) starts `([^`]+)`, and reply (\d+) is held back$")]
async fn hold(world: &mut World, name: String, line: String, reply: usize) {
    world.visit(&name).await;
    world.relays[0].relink(&name, Fault::Hold(reply)).await;
    launch(world, line);
    is_held(world).await;
}

/// Waits until the held command's reply is held back, or else it has ended.
async fn is_held(world: &mut World) -> bool {
    in_time("the reply", async {
        while world.held.as_mut().unwrap().child.try_wait().unwrap().is_none() {
            if world.link().state().is_holding() {
                return true;
            }
            pause().await;
        }
        false
    })
    .await
}

#[when(regex = r"^([a-z]+) runs `([^`]+)` until the doc id changes, killed one reply later each time$")]
async fn crash_everywhere(world: &mut World, name: String, line: String) {
    let known = world.secrets.0.len();
    for reply in 1..100 {
        hold(world, name.clone(), line.clone(), reply).await;
        if !is_held(world).await {
            return release(world).await;
        }
        world.held.take().unwrap().child.kill().await.unwrap();
        world.relays[0].relink(&name, Fault::None).await;
        world.learn_doc_ids();
        if world.secrets.0.len() > known {
            return;
        }
    }
    panic!("it never finishes");
}

#[when(regex = r"^([a-z]+) runs `([^`]+)`, and a bare client appends before every reply$")]
async fn keep_appending(world: &mut World, name: String, line: String) {
    let mut client = BareClient::connect(&world.relays[0], &world.secrets.0[0]).await;
    client.open(&client.access_key()).await;
    hold(world, name, line, 1).await;
    for reply in 2..100 {
        if !is_held(world).await {
            return release(world).await;
        }
        client.append(None, b"noise", None).await;
        world.link().state().fault = Fault::Hold(reply);
    }
    panic!("it never finishes");
}
