//! What a log does when many clients write at once. Each test runs on SQLite and on PostgreSQL.

use std::thread;

use serde_json::json;

use crate::support::{Database, Frame, Log, Relay, RelayClient, entry_id};

test_on_both_databases! {
    of_many_contenders_for_an_id_or_a_head_one_wins,
    a_reader_misses_nothing_of_many_writers,
}

const WRITERS: u64 = 12;
const APPENDS_PER_WRITER: u64 = 20;
const TOTAL_APPENDS: u64 = WRITERS * APPENDS_PER_WRITER;

/// Eight clients race to append, and exactly one must win each race. A log's *head* is the number of its last entry,
/// and an append may require the head to have a given value.
fn of_many_contenders_for_an_id_or_a_head_one_wins(database: &Database) {
    let relay = Relay::start_on(database, &[]);
    let log = Log::random();
    let mut clients: Vec<_> = (0..8).map(|_| relay.connect_and_open(&log)).collect();

    // Each round adds two entries, one for each race.
    for head in [0, 2, 4, 6] {
        // In the first race each client uses an entry id of its own, and all require the same head.
        for (number, client) in clients.iter_mut().enumerate() {
            let own_id = 100 * (head + 1) + number as u64;
            client.send_append(&log, own_id, b"mine", json!({"head": head}));
        }
        for reply in replies_to_losers(&mut clients) {
            reply.assert_has(json!({"type": "refused", "code": "head_moved", "log": log.address()}));
        }

        // In the second race all use the same entry id.
        let shared_id = head;
        for client in &mut clients {
            client.send_append(&log, shared_id, b"mine", json!({}));
        }
        for reply in replies_to_losers(&mut clients) {
            reply.assert_has(json!({"type": "appended", "seq": head + 2, "fresh": false}));
        }
    }

    // A head beyond the log's end is refused too, but a resend is acknowledged whatever head it requires.
    let beyond_the_end = clients[0].try_append(&log, 1, b"", json!({"head": 9}));
    beyond_the_end.assert_has(json!({"code": "head_moved", "id": entry_id(1)}));
    let resend = clients[0].try_append(&log, 0, b"a resend", json!({"head": 1}));
    resend.assert_has(json!({"seq": 2, "fresh": false}));

    assert_eq!(relay.read_log(&log).len(), 8);
}

/// Reads each client's reply to its append. Checks that exactly one append was accepted as new, and returns the rest.
fn replies_to_losers(clients: &mut [RelayClient]) -> Vec<Frame> {
    let mut replies = Vec::new();
    for client in &mut *clients {
        replies.push(client.next_reply().unwrap());
    }

    replies.retain(|reply| reply["fresh"] != true);
    assert_eq!(replies.len(), clients.len() - 1);
    replies
}

fn a_reader_misses_nothing_of_many_writers(database: &Database) {
    let relay = Relay::start_on(database, &[]);
    assert_all_clients_see_one_order(&[&relay]);
}

/// Has writers, spread over `relays`, append to one log at once. Checks that each of them, and a reader on each relay,
/// sees the same entries in the same order.
pub fn assert_all_clients_see_one_order(relays: &[&Relay]) {
    let log = &Log::random();
    let mut readers = Vec::new();
    for relay in relays {
        let mut reader = relay.connect();
        let opened = reader.open(log);
        readers.push((reader, opened));
    }

    let mut views = Vec::new();
    thread::scope(|scope| {
        let mut writers = Vec::new();
        for number in 0..WRITERS {
            let relay = relays[number as usize % relays.len()];
            writers.push(scope.spawn(move || append_and_read_all(relay, log, number * APPENDS_PER_WRITER)));
        }
        for writer in writers {
            views.push(writer.join().unwrap());
        }
    });
    for (mut reader, opened) in readers {
        views.push(reader.read_entries(&opened, TOTAL_APPENDS));
    }

    assert!(views.iter().all(|view| *view == views[0]));
}

/// Opens a log that others may be writing to, and appends one writer's entries. Then reads and returns the entries of
/// all writers, and checks that its own are where the relay said.
fn append_and_read_all(relay: &Relay, log: &Log, first_id: u64) -> Vec<Frame> {
    let mut client = relay.connect();
    let opened = client.open(log);
    let mut acknowledged = Vec::new();
    for id in first_id..first_id + APPENDS_PER_WRITER {
        let seq = client.append(log, id, b"x");
        acknowledged.push((id, seq));
    }

    let entries = client.read_entries(&opened, TOTAL_APPENDS);
    for (id, seq) in acknowledged {
        assert_eq!(entries[seq as usize - 1]["id"], entry_id(id));
    }
    entries
}
