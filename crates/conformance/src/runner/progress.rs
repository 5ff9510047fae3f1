//! [`Progress`] shows on stderr how far a run has got. The results go to stdout.

use std::env;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::time::{Duration, Instant};

/// Moves to the start of the terminal's line, and erases it.
const ERASE_LINE: &str = "\r\x1b[K";

/// The run is divided into this many equal parts. A log gets a line of progress at the end of each.
const LOGGED_PARTS: usize = 10;
/// A log also gets a line when this much time has passed since the last one.
const LOG_INTERVAL: Duration = Duration::from_secs(15);

/// Where stderr leads.
#[derive(Clone, Copy, PartialEq)]
enum Destination {
    /// One line is redrawn in place.
    Terminal,
    /// Whole lines are added now and then, with no control characters.
    Log,
}

/// The count of the scenarios that have finished.
pub struct Progress {
    destination: Destination,
    total: usize,
    finished: usize,
    failed: usize,
    started_at: Instant,
    last_logged_at: Instant,
}

impl Progress {
    /// Announces a run of `total` scenarios.
    pub fn start(total: usize, binary: &Path) -> Self {
        let noun = if total == 1 { "scenario" } else { "scenarios" };
        eprintln!("running {total} {noun} against {}", binary.display());

        let can_redraw = io::stderr().is_terminal() && env::var_os("TERM").is_none_or(|kind| kind != "dumb");
        let destination = if can_redraw { Destination::Terminal } else { Destination::Log };
        let now = Instant::now();
        let progress = Self { destination, total, finished: 0, failed: 0, started_at: now, last_logged_at: now };
        if destination == Destination::Terminal {
            progress.redraw();
        }
        progress
    }

    /// Counts one more scenario as finished. `failed` is the number that have failed so far.
    pub fn advance(&mut self, failed: usize) {
        self.finished += 1;
        self.failed = failed;

        match self.destination {
            Destination::Terminal => self.redraw(),
            Destination::Log => self.log_if_part_ended(),
        }
    }

    /// Shows that time is passing while no scenario ends, so that a slow one does not look like a hung runner.
    pub fn tick(&mut self) {
        match self.destination {
            Destination::Terminal => self.redraw(),
            Destination::Log if self.last_logged_at.elapsed() >= LOG_INTERVAL => self.log(),
            Destination::Log => {}
        }
    }

    /// Takes the line off the terminal, so that other output does not run into it. The next advance brings it back.
    pub fn erase(&self) {
        if self.destination == Destination::Terminal {
            eprint!("{ERASE_LINE}");
        }
    }

    fn redraw(&self) {
        eprint!("{ERASE_LINE}{}", self.line());
    }

    /// Prints a line if the latest scenario completed one of the `LOGGED_PARTS`.
    fn log_if_part_ended(&mut self) {
        let parts_done = |finished: usize| finished * LOGGED_PARTS / self.total;
        if parts_done(self.finished) > parts_done(self.finished - 1) {
            self.log();
        }
    }

    fn log(&mut self) {
        eprintln!("{}", self.line());
        self.last_logged_at = Instant::now();
    }

    /// The line of progress, such as `[1:05] 120 of 800 done (15%), 2 failed`. It is short because a line that wraps
    /// cannot be redrawn.
    fn line(&self) -> String {
        let Self { total, finished, failed, .. } = self;
        let percent = finished * 100 / total;
        let seconds = self.started_at.elapsed().as_secs();
        format!("[{}:{:02}] {finished} of {total} done ({percent}%), {failed} failed", seconds / 60, seconds % 60)
    }
}
