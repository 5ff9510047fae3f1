//! Each way in which a naive use of Loro loses or garbles work, shown not to happen. `spec/document.md` lists them.
//!
//! Peer ids are random, so either side may win a tie. Each property is therefore tried with many `seeds`.

use std::fs;

use braid_core::{ChangeStamp, ClaimKind, ClaimSlot, Document, FIRST_GENERATION, Lease, Status, Strand, Time};
use proptest::prelude::*;

use crate::generators::{Change, any_change, any_line, any_strand, plain_strand, seeded_config, time_at};
use crate::support::Project;

/// The index of the description among a strand's prose fields.
const DESCRIPTION: usize = 0;

/// One replica's copy of one strand's document.
struct Replica {
    document: Document,
    /// The random number for its next change, from which that change's peer id comes.
    next_random: u64,
}

impl Replica {
    /// A replica that has created or imported `strand`.
    fn new(strand: &Strand, seed: u64) -> Self {
        let document = Document::default();
        document.merge(&Document::first_content(strand, FIRST_GENERATION).unwrap()).unwrap();
        Self { document, next_random: seed }
    }

    fn strand(&self) -> Strand {
        self.document.strand().unwrap().unwrap()
    }

    fn next_stamp<'a>(&mut self, time: &'a Time) -> ChangeStamp<'a> {
        let random = self.next_random;
        // A peer id drops the number's two lowest bits, so adding 4 is the smallest step that gives a new one.
        self.next_random = random.wrapping_add(4);
        ChangeStamp { author: "ann", agent: None, time, random }
    }

    /// Makes one change that turns the record into `strand`. It is dated `seconds` after 1970 began.
    fn replace_with(&mut self, strand: &Strand, seconds: i64) {
        let time = time_at(seconds);
        let stamp = self.next_stamp(&time);
        self.document.write_strand(strand, &stamp).unwrap();
    }

    fn apply(&mut self, change: &Change) {
        self.replace_with(&change.applied_to(self.strand()), 9);
    }

    /// Adds a claim whose lease has no end. It is dated `seconds` after 1970 began.
    fn claim(&mut self, holder: &str, slot: ClaimSlot, seconds: i64) {
        let time = time_at(seconds);
        let stamp = self.next_stamp(&time);
        let token = stamp.random.to_string();
        let lease = Lease { holder: holder.into(), agent: None, until: None, how: ClaimKind::Claimed };
        self.document.add_claim(&token, &lease, slot, &stamp).unwrap();
    }

    fn delete(&mut self) {
        let time = time_at(1);
        let stamp = self.next_stamp(&time);
        self.document.delete_strand(&stamp).unwrap();
    }
}

/// Two replicas that each start with `strand`.
fn two_replicas(strand: &Strand, seeds: [u64; 2]) -> (Replica, Replica) {
    (Replica::new(strand, seeds[0]), Replica::new(strand, seeds[1]))
}

/// Gives each replica the other's changes, and checks that they agree. Returns their strand, unless it is deleted.
fn sync(a: &Replica, b: &Replica) -> Option<Strand> {
    a.document.merge(&b.document.save().unwrap()).unwrap();
    b.document.merge(&a.document.save().unwrap()).unwrap();

    let merged = a.document.strand().unwrap();
    assert_eq!(merged, b.document.strand().unwrap());
    merged
}

fn sorted_lines(text: &str) -> Vec<String> {
    let mut lines: Vec<_> = text.split('\n').map(String::from).collect();
    lines.sort_unstable();
    lines
}

