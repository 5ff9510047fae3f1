//! What the conformance suite cannot show of `braid mcp login`: the browser's command line, private
//! addresses, and refreshes that take their time.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs};

use assert_cmd::assert::OutputAssertExt;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::{any, get, post};
use axum::{Form, Json, Router};
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::Semaphore;
use url::{Position, Url};

use super::{await_browser, recording_browser};
use crate::relay::rig::{PATIENCE, Port, Process, eventually};
use crate::support::{Project, assert_mentions, refusal, stdout};

/// An MCP server that turns every token away, and its authorisation server, which grants every request.
struct Authority {
    url: String,
    refreshes: Arc<Refreshes>,
    _runtime: Runtime,
}

struct Refreshes {
    begun: AtomicUsize,
    /// Each refresh is answered only when it gets a permit.
    permits: Semaphore,
}

impl Authority {
    /// Listens at `address`. The MCP server's URL has `server_host`, and the authorisation server's `issuer_host`.
    fn start(address: &str, server_host: &str, issuer_host: &str) -> Self {
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind((address, 0))).unwrap();
        let port = listener.local_addr().unwrap().port();
        let url = format!("http://{server_host}:{port}/mcp");
        let issuer = format!("http://{issuer_host}:{port}");
        let resource = json!({"resource": url, "authorization_servers": [issuer]});
        let metadata = json!({
            "issuer": issuer,
            "authorization_endpoint": format!("{issuer}/authorize"),
            "token_endpoint": format!("{issuer}/token"),
            "code_challenge_methods_supported": ["S256"],
        });
        let refreshes = Arc::new(Refreshes { begun: AtomicUsize::new(0), permits: Semaphore::new(0) });
        let routes = Router::new()
            .route("/mcp", any((StatusCode::UNAUTHORIZED, [("www-authenticate", "Bearer")])))
            .route("/.well-known/oauth-protected-resource/mcp", get(Json(resource)))
            .route("/.well-known/oauth-authorization-server", get(Json(metadata)))
            .route("/token", post(token))
            .with_state(refreshes.clone());
        runtime.spawn(axum::serve(listener, routes).into_future());
        Self { url, refreshes, _runtime: runtime }
    }

    fn on_loopback() -> Self {
        Self::start("127.0.0.1", "127.0.0.1", "127.0.0.1")
    }

    fn await_refresh(&self) {
        eventually("a refresh begins", || self.refreshes.begun.load(Ordering::SeqCst) > 0);
    }
}

async fn token(State(refreshes): State<Arc<Refreshes>>, Form(form): Form<HashMap<String, String>>) -> Json<Value> {
    if form.contains_key("refresh_token") {
        refreshes.begun.fetch_add(1, Ordering::SeqCst);
        refreshes.permits.acquire().await.unwrap().forget();
    }
    let fresh = || format!("token-{}", rand::random::<u64>());
    Json(json!({"token_type": "Bearer", "access_token": fresh(), "refresh_token": fresh()}))
}

/// A node with the capability `server`.
struct Owner {
    project: Project,
    _relay: Port,
}

impl Owner {
    fn of(authority: &Authority) -> Self {
        let project = Project::empty();
        let relay = Port::reserve();
        project.ok(&["node", "init", "--name", "ada", "--relay", &format!("ws://{}", relay.address())]);
        project.ok(&["capability", "add", "server", "--url", &authority.url]);
        Self { project, _relay: relay }
    }

    fn login(&self) -> Command {
        let mut command = self.project.braid(&["mcp", "login", "server", "--client-id", "braid"]);
        command.env("BROWSER", recording_browser(&self.project));
        command
    }

    /// Returns the command, and the URL that it printed.
    fn begin_login(&self) -> (Process, Url) {
        let mut login = Process::spawn(&mut self.login());
        login.await_ready(|login| login.stdout().ends_with('\n'));
        let url = login.stdout().parse().unwrap();
        (login, url)
    }

    fn sign_in(&self) {
        let (mut login, url) = self.begin_login();
        agree(&url);
        assert!(login.await_exit().success() && self.is_signed_in());
    }

    fn is_signed_in(&self) -> bool {
        self.project.json(&["capability", "show", "server"])["server"]["signed_in"] == true
    }

    fn discover(&self) -> Command {
        self.project.braid(&["mcp", "discover", "server"])
    }
}

