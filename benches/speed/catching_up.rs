//! Times replicas that read a long log, in which each edit is an entry of its own.

use std::time::Duration;

use braid_core::{ChangeStamp, Comment, Document, FIRST_GENERATION, Status, Strand, Time};
use braid_log::{EncryptedEntry, LogKeys, OutboxPart};
use braid_tracker::store::encode_item;
use braid_tracker::sync::log_keys_of;
use rayon::prelude::*;

use crate::measure::{median, peak_megabytes, time_command};
use crate::relay::Relay;
use crate::report::{MAX_GROWTH, Report};
use crate::skein::{Skein, words};

const STRANDS: usize = 500;
const EDITS: usize = 20_000;
const ROUNDS: usize = 3;

const MAX_RATIO_TO_WHOLE: f64 = 2.5;
const MAX_MEGABYTES: f64 = 300.0;

pub fn measure(report: &mut Report) {
    let unedited = Skein::with_strands(STRANDS);
    let short = LongLog::new(&unedited, EDITS);
    let long = LongLog::new(&unedited, 10 * EDITS);

    // A replica that meets a new relay uploads all that it has as one batch.
    let whole_relay = Relay::start();
    let up_to_date = short.absent_replica.replica();
    up_to_date.run("sync");
    let uploader = up_to_date.copy(&whole_relay.url);
    uploader.run("sync");

    let mut times: [Vec<Duration>; 5] = Default::default();
    for _ in 0..ROUNDS {
        let replicas = [uploader.replica(), short.newcomer(), short.returner(), long.newcomer(), long.returner()];
        for (replica, times) in replicas.iter().zip(&mut times) {
            times.push(time_command(replica.braid(&words("sync"))));
        }
        let exports = replicas.map(|replica| replica.run("export"));
        assert!(exports[0] == exports[1] && exports[1] == exports[2] && exports[3] == exports[4]);
    }

    let [whole, first, returning, long_first, long_returning] = times.map(median);
    for (work, time, long_time, replica) in
        [("first sync", first, long_first, long.newcomer()), ("returning", returning, long_returning, long.returner())]
    {
        report.ratio(&format!("{work}, 20000 edits"), STRANDS, time, "uploaded whole", whole, MAX_RATIO_TO_WHOLE);
        let long_work = format!("{work}, 200000 edits");
        report.ratio(&long_work, STRANDS, long_time, "20000 edits", time, MAX_GROWTH);
        report.memory(&long_work, STRANDS, peak_megabytes(replica.braid(&words("sync"))), MAX_MEGABYTES);
    }
}

/// A relay with a skein and many edits to it.
struct LongLog {
    relay: Relay,
    /// It has the strands, and none of the edits.
    absent_replica: Skein,
}

impl LongLog {
    fn new(unedited: &Skein, edit_count: usize) -> Self {
        let relay = Relay::start_in_memory();
        let absent_replica = unedited.copy(&relay.url);
        absent_replica.run("sync");

        let keys = log_keys_of(&unedited.doc_id());
        let entries = edit_entries(unedited, edit_count);
        relay.append_all(&keys, entries.iter().map(|entry| keys.append_frame(entry, None, None)));
        Self { relay, absent_replica }
    }

    fn newcomer(&self) -> Skein {
        self.absent_replica.replica()
    }

    fn returner(&self) -> Skein {
        self.absent_replica.copy(&self.relay.url)
    }
}

/// An entry for each of many edits to a skein's strands.
pub fn edit_entries(unedited: &Skein, edit_count: usize) -> Vec<EncryptedEntry> {
    let keys = log_keys_of(&unedited.doc_id());
    let export = unedited.run("export");
    let strands: Vec<Strand> = export.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let edits_per_strand = edit_count.div_ceil(strands.len());
    let batches: Vec<_> = strands.into_par_iter().map(|strand| edit_batches(strand, edits_per_strand)).collect();

    // The strands take turns, so that no two edits of one are near each other in the log.
    let in_turns = (0..edits_per_strand).flat_map(|turn| batches.iter().map(move |of_strand| &of_strand[turn]));
    in_turns.take(edit_count).map(|batch| encrypt(&keys, batch)).collect()
}

/// Edits an imported strand again and again, as commands would. Returns the batch of each edit.
fn edit_batches(mut strand: Strand, count: usize) -> Vec<Vec<u8>> {
    let document = Document::default();
    document.merge(&Document::first_content(&strand, FIRST_GENERATION).unwrap()).unwrap();

    let mut batches = Vec::new();
    for number in 0..count {
        let time = Time::at(strand.updated_at.instant() + jiff::SignedDuration::from_mins(1)).unwrap();
        edit(&mut strand, number, &time);
        let stamp = ChangeStamp { author: "bench", agent: None, time: &time, random: rand::random() };
        batches.push(encode_item(&strand.id, &document.write_strand(&strand, &stamp).unwrap()));
    }
    batches
}

/// Of every ten edits, one is a comment, two change the status, three add a note, and four change the title.
fn edit(strand: &mut Strand, number: usize, time: &Time) {
    let text = format!("what happened at step {number}");
    match number % 10 {
        0 => {
            let comment = Comment { id: format!("c-{number}"), author: "bench".into(), created_at: time.clone(), text };
            strand.comments.insert(comment.id.clone(), comment);
        }
        1 => strand.change_status(Status::IN_PROGRESS, time),
        2 => strand.change_status(Status::OPEN, time),
        3..=5 => strand.append_notes(&text),
        _ => strand.title = text,
    }
    strand.updated_at = time.clone();
}

fn encrypt(keys: &LogKeys, batch: &[u8]) -> EncryptedEntry {
    let bytes = batch.to_vec();
    let part = OutboxPart { sequence: 0, id: rand::random(), batch: rand::random(), index: 0, is_last: true, bytes };
    keys.encrypt_part(&part).unwrap()
}
