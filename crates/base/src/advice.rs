//! Words a next step for whoever will read it: as a command for a shell, or as a control for a web page.
//!
//! Hints and warnings are made deep inside operations that every door shares. So the choice belongs to the thread, as a
//! locale would, and is not passed down through every call.

use std::cell::Cell;

thread_local! {
    static IS_FOR_PAGES: Cell<bool> = const { Cell::new(false) };
}

/// Makes [`advice`] name the controls of pages from now on, on this thread.
pub fn word_for_pages() {
    IS_FOR_PAGES.set(true);
}

/// One of two wordings of the same step. Agents get the first, as people at a shell do.
pub fn advice(at_shell: impl Into<String>, on_page: impl Into<String>) -> String {
    if IS_FOR_PAGES.get() { on_page.into() } else { at_shell.into() }
}
