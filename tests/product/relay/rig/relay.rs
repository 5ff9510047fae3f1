//! A running `braid relay`.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use super::{Client, Log, PATIENCE, Process};
use crate::support::BRAID;

pub struct Relay {
    pub process: Process,
    /// `HOST:PORT`.
    pub address: String,
}

impl Relay {
    pub fn start(database: &str, flags: &[&str]) -> Self {
        Self::spawn(Self::command("127.0.0.1:0", database).args(flags))
    }

    pub fn command(listen: &str, database: &str) -> Command {
        let mut command = Command::new(BRAID);
        command.env_clear().args(["relay", "--listen", listen, "--database", database]);
        command
    }

    pub fn spawn(command: &mut Command) -> Self {
        let mut process = Process::spawn(command);
        process.await_ready(|process| process.stdout().ends_with('\n'));
        let address = process.stdout().trim_end().strip_prefix("listening on ws://").unwrap().to_owned();
        Self { process, address }
    }

    /// The stderr of a relay that must not start.
    pub fn refusal(command: &mut Command) -> String {
        let mut process = Process::spawn(command);
        assert_eq!((process.await_exit().code(), process.stdout()), (Some(1), String::new()));
        process.stderr()
    }

    pub fn url(&self) -> String {
        format!("ws://{}", self.address)
    }

    pub fn connect(&self) -> Client {
        Client::connect(&self.address, &[("Sec-WebSocket-Protocol", "braid.1")]).unwrap()
    }

    /// A new client that reads the log from its start.
    pub fn open(&self, log: &Log) -> Client {
        let mut client = self.connect();
        assert_eq!(client.open(log)["type"], "opened");
        client
    }

    /// The status and body of the answer to a plain HTTP request.
    pub fn get(&self, path: &str) -> (u16, String) {
        let (mut stream, mut answer) = (TcpStream::connect(&self.address).unwrap(), String::new());
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).unwrap();
        stream.read_to_string(&mut answer).unwrap();
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    pub fn metric(&self, name: &str) -> u64 {
        let (prefix, (_, metrics)) = (format!("braid_relay_{name} "), self.get("/metrics"));
        metrics.lines().find_map(|line| line.strip_prefix(&prefix)).unwrap().parse().unwrap()
    }
}
