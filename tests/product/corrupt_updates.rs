//! Updates that pass Loro's checksum but are corrupt, as someone who has the doc id could make them.
//!
//! Loro panics on some, and accepts others that it then cannot save. None may crash braid or damage a strand.

use braid_base::error::UserError;
use braid_core::{ChangeStamp, ClaimKind, ClaimSlot, Document, FIRST_GENERATION, Lease, Strand};
use braid_tracker::store::{MergeOutcome, MergedAhead, Store, Writer};

use crate::generators::{plain_strand, time_at};
use crate::support::{LORO_CHECKSUM, with_loro_checksum};

/// The id of the one strand in these updates.
const ID: &str = "a";

/// The random number of the edit that follows a merge. Its peer id is far from those of the valid updates.
const LATER_EDIT_RANDOM: u64 = 1 << 40;

/// Valid updates to one strand.
struct Updates {
    /// The update that creates the strand.
    creation: Vec<u8>,
    /// An edit that follows its creation.
    edit: Vec<u8>,
    /// Its creation, the edit and a claim, in one update.
    whole_history: Vec<u8>,
}

/// What the store did with an update.
#[derive(PartialEq)]
enum Outcome {
    Refused,
    /// It was accepted, and there is no strand to show.
    AcceptedWithNoStrand,
    AcceptedWithStrand,
}

#[test]
fn a_corrupt_update_is_refused_or_leaves_a_strand_that_can_be_edited() {
    let updates = valid_updates();
    let folder = tempfile::tempdir().unwrap();
    let store_folder = folder.path().join("store");
    Store::create(&store_folder, None).unwrap();
    let mut store = Store::open(&store_folder).unwrap();

    // An update may edit a strand that the store has, or be all that the store knows of a new one.
    let cases = [(Some(&updates.creation[..]), &updates.edit), (None, &updates.whole_history)];
    let mut accepted = 0;
    for (earlier_update, valid_update) in cases {
        for update in corrupt_copies(valid_update) {
            let outcome = with_rollback(&mut store, |writer| check_update(writer, earlier_update, &update));
            if outcome == Outcome::AcceptedWithStrand {
                accepted += 1;
            }
        }
    }

    assert!(accepted > 100, "the checksum is wrong, so Loro reads none of the updates");
}

fn valid_updates() -> Updates {
    let time = time_at(1);
    // `random` becomes a change's Loro peer id, less its two lowest bits. So the numbers below are 4 apart.
    let stamp = |random| ChangeStamp { author: "ann", agent: None, time: &time, random };
    let document = Document::default();

    let mut strand = plain_strand(ID);
    strand.notes = "one\ntwo".into();
    let creation = Document::first_content(&strand, FIRST_GENERATION).unwrap();
    document.merge(&creation).unwrap();

    strand.notes = "one\n2".into();
    strand.design = "new".into();
    let edit = document.write_strand(&strand, &stamp(4)).unwrap();

    let lease = Lease { holder: "bob".into(), agent: None, until: None, how: ClaimKind::Claimed };
    document.add_claim("t", &lease, ClaimSlot::GrantedNext, &stamp(8)).unwrap();

    Updates { creation, edit, whole_history: document.save().unwrap() }
}

/// Copies of an update, each with one bit flipped and the checksum corrected. There are four for each byte.
fn corrupt_copies(update: &[u8]) -> Vec<Vec<u8>> {
    let mut copies = Vec::new();
    for position in LORO_CHECKSUM.end..update.len() {
        for bit in [1, 2, 4, 8] {
            let mut copy = update.to_vec();
            copy[position] ^= bit;
            copies.push(with_loro_checksum(copy));
        }
    }
    copies
}

/// Runs `action` in a transaction that is then rolled back, so that each update meets the same empty store.
fn with_rollback<T>(store: &mut Store, action: impl FnOnce(&mut Writer<'_>) -> T) -> T {
    let mut value = None;
    let transaction = store.write::<()>(|writer| {
        value = Some(action(writer));
        Err(UserError::new("roll back"))
    });
    assert_eq!(transaction.unwrap_err().message, "roll back");
    value.unwrap()
}

/// Merges `earlier_update`, which is valid, and then `update`. Checks that a refusal changes nothing, and that a strand
/// that results can be edited.
fn check_update(writer: &mut Writer<'_>, earlier_update: Option<&[u8]>, update: &[u8]) -> Outcome {
    if let Some(earlier_update) = earlier_update {
        let outcome = merge(writer, earlier_update);
        assert!(matches!(outcome, MergeOutcome::Merged), "{outcome:?}");
    }
    let record_before = stored_record(writer);

    let outcome = merge(writer, update);
    if let MergeOutcome::Rejected(_) = outcome {
        assert_eq!(stored_record(writer), record_before);
        return Outcome::Refused;
    }
    let Some(record) = stored_record(writer) else {
        return Outcome::AcceptedWithNoStrand;
    };

    let mut edited: Strand = serde_json::from_str(&record).unwrap();
    edited.notes.insert_str(0, "zero\n");
    let stamp = ChangeStamp { author: "ann", agent: None, time: &time_at(1), random: LATER_EDIT_RANDOM };
    writer.put(&edited, &edited.to_json(), &stamp).unwrap();
    assert_eq!(stored_record(writer), Some(edited.to_json()));
    assert_history_can_be_passed_on(writer, &edited);
    Outcome::AcceptedWithStrand
}

/// Checks that the strand's history, and not only the state in its snapshot, gives `expected`.
fn assert_history_can_be_passed_on(writer: &Writer<'_>, expected: &Strand) {
    let history = writer.document(ID).unwrap().unwrap().save().unwrap();
    let other_replicas = Document::default();
    other_replicas.merge(&history).unwrap();
    assert_eq!(other_replicas.strand().unwrap().as_ref(), Some(expected));
}

/// Merges a batch of one update.
fn merge(writer: &mut Writer<'_>, update: &[u8]) -> MergeOutcome {
    let item = (ID.to_owned(), update.to_vec());
    writer.merge([Ok(item.into())].into_iter(), MergedAhead::default()).unwrap()
}

/// The strand's record, on which its document and the index must agree.
fn stored_record(writer: &Writer<'_>) -> Option<String> {
    let from_index = writer.export_line(ID).unwrap();
    let from_document = writer.document(ID).unwrap().and_then(|document| document.strand().unwrap());
    assert_eq!(from_document.map(|strand| strand.to_json()), from_index);
    from_index
}
