//! How a relay keeps a log. Each test runs on SQLite and on PostgreSQL.
//!
//! An entry's `seq` is its number in the log, and the log's *head* is the last such number. The *chain* is a running
//! hash of the entries, which shows whether a reader and the relay have the same ones.

use std::collections::BTreeMap;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{ANY_PORT, Database, EMPTY_CHAIN, Frame, Log, Relay, assert_mentions, entry_id};

test_on_both_databases! {
    entries_are_numbered_chained_and_accepted_once,
    a_reader_goes_on_from_its_position_only_if_the_chains_agree,
    a_log_can_be_paused_resumed_and_sealed,
    a_full_log_accepts_only_a_pause_and_a_seal,
    trimming_frees_ids_and_quota_and_keeps_the_chain,
    a_long_log_comes_whole,
    one_connection_carries_many_logs,
    what_was_acknowledged_survives_a_kill,
    a_database_from_a_newer_release_is_refused,
}

/// The bytes that each entry counts for in a log's quota, besides its body.
const ENTRY_OVERHEAD: usize = 128;

fn bodies(entries: &[Frame]) -> Vec<&str> {
    entries.iter().map(|entry| str::from_utf8(&entry.body).unwrap()).collect()
}

/// The options of an append that pauses, resumes or seals its log.
fn effect(name: &str) -> Value {
    json!({"effect": name})
}

/// The body of an entry that takes exactly this much of a log's quota.
fn body_that_costs(quota_bytes: usize) -> Vec<u8> {
    vec![0; quota_bytes - ENTRY_OVERHEAD]
}

fn entries_are_numbered_chained_and_accepted_once(database: &Database) {
    let relay = Relay::start_on(database, &[]);
    let log = Log::random();
    let mut writer = relay.connect();
    let opened = writer.open(&log);
    opened.assert_has(json!({"log": log.address(), "agrees": true, "after": 0, "chain": EMPTY_CHAIN}));
    opened.assert_has(json!({"head": 0, "closed": null}));

    // Entries are numbered as they come, whatever their ids.
    let sent: [(u64, &[u8]); 3] = [(9, b"first"), (3, b""), (7, b"\0\n\xff")];
    for (expected_seq, (id, body)) in (1..).zip(sent) {
        assert_eq!(writer.append(&log, id, body), expected_seq);
    }

    // An id that the log has already is acknowledged, and its new body and effect are ignored.
    let repeat = relay.connect_and_open(&log).try_append(&log, 3, b"another body", effect("seal"));
    repeat.assert_has(json!({"type": "appended", "id": entry_id(3), "seq": 2, "fresh": false}));

    let other_log = Log::random();
    assert_eq!(relay.connect_and_open(&other_log).append(&other_log, 3, b"ids belong to one log"), 1);

    // The writer was sent each entry as it came, and a later reader gets the same.
    let received = writer.read_entries(&opened, 3);
    for (entry, (id, body)) in received.iter().zip(sent) {
        entry.assert_has(json!({"id": entry_id(id)}));
        assert_eq!(entry.body, body);
    }
    assert_eq!(relay.read_log(&log), received);
    assert_eq!(writer.append(&log, 4, b"the repeat sealed nothing"), 4);
}

fn a_reader_goes_on_from_its_position_only_if_the_chains_agree(database: &Database) {
    let relay = Relay::start_on(database, &[]);
    let log = Log::random();
    let mut writer = relay.connect_and_open(&log);
    // `chains[n]` is the chain hash after `n` entries.
    let mut chains = vec![json!(EMPTY_CHAIN)];
    for id in 1..=3 {
        writer.append(&log, id, b"entry");
        chains.push(writer.next_entry()["chain"].clone());
    }

    // One connection serves for all the cases, since opening a log again starts it afresh.
    let mut reader = relay.connect();
    for after in [2, 0, 3, 1] {
        let opened = reader.open_after(&log, after as i64, &chains[after]);
        opened.assert_has(json!({"agrees": true, "after": after, "chain": chains[after], "head": 3}));
        reader.read_entries(&opened, 3);
    }

    // A reader whose chain hash is not the one at its position is sent the whole log.
    for (after, wrong_index) in [(2, 1), (0, 1), (3, 0), (4, 3), (-1, 0), (i64::MAX, 3)] {
        let opened = reader.open_after(&log, after, &chains[wrong_index]);
        opened.assert_has(json!({"agrees": false, "after": 0, "chain": EMPTY_CHAIN, "head": 3}));
        reader.read_entries(&opened, 3);
    }

    // This is what a reader meets if the relay has lost its log.
    let opened = reader.open_after(&Log::random(), 3, &chains[3]);
    opened.assert_has(json!({"agrees": false, "after": 0, "chain": EMPTY_CHAIN, "head": 0}));
}

