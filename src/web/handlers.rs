//! Turns the functions behind pages and actions into axum's handlers.
//!
//! [`page`] and [`action`] do what every GET and every POST needs. The others build on them, to give a function the
//! skein or the node that it works with.

use std::sync::Arc;

use axum::extract::{Form, Query, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use braid_base::advice::word_for_pages;
use braid_base::error::{FailureKind, Result};
use braid_tracker::ops::{Edit, Saved, Session, SyncStatus, View};
use maud::html;

use super::action::{ActionOutcome, Answer, Question};
use super::fields::Fields;
use super::markup::one_line;
use super::page::Page;
use super::responses::{PostedForm, action_response, page_response, redacted_response};
use super::server::WebServer;
use super::sharing;
use super::tracker::questions::apply_or_ask;
use super::tracker::survey::Survey;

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

/// Serves a POST by giving its form to `run`, unless the form holds the doc id or has been acted on already.
pub(super) fn action(run: impl Fn(&WebServer, &Fields) -> Result<Answer> + Copy + Send + Sync + 'static) -> Route {
    post(move |State(server): State<Arc<WebServer>>, uri: Uri, headers: HeaderMap, Form(form): Form<Fields>| {
        run_blocking(move || {
            let result = match check_doc_id_absent(&server, &form) {
                Ok(()) => server.submissions.run_once(&form, |form| run(&server, form)),
                Err(error) => Err(error),
            };
            action_response(&server, result, &PostedForm { path: uri.path(), headers: &headers, fields: &form })
        })
    })
}

/// Fails if any field of the form holds the skein's doc id, a secret that must not be stored or sent to anyone.
fn check_doc_id_absent(server: &WebServer, form: &Fields) -> Result<()> {
    if let Some(doc_id) = &server.doc_id {
        for (_, value) in form.pairs() {
            doc_id.check_absent_from(value)?;
        }
    }
    Ok(())
}

/// Serves a page that is made in one read of the skein.
pub(super) fn skein_page(render: fn(&View<'_>, &Fields) -> Result<Page>) -> Route {
    page(move |server, query| render_in_one_read(server, |view| render(view, query)))
}

/// As [`skein_page`], for a page that also needs the [`Survey`] of the whole skein.
pub(super) fn survey_page(render: fn(&View<'_>, &Survey, &Fields) -> Result<Page>) -> Route {
    page(move |server, query| render_in_one_read(server, |view| render(view, &*server.survey.get(view)?, query)))
}

/// Makes a page from the skein, and puts any warnings of that read above it.
fn render_in_one_read(server: &WebServer, render: impl FnOnce(&View<'_>) -> Result<Page>) -> Result<Page> {
    let rendered = server.with_session(|session| session.read_with_warnings(render))?;
    let notes = html! {
        @for warning in &rendered.warnings { p.note { (one_line(warning)) } }
    };
    Ok(rendered.result.with_notes(notes))
}

/// Serves an action that is one transaction on the skein. It waits for the relay to confirm the change.
pub(super) fn skein_action(apply: fn(&mut Edit<'_, '_>, &Fields) -> Result<ActionOutcome>) -> Route {
    session_action(move |session, form| session.edit(|edit| apply_or_ask(edit, form, apply))?.confirm())
}

/// Serves an action that writes to the skein in its own way.
pub(super) fn session_action(
    run: impl Fn(&mut Session, &Fields) -> Result<Saved<Answer>> + Copy + Send + Sync + 'static,
) -> Route {
    action(move |server, form| {
        let Saved { result: mut answer, sync, warnings } = server.with_session(|session| run(session, form))?;
        if let Answer::Done(outcome) = &mut answer {
            outcome.warnings.extend(warnings);
            if sync == SyncStatus::Offline && server.read(|view| Ok(view.has_sync_server()))? {
                outcome.warnings.push("Offline: it is saved here, and will be sent later".to_owned());
            }
        }
        Ok(answer)
    })
}

/// Serves a page about this machine's node. Until there is a node, the form that makes one is shown in its place.
pub(super) fn node_page(render: fn(&WebServer, &Fields) -> Result<Page>) -> Route {
    page(move |server, query| match server.mailer() {
        Ok(_) => render(server, query),
        Err(error) if error.kind == FailureKind::NotFound => Ok(sharing::welcome::page(server)),
        Err(error) => Err(error),
    })
}

/// Serves an action on this machine's node, and then sends to other nodes the messages that the action has queued.
pub(super) fn node_action(run: fn(&WebServer, &Fields) -> Result<ActionOutcome>) -> Route {
    asking_node_action(|_server, _form| Ok(None), run)
}

/// As [`node_action`], but it does nothing for as long as `ask` has a question for the person.
pub(super) fn asking_node_action(
    ask: fn(&WebServer, &Fields) -> Result<Option<Question>>,
    run: fn(&WebServer, &Fields) -> Result<ActionOutcome>,
) -> Route {
    action(move |server, form| {
        if let Some(question) = ask(server, form)? {
            return Ok(Answer::Ask(question));
        }
        let mut outcome = run(server, form)?;
        let mailer = server.mailer()?;
        let delivery_warnings = mailer.send_and_receive()?;
        if !delivery_warnings.is_empty() && mailer.has_unsent_messages()? {
            outcome.message = outcome.message_if_undelivered.take().unwrap_or(outcome.message);
        }
        outcome.warnings.extend(delivery_warnings);
        Ok(Answer::Done(outcome))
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
    let task = tokio::task::spawn_blocking(|| {
        word_for_pages();
        respond()
    });
    match task.await {
        Ok(response) => response,
        Err(_panic) => (StatusCode::INTERNAL_SERVER_ERROR, "braid failed on this request\n").into_response(),
    }
}
