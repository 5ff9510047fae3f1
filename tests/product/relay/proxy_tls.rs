//! TLS from replicas to nginx in front of a relay, set up as the manual says.

use std::fs;
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::certificates::make_server_certificate;
use crate::support::{
    Process, Relay, Replica, ReservedPort, assert_mentions, incompressible_strand, stderr_of_refusal, stdout_of,
};

/// The `server` block from the manual, with only its addresses and files changed.
fn server_block_from_manual(port: &ReservedPort, relay: &Relay) -> String {
    let manual = include_str!("../../../docs/relay.md");
    let (_, from_block_on) = manual.split_once("```nginx\n").unwrap();
    let (block, _) = from_block_on.split_once("```").unwrap();

    let listen = format!("listen {}", port.address());
    let replacements = [
        ("listen 443", listen.as_str()),
        ("127.0.0.1:7733", &relay.address),
        ("/etc/ssl/relay/fullchain.pem", "server.crt"),
        ("/etc/ssl/relay/privkey.pem", "server.key"),
    ];
    let mut block = block.to_owned();
    for (in_manual, in_test) in replacements {
        assert_mentions(&block, &[in_manual]);
        block = block.replace(in_manual, in_test);
    }
    block
}

/// Starts nginx as one process that keeps all its files in `folder`, and waits until it listens.
fn start_nginx(folder: &Path, port: &ReservedPort, relay: &Relay) -> Process {
    let mut config = "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\n".to_owned();
    config += "http { access_log off;\n";
    for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"] {
        config += &format!("{kind}_temp_path {kind};\n");
    }
    config += &server_block_from_manual(port, relay);
    config += "}\n";
    fs::write(folder.join("nginx.conf"), config).unwrap();

    // Debian keeps nginx off an ordinary user's `PATH`.
    let program = if Path::new("/usr/sbin/nginx").exists() { "/usr/sbin/nginx" } else { "nginx" };
    let mut nginx = Process::spawn(Command::new(program).args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder));
    nginx.wait_until("nginx listens", |_| TcpStream::connect(port.address()).is_ok());
    nginx
}

/// Five strands with this much noise do not compress below nginx's limit on a request's body.
const NOISE_BYTES: usize = 256 << 10;

#[test]
#[ignore = "needs nginx and openssl"]
fn replicas_sync_through_a_proxy_only_if_they_trust_it() {
    let folder = TempDir::new().unwrap();
    let authorities = make_server_certificate(folder.path());
    let relay = Relay::start_with_token("sesame");
    let port = ReservedPort::new();
    let _nginx = start_nginx(folder.path(), &port, &relay);
    let url = format!("wss://{}", port.address());

    // Replicas that trust the issuer sync, even a large write.
    let alice = Replica::with_variables(&[("SSL_CERT_FILE", &authorities.issuer), ("BRAID_RELAY_TOKEN", "sesame")]);
    alice.run(&["init", "--sync-server", &url]);
    alice.project.write_jsonl("big.jsonl", (0..5).map(|number| incompressible_strand(number, NOISE_BYTES)));
    alice.run_confirmed(&["import", "big.jsonl"]);
    let bob = alice.add_replica(&url);
    assert!(bob.run(&["export"]) == alice.run(&["export"]));
    let appends_before = relay.metric("appends_total");

    // One that trusts another authority works offline.
    let closed = stdout_of(bob.braid(&["close", "s0", "--json"]).env("SSL_CERT_FILE", &authorities.unrelated));
    assert_eq!(serde_json::from_str::<Value>(&closed).unwrap()["sync"], "offline");
    let message = stderr_of_refusal(bob.braid(&["sync"]).env("SSL_CERT_FILE", &authorities.unrelated));
    assert_mentions(&message, &["certificate"]);

    // A name that the certificate does not have is refused too.
    let url_by_name = url.replace("127.0.0.1", "localhost");
    let message = stderr_of_refusal(bob.braid(&["sync"]).env("BRAID_SYNC_URL", url_by_name));
    assert_mentions(&message, &["certificate"]);
    assert_eq!(relay.metric("appends_total"), appends_before);

    // The offline write is sent once the proxy is trusted again.
    bob.run(&["sync"]);
    assert_eq!(alice.run_json(&["show", "s0"])["status"], "closed");
}
