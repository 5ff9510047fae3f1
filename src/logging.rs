//! Prints what the servers log with `tracing`, as labelled lines such as `warning: lost the database`.

use std::fmt;

use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, SubscriberExt};

/// Prints one line on stderr. It must take out anything that looks like a doc id.
pub(crate) type PrintLine = fn(label: &str, text: &str);

/// Sends the warnings and errors of braid's own crates to `print_line`, for the rest of this process.
///
/// Libraries' events are left out, because they may quote a request, and so a secret.
pub(crate) fn install(print_line: PrintLine) {
    let own_warnings = Targets::new().with_target("braid", Level::WARN);
    let subscriber = tracing_subscriber::registry().with(own_warnings).with(Printer { print_line });
    // This fails only if there is a subscriber already, which then goes on printing.
    tracing::subscriber::set_global_default(subscriber).ok();
}

struct Printer {
    print_line: PrintLine,
}

impl<S: Subscriber> Layer<S> for Printer {
    fn on_event(&self, event: &Event<'_>, _context: Context<'_, S>) {
        let label = if *event.metadata().level() == Level::ERROR { "error" } else { "warning" };
        (self.print_line)(label, &message_of(event));
    }
}

/// The text of an event. `tracing` keeps it as one field among any others, and offers only a visit of them all.
fn message_of(event: &Event<'_>) -> String {
    let mut message = String::new();
    event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
        if field.name() == "message" {
            message = format!("{value:?}");
        }
    });
    message
}
