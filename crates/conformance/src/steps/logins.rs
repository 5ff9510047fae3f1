//! Steps that sign in to an OAuth upstream, and that spoil and count its tokens.

use std::{
    collections::{HashMap, HashSet},
    fs,
    net::Ipv4Addr,
    time::Instant,
};

use cucumber::{given, then, when};
use tempfile::NamedTempFile;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use url::{Position, Url};

use super::upstreams::{await_upstream, upstream};
use crate::{
    machine::{self, in_time, pause},
    outcome::Status,
    upstream::oauth::Authority,
    world::World,
};

fn with_authority<T>(world: &World, work: impl FnOnce(&mut Authority) -> T) -> T {
    work(upstream(world).authority.as_mut().expect("an OAuth upstream"))
}

/// Runs `mcp login` for the capability `server`, and plays the browser.
#[when(regex = r"^([a-z]+) signs in(?: with `([^`]+)`)?(, after a forged redirect|)$")]
pub async fn signs_in(world: &mut World, name: String, flags: String, forgery: String) {
    log_in(world, name, flags, async |world, redirect| {
        if !forgery.is_empty() {
            browse(world, &redirect.as_str().replace("state=", "state=forged").parse().unwrap()).await;
            let issued = with_authority(world, |authority| authority.access.len());
            assert!(issued == 0, "the forged redirect's code was exchanged");
        }
        browse(world, &redirect).await;
    })
    .await;
}

/// The browser comes back with an `error` in place of the code, and the command must exit 1.
#[when(regex = r#"^([a-z]+) fails to sign in, with the error "(\w+)" from (its|another|no) issuer$"#)]
async fn is_turned_down(world: &mut World, name: String, error: String, issuer: String) {
    log_in(world, name, String::new(), async |world, mut redirect| {
        let granted: HashMap<_, _> = redirect.query_pairs().into_owned().collect();
        let mut answer = vec![("error", error.as_str()), ("state", &granted["state"])];
        match issuer.as_str() {
            "its" => answer.push(("iss", &granted["iss"])),
            "another" => answer.push(("iss", "https://another.example")),
            _ => {}
        }
        redirect.query_pairs_mut().clear().extend_pairs(answer);
        browse(world, &redirect).await;
    })
    .await;
    world.expect_failure(&[Status::Exit(1)]);
}

/// `browser` is given the redirect that grants the sign-in, if the command gets as far as printing a URL.
async fn log_in(world: &mut World, name: String, flags: String, browser: impl AsyncFnOnce(&World, Url)) {
    world.visit(&name).await;
    let words = world.words(&format!("braid mcp login ${{cap:server}} --no-browser {flags}"));
    let stdout = NamedTempFile::new().unwrap();
    let mut child = world.machine().command(&words).stdout(stdout.reopen().unwrap()).spawn().unwrap();
    let url = in_time("the authorisation URL", async {
        while child.try_wait().unwrap().is_none() {
            let printed = fs::read_to_string(&stdout).unwrap();
            if let Some(line) = printed.split_inclusive('\n').find(|l| l.starts_with("http") && l.ends_with('\n')) {
                return Some(line.trim_end().to_owned());
            }
            pause().await;
        }
        None
    });
    if let Some(url) = url.await {
        let redirect = with_authority(world, |authority| authority.authorise(&url));
        browser(world, redirect).await;
    }
    let mut output = machine::finish(child, "").await;
    output.stdout = fs::read(&stdout).unwrap();
    world.conclude_process(&words, output);
}

/// Nothing need be listening any more.
async fn browse(world: &World, url: &Url) {
    assert!(matches!(url.host_str(), Some("127.0.0.1" | "localhost")), "{url} is not on loopback");
    let (path, host) = (&url[Position::BeforePath..], url.authority());
    let mut page = String::new();
    if let Ok(mut stream) = TcpStream::connect((Ipv4Addr::LOCALHOST, url.port().expect("a port"))).await {
        drop(stream.write_all(format!("GET {path} HTTP/1.0\r\nHost: {host}\r\n\r\n").as_bytes()).await);
        drop(in_time("the page", stream.read_to_string(&mut page)).await);
    }
    world.secrets.assert_absent("the page", &page);
}

#[given(regex = r"^([a-z]+) has signed in again, for a token of one second$")]
async fn short_lived(world: &mut World, name: String) {
    with_authority(world, |authority| {
        authority.revoke();
        authority.next_lifetime = Some(1);
    });
    signs_in(world, name, String::new(), String::new()).await;
}

#[when(regex = r"^the access token (runs out|is cancelled)$")]
async fn token_ends(world: &mut World, fate: String) {
    if fate == "is cancelled" {
        with_authority(world, |authority| authority.access.clear());
    }
    await_upstream(world, "the token to run out", |state| {
        state.authority.iter().flat_map(|authority| authority.access.values()).all(|expiry| *expiry < Instant::now())
    })
    .await;
}

#[when("the answer to the next refresh is lost")]
fn answer_lost(world: &mut World) {
    with_authority(world, |authority| authority.loses_answer = true);
}

#[when(regex = r"^the token endpoint answers (\d+) with '(.*)'$")]
fn outage(world: &mut World, status: String, body: String) {
    with_authority(world, |authority| authority.outage = Some((status.parse().unwrap(), body)));
}

#[when("the token endpoint recovers")]
fn recovery(world: &mut World) {
    with_authority(world, |authority| authority.outage = None);
}

#[given(regex = r"^the authorisation server's PKCE methods are (.+)$")]
fn pkce_methods(world: &mut World, methods: String) {
    with_authority(world, |authority| authority.pkce_methods = Some(methods.parse().unwrap()));
}

#[given(regex = r"^the authorisation server (promises|does not promise) to name itself$")]
fn promises_iss(world: &mut World, verb: String) {
    with_authority(world, |authority| authority.promises_iss = verb == "promises");
}

#[when("the sign-in is revoked")]
fn revoked(world: &mut World) {
    with_authority(world, Authority::revoke);
}

#[then(regex = r"^(?:at least (\d+) refresh tokens were sent, and none|no refresh token was sent) twice$")]
fn refreshed(world: &mut World, least: String) {
    let presented = with_authority(world, |authority| authority.presented.clone());
    assert!(presented.len() >= least.parse().unwrap_or(0), "only {} were", presented.len());
    assert_eq!(presented.iter().collect::<HashSet<_>>().len(), presented.len(), "one was sent twice");
}

#[then(regex = r"^(no|\d+) client has registered$")]
fn registered(world: &mut World, count: String) {
    assert_eq!(with_authority(world, |authority| authority.registrations), count.parse().unwrap_or(0));
}
