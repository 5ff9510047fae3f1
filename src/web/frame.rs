//! The HTML document around every page: its head, the tabs, and the state of sync.

use braid_base::error::Result;
use braid_tracker::sync::ConnectionStatus;
use maud::{DOCTYPE, Markup, html};

use super::markup::one_line;
use super::page::{Page, Tab};
use super::server::WebServer;

/// What the top bar shows of the skein.
struct SkeinSummary {
    name: String,
    has_sync_server: bool,
    connection: ConnectionStatus,
}

/// The whole document for a page. The script reloads it once [`WebServer::version`] differs from `version`.
pub(super) fn document(server: &WebServer, page: &Page, version: &str) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                title { (page.title) " · braid" }
                link rel="icon" href="/icon.svg";
                link rel="stylesheet" href="/app.css";
                script type="module" src="/app.js" {}
            }
            body data-version=(version) {
                a.skip href="#main" { "Skip to the content" }
                (top_bar(server, page.tab))
                p #lost .banner role="alert" hidden {}
                main #main .wide[page.is_wide] tabindex="-1" { (page.body) }
                div #toasts role="status" {}
            }
        }
    }
}

/// The bar with the skein's name, the tabs and the state of sync.
///
/// It leaves out whatever it cannot read, and never fails, because error pages have this bar too.
fn top_bar(server: &WebServer, current_tab: Option<Tab>) -> Markup {
    let skein = read_skein_summary(server).ok();
    let name = skein.as_ref().map_or("braid", |skein| skein.name.as_str());
    html! {
        header #top .top {
            a.brand href="/" {
                img src="/icon.svg" alt="" width="22" height="22";
                span { (one_line(name)) }
            }
            (tab_links(server, current_tab))
            @if let Some(skein) = &skein { (sync_state(skein)) }
        }
    }
}

fn read_skein_summary(server: &WebServer) -> Result<SkeinSummary> {
    server.read(|view| {
        Ok(SkeinSummary {
            name: view.store.header()?.name,
            has_sync_server: view.has_sync_server(),
            connection: ConnectionStatus::of(view.sync_handle, view.store)?,
        })
    })
}

/// The links to the tabs. The tracker's tabs need a skein, and the last three need a node. Sharing is always shown,
/// since its page has the form that makes a node.
fn tab_links(server: &WebServer, current_tab: Option<Tab>) -> Markup {
    let mut tabs = Vec::new();
    if server.has_skein() {
        tabs.extend([Tab::Board, Tab::Graph, Tab::Epics, Tab::Activity]);
    }
    tabs.push(Tab::Sharing);

    let mut awaiting_approval = 0;
    if let Ok(node) = server.node()
        && let Ok(count) = node.count_awaiting_approval()
    {
        tabs.extend([Tab::Requests, Tab::Contacts, Tab::Audit]);
        awaiting_approval = count;
    }

    html! {
        nav aria-label="Pages" {
            @for tab in tabs {
                @let is_current = Some(tab) == current_tab;
                a href=(tab.path()) aria-current=[is_current.then_some("page")] {
                    (tab.label())
                    @if tab == Tab::Requests && awaiting_approval > 0 {
                        span.count.loud { (awaiting_approval) }
                    }
                }
            }
        }
    }
}

/// A coloured word or two on the connection to the relay. The details show on hover.
fn sync_state(skein: &SkeinSummary) -> Markup {
    let (colour_class, text) = match skein.connection.in_sync {
        _ if !skein.has_sync_server => ("", "Local only"),
        None => ("bad", "Offline"),
        Some(false) => ("warn", "Syncing"),
        Some(true) => ("good", "In sync"),
    };
    html! { span #sync .state.(colour_class) aria-live="polite" title=(skein.connection) { (text) } }
}