/// The whole answer, with its headers.
fn fetch(url: &Url) -> String {
    let mut stream = TcpStream::connect(url.authority()).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.write_all(format!("GET {} HTTP/1.0\r\n\r\n", &url[Position::BeforePath..]).as_bytes()).unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

fn parameter(url: &Url, name: &str) -> String {
    url.query_pairs().find(|(key, _)| key == name).unwrap().1.into_owned()
}

/// Plays the person who agrees at the authorisation URL.
fn agree(url: &Url) {
    let answer = [("code", "granted".to_owned()), ("state", parameter(url, "state"))];
    let callback = Url::parse_with_params(&parameter(url, "redirect_uri"), answer).unwrap();
    assert_mentions(&fetch(&callback), &["Signed in"]);
}

#[test]
fn the_browsers_command_line_has_no_state_and_leads_to_the_sign_in_once() {
    let authority = Authority::on_loopback();
    let owner = Owner::of(&authority);
    let (mut login, printed) = owner.begin_login();
    let opened = await_browser(&owner.project);
    assert!(!opened.as_str().contains(&parameter(&printed, "state")), "{opened}");

    assert_mentions(&fetch(&opened), &[" 303 ", &format!("location: {printed}\r\n")]);
    assert_mentions(&fetch(&opened), &[" 401 "]);
    agree(&printed);
    assert!(login.await_exit().success() && owner.is_signed_in());
}

#[test]
fn a_process_that_is_stopped_in_a_refresh_holds_nobody_up_for_ever() {
    let authority = Authority::on_loopback();
    let owner = Owner::of(&authority);
    owner.sign_in();
    let stopped = Process::spawn(&mut owner.discover());
    authority.await_refresh();
    stopped.signal(Signal::STOP);

    let mut second = Process::spawn(&mut owner.discover());
    assert_eq!(second.await_exit().code(), Some(1));
    assert_mentions(&second.stderr(), &["another braid process"]);
    assert!(owner.is_signed_in());
    assert_eq!(authority.refreshes.begun.load(Ordering::SeqCst), 1);
}

#[test]
fn a_logout_neither_waits_for_a_refresh_nor_is_undone_by_it() {
    let authority = Authority::on_loopback();
    let owner = Owner::of(&authority);
    owner.sign_in();
    let mut refreshing = Process::spawn(&mut owner.discover());
    authority.await_refresh();
    refreshing.signal(Signal::STOP);

    let mut logout = Process::spawn(&mut owner.project.braid(&["mcp", "logout", "server"]));
    assert!(logout.await_exit().success());
    authority.refreshes.permits.add_permits(1);
    refreshing.signal(Signal::CONT);
    refreshing.await_exit();
    assert!(!owner.is_signed_in());
}

#[test]
fn a_node_that_cannot_get_its_lock_says_so() {
    let owner = Owner::of(&Authority::on_loopback());
    // As a command would hold it that was stopped while it looked whether the node was running.
    let lock = fs::File::create(owner.project.home().join(".local/share/braid/node/running.lock")).unwrap();
    lock.lock_shared().unwrap();
    let mut node = Process::spawn(&mut owner.project.braid(&["node", "run"]));
    assert_eq!(node.await_exit().code(), Some(1));
    assert_mentions(&node.stderr(), &["another braid process"]);
}

/// The test runs itself again in a network namespace, where these addresses and names are on loopback.
#[test]
#[ignore = "needs unshare and ip"]
fn only_a_server_on_the_intranet_may_send_the_sign_in_there() {
    const INSIDE: &str = "BRAID_TEST_IN_NAMESPACE";
    const PRIVATE: &str = "10.1.2.3";
    const PUBLIC: &str = "198.51.100.7";
    if env::var_os(INSIDE).is_none() {
        let project = Project::empty();
        fs::write(project.folder().join("hosts"), format!("{PRIVATE} mcp.corp sso.corp\n{PUBLIC} mcp.example\n"))
            .unwrap();
        let script = format!(
            r#"PATH=$PATH:/usr/sbin && ip link set lo up && ip addr add {PRIVATE} dev lo && ip addr add {PUBLIC} dev lo &&
            mount --bind hosts /etc/hosts && exec "$@""#
        );
        let mut inside = project.program("unshare");
        inside.args(["--map-root-user", "--net", "--mount", "sh", "-c", &script, "sh"]);
        inside.arg(env::current_exe().unwrap()).args(["--ignored", "--exact", std::thread::current().name().unwrap()]);
        assert_mentions(&stdout(&inside.env(INSIDE, "1").assert().success()), &["1 passed"]);
        return;
    }

    for (server, issuer) in
        [("mcp.corp", "mcp.corp"), ("mcp.corp", "sso.corp"), (PRIVATE, PRIVATE), ("127.0.0.1", "sso.corp")]
    {
        let authority = Authority::start("0.0.0.0", server, issuer);
        Owner::of(&authority).sign_in();
    }
    for issuer in ["sso.corp", PRIVATE] {
        let authority = Authority::start("0.0.0.0", "mcp.example", issuer);
        assert_mentions(&refusal(&mut Owner::of(&authority).login()), &["cannot sign in"]);
    }
    let authority = Authority::start("0.0.0.0", "mcp.example", "mcp.example");
    Owner::of(&authority).sign_in();
}
