//! Opens a page in the user's browser.

use super::output::diagnose;

/// The URL may go on a command line, which other users can read, so its only secret may be a
/// [`Ticket`](braid_system::http::Ticket). The caller also prints an address, in case no browser opens.
pub fn open_browser(url: &str) {
    let url = url.to_owned();
    // A browser in the terminal would not return until it is closed.
    std::thread::spawn(move || {
        webbrowser::open(&url).inspect_err(|_| diagnose("note", "open that address in a browser"))
    });
}
