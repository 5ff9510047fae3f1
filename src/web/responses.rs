//! Turns pages, the outcomes of actions, and errors into HTTP responses.
//!
//! Every body is made by [`redacted_response`], which takes the doc id out of it.

use std::mem;

use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use braid_base::error::{FailureKind, Result, UserError};
use braid_core::doc_id::redact_lookalikes;
use maud::html;
use serde_json::json;

use super::action::{AGREEMENT_FIELD, Answer, Question};
use super::fields::Fields;
use super::frame;
use super::guard::redirect_within_site;
use super::markup::{hidden_input, one_line};
use super::page::Page;
use super::server::WebServer;

/// The version of a page that the script must not reload, because it answers a POST.
const NO_VERSION: &str = "";

/// The field of a question's form that has the page which the first form was on.
const RETURN_FIELD: &str = "return_to";

/// A form as it arrived.
pub(super) struct PostedForm<'a> {
    pub path: &'a str,
    pub headers: &'a HeaderMap,
    pub fields: &'a Fields,
}

/// A response with a body of text, from which the doc id has been taken out.
pub(super) fn redacted_response(server: &WebServer, status: StatusCode, media_type: &str, text: &str) -> Response {
    let body = match &server.doc_id {
        Some(doc_id) => doc_id.redact(text).into_owned(),
        None => text.to_owned(),
    };
    let content_type = format!("{media_type}; charset=utf-8");
    (status, [(header::CONTENT_TYPE, content_type)], body).into_response()
}

/// The response to a GET: the page, under any notes that the last form left for it, or else an error page.
pub(super) fn page_response(server: &WebServer, result: Result<Page>, version: &str) -> Response {
    let page = match result {
        Ok(page) => page,
        Err(error) => return error_page_response(server, &error, version),
    };

    let unshown = mem::take(&mut *server.unshown_notes.lock());
    let notes = html! {
        @for note in &unshown { p.note role="alert" { (one_line(note)) } }
    };
    html_response(server, StatusCode::OK, &page.with_notes(notes), version)
}

/// The response to a POST. It is JSON if the page's script sent the form. A browser with no script gets an error page,
/// a page with the question, or a redirect to a page that will show the action's message.
pub(super) fn action_response(server: &WebServer, result: Result<Answer>, form: &PostedForm<'_>) -> Response {
    let wants_json = form.headers.get(header::ACCEPT).is_some_and(|accept| accept == "application/json");
    if wants_json {
        return json_response(server, result);
    }

    let form_page = form.fields.non_blank(RETURN_FIELD).or_else(|| referring_page(form.headers));
    let form_page = form_page.as_deref().unwrap_or("/");
    match result {
        Ok(Answer::Done(outcome)) => {
            *server.unshown_notes.lock() = [vec![outcome.message], outcome.warnings].concat();
            redirect_within_site(outcome.next_page.as_deref().unwrap_or(form_page)).into_response()
        }
        Ok(Answer::Ask(question)) => {
            html_response(server, StatusCode::CONFLICT, &question_page(&question, form, form_page), NO_VERSION)
        }
        Err(error) => error_page_response(server, &error, NO_VERSION),
    }
}

/// A page whose button sends the same form again, with the agreement to the question.
fn question_page(question: &Question, form: &PostedForm<'_>, form_page: &str) -> Page {
    let agreed_fields = form.fields.with(AGREEMENT_FIELD, &question.token).with(RETURN_FIELD, form_page);
    let body = html! {
        h1 { "Go ahead?" }
        form.fields.panel.narrow method="post" action=(form.path) {
            p { (question.text) }
            @for (name, value) in agreed_fields.pairs() { (hidden_input(name, value)) }
            div.actions { button.danger { "Go ahead" } }
            p.quiet { "Nothing has been changed yet. Go back to leave it so." }
        }
    };
    Page { title: "Go ahead?".to_owned(), tab: None, is_wide: false, body }
}

/// The path and query of the page that a form was sent from.
fn referring_page(headers: &HeaderMap) -> Option<String> {
    let referer = headers.get(header::REFERER)?;
    let url = Uri::try_from(referer.as_bytes()).ok()?;
    Some(url.path_and_query()?.to_string())
}

/// The response to a form that the script sent. `assets/messages.js` describes this JSON as its type `Reply`.
fn json_response(server: &WebServer, result: Result<Answer>) -> Response {
    let (status, reply) = match result {
        Ok(Answer::Ask(Question { text, token })) => {
            (StatusCode::CONFLICT, json!({ "question": text, "token": token }))
        }
        Ok(Answer::Done(outcome)) => {
            let reply = json!({ "next": outcome.next_page, "said": outcome.message, "warnings": outcome.warnings });
            (StatusCode::OK, reply)
        }
        Err(error) => {
            let ErrorText { message, hint, detail } = ErrorText::of(&error);
            (status_of(&error), json!({ "error": message, "hint": hint, "detail": detail }))
        }
    };
    redacted_response(server, status, "application/json", &reply.to_string())
}

fn error_page_response(server: &WebServer, error: &UserError, version: &str) -> Response {
    let ErrorText { message, hint, detail } = ErrorText::of(error);
    let body = html! {
        div.empty {
            h1 { "That did not work" }
            p { (message) }
            p { (hint) }
        }
        @if !detail.is_empty() { pre { (detail) } }
    };
    let page = Page { title: "Error".to_owned(), tab: None, is_wide: false, body };
    html_response(server, status_of(error), &page, version)
}

fn html_response(server: &WebServer, status: StatusCode, page: &Page, version: &str) -> Response {
    let document = frame::document(server, page, version).into_string();
    redacted_response(server, status, "text/html", &document)
}

/// The parts of an error as they are shown. A part that the error lacks is empty.
struct ErrorText {
    message: String,
    hint: String,
    detail: String,
}

impl ErrorText {
    fn of(error: &UserError) -> Self {
        Self {
            // The message may quote what the person typed, so whatever looks like a doc id is taken out.
            message: redact_lookalikes(&error.message).into_owned(),
            hint: error.hint.clone().unwrap_or_default(),
            detail: error.detail.clone().unwrap_or_default(),
        }
    }
}

fn status_of(error: &UserError) -> StatusCode {
    match error.kind {
        FailureKind::Refused => StatusCode::UNPROCESSABLE_ENTITY,
        FailureKind::NotFound => StatusCode::NOT_FOUND,
        FailureKind::Store | FailureKind::ClosedPipe => StatusCode::INTERNAL_SERVER_ERROR,
    }
}
