//! Runs the conformance suite against the braid of this build.

fn main() -> std::process::ExitCode {
    braid_conformance::main(env!("CARGO_BIN_EXE_braid"))
}
