//! Steps that judge text: the output, the diagnostics, the export and files.

use std::collections::HashSet;
use std::fs;
use std::str::FromStr;

use cucumber::gherkin::Step;
use cucumber::then;
use regex::Regex;

use crate::checks::pattern::matches_regex;
use crate::world::World;

/// How a text is compared with what a step expects.
#[derive(Clone, Copy)]
pub enum Comparison {
    /// It is the same, apart from a line break at its end.
    Equals,
    Contains,
    Lacks,
    /// It holds a match of a regular expression.
    Matches,
    /// It holds no match of a regular expression.
    Avoids,
}

/// Cucumber calls this on the verb that a step's regular expression captures. The capture leaves out a final "s" or
/// "es", so "contains" arrives as "contain", and "matches" as "match".
impl FromStr for Comparison {
    type Err = String;

    fn from_str(verb: &str) -> Result<Self, String> {
        match verb {
            "is" | "are" => Ok(Self::Equals),
            "contain" => Ok(Self::Contains),
            "lack" => Ok(Self::Lacks),
            "match" => Ok(Self::Matches),
            "avoid" => Ok(Self::Avoids),
            _ => Err(format!("no such verb: {verb}")),
        }
    }
}

impl Comparison {
    fn holds(self, actual: &str, expected: &str) -> bool {
        match self {
            Self::Equals => actual == expected || actual.strip_suffix('\n') == Some(expected),
            Self::Contains => actual.contains(expected),
            Self::Lacks => !actual.contains(expected),
            // A regular expression in a doc string ends in a line break that is no part of it.
            Self::Matches => matches_regex(actual, expected.trim_end()),
            Self::Avoids => !matches_regex(actual, expected),
        }
    }

    /// The word for it in a failure.
    fn verb(self) -> &'static str {
        match self {
            Self::Equals => "is",
            Self::Contains => "contain",
            Self::Lacks => "lack",
            Self::Matches => "match",
            Self::Avoids => "avoid",
        }
    }
}

/// Checks that the comparison holds between `actual` and each of `expectations`.
pub fn assert_text(actual: &str, comparison: Comparison, expectations: &[String]) {
    for expected in expectations {
        assert!(comparison.holds(actual, expected), "expected ({}) {expected:?}, found {actual:?}", comparison.verb());
    }
}

#[then(
    regex = r#"(?s)^the (output|diagnostics|export|file "[^"]+") (is|are|contain|lack|match|avoid)(?:e?s)?( ["'].*|:)$"#
)]
async fn text_compares(world: &mut World, step: &Step, subject: String, comparison: Comparison, quoted_texts: String) {
    let outcome = world.outcome();
    let actual = match subject.as_str() {
        "output" => outcome.output.clone(),
        "diagnostics" => outcome.diagnostics.clone(),
        "export" => world.export().await,
        file_and_name => {
            // The subject is `file "NAME"`, so its first quoted string is the name.
            let name = world.expand_strings(file_and_name, step).remove(0);
            fs::read_to_string(world.machine().path(&name)).expect("the file")
        }
    };
    assert_text(&actual, comparison, &world.expand_strings(&quoted_texts, step));
}

/// Each fragment may be in the output or in the diagnostics.
#[then(regex = r"^it says (.+)$")]
fn it_says(world: &mut World, step: &Step, quoted_fragments: String) {
    let outcome = world.outcome();
    let all_text = format!("{}{}", outcome.output, outcome.diagnostics);
    assert_text(&all_text, Comparison::Contains, &world.expand_strings(&quoted_fragments, step));
}

/// The first match of each regular expression must be at the same place in every line.
#[then(regex = r"^the output is aligned on (.+)$")]
fn output_is_aligned(world: &mut World, step: &Step, quoted_regexes: String) {
    for column in world.expand_strings(&quoted_regexes, step) {
        let regex = Regex::new(&column).unwrap();
        let mut offsets = HashSet::new();
        for line in world.outcome().output.lines() {
            offsets.insert(regex.find(line).expect("a match").start());
        }
        assert!(offsets.len() == 1, "{column} starts at {offsets:?}");
    }
}

#[then(regex = r"^the output is under (\d+) bytes$")]
fn output_is_under(world: &mut World, limit: usize) {
    let size = world.outcome().output.len();
    assert!(size < limit, "it has {size} bytes");
}
