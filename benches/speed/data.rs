//! Issues in the format of beads, shaped like a real tracker's: about 1.3 KB each, four in five closed, with epics,
//! blockers, labels and comments.
//!
//! They come from a fixed seed. A change in the order in which random numbers are drawn changes all the data.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

/// A word that is in one description out of twenty, and in no other text. No word of the vocabulary has a `z`.
pub const SEARCH_WORD: &str = "zqneedle";
/// The same for one description in a thousand.
pub const RARE_WORD: &str = "zqrare";

const VOCABULARY_SIZE: usize = 5000;
const WORDS_PER_LINE: usize = 9;
const MAX_DESCRIPTION_LINES: usize = 20;
const MAX_COMMENT_LINES: usize = 7;

/// When the first issue was created: the start of 2026. Each later one comes a minute after the last.
const FIRST_CREATION_SECOND: i64 = 1_767_225_600;

/// An edge leads to one of this many most recent issues or epics.
const EDGE_REACH: usize = 50;

/// An endless series of issues.
pub struct Issues {
    random: StdRng,
    vocabulary: Vec<String>,
    /// The ids of all the issues so far.
    ids: Vec<String>,
    epic_ids: Vec<String>,
}

/// Who made an issue and when. Its edges and comments have the same author and time.
struct Creation {
    author: String,
    time: String,
}

impl Creation {
    fn of_issue(number: usize) -> Self {
        let time = jiff::Timestamp::from_second(FIRST_CREATION_SECOND + 60 * number as i64).unwrap();
        Self { author: format!("agent-{}", number % 9), time: time.to_string() }
    }
}

impl Iterator for Issues {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        Some(self.next_issue())
    }
}

impl Issues {
    pub fn new() -> Self {
        let mut issues =
            Self { random: StdRng::seed_from_u64(1), vocabulary: Vec::new(), ids: Vec::new(), epic_ids: Vec::new() };
        for index in 0..VOCABULARY_SIZE {
            // Words have from 2 to 9 letters.
            let word = issues.letters(2 + index % 8);
            issues.vocabulary.push(word);
        }
        issues
    }

    /// A title that no issue has, of words that many have. Hyphens join them, so that it is one argument.
    pub fn new_title(number: usize) -> String {
        let mut issues = Self { random: StdRng::seed_from_u64(2 + number as u64), ..Self::new() };
        issues.line().replace(' ', "-")
    }

    /// When the issue with this number was created, and last updated.
    pub fn time_of(number: usize) -> String {
        Creation::of_issue(number).time
    }

    /// Makes the next issue. Each pair that is passed to `choose` is a value and its weight.
    fn next_issue(&mut self) -> Value {
        let number = self.ids.len();
        let creation = Creation::of_issue(number);
        let id = format!("bd-{}", self.letters(8));
        let status = self.choose(&[("closed", 80), ("open", 17), ("in_progress", 2), ("deferred", 1)]);
        let issue_type = self.choose(&[("task", 65), ("bug", 20), ("feature", 10), ("epic", 5)]);
        let title = self.line();
        let mut description = self.text(MAX_DESCRIPTION_LINES);
        if number.is_multiple_of(20) {
            description += SEARCH_WORD;
        }
        if number % 1000 == 1 {
            description += RARE_WORD;
        }
        let priority = self.choose(&[(0, 1), (1, 5), (2, 9), (3, 4), (4, 1)]);
        let labels = self.labels(number % 3);

        let mut issue = json!({
            "id": id, "title": title, "description": description,
            "status": status, "priority": priority, "issue_type": issue_type,
            "created_at": creation.time, "created_by": creation.author, "updated_at": creation.time,
            "labels": labels,
        });
        if status == "closed" {
            issue["closed_at"] = json!(creation.time);
            issue["close_reason"] = self.line().into();
        }
        issue["dependencies"] = self.edges(&creation).into();
        issue["comments"] = self.comments(&creation).into();

        if issue_type == "epic" {
            self.epic_ids.push(id.clone());
        }
        self.ids.push(id);
        issue
    }

    fn labels(&mut self, count: usize) -> Vec<String> {
        let mut labels = Vec::new();
        for _ in 0..count {
            let area = self.random.random_range(0..25);
            labels.push(format!("area-{area}"));
        }
        labels
    }

    /// Edges to up to two recent blockers, and perhaps to a recent epic as the parent.
    fn edges(&mut self, creation: &Creation) -> Vec<Value> {
        let blocker_count = self.choose(&[(0, 55), (1, 30), (2, 15)]);
        let parent_count = usize::from(self.random.random_bool(0.4));
        let kinds = [("blocks", blocker_count, &self.ids), ("parent-child", parent_count, &self.epic_ids)];

        let mut edges = Vec::new();
        for (edge_type, count, candidates) in kinds {
            let recent = &candidates[candidates.len().saturating_sub(EDGE_REACH)..];
            for target in recent.sample(&mut self.random, count) {
                edges.push(json!({
                    "depends_on_id": target, "type": edge_type,
                    "created_at": creation.time, "created_by": creation.author,
                }));
            }
        }
        edges
    }

    /// The comments of one issue. Three issues in four have none.
    fn comments(&mut self, creation: &Creation) -> Vec<Value> {
        let count = self.choose(&[(0, 75), (1, 15), (3, 10)]);
        let mut comments = Vec::new();
        for id in 0..count {
            let text = self.text(MAX_COMMENT_LINES);
            comments.push(json!({"id": id, "author": creation.author, "text": text, "created_at": creation.time}));
        }
        comments
    }

    /// Some lines of words. One text in five has a character outside ASCII, as agents' prose does.
    fn text(&mut self, max_lines: usize) -> String {
        let line_count = self.random.random_range(1..=max_lines);
        let mut lines = Vec::new();
        for _ in 0..line_count {
            lines.push(self.line());
        }
        let ending = if self.random.random_bool(0.2) { " — done" } else { "." };
        lines.join("\n") + ending
    }

    /// One line of random words from the vocabulary.
    fn line(&mut self) -> String {
        let mut words = Vec::new();
        for _ in 0..WORDS_PER_LINE {
            // The cube makes the first words of the vocabulary much the commonest, as in a real language.
            let fraction = self.random.random::<f64>().powi(3);
            let index = (fraction * VOCABULARY_SIZE as f64) as usize;
            words.push(self.vocabulary[index].as_str());
        }
        words.join(" ")
    }

    /// Random letters. They are never `z`, so they cannot spell [`SEARCH_WORD`].
    fn letters(&mut self, count: usize) -> String {
        let mut letters = String::new();
        for _ in 0..count {
            letters.push(self.random.random_range('a'..='y'));
        }
        letters
    }

    /// Picks one of the values, each with a chance in proportion to the weight beside it.
    fn choose<T: Copy>(&mut self, weighted_values: &[(T, u32)]) -> T {
        let (value, _weight) = weighted_values.choose_weighted(&mut self.random, |(_, weight)| *weight).unwrap();
        *value
    }
}
