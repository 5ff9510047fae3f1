//! What the MCP project's suite cannot show of `braid mcp login`: the browser's command line, private addresses, and
//! refreshes that are slow.

use std::process::Command;
use std::{env, fs, thread};

use rustix::process::Signal;
use url::Url;

use super::fake_browser;
use super::mock_oauth::MockOAuth;
use super::ui::path_and_query;
use crate::support::http::{self, Response};
use crate::support::{Process, Project, ReservedPort, assert_mentions, stderr_of_refusal, stdout_of};

/// A person whose node has one capability, named `server`, for a mock MCP server.
struct Owner {
    project: Project,
    /// The port of the node's relay, where nothing listens.
    _relay_port: ReservedPort,
}

impl Owner {
    fn of(mock: &MockOAuth) -> Self {
        let project = Project::empty();
        let relay_port = ReservedPort::new();
        project.init_node("ada", &relay_port.relay_url());
        project.run(&["capability", "add", "server", "--url", &mock.mcp_url]);
        Self { project, _relay_port: relay_port }
    }

    fn login_command(&self) -> Command {
        let mut command = self.project.braid(&["mcp", "login", "server", "--client-id", "braid"]);
        command.env("BROWSER", fake_browser::install(&self.project));
        command
    }

    /// Starts `braid mcp login`, and returns it with the authorisation URL that it printed.
    fn start_login(&self) -> (Process, Url) {
        let mut login = Process::spawn(&mut self.login_command());
        let authorisation_url = login.wait_for_line().parse().unwrap();
        (login, authorisation_url)
    }

    /// Goes through the whole sign-in, which must succeed.
    fn sign_in(&self) {
        let (mut login, authorisation_url) = self.start_login();
        approve(&authorisation_url);
        assert!(login.wait_for_exit().success());
        assert!(self.is_signed_in());
    }

    fn is_signed_in(&self) -> bool {
        let capability = self.project.run_json(&["capability", "show", "server"]);
        capability["server"]["signed_in"] == true
    }

    /// Starts a command that uses the token, and so tries to refresh it.
    fn start_discovery(&self) -> Process {
        Process::spawn(&mut self.project.braid(&["mcp", "discover", "server"]))
    }
}

fn visit(url: &Url) -> Response {
    http::get(url.authority(), path_and_query(url))
}

fn query_parameter(url: &Url, name: &str) -> String {
    let (_, value) = url.query_pairs().find(|(key, _)| key == name).unwrap();
    value.into_owned()
}

/// Does what the browser does once the person approves at the authorisation URL: it brings a code back to braid.
fn approve(authorisation_url: &Url) {
    let redirect_uri = query_parameter(authorisation_url, "redirect_uri");
    let state = query_parameter(authorisation_url, "state");
    let callback = Url::parse_with_params(&redirect_uri, [("code", "granted"), ("state", &state)]).unwrap();

    assert_mentions(&visit(&callback).text, &["Signed in"]);
}

#[test]
fn the_browsers_command_line_has_no_state_and_leads_to_the_sign_in_once() {
    let mock = MockOAuth::on_loopback();
    let owner = Owner::of(&mock);
    let (mut login, authorisation_url) = owner.start_login();

    let opened = fake_browser::wait_for_url(&owner.project);
    assert!(!opened.as_str().contains(&query_parameter(&authorisation_url, "state")), "{opened}");

    let first_visit = visit(&opened);
    assert_eq!(first_visit.status(), 303);
    assert_eq!(first_visit.header("location"), Some(authorisation_url.as_str()));
    let second_visit = visit(&opened);
    assert_eq!(second_visit.status(), 401);

    approve(&authorisation_url);
    assert!(login.wait_for_exit().success());
    assert!(owner.is_signed_in());
}

#[test]
fn a_process_that_is_suspended_in_a_refresh_holds_nobody_up_for_ever() {
    let mock = MockOAuth::on_loopback();
    let owner = Owner::of(&mock);
    owner.sign_in();
    let suspended = owner.start_discovery();
    mock.wait_for_refresh_to_start();
    suspended.signal(Signal::STOP);

    let mut second = owner.start_discovery();

    assert_eq!(second.wait_for_exit().code(), Some(1));
    assert_mentions(&second.stderr(), &["another braid process"]);
    assert!(owner.is_signed_in());
    assert_eq!(mock.refreshes_started(), 1);
}

