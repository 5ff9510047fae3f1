//! What a browser meets: `braid ui`, in Chromium and over plain HTTP, and the sign-in of `braid mcp login`.

mod browser;
mod guards;
mod sign_in;

use std::fs;

use url::Url;

use crate::relay::rig::eventually;
use crate::support::Project;

/// A value for `BROWSER` that only writes down what is on its command line.
fn recording_browser(project: &Project) -> &'static str {
    fs::write(project.folder().join("browser"), r#"echo "$1" >>opened"#).unwrap();
    "sh browser %s"
}

/// What the recording browser was given.
fn await_browser(project: &Project) -> Url {
    let read = || fs::read_to_string(project.folder().join("opened")).unwrap_or_default();
    eventually("the browser opens", || read().ends_with('\n'));
    read().parse().unwrap()
}
