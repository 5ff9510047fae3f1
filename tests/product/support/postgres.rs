//! A temporary PostgreSQL server on loopback.

use std::fs;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use rustix::process::{Signal, geteuid};
use tempfile::TempDir;

use super::output::stdout_of;
use super::process::{Process, ReservedPort};

/// The server's `postgresql.conf`. The last three settings are those that suit a relay worst, to show that it does not
/// depend on better ones.
const SETTINGS: &str = "
    listen_addresses = '127.0.0.1'
    unix_socket_directories = ''
    shared_buffers = 16MB
    default_transaction_isolation = serializable
    synchronous_commit = off
    wal_writer_delay = 10s
";

/// A PostgreSQL server with a data folder of its own. It can crash and start again on the same port.
pub struct Postgres {
    server: Option<Process>,
    port: ReservedPort,
    folder: TempDir,
    /// The account that the server runs as if the tests run as root, since PostgreSQL refuses root.
    account: Option<Account>,
}

#[derive(Clone, Copy)]
struct Account {
    user_id: u32,
    group_id: u32,
}

impl Account {
    fn named(name: &str) -> Self {
        let look_up = |flag| stdout_of(Command::new("id").args([flag, name])).parse().unwrap();
        Self { user_id: look_up("-u"), group_id: look_up("-g") }
    }
}

impl Postgres {
    /// Makes an empty database, and starts its server.
    pub fn new() -> Self {
        let account = if geteuid().is_root() { Some(Account::named("postgres")) } else { None };
        let mut postgres = Self { server: None, port: ReservedPort::new(), folder: TempDir::new().unwrap(), account };
        postgres.give_to_server(postgres.folder());

        let options = ["--no-sync", "--no-locale", "--auth=trust", "--username=braid"];
        postgres.program("initdb").args(options).assert().success();
        fs::write(postgres.folder().join("postgresql.conf"), SETTINGS).unwrap();

        postgres.start();
        postgres
    }

    /// The server's data folder.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn url(&self) -> String {
        format!("postgres://braid@{}/postgres", self.port.address())
    }

    /// Makes the server's account the owner of a file or folder.
    pub fn give_to_server(&self, path: &Path) {
        if let Some(account) = self.account {
            chown(path, Some(account.user_id), Some(account.group_id)).unwrap();
        }
    }

    /// Starts the server, and waits until it takes connections.
    pub fn start(&mut self) {
        let mut server = Process::spawn(&mut self.program("postgres"));
        server.wait_until("PostgreSQL is ready", |_| self.program("pg_isready").output().unwrap().status.success());
        self.server = Some(server);
    }

    /// Ends all of the server's processes at once, with nothing flushed.
    pub fn crash(&mut self) {
        if let Some(mut server) = self.server.take() {
            server.stop(Signal::QUIT);
        }
    }

    pub fn crash_and_restart(&mut self) {
        self.crash();
        self.start();
    }

    pub fn execute(&self, sql: &str) {
        self.program("psql").args(["--no-psqlrc", "--command", sql]).assert().success();
    }

    /// A command for one of PostgreSQL's programs, set up to use this server.
    pub fn program(&self, name: &str) -> Command {
        let mut command = Command::new(folder_of_programs().join(name));
        command.env_clear();
        if let Some(path) = std::env::var_os("PATH") {
            command.env("PATH", path);
        }
        command.env("PGDATA", self.folder()).env("PGPORT", self.port.address().port().to_string());
        command.envs([("PGHOST", "127.0.0.1"), ("PGUSER", "braid"), ("PGDATABASE", "postgres")]);
        command.current_dir(self.folder());
        if let Some(account) = self.account {
            command.uid(account.user_id).gid(account.group_id);
        }
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}

/// Where Debian keeps the server's programs, which is off `PATH`. Elsewhere this is empty, so `PATH` is searched.
fn folder_of_programs() -> PathBuf {
    let Ok(versions) = fs::read_dir("/usr/lib/postgresql") else {
        return PathBuf::new();
    };
    let folders = versions.map(|version| version.unwrap().path().join("bin"));
    let last_with_server = folders.filter(|folder| folder.join("initdb").exists()).max();
    last_with_server.unwrap_or_default()
}
