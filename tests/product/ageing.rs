//! What keeps an old strand cheap must not change what it says. `benches/speed` has the times.

use braid_core::{ChangeStamp, ClaimKind, ClaimSlot, Document, FIRST_GENERATION, Lease, Strand, Time};
use braid_tracker::store::{KeyedValues, MergeOutcome, MergedAhead, Store};
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::json;
use tempfile::TempDir;

use crate::generators::{Change, any_change, plain_strand, seeded_config, time_at};
use crate::support::{Project, Relay, Replica, record_of};

const ID: &str = "a";

fn stamp_at(time: &Time, random: u64) -> ChangeStamp<'_> {
    ChangeStamp { author: "ann", agent: None, time, random }
}

fn document_of(updates: &[&[u8]]) -> Document {
    let document = Document::default();
    for update in updates {
        document.merge(update).unwrap();
    }
    document
}

fn first_content() -> Vec<u8> {
    Document::first_content(&plain_strand(ID), FIRST_GENERATION).unwrap()
}

/// Makes one edit, and returns its update.
fn edit(document: &Document, change: &Change, random: u64) -> Vec<u8> {
    let after = change.applied_to(document.strand().unwrap().unwrap());
    document.write_strand(&after, &stamp_at(&time_at(1), random)).unwrap()
}

/// An empty store, and the folder that it is in.
fn new_store() -> (Store, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let store_folder = folder.path().join("store");
    Store::create(&store_folder, None).unwrap();
    (Store::open(&store_folder).unwrap(), folder)
}

/// Saves a strand, and returns the update.
fn put(store: &mut Store, strand: &Strand) -> Vec<u8> {
    store.write(|writer| writer.put(strand, &strand.to_json(), &stamp_at(&time_at(1), 4))).unwrap()
}

/// The stored history of a project's only strand, as Loro reads it.
fn stored_history(project: &Project) -> (Vec<u8>, loro::LoroDoc) {
    let bytes: Vec<u8> = project.open_store().query_row("SELECT history FROM documents", (), |row| row.get(0)).unwrap();
    let document = loro::LoroDoc::new();
    document.import(&bytes).unwrap();
    (bytes, document)
}

#[test]
fn an_edited_strand_is_stored_as_a_snapshot() {
    let project = Project::with_strands([json!({"id": ID, "title": "First"})]);

    project.run(&["update", ID, "--title", "Second"]);

    let (bytes, _) = stored_history(&project);
    assert!(loro::LoroDoc::decode_import_blob_meta(&bytes, true).unwrap().mode.is_snapshot());
}

#[test]
fn renewals_do_not_make_the_record_grow() {
    let relay = Relay::start();
    for project in [Project::with_skein(), Replica::init(&relay.url()).project] {
        let id = project.run(&["create", "Long work"]);
        project.run(&["claim", &id]);
        let key_count_after_renewal = || {
            project.run(&["claim", &id, "--renew"]);
            let (_, document) = stored_history(&project);
            record_of(&document).len()
        };

        let first_count = key_count_after_renewal();
        assert_eq!([key_count_after_renewal(), key_count_after_renewal()], [first_count; 2]);
    }
}

/// The store's lock is not held during a large merge, so the strand may be edited before the result is saved.
#[test]
fn an_edit_that_is_made_during_a_large_merge_is_kept() {
    let (mut store, _folder) = new_store();
    put(&mut store, &plain_strand(ID));

    let long_note = "a line of a long note\n".repeat(5_000) + "end";
    let update = edit(&document_of(&[&first_content()]), &Change::Append(long_note.clone()), 8);
    let items = || [Ok(KeyedValues::from((ID.to_owned(), update.clone())))].into_iter();
    let ahead = store.read(|reader| reader.merge_ahead(items())).unwrap();
    assert_eq!(ahead.strand_count(), 1);

    put(&mut store, &Change::Title("Meanwhile".into()).applied_to(plain_strand(ID)));
    let outcome = store.write(|writer| writer.merge(items(), ahead)).unwrap();

    assert!(matches!(outcome, MergeOutcome::Merged));
    let strand = store.read(|reader| reader.strand(ID)).unwrap().unwrap();
    assert!(strand.title == "Meanwhile" && strand.notes == long_note);
}

