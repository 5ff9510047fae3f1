//! Steps that say how the last action ended.
//!
//! An *action* is a command or a request that the scenario's user makes. The world keeps the outcome of the last one
//! for later steps to judge. The *state* is the skein's export or, on a machine with a node, that node's lists.

use cucumber::gherkin::Step;
use cucumber::then;

use super::arguments::{Optional, table_rows};
use super::texts::{Comparison, assert_text};
use crate::checks::pattern::{ExtraKeys, assert_matches};
use crate::outcome::Status;
use crate::world::World;

/// The exit code of a command that was refused or failed.
const FAILURE_CODE: i32 = 1;
/// The exit code of a command whose arguments make no sense.
const USAGE_ERROR_CODE: i32 = 2;

#[then("it succeeds")]
fn it_succeeds(world: &mut World) {
    assert!(world.last.status == Status::Success, "the action failed");
}

/// A refusal is a failure that changes nothing.
#[then(regex = r"(?s)^it is refused(?:, saying (.+))?$")]
async fn it_is_refused(world: &mut World, step: &Step, quoted_fragments: Optional<String>) {
    world.accept_status(&[Status::Exit(FAILURE_CODE), Status::ToolError]);
    it_fails(world, step, quoted_fragments);
    world.assert_unchanged().await;
}

#[then("it is refused or is a usage error")]
async fn it_is_refused_or_misused(world: &mut World) {
    world.accept_status(&[Status::Exit(FAILURE_CODE), Status::Exit(USAGE_ERROR_CODE)]);
    world.assert_unchanged().await;
}

/// Checks that the last action failed. Unlike `it is refused`, it does not check that the state is unchanged. Scenarios
/// use it when the skein cannot be exported, or when catching up with the relay may have changed it.
#[then(regex = r"^it fails(?:, saying (.+))?$")]
fn it_fails(world: &mut World, step: &Step, quoted_fragments: Optional<String>) {
    match quoted_fragments.text() {
        Some(quoted_fragments) => assert_failed_saying(world, step, quoted_fragments),
        None => assert_failed(world),
    }
}

/// Accepts a success, or a failure that says the fragments. It remembers which happened, for a later step that ends in
/// `unless it failed`.
#[then(regex = r"^it may fail, saying (.+)$")]
fn it_may_fail(world: &mut World, step: &Step, quoted_fragments: String) {
    world.has_failed_as_allowed = world.last.status != Status::Success;
    if world.has_failed_as_allowed {
        assert_failed_saying(world, step, &quoted_fragments);
    }
}

/// Checks that the last action failed, and that its diagnostics hold each of the quoted fragments.
pub fn assert_failed_saying(world: &mut World, step: &Step, quoted_fragments: &str) {
    assert_failed(world);
    let fragments = world.expand_strings(quoted_fragments, step);
    assert_text(&world.last.diagnostics, Comparison::Contains, &fragments);
}

/// Checks that the last action failed. A command must also have printed an `error: ` line on stderr, and nothing on
/// stdout.
fn assert_failed(world: &mut World) {
    world.accept_status(&[Status::Exit(FAILURE_CODE), Status::ToolError, Status::ProtocolError]);

    let outcome = &world.last;
    if outcome.status == Status::Exit(FAILURE_CODE) {
        let has_error_line = outcome.diagnostics.lines().any(|line| line.starts_with("error: "));
        assert!(has_error_line, "no line of stderr begins with `error: `");
        assert!(outcome.output.is_empty(), "a refusal wrote to stdout");
    }
}

/// Takes an action for each row of the table, and checks that each ends as the step says. A row of two cells is a tool
/// and its arguments. A row of one cell is a command line.
#[then(regex = r"^each of these (?:calls|commands) (has|fails, saying) (.+):$")]
async fn each_action_ends_alike(world: &mut World, step: &Step, verb: String, expected: String) {
    world.assert_no_unexpected_failure();
    for row in table_rows(step) {
        if let [tool, arguments] = row.as_slice() {
            let arguments = world.expand_json(arguments, step);
            world.call_tool(tool, arguments).await;
        } else {
            world.run_line(&row[0]).await;
        }

        if verb == "has" {
            assert_matches(&world.outcome().result, &world.expand_json(&expected, step), ExtraKeys::Allowed);
        } else {
            assert_failed_saying(world, step, &expected);
        }
    }
}

#[then(regex = r"^it is (a protocol error|an error of either kind)$")]
async fn it_is_an_mcp_error(world: &mut World, kind: String) {
    if kind == "a protocol error" {
        world.accept_status(&[Status::ProtocolError]);
    } else {
        world.accept_status(&[Status::ProtocolError, Status::ToolError]);
    }
    world.assert_unchanged().await;
}

/// Checks the exit code. After a refusal or a usage error, it also checks that nothing has changed. Other codes make no
/// such promise.
#[then(regex = r"^it exits with ([1-9])$")]
async fn it_exits_with(world: &mut World, code: i32) {
    world.accept_status(&[Status::Exit(code)]);
    if code == FAILURE_CODE || code == USAGE_ERROR_CODE {
        world.assert_unchanged().await;
    }
}
