//! The [`RunContext`]: what every scenario of a run has in common.

use std::path::PathBuf;
use std::sync::OnceLock;

use jsonschema::Validator;

/// This is a global because cucumber makes each scenario's state with no arguments.
static CONTEXT: OnceLock<RunContext> = OnceLock::new();

/// The implementation under test, and the schema to which its records are held.
pub struct RunContext {
    /// The absolute path of the binary under test.
    pub binary: PathBuf,
    /// The words that start a relay, before its options.
    pub relay_command: Vec<String>,
    /// The suite's `spec/strand.schema.json`.
    pub strand_schema: Validator,
}

impl RunContext {
    /// Makes this the context of every scenario in this process.
    pub fn set_global(self) {
        let installed = CONTEXT.set(self);
        assert!(installed.is_ok(), "a process runs the suite only once");
    }

    /// The context that was installed.
    pub fn get() -> &'static Self {
        CONTEXT.get().expect("the context is installed before any scenario runs")
    }
}
