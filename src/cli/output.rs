//! Printing: results on stdout through an [`Output`], and labelled lines on stderr.
//!
//! On both, the doc id is redacted, and no control character of a user's text reaches a terminal.

use std::borrow::Cow;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::sync::Arc;

use anstream::{AutoStream, ColorChoice};
use anstyle::Style;
use braid_base::error::{Result, UserError};
use braid_base::text::escape_controls;
use braid_core::DocId;
use braid_core::doc_id::redact_lookalikes;
use braid_log::WarningSink;
use braid_system::platform;
use schemars::JsonSchema;
use serde::Serialize;

const STDOUT_BUFFER_BYTES: usize = 64 << 10;

/// The form in which results are printed.
#[derive(Clone, Copy, PartialEq)]
pub enum OutputFormat {
    Text,
    Json,
}

/// The process's stdout.
pub struct Output {
    format: OutputFormat,
    is_terminal: bool,
    uses_colour: bool,
    /// The doc id to take out of all that is printed, once it is known.
    redacted_doc_id: Option<DocId>,
    stdout: BufWriter<Stdout>,
}

/// What a server prints once it is listening.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Listening {
    url: String,
}

impl Output {
    pub fn new(format: OutputFormat) -> Self {
        let stdout = io::stdout();
        let is_terminal = stdout.is_terminal();
        let uses_colour = is_terminal && AutoStream::choice(&stdout) != ColorChoice::Never;
        if uses_colour {
            platform::enable_terminal_colour();
        }

        let stdout = BufWriter::with_capacity(STDOUT_BUFFER_BYTES, stdout);
        Self { format, is_terminal, uses_colour, redacted_doc_id: None, stdout }
    }

    pub fn is_json(&self) -> bool {
        self.format == OutputFormat::Json
    }

    pub fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    /// From now on, takes this doc id out of all that is printed.
    pub fn redact(&mut self, doc_id: DocId) {
        self.redacted_doc_id = Some(doc_id);
    }

    /// Prints a command's result: as JSON with `--json`, and otherwise as what `to_text` returns.
    pub fn print(&mut self, result: &impl Serialize, to_text: impl FnOnce() -> String) -> Result<()> {
        match self.format {
            OutputFormat::Json if self.is_terminal => self.write_json_line(&serde_json::to_string_pretty(result)?),
            OutputFormat::Json => self.write_json_line(&serde_json::to_string(result)?),
            OutputFormat::Text => self.write_line_unless_empty(&to_text()),
        }
    }

    /// Prints the one line that a server prints. It is flushed at once, since whoever started the server waits for it.
    pub fn print_listening_url(&mut self, url: String) -> Result<()> {
        let listening = Listening { url };
        self.print(&listening, || format!("listening on {}", listening.url))?;
        self.flush()
    }

    /// Writes a piece of JSON.
    ///
    /// JSON escapes only the control characters below U+0020. On a terminal the others are escaped too. Elsewhere they
    /// are left alone, so that an export into a file keeps its exact bytes.
    pub fn write_json(&mut self, json: &str) -> Result<()> {
        if self.is_terminal { self.write(&escape_controls(json, "\n")) } else { self.write(json) }
    }

    /// As [`Output::write_json`], with a newline after it.
    pub fn write_json_line(&mut self, json: &str) -> Result<()> {
        self.write_json(json)?;
        self.write("\n")
    }

    fn write_line_unless_empty(&mut self, text: &str) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        self.write(text)?;
        self.write("\n")
    }

    /// Writes text. Any of it that a user wrote must have had its control characters escaped already.
    pub fn write(&mut self, text: &str) -> Result<()> {
        let text = match &self.redacted_doc_id {
            Some(doc_id) => doc_id.redact(text),
            None => Cow::Borrowed(text),
        };
        self.stdout.write_all(text.as_bytes()).map_err(write_error)
    }

    pub fn flush(&mut self) -> Result<()> {
        self.stdout.flush().map_err(write_error)
    }

    /// The style itself if colour is on, and otherwise one that prints nothing.
    pub fn style_if_coloured(&self, style: Style) -> Style {
        if self.uses_colour { style } else { Style::new() }
    }
}

/// The error for a failure to write to stdout.
///
/// Any other error means that the command changed nothing. This one can come after a change was saved, so its hint says
/// so.
fn write_error(error: io::Error) -> UserError {
    UserError::from(error).context("cannot write the output").hint("any change that the command made is saved")
}

/// Prints `note: …` on stderr.
pub fn note(text: &str) {
    print_labelled_line("note", text);
}

/// Prints `warning: …` on stderr.
pub fn warn(text: &str) {
    print_labelled_line("warning", text);
}

/// Prints a line on stderr for each warning.
pub fn warn_each(warnings: &[String]) {
    for warning in warnings {
        warn(warning);
    }
}

/// A sink that prints each warning as it comes, from any thread.
pub fn warning_sink() -> WarningSink {
    Arc::new(|warning| warn(&warning))
}

/// Prints one labelled line on stderr, such as `error: …`.
pub fn print_labelled_line(label: &str, text: &str) {
    print_to_stderr(&format!("{label}: {}\n", escape_controls(text, "")));
}

/// Prints lines on stderr. The doc id may not be known yet, so anything that looks like one is redacted.
pub fn print_to_stderr(text: &str) {
    let redacted = redact_lookalikes(text);
    let escaped = escape_controls(&redacted, "\n");
    // If stderr is gone, there is nowhere left to report that.
    io::stderr().write_all(escaped.as_bytes()).ok();
}