proptest! {
    #![proptest_config(seeded_config(64))]

    #[test]
    fn a_document_gives_back_what_was_put_in(first in any_strand(), second in any_strand(), seed: u64) {
        let mut replica = Replica::new(&first, seed);
        prop_assert_eq!(replica.strand(), first);

        replica.replace_with(&second, 1);
        prop_assert_eq!(replica.strand(), second);
    }

    #[test]
    fn text_that_two_replicas_put_in_an_empty_field_is_all_kept(
        field in 0..4usize, a_line in any_line(), b_line in any_line(), seeds: [u64; 2]
    ) {
        let (mut a, mut b) = two_replicas(&plain_strand("a"), seeds);
        a.apply(&Change::Prose(field, a_line.clone()));
        b.apply(&Change::Prose(field, b_line.clone()));

        let merged = sync(&a, &b).unwrap();

        let (_name, text) = merged.prose().nth(field).unwrap();
        let both_lines = format!("{a_line}\n{b_line}");
        prop_assert_eq!(sorted_lines(text), sorted_lines(&both_lines));
    }

    #[test]
    fn prose_that_two_replicas_import_is_not_doubled(strand in any_strand(), seeds: [u64; 2]) {
        let retitled = Strand { title: "another title".into(), ..strand.clone() };
        let a = Replica::new(&strand, seeds[0]);
        let b = Replica::new(&retitled, seeds[1]);

        let merged = sync(&a, &b).unwrap();

        prop_assert!(merged.prose().eq(strand.prose()));
    }

    #[test]
    fn two_records_for_one_id_keep_the_later_work_of_both(
        first in any_strand(), second in any_strand(), seeds: [u64; 2]
    ) {
        let mut a = Replica::new(&Change::Status("open").applied_to(first), seeds[0]);
        a.apply(&Change::Status("closed"));
        a.apply(&Change::Comment("from a".into()));
        let mut b = Replica::new(&second, seeds[1]);
        b.apply(&Change::Comment("from b".into()));
        b.apply(&Change::Title("retitled by b".into()));
        let strands_before = [a.strand(), b.strand()];

        let merged = sync(&a, &b).unwrap();

        prop_assert!(merged.is_closed());
        prop_assert_eq!(&merged.title, "retitled by b");
        for before in strands_before {
            prop_assert!(before.labels.is_subset(&merged.labels));
            prop_assert!(before.comments.keys().all(|id| merged.comments.contains_key(id)));
            prop_assert!(before.dependencies.keys().all(|key| merged.dependencies.contains_key(key)));
        }
    }

    #[test]
    fn a_delete_beats_any_number_of_edits(
        first in any_strand(), second in any_strand(), edits in prop::collection::vec(any_change(), 1..6),
        seeds: [u64; 2]
    ) {
        let mut a = Replica::new(&first, seeds[0]);
        a.delete();
        let mut b = Replica::new(&second, seeds[1]);
        for edit in &edits {
            b.apply(edit);
        }

        prop_assert_eq!(sync(&a, &b), None);
    }

    #[test]
    fn edits_to_two_imports_of_one_record_merge_line_by_line(
        strand in any_strand(), generation in 1..3u64, seeds: [u64; 2]
    ) {
        let strand = Change::Prose(DESCRIPTION, "one\ntwo\nthree".into()).applied_to(strand);
        let (mut a, mut b) = two_replicas(&strand, seeds);
        // A strand that is deleted and imported again is in its second generation.
        if generation == 2 {
            for replica in [&mut a, &mut b] {
                replica.delete();
                replica.document.merge(&Document::first_content(&strand, 2).unwrap()).unwrap();
            }
        }
        a.apply(&Change::Prose(DESCRIPTION, "ONE\ntwo\nthree".into()));
        b.apply(&Change::Prose(DESCRIPTION, "one\ntwo\nTHREE".into()));

        let merged = sync(&a, &b).unwrap();

        prop_assert_eq!(merged.description, "ONE\ntwo\nTHREE");
    }

    #[test]
    fn two_rewrites_of_a_line_stay_whole(
        old_line in any_line(), a_line in any_line(), b_line in any_line(), seeds: [u64; 2]
    ) {
        prop_assume!(old_line != a_line && old_line != b_line);
        let strand = Change::Prose(DESCRIPTION, old_line).applied_to(plain_strand("a"));
        let (mut a, mut b) = two_replicas(&strand, seeds);
        a.apply(&Change::Prose(DESCRIPTION, a_line.clone()));
        b.apply(&Change::Prose(DESCRIPTION, b_line.clone()));

        let merged = sync(&a, &b).unwrap();

        let both_lines = format!("{a_line}\n{b_line}");
        prop_assert_eq!(sorted_lines(&merged.description), sorted_lines(&both_lines));
    }

    #[test]
    fn two_appends_each_get_their_own_line(
        old_line in any_line(), a_line in any_line(), b_line in any_line(), seeds: [u64; 2]
    ) {
        let strand = Change::Append(old_line.clone()).applied_to(plain_strand("a"));
        let (mut a, mut b) = two_replicas(&strand, seeds);
        a.apply(&Change::Append(a_line.clone()));
        b.apply(&Change::Append(b_line.clone()));

        let notes = sync(&a, &b).unwrap().notes;

        let a_first = format!("{old_line}\n{a_line}\n{b_line}");
        let b_first = format!("{old_line}\n{b_line}\n{a_line}");
        prop_assert!(notes == a_first || notes == b_first, "{:?}", notes);
    }

    #[test]
    fn the_fields_of_a_close_and_a_deferral_do_not_mix(seeds: [u64; 2]) {
        let (mut a, mut b) = two_replicas(&plain_strand("a"), seeds);
        a.apply(&Change::Status("closed"));
        b.apply(&Change::Defer(100));
        let closed_or_deferred = [a.strand().status_fields(), b.strand().status_fields()];

        let merged = sync(&a, &b).unwrap();

        prop_assert!(closed_or_deferred.contains(&merged.status_fields()));
    }

    #[test]
    fn a_granted_claim_beats_an_earlier_offline_one_with_more_changes(
        edits in 0..5i64, renewals in 1..4i64, seeds: [u64; 2]
    ) {
        let (mut a, mut b) = two_replicas(&plain_strand("a"), seeds);
        for priority in 0..edits {
            b.apply(&Change::Priority(priority));
        }
        for seconds in 0..renewals {
            b.claim("offline", ClaimSlot::Provisional, seconds);
        }
        a.claim("granted", ClaimSlot::GrantedNext, 50);

        let merged = sync(&a, &b).unwrap();
        prop_assert_eq!(merged.status, Status::IN_PROGRESS);
        prop_assert_eq!(merged.assignee, "granted");

        // Whoever has seen the claim can end it, connected or not.
        b.apply(&Change::Assign("by hand".into()));
        prop_assert_eq!(sync(&a, &b).unwrap().assignee, "by hand");
    }

    #[test]
    fn of_two_granted_claims_the_earlier_wins(seeds: [u64; 2]) {
        let (mut a, mut b) = two_replicas(&plain_strand("a"), seeds);
        a.claim("later", ClaimSlot::GrantedNext, 2);
        b.claim("earlier", ClaimSlot::GrantedNext, 1);

        prop_assert_eq!(sync(&a, &b).unwrap().assignee, "earlier");
    }

    #[test]
    fn a_close_beats_any_claim(is_granted: bool, seeds: [u64; 2]) {
        let slot = if is_granted { ClaimSlot::GrantedNext } else { ClaimSlot::Provisional };
        let (mut a, mut b) = two_replicas(&plain_strand("a"), seeds);
        a.apply(&Change::Status("closed"));
        for seconds in 1..4 {
            b.claim("bob", slot, seconds);
        }
        prop_assert!(sync(&a, &b).unwrap().is_closed());

        // The claims do not come back when the strand is reopened.
        a.apply(&Change::Status("open"));
        prop_assert_eq!(sync(&a, &b).unwrap().status, Status::OPEN);
    }
}

/// If two copies used one peer id, Loro would take their different edits for the same one, and drop one of them.
/// This test needs the real binary, since that is what chooses peer ids.
#[test]
fn two_copies_of_a_store_never_share_a_peer_id() {
    let project = Project::with_skein();
    let id = project.run(&["create", "copied"]);
    project.run(&["comment", &id, "before the copy"]);
    let store_file = project.store_file();
    let original = fs::read(&store_file).unwrap();

    let merged = Document::default();
    for label in ["from-one", "from-two"] {
        fs::write(&store_file, &original).unwrap();
        project.run(&["update", &id, "--add-label", label]);

        let store = project.open_store();
        let history: Vec<u8> = store.query_row("SELECT history FROM documents", (), |row| row.get(0)).unwrap();
        merged.merge(&history).unwrap();
    }

    let labels = merged.strand().unwrap().unwrap().labels;
    assert_eq!(Vec::from_iter(labels), ["from-one", "from-two"]);
}
