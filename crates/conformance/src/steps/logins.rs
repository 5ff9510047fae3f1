//! Steps that sign in to an OAuth upstream, and that spoil and count its tokens.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::time::Duration;

use cucumber::{given, then, when};
use tempfile::NamedTempFile;
use tokio::process::Child;
use url::{Position, Url};

use super::arguments::{Count, Optional};
use super::upstreams::upstream_state;
use crate::outcome::Status;
use crate::system::network::http_get;
use crate::system::process;
use crate::system::wait::{pause, wait_until, with_deadline};
use crate::upstream::{AuthorizationServer, Outage};
use crate::world::World;

/// A running `braid mcp login` for the capability `server`. The runner plays the person and their browser.
struct Login {
    words: Vec<String>,
    process: Child,
    stdout_file: NamedTempFile,
    /// Where the browser is sent once the person has agreed. `None` if the command ended before it printed a URL.
    redirect: Option<Url>,
}

impl Login {
    /// Starts the command on the current machine, and agrees to the request at the URL that it prints.
    async fn start(world: &World, options: &str) -> Self {
        let words = world.expand_command_line(&format!("braid mcp login ${{cap:server}} --no-browser {options}"));
        let stdout_file = NamedTempFile::new().unwrap();
        let mut command = world.machine().command(&words);
        let mut child = process::start(command.stdout(stdout_file.reopen().unwrap()));

        let url = with_deadline("the authorisation URL", await_printed_url(&mut child, stdout_file.path())).await;
        let mut redirect = None;
        if let Some(url) = url {
            redirect = Some(with_authorization(world, |server| server.approve(&url)));
        }
        Self { words, process: child, stdout_file, redirect }
    }

    /// Waits for the command's exit, and makes that the last action.
    async fn finish(self, world: &mut World) {
        let mut output = process::finish(self.process).await;
        output.stdout = fs::read(&self.stdout_file).unwrap();
        world.record_process(&self.words, output);
    }
}

/// The first whole line in `stdout_file` that is a URL, or `None` if the command ends first.
async fn await_printed_url(command: &mut Child, stdout_file: &Path) -> Option<String> {
    while process::is_running(command) {
        let printed = fs::read_to_string(stdout_file).unwrap();
        for line in printed.split_inclusive('\n') {
            if line.starts_with("http") && line.ends_with('\n') {
                return Some(line.trim_end().to_owned());
            }
        }
        pause().await;
    }
    None
}

/// Follows a redirect as a browser would, and checks the page for leaks.
async fn browse(world: &World, url: &Url) {
    assert!(matches!(url.host_str(), Some("127.0.0.1" | "localhost")), "{url} is not on loopback");
    let address = SocketAddr::from((Ipv4Addr::LOCALHOST, url.port().expect("a port")));
    let path_and_query = &url[Position::BeforePath..];

    // The command may rightly have stopped listening by now.
    let mut page = String::new();
    let _ = http_get(address, url.authority(), path_and_query, &mut page).await;
    world.secrets.assert_absent("the page", &page);
}

/// Does `work` on the newest upstream's authorization server, which is locked only for that long.
fn with_authorization<T>(world: &World, work: impl FnOnce(&mut AuthorizationServer) -> T) -> T {
    work(upstream_state(world).authorization_server())
}

/// Signs in on the current machine, with nothing going wrong in the browser.
pub async fn sign_in(world: &mut World) {
    let login = Login::start(world, "").await;
    if let Some(redirect) = &login.redirect {
        browse(world, redirect).await;
    }
    login.finish(world).await;
}

#[when(regex = r"^([a-z]+) signs in(?: with `([^`]+)`)?(, after a forged redirect|)$")]
async fn sign_in_with_options(world: &mut World, name: String, options: String, after_forgery: Optional<String>) {
    world.switch_to(&name).await;
    let login = Login::start(world, &options).await;
    if let Some(redirect) = &login.redirect {
        if after_forgery.is_given() {
            assert_forged_redirect_is_ignored(world, redirect).await;
        }
        browse(world, redirect).await;
    }
    login.finish(world).await;
}

/// Sends the login a redirect that has a good code but the wrong `state`, and checks that the code is not exchanged for
/// a token.
async fn assert_forged_redirect_is_ignored(world: &World, redirect: &Url) {
    let forged = redirect.as_str().replace("state=", "state=forged");
    browse(world, &forged.parse().unwrap()).await;

    let has_issued_token = with_authorization(world, |server| !server.access_tokens.is_empty());
    assert!(!has_issued_token, "the forged redirect's code was exchanged");
}