fn a_log_can_be_paused_resumed_and_sealed(database: &Database) {
    let relay = Relay::start_on(database, &[]);
    let log = Log::random();
    let mut client = relay.connect_and_open(&log);
    let refused = json!({"type": "refused", "code": "closed", "log": log.address(), "id": entry_id(9)});

    // A paused log refuses entries. Whoever opens it is sent the entry that paused it.
    client.try_append(&log, 1, b"pause", effect("pause")).assert_has(json!({"seq": 1}));
    let opened = relay.connect().open(&log);
    opened.assert_has(json!({"closed": {"id": entry_id(1), "sealed": false}}));
    assert_eq!(opened.body, b"pause");
    client.try_append(&log, 9, b"refused", json!({})).assert_has(refused.clone());

    // A resume opens it again.
    client.try_append(&log, 2, b"resume", effect("resume")).assert_has(json!({"seq": 2}));
    relay.connect().open(&log).assert_has(json!({"closed": null}));
    client.append(&log, 3, b"open");

    // A paused log can be sealed, by a client that knows its head.
    client.try_append(&log, 4, b"pause", effect("pause")).assert_has(json!({"seq": 4}));
    client.try_append(&log, 5, b"late", json!({"effect": "seal", "head": 3})).assert_has(json!({"code": "head_moved"}));
    client.try_append(&log, 5, b"seal", json!({"effect": "seal", "head": 4})).assert_has(json!({"seq": 5}));

    // A sealed log refuses every new entry, but still acknowledges a resend.
    for options in [json!({}), effect("resume"), effect("pause"), effect("seal")] {
        client.try_append(&log, 9, b"refused", options).assert_has(refused.clone());
    }
    client.try_append(&log, 3, b"a resend", json!({})).assert_has(json!({"seq": 3, "fresh": false}));
    assert_eq!(bodies(&relay.read_log(&log)), ["pause", "resume", "open", "pause", "seal"]);

    // The seal cannot be trimmed away.
    client.trim(&log, 5).assert_has(json!({"through": 4}));
    let opened = relay.connect().open(&log);
    opened.assert_has(json!({"closed": {"id": entry_id(5), "sealed": true}}));
    assert_eq!(opened.body, b"seal");
    client.try_append(&log, 9, b"refused", json!({})).assert_has(refused);
}

fn a_full_log_accepts_only_a_pause_and_a_seal(database: &Database) {
    let relay = Relay::start_on(database, &["--max-log-bytes", "1000"]);
    let log = Log::random();
    let mut client = relay.connect_and_open(&log);

    // The log fills to exactly its quota.
    client.append(&log, 1, &body_that_costs(500));
    let one_byte_over = client.try_append(&log, 2, &body_that_costs(501), json!({}));
    one_byte_over.assert_has(json!({"code": "full", "id": entry_id(2)}));
    client.append(&log, 2, &body_that_costs(500));
    client.try_append(&log, 3, b"", json!({})).assert_has(json!({"code": "full"}));
    client.try_append(&log, 1, b"a resend", json!({})).assert_has(json!({"seq": 1, "fresh": false}));

    // It can be paused once and then sealed, so that its skein can still move or rotate.
    client.try_append(&log, 3, b"moved", effect("pause")).assert_has(json!({"seq": 3}));
    for options in [effect("pause"), effect("resume")] {
        client.try_append(&log, 4, b"", options).assert_has(json!({"code": "full"}));
    }
    client.try_append(&log, 4, b"seal", effect("seal")).assert_has(json!({"seq": 4}));

    // Each log has a quota of its own.
    let other_log = Log::random();
    assert_eq!(relay.connect_and_open(&other_log).append(&other_log, 1, &body_that_costs(1000)), 1);
}

fn trimming_frees_ids_and_quota_and_keeps_the_chain(database: &Database) {
    let room_for_four = 4 * (ENTRY_OVERHEAD + b"old".len());
    let relay = Relay::start_on(database, &["--max-log-bytes", &room_for_four.to_string()]);
    let other_log = Log::random();
    relay.connect_and_open(&other_log).append(&other_log, 1, b"kept");

    let log = Log::random();
    let mut client = relay.connect_and_open(&log);
    // `chains[n]` is the chain hash after `n` entries.
    let mut chains = vec![json!(EMPTY_CHAIN)];
    for id in 1..=4 {
        client.append(&log, id, b"old");
        chains.push(client.next_entry()["chain"].clone());
    }

    client.trim(&log, 2).assert_has(json!({"type": "trimmed", "log": log.address(), "through": 2}));
    for already_trimmed in [2, 1, 0, i64::MIN] {
        client.trim(&log, already_trimmed).assert_has(json!({"type": "trimmed"}));
    }

    // The ids and the room of those two entries are free again, and no others.
    client.try_append(&log, 3, b"new", json!({})).assert_has(json!({"seq": 3, "fresh": false}));
    assert_eq!(client.append(&log, 1, b"new"), 5);
    assert_eq!(client.append(&log, 2, b"new"), 6);
    client.try_append(&log, 7, b"", json!({})).assert_has(json!({"code": "full"}));

    // Readers start after the trimmed entries. One that had not read them all is told so.
    for (after, agrees) in [(1, false), (2, true)] {
        let mut reader = relay.connect();
        let opened = reader.open_after(&log, after as i64, &chains[after]);
        opened.assert_has(json!({"agrees": agrees, "after": 2, "chain": chains[2], "head": 6}));
        assert_eq!(bodies(&reader.read_entries(&opened, 6)), ["old", "old", "new", "new"]);
    }

    // Trimming everything frees the whole quota, and touches no other log.
    client.trim(&log, i64::MAX).assert_has(json!({"through": 6}));
    assert_eq!(client.append(&log, 1, &body_that_costs(room_for_four)), 7);
    assert_eq!(relay.read_log(&log).len(), 1);
    assert_eq!(bodies(&relay.read_log(&other_log)), ["kept"]);
}

