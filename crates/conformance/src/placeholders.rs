//! Turns a step's text into words, strings and JSON, filling in each `${…}`.

use std::{fs, sync::LazyLock};

use cucumber::gherkin::Step;
use regex::{Captures, Regex};
use serde_json::Value;

use crate::{
    machine::{binary, dead_sync_server},
    world::World,
};

static REPEAT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{(\d+) x ([^}]+)\}").unwrap());
static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{([^}]+)\}").unwrap());
static QUOTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""[^"]*"|'[^']*'"#).unwrap());

/// The step's doc string, as lines that each end in a newline.
pub fn doc_string(step: &Step) -> Option<&str> {
    let text = step.docstring.as_deref()?;
    Some(text.strip_prefix('\n').unwrap_or(text))
}

/// The items of a list such as `a, b, c`.
pub fn items(list: &str) -> Vec<&str> {
    let parts = list.split(',').map(str::trim);
    parts.filter(|part| !part.is_empty()).collect()
}

/// The machines in a list such as `alice, bob and carol`.
pub fn names(list: &str) -> Vec<String> {
    items(&list.replace(" and ", ",")).into_iter().map(String::from).collect()
}

/// Copies of a template, in which `#` counts from 1 and `#+1` from 2.
pub fn numbered(count: usize, template: &str) -> String {
    if !template.contains('#') {
        return template.repeat(count);
    }
    let copy = |n: usize| {
        let next = template.replace("#+1", &(n + 1).to_string());
        next.replace('#', &n.to_string())
    };
    (1..=count).map(copy).collect()
}

/// Text that hardly compresses, and is the same for the same size.
pub fn noise(size: usize) -> String {
    let mut bytes = vec![0; size];
    blake3::Hasher::new().update(&size.to_be_bytes()).finalize_xof().fill(&mut bytes);
    data_encoding::BASE64.encode(&bytes)[..size].into()
}

fn repeated(text: &str) -> String {
    let copies = |c: &Captures| numbered(c[1].parse().unwrap(), &c[2]);
    REPEAT.replace_all(text, copies).into()
}

impl World {
    pub fn text(&self, text: &str) -> String {
        self.filled(text, |value| value)
    }

    /// A command line, split as a shell would.
    pub fn words(&self, line: &str) -> Vec<String> {
        let words = shlex::split(&repeated(line)).expect("balanced quotes");
        let fill = |word: &String| match word.as_str() {
            "${upstream}" => self.upstreams.last().expect("an upstream").arguments(),
            _ => vec![self.text(word)],
        };
        words.iter().flat_map(fill).collect()
    }

    /// The id of the capability that last had this name, or else the text itself.
    pub fn capability(&self, name: &str) -> String {
        self.remembered.get(&format!("cap:{name}")).cloned().unwrap_or_else(|| self.text(name))
    }

    /// The quoted strings in a step's text, or else its doc string.
    pub fn strings(&self, text: &str, step: &Step) -> Vec<String> {
        let quoted = QUOTED.find_iter(text).map(|m| &text[m.start() + 1..m.end() - 1]);
        let strings: Vec<_> = quoted.chain(doc_string(step)).map(|s| self.text(s)).collect();
        assert!(!strings.is_empty(), "the step gives no text");
        strings
    }

    /// The JSON in a step's text, or else in its doc string.
    pub fn json(&self, text: &str, step: &Step) -> Value {
        let source = self.filled(doc_string(step).unwrap_or(text), |value| {
            let quoted = Value::from(value).to_string();
            quoted[1..quoted.len() - 1].into()
        });
        serde_json::from_str(&source).expect("the step's JSON should parse")
    }

    fn filled(&self, text: &str, escape: impl Fn(String) -> String) -> String {
        let fill = |c: &Captures| match REPEAT.is_match(&c[0]) {
            true => repeated(&c[0]),
            false => escape(self.value(&c[1])),
        };
        NAME.replace_all(text, fill).into()
    }

    fn value(&self, name: &str) -> String {
        let machine = self.machine();
        match name.split_once(['+', ':']).unwrap_or((name, "")) {
            ("doc_id", _) => self.secrets.0[0].clone(),
            ("DOC_ID", _) => self.secrets.0[0].to_uppercase(),
            ("other_doc_id", _) => self.secrets.0[1].clone(),
            ("last_doc_id", _) => self.secrets.0.last().unwrap().clone(),
            ("relay", _) => self.relays[0].url(),
            ("other_relay", _) => self.relays[1].url(),
            ("link", _) => self.link().url(),
            ("braid", _) => binary().display().to_string(),
            ("upstream_key", _) => self.upstreams.last().expect("an upstream").descriptor_line(),
            ("upstream_command", _) => {
                let words = self.upstreams.last().expect("an upstream").command();
                shlex::try_join(words.iter().map(String::as_str)).unwrap()
            }
            ("noise", size) => noise(size.parse().unwrap()),
            ("sync_server", _) => dead_sync_server(),
            ("home", _) => machine.home.display().to_string(),
            ("project", _) => machine.project.display().to_string(),
            ("file", path) => fs::read_to_string(machine.path(path)).unwrap(),
            ("id", _) => {
                let returned = self.last.result["id"].as_str();
                let id = returned.unwrap_or(self.last.output.trim_end());
                assert!(!id.is_empty(), "the last action gave no id");
                id.into()
            }
            ("now", span) => {
                let span: jiff::SignedDuration = span.parse().unwrap();
                (jiff::Timestamp::now() + span).to_string()
            }
            ("U", hex) => char::from_u32(u32::from_str_radix(hex, 16).unwrap()).unwrap().into(),
            _ => self.remembered.get(name).unwrap_or_else(|| panic!("nothing is known as {name}")).clone(),
        }
    }
}
