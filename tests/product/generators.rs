//! Random strands, and random edits of them as a [`Change`], for the property tests.

use braid_core::{Comment, Edge, Instant, Status, StatusFields, Strand, StrandId, Time};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// The ids that random edits name. They are few, so that the edits often meet on one strand.
pub const IDS: [&str; 4] = ["a", "b", "c", "d"];

/// Runs this many cases from a fixed seed, so that a failure comes again on every run.
pub fn seeded_config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// The time this many seconds after 1970 began.
pub fn time_at(seconds: i64) -> Time {
    Time::at(Instant::from_secs(seconds)).unwrap()
}

fn strand_id(id: &str) -> StrandId {
    StrandId::try_from(id.to_owned()).unwrap()
}

/// An open task with a title and nothing else.
pub fn plain_strand(id: &str) -> Strand {
    Strand::new(strand_id(id), "a title".into(), "ann".into(), time_at(0))
}

/// One line of words, in several scripts.
pub fn any_line() -> impl Strategy<Value = String> + Clone {
    "[a-cé漢🧶]{1,4}( [a-c]{1,4}){0,3}"
}

/// Lines that may be blank or repeated, with or without a last newline.
pub fn any_prose() -> impl Strategy<Value = String> + Clone {
    "([a-cé🧶]{0,3}\r?\n){0,4}[a-c]{0,3}"
}

/// One edit of a strand.
#[derive(Clone, Debug)]
pub enum Change {
    Title(String),
    /// Replaces the prose field that has this index in `Strand::PROSE_FIELDS`.
    Prose(usize, String),
    /// Appends to the notes.
    Append(String),
    Status(&'static str),
    /// Defers until this many seconds after 1970 began.
    Defer(i64),
    Priority(i64),
    Assign(String),
    /// Adds the label, or removes it if it is there.
    ToggleLabel(String),
    /// Adds the edge with this target and type, or removes it if it is there.
    ToggleEdge(&'static str, &'static str),
    Comment(String),
}

/// Any edit, but most often one of a status or an edge, since those affect other strands too.
pub fn any_change() -> impl Strategy<Value = Change> {
    let prose = (0..Strand::PROSE_FIELDS.len(), any_prose());
    let status = select(&["open", "in_progress", "blocked", "closed", "odd"][..]);
    let edge = (select(&IDS[..]), select(&["blocks", "waits-for", "parent-child", "related"][..]));
    prop_oneof![
        1 => any_line().prop_map(Change::Title),
        2 => prose.prop_map(|(field, text)| Change::Prose(field, text)),
        1 => any_line().prop_map(Change::Append),
        3 => status.prop_map(Change::Status),
        1 => (0..200i64).prop_map(Change::Defer),
        1 => (-1..6i64).prop_map(Change::Priority),
        1 => "(bob|cy)?".prop_map(Change::Assign),
        1 => "[xy/:]".prop_map(Change::ToggleLabel),
        4 => edge.prop_map(|(target, edge_type)| Change::ToggleEdge(target, edge_type)),
        1 => any_line().prop_map(Change::Comment),
    ]
}

/// The strand `a`, after a few random edits.
pub fn any_strand() -> impl Strategy<Value = Strand> {
    prop::collection::vec(any_change(), 0..8).prop_map(|changes| {
        let mut strand = plain_strand("a");
        for change in changes {
            strand = change.applied_to(strand);
        }
        strand
    })
}

impl Change {
    /// The strand after this edit.
    pub fn applied_to(&self, mut strand: Strand) -> Strand {
        match self.clone() {
            Self::Title(title) => strand.title = title,
            Self::Prose(index, text) => {
                let (_, field) = strand.prose_mut().nth(index).unwrap();
                *field = text;
            }
            Self::Append(text) => strand.append_notes(&text),
            Self::Status(status) => strand.change_status(status.parse().unwrap(), &time_at(5)),
            Self::Defer(seconds) => {
                let defer_until = Some(time_at(seconds));
                strand.set_status_fields(StatusFields { defer_until, ..StatusFields::with_status(Status::DEFERRED) });
            }
            Self::Priority(priority) => strand.priority = priority,
            Self::Assign(name) => strand.assignee = name,
            Self::ToggleLabel(label) => toggle_label(&mut strand, label),
            Self::ToggleEdge(target, edge_type) => toggle_edge(&mut strand, target, edge_type),
            Self::Comment(text) => {
                let comment = Comment { id: format!("c-{text}"), author: "ann".into(), created_at: time_at(2), text };
                strand.comments.insert(comment.id.clone(), comment);
            }
        }
        strand
    }
}

fn toggle_label(strand: &mut Strand, label: String) {
    let was_there = strand.labels.remove(&label);
    if !was_there {
        strand.labels.insert(label);
    }
}

/// Removes the edge if the strand has it, and otherwise adds it. An edge from a strand to itself is never added.
fn toggle_edge(strand: &mut Strand, target: &str, edge_type: &str) {
    let edge = Edge {
        depends_on_id: strand_id(target),
        r#type: edge_type.parse().unwrap(),
        created_at: time_at(1),
        created_by: "ann".into(),
    };
    let was_there = strand.dependencies.remove(&edge.key()).is_some();
    if !was_there && edge.depends_on_id != strand.id {
        strand.add_edge(edge).unwrap();
    }
}
