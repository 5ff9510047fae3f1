//! Enforces tier gating: a server offers only the tools that its operator enabled with flags when starting it.
//!
//! This is the only file that decides whether a tool is served. Listing and calling both ask the same [`ToolGate`], so
//! a tool that is not listed cannot be called by its name either.

use braid_base::error::{Result, UserError};
use braid_tracker::ops::catalog::{Operation, Tier};

/// The tools that a server's operator has enabled.
#[derive(Clone, Copy)]
pub(crate) struct ToolGate {
    /// The highest tier that is served. Every lower tier is served too.
    pub tier: Tier,
    /// Whether the tools that need `--extended` are served.
    pub serves_extended: bool,
}

impl ToolGate {
    /// Whether the server was started with `--read-only`.
    pub(super) fn is_read_only(self) -> bool {
        self.tier == Tier::Query
    }

    /// Fails unless the tool that runs `operation` is served. The error names the flag that decides it.
    pub(super) fn check_operation(self, tool_name: &str, operation: &Operation) -> Result<()> {
        if operation.tier > self.tier {
            let flags = match (operation.tier, self.tier) {
                (Tier::Destructive, Tier::Query) => "with --read-only, and this tool needs --enable-destructive",
                (Tier::Destructive, _) => "without --enable-destructive",
                _ => "with --read-only",
            };
            return Err(unavailable(tool_name, flags));
        }
        if operation.is_extended && !self.serves_extended {
            return Err(unavailable(tool_name, "without --extended"));
        }
        Ok(())
    }

    /// Whether other people's tools may be served.
    ///
    /// A read-only server serves none. Such a tool runs on its owner's machine, so this server cannot make sure that it
    /// only reads.
    pub(super) fn allows_shared_tools(self) -> bool {
        !self.is_read_only()
    }

    /// Fails unless other people's tools may be served.
    pub(super) fn check_shared_tool(self, tool_name: &str) -> Result<()> {
        if !self.allows_shared_tools() {
            return Err(unavailable(tool_name, "with --read-only"));
        }
        Ok(())
    }
}

/// The error for a tool that is not served. `flags` completes the sentence "the server was started …".
fn unavailable(tool_name: &str, flags: &str) -> UserError {
    UserError::new(format!("{tool_name} is not available: the server was started {flags}"))
        .hint("only the operator can change that, in the host's settings")
}
