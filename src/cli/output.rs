//! Everything that the command line prints passes through here, past the doc id
//! guard and with control characters spelled out.

use std::borrow::Cow;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use anstyle::Style;
use braid_base::error::{Result, UserError};
use braid_base::text::escape_controls;
use braid_core::DocId;
use braid_core::doc_id::redact_lookalikes;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

pub struct Output {
    pub json: bool,
    pub terminal: bool,
    colour: bool,
    guarded: Option<DocId>,
    stdout: BufWriter<Stdout>,
}

#[derive(Serialize, schemars::JsonSchema)]
pub struct Listening {
    url: String,
}

impl Output {
    pub fn new(json: bool) -> Self {
        let stdout = io::stdout();
        let terminal = stdout.is_terminal();
        let colour = terminal && AutoStream::choice(&stdout) != ColorChoice::Never;
        Self { json, terminal, colour, guarded: None, stdout: BufWriter::with_capacity(1 << 16, stdout) }
    }

    /// From now on, `doc_id` is taken out of all that is printed.
    pub fn guard(&mut self, doc_id: DocId) {
        self.guarded = Some(doc_id);
    }

    /// Prints `result` as JSON if that was asked for, and else its text.
    pub fn result(&mut self, result: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        match (self.json, self.terminal) {
            (true, true) => self.json_text(&serde_json::to_string_pretty(result)?)?,
            (true, false) => self.json_text(&serde_json::to_string(result)?)?,
            (false, _) => match text().as_str() {
                "" => return Ok(()),
                text => self.put(text)?,
            },
        }
        self.put("\n")
    }

    /// JSON escapes most controls itself. The rest are escaped on a terminal only,
    /// so that an export keeps its bytes.
    pub fn json_text(&mut self, json: &str) -> Result<()> {
        if self.terminal { self.put(&escape_controls(json, "\n")) } else { self.put(json) }
    }

    /// Prints text whose users' parts are already [`escaped`].
    pub fn put(&mut self, text: &str) -> Result<()> {
        let text = self.guarded.as_ref().map_or(Cow::Borrowed(text), |doc_id| doc_id.redact(text));
        self.stdout.write_all(text.as_bytes()).map_err(unwritable)
    }

    /// The one line that a server prints.
    pub fn print_listening_url(&mut self, url: String) -> Result<()> {
        self.result(&Listening { url: url.clone() }, || format!("listening on {url}"))?;
        self.flush()
    }

    pub fn style(&self, style: Style) -> Style {
        if self.colour { style } else { Style::new() }
    }

    pub fn flush(&mut self) -> Result<()> {
        self.stdout.flush().map_err(unwritable)
    }
}

/// Any other failure means that nothing was changed, so this one has to say otherwise.
fn unwritable(error: io::Error) -> UserError {
    UserError::from(error).context("cannot write the output").hint("any change that the command made is saved")
}

/// A bar on stderr, drawn only if that is a terminal, and wiped when dropped.
pub fn progress(length: Option<u64>, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("a valid template");
    length.map_or_else(ProgressBar::no_length, ProgressBar::new).with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Shows a spinner on a terminal during work of unknown length.
pub fn spinning<T>(doing: &str, work: impl FnOnce() -> T) -> T {
    let spinner = progress(None, &format!("{{spinner}} {doing} {{elapsed}}"));
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(100));
    }
    work()
}

/// One labelled line on stderr, such as `error: …`.
pub fn diagnose(label: &str, text: &str) {
    to_stderr(&format!("{label}: {}\n", escape_controls(text, "")));
}

pub fn to_stderr(text: &str) {
    // With stderr gone there is nowhere left to report to.
    io::stderr().write_all(escape_controls(&redact_lookalikes(text), "\n").as_bytes()).ok();
}