/// A process keeps a large document loaded with its bid in it, in the hope that the bid comes back from the log.
#[test]
fn a_bid_is_saved_only_if_it_comes_back() {
    for comes_back in [false, true] {
        let (mut store, _folder) = new_store();
        let mut strand = plain_strand(ID);
        strand.notes = format!("{comes_back}\n").repeat(10_000) + "end";
        let first = put(&mut store, &strand);
        let lease = Lease { holder: "ann".into(), agent: None, until: None, how: ClaimKind::Claimed };
        let add_claim =
            |document: &Document| document.add_claim("t", &lease, ClaimSlot::GrantedNext, &stamp_at(&time_at(1), 12));
        let (bid, _generation) = store.read(|reader| reader.make_bid(ID, add_claim)).unwrap();

        let mut values = vec![edit(&document_of(&[&first]), &Change::Title("Theirs".into()), 8)];
        values.extend(comes_back.then_some(bid.update));
        let items = [Ok(KeyedValues { key: ID.to_owned(), values })].into_iter();
        store.write(|writer| writer.merge(items, MergedAhead::default())).unwrap();

        let merged = store.read(|reader| reader.document(ID)).unwrap().unwrap().strand().unwrap().unwrap();
        assert_eq!((&*merged.title, merged.assignee == "ann"), ("Theirs", comes_back));
    }
}

/// Text as the first release wrote it: one long run, which is replayed in a way of its own.
#[test]
fn a_long_run_of_text_in_a_branching_history_is_replayed_whole() {
    let mut strand = plain_strand(ID);
    strand.notes = "a line of a long note\n".repeat(6_000) + "end";
    let first = Document::first_content(&strand, FIRST_GENERATION).unwrap();
    let one = edit(&document_of(&[&first]), &Change::Append("one".into()), 4);
    let other = edit(&document_of(&[&first]), &Change::Append("other".into()), 8);
    let merged = document_of(&[&first, &one, &other]);
    let last = edit(&merged, &Change::Title("Last".into()), 12);

    let document = document_of(&[&first, &one, &other, &last]);
    let latest_version = *document.versions().last().unwrap();

    assert!(document.as_of(latest_version).unwrap() == merged.strand().unwrap());
}

proptest! {
    #![proptest_config(seeded_config(48))]

    /// In each step one of three authors may take in all that another has, and then makes an edit.
    #[test]
    fn history_shows_each_change_as_its_author_saw_it(
        steps in prop::collection::vec((0..3usize, prop::option::of(0..3usize), any_change()), 1..25),
        page_start: Index,
    ) {
        let authors = [(); 3].map(|()| document_of(&[&first_content()]));
        let mut seen = Vec::new();
        for (number, (author, source, change)) in steps.into_iter().enumerate() {
            if let Some(source) = source {
                authors[author].merge(&authors[source].save().unwrap()).unwrap();
            }
            let before = authors[author].strand().unwrap().unwrap();
            let mut after = change.applied_to(before.clone());
            // The title tells which step made a change.
            after.title = format!("step {number}");
            authors[author].write_strand(&after, &stamp_at(&time_at(1), 4 * number as u64)).unwrap();
            seen.push((before, after));
        }

        let everything = document_of(&authors.each_ref().map(|author| author.save().unwrap()).each_ref().map(Vec::as_slice));
        let edits = &everything.versions()[1..];
        prop_assert_eq!(edits.len(), seen.len());
        let page = &edits[page_start.index(edits.len())..];
        for (change, &version) in everything.changes(page).zip(page) {
            let fields = change.unwrap().fields;
            let (before, after) = seen.iter().find(|(_, after)| fields["title"]["after"] == after.title).unwrap();

            prop_assert_eq!(&fields["title"]["before"], &json!(before.title));
            prop_assert_eq!(fields.contains_key("notes"), before.notes != after.notes);
            prop_assert_eq!(&everything.as_of(version).unwrap().unwrap(), after);
        }
    }
}
