//! Nothing that a relay stores, prints or is sent gives away a doc id or a word of a skein.

use memchr::memmem;
use serde_json::json;

use super::rig::{Database, Keys, Relay, Replica, Tap, hex};

on_both_databases!(a_relay_sees_no_doc_id_and_no_text);

/// Every name and every piece of text in the skein holds this.
const WORD: &str = "xylophonist";

fn holds(haystacks: &[Vec<u8>], needle: &[u8]) -> bool {
    haystacks.iter().any(|haystack| memmem::find(haystack, needle).is_some())
}

fn a_relay_sees_no_doc_id_and_no_text(database: &Database) {
    let relay = Relay::start(&database.location(), &[]);
    let tap = Tap::before(&relay.address);
    let alice = Replica::with(&[("BRAID_AUTHOR", WORD)]);
    alice.ok(&["init", "--name", WORD, "--prefix", WORD, "--sync-server", &tap.url]);
    let id = alice.confirmed(&["create", WORD, "--description", WORD, "--label", WORD, "--assignee", WORD]);
    let bob = alice.join(&tap.url);
    bob.confirmed(&["comment", &id, WORD]);
    bob.project.write_jsonl("more.jsonl", (0..50).map(|n| json!({"id": format!("{WORD}-{n}"), "title": WORD})));
    bob.confirmed(&["import", "more.jsonl"]);
    alice.confirmed(&["close", &id, "--reason", WORD]);
    alice.ok(&["sync", "--resend"]);
    let old = alice.doc_id();
    alice.ok(&["rotate"]);
    bob.ok(&["rotate", "--adopt"]);

    let (files, sent, received) = (database.files(), tap.sent(), tap.received());
    let printed = [relay.process.stdout(), relay.process.stderr(), relay.get("/metrics").1].map(String::into_bytes);
    for doc_id in [old, bob.doc_id()] {
        let keys = Keys::of(&doc_id);
        // The search would find what is there; and the text did pass, under the key.
        let entries = relay.connect().read(&keys.log);
        assert!([&files, &sent, &received].iter().all(|place| holds(place, &entries[0].body[..40])));
        let parts = entries.iter().map(|entry| keys.decrypt(entry)).filter(|plain| plain["kind"] == "part");
        assert!(holds(&Vec::from_iter(parts.map(|part| zstd::decode_all(&part.body[..]).unwrap())), WORD.as_bytes()));

        let mut secrets = vec![WORD.as_bytes().to_vec(), doc_id.as_bytes()[6..30].to_vec()];
        secrets.extend(keys.secrets.iter().flat_map(|secret| [secret[..16].to_vec(), hex(&secret[..16]).into_bytes()]));
        let places = [("files", &files[..]), ("requests", &sent), ("replies", &received), ("output", &printed)];
        for (name, place) in places {
            secrets.iter().for_each(|secret| assert!(!holds(place, secret), "{} in the {name}", secret.escape_ascii()));
        }
    }
}
