//! Steps that start, stop, damage and question relays.

use cucumber::{gherkin::Step, given, then, when};
use regex::Regex;
use rustix::process::Signal;
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::{
    bare_client::BareClient, invariants, machine::in_time, outcome::Outcome, placeholders::noise, relay::Relay,
    world::World,
};

#[given(regex = r"^(?:a|another) relay$")]
async fn a_relay(world: &mut World) {
    let mut relay = Relay::default();
    relay.start().await;
    world.relays.push(relay);
}

#[given(regex = r"^the relay is (killed|started|wiped|backed up|restored)$")]
#[when(regex = r"^the relay is (killed|started|wiped|backed up|restored)$")]
async fn relay_is(world: &mut World, fate: String) {
    let relay = &mut world.relays[0];
    if fate != "started" {
        relay.stop(Signal::KILL).await;
    }
    match fate.as_str() {
        "killed" => return,
        "wiped" => relay.wipe(),
        "backed up" => relay.back_up().await,
        "restored" => relay.restore().await,
        _ => {}
    }
    relay.start().await;
}

#[given(regex = r#"^the relay is restarted with (?:`([^`]+)`|the token "([^"]+)")$"#)]
async fn restarted(world: &mut World, flags: String, token: String) {
    let flags = world.words(&flags);
    let relay = &mut world.relays[0];
    relay.stop(Signal::KILL).await;
    relay.flags = flags;
    relay.host.variables.insert("BRAID_RELAY_TOKEN".into(), Some(token).filter(|token| !token.is_empty()));
    relay.start().await;
}

#[when("the relay is sent SIGTERM")]
async fn terminated(world: &mut World, step: &Step) {
    world.prepare(step).await;
    let exit = world.relays[0].stop(Signal::TERM).await;
    world.conclude(Outcome::of_process(exit));
}

/// The output is the whole HTTP response.
#[when(regex = r#"^I get "(/[^"]*)" from the relay$"#)]
async fn get(world: &mut World, step: &Step, path: String) {
    world.prepare(step).await;
    let address = world.relays[0].address().expect("a running relay");
    let (mut stream, mut output) = (TcpStream::connect(address).await.unwrap(), String::new());
    stream.write_all(format!("GET {path} HTTP/1.0\r\nHost: {address}\r\n\r\n").as_bytes()).await.unwrap();
    in_time("the response", stream.read_to_string(&mut output)).await.unwrap();
    world.secrets.assert_absent("the response", &output);
    world.conclude(Outcome { output, ..Outcome::default() });
}

/// The result is the relay's last answer. As a start state, that must not be a refusal.
#[given(regex = r"^a bare client (.+)$")]
#[when(regex = r"^a bare client (.+)$")]
async fn bare_client(world: &mut World, step: &Step, deed: String) {
    world.prepare(step).await;
    let mut client = BareClient::connect(&world.relays[0], &world.secrets.0[0]).await;
    let result = match deed.as_str() {
        "says nothing" => json!({}),
        "sends a frame that is not JSON" => client.send(b"hello\n".into()).await,
        "opens the log without its key" => client.open(&[7; 32].into()).await,
        "appends without opening the log" => client.append(None, b"noise", None).await,
        _ => {
            let head = client.open(&client.access_key()).await["head"].take();
            match deed.split(' ').collect::<Vec<_>>()[..] {
                ["trims", "the", "log"] => client.request(json!({"type": "trim", "through": head}), &[]).await,
                ["seals", "the", "log", "with", "noise"] => client.append(None, b"noise", Some("seal")).await,
                ["appends", size, "bytes", "of", "noise"] => {
                    client.append(None, noise(size.parse().unwrap()).as_bytes(), None).await
                }
                ["appends", "a", "format", format, "entry", "that", "holds", "nonsense"] => {
                    let (format, batch) = (format.parse::<u8>().unwrap(), "ab".repeat(16));
                    let part = json!({"format": format, "kind": "part", "batch": batch, "index": 0, "last": true});
                    client.append(Some(part), b"nonsense", None).await
                }
                _ => panic!("no such step"),
            }
        }
    };
    assert!(step.ty == cucumber::gherkin::StepType::When || result["type"] != "refused", "{result}");
    world.bare_client = Some(client);
    world.conclude(Outcome { output: result.to_string(), result, ..Outcome::default() });
}

#[then("the relay hangs up")]
async fn hangs_up(world: &mut World) {
    world.bare_client.take().expect("a bare client").await_hangup().await;
}

#[then(regex = r#"^the relay has printed "(.+)"$"#)]
fn has_printed(world: &mut World, regex: String) {
    let printed = world.relays[0].printed("stdout");
    assert!(Regex::new(&regex).unwrap().is_match(&printed), "it printed {printed:?}");
}

#[then(regex = r"^the relay has seen none of (.+)$")]
fn has_not_seen(world: &mut World, step: &Step, texts: String) {
    let texts: Vec<_> = world.strings(&texts, step).into_iter().map(String::into_bytes).collect();
    for relay in &world.relays {
        invariants::assert_unseen("the relay", &relay.traces(), &texts);
    }
}
