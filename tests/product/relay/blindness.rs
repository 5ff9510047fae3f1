//! Nothing that a relay stores, prints or is sent gives away a doc id or a word of a skein.

use memchr::memmem;
use serde_json::json;

use super::recording_proxy::RecordingProxy;
use crate::support::{Database, Frame, Relay, Replica, SkeinKeys, hex};

test_on_both_databases!(a_relay_sees_no_doc_id_and_no_text);

/// A word that is in every name and every piece of text in the skein.
const WORD: &str = "xylophonist";

fn a_relay_sees_no_doc_id_and_no_text(database: &Database) {
    let relay = Relay::start_on(database, &[]);
    let proxy = RecordingProxy::start(&relay.address);

    let doc_ids = use_a_skein_and_rotate_it(&proxy.url);

    let files = database.file_contents();
    let requests = proxy.sent_by_clients();
    let replies = proxy.sent_by_relay();
    let metrics = relay.get("/metrics").body().to_owned();
    let output = vec![relay.process.stdout().into_bytes(), relay.process.stderr().into_bytes(), metrics.into_bytes()];

    for doc_id in doc_ids {
        let keys = SkeinKeys::derive(&doc_id);
        let entries = relay.read_log(&keys.log);

        // Two controls show that a leak would be found. The search does find bytes that the relay handled, and the
        // entries do hold the word once they are decrypted.
        for place in [&files, &requests, &replies] {
            assert!(any_contains(place, &entries[0].body[..40]));
        }
        assert!(any_contains(&decrypt_batches(&keys, &entries), WORD.as_bytes()));

        for (name, place) in [("files", &files), ("requests", &requests), ("replies", &replies), ("output", &output)] {
            for secret in telltale_bytes(&doc_id, &keys) {
                assert!(!any_contains(place, &secret), "{} is in the {name}", secret.escape_ascii());
            }
        }
    }
}

/// Has two replicas create, comment, import, claim, close and resend, with [`WORD`] in every text, and then rotate.
/// Returns the doc ids from before and after the rotation.
fn use_a_skein_and_rotate_it(relay_url: &str) -> [String; 2] {
    let alice = Replica::with_variables(&[("BRAID_AUTHOR", WORD)]);
    alice.run(&["init", "--name", WORD, "--prefix", WORD, "--sync-server", relay_url]);
    let id = alice.run_confirmed(&["create", WORD, "--description", WORD, "--label", WORD, "--assignee", WORD]);

    let bob = alice.add_replica(relay_url);
    bob.run_confirmed(&["comment", &id, WORD]);
    let records = (0..50).map(|number| json!({"id": format!("{WORD}-{number}"), "title": WORD}));
    bob.project.write_jsonl("more.jsonl", records);
    bob.run_confirmed(&["import", "more.jsonl"]);

    alice.run_confirmed(&["claim", &id]);
    alice.run_confirmed(&["close", &id, "--reason", WORD]);
    alice.run(&["sync", "--resend"]);

    let old_doc_id = alice.doc_id();
    alice.run(&["rotate"]);
    bob.run(&["rotate", "--adopt"]);
    [old_doc_id, bob.doc_id()]
}

/// The decrypted and decompressed contents of each entry that is part of a batch.
fn decrypt_batches(keys: &SkeinKeys, entries: &[Frame]) -> Vec<Vec<u8>> {
    let mut batches = Vec::new();
    for entry in entries {
        let plaintext = keys.decrypt(entry);
        if plaintext["kind"] == "part" {
            batches.push(zstd::decode_all(&plaintext.body[..]).unwrap());
        }
    }
    batches
}

/// What a leak would show: the word, a piece of the doc id, or half of a key, as bytes or in hex.
fn telltale_bytes(doc_id: &str, keys: &SkeinKeys) -> Vec<Vec<u8>> {
    // The piece starts after `braid1`, the prefix that all doc ids share.
    let mut telltales = vec![WORD.as_bytes().to_vec(), doc_id.as_bytes()[6..30].to_vec()];
    for secret in &keys.secrets {
        let half = &secret[..16];
        telltales.push(half.to_vec());
        telltales.push(hex(half).into_bytes());
    }
    telltales
}

fn any_contains(haystacks: &[Vec<u8>], needle: &[u8]) -> bool {
    haystacks.iter().any(|haystack| memmem::find(haystack, needle).is_some())
}
