//! Sorts the Markdown of a task into a strand's prose and comments.
//!
//! A section starts at a `##` heading. Newer files also put marks such as `<!-- AC:BEGIN -->` around its text, which
//! may then have headings of its own.

use std::sync::LazyLock;

use jiff::SignedDuration;
use regex::Regex;

use crate::Time;
use crate::import::error::LineError;
use crate::import::members::ImportedComment;
use crate::strand::UNKNOWN_AUTHOR;

static MARK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^<!-- [A-Z_:]+:(?<side>BEGIN|END) -->$").expect("a valid pattern"));

/// The line before and after the text of a comment.
const COMMENT_FENCE: &str = "---";

/// The text under one heading, without any marks.
pub(super) struct Section<'a> {
    /// It is empty for the text before the first heading.
    pub heading: &'a str,
    lines: Vec<&'a str>,
}

impl Section<'_> {
    pub fn text(&self) -> String {
        self.lines.join("\n").trim_start_matches('\n').trim_end().to_owned()
    }

    /// Reads the section as comments. Each has lines such as `author: ann`, and then its text between two fences.
    ///
    /// `None` if it is not in that form, as when someone wrote it by hand.
    pub fn comments(&self) -> Result<Option<Vec<ImportedComment>>, LineError> {
        let parts: Vec<&[&str]> = self.lines.split(|line| line.trim_end() == COMMENT_FENCE).collect();
        let (pairs, rest) = parts.as_chunks::<2>();
        if rest.is_empty() || rest.concat().iter().any(|line| !line.trim().is_empty()) {
            return Ok(None);
        }

        let mut comments = Vec::new();
        for ([header, text], position) in pairs.iter().zip(0..) {
            let mut comment =
                ImportedComment { id: None, text: text.join("\n"), author: UNKNOWN_AUTHOR.to_owned(), time: None };
            for line in header.iter().filter(|line| !line.trim().is_empty()) {
                match line.split_once(':') {
                    Some(("author", name)) => comment.author = person(name),
                    Some(("created", time)) => comment.time = Some(in_order(time, position)?),
                    _ => return Ok(None),
                }
            }
            comments.push(comment);
        }
        Ok(Some(comments))
    }
}

/// A comment's time. It is given only to the minute, so a microsecond for each earlier comment keeps them in order.
fn in_order(time: &str, position: i64) -> Result<Time, LineError> {
    Ok(Time::at(Time::parse_imported(time)?.instant() + SignedDuration::from_micros(position))?)
}

/// A person's name, without the `@` that Backlog.md puts before it.
pub(super) fn person(name: &str) -> String {
    name.trim().trim_start_matches('@').to_owned()
}

/// Cuts Markdown at each `##` heading that is neither between marks nor in a block of code.
pub(super) fn sections(markdown: &str) -> Vec<Section<'_>> {
    let mut sections = Vec::new();
    let mut current = Section { heading: "", lines: Vec::new() };
    let mut is_between_marks = false;
    let mut is_in_code = false;

    for line in markdown.lines() {
        if let Some(mark) = MARK.captures(line.trim()) {
            is_between_marks = &mark["side"] == "BEGIN";
            is_in_code = false;
        } else if let Some(heading) = line.strip_prefix("## ").filter(|_| !is_between_marks && !is_in_code) {
            sections.push(current);
            current = Section { heading: heading.trim(), lines: Vec::new() };
        } else {
            is_in_code ^= line.trim_start().starts_with("```");
            current.lines.push(line);
        }
    }
    sections.push(current);
    sections
}
