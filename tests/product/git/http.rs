//! git's smart HTTP, with a password: `git http-backend` behind a small server on loopback.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use super::{assert_can_share, clone_of};
use crate::support::{GitRemote, assert_mentions, incompressible_strand, stderr_of_refusal, stdout_of};

/// `writer:hunter2` and `reader:hunter2`, as HTTP's basic scheme sends them.
const WRITER: &str = "Basic d3JpdGVyOmh1bnRlcjI=";
const READER: &str = "Basic cmVhZGVyOmh1bnRlcjI=";
const MAX_REQUEST_BYTES: usize = 2 << 20;

struct HttpHost {
    port: u16,
    _runtime: Runtime,
    _remote: GitRemote,
}

impl HttpHost {
    fn start() -> Self {
        let remote = GitRemote::new();
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let port = listener.local_addr().unwrap().port();

        let routes = Router::new().fallback(answer).layer(DefaultBodyLimit::disable()).with_state(remote.path());
        runtime.spawn(axum::serve(listener, routes).into_future());
        Self { port, _runtime: runtime, _remote: remote }
    }

    /// Its URL, with `credentials` before the host's name.
    fn url(&self, credentials: &str) -> String {
        format!("http://{credentials}127.0.0.1:{}/", self.port)
    }
}

/// Checks who is asking, and then runs `git http-backend` as a CGI program.
async fn answer(
    State(repository): State<PathBuf>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let is_push = uri.to_string().contains("git-receive-pack");
    // Like GitHub, it refuses a request that has the header twice.
    match headers.get_all("authorization").iter().collect::<Vec<_>>()[..] {
        [user] if user == READER && is_push => return (StatusCode::FORBIDDEN, "reader may only read").into_response(),
        [user] if user == READER || user == WRITER => {}
        _ => return (StatusCode::UNAUTHORIZED, [("www-authenticate", "Basic realm=\"git\"")]).into_response(),
    }
    if body.len() > MAX_REQUEST_BYTES {
        return StatusCode::PAYLOAD_TOO_LARGE.into_response();
    }

    let mut backend = Command::new("git");
    backend.arg("http-backend").env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    backend.env("GIT_PROJECT_ROOT", repository).env("GIT_HTTP_EXPORT_ALL", "1").env("REMOTE_USER", "someone");
    backend.env("REQUEST_METHOD", method.as_str()).env("PATH_INFO", uri.path());
    backend.env("QUERY_STRING", uri.query().unwrap_or_default());
    for (header, variable) in [
        ("content-type", "CONTENT_TYPE"),
        ("content-encoding", "HTTP_CONTENT_ENCODING"),
        ("git-protocol", "GIT_PROTOCOL"),
    ] {
        backend.envs(headers.get(header).map(|value| (variable, value.to_str().unwrap())));
    }
    let output = assert_cmd::Command::from_std(backend).write_stdin(body).output().unwrap().stdout;

    let end_of_head = memchr::memmem::find(&output, b"\r\n\r\n").unwrap();
    let head = str::from_utf8(&output[..end_of_head]).unwrap();
    let content_type = head.lines().find_map(|line| line.strip_prefix("Content-Type: ")).unwrap();
    ([("content-type", content_type)], output[end_of_head + 4..].to_vec()).into_response()
}

#[test]
fn a_password_comes_from_a_credential_helper_or_from_the_url() {
    let host = HttpHost::start();
    let with_helper = clone_of(&host.url(""));
    fs::write(with_helper.project.home().join(".git-credentials"), host.url("writer:hunter2@")).unwrap();
    with_helper.project.git(&["config", "--global", "credential.helper", "store"]);
    let with_url = clone_of(&host.url("writer:hunter2@"));

    assert_can_share(&with_helper, &with_url);
}

/// GitHub's checkout action puts a header in the repository's settings, or in a file that those include for this folder.
#[test]
fn a_header_comes_from_a_ci_checkout_or_from_the_users_settings_and_is_sent_once() {
    let host = HttpHost::start();
    let key = format!("http.{}.extraheader", host.url(""));
    let header = format!("Authorization: {WRITER}");

    let ci_job = clone_of(&host.url(""));
    let included = ci_job.project.home().join("credentials").display().to_string();
    ci_job.project.git(&["config", "--file", &included, &key, &header]);
    let condition = format!("includeIf.gitdir:{}/.git.path", ci_job.project.folder().display());
    ci_job.project.git(&["config", &condition, &included]);

    let user = clone_of(&host.url(""));
    user.project.git(&["config", "--global", &key, &header]);

    assert_can_share(&ci_job, &user);
}

/// Some agent hosts pass on a variable that is not set as a reference to itself.
#[test]
fn a_proxy_variable_that_is_set_in_name_only_does_not_reach_git() {
    let host = HttpHost::start();
    let replica = clone_of(&host.url("writer:hunter2@"));
    replica.run(&["init"]);

    let mut sync = replica.braid(&["sync", "--server", "git+origin"]);

    assert_mentions(&stdout_of(sync.env("http_proxy", "${env:http_proxy}")), &["synced"]);
}

#[test]
fn a_password_that_is_missing_or_wrong_is_not_asked_for_or_shown() {
    let host = HttpHost::start();
    for credentials in ["", "writer:wrong-secret@", "wrong-secret@"] {
        let replica = clone_of(&host.url(credentials));
        replica.run(&["init"]);

        let error = stderr_of_refusal(&mut replica.braid(&["sync", "--server", "git+origin"]));

        assert_mentions(&error, &[&host.url(""), "credential helper"]);
        assert!(!error.contains("wrong-secret"), "{error}");
    }
}

#[test]
fn a_new_token_in_the_url_is_the_same_remote_and_sends_what_the_old_one_could_not() {
    let host = HttpHost::start();
    let writer = clone_of(&host.url("writer:hunter2@"));
    writer.run(&["init", "--sync-server", "git+origin"]);
    let reader = clone_of(&host.url("reader:hunter2@"));
    reader.run(&["init", "--join", &writer.doc_id()]);

    let warnings = reader.warnings_of(&["create", "Kept"]);
    assert_mentions(&warnings, &["unconfirmed", "reader may only read", "403", "check that you may push"]);
    assert!(!warnings.contains("hunter2"), "{warnings}");

    reader.project.git(&["remote", "set-url", "origin", &host.url("writer:hunter2@")]);
    reader.run(&["sync"]);
    writer.run(&["sync"]);
    assert_eq!(writer.titles(), ["Kept"]);
}

#[test]
fn a_push_that_is_too_large_for_the_host_is_unconfirmed_with_its_status() {
    let host = HttpHost::start();
    let replica = clone_of(&host.url("writer:hunter2@"));
    replica.run(&["init", "--sync-server", "git+origin"]);
    replica.project.write_jsonl("large.jsonl", (0..7).map(|number| incompressible_strand(number, 400_000)));

    let warnings = replica.warnings_of(&["import", "large.jsonl"]);

    assert_mentions(&warnings, &["unconfirmed", "413", "have the host take pushes"]);
    let mirrors = replica.project.home().join(".local/share/braid/git-mirrors");
    let large_files = stdout_of(replica.project.program("find").arg(mirrors).args(["-type", "f", "-size", "+1000k"]));
    assert_eq!(large_files, "", "each attempt would leave more");
    assert_eq!(replica.titles().len(), 7);
}
