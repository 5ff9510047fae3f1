//! Steps that disturb a machine's link, and that stop a command between two of the relay's replies.
//!
//! A *link* is the runner's TCP proxy between one machine and the relay. It counts as a *reply* the first bytes that
//! the relay sends after the client has sent something.

use cucumber::{given, then, when};
use rustix::process::Signal;

use super::arguments::Optional;
use super::background::{finish_launched_command, launch_command};
use crate::sync::LinkFault;
use crate::system::process;
use crate::system::wait::{pause, with_deadline};
use crate::world::World;

/// No command needs this many replies, so one that gets them is going in circles.
const REPLY_LIMIT: usize = 100;

/// All three sentences cut the machine's connections and end any other fault. Only `offline` refuses new connections.
#[given(regex = r"^([a-z]+)(?: is (offline|online)|'s link is cut)$")]
#[when(regex = r"^([a-z]+)(?: is (offline|online)|'s link is cut)$")]
async fn reset_link(world: &mut World, name: String, state: String) {
    world.switch_to(&name).await;
    let fault = if state == "offline" { LinkFault::Offline } else { LinkFault::None };
    world.relay_mut().reset_link(&name, fault).await;
}

#[given(regex = r"^([a-z]+)'s link (is slow|swallows replies|breaks)(?: once (\d+) bytes have gone up)?$")]
async fn set_link_fault(world: &mut World, name: String, kind: String, bytes_sent: Optional<usize>) {
    world.switch_to(&name).await;
    let bytes_sent = bytes_sent.unwrap_or(0);
    let fault = match kind.as_str() {
        "is slow" => LinkFault::Slow,
        "swallows replies" => LinkFault::DropRepliesAfter(bytes_sent),
        "breaks" => LinkFault::BreakAfter(bytes_sent),
        _ => unreachable!("the step has no other fault"),
    };
    world.link().set_fault(fault);
}

/// This is how the runner stands in for a sandbox: a server that is connected has a network, and a new command has none.
#[given(regex = r"^([a-z]+)'s link takes no new connections$")]
async fn refuse_new_connections(world: &mut World, name: String) {
    world.switch_to(&name).await;
    world.link().set_fault(LinkFault::NoNewConnections);
}

#[given(regex = r"^([a-z]+)'s link goes silent for the connections that it has$")]
#[when(regex = r"^([a-z]+)'s link goes silent for the connections that it has$")]
async fn silence_link(world: &mut World, name: String) {
    world.switch_to(&name).await;
    world.link().state().silence_all();
}

/// The runner cannot set a machine's clock, so the link makes the relay's clock seem an hour ahead instead.
#[given(regex = r"^([a-z]+)'s clock is an hour behind the relay's$")]
async fn put_clock_behind(world: &mut World, name: String) {
    world.switch_to(&name).await;
    world.link().set_fault(LinkFault::RelayClockAhead);
}

#[then(regex = r"^([a-z]+)'s link has had (\d+) connections?$")]
async fn link_has_had_connections(world: &mut World, name: String, expected: usize) {
    world.switch_to(&name).await;
    let state = world.link().state();
    let found = state.traffic.len() - state.uncounted_connections;
    assert_eq!(found, expected);
}

/// Later counts of the link's connections leave out those that it has had so far.
#[given(regex = r"^([a-z]+)'s connections are counted from now$")]
async fn start_counting_connections(world: &mut World, name: String) {
    world.switch_to(&name).await;
    let mut state = world.link().state();
    state.uncounted_connections = state.traffic.len();
}

#[when(regex = r"^([a-z]+) starts `([^`]+)`, and reply (\d+) is held back$")]
async fn start_and_hold_reply(world: &mut World, name: String, line: String, reply_number: usize) {
    launch_with_held_reply(world, &name, &line, reply_number).await;
    await_hold_or_exit(world).await;
}

/// Suspends the command that is waiting for a held reply, as Ctrl-Z would. The link then stops holding replies, so that
/// other commands on that machine can use it.
#[when("the held command is suspended")]
fn suspend_held_command(world: &mut World) {
    let command = world.background_command.as_ref().expect("a held command");
    process::send_signal(&command.process, Signal::STOP);
    world.link().set_fault(LinkFault::None);
}

/// Runs a rotation again and again, and kills it while it waits for its first reply, then its second, and so on. This
/// stops when a run ends by itself, or when a killed run has written the new doc id.
#[when(regex = r"^([a-z]+) runs `([^`]+)` until the doc id changes, killed one reply later each time$")]
async fn kill_at_each_reply(world: &mut World, name: String, line: String) {
    let doc_id_count_before = world.secrets.doc_ids.len();
    for reply_number in 1..REPLY_LIMIT {
        launch_with_held_reply(world, &name, &line, reply_number).await;
        if await_hold_or_exit(world).await == CommandState::Exited {
            finish_launched_command(world).await;
            return;
        }

        let mut command = world.background_command.take().unwrap();
        command.process.kill().await.unwrap();
        world.relay_mut().reset_link(&name, LinkFault::None).await;

        world.learn_doc_ids();
        if world.secrets.doc_ids.len() > doc_id_count_before {
            return;
        }
    }
    panic!("it never finishes");
}

/// Makes the log grow between any two of the command's requests. While each reply is held back, the runner's own client
/// of the relay (the *bare client*) appends an entry.
#[when(regex = r"^([a-z]+) runs `([^`]+)`, and a bare client appends before every reply$")]
async fn append_before_each_reply(world: &mut World, name: String, line: String) {
    let mut client = world.connect_bare_client().await;
    client.open_log().await;

    launch_with_held_reply(world, &name, &line, 1).await;
    for next_reply_number in 2..REPLY_LIMIT {
        if await_hold_or_exit(world).await == CommandState::Exited {
            finish_launched_command(world).await;
            return;
        }
        client.append_unencrypted(b"noise").await;
        world.link().set_fault(LinkFault::HoldReply(next_reply_number));
    }
    panic!("it never finishes");
}

/// Starts a command on the named machine, with its link set to hold back the reply of this number, counted from 1.
async fn launch_with_held_reply(world: &mut World, name: &str, line: &str, reply_number: usize) {
    world.switch_to(name).await;
    world.relay_mut().reset_link(name, LinkFault::HoldReply(reply_number)).await;
    launch_command(world, line.to_owned());
}

/// What has become of a command whose link is set to hold back a reply.
#[derive(PartialEq)]
enum CommandState {
    /// It is waiting for that reply.
    Held,
    /// It ended without needing that reply.
    Exited,
}

/// Waits until the link is holding back a reply from the launched command, or until that command has exited.
async fn await_hold_or_exit(world: &mut World) -> CommandState {
    with_deadline("the reply", async {
        loop {
            let command = world.background_command.as_mut().unwrap();
            if !process::is_running(&mut command.process) {
                return CommandState::Exited;
            }
            if world.link().state().is_holding_reply() {
                return CommandState::Held;
            }
            pause().await;
        }
    })
    .await
}
