//! A running `braid ui`, and a client that times whole requests to it on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::skein::{Skein, words};

/// A running `braid ui`, which is killed when this is dropped.
pub struct Ui {
    process: Child,
    /// Where it listens, as `HOST:PORT`.
    address: String,
    cookie: String,
}

impl Ui {
    /// Starts the server, and visits the URL that it prints to get its cookie.
    pub fn start(skein: &Skein) -> Self {
        let mut process = skein.braid(&words("ui --no-browser")).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let url = line.trim().strip_prefix("listening on http://").unwrap();
        let (address, query) = url.split_once('/').unwrap();

        let mut ui = Self { process, address: address.to_owned(), cookie: String::new() };
        let response = ui.get(&format!("/{query}"));
        let (_, from_cookie_on) = response.split_once("set-cookie: ").unwrap();
        let (cookie, _attributes) = from_cookie_on.split_once(';').unwrap();
        ui.cookie = cookie.to_owned();
        ui
    }

    /// The whole response, with its headers.
    fn get(&self, path: &str) -> String {
        let request = format!("GET {path} HTTP/1.0\r\nHost: {}\r\nCookie: {}\r\n\r\n", self.address, self.cookie);
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.write_all(request.as_bytes()).unwrap();

        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    /// How long a page takes to arrive. It must have the text `expected`, since an error page would be quick.
    pub fn time(&self, path: &str, expected: &str) -> Duration {
        let started = Instant::now();
        let page = self.get(path);
        let time = started.elapsed();

        assert!(page.contains(expected), "{page}");
        time
    }
}

impl Drop for Ui {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}
