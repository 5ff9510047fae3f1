//! What a log is. Each test runs on SQLite and on PostgreSQL.

use std::collections::BTreeMap;
use std::thread;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::rig::{Database, Frame, Log, Relay, START, entry_id};
use crate::support::assert_mentions;

on_both_databases! {
    entries_are_numbered_chained_and_accepted_once,
    a_reader_goes_on_from_its_place_only_if_the_chains_agree,
    of_many_contenders_for_an_id_or_a_head_one_wins,
    a_log_can_be_paused_resumed_and_sealed,
    a_full_log_takes_only_its_closing,
    trimming_frees_ids_and_quota_and_keeps_the_chain,
    a_long_log_comes_whole,
    one_connection_carries_many_logs,
    a_reader_misses_nothing_of_many_writers,
    what_was_acknowledged_survives_a_kill,
    a_database_from_a_newer_release_is_refused,
}

fn bodies(entries: &[Frame]) -> Vec<&str> {
    entries.iter().map(|entry| str::from_utf8(&entry.body).unwrap()).collect()
}

fn effect(name: &str) -> Value {
    json!({"effect": name})
}

fn entries_are_numbered_chained_and_accepted_once(database: &Database) {
    let (relay, log, other) = (Relay::start(&database.location(), &[]), Log::random(), Log::random());
    let mut writer = relay.connect();
    let opened = writer.open(&log);
    opened.has(json!({"log": log.address(), "agrees": true, "after": 0, "chain": START, "head": 0, "closed": null}));
    let sent = [(9, &b"first"[..]), (3, b""), (7, b"\0\n\xff")];
    assert_eq!(sent.map(|(id, body)| writer.append(&log, id, body)), [1, 2, 3]);

    let repeat = relay.open(&log).try_append(&log, 3, b"another body", effect("seal"));
    repeat.has(json!({"type": "appended", "id": entry_id(3), "seq": 2, "fresh": false}));
    assert_eq!(relay.open(&other).append(&other, 3, b"ids belong to one log"), 1);

    let live = writer.entries(&opened, 3);
    for (entry, (id, body)) in live.iter().zip(sent) {
        assert_eq!(entry.has(json!({"id": entry_id(id)})).body, body);
    }
    assert_eq!(relay.connect().read(&log), live);
    assert_eq!(writer.append(&log, 4, b"the repeat sealed nothing"), 4);
}

fn a_reader_goes_on_from_its_place_only_if_the_chains_agree(database: &Database) {
    let (relay, log) = (Relay::start(&database.location(), &[]), Log::random());
    let mut writer = relay.open(&log);
    (1..=3).for_each(|id| _ = writer.append(&log, id, b"entry"));
    let chains: Vec<_> = [START.into()].into_iter().chain((1..=3).map(|_| writer.entry()["chain"].clone())).collect();

    // One connection serves for all, since opening a log again starts it afresh.
    let mut reader = relay.connect();
    for (after, chain) in [(2, 2), (0, 0), (3, 3), (1, 1), (2, 1), (0, 1), (3, 0), (4, 3), (-1, 0), (i64::MAX, 3)] {
        let agrees = after == chain as i64;
        let start = if agrees { chain } else { 0 };
        let opened = reader.open_after(&log, after, &chains[chain]);
        reader.entries(opened.has(json!({"agrees": agrees, "after": start, "chain": chains[start], "head": 3})), 3);
    }
    let wiped = reader.open_after(&Log::random(), 3, &chains[3]);
    wiped.has(json!({"agrees": false, "after": 0, "chain": START, "head": 0}));
}

fn of_many_contenders_for_an_id_or_a_head_one_wins(database: &Database) {
    let (relay, log) = (Relay::start(&database.location(), &[]), Log::random());
    let mut clients: Vec<_> = (0..8).map(|_| relay.open(&log)).collect();
    let mut losers = |offer: &dyn Fn(u64) -> (u64, Value)| {
        for (client, (id, options)) in clients.iter_mut().zip((0..).map(offer)) {
            client.offer(&log, id, b"mine", options);
        }
        let replies = clients.iter_mut().map(|client| client.reply().unwrap());
        let losers: Vec<_> = replies.filter(|reply| reply["fresh"] != true).collect();
        assert_eq!(losers.len(), 7);
        losers
    };
    for head in [0, 2, 4, 6] {
        for loser in losers(&|client| (100 * (head + 1) + client, json!({"head": head}))) {
            loser.has(json!({"type": "refused", "code": "head_moved", "log": log.address()}));
        }
        for loser in losers(&|_| (head, json!({}))) {
            loser.has(json!({"type": "appended", "seq": head + 2, "fresh": false}));
        }
    }
    clients[0].try_append(&log, 1, b"", json!({"head": 9})).has(json!({"code": "head_moved", "id": entry_id(1)}));
    clients[0].try_append(&log, 0, b"a resend", json!({"head": 1})).has(json!({"seq": 2, "fresh": false}));
    assert_eq!(relay.connect().read(&log).len(), 8);
}