/// The browser comes back with an `error` in place of the code, and the command must exit with 1.
#[when(regex = r#"^([a-z]+) fails to sign in, with the error "(\w+)" from (its|another|no) issuer$"#)]
async fn fail_to_sign_in(world: &mut World, name: String, error: String, which_issuer: String) {
    world.switch_to(&name).await;
    let login = Login::start(world, "").await;
    if let Some(redirect) = &login.redirect {
        browse(world, &error_redirect(redirect, &error, &which_issuer)).await;
    }
    login.finish(world).await;
    world.accept_status(&[Status::Exit(1)]);
}

/// Turns a redirect that grants a sign-in into one that reports `error`. `which_issuer` chooses its `iss` parameter:
/// `its` keeps the true issuer, `another` gives a false one, and `no` leaves it out.
fn error_redirect(granting: &Url, error: &str, which_issuer: &str) -> Url {
    let granted: HashMap<_, _> = granting.query_pairs().into_owned().collect();
    let mut query = vec![("error", error), ("state", &granted["state"])];
    match which_issuer {
        "its" => query.push(("iss", &granted["iss"])),
        "another" => query.push(("iss", "https://another.example")),
        _ => {}
    }

    let mut redirect = granting.clone();
    redirect.query_pairs_mut().clear().extend_pairs(query);
    redirect
}

#[given(regex = r"^([a-z]+) has signed in again, for a token of one second$")]
async fn sign_in_for_short_token(world: &mut World, name: String) {
    with_authorization(world, |server| {
        server.revoke();
        server.next_token_lifetime = Some(Duration::from_secs(1));
    });
    world.switch_to(&name).await;
    sign_in(world).await;
}

/// Cancels the access token, or waits for it to expire. The refresh token stays good either way.
#[when(regex = r"^the access token (runs out|is cancelled)$")]
async fn end_access_token(world: &mut World, how: String) {
    if how == "is cancelled" {
        with_authorization(world, |server| server.access_tokens.clear());
    }
    wait_until("the token to run out", || with_authorization(world, |server| !server.has_live_access_token())).await;
}

#[when("the answer to the next refresh is lost")]
fn lose_next_answer(world: &mut World) {
    with_authorization(world, |server| server.loses_next_answer = true);
}

#[when(regex = r"^the token endpoint answers (\d+) with '(.*)'$")]
fn begin_outage(world: &mut World, status: String, body: String) {
    let outage = Outage { status: status.parse().unwrap(), body };
    with_authorization(world, |server| server.outage = Some(outage));
}

#[when("the token endpoint recovers")]
fn end_outage(world: &mut World) {
    with_authorization(world, |server| server.outage = None);
}

#[given(regex = r"^the authorisation server's PKCE methods are (.+)$")]
fn set_pkce_methods(world: &mut World, methods_json: String) {
    let methods = methods_json.parse().unwrap();
    with_authorization(world, |server| server.pkce_methods = Some(methods));
}

/// Sets whether the server's metadata promises that every redirect names its issuer, in the `iss` parameter.
#[given(regex = r"^the authorisation server (promises|does not promise) to name itself$")]
fn set_iss_promise(world: &mut World, verb: String) {
    let promises_iss = verb == "promises";
    with_authorization(world, |server| server.promises_iss = promises_iss);
}

#[when("the sign-in is revoked")]
fn revoke_sign_in(world: &mut World) {
    with_authorization(world, AuthorizationServer::revoke);
}

#[then(regex = r"^(?:at least (\d+) refresh tokens were sent, and none|no refresh token was sent) twice$")]
fn no_refresh_token_was_reused(world: &mut World, least: Optional<usize>) {
    let tokens = with_authorization(world, |server| server.refresh_tokens_received.clone());
    assert!(tokens.len() >= least.unwrap_or(0), "only {} were", tokens.len());

    let distinct_tokens: HashSet<_> = tokens.iter().collect();
    assert_eq!(distinct_tokens.len(), tokens.len(), "one was sent twice");
}

#[then(regex = r"^(no|\d+) client has registered$")]
fn clients_have_registered(world: &mut World, expected: Count) {
    let found = with_authorization(world, |server| server.registration_count);
    assert_eq!(found, expected.number);
}
