//! A git remote on loopback: a bare repository, served by the real `git daemon`.

use std::net::{Ipv4Addr, SocketAddr};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::process::Command;
use tokio::task::{JoinHandle, JoinSet};

use crate::system::machine::Machine;
use crate::system::process;

/// The repository's name, in the host's data folder and in its URL.
pub const REPOSITORY: &str = "project.git";

/// Serves the repository until it is dropped.
#[derive(Debug)]
pub struct GitDaemon {
    pub address: SocketAddr,
    task: JoinHandle<()>,
}

impl GitDaemon {
    /// Starts to serve the repository in `data_folder`, which is made if it is missing.
    pub async fn start(host: &Machine, data_folder: &Path) -> Self {
        GitRepository::in_folder(data_folder).git(host, &["init", "--quiet", "--bare"], b"").await;

        // The runner listens, since `git daemon` cannot say which free port it took.
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let address = listener.local_addr().unwrap();
        let mut daemon = host.standard_command("git");
        daemon.args(["daemon", "--inetd", "--export-all", "--enable=receive-pack", "--log-destination=none"]);
        daemon.arg(format!("--base-path={}", data_folder.display())).stderr(Stdio::null());

        Self { address, task: tokio::spawn(serve(listener, daemon)) }
    }
}

impl Drop for GitDaemon {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Runs `daemon` once for each connection, which is its stdin and stdout.
async fn serve(listener: TcpListener, mut daemon: Command) {
    let mut processes = JoinSet::new();
    loop {
        let socket = listener.accept().await.unwrap().0.into_std().unwrap();
        socket.set_nonblocking(false).unwrap();
        socket.set_nodelay(true).unwrap();
        let socket = OwnedFd::from(socket);

        let mut process = daemon.stdin(socket.try_clone().unwrap()).stdout(socket).spawn().unwrap();
        // The command would otherwise keep the socket open.
        daemon.stdin(Stdio::null()).stdout(Stdio::null());
        processes.spawn(async move { process.wait().await });
    }
}

/// The remote's repository, as whoever runs its host can see and change it.
#[derive(Clone, Debug)]
pub struct GitRepository(pub PathBuf);

impl GitRepository {
    pub fn in_folder(data_folder: &Path) -> Self {
        Self(data_folder.join(REPOSITORY))
    }

    /// Runs git on it, and returns what that prints.
    async fn git(&self, host: &Machine, arguments: &[&str], input: &[u8]) -> Vec<u8> {
        let mut command = host.standard_command("git");
        let output = process::run(command.env("GIT_DIR", &self.0).args(arguments), input).await;
        assert!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    /// Commits a file of entries on top of a ref that exists.
    async fn commit_file(&self, host: &Machine, ref_name: &str, content: &[u8]) {
        let commands = format!(
            "commit {ref_name}\ncommitter bare <bare@invalid> now\ndata 0\nfrom {ref_name}^0\ndeleteall\n\
             M 100644 inline entries\ndata {}\n",
            content.len()
        );
        let stream = [commands.as_bytes(), content].concat();
        self.git(host, &["fast-import", "--quiet", "--date-format=now"], &stream).await;
    }

    /// Appends an entry to the log under a ref, as `spec/git.md` lays it out. `header` has its id and any effect.
    pub async fn append(&self, host: &Machine, ref_name: &str, mut header: Value, body: &[u8]) {
        let last_file = self.git(host, &["cat-file", "blob", &format!("{ref_name}:entries")], b"").await;
        let first_line = last_file.split_inclusive(|&byte| byte == b'\n').next().expect("a file of entries");

        header["size"] = json!(body.len());
        let file = [first_line, header.to_string().as_bytes(), b"\n", body].concat();
        self.commit_file(host, ref_name, &file).await;
    }
}