fn a_log_can_be_paused_resumed_and_sealed(database: &Database) {
    let (relay, log) = (Relay::start(&database.location(), &[]), Log::random());
    let mut client = relay.open(&log);
    let closed_by = |id, sealed, body: &[u8]| {
        let opened = relay.connect().open(&log);
        assert_eq!(opened.has(json!({"closed": {"id": entry_id(id), "sealed": sealed}})).body, body);
    };
    let refused = json!({"type": "refused", "code": "closed", "log": log.address(), "id": entry_id(9)});

    client.try_append(&log, 1, b"pause", effect("pause")).has(json!({"seq": 1}));
    closed_by(1, false, b"pause");
    client.try_append(&log, 9, b"refused", json!({})).has(refused.clone());
    client.try_append(&log, 2, b"resume", effect("resume")).has(json!({"seq": 2}));
    relay.connect().open(&log).has(json!({"closed": null}));
    client.append(&log, 3, b"open");

    client.try_append(&log, 4, b"pause", effect("pause")).has(json!({"seq": 4}));
    client.try_append(&log, 5, b"late", json!({"effect": "seal", "head": 3})).has(json!({"code": "head_moved"}));
    client.try_append(&log, 5, b"seal", json!({"effect": "seal", "head": 4})).has(json!({"seq": 5}));
    for options in [json!({}), effect("resume"), effect("pause"), effect("seal")] {
        client.try_append(&log, 9, b"refused", options).has(refused.clone());
    }
    client.try_append(&log, 3, b"a resend", json!({})).has(json!({"seq": 3, "fresh": false}));
    assert_eq!(bodies(&relay.connect().read(&log)), ["pause", "resume", "open", "pause", "seal"]);

    client.trim(&log, 5).has(json!({"through": 4}));
    closed_by(5, true, b"seal");
    client.try_append(&log, 9, b"refused", json!({})).has(refused);
}

fn a_full_log_takes_only_its_closing(database: &Database) {
    let relay = Relay::start(&database.location(), &["--max-log-bytes", "1000"]);
    let (log, other) = (Log::random(), Log::random());
    let mut client = relay.open(&log);
    client.append(&log, 1, &[0; 500 - 128]);
    client.try_append(&log, 2, &[0; 501 - 128], json!({})).has(json!({"code": "full", "id": entry_id(2)}));
    client.append(&log, 2, &[0; 500 - 128]);
    client.try_append(&log, 3, b"", json!({})).has(json!({"code": "full"}));
    client.try_append(&log, 1, b"a resend", json!({})).has(json!({"seq": 1, "fresh": false}));
    client.try_append(&log, 3, b"moved", effect("pause")).has(json!({"seq": 3}));
    for options in [effect("pause"), effect("resume")] {
        client.try_append(&log, 4, b"", options).has(json!({"code": "full"}));
    }
    client.try_append(&log, 4, b"seal", effect("seal")).has(json!({"seq": 4}));
    assert_eq!(relay.open(&other).append(&other, 1, &[0; 1000 - 128]), 1);
}

fn trimming_frees_ids_and_quota_and_keeps_the_chain(database: &Database) {
    let relay = Relay::start(&database.location(), &["--max-log-bytes", &(4 * (128 + 3)).to_string()]);
    let (log, other) = (Log::random(), Log::random());
    relay.open(&other).append(&other, 1, b"kept");
    let mut client = relay.open(&log);
    (1..=4).for_each(|id| _ = client.append(&log, id, b"old"));
    let old = [(); 4].map(|()| client.entry());

    client.trim(&log, 2).has(json!({"type": "trimmed", "log": log.address(), "through": 2}));
    for through in [2, 1, 0, i64::MIN] {
        client.trim(&log, through).has(json!({"type": "trimmed"}));
    }
    client.try_append(&log, 3, b"new", json!({})).has(json!({"seq": 3, "fresh": false}));
    assert_eq!([1, 2].map(|id| client.append(&log, id, b"new")), [5, 6]);
    client.try_append(&log, 7, b"", json!({})).has(json!({"code": "full"}));

    for (after, agrees) in [(1, false), (2, true)] {
        let mut reader = relay.connect();
        let opened = reader.open_after(&log, after, &old[after as usize - 1]["chain"]);
        opened.has(json!({"agrees": agrees, "after": 2, "chain": old[1]["chain"], "head": 6}));
        assert_eq!(bodies(&reader.entries(&opened, 6)), ["old", "old", "new", "new"]);
    }

    client.trim(&log, i64::MAX).has(json!({"through": 6}));
    assert_eq!(client.append(&log, 1, &[b'x'; 3 * 128 + 4 * 3]), 7);
    assert_eq!(relay.connect().read(&log).len(), 1);
    assert_eq!(bodies(&relay.connect().read(&other)), ["kept"]);
}

