//! Whom `braid ui` serves, what it keeps to itself, and how it starts and stops.

use std::collections::BTreeSet;
use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use regex::Regex;
use rustix::process::Signal;
use url::Url;

use super::{await_browser, recording_browser};
use crate::relay::rig::{Database, PATIENCE, Port, Process, Relay};
use crate::support::{BRAID, Project, assert_mentions, refusal};

const PATHS: [&str; 8] = ["/", "/new", "/graph", "/capabilities", "/version", "/app.js", "/app.css", "/absent"];

struct Ui {
    process: Process,
    url: Url,
}

struct Answer {
    status: u16,
    /// With the headers.
    text: String,
}

impl Answer {
    fn header(&self, name: &str) -> Option<&str> {
        self.text.lines().take_while(|line| !line.is_empty()).find_map(|line| line.strip_prefix(&format!("{name}: ")))
    }
}

impl Ui {
    fn start(project: &Project) -> Self {
        Self::spawn(&mut project.braid(&["ui", "--no-browser"]))
    }

    fn spawn(command: &mut Command) -> Self {
        let mut process = Process::spawn(command);
        process.await_ready(|process| process.stdout().ends_with('\n'));
        let url = process.stdout().strip_prefix("listening on ").unwrap().parse().unwrap();
        Self { process, url }
    }

    fn host(&self) -> &str {
        self.url.authority()
    }

    /// The path and query of the printed URL.
    fn entrance(&self) -> &str {
        &self.url[url::Position::BeforePath..]
    }

    /// Sends `METHOD PATH`. The headers may replace `Host`.
    fn send(&self, request: &str, headers: &[(&str, &str)], form: &str) -> Answer {
        let mut head = format!("{request} HTTP/1.0\r\nContent-Length: {}\r\n", form.len());
        let usual = [("Host", self.host()), ("Content-Type", "application/x-www-form-urlencoded")];
        let unreplaced = usual.iter().filter(|(name, _)| headers.iter().all(|(given, _)| given != name));
        for (name, value) in unreplaced.chain(headers) {
            head += &format!("{name}: {value}\r\n");
        }
        let (mut stream, mut text) = (TcpStream::connect(self.host()).unwrap(), String::new());
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(format!("{head}\r\n{form}").as_bytes()).unwrap();
        stream.read_to_string(&mut text).unwrap();
        Answer { status: text[9..12].parse().unwrap(), text }
    }

    fn get(&self, path: &str, headers: &[(&str, &str)]) -> Answer {
        self.send(&format!("GET {path}"), headers, "")
    }

    fn create(&self, headers: &[(&str, &str)]) -> u16 {
        self.send("POST /strand/create", headers, "title=Made").status
    }

    fn cookie(&self) -> String {
        self.get(self.entrance(), &[]).header("set-cookie").unwrap().split(';').next().unwrap().to_owned()
    }
}

#[test]
fn nothing_is_served_without_the_token_of_this_launch() {
    let project = Project::new();
    let (ui, other) = (Ui::start(&project), Ui::start(&project));
    let (cookie, others) = (ui.cookie(), other.cookie());
    let (name, token) = cookie.split_once('=').unwrap();
    assert!(token.len() >= 32, "{token}");
    for wrong in ["", &token[..token.len() - 1], &format!("{token}0"), others.split_once('=').unwrap().1] {
        let cookie = format!("{name}={wrong}");
        for path in PATHS {
            let answers = [ui.get(path, &[("Cookie", &cookie)]), ui.get(&format!("{path}?token={wrong}"), &[])];
            for answer in answers.into_iter().chain([ui.get(path, &[])]) {
                assert_eq!((answer.status, answer.header("set-cookie")), (401, None), "{path}");
            }
        }
        assert_eq!(ui.create(&[("Cookie", &cookie)]), 401);
    }
    assert!(project.export().is_empty());
    assert_eq!(ui.get("/", &[("Cookie", &format!("{others}; {cookie}"))]).status, 200);
}

