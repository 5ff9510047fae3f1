//! The board: a lane for each status, with open work split by whether anything blocks it.

use std::ops::ControlFlow;

use braid_base::error::{Result, counted};
use braid_core::{IssueType, Status, Strand};
use braid_system::sqlite::parse_json;
use braid_tracker::ops::View;
use braid_tracker::ops::listing::{Filters, Listing, Search};
use braid_tracker::store::{Selection, StatusTotal, StrandScope};
use maud::{Markup, html};

use super::{PRIORITIES, priority_class, tone};
use crate::web::form::link;
use crate::web::parts::{choices, empty, hidden, input, or_blank, plain, select, when};
use crate::web::{Form, Page};

/// The cards in a lane of the board, and on a page of one lane.
const FEW: usize = 20;
const MANY: usize = 60;
const FILTERS: [&str; 5] = ["q", "type", "priority", "label", "assignee"];

struct Lane {
    key: String,
    title: String,
    status: Status,
    is_blocked: Option<bool>,
}

fn lanes(totals: &[StatusTotal]) -> Result<Vec<Lane>> {
    let lane = |key: &str, title: &str, status: &str, is_blocked| {
        Ok(Lane { key: key.into(), title: title.into(), status: status.parse()?, is_blocked })
    };
    let mut others: Vec<_> =
        totals.iter().map(|total| &total.status).filter(|status| status.warning_if_unknown().is_some()).collect();
    others.dedup();
    let own = [
        lane("ready", "Ready", "open", Some(false)),
        lane("waiting", "Waiting on others", "open", Some(true)),
        lane("in_progress", "In progress", "in_progress", None),
        lane("blocked", "Marked blocked", "blocked", None),
        lane("deferred", "Deferred", "deferred", None),
    ];
    let others = others.into_iter().map(|status| lane(&format!("status:{status}"), status, status, None));
    own.into_iter().chain(others).chain([lane("closed", "Closed", "closed", None)]).collect()
}

impl Lane {
    fn selection(&self, view: &View<'_>, form: &Form) -> Result<Selection> {
        let (labels, assignee) = (form.list("label"), form.filled("assignee"));
        let filters = Filters {
            labels,
            assignee,
            r#type: form.parsed("type")?,
            priority: Vec::from_iter(form.parsed("priority")?),
        };
        let scope = if self.status == Status::CLOSED {
            StrandScope::RecentlyClosed
        } else {
            StrandScope::Status(self.status.clone())
        };
        let text =
            form.filled("q").map(|text| Search { text }.selection(view)).transpose()?.and_then(|search| search.text);
        Ok(Selection { is_blocked: self.is_blocked, text, ..filters.into_selection(scope)? })
    }

    fn holds(&self, total: &StatusTotal) -> bool {
        total.status == self.status && self.is_blocked.is_none_or(|is_blocked| is_blocked == total.is_blocked)
    }
}

pub fn page(view: &View<'_>, form: &Form) -> Result<Page> {
    let (totals, only) = (view.store.status_totals()?, form.filled("lane"));
    let is_filtered = FILTERS.iter().any(|name| form.filled(name).is_some());
    let (size, page) =
        if only.is_some() { (MANY, form.get("page").parse::<u32>().unwrap_or(0) as usize) } else { (FEW, 0) };
    let mut drawn = Vec::new();
    for (at, lane) in
        lanes(&totals)?.iter().enumerate().filter(|(_, lane)| only.as_ref().is_none_or(|key| *key == lane.key))
    {
        let (selection, mut skipped, mut cards) = (lane.selection(view, form)?, 0..page * size, Vec::new());
        let all = totals.iter().filter(|total| lane.holds(total)).map(|total| total.count).sum();
        let count = if is_filtered && all > 0 { view.store.count_strands(&selection)? } else { all };
        let wanted = count.saturating_sub(page * size).min(size);
        if wanted > 0 {
            view.store.scan_records(&selection, &[], |_, json| {
                if skipped.next().is_none() {
                    cards.push(card(view, &parse_json(json)?)?);
                }
                Ok(if cards.len() == wanted { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            })?;
        }
        let to = |page: usize| form.with("lane", &lane.key).with("page", page).link("/");
        drawn.push(html! {
            section.lane.unused[cards.is_empty()] #{ "lane-" (at) } data-lane=(lane.key) aria-label=(lane.title) {
                h2 { span.dot.(if lane.is_blocked == Some(true) { "waiting" } else { tone(&lane.status) }) {} (plain(&lane.title)) span.count { (count) } }
                div.cards { @for card in &cards { (card) } }
                div.pager {
                    @if page > 0 { a.button href=(to(page - 1)) { "Previous" } }
                    @if count > (page + 1) * size {
                        @if only.is_some() { a.button href=(to(page + 1)) { "Next" } } @else { a href=(to(0)) { "All " (count) } }
                    }
                }
            }
        });
    }
    let body = html! {
        h1.unseen { "Board" }
        form #filters .filters role="search" action="/" {
            @if let Some(key) = &only { (hidden("lane", key)) a.button href=(form.with("lane", "").with("page", "").link("/")) { "← Board" } }
            input #search type="search" name="q" value=(form.get("q")) placeholder="Search  ( / )" aria-label="Search";
            (select("Type", "type", form.get("type"), &or_blank("Any type", &choices(IssueType::KNOWN))))
            (select("Priority", "priority", form.get("priority"), &or_blank("Any priority", &PRIORITIES)))
            (input("Label", "label", form.get("label"), "Label"))
            (input("Assignee", "assignee", form.get("assignee"), "Assignee"))
            button.unseen tabindex="-1" { "Filter" }
            a #new .button.primary href="/new" aria-keyshortcuts="c" { "New strand" }
        }
        @if totals.is_empty() {
            (empty("No strands yet", html! { "Make the first one here, or with " code { "braid create" } ". " code { "braid import" } " brings a beads file. What your agents do shows as they do it." }))
        } @else {
            div #board .board.single[only.is_some()] { @for lane in &drawn { (lane) } }
        }
    };
    Ok(Page { title: "Board".to_owned(), tab: "/", body })
}

fn card(view: &View<'_>, strand: &Strand) -> Result<Markup> {
    let is_open = !strand.is_closed();
    let blockers = if is_open && !strand.dependencies.is_empty() { view.store.blockers(&strand.id)?.len() } else { 0 };
    let hold = if strand.status == Status::IN_PROGRESS { view.store.lease(&strand.id)? } else { None };
    let has_woken = strand.status == Status::DEFERRED && strand.awake_from().is_some_and(|from| from <= view.now);
    Ok(html! {
        a.card.(priority_class(strand.priority)).done[!is_open] #{ "card-" (strand.id) } href=(link("/strand", &strand.id)) {
            span.meta { span.priority { "P" (strand.priority) } code.id { (plain(&strand.id)) } span.kind { (plain(&strand.issue_type)) } }
            span.title { (plain(&strand.title)) }
            span.tags {
                @if blockers > 0 { span.tag.bad { (counted(blockers, "blocker")) } }
                @if has_woken && blockers == 0 { span.tag.good { "ready" } }
                @if let Some(time) = strand.defer_until.as_ref().filter(|_| !has_woken && strand.status == Status::DEFERRED) { span.tag { "wakes " (when(time)) } }
                @if hold.is_some_and(|hold| hold.has_lapsed(view.now)) { span.tag.warn { "lease lapsed" } }
                @for label in strand.labels.iter().take(3) { span.tag { (plain(label)) } }
                @if !strand.assignee.is_empty() { span.who { (plain(&strand.assignee)) } }
            }
        }
    })
}
