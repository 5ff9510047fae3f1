//! What is around every page: the tabs, and the true state of sync.

use braid_tracker::sync::ConnectionStatus;
use maud::{DOCTYPE, Markup, html};

use super::parts::{empty, plain};
use super::{Page, WebServer};

const TRACKER: [(&str, &str); 3] = [("/", "Board"), ("/graph", "Graph"), ("/epics", "Epics")];
const SHARING: [(&str, &str); 4] =
    [("/capabilities", "Sharing"), ("/requests", "Requests"), ("/contacts", "Contacts"), ("/audit", "Audit")];

pub fn around(ui: &WebServer, page: &Page, version: &str) -> String {
    let skein = ui.session().and_then(|session| {
        session.read(|view| {
            Ok((view.store.header()?.name, view.has_sync_server(), ConnectionStatus::of(view.sync_handle, view.store)?))
        })
    });
    let awaiting = ui.node().and_then(|node| node.count_undecided_requests()).ok();
    let tracker = TRACKER.iter().filter(|_| ui.session.is_some());
    let tabs = tracker.chain(&SHARING[..if awaiting.is_some() { SHARING.len() } else { 1 }]);
    let markup = html! {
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
                header #top .top {
                    a.brand href="/" {
                        img src="/icon.svg" alt="" width="22" height="22";
                        span { (skein.as_ref().map_or("braid".into(), |(name, ..)| plain(name))) }
                    }
                    nav aria-label="Pages" {
                        @for (path, name) in tabs {
                            a href=(path) aria-current=[(*path == page.tab).then_some("page")] {
                                (name)
                                @if let ("/requests", Some(count @ 1..)) = (*path, awaiting) { span.count.loud { (count) } }
                            }
                        }
                    }
                    @if let Ok((_, has_server, connection)) = &skein { (sync_state(*has_server, connection)) }
                }
                p #lost .banner role="alert" hidden { "braid is not answering, so this page may be out of date." }
                main #main .wide[matches!(page.tab, "/graph") || page.title == "Board"] tabindex="-1" { (page.body) }
                div #toasts role="status" {}
            }
        }
    };
    markup.into_string()
}

fn sync_state(has_server: bool, connection: &ConnectionStatus) -> Markup {
    let (tone, text) = match connection.in_sync {
        _ if !has_server => ("", "Local only"),
        None => ("bad", "Offline"),
        Some(false) => ("warn", "Syncing"),
        Some(true) => ("good", "In sync"),
    };
    html! { span #sync .state.(tone) aria-live="polite" title=(connection) { (text) } }
}

pub fn failure([message, hint, detail]: [String; 3]) -> Page {
    let body = html! { (empty(&message, html! { (hint) })) @if !detail.is_empty() { pre { (detail) } } };
    Page { title: "Error".to_owned(), tab: "", body }
}
