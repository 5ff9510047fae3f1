//! Turns a step's text into words, strings and JSON, and fills in each `${…}`.
//!
//! `spec/steps.md` lists the placeholders.

use std::convert::identity;
use std::fs;
use std::sync::LazyLock;

use cucumber::gherkin::Step;
use jiff::{SignedDuration, Timestamp};
use regex::{Captures, Regex};
use serde_json::Value;

use super::state::World;
use crate::context::RunContext;
use crate::system::network::dead_sync_server;
use crate::text::{noise, numbered_copies};

/// Any placeholder.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{(?<name>[^}]+)\}").unwrap());
/// A placeholder such as `${3 x br-#,}`.
static REPETITION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{(?<count>\d+) x (?<template>[^}]+)\}").unwrap());
/// Text in double or single quotes, with the quotes.
static QUOTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""[^"]*"|'[^']*'"#).unwrap());

/// The step's doc string, as lines that each end in a line break.
pub fn doc_string(step: &Step) -> Option<&str> {
    let text = step.docstring.as_deref()?;
    Some(text.strip_prefix('\n').unwrap_or(text))
}

impl World {
    /// `text` with its placeholders filled in.
    pub fn expand(&self, text: &str) -> String {
        self.expand_escaping(text, identity)
    }

    /// The words of a command line, split as a shell would, with their placeholders filled in.
    ///
    /// A repetition such as `${3 x br-# }` may give several words, and so may `${upstream}`. Any other placeholder's
    /// value stays within one word, even if it holds spaces.
    pub fn expand_command_line(&self, line: &str) -> Vec<String> {
        let mut words = Vec::new();
        for word in shlex::split(&expand_repetitions(line)).expect("balanced quotes") {
            if word == "${upstream}" {
                words.extend(self.upstream().capability_arguments());
            } else {
                words.push(self.expand(&word));
            }
        }
        words
    }

    /// Each quoted string in `text`, and then the step's doc string. There must be at least one.
    pub fn expand_strings(&self, text: &str, step: &Step) -> Vec<String> {
        let mut strings = Vec::new();
        for quoted in QUOTED.find_iter(text) {
            strings.push(self.expand(without_quotes(quoted.as_str())));
        }
        if let Some(doc_string) = doc_string(step) {
            strings.push(self.expand(doc_string));
        }
        assert!(!strings.is_empty(), "the step gives no text");
        strings
    }

    /// The JSON in the step's doc string or, if it has none, in `text`.
    pub fn expand_json(&self, text: &str, step: &Step) -> Value {
        let source = doc_string(step).unwrap_or(text);
        let expanded = self.expand_escaping(source, escape_for_json_string);
        serde_json::from_str(&expanded).expect("the step's JSON should parse")
    }

    /// The id of the latest capability with this name. If there is none, `name` is taken to be an id or a placeholder
    /// for one.
    pub fn capability_id(&self, name: &str) -> String {
        match self.remembered.get(&format!("cap:{name}")) {
            Some(id) => id.clone(),
            None => self.expand(name),
        }
    }

    /// Fills in placeholders, and passes each value through `escape`. A repetition is not escaped, since the scenario
    /// wrote its template in the syntax of the text around it.
    fn expand_escaping(&self, text: &str, escape: fn(String) -> String) -> String {
        let fill = |placeholder: &Captures| {
            let whole = &placeholder[0];
            if REPETITION.is_match(whole) {
                expand_repetitions(whole)
            } else {
                escape(self.placeholder_value(&placeholder["name"]))
            }
        };
        PLACEHOLDER.replace_all(text, fill).into_owned()
    }

    /// What `${name}` stands for. Some names have an argument after a `:` or a `+`, as `file:PATH` does.
    fn placeholder_value(&self, name: &str) -> String {
        let (kind, argument) = name.split_once(['+', ':']).unwrap_or((name, ""));
        match kind {
            "doc_id" => self.doc_id().to_owned(),
            "DOC_ID" => self.doc_id().to_uppercase(),
            "other_doc_id" => self.secrets.doc_ids[1].clone(),
            "last_doc_id" => self.secrets.doc_ids.last().unwrap().clone(),
            "id" => self.last_id(),

            "relay" => self.relay().url(),
            "other_relay" => self.relays[1].url(),
            "link" => self.link().url(),
            "git_url" => self.link().url().trim_start_matches("git+").to_owned(),
            "repository" => self.git_repository().0.display().to_string(),
            "sync_server" => dead_sync_server(),

            "upstream_key" => self.upstream().descriptor_line(),
            "upstream_command" => shell_line(&self.upstream().command()),

            "braid" => RunContext::get().binary.display().to_string(),
            "home" => self.machine().home.display().to_string(),
            "project" => self.machine().project.display().to_string(),
            "file" => fs::read_to_string(self.machine().path(argument)).unwrap(),

            "noise" => noise(argument.parse().unwrap()),
            "now" => time_from_now(argument),
            "U" => character_from_hex(argument).to_string(),

            _ => self.remembered.get(name).unwrap_or_else(|| panic!("nothing is known as {name}")).clone(),
        }
    }

    /// The id that the last action returned or printed.
    fn last_id(&self) -> String {
        let printed = self.last.output.trim_end();
        let id = self.last.result["id"].as_str().unwrap_or(printed);
        assert!(!id.is_empty(), "the last action gave no id");
        id.to_owned()
    }
}

/// Replaces each `${COUNT x TEMPLATE}` with that many numbered copies of the template.
fn expand_repetitions(text: &str) -> String {
    let fill = |repetition: &Captures| numbered_copies(repetition["count"].parse().unwrap(), &repetition["template"]);
    REPETITION.replace_all(text, fill).into_owned()
}

/// `value` as it is written between the quotes of a JSON string.
fn escape_for_json_string(value: String) -> String {
    let json = Value::from(value).to_string();
    without_quotes(&json).to_owned()
}

fn without_quotes(quoted: &str) -> &str {
    &quoted[1..quoted.len() - 1]
}

fn shell_line(words: &[String]) -> String {
    shlex::try_join(words.iter().map(String::as_str)).unwrap()
}

/// The time after a duration such as `2s`.
fn time_from_now(duration: &str) -> String {
    let duration: SignedDuration = duration.parse().unwrap();
    (Timestamp::now() + duration).to_string()
}

fn character_from_hex(code_point: &str) -> char {
    let code_point = u32::from_str_radix(code_point, 16).unwrap();
    char::from_u32(code_point).unwrap()
}
