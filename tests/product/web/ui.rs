//! A running `braid ui`, and plain HTTP requests to it.

use std::process::Command;

use url::{Position, Url};

use crate::support::http::{self, Response};
use crate::support::{Process, Project};

/// A running `braid ui`, which is killed when this is dropped.
pub struct Ui {
    pub process: Process,
    /// The URL that it printed, which holds its token.
    pub url: Url,
}

impl Ui {
    /// Starts `braid ui` with no browser.
    pub fn start(project: &Project) -> Self {
        Self::spawn(&mut project.braid(&["ui", "--no-browser"]))
    }

    /// Runs a command that starts `braid ui`, and waits until it is listening.
    pub fn spawn(command: &mut Command) -> Self {
        let mut process = Process::spawn(command);
        let url = process.wait_for_url().parse().unwrap();
        Self { process, url }
    }

    /// Where it listens, as `HOST:PORT`.
    pub fn address(&self) -> &str {
        self.url.authority()
    }

    /// The `Origin` that a browser sends from its pages.
    pub fn origin(&self) -> String {
        format!("http://{}", self.address())
    }

    /// The path and query of the printed URL, which exchange the token for a cookie.
    pub fn login_path(&self) -> &str {
        path_and_query(&self.url)
    }

    /// Visits the printed URL, and returns the cookie that it sets, as `NAME=TOKEN`.
    pub fn log_in(&self) -> String {
        let response = self.get(self.login_path(), &[]);
        let cookie_and_attributes = response.header("set-cookie").unwrap();
        cookie_and_attributes.split(';').next().unwrap().to_owned()
    }

    pub fn get(&self, path: &str, headers: &[(&str, &str)]) -> Response {
        self.send("GET", path, headers, "")
    }

    /// Submits a form, which must be URL-encoded already.
    pub fn post(&self, path: &str, headers: &[(&str, &str)], form: &str) -> Response {
        self.send("POST", path, headers, form)
    }

    /// Sends a request with the usual `Host` and `Content-Type`, unless `headers` replace them.
    fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Response {
        let mut all_headers = vec![("Host", self.address()), ("Content-Type", "application/x-www-form-urlencoded")];
        all_headers.retain(|(usual_name, _)| headers.iter().all(|(name, _)| name != usual_name));
        all_headers.extend(headers);

        let mut request = format!("{method} {path} HTTP/1.0\r\nContent-Length: {}\r\n", body.len());
        for (name, value) in all_headers {
            request += &format!("{name}: {value}\r\n");
        }
        request += "\r\n";
        request += body;
        http::send(self.address(), &request)
    }
}

/// The part of a URL that goes in a request line.
pub fn path_and_query(url: &Url) -> &str {
    &url[Position::BeforePath..]
}

/// The token in a cookie that [`Ui::log_in`] returned.
pub fn token_in(cookie: &str) -> &str {
    let (_name, token) = cookie.split_once('=').unwrap();
    token
}
