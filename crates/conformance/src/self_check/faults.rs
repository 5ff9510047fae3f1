//! The [`FAULTS`]: one for each of braid's headline behaviours, with the scenario that must catch it.
//!
//! A faulty braid wraps a *sound* one, which has no faults, and breaks one behaviour.

use std::path::Path;

use super::faulty_braid::{self, SoundBraid};

/// One way to break braid. Each scenario is given by a part of its name that no other has.
pub struct Fault {
    /// The name under which the runner's executable has this fault.
    pub program_name: &'static str,
    /// Causes the fault, given braid's arguments. If the fault does not apply to that command, this returns, and the
    /// sound braid runs the command.
    misbehave: fn(&SoundBraid, &[&str]),
    /// The requirement that the report must show as not met.
    pub requirement: &'static str,
    /// The scenario that must fail.
    pub failing_scenario: &'static str,
    /// A part of its failure, which shows that this fault was the cause.
    pub failure_text: &'static str,
    /// A related scenario that must still pass, which shows that the fault broke nothing else.
    pub passing_scenario: &'static str,
}

/// The fault that the checks of the JUnit file and of known failures also use.
pub const LEAK: Fault = Fault {
    program_name: "braid-that-leaks",
    misbehave: faulty_braid::show_doc_id,
    requirement: "SECRET-2",
    failing_scenario: "A whole session never shows it [2025-11-25]",
    failure_text: "a server message holds a doc id",
    passing_scenario: "A strand is read by its id or a fragment [gat]",
};

/// Every fault.
pub const FAULTS: [Fault; 6] = [
    LEAK,
    Fault {
        program_name: "braid-with-no-gate",
        misbehave: faulty_braid::run_unlisted_tools,
        requirement: "TIER-2",
        failing_scenario: r#"A call is refused below its tier, and works in it [delete | {"ids": ["br-a"], "force": true}"#,
        failure_text: "last status: success",
        passing_scenario: "Each tier serves its own tools [2025-11-25]",
    },
    Fault {
        program_name: "braid-with-no-tool-limit",
        misbehave: faulty_braid::share_too_many_tools,
        requirement: "SHARE-4",
        failing_scenario: "33 tools are refused, but may be shared in two commands [--all]",
        failure_text: "last status: success",
        passing_scenario: "32 tools pass [--all]",
    },
    Fault {
        program_name: "braid-that-half-creates",
        misbehave: faulty_braid::create_refused_strand,
        requirement: "ATOM-2",
        failing_scenario: "A bad edge after a good one creates nothing [blocks:br-none]",
        failure_text: "the state changed",
        passing_scenario: "A strand is born with its edges [call braid_create",
    },
    Fault {
        program_name: "braid-that-imports-tombstones",
        misbehave: faulty_braid::import_tombstones,
        requirement: "IMPORT-3",
        failing_scenario: r#"leaves an existing strand alone ["title": "T", "status": "open", "deleted_at""#,
        failure_text: "expected 0, found 2",
        passing_scenario: "braid_import saves its change and says offline",
    },
    Fault {
        program_name: "braid-that-always-confirms",
        misbehave: faulty_braid::confirm_every_change,
        requirement: "ACK-3",
        failing_scenario: "A server whose relay has died says so",
        failure_text: r#"expected "offline", found "confirmed""#,
        passing_scenario: "A confirmed call outlives the server and the relay",
    },
];

/// Acts as a faulty braid, and never returns, if the file name of `program` is the name of a fault. Otherwise it does
/// nothing. `program` is the path by which this process was started.
pub fn act_as_faulty_braid_if_named(program: &str, arguments: &[String]) {
    let program = Path::new(program);
    let Some(fault) = FAULTS.iter().find(|fault| program.ends_with(fault.program_name)) else {
        return;
    };

    let sound_braid = SoundBraid::linked_beside(program);
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    (fault.misbehave)(&sound_braid, &arguments);
    sound_braid.exec(&arguments);
}
