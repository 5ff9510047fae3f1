//! The web door: pages for people, on a skein, a node, or both.
//!
//! A [`Page`] reads and an action writes, each by calling the operations that the command line calls.
//! They are plain functions of a [`Form`]. `assets/app.js` keeps an open page current.

mod form;
mod frame;
mod guard;
mod parts;
mod sharing;
mod tracker;

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Router, middleware};
use braid_base::error::{FailureKind, Result, UserError};
use braid_core::DocId;
use braid_core::doc_id::redact_lookalikes;
use braid_log::WarningSink;
use braid_share::{Mailer, Node};
use braid_system::{environment, http};
use braid_tracker::ops::Session;
use braid_tracker::sync::ConnectionStatus;
use maud::{Markup, html};
use parking_lot::Mutex;
use serde_json::json;

use form::Form;
use guard::Pass;
pub use guard::SignInUrls;

/// Every prose field at its limit, twice, with each byte escaped.
const LARGEST_FORM: usize = 32 << 20;

pub struct WebServer {
    session: Option<Mutex<Session>>,
    doc_id: Option<DocId>,
    /// Opened when first there is a node.
    post: Mutex<Option<Arc<Mailer>>>,
    /// Where a command that is connected here will run.
    folder: PathBuf,
    /// For each capability with a sign-in under way, where to go; or why the last one failed.
    logins: Arc<Mutex<BTreeMap<String, Result<String, String>>>>,
    /// The warnings of a form that was sent without the script. The next page shows them.
    unshown_warnings: Mutex<Vec<String>>,
    report: WarningSink,
}

struct Page {
    title: String,
    /// The path of the tab that it is under.
    tab: &'static str,
    body: Markup,
}

/// What an action did.
struct Done {
    /// Where to go next, if not back to the page that it came from.
    next: Option<String>,
    said: String,
    warnings: Vec<String>,
}

impl Done {
    fn new(said: impl Into<String>) -> Self {
        Self { next: None, said: said.into(), warnings: Vec::new() }
    }

    fn then(self, next: String) -> Self {
        Self { next: Some(next), ..self }
    }
}

impl WebServer {
    pub fn new(session: Option<Session>, folder: PathBuf, report: WarningSink) -> Self {
        Self {
            doc_id: session.as_ref().map(|session| session.config.doc_id.value.clone()),
            session: session.map(Mutex::new),
            post: Mutex::default(),
            folder,
            logins: Arc::default(),
            unshown_warnings: Mutex::default(),
            report,
        }
    }

    /// Serves until SIGTERM or Ctrl-C. `bound` is given the URLs that let a browser in.
    pub fn serve(self, listen: &str, bound: impl FnOnce(SignInUrls) -> Result<()>) -> Result<()> {
        let runtime = braid_system::runtime::single_threaded()?;
        let outcome = runtime.block_on(async {
            let listener = http::bind(listen).await?;
            let report = self.report.clone();
            let pass = Arc::new(Pass::new(listener.local_addr()?));
            let stopping = braid_system::runtime::stop_token()?;
            if !listener.local_addr()?.ip().is_loopback() {
                report("this address is not loopback, and the pages and their token travel unencrypted".to_owned());
            }
            bound(pass.entrances())?;
            let routes =
                Router::new().fallback(answer).with_state(Arc::new(self)).layer(DefaultBodyLimit::max(LARGEST_FORM));
            let routes = routes.layer(middleware::from_fn_with_state(pass, guard::admit));
            stopping.run_until_cancelled(http::accept(listener, routes, Duration::from_secs(60))).await;
            Ok(())
        });
        runtime.shutdown_timeout(Duration::from_secs(2));
        outcome
    }

