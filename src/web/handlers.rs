//! Turns the functions behind pages and actions into axum's handlers.
//!
//! [`page`] and [`action`] do what every GET and every POST needs. The others build on them, to give a function the
//! skein or the node that it works with.

use std::sync::Arc;

use axum::extract::{Form, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use braid_base::error::{FailureKind, Result};
use braid_tracker::ops::{Edit, SyncStatus, View};
use maud::html;

use super::action::ActionOutcome;
use super::fields::Fields;
use super::markup::one_line;
use super::page::Page;
use super::responses::{action_response, page_response, redacted_response};
use super::server::WebServer;
use super::sharing;

/// The handlers of one path.
type Route = MethodRouter<Arc<WebServer>>;

/// Serves a GET with the page that `render` makes from the URL's query.
pub(super) fn page(render: impl Fn(&WebServer, &Fields) -> Result<Page> + Copy + Send + Sync + 'static) -> Route {
    get(move |State(server): State<Arc<WebServer>>, Query(query): Query<Fields>| {
        run_blocking(move || {
            // The version is taken first, so that a change while the page is being made is not missed.
            let version = server.version();
            let result = render(&server, &query);
            page_response(&server, result, &version)
        })
    })
}

/// Serves a POST by giving its form to `run`, unless the form holds the doc id.
pub(super) fn action(
    run: impl Fn(&WebServer, &Fields) -> Result<ActionOutcome> + Copy + Send + Sync + 'static,
) -> Route {
    post(move |State(server): State<Arc<WebServer>>, headers: HeaderMap, Form(form): Form<Fields>| {
        run_blocking(move || {
            let result = match check_doc_id_absent(&server, &form) {
                Ok(()) => run(&server, &form),
                Err(error) => Err(error),
            };
            action_response(&server, result, &headers)
        })
    })
}

/// Fails if any field of the form holds the skein's doc id, a secret that must not be stored or sent to anyone.
fn check_doc_id_absent(server: &WebServer, form: &Fields) -> Result<()> {
    if let Some(doc_id) = &server.doc_id {
        for value in form.values() {
            doc_id.check_absent_from(value)?;
        }
    }
    Ok(())
}

/// Serves a page that is made in one read of the skein. Any warnings of that read go above it.
pub(super) fn skein_page(render: fn(&View<'_>, &Fields) -> Result<Page>) -> Route {
    page(move |server, query| {
        let rendered = server.session()?.read_with_warnings(|view| render(view, query))?;
        let notes = html! {
            @for warning in &rendered.warnings { p.note role="status" { (one_line(warning)) } }
        };
        Ok(rendered.result.with_notes(notes))
    })
}

/// Serves an action that is one transaction on the skein. It waits for the relay to confirm the change.
pub(super) fn skein_action(apply: fn(&mut Edit<'_, '_>, &Fields) -> Result<ActionOutcome>) -> Route {
    action(move |server, form| {
        // The action opens a session of its own. A write may have to wait for another process, and if it held the
        // shared session meanwhile, no page could load.
        let mut session = server.session()?.opener().open()?;
        let saved = session.edit(|edit| apply(edit, form))?.confirm()?;

        let mut outcome = saved.result;
        outcome.warnings.extend(saved.warnings);
        let has_sync_server = session.read(|view| Ok(view.has_sync_server()))?;
        if has_sync_server && saved.sync == SyncStatus::Offline {
            outcome.warnings.push("Offline: it is saved here, and will be sent later".to_owned());
        }
        Ok(outcome)
    })
}

/// Serves a page about this machine's node. Until there is a node, the form that makes one is shown in its place.
pub(super) fn node_page(render: fn(&WebServer, &Fields) -> Result<Page>) -> Route {
    page(move |server, query| match server.mailer() {
        Ok(_) => render(server, query),
        Err(error) if error.kind == FailureKind::NotFound => Ok(sharing::welcome::page()),
        Err(error) => Err(error),
    })
}

/// Serves an action on this machine's node, and then sends to other nodes the messages that the action has queued.
pub(super) fn node_action(run: fn(&WebServer, &Fields) -> Result<ActionOutcome>) -> Route {
    action(move |server, form| {
        let mut outcome = run(server, form)?;
        let delivery_warnings = server.mailer()?.send_and_receive()?;
        outcome.warnings.extend(delivery_warnings);
        Ok(outcome)
    })
}

/// Serves a file that is built into the binary.
pub(super) fn asset(media_type: &'static str, text: &'static str) -> Route {
    get(move |State(server): State<Arc<WebServer>>| async move {
        redacted_response(&server, StatusCode::OK, media_type, text)
    })
}

/// Answers the script's poll for [`WebServer::version`].
pub(super) async fn version(State(server): State<Arc<WebServer>>) -> Response {
    run_blocking(move || redacted_response(&server, StatusCode::OK, "text/plain", &server.version())).await
}

/// Makes a response on a blocking thread, since the stores block. A panic ends only its own request.
async fn run_blocking(respond: impl FnOnce() -> Response + Send + 'static) -> Response {
    match tokio::task::spawn_blocking(respond).await {
        Ok(response) => response,
        Err(_panic) => (StatusCode::INTERNAL_SERVER_ERROR, "braid failed on this request\n").into_response(),
    }
}
