//! The line `listening on URL`, with which a server says that it is ready.

use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};
use url::Url;

use super::process;
use super::wait::with_deadline;
use crate::outcome::Outcome;

/// A server that has said where it listens.
#[derive(Debug)]
pub struct AnnouncedServer {
    pub process: Child,
    /// The line in which it gave its URL.
    pub first_line: String,
    pub url: Url,
}

/// Starts a server, and waits for its first line. Panics, saying how the server ended, if its stdout ends before that.
pub async fn start_server(mut command: Command) -> AnnouncedServer {
    let mut process = process::start(&mut command);
    let Some(first_line) = read_first_line(&mut process).await else {
        let output = process::finish(process).await;
        panic!("the server ended: {}", Outcome::of_process(output));
    };

    let url_text = first_line.strip_prefix("listening on ").expect("a URL");
    let url = url_text.trim().parse().expect("a URL");
    AnnouncedServer { process, first_line, url }
}

/// The server's first line, or `None` if its stdout ends first. It reads a byte at a time, so that later output stays
/// in the pipe, to be checked when the server stops.
async fn read_first_line(server: &mut Child) -> Option<String> {
    let stdout = server.stdout.as_mut().unwrap();
    let mut line = String::new();
    while !line.ends_with('\n') {
        let byte = with_deadline("the server to listen", stdout.read_u8()).await.ok()?;
        line.push(byte.into());
    }
    Some(line)
}
