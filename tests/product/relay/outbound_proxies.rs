//! Replicas and nodes that reach a relay through Debian's proxies, with curl as the model.
//!
//! The relay is called `relay.test`. Each process gets a hosts file of its own, through `nss_wrapper`. Only a proxy's
//! file has the relay's real address, so a client that connects directly is refused, and nothing leaves loopback.

use std::fs;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::thread;

use tempfile::TempDir;

use super::certificates::{SIGNED_BY_CA, make_certificate, make_server_certificate};
use crate::support::{
    Process, Relay, Replica, ReservedPort, assert_mentions, stderr_of_refusal, stdout_of, wait_until,
};

const NSS_WRAPPER: &str = "libnss_wrapper.so";

/// A relay, and the files with which its proxies and clients are started.
struct Network {
    relay: Relay,
    folder: TempDir,
}

/// A proxy, or a server that ends TLS in front of something else.
struct Server {
    /// As `HOST:PORT`.
    address: String,
    _process: Process,
    _port: ReservedPort,
}

impl Network {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("proxy-hosts"), "127.0.0.1 relay.test\n").unwrap();
        fs::write(folder.path().join("client-hosts"), "127.0.0.2 relay.test\n").unwrap();
        Self { relay: Relay::start(), folder }
    }

    fn file(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }

    fn relay_url(&self) -> String {
        self.relay.url().replace("127.0.0.1", "relay.test")
    }

    /// A machine with no skein yet, which cannot reach `relay.test` by itself.
    fn client(&self, variables: &[(&'static str, &str)]) -> Replica {
        let hosts = self.file("client-hosts");
        Replica::with_variables(&[&[("LD_PRELOAD", NSS_WRAPPER), ("NSS_WRAPPER_HOSTS", &hosts)], variables].concat())
    }

    /// Starts a program that can reach `relay.test`, and waits until it listens on `port`.
    fn start(&self, port: ReservedPort, command_line: &str) -> Server {
        let mut words = command_line.split(' ');
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(&self.folder);
        command.env("LD_PRELOAD", NSS_WRAPPER).env("NSS_WRAPPER_HOSTS", self.file("proxy-hosts"));

        let mut process = Process::spawn(&mut command);
        process.wait_until("it listens", |_| TcpStream::connect(port.address()).is_ok());
        Server { address: port.address().to_string(), _process: process, _port: port }
    }

    /// Starts an HTTP proxy, with further lines for its settings.
    fn tinyproxy(&self, settings: &str) -> Server {
        let port = ReservedPort::new();
        let number = port.address().port();
        fs::write(self.file(&format!("{number}.conf")), format!("Listen 127.0.0.1\nPort {number}\n{settings}\n"))
            .unwrap();
        self.start(port, &format!("tinyproxy -d -c {number}.conf"))
    }

    /// Starts a SOCKS 5 proxy that wants the user `alice` and the password `p@ss`.
    fn microsocks(&self) -> Server {
        let port = ReservedPort::new();
        let command_line = format!("microsocks -i 127.0.0.1 -p {} -u alice -P p@ss", port.address().port());
        self.start(port, &command_line)
    }

    /// Starts a server that ends TLS with the certificate `name`, and passes the rest on to `target`.
    fn tls_in_front_of(&self, target: &str, name: &str) -> Server {
        let port = ReservedPort::new();
        let listen = format!("OPENSSL-LISTEN:{},bind=127.0.0.1,reuseaddr,fork", port.address().port());
        self.start(port, &format!("socat {listen},verify=0,cert={name}.crt,key={name}.key TCP:{target}"))
    }
}

/// The error of `braid sync`, when one variable is changed.
fn sync_error(replica: &Replica, variable: &str, value: &str) -> String {
    stderr_of_refusal(replica.braid(&["sync"]).env(variable, value))
}

#[test]
#[ignore = "needs tinyproxy, microsocks, curl and nss_wrapper"]
fn braid_gets_through_exactly_when_curl_does() {
    let network = Network::new();
    let open = network.tinyproxy("");
    let guarded = network.tinyproxy("BasicAuth alice sesame");
    let socks = network.microsocks();
    let dead = ReservedPort::new();
    let replica = network.client(&[]);
    replica.run(&["init", "--sync-server", &network.relay_url()]);
    let health_url = format!("{}/healthz", network.relay_url().replace("ws:", "http:"));

    // Each case is the variables, separated by `;`, and whether they lead to the relay.
    let cases = [
        ("http_proxy=", false),
        ("http_proxy=http://OPEN", true),
        ("http_proxy=OPEN", true),
        ("http_proxy=HTTP://OPEN/", true),
        ("http_proxy=ftp://OPEN;all_proxy=OPEN", false),
        ("https_proxy=OPEN", false),
        ("http_proxy=DEAD;all_proxy=OPEN", false),
        ("http_proxy=;all_proxy=OPEN;ALL_PROXY=DEAD", true),
        ("ALL_PROXY=OPEN", true),
        ("http_proxy=GUARDED", false),
        ("http_proxy=alice:wrong@GUARDED", false),
        ("http_proxy=http://%61lice:ses%61me@GUARDED", true),
        ("ALL_PROXY=socks5h://alice:p%40ss@SOCKS", true),
        ("ALL_PROXY=socks5h://alice:wrong@SOCKS", false),
        ("ALL_PROXY=socks5://alice:p%40ss@SOCKS", false),
        ("http_proxy=OPEN;NO_PROXY=*", false),
        ("http_proxy=OPEN;NO_PROXY=*,other", true),
        ("http_proxy=OPEN;NO_PROXY=other, RELAY.test", false),
        ("http_proxy=OPEN;NO_PROXY=.relay.test", false),
        ("http_proxy=OPEN;NO_PROXY=relay.test.", false),
        ("http_proxy=OPEN;NO_PROXY=test", false),
        ("http_proxy=OPEN;NO_PROXY=est,lay.test,sub.relay.test,*.test,,", true),
        ("http_proxy=OPEN;NO_PROXY=relay.test:PORT", true),
        ("http_proxy=OPEN;NO_PROXY=127.0.0.0/8", true),
        ("http_proxy=OPEN;no_proxy=other;NO_PROXY=test", true),
        ("http_proxy=OPEN;no_proxy=;NO_PROXY=test", false),
    ];
    for (case, should_get_through) in cases {
        let filled_in = case
            .replace("OPEN", &open.address)
            .replace("GUARDED", &guarded.address)
            .replace("SOCKS", &socks.address)
            .replace("DEAD", &dead.address().to_string())
            .replace("PORT", network.relay.address.trim_start_matches("127.0.0.1:"));
        let gets_through = |command: &mut Command| {
            let variables = filled_in.split(';').map(|assignment| assignment.split_once('=').unwrap());
            command.envs(variables).output().unwrap().status.success()
        };

        let mut curl = replica.project.program("curl");
        assert_eq!(
            gets_through(curl.args(["--fail", "--proxytunnel", &health_url])),
            should_get_through,
            "curl: {case}"
        );
        assert_eq!(gets_through(&mut replica.braid(&["sync"])), should_get_through, "braid: {case}");
    }
}

#[test]
#[ignore = "needs tinyproxy, socat, openssl and nss_wrapper"]
fn a_cloud_agent_works_behind_a_proxy_with_its_own_authority() {
    let network = Network::new();
    let authorities = make_server_certificate(network.folder.path());
    make_certificate(network.folder.path(), "relay", &format!("{SIGNED_BY_CA} -addext subjectAltName=DNS:relay.test"));
    let tls = network.tls_in_front_of(&network.relay.address, "relay");
    let proxy = network.tinyproxy("BasicAuth alice sesame");
    let teammate = Replica::init(&network.relay.url());
    teammate.run_confirmed(&["create", "For the cloud"]);

    let agent = network.client(&[
        ("BRAID_DOC_ID", &teammate.doc_id()),
        ("BRAID_SYNC_URL", &format!("wss://{}", tls.address.replace("127.0.0.1", "relay.test"))),
        ("HTTPS_PROXY", &format!("http://alice:sesame@{}", proxy.address)),
        ("SSL_CERT_FILE", &authorities.issuer),
    ]);
    agent.run(&["sync"]);
    let id = agent.run_json(&["claim", "--require-sync"])["strand"]["id"].as_str().unwrap().to_owned();
    agent.run_confirmed(&["close", &id]);
    assert_eq!(teammate.run_json(&["show", &id])["status"], "closed");

    let message = sync_error(&agent, "SSL_CERT_FILE", &authorities.unrelated);
    assert_mentions(&message, &[&proxy.address, "certificate", "SSL_CERT_FILE"]);
}

#[test]
#[ignore = "needs tinyproxy, socat, openssl and nss_wrapper"]
fn a_proxy_is_reached_over_tls_only_if_it_is_trusted() {
    let network = Network::new();
    let authorities = make_server_certificate(network.folder.path());
    let proxy = network.tinyproxy("");
    let tls = network.tls_in_front_of(&proxy.address, "server");

    let proxy_url = format!("https://{}", tls.address);
    let replica = network.client(&[("ALL_PROXY", &proxy_url), ("SSL_CERT_FILE", &authorities.issuer)]);
    replica.run(&["init", "--sync-server", &network.relay_url()]);
    replica.run_confirmed(&["create", "T"]);

    let message = sync_error(&replica, "SSL_CERT_FILE", &authorities.unrelated);
    assert_mentions(&message, &["TLS with the proxy", "ALL_PROXY", "SSL_CERT_FILE"]);
}

#[test]
#[ignore = "needs tinyproxy, microsocks and nss_wrapper"]
fn each_refusal_names_the_proxy_and_the_next_step_but_no_password() {
    let network = Network::new();
    let guarded = network.tinyproxy("BasicAuth alice other");
    let strict = network.tinyproxy("ConnectPort 443");
    let socks = network.microsocks();
    let replica = network.client(&[]);
    replica.run(&["init", "--sync-server", &network.relay_url()]);

    let cases = [
        ("http://", &guarded, "USER:PASSWORD"),
        ("http://alice:sesame@", &guarded, "USER:PASSWORD"),
        ("http://alice:sesame@", &strict, "allow the relay's host and port"),
        ("socks5h://", &socks, "USER:PASSWORD"),
        ("socks5h://alice:sesame@", &socks, "USER:PASSWORD"),
        ("socks5://alice:p%40ss@", &socks, "check the relay's URL"),
        ("http://alice:sesame@", &socks, "check the scheme and port"),
    ];
    for (start, proxy, next_step) in cases {
        let message = sync_error(&replica, "ALL_PROXY", &format!("{start}{}", proxy.address));
        assert_mentions(&message, &[&proxy.address, "ALL_PROXY", next_step]);
        assert!(!message.contains("sesame"), "{message}");
    }

    // With `socks5://`, a client that knows the relay's address gets through.
    let mut sync = replica.braid(&["sync"]);
    sync.env("ALL_PROXY", format!("socks5://alice:p%40ss@{}", socks.address));
    stdout_of(sync.env("NSS_WRAPPER_HOSTS", network.file("proxy-hosts")));
}

#[test]
#[ignore = "needs tinyproxy and nss_wrapper"]
fn a_node_reaches_its_relay_through_the_proxy() {
    let network = Network::new();
    let proxy = network.tinyproxy("");
    let alice = network.client(&[("HTTP_PROXY", &proxy.address)]);
    alice.project.init_node("alice", &network.relay_url());
    let bob = network.client(&[("HTTP_PROXY", &proxy.address)]);
    bob.project.init_node("bob", &network.relay_url());
    let appends_before = network.relay.metric("appends_total");

    let warnings = alice.warnings_of(&["contact", "add", "bob", bob.run(&["node", "card"]).trim()]);

    assert!(network.relay.metric("appends_total") > appends_before, "{warnings}");
}

/// The proxies above do not speak SOCKS 4, so this compares braid's request with curl's.
#[test]
#[ignore = "needs curl and nss_wrapper"]
fn a_socks_4_proxy_is_asked_what_curl_asks_it() {
    const REJECTED: [u8; 8] = [0, 91, 0, 0, 0, 0, 0, 0];
    let network = Network::new();
    let replica = network.client(&[]);
    replica.run(&["init", "--sync-server", &network.relay_url()]);

    let request_of = |scheme: &str, command: &mut Command| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        command.env("ALL_PROXY", format!("{scheme}://alice@{}", listener.local_addr().unwrap()));
        let proxy = thread::spawn(move || {
            let (mut client, _address) = listener.accept().unwrap();
            client.write_all(&REJECTED).unwrap();
            let mut request = Vec::new();
            client.read_to_end(&mut request).unwrap();
            request
        });
        assert!(!command.output().unwrap().status.success());
        wait_until("the proxy has had a request", || proxy.is_finished());
        proxy.join().unwrap()
    };

    for scheme in ["socks4", "socks4a"] {
        let url = network.relay_url().replace("ws:", "http:");
        let curls_request = request_of(scheme, replica.project.program("curl").arg(url));
        assert_eq!(request_of(scheme, &mut replica.braid(&["sync"])), curls_request, "{scheme}");
    }
}

#[test]
fn a_proxy_that_stays_silent_is_named() {
    let never_accepts = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = never_accepts.local_addr().unwrap().to_string();
    let replica = Replica::with_variables(&[("HTTP_PROXY", &address), ("BRAID_SYNC_TIMEOUT", "0.2")]);

    let warnings = replica.warnings_of(&["init", "--sync-server", "ws://relay.test"]);

    assert_mentions(&warnings, &["did not answer", &address, "HTTP_PROXY"]);
}
