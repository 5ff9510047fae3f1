//! Opens a page in the user's browser.

use std::thread;

use super::output::note;

/// Starts a browser at this URL, and does not wait for it. The caller prints an address too, in case none opens.
///
/// The URL may go on a command line, which other users can read. So the only secret that it may hold is a
/// [`Ticket`](braid_system::http::Ticket), which works once and only for this user.
pub fn open_browser(url: &str) {
    let url = url.to_owned();
    // Opening a browser that runs in the terminal blocks until it is closed.
    thread::spawn(move || {
        if webbrowser::open(&url).is_err() {
            note("open that address in a browser");
        }
    });
}
