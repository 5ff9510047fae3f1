//! How long the board takes to render, as a whole request on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::measure::median;
use crate::report::Report;
use crate::skein::{Skein, words};

const RUNS: usize = 201;
/// The board may take this many times as long as it does on the smallest skein.
const MAX_GROWTH: f64 = 2.0;

/// Compares the time to fetch each skein's board with the time for the first skein, which is taken to be the smallest.
pub fn measure_board(report: &mut Report, skeins: &[Skein]) {
    let uis: Vec<_> = skeins.iter().map(Ui::start).collect();

    // Every size runs in every round, so that drift in the machine's speed cancels out.
    let mut times_by_skein = vec![Vec::new(); skeins.len()];
    for _ in 0..RUNS {
        for (ui, times) in uis.iter().zip(&mut times_by_skein) {
            times.push(ui.time_board());
        }
    }

    let medians: Vec<_> = times_by_skein.into_iter().map(median).collect();
    let time_on_smallest = medians[0];
    for (skein, &time) in skeins.iter().zip(&medians).skip(1) {
        report.ratio("the board", skein.size, time, "the smallest skein", time_on_smallest, MAX_GROWTH);
    }
}

/// A running `braid ui`, which is killed when this is dropped.
struct Ui {
    process: Child,
    /// Where it listens, as `HOST:PORT`.
    address: String,
    cookie: String,
}

impl Ui {
    /// Starts the server, and visits the URL that it prints to get its cookie.
    fn start(skein: &Skein) -> Self {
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

    fn time_board(&self) -> Duration {
        let started = Instant::now();
        let page = self.get("/");
        let time = started.elapsed();

        assert!(page.contains("class=\"card "), "{page}");
        time
    }
}

impl Drop for Ui {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}
