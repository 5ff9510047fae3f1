//! `braid completions` prints a completion script for a shell.

use braid_base::error::Result;
use clap::Args;
use clap_complete::Shell;
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::context::CommandContext;

#[derive(Args)]
pub struct CompletionsArgs {
    /// The shell
    shell: Shell,
}

#[derive(Serialize, JsonSchema)]
pub struct Completions {
    script: String,
}

/// Prints the completion script. It is generated from `command_line`, which is clap's definition of every command.
pub fn run(context: &mut CommandContext, args: CompletionsArgs, mut command_line: clap::Command) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command_line, "braid", &mut script);

    let completions = Completions { script: String::from_utf8_lossy(&script).into_owned() };
    context.out.print(&completions, || completions.script.trim_end().to_owned())
}
