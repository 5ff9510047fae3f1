//! What replicas do with a log that a fault, a newer release or a holder of the doc id has spoiled.

use serde_json::{Value, json};

use super::rig::{Database, Frame, Keys, Relay, Replica, batch, part};
use crate::support::{Project, assert_mentions, refusal};

/// A relay, a replica with one strand, and the keys to their log.
struct Skein {
    relay: Relay,
    database: Database,
    alice: Replica,
    keys: Keys,
}

impl Skein {
    fn new() -> Self {
        let database = Database::sqlite();
        let relay = Relay::start(&database.location(), &[]);
        let alice = Replica::init(&relay.url());
        alice.confirmed(&["create", "first"]);
        Self { keys: Keys::of(&alice.doc_id()), relay, database, alice }
    }

    /// Appends the body that `make` gives for a new id.
    fn append(&self, options: Value, make: impl FnOnce(u64) -> Vec<u8>) {
        let (id, log) = (rand::random(), &self.keys.log);
        self.relay.open(log).try_append(log, id, &make(id), options).has(json!({"fresh": true}));
    }

    fn append_encrypted(&self, plaintext: &[u8]) {
        self.append(json!({}), |id| self.keys.encrypt(id, plaintext));
    }

    fn newcomer(&self) -> Replica {
        self.alice.join(&self.relay.url())
    }

    /// The old replica and a new one both go on, and the log has brought them nothing but `titles`.
    fn assert_goes_on_with(&self, titles: &[&str]) {
        self.alice.confirmed(&["create", "last"]);
        let bob = self.newcomer();
        assert_eq!(bob.titles(), titles);
        assert_eq!(bob.ok(&["export"]), self.alice.ok(&["export"]));
    }
}

/// A sound Loro update, for a strand whose id and title are `forged`.
fn update() -> Vec<u8> {
    let project = Project::with([json!({"id": "forged", "title": "forged"})]);
    let store = rusqlite::Connection::open(project.database()).unwrap();
    store.query_row("SELECT history FROM documents", (), |row| row.get(0)).unwrap()
}

fn packed(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, 1).unwrap()
}

#[test]
fn a_batch_written_from_the_spec_is_applied_once_it_is_whole() {
    let (skein, bytes) = (Skein::new(), batch(&[(":unknown fact", b"kept"), ("forged", &update())]));
    let (start, end) = bytes.split_at(bytes.len() / 2);
    for (index, piece) in [start, end].into_iter().enumerate() {
        assert_eq!(skein.alice.titles(), ["first"]);
        let header = json!({"format": 1, "kind": "part", "batch": "ab".repeat(16), "index": index, "last": index == 1});
        skein.append_encrypted(&Frame::encode(&header, &packed(piece)));
    }
    assert_eq!(skein.alice.warnings(&["sync"]), "");
    skein.assert_goes_on_with(&["first", "forged", "last"]);
}

#[test]
fn an_entry_that_does_not_decrypt_is_passed_over() {
    let (skein, sound) = (Skein::new(), part(&packed(&batch(&[("forged", &update())]))));
    let bodies: [&dyn Fn(u64) -> Vec<u8>; 5] =
        [&|_| Vec::new(), &|_| vec![7; 23], &|_| sound.clone(), &|id| skein.keys.encrypt(id ^ 1, &sound), &|id| {
            skein.keys.encrypt(id, &sound).split_last().unwrap().1.to_vec()
        }];
    for body in bodies {
        skein.append(json!({}), body);
        assert_mentions(&skein.alice.warnings(&["list"]), &["passed over"]);
    }
    skein.assert_goes_on_with(&["first", "last"]);
}

#[test]
fn an_entry_that_does_not_decode_is_passed_over() {
    let (skein, update) = (Skein::new(), update());
    let first = skein.alice.json(&["list"])[0]["id"].as_str().unwrap().to_owned();
    let mut damaged = update.clone();
    damaged[update.len() / 2] ^= 1;
    let plaintexts = [
        ("no header", b"no header".to_vec()),
        ("no format", Frame::encode(&json!({"kind": "resumed"}), b"")),
        ("an unknown kind", Frame::encode(&json!({"format": 1, "kind": "riddle"}), b"")),
        ("a part with no batch", Frame::encode(&json!({"format": 1, "kind": "part"}), &packed(b""))),
        ("not compressed", part(&batch(&[("forged", &update)]))),
        ("an item longer than its batch", part(&packed(b"\xff\xff\xff\xffkey"))),
        ("a key that is not text", part(&packed(b"\0\0\0\x01\xff\0\0\0\0"))),
        ("not an update", part(&packed(&batch(&[(&first, b"not Loro")])))),
        ("half an update", part(&packed(&batch(&[("forged", &update[..update.len() / 2])])))),
        ("a damaged update", part(&packed(&batch(&[("forged", &damaged)])))),
    ];
    for (case, plaintext) in plaintexts {
        skein.append_encrypted(&plaintext);
        let warnings = skein.alice.warnings(&["sync"]);
        assert!(warnings.contains("passed over"), "{case}: {warnings:?}");
    }
    skein.assert_goes_on_with(&["first", "last"]);
}

