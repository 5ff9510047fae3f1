//! How long the board takes to render, as a whole request on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::measure::median;
use crate::report::Report;
use crate::skein::Skein;
use crate::words;

const RUNS: usize = 201;

struct Ui {
    process: Child,
    host: String,
    cookie: String,
}

impl Ui {
    fn start(skein: &Skein) -> Self {
        let (mut process, mut line) =
            (skein.braid(&words("ui --no-browser")).stdout(Stdio::piped()).spawn().unwrap(), String::new());
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let (host, query) = line.trim().trim_start_matches("listening on http://").split_once('/').unwrap();
        let mut ui = Self { process, host: host.to_owned(), cookie: String::new() };
        let welcome = ui.get(&format!("/{query}"));
        ui.cookie = welcome.split_once("set-cookie: ").unwrap().1.split_once(';').unwrap().0.to_owned();
        ui
    }

    fn get(&self, path: &str) -> String {
        let (mut stream, mut answer) = (TcpStream::connect(&self.host).unwrap(), String::new());
        stream
            .write_all(
                format!("GET {path} HTTP/1.0\r\nHost: {}\r\nCookie: {}\r\n\r\n", self.host, self.cookie).as_bytes(),
            )
            .unwrap();
        stream.read_to_string(&mut answer).unwrap();
        answer
    }

    fn board(&self) -> Duration {
        let (started, page) = (Instant::now(), self.get("/"));
        let time = started.elapsed();
        assert!(page.contains("class=\"card "), "{page}");
        time
    }
}

impl Drop for Ui {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

pub fn board(report: &mut Report, skeins: &[Skein]) {
    let uis: Vec<_> = skeins.iter().map(Ui::start).collect();
    let rounds: Vec<Vec<_>> = (0..RUNS).map(|_| uis.iter().map(Ui::board).collect()).collect();
    let time = |at: usize| median(rounds.iter().map(|round| round[at]).collect());
    (1..skeins.len())
        .for_each(|at| report.ratio("the board", skeins[at].size, time(at), "the smallest skein", time(0), 2.0));
}
