//! Runs braid's conformance suite against any implementation.
//!
//! The runner knows the implementation only through processes, pipes, sockets and files, and shares no code with this
//! one. `spec/implementing.md` says how to run it, and `spec/steps.md` describes the steps.
//!
//! There are two ways in: [`run_as_program`] for `braid-conformance`, and [`run_as_cargo_test`] for
//! `cargo test --test conformance`.
//!
//! | Module | Job |
//! |---|---|
//! | `runner` | Reads the suite, runs the chosen scenarios and reports on them |
//! | `self_check` | Shows that the suite catches a faulty braid |
//! | `steps` | A function for each sentence that a scenario may use |
//! | `world` | One scenario's state, and the actions that all steps share |
//! | `checks` | JSON patterns, and the rules that hold in every scenario |
//! | `mcp` | MCP clients, for stdio and for HTTP |
//! | `browser` | Uses the web client by its links and forms |
//! | `sync`, `sharing` | Relays, nodes, and the runner's own clients of their protocols |
//! | `upstream` | An MCP server whose tools a node can share |
//! | `system` | Simulated machines, processes, files and deadlines |
//!
//! A step fails by panicking, as a test does, and cucumber reports the panic as that scenario's failure. So the code
//! that steps call uses `assert!`, `expect` and `unwrap` freely, even on what the implementation gave it.

// The step macros expand to code that names a target newer than this compiler.
#![allow(unexpected_cfgs)]

mod browser;
mod checks;
mod command_line;
mod context;
mod entry;
mod hex;
mod mcp;
mod outcome;
mod runner;
mod self_check;
mod sharing;
mod steps;
mod sync;
mod system;
mod text;
mod upstream;
mod world;

pub use command_line::Checkout;
pub use entry::{run_as_cargo_test, run_as_program};
