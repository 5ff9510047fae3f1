//! [`Page`], the content of one page without the frame around it, and [`Tab`], the sections of the site.

use maud::{Markup, html};

/// What a page function returns.
pub(super) struct Page {
    /// The title of the browser's window.
    pub title: String,
    /// The tab to mark as the current one. An error page has none.
    pub tab: Option<Tab>,
    /// Whether the body takes the window's whole width.
    pub is_wide: bool,
    /// What goes inside `<main>`.
    pub body: Markup,
}

impl Page {
    /// A page of the usual width.
    pub(super) fn new(title: impl Into<String>, tab: Tab, body: Markup) -> Self {
        Self { title: title.into(), tab: Some(tab), is_wide: false, body }
    }

    /// A page that takes the window's whole width.
    pub(super) fn wide(title: impl Into<String>, tab: Tab, body: Markup) -> Self {
        Self { is_wide: true, ..Self::new(title, tab, body) }
    }

    /// Puts `notes` above the body.
    pub(super) fn with_notes(self, notes: Markup) -> Self {
        Self { body: html! { (notes) (self.body) }, ..self }
    }
}

/// A link in the bar at the top of every page.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tab {
    Board,
    Graph,
    Epics,
    Activity,
    Sharing,
    Requests,
    Contacts,
    Audit,
}

impl Tab {
    /// The page that the tab leads to.
    pub(super) fn path(self) -> &'static str {
        match self {
            Self::Board => "/",
            Self::Graph => "/graph",
            Self::Epics => "/epics",
            Self::Activity => "/activity",
            Self::Sharing => "/capabilities",
            Self::Requests => "/requests",
            Self::Contacts => "/contacts",
            Self::Audit => "/audit",
        }
    }

    /// The text of the link.
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Board => "Board",
            Self::Graph => "Graph",
            Self::Epics => "Epics",
            Self::Activity => "Activity",
            Self::Sharing => "Sharing",
            Self::Requests => "Requests",
            Self::Contacts => "Contacts",
            Self::Audit => "Audit",
        }
    }
}
