//! Each way in which a plain use of Loro loses or garbles work, shown not to happen.
//! `spec/document.md` lists them. Peer ids are random, so either side may win a tie.

use std::cell::Cell;
use std::fs;

use braid_core::{ChangeStamp, ClaimKind, Document, Lease, Status, Strand};
use proptest::prelude::*;

use crate::generators::{Change, any_change, any_line, any_strand, plain_strand, seeded_config, time_at};
use crate::support::Project;

struct Replica {
    document: Document,
    random: Cell<u64>,
}

impl Replica {
    fn born(strand: &Strand, random: u64) -> Self {
        let document = Document::default();
        document.merge(&Document::first_content(strand, 1).unwrap()).unwrap();
        Self { document, random: Cell::new(random) }
    }

    fn stamped<T>(
        &self,
        at: i64,
        act: impl FnOnce(&Document, &ChangeStamp<'_>) -> Result<T, braid_base::error::UserError>,
    ) {
        let random = self.random.replace(self.random.get().wrapping_add(4));
        act(&self.document, &ChangeStamp { author: "ann", time: &time_at(at), random }).unwrap();
    }

    fn apply(&self, change: &Change) {
        self.stamped(9, |document, stamp| document.edit(&change.applied_to(self.strand()), stamp));
    }

    fn claim(&self, holder: &str, granted: bool, at: i64) {
        let hold = Lease { holder: holder.into(), until: None, how: ClaimKind::Claimed };
        self.stamped(at, |document, stamp| document.claim(&stamp.random.to_string(), &hold, granted, stamp));
    }

    fn strand(&self) -> Strand {
        self.document.strand().unwrap().unwrap()
    }
}

fn pair(first: &Strand, second: &Strand, seeds: [u64; 2]) -> (Replica, Replica) {
    (Replica::born(first, seeds[0]), Replica::born(second, seeds[1]))
}

/// Syncs the two, checks that they agree, and returns what they agree on.
fn meet(a: &Replica, b: &Replica) -> Option<Strand> {
    a.document.merge(&b.document.save().unwrap()).unwrap();
    b.document.merge(&a.document.save().unwrap()).unwrap();
    assert_eq!(a.document.strand().unwrap(), b.document.strand().unwrap());
    a.document.strand().unwrap()
}

fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.split('\n').collect();
    lines.sort_unstable();
    lines
}

