//! Steps in which the bare node sends and reads letters, sound and flawed.

use cucumber::{gherkin::Step, given, then, when};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::{
    bare_node::BareNode,
    outcome::Outcome,
    pattern::{Keys, assert_matches},
    signed::{self, hex},
    world::World,
};

/// The flaws that `BareNode::send` knows, and none.
const LETTER_FLAWS: [&str; 5] =
    ["", "signed with another key", "signed for another log", "altered after signing", "cut short"];

fn bare(world: &mut World) -> &mut BareNode {
    world.outcome();
    world.bare_node.as_mut().expect("a bare node")
}

fn hours_from_now(hours: i64) -> Value {
    (Timestamp::now() + SignedDuration::from_hours(hours)).to_string().into()
}

#[given(regex = r"^a bare node that is a (contact of|stranger to) ([a-z]+)$")]
async fn a_bare_node(world: &mut World, standing: String, name: String) {
    world.visit(&name).await;
    let node = BareNode::meet(&world.relays[0], &world.remembered[&format!("card:{name}")]).await;
    world.remembered.insert("card:bare".into(), node.card());
    world.bare_node = Some(node);
    if standing == "contact of" {
        world.succeed("braid contact add bare ${card:bare}").await;
    }
}

#[when(regex = r"^the bare node requests (\S+)(?: (\d+) times)? with (\{.*\})(?:, (.+))?$")]
async fn requests(world: &mut World, step: &Step, name: String, times: String, arguments: String, flaw: String) {
    let (capability, arguments) = (world.capability(&name), world.json(&arguments, step));
    for _ in 0..times.parse().unwrap_or(1) {
        let id = format!("req-{}", hex(&rand::random::<[u8; 10]>()));
        let mut letter = json!({
            "kind": "request", "id": id, "capability": capability, "arguments": arguments, "at": hours_from_now(0),
        });
        match flaw.as_str() {
            "dated 25 hours ago" => letter["at"] = hours_from_now(-25),
            "dated 25 hours ahead" => letter["at"] = hours_from_now(25),
            "in bob's name" => letter["account"] = world.text("${account:bob}").into(),
            _ => assert!(LETTER_FLAWS.contains(&flaw.as_str()), "no such flaw"),
        }
        bare(world).send(letter, &flaw).await;
        world.remembered.insert("request".into(), id);
    }
}

#[when(regex = r"^the bare node repeats its first (request|state)(?: with (.+))?$")]
async fn repeats(world: &mut World, step: &Step, kind: String, arguments: String) {
    let mut letter = bare(world).sent.iter().find(|letter| letter["kind"] == kind).expect("such a letter").clone();
    if !arguments.is_empty() {
        letter["arguments"] = world.json(&arguments, step);
    }
    bare(world).send(letter, "").await;
}

/// Its state holds a sound offer for each name, except that the flaw spoils the last, or else the letter.
#[given(regex = r#"^the bare node offers "([^"]*)"(?:, (.+))?$"#)]
#[when(regex = r#"^the bare node offers "([^"]*)"(?:, (.+))?$"#)]
async fn offers(world: &mut World, names: String, flaw: String) {
    let names = crate::placeholders::items(&names);
    let offer_flaw = flaw.strip_prefix("the last ");
    assert!(offer_flaw.is_some() || LETTER_FLAWS.contains(&flaw.as_str()), "no such flaw");
    let mut offers = Vec::new();
    for name in &names {
        let offer = offer(bare(world), name, offer_flaw.filter(|_| names.last() == Some(name)).unwrap_or_default());
        world.remembered.insert(format!("cap:{name}"), offer["manifest"]["id"].as_str().unwrap().into());
        offers.push(offer);
    }
    let node = bare(world);
    let state = json!({"kind": "state", "version": node.sent.len() + 1, "roster": node.roster, "offers": offers});
    node.send(state, &flaw).await;
}

