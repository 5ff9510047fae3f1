//! What replicas do with a log that a fault, a newer release or a holder of the doc id has damaged.

use serde_json::{Value, json};

use crate::support::{
    Database, Frame, Project, Relay, Replica, SkeinKeys, assert_mentions, hex, record_of, stderr_of_refusal,
    with_loro_checksum,
};

/// The most bytes that one entry may decompress to.
const MAX_DECOMPRESSED_BYTES: usize = 32 << 20;

/// A relay, a replica with one strand titled `first`, and the keys to their log.
struct SyncedSkein {
    relay: Relay,
    database: Database,
    alice: Replica,
    keys: SkeinKeys,
}

impl SyncedSkein {
    fn new() -> Self {
        let database = Database::sqlite();
        let relay = Relay::start_on(&database, &[]);
        let alice = Replica::init(&relay.url());
        alice.run_confirmed(&["create", "first"]);
        let keys = SkeinKeys::derive(&alice.doc_id());
        Self { relay, database, alice, keys }
    }

    /// Appends an entry whose body is exactly `body`.
    fn append_raw(&self, id: u64, body: &[u8], options: Value) {
        let log = &self.keys.log;
        let reply = self.relay.connect_and_open(log).try_append(log, id, body, options);
        reply.assert_has(json!({"fresh": true}));
    }

    /// Appends an entry that decrypts to `plaintext`.
    fn append_encrypted(&self, plaintext: &[u8]) {
        let id = rand::random();
        self.append_raw(id, &self.keys.encrypt(id, plaintext), json!({}));
    }

    fn new_replica(&self) -> Replica {
        self.alice.add_replica(&self.relay.url())
    }

    /// Has Alice create a strand titled `last`. Checks that a new replica then has just `titles`, and matches her.
    fn assert_sync_still_works(&self, titles: &[&str]) {
        self.alice.run_confirmed(&["create", "last"]);

        let bob = self.new_replica();
        assert_eq!(bob.titles(), titles);
        assert_eq!(bob.run(&["export"]), self.alice.run(&["export"]));
    }
}

/// A valid Loro update, which makes a strand whose id and title are `forged`.
fn forged_update() -> Vec<u8> {
    let project = Project::with_strands([json!({"id": "forged", "title": "forged"})]);
    project.open_store().query_row("SELECT history FROM documents", (), |row| row.get(0)).unwrap()
}

/// Encodes a batch. Each item is a key and then a value, and each of those is preceded by its length in four bytes.
fn encode_batch(items: &[(&str, &[u8])]) -> Vec<u8> {
    let mut batch = Vec::new();
    for &(key, value) in items {
        for field in [key.as_bytes(), value] {
            let length = u32::try_from(field.len()).unwrap();
            batch.extend(length.to_be_bytes());
            batch.extend(field);
        }
    }
    batch
}

fn compress(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, 1).unwrap()
}

/// The plaintext of an entry that is the only part of its batch. `body` should be that batch, compressed.
fn only_part(body: &[u8]) -> Vec<u8> {
    let batch_id = hex(&rand::random::<[u8; 16]>());
    Frame::encode(&json!({"format": 1, "kind": "part", "batch": batch_id, "index": 0, "last": true}), body)
}

/// The plaintext of a well-formed entry that carries these items.
fn plaintext_with_items(items: &[(&str, &[u8])]) -> Vec<u8> {
    only_part(&compress(&encode_batch(items)))
}

#[test]
fn a_batch_written_from_the_spec_is_applied_once_it_is_whole() {
    let skein = SyncedSkein::new();
    // A key that starts with a colon is a fact. One that braid does not know must not spoil the batch.
    let batch = encode_batch(&[(":unknown fact", b"anything"), ("forged", &forged_update())]);
    let (first_half, second_half) = batch.split_at(batch.len() / 2);
    let append_part = |index: usize, bytes: &[u8]| {
        let header = json!({"format": 1, "kind": "part", "batch": "ab".repeat(16), "index": index, "last": index == 1});
        skein.append_encrypted(&Frame::encode(&header, &compress(bytes)));
    };

    append_part(0, first_half);
    assert_eq!(skein.alice.titles(), ["first"], "half a batch must change nothing");

    append_part(1, second_half);
    assert_eq!(skein.alice.warnings_of(&["sync"]), "");
    skein.assert_sync_still_works(&["first", "forged", "last"]);
}

#[test]
fn an_entry_that_does_not_decrypt_is_passed_over() {
    let skein = SyncedSkein::new();
    let plaintext = plaintext_with_items(&[("forged", &forged_update())]);
    let mut truncated = skein.keys.encrypt(5, &plaintext);
    truncated.pop();
    let cases = [
        (1, "empty", Vec::new()),
        (2, "shorter than a nonce", vec![7; 23]),
        (3, "not encrypted", plaintext.clone()),
        (4, "encrypted for another id", skein.keys.encrypt(99, &plaintext)),
        (5, "one byte short", truncated),
    ];

    for (id, case, body) in cases {
        skein.append_raw(id, &body, json!({}));
        let warnings = skein.alice.warnings_of(&["list"]);
        assert!(warnings.contains("passed over"), "{case}: {warnings:?}");
    }

    skein.assert_sync_still_works(&["first", "last"]);
}

