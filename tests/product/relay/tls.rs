//! TLS with a test CA: from clients to nginx, set up as the manual says, and from a relay to PostgreSQL.

use std::fs;
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use serde_json::json;
use tempfile::TempDir;

use super::rig::{Cluster, Database, Log, Port, Process, Relay, Replica, hex};
use crate::support::{assert_mentions, refusal};

/// Writes `server.key` and `server.crt` for 127.0.0.1. Returns the files of its CA, and of another.
fn certify(folder: &Path) -> [String; 2] {
    let make = |name: &str, extra: &str| {
        let request = "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256";
        let arguments = format!("{request} -subj /CN={name} -keyout {name}.key -out {name}.crt {extra}");
        Command::new("openssl").args(arguments.split_whitespace()).current_dir(folder).assert().success();
        folder.join(format!("{name}.crt")).display().to_string()
    };
    let authorities = [make("ca", ""), make("other", "")];
    make("server", "-CA ca.crt -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE");
    authorities
}

/// Runs the `server` block from the manual, with only its addresses and files changed.
fn nginx(folder: &Path, port: &Port, relay: &Relay) -> Process {
    let (_, block) = include_str!("../../../docs/relay.md").split_once("```nginx\n").unwrap();
    let mut block = block.split_once("```").unwrap().0.to_owned();
    for (theirs, ours) in [
        ("listen 443", &*format!("listen {}", port.address())),
        ("127.0.0.1:7733", &relay.address),
        ("/etc/ssl/relay/fullchain.pem", "server.crt"),
        ("/etc/ssl/relay/privkey.pem", "server.key"),
    ] {
        assert_mentions(&block, &[theirs]);
        block = block.replace(theirs, ours);
    }
    let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {kind};"));
    let main = "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}";
    let config = format!("{main} http {{ access_log off; {} {block} }}", scratch.concat());
    fs::write(folder.join("nginx.conf"), config).unwrap();

    // Debian keeps it off an ordinary user's PATH.
    let program = if Path::new("/usr/sbin/nginx").exists() { "/usr/sbin/nginx" } else { "nginx" };
    let mut nginx = Process::spawn(Command::new(program).args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder));
    nginx.await_ready(|_| TcpStream::connect(port.address()).is_ok());
    nginx
}

#[test]
#[ignore = "needs nginx and openssl"]
fn replicas_sync_through_a_proxy_only_if_they_trust_it() {
    let (folder, port, database) = (TempDir::new().unwrap(), Port::reserve(), Database::sqlite());
    let [trusted, other] = certify(folder.path());
    let relay = Relay::spawn(Relay::command("127.0.0.1:0", &database.location()).env("BRAID_RELAY_TOKEN", "sesame"));
    let (_nginx, url) = (nginx(folder.path(), &port, &relay), format!("wss://{}", port.address()));

    let alice = Replica::with(&[("SSL_CERT_FILE", &trusted), ("BRAID_RELAY_TOKEN", "sesame")]);
    alice.ok(&["init", "--sync-server", &url]);
    // Text that does not compress below nginx's limit on a request's body.
    let noise = || hex(&Vec::from_iter((0..1 << 13).flat_map(|_| rand::random::<[u8; 32]>())));
    alice
        .project
        .write_jsonl("big.jsonl", (0..5).map(|n| json!({"id": format!("s{n}"), "title": "t", "notes": noise()})));
    alice.confirmed(&["import", "big.jsonl"]);
    let bob = alice.join(&url);
    assert!(bob.ok(&["export"]) == alice.ok(&["export"]));

    let appends = relay.metric("appends_total");
    let wary = |args: &[&str]| {
        let mut command = bob.braid(args);
        command.env("SSL_CERT_FILE", &other);
        command
    };
    let outcome = wary(&["close", "s0", "--json"]).assert().success();
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&outcome.get_output().stdout).unwrap()["sync"], "offline");
    assert_mentions(&refusal(&mut wary(&["sync"])), &["certificate"]);
    let by_another_name = url.replace("127.0.0.1", "localhost");
    assert_mentions(&refusal(bob.braid(&["sync"]).env("BRAID_SYNC_URL", by_another_name)), &["certificate"]);
    assert_eq!(relay.metric("appends_total"), appends);

    bob.ok(&["sync"]);
    assert_eq!(alice.json(&["show", "s0"])["status"], "closed");
}

#[test]
#[ignore = "needs PostgreSQL and openssl"]
fn a_relay_checks_its_databases_certificate() {
    let (mut cluster, log) = (Cluster::new(), Log::random());
    let relay = |cluster: &Cluster, mode: &str, authority: &str| {
        let mut command = Relay::command("127.0.0.1:0", &format!("{}?sslmode={mode}", cluster.url()));
        command.env("SSL_CERT_FILE", authority);
        command
    };
    let [trusted, other] = certify(cluster.folder());
    assert_mentions(&Relay::refusal(&mut relay(&cluster, "require", &trusted)), &["TLS"]);

    cluster.own(&cluster.folder().join("server.key"));
    cluster.execute("ALTER SYSTEM SET ssl = on");
    cluster.crash();
    cluster.start();
    for mode in ["require", "prefer"] {
        assert_mentions(&Relay::refusal(&mut relay(&cluster, mode, &other)), &["certificate", "SSL_CERT_FILE"]);
    }
    Relay::spawn(&mut relay(&cluster, "require", &trusted)).open(&log).append(&log, 1, b"over TLS");
    Relay::spawn(&mut relay(&cluster, "disable", &other)).open(&log).append(&log, 2, b"in the clear");
}
