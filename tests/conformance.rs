//! Runs this checkout's conformance suite against the braid of this build. The runner is `crates/conformance`.

use std::process::ExitCode;

use braid_conformance::Checkout;

fn main() -> ExitCode {
    braid_conformance::run_as_cargo_test(&Checkout {
        root: env!("CARGO_MANIFEST_DIR").into(),
        binary: env!("CARGO_BIN_EXE_braid").into(),
        junit_file: concat!(env!("CARGO_TARGET_TMPDIR"), "/conformance.xml").into(),
    })
}