#[test]
fn an_entry_that_does_not_decode_is_passed_over() {
    let skein = SyncedSkein::new();
    let strands = skein.alice.run_json(&["list"]);
    let existing_id = strands[0]["id"].as_str().unwrap();
    let update = forged_update();
    let middle = update.len() / 2;
    let mut damaged_update = update.clone();
    damaged_update[middle] ^= 1;
    let cases = [
        ("no header", b"no header".to_vec()),
        ("no format", Frame::encode(&json!({"kind": "resumed"}), b"")),
        ("an unknown kind", Frame::encode(&json!({"format": 1, "kind": "riddle"}), b"")),
        ("a part with no batch", Frame::encode(&json!({"format": 1, "kind": "part"}), &compress(b""))),
        ("not compressed", only_part(&encode_batch(&[("forged", &update)]))),
        ("an item longer than its batch", only_part(&compress(b"\xff\xff\xff\xffkey"))),
        ("a key that is not text", only_part(&compress(b"\0\0\0\x01\xff\0\0\0\0"))),
        ("not an update", plaintext_with_items(&[(existing_id, b"not Loro")])),
        ("half an update", plaintext_with_items(&[("forged", &update[..middle])])),
        ("a damaged update", plaintext_with_items(&[("forged", &damaged_update)])),
    ];

    for (case, plaintext) in cases {
        skein.append_encrypted(&plaintext);
        let warnings = skein.alice.warnings_of(&["sync"]);
        assert!(warnings.contains("passed over"), "{case}: {warnings:?}");
    }

    skein.assert_sync_still_works(&["first", "last"]);
}

#[test]
fn an_entry_may_decompress_to_32_mib_and_no_more() {
    let skein = SyncedSkein::new();
    let update = forged_update();
    let padded_batch = |padding: usize| encode_batch(&[("forged", &update), (":padding", &vec![0; padding])]);
    let most_padding = MAX_DECOMPRESSED_BYTES - padded_batch(0).len();

    skein.append_encrypted(&only_part(&compress(&padded_batch(most_padding + 1))));
    assert_mentions(&skein.alice.warnings_of(&["sync"]), &["32 MiB"]);

    skein.append_encrypted(&only_part(&compress(&padded_batch(most_padding))));
    assert_eq!(skein.alice.titles(), ["first", "forged"]);
}

#[test]
fn a_decompression_bomb_is_passed_over() {
    let skein = SyncedSkein::new();
    let bomb = encode_batch(&[("forged", &forged_update()), (":padding", &vec![0; MAX_DECOMPRESSED_BYTES])]);
    let with_size_stated = compress(&bomb);
    let with_no_size_stated = zstd::encode_all(&bomb[..], 1).unwrap();

    for compressed in [with_size_stated, with_no_size_stated] {
        skein.append_encrypted(&only_part(&compressed));
        assert_mentions(&skein.alice.warnings_of(&["sync"]), &["passed over"]);
    }

    skein.assert_sync_still_works(&["first", "last"]);
}

#[test]
fn a_resend_fills_the_gap_that_a_damaged_entry_left() {
    const DAMAGE_LAST_ENTRY: &str =
        "UPDATE braid_entries SET body = zeroblob(length(body)) WHERE seq = (SELECT head FROM braid_logs)";
    let skein = SyncedSkein::new();
    let id = skein.alice.run_confirmed(&["create", "damaged"]);
    skein.database.execute(DAMAGE_LAST_ENTRY);
    skein.alice.run_confirmed(&["update", &id, "--title", "repaired"]);
    let bob = skein.new_replica();
    assert_eq!(bob.titles(), ["first"]);

    skein.alice.run(&["sync", "--resend"]);

    assert_eq!(bob.titles(), ["first", "repaired"]);
    skein.assert_sync_still_works(&["first", "last", "repaired"]);
}

#[test]
fn a_resend_fills_a_log_that_someone_trimmed() {
    let skein = SyncedSkein::new();
    let log = &skein.keys.log;
    skein.relay.connect_and_open(log).trim(log, i64::MAX);

    skein.alice.run(&["sync", "--resend"]);

    skein.assert_sync_still_works(&["first", "last"]);
}

#[test]
fn an_entry_from_a_newer_format_stops_a_replica() {
    let skein = SyncedSkein::new();
    skein.append_encrypted(&Frame::encode(&json!({"format": 2, "kind": {"of": "a new shape"}}), b""));
    skein.append_encrypted(&plaintext_with_items(&[("forged", &forged_update())]));

    // Alice tries twice, to show that her first try did not move her past the entry.
    for replica in [&skein.alice, &skein.alice, &skein.new_replica()] {
        assert_mentions(&stderr_of_refusal(&mut replica.braid(&["sync"])), &["upgrade"]);
    }

    let store = skein.alice.project.open_store();
    let documents: i64 = store.query_row("SELECT count(*) FROM documents", (), |row| row.get(0)).unwrap();
    assert_eq!(documents, 1, "the entry after it was applied");
}