proptest! {
    #![proptest_config(seeded_config(64))]

    #[test]
    fn a_document_gives_back_what_was_put_in(first in any_strand(), second in any_strand(), seed: u64) {
        let replica = Replica::born(&first, seed);
        prop_assert_eq!(replica.strand(), first);
        replica.stamped(1, |document, stamp| document.edit(&second, stamp));
        prop_assert_eq!(replica.strand(), second);
    }

    #[test]
    fn two_first_fillings_of_a_field_both_survive(field in 0..4usize, x in any_line(), y in any_line(), seeds: [u64; 2]) {
        let (a, b) = pair(&plain_strand("a"), &plain_strand("a"), seeds);
        a.apply(&Change::Prose(field, x.clone()));
        b.apply(&Change::Prose(field, y.clone()));
        let (merged, both) = (meet(&a, &b).unwrap(), format!("{x}\n{y}"));
        prop_assert_eq!(sorted_lines(merged.prose().nth(field).unwrap().1), sorted_lines(&both));
    }

    #[test]
    fn imported_prose_never_doubles(first in any_strand(), seeds: [u64; 2]) {
        let second = Strand { title: "told differently".into(), ..first.clone() };
        let (a, b) = pair(&first, &second, seeds);
        let merged = meet(&a, &b).unwrap();
        prop_assert!(merged.prose().eq(first.prose()));
    }

    #[test]
    fn two_records_for_one_id_keep_the_later_work_of_both(first in any_strand(), second in any_strand(), seeds: [u64; 2]) {
        let (a, b) = pair(&Change::Status("open").applied_to(first), &second, seeds);
        a.apply(&Change::Status("closed"));
        a.apply(&Change::Comment("from a".into()));
        b.apply(&Change::Comment("from b".into()));
        b.apply(&Change::Title("retitled by b".into()));
        let before = [a.strand(), b.strand()];
        let merged = meet(&a, &b).unwrap();
        prop_assert!(merged.is_closed());
        prop_assert_eq!(&merged.title, "retitled by b");
        for side in before {
            prop_assert!(side.labels.is_subset(&merged.labels));
            prop_assert!(side.comments.keys().all(|id| merged.comments.contains_key(id)));
            prop_assert!(side.dependencies.keys().all(|key| merged.dependencies.contains_key(key)));
        }
    }

    #[test]
    fn a_delete_beats_any_number_of_edits(
        first in any_strand(), second in any_strand(), edits in prop::collection::vec(any_change(), 1..6), seeds: [u64; 2]
    ) {
        let (a, b) = pair(&first, &second, seeds);
        a.stamped(1, Document::delete);
        edits.iter().for_each(|change| b.apply(change));
        prop_assert_eq!(meet(&a, &b), None);
    }

    #[test]
    fn the_same_import_is_the_same_operations(strand in any_strand(), generation in 1..3u64, seeds: [u64; 2]) {
        let strand = Change::Prose(0, "one\ntwo\nthree".into()).applied_to(strand);
        let (a, b) = pair(&strand, &strand, seeds);
        if generation == 2 {
            for replica in [&a, &b] {
                replica.stamped(1, Document::delete);
                replica.document.merge(&Document::first_content(&strand, 2).unwrap()).unwrap();
            }
        }
        a.apply(&Change::Prose(0, "ONE\ntwo\nthree".into()));
        b.apply(&Change::Prose(0, "one\ntwo\nTHREE".into()));
        prop_assert_eq!(meet(&a, &b).unwrap().description, "ONE\ntwo\nTHREE");
    }

    #[test]
    fn two_rewrites_of_a_line_stay_whole(old in any_line(), x in any_line(), y in any_line(), seeds: [u64; 2]) {
        prop_assume!(old != x && old != y);
        let strand = Change::Prose(0, old).applied_to(plain_strand("a"));
        let (a, b) = pair(&strand, &strand, seeds);
        a.apply(&Change::Prose(0, x.clone()));
        b.apply(&Change::Prose(0, y.clone()));
        let (merged, both) = (meet(&a, &b).unwrap(), format!("{x}\n{y}"));
        prop_assert_eq!(sorted_lines(&merged.description), sorted_lines(&both));
    }

    #[test]
    fn two_appends_each_get_their_own_line(old in any_line(), x in any_line(), y in any_line(), seeds: [u64; 2]) {
        let strand = Change::Append(old.clone()).applied_to(plain_strand("a"));
        let (a, b) = pair(&strand, &strand, seeds);
        a.apply(&Change::Append(x.clone()));
        b.apply(&Change::Append(y.clone()));
        let notes = meet(&a, &b).unwrap().notes;
        prop_assert!([format!("{old}\n{x}\n{y}"), format!("{old}\n{y}\n{x}")].contains(&notes), "{:?}", notes);
    }

    #[test]
    fn a_close_and_a_deferral_do_not_mix(seeds: [u64; 2]) {
        let (a, b) = pair(&plain_strand("a"), &plain_strand("a"), seeds);
        a.apply(&Change::Status("closed"));
        b.apply(&Change::Defer(100));
        let states = [a.strand().status_fields(), b.strand().status_fields()];
        prop_assert!(states.contains(&meet(&a, &b).unwrap().status_fields()));
    }

    #[test]
    fn a_granted_claim_beats_a_busier_and_earlier_offline_one(edits in 0..5i64, renewals in 1..4i64, seeds: [u64; 2]) {
        let (a, b) = pair(&plain_strand("a"), &plain_strand("a"), seeds);
        (0..edits).for_each(|number| b.apply(&Change::Priority(number)));
        (0..renewals).for_each(|at| b.claim("offline", false, at));
        a.claim("granted", true, 50);
        let merged = meet(&a, &b).unwrap();
        prop_assert_eq!((merged.status, merged.assignee), (Status::IN_PROGRESS, "granted".into()));

        // Whoever has seen the claim can end it, connected or not.
        b.apply(&Change::Assign("by hand".into()));
        prop_assert_eq!(meet(&a, &b).unwrap().assignee, "by hand");
    }

    #[test]
    fn of_two_granted_claims_the_earlier_wins(seeds: [u64; 2]) {
        let (a, b) = pair(&plain_strand("a"), &plain_strand("a"), seeds);
        a.claim("later", true, 2);
        b.claim("earlier", true, 1);
        prop_assert_eq!(meet(&a, &b).unwrap().assignee, "earlier");
    }

    #[test]
    fn closed_beats_any_claim(granted: bool, seeds: [u64; 2]) {
        let (a, b) = pair(&plain_strand("a"), &plain_strand("a"), seeds);
        a.apply(&Change::Status("closed"));
        (1..4).for_each(|at| b.claim("bob", granted, at));
        prop_assert!(meet(&a, &b).unwrap().is_closed());

        a.apply(&Change::Status("open"));
        prop_assert_eq!(meet(&a, &b).unwrap().status, Status::OPEN);
    }
}

/// This one needs the real binary, since that is what chooses peer ids.
#[test]
fn two_copies_of_a_store_never_share_a_peer_id() {
    let project = Project::new();
    let id = project.ok(&["create", "copied"]);
    project.ok(&["comment", &id, "before the copy"]);
    let database = project.database();
    let copy = fs::read(&database).unwrap();
    let merged = Document::default();
    for label in ["from-one", "from-two"] {
        fs::write(&database, &copy).unwrap();
        project.ok(&["update", &id, "--add-label", label]);
        let store = rusqlite::Connection::open(&database).unwrap();
        let history: Vec<u8> = store.query_row("SELECT history FROM documents", (), |row| row.get(0)).unwrap();
        merged.merge(&history).unwrap();
    }
    assert_eq!(Vec::from_iter(merged.strand().unwrap().unwrap().labels), ["from-one", "from-two"]);
}
