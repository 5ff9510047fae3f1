//! git over ssh, to a real `sshd` on loopback that knows one key.

use std::fs;
use std::net::TcpStream;
use std::process::Command;

use tempfile::TempDir;

use super::{assert_can_share, clone_of};
use crate::support::{BRAID, GitRemote, Process, Replica, ReservedPort, assert_mentions, stdout_of};

struct SshHost {
    _sshd: Process,
    port: ReservedPort,
    remote: GitRemote,
    folder: TempDir,
}

impl SshHost {
    /// `passphrase` is that of the user's key.
    fn start(passphrase: &str) -> Self {
        let folder = TempDir::new().unwrap();
        for (key, passphrase) in [("host", ""), ("user", passphrase)] {
            let flags = ["-q", "-t", "ed25519", "-N", passphrase, "-f", key];
            stdout_of(Command::new("ssh-keygen").args(flags).current_dir(&folder));
        }
        // As root, sshd needs this folder, which its service would have made.
        fs::create_dir_all("/run/sshd").ok();

        let port = ReservedPort::new();
        let keys = folder.path().display();
        let settings = format!(
            "ListenAddress {}\nHostKey {keys}/host\nAuthorizedKeysFile {keys}/user.pub\nPidFile none\n\
             StrictModes no\nUsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n",
            port.address()
        );
        let file = folder.path().join("sshd_config");
        fs::write(&file, settings).unwrap();

        let mut sshd = Process::spawn(Command::new("/usr/sbin/sshd").args(["-D", "-e", "-f"]).arg(file));
        sshd.wait_until("sshd listens", |_| TcpStream::connect(port.address()).is_ok());
        Self { _sshd: sshd, port, remote: GitRemote::new(), folder }
    }

    /// A clone that knows the host only by a name in its ssh settings. `host_key_check` says what ssh does about a host
    /// that it has not met.
    fn clone(&self, host_key_check: &str) -> Replica {
        let replica = clone_of(&format!("forge:{}", self.remote.path().display()));
        let home = replica.project.home();
        let settings = format!(
            "Host forge\nHostName 127.0.0.1\nPort {}\nIdentityFile {}/user\nIdentitiesOnly yes\n\
             UserKnownHostsFile {}/known_hosts\nStrictHostKeyChecking {host_key_check}\n",
            self.port.address().port(),
            self.folder.path().display(),
            home.display(),
        );
        fs::write(home.join("ssh_config"), settings).unwrap();
        // ssh finds its usual file by the user's account, and not by `HOME`.
        replica.project.git(&["config", "core.sshCommand", &format!("ssh -F {}/ssh_config", home.display())]);
        replica
    }
}

#[test]
#[ignore = "needs sshd"]
fn clones_share_a_skein_with_their_own_ssh_settings() {
    let host = SshHost::start("");

    assert_can_share(&host.clone("accept-new"), &host.clone("accept-new"));
}

/// A server that an agent's host has started shares that host's terminal, and ssh would ask there.
#[test]
#[ignore = "needs sshd and script"]
fn ssh_asks_nothing_even_if_there_is_a_terminal() {
    let host = SshHost::start("open sesame");

    for (host_key_check, failure) in [("ask", "Host key verification failed"), ("accept-new", "Permission denied")] {
        let replica = host.clone(host_key_check);
        replica.run(&["init"]);

        let sync = format!("{} sync --server git+origin", shlex::try_quote(BRAID).unwrap());
        let shown = stdout_of(replica.project.program("script").args(["--quiet", "--command", &sync, "/dev/null"]));

        assert_mentions(&shown, &[failure, "braid lets git ask nothing"]);
        assert!(!shown.contains("Enter passphrase") && !shown.contains("yes/no"), "{shown}");
    }
}
