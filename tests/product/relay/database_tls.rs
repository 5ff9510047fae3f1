//! TLS from a relay to PostgreSQL, and what a relay says about a database's URL.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use super::certificates::{Authorities, SIGNED_BY_CA, make_certificate, make_server_certificate};
use crate::support::{ANY_PORT, BRAID, Log, Postgres, Relay, ReservedPort, assert_mentions};

/// The command that starts a relay on the database at `URL?QUERY`.
fn relay_command(url: &str, query: &str) -> Command {
    Relay::command(ANY_PORT, &format!("{url}?{query}"))
}

/// Restarts the server with TLS on, using `server.crt` and `server.key` in its folder.
fn enable_tls(postgres: &mut Postgres) {
    postgres.give_to_server(&postgres.folder().join("server.key"));
    postgres.execute("ALTER SYSTEM SET ssl = on");
    postgres.crash_and_restart();
}

/// Restarts the server so that it takes only TLS connections, and authenticates them by `method`.
fn require_tls(postgres: &mut Postgres, method: &str) {
    // The server reads these rules when it restarts.
    let rules = format!("hostssl all all 127.0.0.1/32 {method}\n");
    fs::write(postgres.folder().join("pg_hba.conf"), rules).unwrap();
    enable_tls(postgres);
}

/// Checks that the relay starts, and can store an entry.
#[track_caller]
fn assert_serves(command: &mut Command) {
    let relay = Relay::spawn(command);
    let log = Log::random();
    relay.connect_and_open(&log).append(&log, 1, b"stored");
}

/// Checks that the relay does not start, and gives this reason.
#[track_caller]
fn assert_fails(command: &mut Command, reason: &str) {
    assert_mentions(&Relay::startup_error(command), &[reason]);
}

#[test]
#[ignore = "needs PostgreSQL and openssl"]
fn a_relay_checks_its_databases_certificate() {
    let mut postgres = Postgres::new();
    let url = postgres.url();
    let Authorities { issuer, unrelated } = make_server_certificate(postgres.folder());
    assert_fails(relay_command(&url, "sslmode=require").env("SSL_CERT_FILE", &issuer), "TLS");

    enable_tls(&mut postgres);

    for query in ["sslmode=require", "sslmode=prefer"] {
        let error = Relay::startup_error(relay_command(&url, query).env("SSL_CERT_FILE", &unrelated));
        assert_mentions(&error, &["certificate", "SSL_CERT_FILE"]);
    }
    assert_serves(relay_command(&url, "sslmode=require").env("SSL_CERT_FILE", &issuer));
    assert_serves(relay_command(&url, "sslmode=disable").env("SSL_CERT_FILE", &unrelated));
}

#[test]
#[ignore = "needs PostgreSQL and openssl"]
fn a_databases_url_takes_the_tls_parameters_of_libpq() {
    let mut postgres = Postgres::new();
    let Authorities { issuer, unrelated } = make_server_certificate(postgres.folder());
    // The certificate is valid for the address, and not for the name.
    let by_address = postgres.url();
    let by_name = by_address.replace("127.0.0.1", "localhost");
    let home = TempDir::new().unwrap();
    let relay = |url: &str, query: &str| {
        let mut command = relay_command(url, query);
        command.env("HOME", home.path());
        command
    };

    // While the server has no TLS, only a mode that allows that works.
    assert_fails(&mut relay(&by_address, &format!("sslmode=verify-ca&sslrootcert={issuer}")), "does not support TLS");
    assert_serves(&mut relay(&by_address, "sslmode=allow"));
    require_tls(&mut postgres, "trust");

    // With `sslrootcert`, only `verify-full` checks the name.
    let encoded = issuer.replace('/', "%2F");
    assert_serves(&mut relay(&by_address, &format!("sslrootcert={encoded}&application_name=x&sslmode=verify-full")));
    assert_fails(&mut relay(&by_name, &format!("sslmode=verify-full&sslrootcert={issuer}")), "not valid for name");
    for mode in ["verify-ca", "require"] {
        assert_serves(&mut relay(&by_name, &format!("sslmode={mode}&sslrootcert={issuer}")));
    }

    // The file that `sslrootcert` names takes the place of the system's authorities.
    for mode in ["verify-full", "verify-ca", "require"] {
        let query = format!("sslmode={mode}&sslrootcert={unrelated}");
        assert_fails(relay(&by_address, &query).env("SSL_CERT_FILE", &issuer), "UnknownIssuer");
    }

    // With the system's authorities, the name is always checked.
    for query in ["sslrootcert=system", "sslmode=verify-full", "sslmode=verify-ca"] {
        assert_serves(relay(&by_address, query).env("SSL_CERT_FILE", &issuer));
        assert_fails(relay(&by_name, query).env("SSL_CERT_FILE", &issuer), "not valid for name");
        assert_fails(relay(&by_address, query).env("SSL_CERT_FILE", &unrelated), "UnknownIssuer");
    }

    // The file may also come from the two other places where libpq looks.
    assert_serves(relay(&by_address, "sslmode=verify-full").env("PGSSLROOTCERT", &issuer));
    fs::create_dir(home.path().join(".postgresql")).unwrap();
    fs::copy(&issuer, home.path().join(".postgresql/root.crt")).unwrap();
    assert_serves(&mut relay(&by_address, "sslmode=verify-full"));
}

