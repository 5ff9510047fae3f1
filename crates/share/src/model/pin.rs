//! A [`Pin`] fixes the definition of a tool, so that a server cannot change a shared tool without its owner knowing.

use std::time::Duration;

use braid_base::error::UserError;
use braid_base::text::json_for_approval;
use braid_core::Time;
use braid_core::limits::NAME;
use jsonschema::Validator;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use similar::TextDiff;

use super::limits::{self, LimitError, MAX_DEFINITION_SIZE};

/// After this long, the search for the shortest diff settles for a longer one.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

/// What every pin's hash starts with.
const HASH_PREFIX: &str = "blake3-jcs-1:";
/// With fewer digits, a server could search for two definitions that have the same fingerprint.
const FINGERPRINT_DIGITS: usize = 32;

/// How a server's tool has come to differ from its pin.
#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(description = "")]
#[expect(missing_docs, reason = "a doc comment on a variant would change the JSON schema")]
pub enum Drift {
    // Its definition is another.
    Changed,
    // The server does not list it, or lists it twice.
    Gone,
}

impl Drift {
    /// What has happened to the tool, as words that follow its name.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Changed => "has changed",
            Self::Gone => "has gone from its server",
        }
    }

    /// Why a call to the tool is refused.
    pub fn reason(self) -> String {
        format!("the tool {} since it was shared", self.in_words())
    }
}

/// Why a tool cannot be shared.
#[derive(Debug, thiserror::Error)]
pub(crate) enum UnshareableTool {
    #[error("the input schema of {tool} cannot be used: {reason}")]
    InvalidSchema { tool: String, reason: String },
    #[error(transparent)]
    Limit(#[from] LimitError),
}

impl From<UnshareableTool> for UserError {
    fn from(error: UnshareableTool) -> Self {
        match error {
            UnshareableTool::Limit(error) => error.into(),
            UnshareableTool::InvalidSchema { .. } => Self::new(error.to_string()),
        }
    }
}

/// A tool's definition, and the hash that a later listing must match.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pin {
    pub hash: String,
    /// The whole definition, as the server sent it.
    pub definition: Value,
}

/// The tools that a server listed when its owner last asked.
#[derive(Serialize, Deserialize)]
pub struct Discovery {
    #[serde(rename = "server")]
    pub server_key: String,
    pub at: Time,
    pub tools: Vec<Pin>,
}

impl Pin {
    /// Pins a tool's definition. The hash is of canonical JSON (RFC 8785), so key order and spacing do not affect it.
    pub fn new(definition: Value) -> serde_json::Result<Self> {
        let canonical_json = serde_json_canonicalizer::to_vec(&definition)?;
        let hash = blake3::hash(&canonical_json);
        Ok(Self { hash: format!("{HASH_PREFIX}{hash}"), definition })
    }

    /// The tool of this name, if it is listed exactly once. A tool that is listed twice has no one definition.
    pub fn find_unique<'a>(listed: &'a [Self], tool: &str) -> Option<&'a Self> {
        let mut with_name = listed.iter().filter(|pin| pin.tool() == tool);
        let first = with_name.next()?;
        match with_name.next() {
            Some(_) => None,
            None => Some(first),
        }
    }

    /// How a listing differs from this pin. `None` if it has this tool exactly once, with the same definition.
    pub fn drift_in(&self, listed: &[Self]) -> Option<Drift> {
        match Self::find_unique(listed, self.tool()) {
            Some(current) if current.hash == self.hash => None,
            Some(_) => Some(Drift::Changed),
            None => Some(Drift::Gone),
        }
    }

    /// The start of the hash, by which a person names the definition that they have reviewed.
    pub fn fingerprint(&self) -> String {
        self.hash.trim_start_matches(HASH_PREFIX).chars().take(FINGERPRINT_DIGITS).collect()
    }

    /// The tool's name.
    pub fn tool(&self) -> &str {
        self.definition["name"].as_str().unwrap_or_default()
    }

    /// The tool's description, which is empty if it has none.
    pub fn description(&self) -> &str {
        self.definition["description"].as_str().unwrap_or_default()
    }

    pub fn input_schema(&self) -> &Value {
        &self.definition["inputSchema"]
    }

    /// Checks the tool's name and the size of its definition, and then compiles its input schema.
    ///
    /// A tool for which this fails cannot be shared, since the arguments of its calls could not be checked.
    pub fn validator(&self) -> Result<Validator, UnshareableTool> {
        let tool = self.tool();
        NAME.check_not_blank("a tool's name", tool).map_err(LimitError::wrong_size)?;
        limits::check_json(MAX_DEFINITION_SIZE, &format!("the definition of {tool}"), &self.definition)?;

        jsonschema::validator_for(self.input_schema())
            .map_err(|error| UnshareableTool::InvalidSchema { tool: tool.to_owned(), reason: error.to_string() })
    }

    /// A unified diff from this definition to the current one. `None` if they are the same.
    pub fn diff(&self, current: &Self) -> Option<String> {
        if self.hash == current.hash {
            return None;
        }

        let old_text = self.definition_with_sorted_keys();
        let new_text = current.definition_with_sorted_keys();
        let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_lines(&old_text, &new_text);

        let tool = self.tool();
        Some(diff.unified_diff().header(&format!("{tool} as pinned"), &format!("{tool} now")).to_string())
    }

    /// The definition as indented JSON. The keys are sorted so that a change in their order makes no diff.
    fn definition_with_sorted_keys(&self) -> String {
        let mut definition = self.definition.clone();
        definition.sort_all_objects();
        json_for_approval(&definition) + "\n"
    }
}
