//! Random strands and edits for the property tests, from a fixed seed.

use braid_core::{Comment, Edge, Instant, StatusFields, Strand, Time};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub const IDS: [&str; 4] = ["a", "b", "c", "d"];

pub fn seeded_config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

pub fn time_at(seconds: i64) -> Time {
    Time::at(Instant::from_secs(seconds)).unwrap()
}

pub fn plain_strand(id: &str) -> Strand {
    Strand::new(id.to_owned().try_into().unwrap(), "a title".into(), "ann".into(), time_at(0))
}

/// One line of words, in several scripts.
pub fn any_line() -> impl Strategy<Value = String> + Clone {
    "[a-cé漢🧶]{1,4}( [a-c]{1,4}){0,3}"
}

/// Lines that may be blank or repeated, with or without a last newline.
pub fn any_prose() -> impl Strategy<Value = String> + Clone {
    "([a-cé🧶]{0,3}\r?\n){0,4}[a-c]{0,3}"
}

#[derive(Clone, Debug)]
pub enum Change {
    Title(String),
    Prose(usize, String),
    Append(String),
    Status(&'static str),
    Defer(i64),
    Priority(i64),
    Assign(String),
    ToggleLabel(String),
    ToggleEdge(&'static str, &'static str),
    Comment(String),
}

pub fn any_change() -> impl Strategy<Value = Change> {
    use prop::sample::select;
    let edge = (select(&IDS[..]), select(&["blocks", "waits-for", "parent-child", "related"][..]));
    prop_oneof![
        1 => any_line().prop_map(Change::Title),
        2 => (0..4usize, any_prose()).prop_map(|(field, text)| Change::Prose(field, text)),
        1 => any_line().prop_map(Change::Append),
        3 => select(&["open", "in_progress", "blocked", "closed", "odd"][..]).prop_map(Change::Status),
        1 => (0..200i64).prop_map(Change::Defer),
        1 => (-1..6i64).prop_map(Change::Priority),
        1 => "(bob|cy)?".prop_map(Change::Assign),
        1 => "[xy/:]".prop_map(Change::ToggleLabel),
        4 => edge.prop_map(|(target, kind)| Change::ToggleEdge(target, kind)),
        1 => any_line().prop_map(Change::Comment),
    ]
}

/// Strand `a`, with anything in it.
pub fn any_strand() -> impl Strategy<Value = Strand> {
    prop::collection::vec(any_change(), 0..8)
        .prop_map(|changes| changes.iter().fold(plain_strand("a"), |strand, change| change.applied_to(strand)))
}

impl Change {
    pub fn applied_to(&self, mut strand: Strand) -> Strand {
        match self.clone() {
            Self::Title(title) => strand.title = title,
            Self::Prose(field, text) => *strand.prose_mut().nth(field).unwrap().1 = text,
            Self::Append(text) => strand.append_notes(&text),
            Self::Status(status) => strand.change_status(status.parse().unwrap(), &time_at(5)),
            Self::Defer(until) => {
                strand.set_status_fields(StatusFields {
                    defer_until: Some(time_at(until)),
                    ..StatusFields::with_status("deferred".parse().unwrap())
                });
            }
            Self::Priority(priority) => strand.priority = priority,
            Self::Assign(name) => strand.assignee = name,
            Self::ToggleLabel(label) => {
                if !strand.labels.remove(&label) {
                    strand.labels.insert(label);
                }
            }
            Self::ToggleEdge(target, kind) => {
                let (depends_on_id, r#type) = (plain_strand(target).id, kind.parse().unwrap());
                let edge = Edge { depends_on_id, r#type, created_at: time_at(1), created_by: "ann".into() };
                if strand.dependencies.remove(&edge.key()).is_none() && *strand.id != *target {
                    strand.add_edge(edge).unwrap();
                }
            }
            Self::Comment(text) => {
                let comment = Comment { id: format!("c-{text}"), author: "ann".into(), created_at: time_at(2), text };
                strand.comments.insert(comment.id.clone(), comment);
            }
        }
        strand
    }
}
