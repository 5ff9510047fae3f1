//! Every path that the server answers, with the page or action behind it.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Request};
use axum::http::{HeaderValue, header};
use axum::response::Redirect;
use axum::routing::get;
use axum::{Router, middleware};
use braid_base::error::UserError;

use super::handlers::{
    self, action, asking_node_action, asset, node_action, node_page, page, session_action, skein_action, skein_page,
    survey_page,
};
use super::server::WebServer;
use super::{sharing, tracker};

/// Enough for every prose field at its limit, sent twice (as it was and as it is), with each byte escaped.
const MAX_FORM_BYTES: usize = 32 << 20;

/// The whole site. The caller must put the guard in front of it.
pub(super) fn routes(server: WebServer) -> Router {
    let home = if server.has_skein() {
        survey_page(tracker::board::page)
    } else {
        get(async || Redirect::to("/capabilities"))
    };

    // A GET of an action's path, or a POST to a page's, is answered like a path that does not exist.
    let no_such_page = page(|_, _| Err(UserError::not_found("there is no such page")));
    let no_such_action = action(|_, _| Err(UserError::not_found("there is no such action")));
    let not_found = no_such_page.merge(no_such_action);

    Router::new()
        .route("/", home)
        .route("/version", get(handlers::version))
        .route("/app.css", asset("text/css", include_str!("assets/app.css")))
        .route("/icon.svg", asset("image/svg+xml", include_str!("assets/icon.svg")))
        .merge(script_routes())
        .merge(tracker_routes())
        .merge(sharing_routes())
        .method_not_allowed_fallback(not_found.clone())
        .fallback(not_found)
        .layer(middleware::map_request(declare_body_as_form))
        .layer(DefaultBodyLimit::max(MAX_FORM_BYTES))
        .with_state(Arc::new(server))
}

fn script_routes() -> Router<Arc<WebServer>> {
    let script = |source| asset("text/javascript", source);
    Router::new()
        .route("/app.js", script(include_str!("assets/app.js")))
        .route("/drafts.js", script(include_str!("assets/drafts.js")))
        .route("/forms.js", script(include_str!("assets/forms.js")))
        .route("/keyboard.js", script(include_str!("assets/keyboard.js")))
        .route("/messages.js", script(include_str!("assets/messages.js")))
        .route("/patch.js", script(include_str!("assets/patch.js")))
        .route("/refresh.js", script(include_str!("assets/refresh.js")))
}

fn tracker_routes() -> Router<Arc<WebServer>> {
    use tracker::{actions, activity, edit_form, epics, graph, history, revert, strand, update};

    Router::new()
        .route("/strand", skein_page(strand::page))
        .route("/new", skein_page(edit_form::new_strand_page))
        .route("/edit", skein_page(edit_form::edit_strand_page))
        .route("/history", skein_page(history::page))
        .route("/graph", survey_page(graph::page))
        .route("/epics", skein_page(epics::page))
        .route("/activity", survey_page(activity::page))
        .route("/revert", skein_page(revert::page))
        .route("/strand/create", skein_action(actions::create))
        .route("/strand/update", skein_action(update::update))
        .route("/strand/comment", skein_action(actions::comment))
        .route("/strand/close", skein_action(actions::close))
        .route("/strand/reopen", skein_action(actions::reopen))
        .route("/strand/defer", skein_action(actions::defer))
        .route("/strand/undefer", skein_action(actions::undefer))
        .route("/strand/claim", session_action(actions::claim))
        .route("/strand/release", skein_action(actions::release))
        .route("/strand/link", skein_action(actions::add_edge))
        .route("/strand/unlink", skein_action(actions::remove_edge))
        .route("/strand/restore", skein_action(revert::restore))
        .route("/strand/undo", skein_action(revert::undo))
}

fn sharing_routes() -> Router<Arc<WebServer>> {
    use sharing::{actions, audit, autopilot, capability, contacts, overview, requests, share};

    Router::new()
        .route("/capabilities", node_page(overview::page))
        .route("/capability", node_page(capability::page))
        .route("/requests", node_page(requests::page))
        .route("/audit", node_page(audit::page))
        .route("/contacts", node_page(contacts::page))
        .route("/node/init", node_action(actions::make_node))
        .route("/node/relay", node_action(actions::change_relay))
        .route("/capability/add", node_action(actions::connect_server))
        .route("/capability/secret", node_action(actions::set_secret))
        .route("/capability/login", node_action(actions::begin_login))
        .route("/capability/logout", node_action(actions::log_out))
        .route("/capability/discover", node_action(actions::discover_tools))
        .route("/capability/pin", node_action(actions::pin_tool))
        .route("/capability/allow", node_action(actions::give_consent))
        .route("/capability/revoke", node_action(actions::revoke_consent))
        .route("/capability/terms", asking_node_action(autopilot::ask_about_newer_terms, autopilot::set_terms))
        .route("/capability/share", node_action(share::share_tools))
        .route("/capability/withdraw", node_action(actions::withdraw_capability))
        .route("/capability/withdraw-all", node_action(actions::withdraw_server))
        .route("/capability/remove", node_action(actions::remove_capability))
        .route("/capability/remove-all", node_action(actions::remove_server))
        .route("/request/approve", node_action(requests::approve))
        .route("/request/deny", node_action(requests::deny))
        .route("/contact/add", node_action(actions::add_contact))
        .route("/contact/remove", node_action(actions::remove_contact))
}

/// Sets every request's `Content-Type` to that of a form, so that its body is read as one. axum's `Form` would answer
/// any other type with status 415.
async fn declare_body_as_form(mut request: Request) -> Request {
    let form_type = HeaderValue::from_static("application/x-www-form-urlencoded");
    request.headers_mut().insert(header::CONTENT_TYPE, form_type);
    request
}
