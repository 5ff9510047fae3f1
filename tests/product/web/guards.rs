//! Whom `braid ui` serves, and what it keeps to itself.

use std::collections::BTreeMap;

use regex::Regex;

use super::ui::{Ui, token_in};
use crate::support::http::Response;
use crate::support::{BRAID, Project, Relay, assert_mentions};

/// A path of each kind: pages, the version that pages poll, static files, and one that does not exist.
const PATHS: [&str; 8] = ["/", "/new", "/graph", "/capabilities", "/version", "/app.js", "/app.css", "/absent"];

/// Submits the form that creates a strand titled `Made`, and returns the status.
fn try_to_create(ui: &Ui, headers: &[(&str, &str)]) -> u16 {
    ui.post("/strand/create", headers, "title=Made").status()
}

#[test]
fn nothing_is_served_without_the_token_of_this_launch() {
    let project = Project::with_skein();
    let ui = Ui::start(&project);
    let cookie = ui.log_in();
    let (cookie_name, token) = cookie.split_once('=').unwrap();
    assert!(token.len() >= 32, "{token}");
    let other_launch = Ui::start(&project);
    let other_cookie = other_launch.log_in();

    let too_short = &token[..token.len() - 1];
    let too_long = format!("{token}0");
    for wrong_token in ["", too_short, &too_long, token_in(&other_cookie)] {
        let wrong_cookie = format!("{cookie_name}={wrong_token}");
        for path in PATHS {
            assert_unauthorised(&ui.get(path, &[("Cookie", &wrong_cookie)]), path);
            assert_unauthorised(&ui.get(&format!("{path}?token={wrong_token}"), &[]), path);
            assert_unauthorised(&ui.get(path, &[]), path);
        }
        assert_eq!(try_to_create(&ui, &[("Cookie", &wrong_cookie)]), 401);
    }
    assert!(project.export().is_empty());

    // A browser sends the cookies of every port on a host, so another launch's cookie must do no harm.
    assert_eq!(ui.get("/", &[("Cookie", &format!("{other_cookie}; {cookie}"))]).status(), 200);
}

#[track_caller]
fn assert_unauthorised(response: &Response, path: &str) {
    assert_eq!(response.status(), 401, "{path}");
    assert_eq!(response.header("set-cookie"), None, "{path}");
}

#[test]
fn the_token_moves_from_the_address_to_a_protected_cookie() {
    let project = Project::with_skein();
    let ui = Ui::start(&project);

    let response = ui.get(ui.login_path(), &[]);

    assert_eq!(ui.url.host_str(), Some("127.0.0.1"));
    assert_eq!(response.status(), 303);
    assert_eq!(response.header("location"), Some("/"));
    assert_mentions(response.header("set-cookie").unwrap(), &["; HttpOnly", "; SameSite=Strict"]);
}

#[test]
fn a_foreign_host_or_origin_is_refused_even_with_the_token() {
    let project = Project::with_skein();
    let ui = Ui::start(&project);
    let cookie = ui.log_in();
    let port = ui.url.port().unwrap();
    let foreign_headers = [
        ("Host", format!("example.invalid:{port}")),
        ("Host", format!("127.0.0.1.example.invalid:{port}")),
        ("Origin", format!("http://example.invalid:{port}")),
        ("Origin", format!("{}.example.invalid", ui.origin())),
        ("Origin", "http://127.0.0.1:1".to_owned()),
        ("Origin", "null".to_owned()),
    ];

    for (name, value) in foreign_headers {
        let headers = [("Cookie", cookie.as_str()), (name, &value)];
        assert_eq!(ui.get("/", &headers).status(), 403, "{name}: {value}");
        assert_eq!(ui.get(ui.login_path(), &headers).status(), 403, "{name}: {value}");
        assert_eq!(try_to_create(&ui, &headers), 403, "{name}: {value}");
    }
    // A link carries no `Origin`, so it must not be able to write either.
    assert!(ui.get("/strand/create?title=Made", &[("Cookie", &cookie)]).status() >= 400);
    assert!(project.export().is_empty());

    // The same form works from its own origin.
    try_to_create(&ui, &[("Cookie", &cookie), ("Origin", &ui.origin())]);
    assert_eq!(project.export()[0]["title"], "Made");
}

