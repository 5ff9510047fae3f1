//! The `braid-conformance` program, which runs the suite against the binary that it is given.

fn main() -> std::process::ExitCode {
    braid_conformance::run_as_program()
}