#[test]
fn a_logout_neither_waits_for_a_refresh_nor_is_undone_by_it() {
    let mock = MockOAuth::on_loopback();
    let owner = Owner::of(&mock);
    owner.sign_in();
    let mut refreshing = owner.start_discovery();
    mock.wait_for_refresh_to_start();
    refreshing.signal(Signal::STOP);

    let mut logout = Process::spawn(&mut owner.project.braid(&["mcp", "logout", "server"]));
    assert!(logout.wait_for_exit().success());

    mock.let_one_refresh_finish();
    refreshing.signal(Signal::CONT);
    refreshing.wait_for_exit();
    assert!(!owner.is_signed_in());
}

#[test]
fn a_node_that_cannot_get_its_lock_says_so() {
    let owner = Owner::of(&MockOAuth::on_loopback());
    // A command takes this shared lock briefly, to see whether the node is running. The test keeps it, as a command
    // would if it were suspended at that moment.
    let lock = fs::File::create(owner.project.node_folder().join("running.lock")).unwrap();
    lock.lock_shared().unwrap();

    let mut node = Process::spawn(&mut owner.project.braid(&["node", "run"]));

    assert_eq!(node.wait_for_exit().code(), Some(1));
    assert_mentions(&node.stderr(), &["another braid process"]);
}

/// The variable that tells a test that it is running in its own network namespace.
const IN_NAMESPACE: &str = "BRAID_TEST_IN_NAMESPACE";

/// In that namespace, this private address is on loopback, with the names `mcp.corp` and `sso.corp`.
const PRIVATE_IP: &str = "10.1.2.3";

/// In that namespace, this public address is on loopback too, with the name `mcp.example`.
const PUBLIC_IP: &str = "198.51.100.7";

#[test]
#[ignore = "needs unshare and ip"]
fn a_public_mcp_server_may_not_name_a_private_authorisation_server() {
    if env::var_os(IN_NAMESPACE).is_none() {
        run_this_test_in_a_network_namespace();
        return;
    }

    // Each pair is the host of the MCP server, and that of the authorisation server that it names.
    let allowed = [
        ("mcp.corp", "mcp.corp"),
        ("mcp.corp", "sso.corp"),
        (PRIVATE_IP, PRIVATE_IP),
        ("127.0.0.1", "sso.corp"),
        ("mcp.example", "mcp.example"),
    ];
    for (mcp_host, issuer_host) in allowed {
        let mock = MockOAuth::start("0.0.0.0", mcp_host, issuer_host);
        Owner::of(&mock).sign_in();
    }

    let refused = [("mcp.example", "sso.corp"), ("mcp.example", PRIVATE_IP)];
    for (mcp_host, issuer_host) in refused {
        let mock = MockOAuth::start("0.0.0.0", mcp_host, issuer_host);
        let owner = Owner::of(&mock);
        assert_mentions(&stderr_of_refusal(&mut owner.login_command()), &["cannot sign in"]);
    }
}

/// Runs the current test again in a namespace whose only interface is loopback, and checks that it passes there.
fn run_this_test_in_a_network_namespace() {
    let project = Project::empty();
    project.write_file("hosts", &format!("{PRIVATE_IP} mcp.corp sso.corp\n{PUBLIC_IP} mcp.example\n"));
    let script = format!(
        r#"PATH=$PATH:/usr/sbin &&
        ip link set lo up && ip addr add {PRIVATE_IP} dev lo && ip addr add {PUBLIC_IP} dev lo &&
        mount --bind hosts /etc/hosts && exec "$@""#
    );
    // The test harness names each test's thread after the test.
    let test_name = thread::current().name().unwrap().to_owned();

    let mut command = project.program("unshare");
    command.args(["--map-root-user", "--net", "--mount", "sh", "-c", &script, "sh"]);
    command.arg(env::current_exe().unwrap()).args(["--ignored", "--exact", &test_name]);
    command.env(IN_NAMESPACE, "1");

    assert_mentions(&stdout_of(&mut command), &["1 passed"]);
}
