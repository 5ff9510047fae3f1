//! A running `braid relay`.

use std::process::Command;

use super::database::Database;
use super::frame::Frame;
use super::http;
use super::paths::BRAID;
use super::process::{Process, ReservedPort};
use super::relay_client::{Log, RelayClient, SUBPROTOCOL};

/// The value for `--listen` that lets the system choose a free port on loopback.
pub const ANY_PORT: &str = "127.0.0.1:0";

/// A relay on loopback, which is killed when this is dropped.
pub struct Relay {
    pub process: Process,
    /// Where it listens, as `HOST:PORT`.
    pub address: String,
    /// Keeps the database, if the test did not supply one, for as long as the relay runs.
    _own_database: Option<Database>,
}

/// Starting a relay.
impl Relay {
    /// Starts a relay on a new SQLite database.
    pub fn start() -> Self {
        Self::start_with_flags(&[])
    }

    /// Starts a relay on a new SQLite database, with further command-line flags.
    pub fn start_with_flags(flags: &[&str]) -> Self {
        let database = Database::sqlite();
        let relay = Self::start_on(&database, flags);
        Self { _own_database: Some(database), ..relay }
    }

    /// Starts a relay on a new SQLite database, which serves only clients that have `token`.
    pub fn start_with_token(token: &str) -> Self {
        let database = Database::sqlite();
        let relay = Self::spawn(Self::command(ANY_PORT, &database.location()).env("BRAID_RELAY_TOKEN", token));
        Self { _own_database: Some(database), ..relay }
    }

    /// Starts a relay on a database that the test keeps.
    pub fn start_on(database: &Database, flags: &[&str]) -> Self {
        Self::spawn(Self::command(ANY_PORT, &database.location()).args(flags))
    }

    /// Starts a relay on a fixed port, so that its clients find it again after a restart.
    pub fn start_at(port: &ReservedPort, database_location: &str) -> Self {
        Self::spawn(&mut Self::command(&port.address().to_string(), database_location))
    }

    /// The command that starts a relay, with an empty environment.
    pub fn command(listen: &str, database_location: &str) -> Command {
        let mut command = Command::new(BRAID);
        command.env_clear().args(["relay", "--listen", listen, "--database", database_location]);
        command
    }

    /// Runs a command that starts a relay, and waits until the relay is listening.
    pub fn spawn(command: &mut Command) -> Self {
        let mut process = Process::spawn(command);
        let address = process.wait_for_url().strip_prefix("ws://").unwrap().to_owned();
        Self { process, address, _own_database: None }
    }

    /// Runs a command with which a relay must refuse to start, and returns its stderr.
    #[track_caller]
    pub fn startup_error(command: &mut Command) -> String {
        let mut process = Process::spawn(command);
        assert_eq!(process.wait_for_exit().code(), Some(1));
        assert_eq!(process.stdout(), "");
        process.stderr()
    }
}

/// Talking to a relay.
impl Relay {
    pub fn url(&self) -> String {
        format!("ws://{}", self.address)
    }

    /// A new client, with no log open.
    pub fn connect(&self) -> RelayClient {
        RelayClient::connect(&self.address, &[SUBPROTOCOL]).unwrap()
    }

    /// A new client that has opened `log` from its start.
    pub fn connect_and_open(&self, log: &Log) -> RelayClient {
        let mut client = self.connect();
        assert_eq!(client.open(log)["type"], "opened");
        client
    }

    /// All the entries that a log holds now, as a new client reads them.
    pub fn read_log(&self, log: &Log) -> Vec<Frame> {
        let mut client = self.connect();
        let opened = client.open(log);
        client.read_entries(&opened, opened["head"].as_u64().unwrap())
    }

    /// Sends a plain HTTP request.
    pub fn get(&self, path: &str) -> http::Response {
        http::get(&self.address, path)
    }

    /// The present value of the metric `braid_relay_NAME`.
    pub fn metric(&self, name: &str) -> u64 {
        let prefix = format!("braid_relay_{name} ");
        let metrics = self.get("/metrics");
        let value = metrics.body().lines().find_map(|line| line.strip_prefix(&prefix)).unwrap();
        value.parse().unwrap()
    }
}
