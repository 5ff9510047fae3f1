//! The MCP project's own conformance suite, against braid as a client that signs in and as an HTTP server.

use std::process::Command;

use crate::support::mcp::{NEWER_REVISION, OLDER_REVISION};
use crate::support::{ANY_PORT, BRAID, Process, Project, in_clients_folder};

const BOTH_REVISIONS: &[&str] = &[OLDER_REVISION, NEWER_REVISION];

/// The suite's report on a scenario that failed.
type Failure = String;

/// Runs one scenario. It passes if the suite says so, in a report that also has each of `phrases`.
fn run_scenario(mut suite: Command, scenario: &str, revision: &str, phrases: &[&str]) -> Result<(), Failure> {
    let output = suite.args(["--scenario", scenario, "--spec-version", revision]).output().unwrap();
    let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();

    // The suite also exits with 0 when it skips a scenario.
    let has_passed = output.status.success() && report.contains("Passed: ");
    let has_phrases = phrases.iter().all(|phrase| report.contains(phrase));
    if has_passed && has_phrases {
        return Ok(());
    }
    Err(format!("--- {scenario} at {revision}, wanting {phrases:?}\n{report}"))
}

/// Fails with the reports of all the scenarios that failed.
#[track_caller]
fn assert_all_passed(outcomes: Vec<Result<(), Failure>>) {
    let failures: String = outcomes.into_iter().filter_map(Result::err).collect();
    assert!(failures.is_empty(), "{failures}");
}

/// Has the suite run `tests/clients/sign-in.ts` against its mock servers.
///
/// The mock servers listen on every interface, so the suite runs in a network namespace that has only loopback.
fn run_sign_in_scenario(scenario: &str, revision: &str, phrases: &[&str]) -> Result<(), Failure> {
    let start_suite = r#"PATH=$PATH:/usr/sbin ip link set lo up &&
        "$CLIENTS/.node/bin/node" "$CLIENTS/node_modules/.bin/conformance" client --timeout 60000 "$@""#;
    let start_client = r#"exec "$CLIENTS/.node/bin/node" "$CLIENTS/dist/sign-in.js" "$BINARY""#;

    let project = Project::empty();
    let mut suite = project.program("unshare");
    suite.args(["--map-root-user", "--net", "--pid", "--kill-child", "sh", "-c", start_suite, "sh"]);
    suite.args(["--command", start_client]);
    suite.env("CLIENTS", in_clients_folder(".")).env("BINARY", BRAID);
    run_scenario(suite, &format!("auth/{scenario}"), revision, phrases)
}

/// Checks that braid signs in and calls a tool in each scenario, at each revision.
#[track_caller]
fn assert_signs_in(revisions: &[&str], scenarios: &[&str]) {
    let mut outcomes = Vec::new();
    for revision in revisions {
        for scenario in scenarios {
            outcomes.push(run_sign_in_scenario(scenario, revision, &[]));
        }
    }
    assert_all_passed(outcomes);
}

#[test]
#[ignore = "needs the suite that tests/clients/install fetches, and unshare"]
fn sign_in_finds_the_authorisation_server() {
    assert_signs_in(BOTH_REVISIONS, &["metadata-default", "metadata-var1", "metadata-var2", "metadata-var3"]);
}

#[test]
#[ignore = "needs the suite that tests/clients/install fetches, and unshare"]
fn sign_in_works_with_servers_that_predate_resource_metadata() {
    let scenarios = ["2025-03-26-oauth-metadata-backcompat", "2025-03-26-oauth-endpoint-fallback"];
    assert_signs_in(&["2025-03-26"], &scenarios);
}

#[test]
#[ignore = "needs the suite that tests/clients/install fetches, and unshare"]
fn sign_in_identifies_the_client_in_each_way() {
    let scenarios = [
        "pre-registration",
        "basic-cimd",
        "token-endpoint-auth-basic",
        "token-endpoint-auth-post",
        "token-endpoint-auth-none",
    ];
    assert_signs_in(BOTH_REVISIONS, &scenarios);
}

