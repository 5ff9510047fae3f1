//! Steps that start, stop, damage and question relays.
//!
//! The *bare client* is the runner's own client of the relay, which can send what no braid would.

use cucumber::gherkin::{Step, StepType};
use cucumber::{given, then, when};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::arguments::Optional;
use crate::checks::pattern::matches_regex;
use crate::checks::secrets::assert_unseen;
use crate::outcome::Outcome;
use crate::sync::{BareClient, ServerKind, WebProxy};
use crate::system::network::http_get;
use crate::text::noise;
use crate::world::World;

/// A signing key that opens no log.
const WRONG_KEY: [u8; 32] = [7; 32];

#[given(regex = r"^(?:a|another) relay$")]
async fn add_relay(world: &mut World) {
    let kind = if world.is_over_git { ServerKind::Git } else { ServerKind::Relay };
    world.add_relay(kind).await;
}

/// Starts an HTTP proxy that leads to the relay, and defines `${proxy}`.
#[given(regex = r#"^a proxy(?: that wants the credentials "([^"]+)")?$"#)]
async fn add_web_proxy(world: &mut World, credentials: Optional<String>) {
    let relay = world.relay().address().expect("a running relay");
    let proxy = WebProxy::start(relay, credentials.text()).await;
    world.remember("proxy", proxy.address.to_string());
    world.web_proxy = Some(proxy);
}

/// Kills or starts the relay, or works on its data. To wipe, back up or restore the data, it kills the relay first and
/// starts it again afterwards.
#[given(regex = r"^the relay is (killed|started|wiped|backed up|restored)$")]
#[when(regex = r"^the relay is (killed|started|wiped|backed up|restored)$")]
async fn change_relay(world: &mut World, change: String) {
    let relay = world.relay_mut();
    if change != "started" {
        relay.kill().await;
    }
    match change.as_str() {
        "wiped" => relay.wipe(),
        "backed up" => relay.back_up().await,
        "restored" => relay.restore().await,
        _ => {}
    }
    if change != "killed" {
        relay.start().await;
    }
}

/// Restarts the relay with these options or this token. It keeps neither its earlier options nor its earlier token.
#[given(regex = r#"^the relay is restarted with (?:`([^`]+)`|the token "([^"]+)")$"#)]
async fn restart_relay(world: &mut World, options: String, token: Optional<String>) {
    let options = world.expand_command_line(&options);
    let relay = world.relay_mut();
    relay.stop(Signal::KILL).await;

    relay.options = options;
    match token.text() {
        Some(token) => relay.host.set_variable("BRAID_RELAY_TOKEN", token),
        None => relay.host.unset_variable("BRAID_RELAY_TOKEN"),
    }
    relay.start().await;
}

#[when("the relay is sent SIGTERM")]
async fn terminate_relay(world: &mut World, step: &Step) {
    world.begin_action(step).await;
    let output = world.relay_mut().stop(Signal::TERM).await;
    world.record(Outcome::of_process(output));
}

/// The output is the whole HTTP response.
#[when(regex = r#"^I get "(/[^"]*)" from the relay$"#)]
async fn get_from_relay(world: &mut World, step: &Step, path: String) {
    world.begin_action(step).await;
    let address = world.relay().address().expect("a running relay");
    let mut response = String::new();
    http_get(address, &address.to_string(), &path, &mut response).await.unwrap();

    world.secrets.assert_absent("the response", &response);
    world.record(Outcome { output: response, ..Outcome::default() });
}

/// Connects a new bare client, which does `action`. The relay's last answer becomes the result. Only in a `When` step
/// may that answer be a refusal: a `Given` step sets the scene, and must work.
#[given(regex = r"^a bare client (.+)$")]
#[when(regex = r"^a bare client (.+)$")]
async fn bare_client_acts(world: &mut World, step: &Step, action: String) {
    world.begin_action(step).await;
    let mut client = world.connect_bare_client().await;
    let answer = match action.as_str() {
        "says nothing" => json!({}),
        "sends a frame that is not JSON" => client.send_bytes(b"hello\n".into()).await,
        "opens the log without its key" => client.open_log_with_key(&WRONG_KEY.into()).await,
        "appends without opening the log" => client.append_unencrypted(b"noise").await,
        _ => open_log_and_act(&mut client, &action).await,
    };
    if step.ty != StepType::When {
        assert!(answer["type"] != "refused", "{answer}");
    }

    world.bare_client = Some(client);
    world.record(Outcome::of_json(answer));
}

/// Does one of the bare client's actions that need an open log, and returns the relay's answer.
async fn open_log_and_act(client: &mut BareClient, action: &str) -> Value {
    let opened = client.open_log().await;
    let words: Vec<_> = action.split(' ').collect();
    match words.as_slice() {
        ["trims", "the", "log"] => client.request(json!({"type": "trim", "through": opened["head"]}), &[]).await,
        ["seals", "the", "log", "with", "noise"] => client.seal_unencrypted(b"noise").await,
        ["appends", size, "bytes", "of", "noise"] => {
            let body = noise(size.parse().unwrap());
            client.append_unencrypted(body.as_bytes()).await
        }
        ["appends", "a", "format", format, "entry", "that", "holds", "nonsense"] => {
            client.append_batch(format.parse().unwrap(), b"nonsense").await
        }
        _ => panic!("no such step"),
    }
}

#[then("the relay hangs up")]
async fn relay_hangs_up(world: &mut World) {
    let client = world.bare_client.take().expect("a bare client");
    client.await_hangup().await;
}

#[then(regex = r#"^the relay has printed "(.+)"$"#)]
fn relay_has_printed(world: &mut World, regex: String) {
    let stdout = world.relay().stdout();
    assert!(matches_regex(&stdout, &regex), "it printed {stdout:?}");
}

#[then(regex = r"^the relay has seen none of (.+)$")]
fn no_relay_has_seen(world: &mut World, step: &Step, quoted_texts: String) {
    let texts: Vec<_> = world.expand_strings(&quoted_texts, step).into_iter().map(String::into_bytes).collect();
    for relay in &world.relays {
        assert_unseen("the relay", &relay.observable_data(), &texts);
    }
}
