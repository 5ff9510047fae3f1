//! A throw-away PostgreSQL server on loopback.

use std::fs;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use rustix::process::{Signal, geteuid};
use tempfile::TempDir;

use super::{Port, Process};
use crate::support::stdout;

/// The last three are the defaults that suit a relay worst. It must not depend on better ones.
const SETTINGS: &str = "
    listen_addresses = '127.0.0.1'
    unix_socket_directories = ''
    shared_buffers = 16MB
    default_transaction_isolation = serializable
    synchronous_commit = off
    wal_writer_delay = 10s
";

pub struct Cluster {
    server: Option<Process>,
    port: Port,
    folder: TempDir,
    /// The user and group to run as, since PostgreSQL refuses root.
    owner: Option<(u32, u32)>,
}

impl Cluster {
    pub fn new() -> Self {
        let id = |flag| stdout(&Command::new("id").args([flag, "postgres"]).assert().success()).parse().unwrap();
        let owner = geteuid().is_root().then(|| (id("-u"), id("-g")));
        let mut cluster = Self { server: None, port: Port::reserve(), folder: TempDir::new().unwrap(), owner };
        cluster.own(cluster.folder());
        cluster
            .tool("initdb")
            .args(["--no-sync", "--no-locale", "--auth=trust", "--username=braid"])
            .assert()
            .success();
        fs::write(cluster.folder().join("postgresql.conf"), SETTINGS).unwrap();
        cluster.start();
        cluster
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn url(&self) -> String {
        format!("postgres://braid@{}/postgres", self.port.address())
    }

    pub fn own(&self, path: &Path) {
        let (user, group) = self.owner.unzip();
        chown(path, user, group).unwrap();
    }

    pub fn start(&mut self) {
        let mut server = Process::spawn(&mut self.tool("postgres"));
        server.await_ready(|_| self.tool("pg_isready").output().unwrap().status.success());
        self.server = Some(server);
    }

    /// Ends every server process at once, with nothing flushed.
    pub fn crash(&mut self) {
        self.server.take().map(|mut server| server.stop(Signal::QUIT));
    }

    pub fn execute(&self, sql: &str) {
        self.tool("psql").args(["--no-psqlrc", "--command", sql]).assert().success();
    }

    /// One of PostgreSQL's programs, aimed at this cluster.
    pub fn tool(&self, name: &str) -> Command {
        let mut command = Command::new(programs().join(name));
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("PGDATA", self.folder()).env("PGPORT", self.port.address().port().to_string());
        command.envs([("PGHOST", "127.0.0.1"), ("PGUSER", "braid"), ("PGDATABASE", "postgres")]);
        command.current_dir(self.folder());
        if let Some((user, group)) = self.owner {
            command.uid(user).gid(group);
        }
        command
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.crash();
    }
}

/// Debian keeps the server's programs off `PATH`. Elsewhere this is empty, and `PATH` is searched.
fn programs() -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    versions
        .map(|version| version.path().join("bin"))
        .filter(|bin| bin.join("initdb").exists())
        .max()
        .unwrap_or_default()
}