    fn session(&self) -> Result<parking_lot::MutexGuard<'_, Session>> {
        let none =
            || UserError::not_found("there is no skein here").hint("run `braid init`, then start `braid ui` again");
        Ok(self.session.as_ref().ok_or_else(none)?.lock())
    }

    fn post(&self) -> Result<Arc<Mailer>> {
        let mut known = self.post.lock();
        let post = match &*known {
            Some(post) => post,
            None => known.insert(Mailer::new(Node::open(&environment::node_folder()?)?, self.report.clone())?.into()),
        };
        Ok(post.clone())
    }

    /// The node, with its letters kept moving.
    fn node(&self) -> Result<Node> {
        let post = self.post()?;
        post.start_delivery()?;
        Ok(post.node.clone())
    }

    /// Differs whenever any page might, and each minute for the times that they tell.
    fn version(&self) -> String {
        let skein = |session: &Mutex<Session>| {
            let read = session.lock().read(|view| {
                Ok((view.store.version(view.now)?, ConnectionStatus::of(view.sync_handle, view.store)?.to_string()))
            });
            read.map_err(|error| error.message)
        };
        let node = self.node().ok().map(|node| (node.store_version().ok(), node.is_running()));
        let (mut hasher, logins) = (DefaultHasher::new(), self.logins.lock().clone());
        (self.session.as_ref().map(skein), node, logins, braid_system::clock::now().as_mins()).hash(&mut hasher);
        format!("{:x}", hasher.finish())
    }

    fn show(&self, path: &str, form: &Form) -> Response {
        let (kind, text) = match path {
            "/app.css" => ("text/css", include_str!("assets/app.css").to_owned()),
            "/app.js" => ("text/javascript", include_str!("assets/app.js").to_owned()),
            "/icon.svg" => ("image/svg+xml", include_str!("assets/icon.svg").to_owned()),
            "/version" => ("text/plain", self.version()),
            "/" if self.session.is_none() => return Redirect::to("/capabilities").into_response(),
            _ => {
                // Taken first, so that a change while the page is being made is not missed.
                let version = self.version();
                let page = tracker::page(self, path, form).or_else(|| sharing::page(self, path, form));
                return match page.unwrap_or_else(|| Err(UserError::not_found("there is no such page"))) {
                    Ok(page) => self.reply(
                        StatusCode::OK,
                        "text/html",
                        frame::around(self, &self.with_warnings(page), &version),
                    ),
                    Err(error) => self.failure(&error, &version),
                };
            }
        };
        self.reply(StatusCode::OK, kind, text)
    }

    fn with_warnings(&self, page: Page) -> Page {
        let warnings = std::mem::take(&mut *self.unshown_warnings.lock());
        let body = html! {
            @for warning in &warnings { p.note role="alert" { (warning) } }
            (page.body)
        };
        Page { body, ..page }
    }

    fn act(&self, path: &str, form: &Form, headers: &HeaderMap) -> Response {
        let act = || match path.strip_prefix("/strand/") {
            Some(action) => tracker::act(self, action, form),
            None => sharing::act(self, path, form),
        };
        let outcome = self
            .doc_id
            .iter()
            .try_for_each(|doc_id| form.values().try_for_each(|value| doc_id.check_absent_from(value)))
            .and_then(|()| act());
        let wants_json = headers.get(header::ACCEPT).is_some_and(|accept| accept == "application/json");
        match (outcome, wants_json) {
            (Ok(Done { next, said, warnings }), true) => self.reply(
                StatusCode::OK,
                "application/json",
                json!({"next": next, "said": said, "warnings": warnings}).to_string(),
            ),
            (Ok(done), false) => {
                *self.unshown_warnings.lock() = done.warnings;
                let referer = headers.get(header::REFERER).and_then(|referer| Uri::try_from(referer.as_bytes()).ok());
                let back = referer.and_then(|referer| Some(referer.path_and_query()?.to_string()));
                Redirect::to(guard::local(done.next.or(back).as_deref().unwrap_or("/"))).into_response()
            }
            (Err(error), true) => {
                let [message, hint, detail] = told(&error);
                self.reply(
                    status_of(&error),
                    "application/json",
                    json!({"error": message, "hint": hint, "detail": detail}).to_string(),
                )
            }
            (Err(error), false) => self.failure(&error, ""),
        }
    }

    fn failure(&self, error: &UserError, version: &str) -> Response {
        self.reply(status_of(error), "text/html", frame::around(self, &frame::failure(told(error)), version))
    }

    /// Every body leaves through here.
    fn reply(&self, status: StatusCode, kind: &str, text: String) -> Response {
        let text = self.doc_id.as_ref().map_or(text.clone(), |doc_id| doc_id.redact(&text).into_owned());
        (status, [(header::CONTENT_TYPE, format!("{kind}; charset=utf-8"))], text).into_response()
    }
}

async fn answer(
    State(ui): State<Arc<WebServer>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let work = tokio::task::spawn_blocking(move || match method {
        Method::GET | Method::HEAD => ui.show(uri.path(), &Form::parse(uri.query().unwrap_or_default().as_bytes())),
        Method::POST => ui.act(uri.path(), &Form::parse(&body), &headers),
        _ => StatusCode::METHOD_NOT_ALLOWED.into_response(),
    });
    work.await.unwrap_or_else(|_| (StatusCode::INTERNAL_SERVER_ERROR, "braid failed on this request\n").into_response())
}

fn told(error: &UserError) -> [String; 3] {
    let [hint, detail] = [&error.hint, &error.detail].map(|text| text.clone().unwrap_or_default());
    [redact_lookalikes(&error.message).into_owned(), hint, detail]
}

fn status_of(error: &UserError) -> StatusCode {
    match error.kind {
        FailureKind::Refused => StatusCode::UNPROCESSABLE_ENTITY,
        FailureKind::NotFound => StatusCode::NOT_FOUND,
        FailureKind::Store | FailureKind::ClosedPipe => StatusCode::INTERNAL_SERVER_ERROR,
    }
}
