//! How `braid ui` starts, opens a browser, and stops.

use std::io::Write;
use std::net::TcpStream;

use rustix::process::Signal;
use url::Url;

use super::fake_browser;
use super::ui::{Ui, path_and_query, token_in};
use crate::support::{Project, ReservedPort, assert_mentions, stderr_of_refusal};

/// Starts `braid ui`, and returns it with the URL that was on its browser's command line.
fn start_with_browser(project: &Project) -> (Ui, Url) {
    let ui = Ui::spawn(project.braid(&["ui"]).env("BROWSER", fake_browser::install(project)));
    (ui, fake_browser::wait_for_url(project))
}

#[test]
fn it_listens_where_it_is_told_and_opens_the_browser_unless_told_not_to() {
    let project = Project::with_skein();
    let browser = fake_browser::install(&project);
    let port = ReservedPort::new();
    let address = port.address().to_string();

    let _with_no_browser = Ui::spawn(project.braid(&["ui", "--no-browser"]).env("BROWSER", browser));
    let ui = Ui::spawn(project.braid(&["ui", "--listen", &address]).env("BROWSER", browser));

    assert_eq!(ui.address(), address);
    let opened = fake_browser::wait_for_url(&project);
    assert_eq!(opened.authority(), address);
    assert_eq!(fake_browser::opened_urls(&project), format!("{opened}\n"), "only one launch opens the browser");

    // The address is now in use.
    let message = stderr_of_refusal(&mut project.braid(&["ui", "--no-browser", "--listen", &address]));
    assert_mentions(&message, &[&address]);
}

/// Any user of the machine can read a command line, so the browser is given a URL with a code that works only once.
#[test]
fn the_browsers_command_line_has_no_token_and_works_once() {
    let project = Project::with_skein();
    let (ui, opened) = start_with_browser(&project);
    let cookie = ui.log_in();
    assert!(!opened.as_str().contains(token_in(&cookie)), "{opened}");
    let one_time_path = path_and_query(&opened);

    let wrong_code = ui.get(&format!("{one_time_path}0"), &[]);
    assert_eq!(wrong_code.status(), 401);

    let first_visit = ui.get(one_time_path, &[]);
    assert_eq!(first_visit.status(), 303);
    assert_eq!(first_visit.header("location"), Some("/"));
    assert_mentions(first_visit.header("set-cookie").unwrap(), &[&cookie]);

    let second_visit = ui.get(one_time_path, &[]);
    assert_eq!(second_visit.status(), 401);
    assert_eq!(second_visit.header("set-cookie"), None);

    assert_eq!(ui.get(ui.login_path(), &[]).status(), 303, "the printed URL still works");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root and curl"]
fn another_user_who_reads_the_browsers_command_line_is_not_let_in() {
    use std::os::unix::process::CommandExt;

    const NOBODY: u32 = 65534;
    let project = Project::with_skein();
    let (ui, opened) = start_with_browser(&project);
    let status_for_another_user = |url: &Url| {
        let mut curl = project.program("curl");
        curl.args(["--silent", "--output", "/dev/null", "--write-out", "%{http_code}", url.as_str()]);
        let output = curl.current_dir("/").uid(NOBODY).gid(NOBODY).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };

    assert_eq!(status_for_another_user(&opened), "401");
    assert_eq!(ui.get(path_and_query(&opened), &[]).status(), 303, "the owner's browser still gets in");
    // The owner may hand the printed URL to anyone.
    assert_eq!(status_for_another_user(&ui.url), "303");
}

#[test]
fn a_signal_ends_it_cleanly_while_a_connection_is_open() {
    let project = Project::with_skein();
    for signal in [Signal::TERM, Signal::INT] {
        let mut ui = Ui::start(&project);
        let mut unfinished_request = TcpStream::connect(ui.address()).unwrap();
        unfinished_request.write_all(b"GET / HT").unwrap();
        // Once this later request is answered, the server must have accepted the unfinished one too.
        assert_eq!(ui.get("/", &[]).status(), 401);

        let status = ui.process.stop(signal);

        assert_eq!(status.code(), Some(0));
        assert_eq!(ui.process.stderr(), "");
    }
}
