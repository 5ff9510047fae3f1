//! Reads the YAML at the top of a task's file, and gives it as JSON, which the rest of an import knows how to read.

use std::sync::LazyLock;

use braid_base::error::{Result, UserError};
use regex::Regex;
use saphyr_parser::{Event, Parser, ScalarStyle, ScanError};
use serde_json::{Map, Value};

const FENCE: &str = "---";

/// A name such as `@ann` with no quotes around it. That is not valid YAML, but Backlog.md accepts it for people.
static BARE_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)(^(?:assignee|reporter): *\[? *|, *|^ *- +)@").expect("a valid pattern"));

/// A file's YAML, and the Markdown after it. `None` if the file does not start with YAML.
pub(super) fn split(text: &str) -> Result<Option<(&str, &str)>> {
    let mut lines = text.trim_start().split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| line.trim_end() == FENCE) else {
        return Ok(None);
    };

    let rest = &text.trim_start()[opening.len()..];
    let mut yaml_length = 0;
    for line in lines {
        if line.trim_end() == FENCE {
            return Ok(Some((&rest[..yaml_length], &rest[yaml_length + line.len()..])));
        }
        yaml_length += line.len();
    }
    Err(UserError::new("its front matter has no end").hint("put a line of `---` after the last field"))
}

/// The YAML's top-level keys. Each has text, null, or a list of all the text in its value.
///
/// Nothing is taken for a number, since `1.10` is an id. An alias is not expanded, so no file can fill the memory.
pub(super) fn to_json(yaml: &str) -> Result<Map<String, Value>> {
    let parsed = parse(yaml).or_else(|error| parse(&BARE_NAME.replace_all(yaml, "$1")).map_err(|_| error));
    parsed.map_err(|error| {
        // The first line of the file is the fence.
        UserError::new(format!(
            "line {}: the front matter is not valid YAML: {}",
            error.marker().line() + 1,
            error.info()
        ))
        .hint("mend that line; text that has a colon, or starts with a sign such as `[`, needs quotes around it")
    })
}

fn parse(yaml: &str) -> Result<Map<String, Value>, ScanError> {
    let mut fields = Map::new();
    let mut depth = 0;
    let mut key = None;
    let mut items = Vec::new();

    for event in Parser::new_from_str(yaml) {
        let finished_value = match event?.0 {
            Event::MappingStart(..) | Event::SequenceStart(..) => {
                depth += 1;
                continue;
            }
            Event::MappingEnd | Event::SequenceEnd => {
                depth -= 1;
                if depth != 1 {
                    continue;
                }
                Value::Array(std::mem::take(&mut items))
            }
            Event::Scalar(text, style, ..) if depth > 1 => {
                items.push(scalar(&text, style));
                continue;
            }
            Event::Scalar(text, style, ..) => scalar(&text, style),
            Event::Alias(_) if depth == 1 => Value::Null,
            _ => continue,
        };

        // Keys and values take turns.
        match key.take() {
            Some(name) => _ = fields.insert(name, finished_value),
            None => key = Some(finished_value.as_str().unwrap_or_default().to_owned()),
        }
    }
    Ok(fields)
}

fn scalar(text: &str, style: ScalarStyle) -> Value {
    let is_null = style == ScalarStyle::Plain && matches!(text, "" | "~" | "null");
    if is_null { Value::Null } else { text.into() }
}