#[test]
fn revoking_works_whatever_a_thief_did_to_the_old_log() {
    // The thief has the leaked doc id, and tries to lead Alice to a skein or a relay of his own, or to block her.
    let thiefs_doc_id = Project::empty().run_json(&["init", "--print-only"])["doc_id"].clone();
    let thiefs_relay = Relay::start();
    let thiefs_relay_id = thiefs_relay.connect().hello["relay"].clone();
    let move_to_thief = json!({"format": 1, "kind": "moved", "to": thiefs_relay.url(), "relay": thiefs_relay_id});
    // Each is the options of an append, and the header of its plaintext.
    let thiefs_entries = [
        (json!({"effect": "seal"}), json!({"format": 1, "kind": "rotated", "to": thiefs_doc_id})),
        (json!({"effect": "seal"}), json!({"format": 1, "kind": "rotated"})),
        (json!({"effect": "seal"}), json!("noise")),
        (json!({"effect": "pause"}), json!("noise")),
        (json!({"effect": "pause"}), move_to_thief),
        (json!({}), json!({"format": 2})),
    ];

    for (options, header) in &thiefs_entries {
        for syncs_before_revoking in [false, true] {
            println!("{options} {header}, syncs before revoking: {syncs_before_revoking}");
            let skein = SyncedSkein::new();
            let leaked_doc_id = skein.alice.doc_id();
            let export_before = skein.alice.run(&["export"]);
            let id = rand::random();
            skein.append_raw(id, &skein.keys.encrypt(id, &Frame::encode(header, b"")), options.clone());
            if syncs_before_revoking {
                skein.alice.braid(&["sync"]).output().unwrap();
            }

            skein.alice.run(&["rotate", "--revoke"]);

            let new_doc_id = skein.alice.doc_id();
            assert_ne!(new_doc_id, leaked_doc_id);
            assert_ne!(new_doc_id, thiefs_doc_id);
            assert_eq!(skein.new_replica().run(&["export"]), export_before);
            assert_old_log_does_not_name(&skein, &new_doc_id);
            skein.alice.run_confirmed(&["create", "safe"]);
        }
    }
    assert_eq!(thiefs_relay.metric("appends_total"), 0);
}

fn assert_old_log_does_not_name(skein: &SyncedSkein, new_doc_id: &str) {
    for entry in skein.relay.read_log(&skein.keys.log) {
        let header = skein.keys.decrypt(&entry).header;
        assert!(!header.to_string().contains(new_doc_id), "the old log points to the new id");
    }
}

/// A replica that reads a log as it grows takes one entry at a time, and a new one takes many at once.
#[test]
fn an_unreadable_change_is_passed_over_even_if_the_next_one_hides_it() {
    let skein = SyncedSkein::new();
    let creation = forged_update();
    let set_title = |title: &str, label: &str, peer: u64| {
        let document = loro::LoroDoc::new();
        document.import(&creation).unwrap();
        let version = document.oplog_vv();
        document.set_peer_id(peer << 40).unwrap();
        record_of(&document).insert(&format!("label/{label}"), true).unwrap();
        record_of(&document).insert("title", title).unwrap();
        document.export(loro::ExportMode::updates(&version)).unwrap()
    };
    // The two edits are concurrent, and the greater peer id wins the title.
    for update in [creation.clone(), set_title("", "bad", 1), set_title("mended", "good", 2)] {
        skein.append_encrypted(&plaintext_with_items(&[("forged", &update)]));
        skein.alice.run(&["sync"]);
    }

    assert_eq!(skein.alice.run_json(&["show", "forged"])["labels"], json!(["good"]));
    skein.assert_sync_still_works(&["first", "last", "mended"]);
}

/// A snapshot is a history and then a state. Here the two come from different documents.
#[test]
fn a_snapshot_is_read_by_its_history_and_not_by_the_state_that_it_claims() {
    let skein = SyncedSkein::new();
    let document = loro::LoroDoc::new();
    document.import(&forged_update()).unwrap();
    let honest = document.export(loro::ExportMode::Snapshot).unwrap();
    record_of(&document).insert("title", "never written").unwrap();
    let later = document.export(loro::ExportMode::Snapshot).unwrap();

    let start_of_state = |snapshot: &[u8]| 26 + u32::from_le_bytes(snapshot[22..26].try_into().unwrap()) as usize;
    let spliced = with_loro_checksum([&honest[..start_of_state(&honest)], &later[start_of_state(&later)..]].concat());
    let trusting = loro::LoroDoc::from_snapshot(&spliced).unwrap();
    assert_eq!(record_of(&trusting).get("title").unwrap().get_deep_value(), "never written".into());

    skein.append_encrypted(&plaintext_with_items(&[("forged", &spliced)]));

    skein.assert_sync_still_works(&["first", "forged", "last"]);
}
