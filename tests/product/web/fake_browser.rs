//! A stand-in for the user's browser, which only writes down the URLs that it is told to open.

use std::fs;

use url::Url;

use crate::support::{Project, wait_until};

/// Puts the stand-in in the project, and returns the value of `BROWSER` that runs it.
pub fn install(project: &Project) -> &'static str {
    project.write_file("browser", r#"echo "$1" >>opened"#);
    "sh browser %s"
}

/// The URLs that it has been given so far, one on each line.
pub fn opened_urls(project: &Project) -> String {
    fs::read_to_string(project.folder().join("opened")).unwrap_or_default()
}

/// Waits until it has been given a URL, and returns that.
pub fn wait_for_url(project: &Project) -> Url {
    wait_until("the browser opens", || opened_urls(project).ends_with('\n'));
    opened_urls(project).parse().unwrap()
}
