//! A `Relay` is the implementation's relay as a process, with its files and the links that lead to it.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    net::SocketAddr,
    path::PathBuf,
    process::Output,
};

use memchr::memmem;
use rustix::process::Signal;
use tokio::process::Child;

use crate::{
    link::{Fault, Link},
    machine::{self, Machine, in_time, pause},
};

/// The name of the link that belongs to no machine.
pub const PUBLIC: &str = "";

#[derive(Debug, Default)]
pub struct Relay {
    /// Its project folder keeps the output of each run, and each database that it has had.
    pub host: Machine,
    pub flags: Vec<String>,
    pub links: BTreeMap<String, Link>,
    process: Option<(Child, SocketAddr)>,
    runs: usize,
}

impl Relay {
    pub fn address(&self) -> Option<SocketAddr> {
        self.process.as_ref().map(|(_, address)| *address)
    }

    pub fn url(&self) -> String {
        self.links[PUBLIC].url()
    }

    fn output_file(&self, stream: &str) -> PathBuf {
        self.host.path(&format!("{}.{stream}", self.runs))
    }

    /// What the latest run has written to `stdout` or `stderr`.
    pub fn printed(&self, stream: &str) -> String {
        fs::read_to_string(self.output_file(stream)).unwrap()
    }

    /// Starts it on a new port. Clients keep their URLs, which are those of links.
    pub async fn start(&mut self) {
        self.runs += 1;
        fs::create_dir_all(self.host.path("data")).unwrap();
        let chosen = machine::setting("BRAID_RELAY_COMMAND");
        let words = shlex::split(chosen.as_deref().unwrap_or("braid relay")).expect("balanced quotes");
        let mut command = self.host.command(&words);
        command.args(["--listen", "127.0.0.1:0", "--database"]).arg(self.host.path("data/relay.db")).args(&self.flags);
        let [stdout, stderr] = ["stdout", "stderr"].map(|stream| File::create(self.output_file(stream)).unwrap());
        let mut child = command.stdout(stdout).stderr(stderr).spawn().expect("the relay should start");

        let address = in_time("the relay to listen", async {
            loop {
                assert!(child.try_wait().unwrap().is_none(), "the relay ended: {}", self.printed("stderr"));
                let printed = self.printed("stdout");
                if let Some((address, _)) =
                    printed.split_once("listening on ws://").and_then(|(_, l)| l.split_once('\n'))
                {
                    return address.parse::<SocketAddr>().expect("an address and a port");
                }
                pause().await;
            }
        });
        let address = address.await;
        assert!(address.ip().is_loopback(), "the relay listens on {address}");
        self.process = Some((child, address));
        self.links.entry(PUBLIC.into()).or_default();
        self.reset_links().await;
    }

    pub async fn stop(&mut self, signal: Signal) -> Output {
        let (child, _) = self.process.take().expect("a running relay");
        let status = machine::stop(child, signal).await;
        self.reset_links().await;
        Output { status, stdout: self.printed("stdout").into(), stderr: self.printed("stderr").into() }
    }

    async fn reset_links(&mut self) {
        let address = self.address();
        for link in self.links.values_mut() {
            link.reset(address).await;
        }
    }

    /// Gives a machine's link a fault, or none, and cuts its connections. The link is made if it is new.
    pub async fn relink(&mut self, name: &str, fault: Fault) {
        let address = self.address();
        let link = self.links.entry(name.into()).or_default();
        link.state().fault = fault;
        link.reset(address).await;
    }

    pub async fn back_up(&self) {
        machine::copy_folder(&self.host.path("data"), &self.host.path("backup")).await;
    }

    pub async fn restore(&self) {
        self.wipe();
        machine::copy_folder(&self.host.path("backup"), &self.host.path("data")).await;
    }

    pub fn wipe(&self) {
        fs::rename(self.host.path("data"), self.host.path(&format!("{}.data", self.runs))).unwrap();
    }

    /// How many appends it has acknowledged through links.
    pub fn appends(&self) -> usize {
        let count = |[_, down]: &[Vec<u8>; 2]| memmem::find_iter(down, br#""appended""#).count();
        self.links.values().map(|link| link.state().traffic.iter().map(count).sum::<usize>()).sum()
    }

    /// All that its operator or an eavesdropper could have: the traffic, and the files that it wrote.
    pub fn traces(&self) -> Vec<Vec<u8>> {
        let traffic = self.links.values().flat_map(|link| link.state().traffic.concat());
        traffic.chain(self.host.contents()).collect()
    }
}