#[test]
#[ignore = "needs the suite that tests/clients/install fetches, and unshare"]
fn sign_in_asks_for_the_right_scopes() {
    let scenarios =
        ["scope-from-www-authenticate", "scope-from-scopes-supported", "scope-omitted-when-undefined", "scope-step-up"];
    assert_signs_in(BOTH_REVISIONS, &scenarios);
    assert_signs_in(&[NEWER_REVISION], &["offline-access-scope", "offline-access-not-supported"]);
}

#[test]
#[ignore = "needs the suite that tests/clients/install fetches, and unshare"]
fn sign_in_accepts_the_right_issuer_and_follows_it_when_it_moves() {
    assert_signs_in(&[NEWER_REVISION], &["iss-supported", "iss-not-advertised", "authorization-server-migration"]);
}

#[test]
#[ignore = "needs the suite that tests/clients/install fetches, and unshare"]
fn sign_in_stops_where_it_must() {
    const BEFORE_REDIRECT: &str = "gave up: refused before the redirect";
    const AFTER_REDIRECT: &str = "gave up: refused after the redirect";
    const AFTER_RETRIES: &str = "gave up: signing in does not help";

    assert_all_passed(vec![
        run_sign_in_scenario("resource-mismatch", NEWER_REVISION, &[BEFORE_REDIRECT]),
        run_sign_in_scenario("metadata-issuer-mismatch", NEWER_REVISION, &[BEFORE_REDIRECT]),
        run_sign_in_scenario("iss-supported-missing", NEWER_REVISION, &[AFTER_REDIRECT]),
        run_sign_in_scenario("iss-wrong-issuer", NEWER_REVISION, &[AFTER_REDIRECT]),
        run_sign_in_scenario("iss-unexpected", NEWER_REVISION, &[AFTER_REDIRECT]),
        run_sign_in_scenario("iss-normalized", NEWER_REVISION, &[AFTER_REDIRECT]),
        run_sign_in_scenario("scope-retry-limit", OLDER_REVISION, &[AFTER_RETRIES]),
        run_sign_in_scenario("scope-retry-limit", NEWER_REVISION, &[AFTER_RETRIES]),
    ]);
}

/// Has the suite test `braid mcp --http`, with the scenarios that every revision has and then with `own_scenarios`.
///
/// The suite's other scenarios are left out, since they need a server with the suite's own tools, prompts or resources.
#[track_caller]
fn assert_http_server_passes(revision: &str, own_scenarios: &[&str]) {
    let common_scenarios = ["tools-list", "resources-list", "dns-rebinding-protection", "server-sse-multiple-streams"];
    let project = Project::with_skein();
    let mut server = Process::spawn(&mut project.braid(&["mcp", "--http", ANY_PORT, "--no-auth"]));
    let url = server.wait_for_url();

    let mut outcomes = Vec::new();
    for scenario in common_scenarios.iter().chain(own_scenarios) {
        let mut suite = project.program(in_clients_folder(".node/bin/node"));
        suite.arg(in_clients_folder("node_modules/.bin/conformance")).args(["server", "--url", &url]);
        suite.arg("--expected-failures").arg(in_clients_folder("server-baseline.yml"));
        outcomes.push(run_scenario(suite, scenario, revision, &[]));
    }
    assert_all_passed(outcomes);
}

#[test]
#[ignore = "needs the suite that tests/clients/install fetches"]
fn the_http_server_passes_at_the_older_revision() {
    assert_http_server_passes(OLDER_REVISION, &["server-initialize", "ping", "server-session-lifecycle"]);
}

#[test]
#[ignore = "needs the suite that tests/clients/install fetches"]
fn the_http_server_passes_at_the_newer_revision() {
    let scenarios = ["sep-2164-resource-not-found", "http-header-validation", "caching", "server-stateless"];
    assert_http_server_passes(NEWER_REVISION, &scenarios);
}
