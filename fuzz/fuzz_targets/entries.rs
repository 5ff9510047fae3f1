//! A decrypted batch, from someone who has the doc id, is merged whole or not at all, and leaves a store that works.
//!
//! The input is a list of bits to flip in a real batch, since random bytes would never get past Loro's framing. For the
//! same reason, each update's checksum is corrected afterwards.

#![no_main]

use std::ops::{ControlFlow, Range};
use std::sync::{LazyLock, Mutex};

use braid_base::error::UserError;
use braid_core::{ChangeStamp, ClaimKind, ClaimSlot, Document, FIRST_GENERATION, Instant, Lease, Strand, Time};
use braid_tracker::store::{MergeOutcome, MergedAhead, Reader, Store, StrandScope, Writer, decode_items, encode_item};
use xxhash_rust::xxh32::xxh32;

/// The strand that the store has from the start.
const OLD_ID: &str = "a";

/// The strand that the batch creates.
const NEW_ID: &str = "b";

/// Where a Loro update has its checksum, which covers everything after it.
const CHECKSUM: Range<usize> = 16..20;
const CHECKSUM_SEED: u32 = u32::from_le_bytes(*b"LORO");

/// The random number of the edit that follows a merge. Its peer id is far from those of the changes in the fixture.
const LATER_EDIT_RANDOM: u64 = 1 << 40;

/// What every input starts from.
struct Fixture {
    /// A store with one strand. Each input's changes to it are rolled back.
    store: Mutex<Store>,
    /// A batch that edits and claims that strand, and creates another.
    valid_batch: Vec<u8>,
}

static FIXTURE: LazyLock<Fixture> = LazyLock::new(make_fixture);

libfuzzer_sys::fuzz_target!(
    // The fuzzer's own hook would take a panic of Loro's for a crash, even though braid catches it.
    // A panic that braid does not catch is still a crash.
    init: std::panic::set_hook(Box::new(|panic| eprintln!("{panic}"))),
    |flips: Vec<(u16, u8)>| check_input(&flips)
);

/// Corrupts the valid batch, checks what the store does with it, and rolls the store back.
/// Each of `flips` is a position in the batch, and the bits to flip there.
fn check_input(flips: &[(u16, u8)]) {
    let mut batch = FIXTURE.valid_batch.clone();
    for &(position, bits) in flips {
        let position = usize::from(position) % batch.len();
        batch[position] ^= bits;
    }

    let mut store = FIXTURE.store.lock().unwrap();
    let transaction = store.write::<()>(|writer| {
        check_batch(writer, &batch);
        Err(UserError::new("roll back"))
    });
    assert_eq!(transaction.unwrap_err().message, "roll back");
}

/// Merges the batch twice. Checks that a refusal changes nothing, that the second merge changes nothing, and that
/// editing the strands afterwards does no damage.
fn check_batch(writer: &mut Writer<'_>, batch: &[u8]) {
    let records_before = export(writer);
    let outcome = merge(writer, batch);
    let records = export(writer);
    if let MergeOutcome::Rejected(reason) = outcome {
        assert!(batch != FIXTURE.valid_batch, "the valid batch was refused: {reason}");
        assert_eq!(records, records_before, "a batch that was refused changed the store");
    }

    merge(writer, batch);
    assert_eq!(export(writer), records, "the same batch changed the store a second time");

    for record in &records {
        check_strand_can_be_edited(writer, record);
    }
}

/// Checks that a strand's document agrees with its record in the index, before and after an edit.
fn check_strand_can_be_edited(writer: &mut Writer<'_>, record: &str) {
    let mut strand: Strand = serde_json::from_str(record).unwrap();
    assert_eq!(record_in_document(writer, &strand.id), record);

    strand.title.push('!');
    let edit = writer.put(&strand, &strand.to_json(), &stamp(&strand.created_at, LATER_EDIT_RANDOM));

    // The edit may fail for a strand that the batch created. The store keeps such an update as it came, so it does not
    // find out until this edit that Loro cannot save the document.
    if *strand.id == *OLD_ID {
        edit.unwrap();
    }
    assert_eq!(Some(record_in_document(writer, &strand.id)), writer.export_line(&strand.id).unwrap());
}

/// Merges a batch, with the checksum of each update corrected.
fn merge(writer: &mut Writer<'_>, batch: &[u8]) -> MergeOutcome {
    let items = decode_items(batch).map(|item| item.map(|(key, update)| (key, with_correct_checksum(update)).into()));
    writer.merge(items, MergedAhead::default()).unwrap()
}

fn with_correct_checksum(mut update: Vec<u8>) -> Vec<u8> {
    if update.len() >= CHECKSUM.end {
        let checksum = xxh32(&update[CHECKSUM.end..], CHECKSUM_SEED);
        update[CHECKSUM].copy_from_slice(&checksum.to_le_bytes());
    }
    update
}

/// Every record in the index.
fn export(reader: &Reader<'_>) -> Vec<String> {
    let mut records = Vec::new();
    let keep_record = |_cursor: &[u8], record: &str| {
        records.push(record.to_owned());
        Ok(ControlFlow::Continue(()))
    };
    reader.scan_records(&StrandScope::AllById.into(), &[], keep_record).unwrap();
    records
}

/// A strand's record, as it is read from its stored document.
fn record_in_document(reader: &Reader<'_>, id: &str) -> String {
    let document = reader.document(id).unwrap().unwrap();
    document.strand().unwrap().unwrap().to_json()
}

fn make_fixture() -> Fixture {
    let folder = braid_fuzz::scratch().join("skein");
    Store::create(&folder, None).unwrap();
    let mut store = Store::open(&folder).unwrap();

    let mut strand = new_strand(OLD_ID);
    let time = strand.created_at.clone();
    let creation = store.write(|writer| writer.put(&strand, &strand.to_json(), &stamp(&time, 0))).unwrap();

    // These changes are made on another replica's copy of the document.
    let document = Document::default();
    document.merge(&creation).unwrap();
    strand.notes = "one\n2".into();
    strand.design = "new".into();
    strand.labels.insert("label".into());
    let edit = document.write_strand(&strand, &stamp(&time, 4)).unwrap();
    let lease = Lease { holder: "bob".into(), agent: None, until: Some(time.clone()), how: ClaimKind::Claimed };
    let claim = document.add_claim("t", &lease, ClaimSlot::GrantedNext, &stamp(&time, 8)).unwrap().update;
    // `first_content` makes the update that creates a strand.
    let other_creation = Document::first_content(&new_strand(NEW_ID), FIRST_GENERATION).unwrap();

    let items = [encode_item(OLD_ID, &edit), encode_item(OLD_ID, &claim), encode_item(NEW_ID, &other_creation)];
    Fixture { store: Mutex::new(store), valid_batch: items.concat() }
}

fn new_strand(id: &str) -> Strand {
    let created_at = Time::at(Instant::default()).unwrap();
    let mut strand = Strand::new(id.to_owned().try_into().unwrap(), "Title".into(), "ann".into(), created_at);
    strand.notes = "one\ntwo".into();
    strand
}

/// `random` becomes the change's Loro peer id, less its two lowest bits. So callers keep their numbers 4 or more apart.
fn stamp(time: &Time, random: u64) -> ChangeStamp<'_> {
    ChangeStamp { author: "ann", agent: None, time, random }
}
