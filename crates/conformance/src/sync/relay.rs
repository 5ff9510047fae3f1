//! A [`Relay`] is the implementation's relay as a process, with its files and the links that lead to it. A git
//! remote may stand in for the process.
//!
//! A *link* is the runner's TCP proxy between one machine and the relay. It can cause faults, and it records the
//! traffic.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::Output;

use memchr::memmem;
use rustix::process::Signal;
use tokio::process::Child;

use super::git_host::{GitDaemon, GitRepository};
use super::link::{Link, ServerKind};
use super::link_state::{LinkFault, Traffic};
use crate::context::RunContext;
use crate::system::files::replace_with_copy;
use crate::system::machine::Machine;
use crate::system::process;
use crate::system::wait::{pause, with_deadline};

/// The name of the link that belongs to no machine, and never has a fault.
const PUBLIC_LINK: &str = "";

/// A relay that a scenario may stop, damage and start again.
#[derive(Debug)]
pub struct Relay {
    kind: ServerKind,
    /// Its project folder keeps the output of each run, and each database that the relay has had.
    pub host: Machine,
    /// Further options for the next start.
    pub options: Vec<String>,
    /// By the name of the machine that uses each.
    links: BTreeMap<String, Link>,
    running: Option<RunningRelay>,
    /// How many times it has been started. The files of each run have its number in their names.
    run_count: usize,
}

#[derive(Debug)]
enum RunningRelay {
    Process { process: Child, address: SocketAddr },
    Git(GitDaemon),
}

impl Relay {
    /// A relay that has not been started.
    pub fn new(kind: ServerKind) -> Self {
        Self {
            kind,
            host: Machine::default(),
            options: Vec::new(),
            links: BTreeMap::new(),
            running: None,
            run_count: 0,
        }
    }

    /// Where it listens, if it is running.
    pub fn address(&self) -> Option<SocketAddr> {
        match self.running.as_ref()? {
            RunningRelay::Process { address, .. } => Some(*address),
            RunningRelay::Git(daemon) => Some(daemon.address),
        }
    }

    /// Its repository, if it is a git remote.
    pub fn git_repository(&self) -> Option<GitRepository> {
        (self.kind == ServerKind::Git).then(|| GitRepository::in_folder(&self.data_folder()))
    }

    /// A URL that leads to it with no faults, even after a restart.
    pub fn url(&self) -> String {
        self.link(PUBLIC_LINK).url()
    }

    /// The link of the machine with this name.
    pub fn link(&self, machine_name: &str) -> &Link {
        &self.links[machine_name]
    }

    /// Starts it on a new port. Clients keep their URLs, which are those of links.
    pub async fn start(&mut self) {
        self.run_count += 1;
        fs::create_dir_all(self.data_folder()).unwrap();
        self.running = Some(match self.kind {
            ServerKind::Relay => self.start_process().await,
            ServerKind::Git => RunningRelay::Git(GitDaemon::start(&self.host, &self.data_folder()).await),
        });

        self.links.entry(PUBLIC_LINK.to_owned()).or_insert_with(|| Link::new(self.kind));
        self.reset_all_links().await;
    }

    async fn start_process(&self) -> RunningRelay {
        let mut command = self.host.command(&RunContext::get().relay_command);
        command
            .args(["--listen", "127.0.0.1:0"])
            .arg("--database")
            .arg(self.data_folder().join("relay.db"))
            .args(&self.options)
            .stdout(File::create(self.file_of_run("stdout")).unwrap())
            .stderr(File::create(self.file_of_run("stderr")).unwrap());
        let mut process = process::start(&mut command);

        let address = with_deadline("the relay to listen", self.await_address(&mut process)).await;
        assert!(address.ip().is_loopback(), "the relay listens on {address}");
        RunningRelay::Process { process, address }
    }

    async fn await_address(&self, relay_process: &mut Child) -> SocketAddr {
        loop {
            assert!(process::is_running(relay_process), "the relay ended: {}", self.stderr());
            if let Some(address) = announced_address(&self.stdout()) {
                return address;
            }
            pause().await;
        }
    }

    /// Ends it at once. Its links then refuse connections.
    pub async fn kill(&mut self) {
        if let RunningRelay::Process { process, .. } = self.running.take().expect("a running relay") {
            process::stop(process, Signal::KILL).await;
        }
        self.reset_all_links().await;
    }

    /// Signals its process and waits for the exit. Its links then refuse connections.
    pub async fn stop(&mut self, signal: Signal) -> Output {
        let Some(RunningRelay::Process { process, .. }) = self.running.take() else {
            panic!("no relay's process is running");
        };
        let status = process::stop(process, signal).await;
        self.reset_all_links().await;
        Output { status, stdout: self.stdout().into(), stderr: self.stderr().into() }
    }

    async fn reset_all_links(&mut self) {
        let address = self.address();
        for link in self.links.values_mut() {
            link.reset(address).await;
        }
    }

    /// Gives a machine's link a fault, or none, and cuts its connections. The link is made if it is new.
    pub async fn reset_link(&mut self, machine_name: &str, fault: LinkFault) {
        let address = self.address();
        let link = self.links.entry(machine_name.to_owned()).or_insert_with(|| Link::new(self.kind));
        link.set_fault(fault);
        link.reset(address).await;
    }

    /// What the latest run has written to stdout.
    pub fn stdout(&self) -> String {
        fs::read_to_string(self.file_of_run("stdout")).unwrap()
    }

    fn stderr(&self) -> String {
        fs::read_to_string(self.file_of_run("stderr")).unwrap()
    }

    /// The path of a file that belongs to the latest run, such as `2.stdout` for the second.
    fn file_of_run(&self, extension: &str) -> PathBuf {
        self.host.path(&format!("{}.{extension}", self.run_count))
    }

    fn data_folder(&self) -> PathBuf {
        self.host.path("data")
    }

    fn backup_folder(&self) -> PathBuf {
        self.host.path("backup")
    }

    /// Copies the data of a stopped relay.
    pub async fn back_up(&self) {
        replace_with_copy(&self.data_folder(), &self.backup_folder()).await;
    }

    /// Replaces the data of a stopped relay with its backup.
    pub async fn restore(&self) {
        self.wipe();
        replace_with_copy(&self.backup_folder(), &self.data_folder()).await;
    }

    /// Takes away the data of a stopped relay. It is kept under another name, to be searched for leaks.
    pub fn wipe(&self) {
        fs::rename(self.data_folder(), self.file_of_run("data")).unwrap();
    }

    /// How many appends it has acknowledged through links.
    pub fn append_count(&self) -> usize {
        let mut count = 0;
        for traffic in self.all_traffic() {
            count += memmem::find_iter(&traffic.to_client, br#""appended""#).count();
        }
        count
    }

    /// All that its operator or an eavesdropper could have seen: the files that it wrote, and its traffic.
    pub fn observable_data(&self) -> Vec<Vec<u8>> {
        let mut data = self.host.file_contents();
        for traffic in self.all_traffic() {
            data.push(traffic.to_relay);
            data.push(traffic.to_client);
        }
        data
    }

    fn all_traffic(&self) -> Vec<Traffic> {
        self.links.values().flat_map(|link| link.state().traffic.clone()).collect()
    }
}

/// The address in `listening on ws://ADDRESS`, once that whole line has been printed.
fn announced_address(stdout: &str) -> Option<SocketAddr> {
    let (_, after_scheme) = stdout.split_once("listening on ws://")?;
    let (address, _) = after_scheme.split_once('\n')?;
    Some(address.parse().expect("an address and a port"))
}