/// Long in entries and then in bytes, since the relay reads a page of either at a time.
fn a_long_log_comes_whole(database: &Database) {
    let (relay, log) = (Relay::start(&database.location(), &[]), Log::random());
    let sizes = [vec![1; 520], vec![2 << 20, 0, (1 << 20) - 128, 600_000, 600_000, 1]].concat();
    let mut writer = relay.open(&log);
    for (id, &size) in (0..).zip(&sizes) {
        writer.append(&log, id, &vec![id as u8; size]);
        writer.entry();
    }
    assert_eq!(Vec::from_iter(relay.connect().read(&log).iter().map(|entry| entry.body.len())), sizes);
}

fn one_connection_carries_many_logs(database: &Database) {
    let relay = Relay::start(&database.location(), &[]);
    let logs: Vec<_> = (0..20).map(|_| Log::random()).collect();
    let (mut writer, mut reader, mut choosy) = (relay.connect(), relay.connect(), relay.open(&logs[19]));
    for log in &logs {
        writer.open(log);
        reader.open(log);
    }
    for id in 1..=3 {
        logs.iter().for_each(|log| assert_eq!(writer.append(log, id, log.address().as_bytes()), id));
    }
    let mut heard = BTreeMap::<_, u64>::new();
    for entry in (0..60).map(|_| reader.entry()) {
        let address = String::from_utf8(entry.body.clone()).unwrap();
        let seq = heard.entry(address.clone()).and_modify(|seq| *seq += 1).or_insert(1);
        entry.has(json!({"log": address, "seq": seq}));
    }
    (1..=3).for_each(|seq| _ = choosy.entry().has(json!({"log": logs[19].address(), "seq": seq})));
}

fn a_reader_misses_nothing_of_many_writers(database: &Database) {
    assert_one_order(&[&Relay::start(&database.location(), &[])]);
}

/// Writers spread over the relays append at once. Each reads too, from wherever the log was when it came.
pub fn assert_one_order(relays: &[&Relay]) {
    const WRITERS: u64 = 12;
    const EACH: u64 = 20;
    let log = &Log::random();
    let mut readers: Vec<_> = relays.iter().map(|relay| relay.connect()).collect();
    let opened: Vec<_> = readers.iter_mut().map(|reader| reader.open(log)).collect();
    let write = |writer: u64| {
        let mut client = relays[writer as usize % relays.len()].connect();
        let opened = client.open(log);
        let seqs: Vec<_> = (writer * EACH..).take(EACH as usize).map(|id| (id, client.append(log, id, b"x"))).collect();
        let entries = client.entries(&opened, WRITERS * EACH);
        seqs.iter().for_each(|&(id, seq)| assert_eq!(entries[seq as usize - 1]["id"], entry_id(id)));
        entries
    };
    let mut views: Vec<_> = thread::scope(|scope| {
        let writers: Vec<_> = (0..WRITERS).map(|writer| scope.spawn(move || write(writer))).collect();
        writers.into_iter().map(|writer| writer.join().unwrap()).collect()
    });
    views.extend(readers.iter_mut().zip(&opened).map(|(reader, opened)| reader.entries(opened, WRITERS * EACH)));
    assert!(views.iter().all(|view| *view == views[0]));
}

fn what_was_acknowledged_survives_a_kill(database: &Database) {
    let (log, mut ids) = (Log::random(), Vec::new());
    let mut acknowledged = Vec::new();
    for round in 0..4 {
        let mut relay = Relay::start(&database.location(), &[]);
        let mut client = relay.connect();
        ids.push(client.hello["relay"].clone());
        let stored = client.read(&log);
        for reply in &acknowledged {
            let Frame { header, .. } = reply;
            assert_eq!(stored[header["seq"].as_u64().unwrap() as usize - 1]["id"], header["id"]);
        }
        // The kill finds the relay at work on the later ones.
        (0..40).for_each(|id| client.offer(&log, 100 * round + id, b"entry", json!({})));
        acknowledged.extend((0..=3 * round).map(|_| client.reply().unwrap()));
        relay.process.stop(Signal::KILL);
        acknowledged.extend(std::iter::from_fn(|| client.reply()));
    }
    assert!(ids.iter().all(|id| *id == ids[0]), "the relay's id changed");
}

fn a_database_from_a_newer_release_is_refused(database: &Database) {
    let log = Log::random();
    let set_format = |format| match database {
        Database::Sqlite(_) => database.execute(&format!("PRAGMA user_version = {format}")),
        Database::Postgres(_) => database.execute(&format!("UPDATE braid_relay SET format = {format}")),
    };
    Relay::start(&database.location(), &[]).open(&log).append(&log, 1, b"kept");
    set_format(2);
    assert_mentions(&Relay::refusal(&mut Relay::command("127.0.0.1:0", &database.location())), &["newer", "upgrade"]);
    set_format(1);
    assert_eq!(bodies(&Relay::start(&database.location(), &[]).connect().read(&log)), ["kept"]);
}
