//! `braid call` calls a tool that another node offers, and waits a while for its result.

use std::path::Path;
use std::time::Duration;

use braid_base::error::{Result, UserError};
use braid_base::text::parse_exact_json_object;
use braid_share::ops::calls::Called;
use braid_share::{Status, limits};
use braid_system::environment::parse_seconds;
use clap::Args;
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use crate::cli::context::{CommandContext, Exit};
use crate::cli::input;
use crate::cli::output::{note, print_labelled_line};
use crate::cli::progress::with_spinner;
use crate::cli::sharing::{open_mailer, tool_result_text};

#[derive(Args)]
pub struct CallArgs {
    /// Its id or name, from `braid offers`
    capability: String,
    /// A JSON object, or - to read it from stdin
    #[arg(long, value_name = "JSON", default_value = "{}")]
    args: String,
    /// How long to wait for the result; default 30, or 10 if it needs approval
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    wait: Option<Duration>,
}

pub fn run(context: &mut CommandContext, args: CallArgs) -> Result<()> {
    let tool_arguments = read_tool_arguments(args.args)?;
    let mailer = open_mailer()?;

    // The first exchange with the relays fetches the latest offers. `start_call` only queues the request, and the
    // second exchange sends it.
    mailer.send_and_receive()?;
    let call = mailer.node.start_call(&args.capability, tool_arguments)?;
    mailer.send_and_receive()?;

    // The user is told this before the wait, which is then likely to be in vain.
    if let Some(notice) = &call.stopped_notice {
        note(notice);
    }

    let timeout = args.wait.unwrap_or(call.default_wait);
    let never_cancelled = CancellationToken::new();
    let called = with_spinner("waiting", || mailer.wait_for_outcome(&call.request_id, timeout, &never_cancelled))?;

    match called.status {
        Status::Done => {}
        Status::Pending => {
            let is_told_already = called.reason == call.stopped_notice;
            if !is_told_already && let Some(reason) = &called.reason {
                note(reason);
            }
            note(&format!("it is pending; `braid request show {}` will have the result", call.request_id));
            context.exit = Exit::NotYet;
        }
        failure => {
            print_labelled_line("error", &format!("{failure}: {}", called.reason.as_deref().unwrap_or_default()));
            context.exit = Exit::Failure;
        }
    }
    context.out.print(&called, || called_text(&called))
}

/// Parses the value of `--args`, or stdin if that is `-`.
fn read_tool_arguments(flag: String) -> Result<Map<String, Value>> {
    let json = match flag.as_str() {
        input::STDIN => input::read_text(Path::new(input::STDIN), limits::MAX_PEER_MESSAGE_SIZE)?,
        _ => flag,
    };

    parse_exact_json_object(&json).map_err(|error| {
        UserError::new(format!("--args is not a JSON object: {error}")).hint(r#"write it like '{"name": "value"}'"#)
    })
}

/// The tool's result as text. For a call that is still pending, it is the request's id, which a script can pass to
/// `braid request show` later.
fn called_text(called: &Called) -> String {
    match &called.result {
        Some(result) => tool_result_text(result),
        None if called.status == Status::Pending => called.request.clone(),
        None => String::new(),
    }
}
