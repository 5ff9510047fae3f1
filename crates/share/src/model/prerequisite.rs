//! What has to be set up before a capability can be called, and how to tell its owner.

use braid_base::advice::advice;

/// One thing that a capability or its server still lacks.
#[derive(Clone, PartialEq)]
pub enum Prerequisite {
    /// The owner has not agreed to send calls to a remote server.
    Consent,
    /// The secret of this name is declared, and has no value.
    Secret(String),
    /// The server has asked for a sign-in.
    SignIn,
    /// The capability names a tool that no discovery has listed. A discovery asks a server for its tools.
    Discovery,
    /// The capability names no tool.
    Pin,
}

impl Prerequisite {
    /// What is missing, as a noun phrase.
    pub fn description(&self) -> String {
        match self {
            Self::Consent => "consent to send calls to the remote server".to_owned(),
            Self::Secret(name) => format!("the secret {name}"),
            Self::SignIn => "a sign-in to the server".to_owned(),
            Self::Discovery => "a discovery that lists its tool, spelled as the descriptor has it".to_owned(),
            Self::Pin => "a pinned tool".to_owned(),
        }
    }

    /// The command that supplies it.
    pub fn command(&self, capability_id: &str) -> String {
        match self {
            Self::Consent => format!("braid mcp allow-remote {capability_id}"),
            Self::Secret(name) => format!("braid mcp secret {capability_id} {name}"),
            Self::SignIn => format!("braid mcp login {capability_id}"),
            Self::Discovery => format!("braid mcp discover {capability_id}"),
            Self::Pin => format!("braid mcp pin {capability_id} TOOL"),
        }
    }

    /// What the owner is to do to supply it.
    pub fn remedy(&self, capability_id: &str) -> String {
        let on_page = match self {
            Self::Consent => "press \"Allow remote server\"",
            Self::Secret(_) => "give it under Secrets",
            Self::SignIn => "press \"Sign in\"",
            Self::Discovery => "press \"Discover tools\"",
            Self::Pin => "press \"Pin tool\"",
        };
        advice(format!("run `{}`", self.command(capability_id)), on_page)
    }

    /// A clause that has both the description and the remedy.
    pub fn advice(&self, capability_id: &str) -> String {
        format!("it needs {}: {}", self.description(), self.remedy(capability_id))
    }
}