fn offer(node: &BareNode, name: &str, flaw: &str) -> Value {
    let stranger = signed::new_key();
    let (mut manifest_key, mut offer_key) = (&node.key, &node.key);
    let nonce = json!(hex(&blake3::hash(name.as_bytes()).as_bytes()[..16]));
    let mut id = signed::capability_id(&signed::id(&node.key), &nonce);
    let mut offer =
        json!({"audience": node.peer_account, "mode": "auto", "limit": "100/day", "expires_at": hours_from_now(24)});
    match flaw {
        "with a stranger's id" => id = signed::capability_id(&signed::id(&stranger), &nonce),
        "with a stranger's manifest" => {
            (manifest_key, id) = (&stranger, signed::capability_id(&signed::id(&stranger), &nonce));
        }
        "signed by a stranger" => offer_key = &stranger,
        "made to another account" => offer["audience"] = signed::id(&stranger),
        "expired" => offer["expires_at"] = hours_from_now(-1),
        "lasting 26 hours" => offer["expires_at"] = hours_from_now(26),
        "lasting 2 seconds" => {
            offer["expires_at"] = json!((Timestamp::now() + SignedDuration::from_secs(2)).to_string())
        }
        "" | "with an altered manifest" | "with an altered mode" | "for another manifest" => {}
        _ => panic!("no such flaw"),
    }
    let manifest = json!({
        "id": id, "nonce": nonce, "kind": "tool.mcp", "name": name, "description": "A bare tool",
        "input_schema": {"type": "object"}, "a key from the future": true,
    });
    let mut manifest = signed::sign("manifest", manifest, manifest_key);
    (offer["capability"], offer["manifest"]) = (id.into(), manifest["signature"].clone());
    let mut offer = signed::sign("offer", offer, offer_key);
    match flaw {
        "with an altered manifest" => manifest["description"] = "Altered".into(),
        "with an altered mode" => offer["mode"] = "ask".into(),
        "for another manifest" => {
            manifest["description"] = "Another".into();
            manifest = signed::sign("manifest", manifest, manifest_key);
        }
        _ => {}
    }
    json!({"manifest": manifest, "offer": offer})
}

#[when(regex = r#"^the bare node answers "([^"]+)"(?:, (.+))?$"#)]
async fn answers(world: &mut World, text: String, flaw: String) {
    assert!(LETTER_FLAWS.contains(&flaw.as_str()), "no such flaw");
    let result = json!({"content": [{"type": "text", "text": text}]});
    let letter = json!({"kind": "answer", "id": world.text("${request}"), "status": "done", "result": result});
    bare(world).send(letter, &flaw).await;
}

/// The letter is the one about the last request.
#[then(regex = r"^the bare node gets the (request|answer) (.+)$")]
async fn gets(world: &mut World, step: &Step, kind: String, pattern: String) {
    let (id, pattern) = (world.text("${request}"), world.json(&pattern, step));
    let is_wanted = |letter: &Value| letter["kind"] == kind && letter["id"] == id && letter["status"] != "pending";
    assert_matches(&bare(world).receive(is_wanted).await, &pattern, Keys::AtLeast);
}

/// The result is the next state that has offers. Each must be signed as the protocol says.
#[then("the bare node gets sound offers")]
async fn gets_offers(world: &mut World) {
    let node = bare(world);
    let result = node.receive(|letter| letter["offers"].get(0).is_some()).await;
    signed::assert_signed("roster", &result["roster"], &node.peer_account);
    for item in result["offers"].as_array().unwrap() {
        let (manifest, offer) = (&item["manifest"], &item["offer"]);
        signed::assert_signed("manifest", manifest, &node.peer);
        signed::assert_signed("offer", offer, &node.peer);
        let id = signed::capability_id(&node.peer, &manifest["nonce"]);
        assert!(manifest["id"] == id, "the id should be {id}");
        let terms = json!({"capability": id, "manifest": manifest["signature"], "audience": node.roster["signer"]});
        assert_matches(offer, &terms, Keys::AtLeast);
    }
    let output = result.to_string();
    world.secrets.assert_absent("a letter", &output);
    world.conclude(Outcome { output, result, ..Outcome::default() });
}
