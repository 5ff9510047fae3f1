//! Progress bars and spinners. They are drawn on stderr, and only if that is a terminal.

use std::sync::Arc;
use std::time::Duration;

use braid_log::WarningSink;
use braid_tracker::ops::WithWarnings;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;

use super::output::warn_each;

const SPINNER_TICK: Duration = Duration::from_millis(100);

/// A bar that is drawn by an `indicatif` template, and wiped when it is dropped.
pub fn progress_bar(length: Option<u64>, template: &str) -> ProgressBar {
    let bar = match length {
        Some(length) => ProgressBar::new(length),
        None => ProgressBar::no_length(),
    };
    let style = ProgressStyle::with_template(template).expect("a valid template");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Shows a spinner, labelled with a word such as `syncing`, while `work` runs.
pub fn with_spinner<T>(label: &str, work: impl FnOnce() -> T) -> T {
    let spinner = progress_bar(None, &format!("{{spinner}} {label} {{elapsed}}"));
    // Ticking takes a thread, which is not worth starting if nothing is drawn.
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(SPINNER_TICK);
    }
    work()
}

/// As [`with_spinner`], for work that reports warnings. They are printed once the spinner is gone, and also returned.
pub fn with_spinner_and_warnings<T>(label: &str, work: impl FnOnce(&WarningSink) -> T) -> WithWarnings<T> {
    let collected = Arc::new(Mutex::new(Vec::new()));
    let collected_by_sink = Arc::clone(&collected);
    let sink: WarningSink = Arc::new(move |warning| collected_by_sink.lock().push(warning));

    let result = with_spinner(label, || work(&sink));

    let warnings = collected.lock().clone();
    warn_each(&warnings);
    WithWarnings { result, warnings }
}