/// The relay reads a log a page at a time, and a page is limited to 256 entries and 1 MiB. This log exceeds both.
fn a_long_log_comes_whole(database: &Database) {
    let relay = Relay::start_on(database, &[]);
    let log = Log::random();
    // Tiny entries fill two pages by their count. The large ones are over, exactly at and under the limit in bytes.
    let mut sizes = vec![1; 520];
    sizes.extend([2 << 20, 0, (1 << 20) - ENTRY_OVERHEAD, 600_000, 600_000, 1]);
    let mut writer = relay.connect_and_open(&log);
    for (id, &size) in sizes.iter().enumerate() {
        writer.append(&log, id as u64, &vec![id as u8; size]);
        writer.next_entry();
    }

    let entries = relay.read_log(&log);

    let sizes_read: Vec<_> = entries.iter().map(|entry| entry.body.len()).collect();
    assert_eq!(sizes_read, sizes);
}

fn one_connection_carries_many_logs(database: &Database) {
    const ENTRIES_PER_LOG: u64 = 3;
    let relay = Relay::start_on(database, &[]);
    let logs: Vec<_> = (0..20).map(|_| Log::random()).collect();
    let last_log = logs.last().unwrap();
    let mut writer = relay.connect();
    let mut reader_of_all = relay.connect();
    let mut reader_of_last = relay.connect_and_open(last_log);
    for log in &logs {
        writer.open(log);
        reader_of_all.open(log);
    }

    // Each entry's body is the address of its log.
    for id in 1..=ENTRIES_PER_LOG {
        for log in &logs {
            assert_eq!(writer.append(log, id, log.address().as_bytes()), id);
        }
    }

    let mut counts_by_address = BTreeMap::<String, u64>::new();
    for _ in 0..ENTRIES_PER_LOG * logs.len() as u64 {
        let entry = reader_of_all.next_entry();
        let address = String::from_utf8(entry.body.clone()).unwrap();
        let count = counts_by_address.entry(address.clone()).or_default();
        *count += 1;
        entry.assert_has(json!({"log": address, "seq": count}));
    }
    for seq in 1..=ENTRIES_PER_LOG {
        reader_of_last.next_entry().assert_has(json!({"log": last_log.address(), "seq": seq}));
    }
}

/// Each round starts the relay, checks that it has every entry that it ever acknowledged, and kills it in the middle of
/// more appends.
fn what_was_acknowledged_survives_a_kill(database: &Database) {
    let log = Log::random();
    let mut relay_ids = Vec::new();
    let mut acknowledgements: Vec<Frame> = Vec::new();

    for round in 0..4 {
        let mut relay = Relay::start_on(database, &[]);
        let mut client = relay.connect();
        relay_ids.push(client.hello["relay"].clone());

        let opened = client.open(&log);
        let stored = client.read_entries(&opened, opened["head"].as_u64().unwrap());
        for acknowledgement in &acknowledgements {
            let seq = acknowledgement["seq"].as_u64().unwrap() as usize;
            assert_eq!(stored[seq - 1]["id"], acknowledgement["id"]);
        }

        // Only the first few appends are waited for, so the kill finds the relay at work on the rest.
        for id in 0..40 {
            client.send_append(&log, 100 * round + id, b"entry", json!({}));
        }
        for _ in 0..=3 * round {
            acknowledgements.push(client.next_reply().unwrap());
        }
        relay.process.stop(Signal::KILL);
        while let Some(reply) = client.next_reply() {
            acknowledgements.push(reply);
        }
    }

    assert!(relay_ids.iter().all(|id| *id == relay_ids[0]), "the relay's id changed");
}

fn a_database_from_a_newer_release_is_refused(database: &Database) {
    let log = Log::random();
    let relay = Relay::start_on(database, &[]);
    relay.connect_and_open(&log).append(&log, 1, b"kept");
    drop(relay);

    set_format(database, 2);
    let error = Relay::startup_error(&mut Relay::command(ANY_PORT, &database.location()));
    assert_mentions(&error, &["newer", "upgrade"]);

    // The refusal changed nothing.
    set_format(database, 1);
    let relay = Relay::start_on(database, &[]);
    assert_eq!(bodies(&relay.read_log(&log)), ["kept"]);
}

fn set_format(database: &Database, format: u32) {
    match database {
        Database::Sqlite(_) => database.execute(&format!("PRAGMA user_version = {format}")),
        Database::Postgres(_) => database.execute(&format!("UPDATE braid_relay SET format = {format}")),
    }
}
