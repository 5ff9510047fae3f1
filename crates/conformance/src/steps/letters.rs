//! Steps in which the bare node sends and reads letters, sound and flawed.
//!
//! The *bare node* is a node that the runner plays, so that it can send what no braid would. A *letter* is a message
//! from one node to another. Its kind is `request`, `answer` or `state`. A state holds the sender's roster and offers.

use cucumber::gherkin::Step;
use cucumber::{given, then, when};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::arguments::{Optional, as_list};
use crate::checks::pattern::{ExtraKeys, assert_matches};
use crate::hex;
use crate::outcome::Outcome;
use crate::sharing::{BareNode, LetterFlaw, OfferFlaw, assert_offer_sound, make_offer, signed};
use crate::text::list_items;
use crate::world::World;

const REQUEST_ID_SIZE: usize = 10;

fn bare_node(world: &mut World) -> &mut BareNode {
    world.assert_no_unexpected_failure();
    world.bare_node.as_mut().expect("a bare node")
}

fn hours_from_now(hours: i64) -> Value {
    let time = Timestamp::now() + SignedDuration::from_hours(hours);
    time.to_string().into()
}

/// Makes a bare node whose peer is the named machine's node, and defines `${card:bare}`. For `contact of`, that machine
/// also adds the bare node as a contact.
#[given(regex = r"^a bare node that is a (contact of|stranger to) ([a-z]+)$")]
async fn add_bare_node(world: &mut World, relation: String, name: String) {
    world.switch_to(&name).await;
    let peer_card = &world.remembered[&format!("card:{name}")];
    let node = BareNode::connect(world.relay(), peer_card).await;
    world.remember("card:bare", node.card());
    world.bare_node = Some(node);

    if relation == "contact of" {
        world.run_successfully("braid contact add bare ${card:bare}").await;
    }
}

/// Sends requests, each with a new id, and defines `${request}` as the last id.
///
/// `flaw` is empty, or names a wrong date, a wrong account or a `LetterFlaw`.
#[when(regex = r"^the bare node requests (\S+)(?: (\d+) times)? with (\{.*\})(?:, (.+))?$")]
async fn send_requests(
    world: &mut World,
    step: &Step,
    capability: String,
    times: Optional<usize>,
    arguments: String,
    flaw: String,
) {
    let mut letter = json!({
        "kind": "request",
        "capability": world.capability_id(&capability),
        "arguments": world.expand_json(&arguments, step),
        "at": hours_from_now(0),
    });
    let mut letter_flaw = LetterFlaw::None;
    match flaw.as_str() {
        "dated 25 hours ago" => letter["at"] = hours_from_now(-25),
        "dated 25 hours ahead" => letter["at"] = hours_from_now(25),
        "in bob's name" => letter["account"] = world.expand("${account:bob}").into(),
        other => letter_flaw = other.parse().unwrap(),
    }

    for _ in 0..times.unwrap_or(1) {
        let id = format!("req-{}", hex::random::<REQUEST_ID_SIZE>());
        letter["id"] = id.as_str().into();
        bare_node(world).send(letter.clone(), letter_flaw).await;
        world.remember("request", id);
    }
}

/// Replays an old letter, perhaps with other arguments.
#[when(regex = r"^the bare node repeats its first (request|state)(?: with (.+))?$")]
async fn repeat_letter(world: &mut World, step: &Step, kind: String, arguments: Optional<String>) {
    let sent = &bare_node(world).sent;
    let mut letter = sent.iter().find(|letter| letter["kind"] == kind).expect("such a letter").clone();
    if let Some(arguments) = arguments.text() {
        letter["arguments"] = world.expand_json(arguments, step);
    }
    bare_node(world).send(letter, LetterFlaw::None).await;
}

/// Sends a state with an offer for each name, and defines `${cap:NAME}` for each.
///
/// A flaw that begins `the last` spoils the last offer. Any other spoils the letter.
#[given(regex = r#"^the bare node offers "([^"]*)"(?:, (.+))?$"#)]
#[when(regex = r#"^the bare node offers "([^"]*)"(?:, (.+))?$"#)]
async fn send_offers(world: &mut World, tool_names: String, flaw: String) {
    let mut last_offer_flaw = OfferFlaw::None;
    let mut letter_flaw = LetterFlaw::None;
    match flaw.strip_prefix("the last ") {
        Some(words) => last_offer_flaw = words.parse().unwrap(),
        None => letter_flaw = flaw.parse().unwrap(),
    }

    let tool_names = list_items(&tool_names);
    let mut offers = Vec::new();
    for name in &tool_names {
        let is_last = tool_names.last() == Some(name);
        let offer_flaw = if is_last { last_offer_flaw } else { OfferFlaw::None };
        let offer = make_offer(bare_node(world), name, offer_flaw);
        world.remember(format!("cap:{name}"), offer["manifest"]["id"].as_str().unwrap());
        offers.push(offer);
    }

    let node = bare_node(world);
    // Each state needs a higher version than the one before, so the version counts all the letters sent.
    let version = node.sent.len() + 1;
    let state = json!({"kind": "state", "version": version, "roster": node.roster, "offers": offers});
    node.send(state, letter_flaw).await;
}

/// Answers the last request.
#[when(regex = r#"^the bare node answers "([^"]+)"(?:, (.+))?$"#)]
async fn send_answer(world: &mut World, text: String, flaw: LetterFlaw) {
    let result = json!({"content": [{"type": "text", "text": text}]});
    let letter = json!({"kind": "answer", "id": world.expand("${request}"), "status": "done", "result": result});
    bare_node(world).send(letter, flaw).await;
}

/// Waits for the request or the answer whose id is `${request}`, and matches it against the pattern. An answer that
/// only says `pending` is skipped.
#[then(regex = r"^the bare node gets the (request|answer) (.+)$")]
async fn receive_letter(world: &mut World, step: &Step, kind: String, pattern: String) {
    let request_id = world.expand("${request}");
    let pattern = world.expand_json(&pattern, step);

    let is_wanted =
        |letter: &Value| letter["kind"] == kind && letter["id"] == request_id && letter["status"] != "pending";
    let letter = bare_node(world).receive(is_wanted).await;
    assert_matches(&letter, &pattern, ExtraKeys::Allowed);
}

/// Waits for the next state that has offers, and checks the signatures of its roster and of each offer. That state
/// becomes the result, for later steps to judge.
#[then("the bare node gets sound offers")]
async fn receive_offers(world: &mut World) {
    let node = bare_node(world);
    let state = node.receive(|letter| letter["offers"].get(0).is_some()).await;
    signed::assert_signed("roster", &state["roster"], &node.peer_account_id);
    for offered in as_list(&state["offers"]) {
        assert_offer_sound(node, offered);
    }

    world.secrets.assert_absent("a letter", &state.to_string());
    world.record(Outcome::of_json(state));
}