#[test]
fn the_token_becomes_a_guarded_cookie_and_leaves_the_address() {
    let project = Project::new();
    let ui = Ui::start(&project);
    let answer = ui.get(ui.entrance(), &[]);
    assert_eq!((ui.url.host_str(), answer.status, answer.header("location")), (Some("127.0.0.1"), 303, Some("/")));
    assert_mentions(answer.header("set-cookie").unwrap(), &["; HttpOnly", "; SameSite=Strict"]);
}

#[test]
fn a_foreign_host_or_origin_is_refused_even_with_the_token() {
    let project = Project::new();
    let ui = Ui::start(&project);
    let (cookie, port) = (ui.cookie(), ui.url.port().unwrap());
    for foreign in [
        ("Host", format!("example.invalid:{port}")),
        ("Host", format!("127.0.0.1.example.invalid:{port}")),
        ("Origin", format!("http://example.invalid:{port}")),
        ("Origin", format!("http://{}.example.invalid", ui.host())),
        ("Origin", "http://127.0.0.1:1".to_owned()),
        ("Origin", "null".to_owned()),
    ] {
        let headers = [("Cookie", cookie.as_str()), (foreign.0, &foreign.1)];
        let statuses = [ui.get("/", &headers).status, ui.get(ui.entrance(), &headers).status, ui.create(&headers)];
        assert_eq!(statuses, [403; 3], "{foreign:?}");
    }
    // A link must not be able to write either.
    assert!(ui.get("/strand/create?title=Made", &[("Cookie", &cookie)]).status >= 400);
    assert!(project.export().is_empty());
    ui.create(&[("Cookie", &cookie), ("Origin", &format!("http://{}", ui.host()))]);
    assert_eq!(project.export()[0]["title"], "Made");
}

#[test]
fn every_answer_has_a_strict_content_security_policy() {
    let project = Project::new();
    let ui = Ui::start(&project);
    let cookie = ui.cookie();
    for answer in PATHS.map(|path| ui.get(path, &[("Cookie", &cookie)])).into_iter().chain([ui.get("/", &[])]) {
        let policy = answer.header("content-security-policy").unwrap();
        assert_mentions(policy, &["default-src 'none'", "base-uri 'none'", "frame-ancestors 'none'", "form-action "]);
        let mut sources = policy.split(';').flat_map(|directive| directive.split_whitespace().skip(1));
        assert!(sources.all(|source| ["'self'", "'none'"].contains(&source)), "{policy}");
        assert_eq!(answer.header("x-content-type-options"), Some("nosniff"));
    }
}

