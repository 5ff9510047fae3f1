//! The `braid` binary. All of its work is done by [`braid::cli::main`].

use std::process::ExitCode;

fn main() -> ExitCode {
    braid::cli::main()
}
