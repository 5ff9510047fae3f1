//! TLS with a test CA: from clients to nginx, set up as the manual says, and from a relay to PostgreSQL.

use std::fs;
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use serde_json::json;
use tempfile::TempDir;

use super::rig::{Cluster, Database, Log, Port, Process, Relay, Replica, hex};
use crate::support::{BRAID, assert_mentions, refusal};

/// Writes `NAME.key` and `NAME.crt`, and returns the path of the second.
fn make_certificate(folder: &Path, name: &str, extra: &str) -> String {
    let request = "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256";
    let arguments = format!("{request} -subj /CN={name} -keyout {name}.key -out {name}.crt {extra}");
    Command::new("openssl").args(arguments.split_whitespace()).current_dir(folder).assert().success();
    folder.join(format!("{name}.crt")).display().to_string()
}

/// Writes `server.key` and `server.crt` for 127.0.0.1. Returns the files of its CA, and of another.
fn certify(folder: &Path) -> [String; 2] {
    let authorities = [make_certificate(folder, "ca", ""), make_certificate(folder, "other", "")];
    let signed = "-CA ca.crt -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    make_certificate(folder, "server", signed);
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

/// A cluster that takes only TLS, with the certificate in its folder's `server.crt`.
fn require_tls(cluster: &mut Cluster, authentication: &str) {
    cluster.own(&cluster.folder().join("server.key"));
    cluster.execute("ALTER SYSTEM SET ssl = on");
    fs::write(cluster.folder().join("pg_hba.conf"), format!("hostssl all all 127.0.0.1/32 {authentication}\n"))
        .unwrap();
    cluster.crash();
    cluster.start();
}

#[track_caller]
fn assert_serves(command: &mut Command) {
    let log = Log::random();
    Relay::spawn(command).open(&log).append(&log, 1, b"over TLS");
}

#[test]
#[ignore = "needs PostgreSQL and openssl"]
fn a_databases_url_takes_the_tls_parameters_of_libpq() {
    let mut cluster = Cluster::new();
    let [trusted, other] = certify(cluster.folder());
    let by_address = cluster.url();
    // The certificate is for 127.0.0.1 only.
    let by_name = by_address.replace("127.0.0.1", "localhost");
    let home = TempDir::new().unwrap();
    let relay = |url: &str, query: &str| {
        let mut command = Relay::command("127.0.0.1:0", &format!("{url}?{query}"));
        command.env("HOME", home.path());
        command
    };
    let refuses = |command: &mut Command, why: &str| assert_mentions(&Relay::refusal(command), &[why]);
    refuses(&mut relay(&by_address, &format!("sslmode=verify-ca&sslrootcert={trusted}")), "does not support TLS");
    assert_serves(&mut relay(&by_address, "sslmode=allow"));
    require_tls(&mut cluster, "trust");

    let encoded = trusted.replace('/', "%2F");
    assert_serves(&mut relay(&by_address, &format!("sslrootcert={encoded}&application_name=x&sslmode=verify-full")));
    refuses(&mut relay(&by_name, &format!("sslmode=verify-full&sslrootcert={trusted}")), "not valid for name");
    for mode in ["verify-ca", "require"] {
        assert_serves(&mut relay(&by_name, &format!("sslmode={mode}&sslrootcert={trusted}")));
    }
    for mode in ["verify-full", "verify-ca", "require"] {
        // The file takes the place of the system's authorities.
        let mut command = relay(&by_address, &format!("sslmode={mode}&sslrootcert={other}"));
        refuses(command.env("SSL_CERT_FILE", &trusted), "UnknownIssuer");
    }

    for query in ["sslrootcert=system", "sslmode=verify-full", "sslmode=verify-ca"] {
        assert_serves(relay(&by_address, query).env("SSL_CERT_FILE", &trusted));
        refuses(relay(&by_name, query).env("SSL_CERT_FILE", &trusted), "not valid for name");
        refuses(relay(&by_address, query).env("SSL_CERT_FILE", &other), "UnknownIssuer");
    }

    assert_serves(relay(&by_address, "sslmode=verify-full").env("PGSSLROOTCERT", &trusted));
    fs::create_dir(home.path().join(".postgresql")).unwrap();
    fs::copy(&trusted, home.path().join(".postgresql/root.crt")).unwrap();
    assert_serves(&mut relay(&by_address, "sslmode=verify-full"));
}

#[test]
#[ignore = "needs PostgreSQL and openssl"]
fn a_database_may_have_a_self_signed_certificate_and_ask_for_the_relays() {
    let mut cluster = Cluster::new();
    let folder = cluster.folder().to_owned();
    let authority = make_certificate(&folder, "ca", "");
    let server = make_certificate(&folder, "server", "-addext basicConstraints=CA:TRUE");
    let client = make_certificate(&folder, "braid", "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE");
    cluster.execute("ALTER SYSTEM SET ssl_ca_file = 'ca.crt'");
    require_tls(&mut cluster, "cert");

    let relay = |query: &str| Relay::command("127.0.0.1:0", &format!("{}?sslmode=verify-ca&{query}", cluster.url()));
    let identity = format!("sslcert={client}&sslkey={}", folder.join("braid.key").display());
    assert_serves(&mut relay(&format!("sslrootcert={server}&{identity}")));
    assert_mentions(&Relay::refusal(&mut relay(&format!("sslrootcert={server}"))), &["client certificate"]);
    let untrusted = Relay::refusal(&mut relay(&format!("sslrootcert={authority}&{identity}")));
    assert_mentions(&untrusted, &["invalid peer certificate"]);
}

#[test]
fn a_fault_in_a_databases_url_is_named_and_its_password_is_not() {
    let port = Port::reserve();
    for (query, fault) in [
        ("sslmode=always", "verify-full"),
        ("sslmode=require&sslrootcert=system", "needs sslmode=verify-full"),
        ("sslmode=verify-full&sslrootcert=/absent.pem", "/absent.pem"),
        ("sslcert=/absent.pem", "sslkey"),
        ("pgbouncer=true", "pgbouncer"),
    ] {
        let url = format!("postgres://braid:open?sesame@{}/braid?{query}", port.address());
        let stderr = Relay::refusal(&mut Relay::command("127.0.0.1:0", &url));
        assert_mentions(&stderr, &[fault]);
        assert!(!stderr.contains("sesame"), "{stderr}");
    }
}

#[test]
fn a_password_on_the_command_line_is_warned_of() {
    let port = Port::reserve();
    let url = |user: &str| format!("postgres://{user}@{}/braid?sslmode=verify-full", port.address());
    let warns = |command: &mut Command| Relay::refusal(command).contains("put the URL in BRAID_RELAY_DATABASE");
    assert!(warns(&mut Relay::command("127.0.0.1:0", &url("braid:sesame"))));
    assert!(!warns(&mut Relay::command("127.0.0.1:0", &url("braid"))));
    assert!(!warns(
        Command::new(BRAID)
            .env_clear()
            .args(["relay", "--listen", "127.0.0.1:0"])
            .env("BRAID_RELAY_DATABASE", url("braid:sesame"))
    ));
}