#[test]
fn an_entry_may_unpack_to_32_mib_and_no_more() {
    let (skein, update) = (Skein::new(), update());
    let padded = |padding: usize| batch(&[("forged", &update), (":padding", &vec![0; padding])]);
    let most = (32 << 20) - padded(0).len();
    skein.append_encrypted(&part(&packed(&padded(most + 1))));
    assert_mentions(&skein.alice.warnings(&["sync"]), &["32 MiB"]);
    skein.append_encrypted(&part(&packed(&padded(most))));
    assert_eq!(skein.alice.titles(), ["first", "forged"]);
}

#[test]
fn a_decompression_bomb_is_passed_over() {
    let skein = Skein::new();
    let bomb = batch(&[("forged", &update()), (":padding", &vec![0; 32 << 20])]);
    // One frame states its size, and the other does not.
    for frame in [packed(&bomb), zstd::encode_all(&bomb[..], 1).unwrap()] {
        skein.append_encrypted(&part(&frame));
        assert_mentions(&skein.alice.warnings(&["sync"]), &["passed over"]);
    }
    skein.assert_goes_on_with(&["first", "last"]);
}

#[test]
fn a_resend_fills_the_gap_that_a_damaged_entry_left() {
    let skein = Skein::new();
    let id = skein.alice.confirmed(&["create", "damaged"]);
    let damage = "UPDATE braid_entries SET body = zeroblob(length(body)) WHERE seq = (SELECT head FROM braid_logs)";
    skein.database.execute(damage);
    skein.alice.confirmed(&["update", &id, "--title", "mended"]);

    let bob = skein.alice.join(&skein.relay.url());
    assert_eq!(bob.titles(), ["first"]);
    skein.alice.ok(&["sync", "--resend"]);
    assert_eq!(bob.titles(), ["first", "mended"]);
    skein.assert_goes_on_with(&["first", "last", "mended"]);
}

#[test]
fn a_resend_fills_a_log_that_someone_trimmed() {
    let skein = Skein::new();
    skein.relay.open(&skein.keys.log).trim(&skein.keys.log, i64::MAX);
    skein.alice.ok(&["sync", "--resend"]);
    skein.assert_goes_on_with(&["first", "last"]);
}

#[test]
fn an_entry_from_a_newer_format_stops_a_replica() {
    let skein = Skein::new();
    skein.append_encrypted(&Frame::encode(&json!({"format": 2, "kind": {"of": "a new shape"}}), b""));
    skein.append_encrypted(&part(&packed(&batch(&[("forged", &update())]))));
    for replica in [&skein.alice, &skein.alice, &skein.newcomer()] {
        assert_mentions(&refusal(&mut replica.braid(&["sync"])), &["upgrade"]);
    }
    let store = rusqlite::Connection::open(skein.alice.project.database()).unwrap();
    assert_eq!(store.query_row("SELECT count(*) FROM documents", (), |row| row.get(0)), Ok(1));
}

#[test]
fn revoking_works_whatever_a_thief_did_to_the_old_log() {
    let thiefs_id = Replica::with(&[]).json(&["init", "--print-only"])["doc_id"].clone();
    let database = Database::sqlite();
    let thiefs_relay = Relay::start(&database.location(), &[]);
    let moved =
        json!({"format": 1, "kind": "moved", "to": thiefs_relay.url(), "relay": thiefs_relay.connect().hello["relay"]});
    let deeds = [
        (json!({"effect": "seal"}), json!({"format": 1, "kind": "rotated", "to": thiefs_id})),
        (json!({"effect": "seal"}), json!({"format": 1, "kind": "rotated"})),
        (json!({"effect": "seal"}), json!("noise")),
        (json!({"effect": "pause"}), json!("noise")),
        (json!({"effect": "pause"}), moved),
        (json!({}), json!({"format": 2})),
    ];
    for ((options, header), has_noticed) in deeds.iter().flat_map(|deed| [(deed, false), (deed, true)]) {
        println!("{options} {header}, noticed first: {has_noticed}");
        let skein = Skein::new();
        let (leaked, export) = (skein.alice.doc_id(), skein.alice.ok(&["export"]));
        skein.append(options.clone(), |id| skein.keys.encrypt(id, &Frame::encode(header, b"")));
        if has_noticed {
            skein.alice.braid(&["sync"]).output().unwrap();
        }
        skein.alice.ok(&["rotate", "--revoke"]);

        let doc_id = skein.alice.doc_id();
        assert!(doc_id != leaked && doc_id != thiefs_id);
        assert_eq!(skein.newcomer().ok(&["export"]), export);
        for plain in skein.relay.connect().read(&skein.keys.log).iter().map(|entry| skein.keys.decrypt(entry)) {
            assert!(!plain.header.to_string().contains(&doc_id), "the old log points to the new id");
        }
        skein.alice.confirmed(&["create", "safe"]);
    }
    assert_eq!(thiefs_relay.metric("appends_total"), 0);
}