#[test]
fn no_page_holds_the_doc_id_or_a_secret() {
    const SECRET: &str = "correct-horse-battery-staple";
    const RELAY_TOKEN: &str = "a-token-for-the-relay";
    let (project, database) = (Project::empty(), Database::sqlite());
    let relay = Relay::start(&database.location(), &[]);
    project.ok(&["init", "--sync-server", &relay.url()]);
    let strand = project.ok(&["create", "Roof", "--type", "epic"]);
    project.ok(&["create", "Tiles", "--parent", &strand]);
    project.ok(&["node", "init", "--name", "ada", "--relay", &relay.url()]);
    let id = project.ok(&["capability", "add", "tracker", "--secret", "API_KEY", "--", BRAID, "mcp"]);
    let mut secret = assert_cmd::Command::from_std(project.braid(&["mcp", "secret", &id, "API_KEY"]));
    secret.write_stdin(SECRET).assert().success();
    project.ok(&["mcp", "discover", &id]);
    project.ok(&["mcp", "pin", &id, "braid_ready"]);
    project.ok(&["share", "tools", &id, "braid_ready"]);
    let doc_id = project.json(&["secret"])["doc_id"].as_str().unwrap().to_owned();

    let ui = Ui::spawn(project.braid(&["ui", "--no-browser"]).env("BRAID_RELAY_TOKEN", RELAY_TOKEN));
    let (cookie, link) = (ui.cookie(), Regex::new(r#"(?:href|src)="(/[^"]*)""#).unwrap());
    let token = cookie.split_once('=').unwrap().1;
    let (mut seen, mut waiting) = (BTreeSet::new(), vec!["/".to_owned(), "/version".to_owned()]);
    while let Some(path) = waiting.pop() {
        if seen.insert(path.clone()) {
            let Answer { status, text } = ui.get(&path, &[("Cookie", &cookie)]);
            assert_eq!(status, 200, "{path}");
            for private in [&doc_id[doc_id.len() - 16..], SECRET, RELAY_TOKEN, token] {
                assert!(!text.contains(private), "{path} holds {private}");
            }
            waiting.extend(link.captures_iter(&text).map(|found| found[1].replace("&amp;", "&")));
        }
    }
    for path in [format!("/edit?id={strand}"), format!("/capability?id={id}"), "/contacts".to_owned()] {
        assert!(seen.contains(&path), "{path} is not in {seen:?}");
    }

    // Nor is it echoed, or taken in where no skein stands guard.
    let echo = ui.get(&format!("/?label={doc_id}"), &[("Cookie", &cookie)]).text;
    assert!(echo.contains("[redacted]") && !echo.contains(&doc_id));
    let headers = [("Cookie", &*cookie), ("Origin", &*ui.url.origin().ascii_serialization())];
    let refused = ui.send("POST /capability/secret", &headers, &format!("id={id}&name=API_KEY&value={doc_id}"));
    assert_mentions(&refused.text, &["doc id, which is a secret"]);
}

#[test]
fn it_listens_where_it_is_told_and_opens_the_browser_unless_told_not_to() {
    let (project, port) = (Project::new(), Port::reserve());
    let address = port.address().to_string();
    let browser = recording_browser(&project);
    let start = |flags: &[&str]| Ui::spawn(project.braid(&["ui"]).args(flags).env("BROWSER", browser));
    let _unopened = start(&["--no-browser"]);
    let ui = start(&["--listen", &address]);
    assert_eq!(ui.host(), address);
    let opened = await_browser(&project);
    assert_eq!(opened.authority(), address);
    assert_eq!(fs::read_to_string(project.folder().join("opened")).unwrap(), format!("{opened}\n"));
    assert_mentions(&refusal(&mut project.braid(&["ui", "--no-browser", "--listen", &address])), &[&address]);
}

/// Starts `braid ui`, and returns it with the URL that was on its browser's command line.
fn start_with_browser(project: &Project) -> (Ui, Url) {
    let ui = Ui::spawn(project.braid(&["ui"]).env("BROWSER", recording_browser(project)));
    (ui, await_browser(project))
}

#[test]
fn the_browsers_command_line_has_no_token_and_works_once() {
    let project = Project::new();
    let (ui, opened) = start_with_browser(&project);
    let cookie = ui.cookie();
    let token = cookie.split_once('=').unwrap().1;
    assert!(!opened.as_str().contains(token), "{opened}");

    let entrance = &opened[url::Position::BeforePath..];
    assert_eq!(ui.get(&format!("{entrance}0"), &[]).status, 401);
    let first = ui.get(entrance, &[]);
    assert_eq!((first.status, first.header("location")), (303, Some("/")));
    assert_mentions(first.header("set-cookie").unwrap(), &[&cookie]);
    let second = ui.get(entrance, &[]);
    assert_eq!((second.status, second.header("set-cookie")), (401, None));
    assert_eq!(ui.get(ui.entrance(), &[]).status, 303, "the printed URL still works");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root and curl"]
fn another_user_who_reads_the_browsers_command_line_is_not_let_in() {
    use std::os::unix::process::CommandExt;

    const NOBODY: u32 = 65534;
    let project = Project::new();
    let (ui, opened) = start_with_browser(&project);
    let status_for_nobody = |url: &Url| {
        let mut curl = project.program("curl");
        curl.args(["--silent", "--output", "/dev/null", "--write-out", "%{http_code}", url.as_str()]);
        String::from_utf8(curl.current_dir("/").uid(NOBODY).gid(NOBODY).output().unwrap().stdout).unwrap()
    };
    assert_eq!(status_for_nobody(&opened), "401");
    assert_eq!(ui.get(&opened[url::Position::BeforePath..], &[]).status, 303, "the owner's browser comes second");
    // The owner may hand the printed URL to anyone.
    assert_eq!(status_for_nobody(&ui.url), "303");
}

#[test]
fn a_sharing_forms_warnings_reach_the_page_with_or_without_the_script() {
    let project = Project::new();
    let closed = Port::reserve();
    project.ok(&["node", "init", "--name", "ada", "--relay", &format!("ws://{}", closed.address())]);
    let id = project.ok(&["capability", "add", "tracker", "--", BRAID, "mcp"]);
    project.ok(&["mcp", "discover", &id]);
    project.ok(&["mcp", "pin", &id, "braid_ready"]);
    project.ok(&["share", "tools", &id, "braid_ready", "braid_close"]);
    let ui = Ui::start(&project);
    let cookie = ui.cookie();
    let withdraw =
        |accept| ui.send("POST /capability/withdraw", &[("Cookie", &cookie), ("Accept", accept)], &format!("id={id}"));
    let warnings = ["still on offer from the same server: braid_close", "working offline"];

    assert_mentions(&withdraw("application/json").text, &warnings);
    assert_eq!(withdraw("text/html").status, 303);
    assert_mentions(&ui.get("/capabilities", &[("Cookie", &cookie)]).text, &warnings);
    assert!(!ui.get("/capabilities", &[("Cookie", &cookie)]).text.contains(warnings[0]), "they are shown once");
}

#[test]
fn it_needs_a_skein_or_a_node() {
    assert_mentions(&refusal(&mut Project::empty().braid(&["ui", "--no-browser"])), &["braid init"]);
}

#[test]
fn a_signal_ends_it_cleanly_while_a_connection_is_open() {
    let project = Project::new();
    for signal in [Signal::TERM, Signal::INT] {
        let mut ui = Ui::start(&project);
        let mut unfinished = TcpStream::connect(ui.host()).unwrap();
        unfinished.write_all(b"GET / HT").unwrap();
        assert_eq!(ui.get("/", &[]).status, 401);
        assert_eq!((ui.process.stop(signal).code(), ui.process.stderr()), (Some(0), String::new()));
    }
}

#[test]
fn a_warning_reaches_the_page_whether_a_change_or_a_query_gave_it() {
    let project = Project::new();
    let blocker = project.ok(&["create", "Dig"]);
    let blocked = project.ok(&["create", "Sow", "--blocked-by", &blocker]);
    project.ok(&["claim", &blocker]);
    assert!(
        project.braid(&["claim", &blocker, "--steal"]).env("BRAID_AUTHOR", "zoe").output().unwrap().status.success()
    );
    let ui = Ui::start(&project);
    let cookie = ui.cookie();

    let headers = [("Cookie", cookie.as_str()), ("Accept", "application/json")];
    assert_mentions(&ui.send("POST /strand/close", &headers, &format!("id={blocked}")).text, &["still blocked by"]);
    assert_mentions(&ui.get(&format!("/history?id={blocker}"), &[("Cookie", &cookie)]).text, &["was lost to zoe"]);
}

#[test]
fn the_edit_form_removes_a_label_that_holds_a_comma() {
    let project = Project::new();
    let id = project.ok(&["create", "Dig", "-l", "a,b", "-l", "ui"]);
    let ui = Ui::start(&project);
    ui.send("POST /strand/update", &[("Cookie", &ui.cookie())], &format!("id={id}&was_labels=a,b,+ui&labels=ui"));
    assert_eq!(project.json(&["show", &id])["labels"], serde_json::json!(["ui"]));
}
