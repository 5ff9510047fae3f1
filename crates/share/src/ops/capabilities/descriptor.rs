//! A descriptor is a TOML file that describes one capability: its server, its tool and its terms.

use braid_base::error::{Result, UserError};
use braid_base::text::toml_error;
use braid_core::limits::NAME;
use braid_system::platform;
use serde::Deserialize;

use crate::model::terms::{Access, Mode, RateLimit};

/// The keys of a descriptor.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Descriptor {
    pub name: String,
    #[serde(default)]
    pub description: String,
    pub tool: String,
    pub url: Option<String>,
    pub command: Option<CommandLine>,
    #[serde(default)]
    pub secrets: Vec<String>,
    pub access: Option<Access>,
    pub mode: Option<Mode>,
    pub limit: Option<RateLimit>,
}

/// A command, in either of the forms that a descriptor may have.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a command line, or an array of its words")]
pub enum CommandLine {
    Text(String),
    Words(Vec<String>),
}

impl Descriptor {
    /// Parses a descriptor, and checks the name of its tool.
    pub fn parse(toml: &str) -> Result<Self> {
        let descriptor: Self = toml_edit::de::from_str(toml).map_err(|error| {
            let hint =
                "a descriptor has name, description, tool, url or command, and may have access, mode, limit, secrets";
            toml_error(toml, error.span(), error.message()).hint(hint)
        })?;
        NAME.check_not_blank("the tool's name", &descriptor.tool)?;
        Ok(descriptor)
    }
}

impl CommandLine {
    /// The program, and then its arguments.
    pub fn into_words(self) -> Result<Vec<String>> {
        match self {
            Self::Text(line) => split_command_line(&line),
            Self::Words(words) => Ok(words),
        }
    }
}

/// The words of a command line, by this system's rules for quotes.
pub fn split_command_line(line: &str) -> Result<Vec<String>> {
    platform::split_command_line(line).ok_or_else(|| UserError::new("the command has a quote that is not closed"))
}