#[test]
fn every_response_has_a_strict_content_security_policy() {
    let project = Project::with_skein();
    let ui = Ui::start(&project);
    let cookie = ui.log_in();

    for path in PATHS {
        assert_policy_is_strict(&ui.get(path, &[("Cookie", &cookie)]));
    }
    let refusal = ui.get("/", &[]);
    assert_policy_is_strict(&refusal);
}

fn assert_policy_is_strict(response: &Response) {
    let policy = response.header("content-security-policy").unwrap();
    assert_mentions(policy, &["default-src 'none'", "base-uri 'none'", "frame-ancestors 'none'", "form-action "]);

    for directive in policy.split(';') {
        // A directive is a name, and then the sources that it allows.
        for source in directive.split_whitespace().skip(1) {
            assert!(source == "'self'" || source == "'none'", "{policy}");
        }
    }
    assert_eq!(response.header("x-content-type-options"), Some("nosniff"));
}

#[test]
fn no_page_holds_the_doc_id_or_a_secret() {
    const SECRET: &str = "correct-horse-battery-staple";
    const RELAY_TOKEN: &str = "a-token-for-the-relay";
    let relay = Relay::start();
    let project = Project::empty();
    project.run(&["init", "--sync-server", &relay.url()]);
    let epic_id = project.run(&["create", "Roof", "--type", "epic"]);
    project.run(&["create", "Tiles", "--parent", &epic_id]);
    project.init_node("ada", &relay.url());
    let capability_id = share_a_tool_with_a_secret(&project, SECRET);
    let doc_id = project.doc_id();
    let ui = Ui::spawn(project.braid(&["ui", "--no-browser"]).env("BRAID_RELAY_TOKEN", RELAY_TOKEN));
    let cookie = ui.log_in();

    let pages = crawl(&ui, &cookie);

    let end_of_doc_id = &doc_id[doc_id.len() - 16..];
    for (path, text) in &pages {
        for private in [end_of_doc_id, SECRET, RELAY_TOKEN, token_in(&cookie)] {
            assert!(!text.contains(private), "{path} holds {private}");
        }
    }
    for path in [format!("/edit?id={epic_id}"), format!("/capability?id={capability_id}"), "/contacts".to_owned()] {
        assert!(pages.contains_key(&path), "the crawl missed {path}: {:?}", pages.keys());
    }

    // A doc id in a request is not echoed.
    let echo = ui.get(&format!("/?label={doc_id}"), &[("Cookie", &cookie)]).text;
    assert!(echo.contains("[redacted]"));
    assert!(!echo.contains(&doc_id));

    // A sharing form refuses it too, although it does not write to the skein.
    let form = format!("id={capability_id}&name=API_KEY&value={doc_id}");
    let refusal = ui.post("/capability/secret", &[("Cookie", &cookie), ("Origin", &ui.origin())], &form);
    assert_mentions(&refusal.text, &["doc id, which is a secret"]);
}

/// Shares a tool of braid's own MCP server, which is given `secret` as `API_KEY`. Returns the capability's id.
fn share_a_tool_with_a_secret(project: &Project, secret: &str) -> String {
    let id = project.run(&["capability", "add", "tracker", "--secret", "API_KEY", "--", BRAID, "mcp"]);
    project.run_with_stdin(&["mcp", "secret", &id, "API_KEY"], secret);
    project.run(&["mcp", "discover", &id]);
    project.run(&["mcp", "pin", &id, "braid_ready"]);
    project.run(&["share", "tools", &id, "braid_ready"]);
    id
}

/// Fetches `/version`, the front page, and all that links lead to from there. Returns each whole response by its path.
fn crawl(ui: &Ui, cookie: &str) -> BTreeMap<String, String> {
    let local_link = Regex::new(r#"(?:href|src)="(/[^"]*)""#).unwrap();
    let mut pages = BTreeMap::new();
    let mut paths_to_visit = vec!["/".to_owned(), "/version".to_owned()];

    while let Some(path) = paths_to_visit.pop() {
        if pages.contains_key(&path) {
            continue;
        }
        let response = ui.get(&path, &[("Cookie", cookie)]);
        assert_eq!(response.status(), 200, "{path}");

        for link in local_link.captures_iter(&response.text) {
            paths_to_visit.push(link[1].replace("&amp;", "&"));
        }
        pages.insert(path, response.text);
    }
    pages
}
