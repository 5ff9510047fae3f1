//! An [`Agent`] says which of an author's programs made a change or holds a claim.

use std::fmt;

use braid_base::error::{Result, UserError};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::limits;

/// Starts the name of an agent that is an MCP client of no known host.
const UNKNOWN_CLIENT_PREFIX: &str = "mcp-";

/// The name of an agent. It is not blank, and is within [`limits::NAME`].
///
/// The user may choose any name. The default names are made from a *place*, which stands for one worktree of one
/// machine:
///
/// | Name | Is |
/// |---|---|
/// | `HOST@PLACE` | A known host, through its shell, its hook or its MCP client |
/// | `mcp-CLIENT@PLACE` | Any other MCP client |
/// | `PLACE` | A shell of no known host, or the web client |
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(inline, description = "")]
pub struct Agent(String);

impl Agent {
    /// The agent of a known host.
    pub fn of_host(host: &str, place: &str) -> Result<Self> {
        format!("{host}@{place}").try_into()
    }

    /// The agent of an MCP client that belongs to no known host.
    pub fn of_unknown_client(client: &str, place: &str) -> Result<Self> {
        format!("{UNKNOWN_CLIENT_PREFIX}{client}@{place}").try_into()
    }

    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether the two count as one agent.
    ///
    /// The shell of an unknown host cannot be recognised, and is named by its place alone. So that such a host is still
    /// one agent, that name also matches every unknown client in the same place.
    pub fn matches(&self, other: &Self) -> bool {
        self == other || self.is_unknown_client_in(other) || other.is_unknown_client_in(self)
    }

    /// As [`Agent::matches`], where either may be unknown. What names no agent belongs to all of its author's agents.
    pub fn may_be_same(first: Option<&Self>, second: Option<&Self>) -> bool {
        match (first, second) {
            (Some(first), Some(second)) => first.matches(second),
            _ => true,
        }
    }

    fn is_unknown_client_in(&self, Self(place): &Self) -> bool {
        let Some((client, own_place)) = self.0.split_once('@') else {
            return false;
        };
        client.starts_with(UNKNOWN_CLIENT_PREFIX) && own_place == place
    }

    /// An author's name for a message, followed by their agent's in brackets if it is known.
    pub fn after_author(author: &str, agent: Option<&Self>) -> String {
        match agent {
            Some(agent) => format!("{author} ({agent})"),
            None => author.to_owned(),
        }
    }

    /// Reads a name from a document, and takes anything but a valid name as none.
    ///
    /// Earlier releases pass over the key whatever it holds. If a bad value made a record unreadable here, replicas
    /// would disagree about the strand.
    pub(crate) fn deserialize_if_valid<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Self>, D::Error> {
        Ok(match Value::deserialize(deserializer)? {
            Value::String(name) => name.try_into().ok(),
            _ => None,
        })
    }
}

impl TryFrom<String> for Agent {
    type Error = UserError;

    fn try_from(name: String) -> Result<Self> {
        limits::NAME.check_not_blank("the agent's name", &name)?;
        Ok(Self(name))
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::ClaimRecord;

    #[test]
    fn a_claim_with_a_bad_agent_is_read_as_one_with_none() {
        for bad in [json!(7), json!(null), json!({"a": []}), json!(" "), json!("x".repeat(257))] {
            let value = json!({
                "slot": 1, "at": "2026-07-01T09:00:00Z", "holder": "ann", "how": "claimed", "agent": bad, "by_agent": bad
            });

            let record: ClaimRecord = serde_json::from_value(value).unwrap();

            assert_eq!(record.by_agent, None);
            assert_eq!(record.lease.unwrap().agent, None);
        }
    }
}