#[test]
#[ignore = "needs PostgreSQL and openssl"]
fn a_database_may_have_a_self_signed_certificate_and_ask_for_the_relays() {
    let mut postgres = Postgres::new();
    let folder = postgres.folder().to_owned();
    let self_signed = make_certificate(&folder, "server", "-addext basicConstraints=CA:TRUE");
    let clients_issuer = make_certificate(&folder, "ca", "");
    let client_certificate = make_certificate(&folder, "braid", SIGNED_BY_CA);
    let identity = format!("sslcert={client_certificate}&sslkey={}", folder.join("braid.key").display());
    postgres.execute("ALTER SYSTEM SET ssl_ca_file = 'ca.crt'");
    require_tls(&mut postgres, "cert");
    let relay = |query: &str| relay_command(&postgres.url(), &format!("sslmode=verify-ca&{query}"));

    assert_serves(&mut relay(&format!("sslrootcert={self_signed}&{identity}")));
    assert_fails(&mut relay(&format!("sslrootcert={self_signed}")), "client certificate");
    assert_fails(&mut relay(&format!("sslrootcert={clients_issuer}&{identity}")), "invalid peer certificate");
}

#[test]
fn a_fault_in_a_databases_url_is_named_and_its_password_is_not() {
    let closed_port = ReservedPort::new();
    let url = format!("postgres://braid:open?sesame@{}/braid", closed_port.address());
    let faults = [
        ("sslmode=always", "verify-full"),
        ("sslmode=require&sslrootcert=system", "needs sslmode=verify-full"),
        ("sslmode=verify-full&sslrootcert=/absent.pem", "/absent.pem"),
        ("sslcert=/absent.pem", "sslkey"),
        ("pgbouncer=true", "pgbouncer"),
    ];

    for (query, expected) in faults {
        let error = Relay::startup_error(&mut relay_command(&url, query));

        assert_mentions(&error, &[expected]);
        assert!(!error.contains("sesame"), "{error}");
    }
}

#[test]
fn a_password_on_the_command_line_gets_a_warning() {
    const WARNING: &str = "put the URL in BRAID_RELAY_DATABASE";
    let closed_port = ReservedPort::new();
    let with_password = format!("postgres://braid:sesame@{}/braid?sslmode=verify-full", closed_port.address());
    let with_no_password = with_password.replace(":sesame", "");
    let mut from_variable = Command::new(BRAID);
    from_variable.env_clear().args(["relay", "--listen", ANY_PORT]).env("BRAID_RELAY_DATABASE", &with_password);

    assert!(Relay::startup_error(&mut Relay::command(ANY_PORT, &with_password)).contains(WARNING));
    assert!(!Relay::startup_error(&mut Relay::command(ANY_PORT, &with_no_password)).contains(WARNING));
    assert!(!Relay::startup_error(&mut from_variable).contains(WARNING));
}
