//! Seeded beads issues, shaped like a real tracker's: about 1.3 KB each, four in five
//! closed, with epics, blockers, labels and comments.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

/// A word in one description out of twenty, and in no other text.
pub const NEEDLE: &str = "zqneedle";

pub struct Issues {
    random: StdRng,
    words: Vec<String>,
    ids: Vec<String>,
    epics: Vec<String>,
}

impl Issues {
    pub fn new() -> Self {
        let mut issues = Self { random: StdRng::seed_from_u64(1), words: vec![], ids: vec![], epics: vec![] };
        issues.words = (0..5000).map(|n| issues.letters(2 + n % 8)).collect();
        issues
    }

    fn letters(&mut self, count: usize) -> String {
        (0..count).map(|_| self.random.random_range('a'..='y')).collect()
    }

    fn line(&mut self) -> String {
        let mut word = || self.words[(self.random.random::<f64>().powi(3) * 5000.0) as usize].as_str();
        [(); 9].map(|()| word()).join(" ")
    }

    /// One text in five has a character outside ASCII, as agents' prose does.
    fn text(&mut self, most_lines: usize) -> String {
        let lines: Vec<_> = (0..self.random.random_range(1..=most_lines)).map(|_| self.line()).collect();
        lines.join("\n") + if self.random.random_bool(0.2) { " — done" } else { "." }
    }

    fn weighted<T: Copy>(&mut self, choices: &[(T, u32)]) -> T {
        choices.choose_weighted(&mut self.random, |choice| choice.1).unwrap().0
    }
}

impl Iterator for Issues {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        let (id, number) = (format!("bd-{}", self.letters(8)), self.ids.len());
        let time = jiff::Timestamp::from_second(1_767_225_600 + 60 * number as i64).unwrap().to_string();
        let author = format!("agent-{}", number % 9);
        let status = self.weighted(&[("closed", 80), ("open", 17), ("in_progress", 2), ("deferred", 1)]);
        let kind = self.weighted(&[("task", 65), ("bug", 20), ("feature", 10), ("epic", 5)]);
        let mut issue = json!({
            "id": id, "title": self.line(), "description": self.text(20) + if number % 20 == 0 { NEEDLE } else { "" },
            "status": status, "priority": self.weighted(&[(0, 1), (1, 5), (2, 9), (3, 4), (4, 1)]), "issue_type": kind,
            "created_at": time, "created_by": author, "updated_at": time,
            "labels": Vec::from_iter((0..number % 3).map(|_| format!("area-{}", self.random.random_range(0..25)))),
        });
        if status == "closed" {
            (issue["closed_at"], issue["close_reason"]) = (json!(time), json!(self.line()));
        }
        let mut edges = Vec::new();
        let blockers = self.weighted(&[(0, 55), (1, 30), (2, 15)]);
        let parents = usize::from(self.random.random_bool(0.4));
        for (kind, count, earlier) in [("blocks", blockers, &self.ids), ("parent-child", parents, &self.epics)] {
            for target in earlier[earlier.len().saturating_sub(50)..].sample(&mut self.random, count) {
                edges.push(json!({"depends_on_id": target, "type": kind, "created_at": time, "created_by": author}));
            }
        }
        issue["dependencies"] = edges.into();
        let comments = 0..self.weighted(&[(0, 75), (1, 15), (3, 10)]);
        issue["comments"] =
            comments.map(|n| json!({"id": n, "author": author, "text": self.text(7), "created_at": time})).collect();
        self.epics.extend((kind == "epic").then(|| id.clone()));
        self.ids.push(id);
        Some(issue)
    }
}
