//! The MCP project's own conformance suite.

use std::process::Command;

use crate::clients::clients;
use crate::relay::rig::Process;
use crate::support::{BRAID, Project};

const OLDER: &str = "2025-11-25";
const NEWER: &str = "2026-07-28";

/// A scenario passes if the suite says so, in a report that has every phrase. The error is that report.
fn run(suite: &mut Command, scenario: &str, revision: &str, phrases: &[&str]) -> Result<(), String> {
    let output = suite.args(["--scenario", scenario, "--spec-version", revision]).output().unwrap();
    let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    // The suite also exits with 0 when it skips a scenario.
    if output.status.success() && ["Passed: "].iter().chain(phrases).all(|phrase| report.contains(phrase)) {
        return Ok(());
    }
    Err(format!("--- {scenario} at {revision}, wanting {phrases:?}\n{report}"))
}

#[track_caller]
fn assert_all_pass(outcomes: impl IntoIterator<Item = Result<(), String>>) {
    let failures: String = outcomes.into_iter().filter_map(Result::err).collect();
    assert!(failures.is_empty(), "{failures}");
}

/// Has the suite run `tests/clients/sign-in.ts` against its mock servers. Those listen on every
/// interface, so all of it happens in a network namespace that has only loopback.
fn sign_in(scenario: &str, revision: &str, phrases: &[&str]) -> Result<(), String> {
    let project = Project::empty();
    let script = r#"PATH=$PATH:/usr/sbin ip link set lo up &&
        "$CLIENTS/.node/bin/node" "$CLIENTS/node_modules/.bin/conformance" client --timeout 60000 "$@""#;
    let mut suite = project.program("unshare");
    suite.args(["--map-root-user", "--net", "--pid", "--kill-child", "sh", "-c", script, "sh"]);
    suite.args(["--command", r#"exec "$CLIENTS/.node/bin/node" "$CLIENTS/dist/sign-in.js" "$BINARY""#]);
    run(suite.env("CLIENTS", clients()).env("BINARY", BRAID), &format!("auth/{scenario}"), revision, phrases)
}

#[track_caller]
fn signs_in_and_calls(revisions: &[&str], scenarios: &[&str]) {
    let at = |revision| scenarios.iter().map(move |scenario| sign_in(scenario, revision, &[]));
    assert_all_pass(revisions.iter().copied().flat_map(at));
}

#[test]
#[ignore = "needs the suite that tests/clients/install fetches, and unshare"]
fn sign_in_finds_the_authorisation_server() {
    signs_in_and_calls(&[OLDER, NEWER], &["metadata-default", "metadata-var1", "metadata-var2", "metadata-var3"]);
}

#[test]
#[ignore = "needs the suite that tests/clients/install fetches, and unshare"]
fn sign_in_works_with_servers_that_predate_resource_metadata() {
    let scenarios = ["2025-03-26-oauth-metadata-backcompat", "2025-03-26-oauth-endpoint-fallback"];
    signs_in_and_calls(&["2025-03-26"], &scenarios);
}

#[test]
#[ignore = "needs the suite that tests/clients/install fetches, and unshare"]
fn sign_in_identifies_the_client_in_each_way() {
    let methods = ["token-endpoint-auth-basic", "token-endpoint-auth-post", "token-endpoint-auth-none"];
    signs_in_and_calls(&[OLDER, NEWER], &[&["pre-registration", "basic-cimd"], &methods[..]].concat());
}

#[test]
#[ignore = "needs the suite that tests/clients/install fetches, and unshare"]
fn sign_in_asks_for_the_right_scopes() {
    let scenarios =
        ["scope-from-www-authenticate", "scope-from-scopes-supported", "scope-omitted-when-undefined", "scope-step-up"];
    signs_in_and_calls(&[OLDER, NEWER], &scenarios);
    signs_in_and_calls(&[NEWER], &["offline-access-scope", "offline-access-not-supported"]);
}

#[test]
#[ignore = "needs the suite that tests/clients/install fetches, and unshare"]
fn sign_in_accepts_the_right_issuer_and_follows_it_when_it_moves() {
    signs_in_and_calls(&[NEWER], &["iss-supported", "iss-not-advertised", "authorization-server-migration"]);
}

#[test]
#[ignore = "needs the suite that tests/clients/install fetches, and unshare"]
fn sign_in_stops_where_it_must() {
    let (before, after) = ("gave up: refused before the redirect", "gave up: refused after the redirect");
    assert_all_pass([
        sign_in("resource-mismatch", NEWER, &[before]),
        sign_in("metadata-issuer-mismatch", NEWER, &[before]),
        sign_in("iss-supported-missing", NEWER, &[after]),
        sign_in("iss-wrong-issuer", NEWER, &[after]),
        sign_in("iss-unexpected", NEWER, &[after]),
        sign_in("iss-normalized", NEWER, &[after]),
        sign_in("scope-retry-limit", OLDER, &["gave up: signing in does not help"]),
        sign_in("scope-retry-limit", NEWER, &["gave up: signing in does not help"]),
    ]);
}

/// Has the suite test `braid mcp --http`. The scenarios left out need the suite's own tools, prompts or resources.
#[track_caller]
fn serves(revision: &str, scenarios: &[&str]) {
    let project = Project::new();
    let mut server = Process::spawn(&mut project.braid(&["mcp", "--http", "127.0.0.1:0", "--no-auth"]));
    server.await_ready(|server| server.stdout().ends_with('\n'));
    let url = server.stdout().trim_end().strip_prefix("listening on ").unwrap().to_owned();
    let common = ["tools-list", "resources-list", "dns-rebinding-protection", "server-sse-multiple-streams"];
    assert_all_pass(common.iter().chain(scenarios).map(|scenario| {
        let mut suite = project.program(clients().join(".node/bin/node"));
        suite.arg(clients().join("node_modules/.bin/conformance")).args(["server", "--url", &url]);
        run(suite.arg("--expected-failures").arg(clients().join("server-baseline.yml")), scenario, revision, &[])
    }));
}

#[test]
#[ignore = "needs the suite that tests/clients/install fetches"]
fn the_http_server_passes_in_the_older_era() {
    serves(OLDER, &["server-initialize", "ping", "server-session-lifecycle"]);
}

#[test]
#[ignore = "needs the suite that tests/clients/install fetches"]
fn the_http_server_passes_in_the_newer_era() {
    serves(NEWER, &["sep-2164-resource-not-found", "http-header-validation", "caching", "server-stateless"]);
}
