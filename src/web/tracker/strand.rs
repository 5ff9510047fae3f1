//! One strand: its prose and comments, where it stands, its edges, and its latest changes.

use braid_base::error::Result;
use braid_core::{EdgeType, Status, Strand};
use braid_tracker::ops::why::Why;
use braid_tracker::ops::{Query, View};
use braid_tracker::store::LinkedStrand;
use maud::{Markup, html};

use super::{history, priority_class, progress, status_badge, tone};
use crate::web::form::link;
use crate::web::parts::{button, choices, form, hidden, input, markdown, plain, select, titled, when};
use crate::web::{Form, Page};

const MOST_EDGES: usize = 200;
const LATEST_CHANGES: usize = 5;

pub fn page(view: &View<'_>, query: &Form) -> Result<Page> {
    let strand = view.resolve(query.get("id"))?;
    let id = &strand.id;
    let body = html! {
        div.heading {
            div {
                p.meta.(priority_class(strand.priority)) {
                    (status_badge(&strand.status)) span.priority { "P" (strand.priority) } code.id { (plain(id)) } span { (plain(&strand.issue_type)) }
                }
                h1 { (plain(&strand.title)) }
            }
            div.actions { a.button href=(link("/graph", id)) { "Graph" } a #edit .button href=(link("/edit", id)) aria-keyshortcuts="e" { "Edit" } }
        }
        div.columns {
            div.stack {
                @for (name, text) in strand.prose().filter(|(_, text)| !text.is_empty()) {
                    section.panel #(name) aria-label=(titled(name)) { h2 { (titled(name)) } (markdown(text)) }
                }
                section.panel #comments aria-label="Comments" {
                    h2 { "Comments" }
                    div #said {
                        @for comment in strand.comments_oldest_first() {
                            article.comment { p.meta { b { (plain(&comment.author)) } (when(&comment.created_at)) } (markdown(&comment.text)) }
                        }
                    }
                    (form("/strand/comment", id, "fields", html! {
                        textarea name="text" rows="3" required placeholder="Write a comment, in Markdown" aria-label="Comment" {}
                        div.actions { button { "Comment" } }
                    }))
                }
                section.panel #history aria-label="History" { h2 { "History" } (history::changes(view, &strand, LATEST_CHANGES, None)?) }
            }
            aside.stack { (standing(view, &strand)?) (facts(&strand)) (edges(view, &strand)?) }
        }
    };
    Ok(Page { title: format!("{id} {}", strand.title), tab: "/", body })
}

fn standing(view: &View<'_>, strand: &Strand) -> Result<Markup> {
    let (id, why, hold) = (&strand.id, Why { id: strand.id.to_string() }.answer(view)?, view.store.lease(&strand.id)?);
    let is_provisional = view.has_sync_server() && !view.store.is_claim_granted(id)?;
    let named = |ids: &[braid_core::StrandId]| html! { @for id in ids { " " a href=(link("/strand", id)) { code { (plain(id)) } } } };
    // The holder has a line of its own, and a closed strand needs no excuse.
    let reasons = why
        .reasons
        .iter()
        .skip(usize::from(hold.as_ref().is_some_and(|hold| !hold.has_lapsed(view.now)) || strand.is_closed()));
    Ok(html! {
        section.panel #standing aria-label="Standing" {
            h2 { "Standing" }
            @if let Some(hold) = &hold {
                p #holder {
                    "Held by " b { (plain(&hold.holder)) } @if is_provisional { ", provisionally" } ". "
                    @match &hold.until {
                        Some(until) if hold.has_lapsed(view.now) => { "The lease lapsed " (when(until)) "." }
                        Some(until) => { "The lease ends " (when(until)) "." }
                        None => "The lease has no end.",
                    }
                }
            }
            @if why.claimable { p { span.state.good { "Ready to be claimed" } } }
            @if let Some(time) = strand.closed_at.as_ref().filter(|_| strand.is_closed()) { p { "Closed " (when(time)) "." } }
            @if !strand.close_reason.is_empty() { (markdown(&strand.close_reason)) }
            @for reason in reasons { p.reason { (plain(reason)) "." } }
            @if !why.root_blockers.is_empty() { p { "Start with" (named(&why.root_blockers)) } }
            @if !why.frees.is_empty() { p { "Closing it frees" (named(&why.frees)) } }
            div.actions #moves {
                @if strand.status == Status::IN_PROGRESS { (button("/strand/release", id, "", "Release")) }
                @if strand.status == Status::DEFERRED { (button("/strand/undefer", id, "", "Wake now")) }
                @if strand.is_closed() { (button("/strand/reopen", id, "", "Reopen")) }
            }
            @if !strand.is_closed() {
                details #close {
                    summary { "Close" }
                    (form("/strand/close", id, "fields", html! {
                        (input("Reason", "reason", "", "What was done, or why not"))
                        @if !view.store.first_open_children(id)?.is_empty() { label.check { input type="checkbox" name="force"; "Even with open children" } }
                        div.actions { button.primary { "Close strand" } }
                    }))
                }
                details #defer {
                    summary { "Defer" }
                    (form("/strand/defer", id, "fields", html! {
                        (input("Until", "until", "", "7d, a date, or blank for no end"))
                        div.actions { button.primary { "Defer strand" } }
                    }))
                }
            }
        }
    })
}

fn facts(strand: &Strand) -> Markup {
    let is_web = |text: &str| text.starts_with("https://") || text.starts_with("http://");
    html! {
        section.panel #facts aria-label="Details" {
            h2 { "Details" }
            dl {
                dt { "Assignee" } dd { @if strand.assignee.is_empty() { span.quiet { "Nobody" } } @else { (plain(&strand.assignee)) } }
                @if !strand.labels.is_empty() { dt { "Labels" } dd.tags { @for label in &strand.labels { a.tag href=(Form::default().with("label", label).link("/")) { (plain(label)) } } } }
                @if !strand.external_ref.is_empty() {
                    @let text = &strand.external_ref;
                    dt { "Elsewhere" } dd { @if is_web(text) { a href=(text) rel="noopener noreferrer" { (plain(text)) } } @else { (plain(text)) } }
                }
                dt { "Created" } dd { (when(&strand.created_at)) " by " (plain(&strand.created_by)) }
                dt { "Updated" } dd { (when(&strand.updated_at)) }
            }
        }
    }
}

fn edges(view: &View<'_>, strand: &Strand) -> Result<Markup> {
    let id = &strand.id;
    let (children, dependents): (Vec<_>, Vec<_>) =
        view.store.dependents(id)?.into_iter().partition(|link| link.edge_type == EdgeType::PARENT_CHILD);
    let closed = children.iter().filter(|child| child.status == Some(Status::CLOSED)).count();
    let row = |LinkedStrand { id: other, edge_type, status }: &LinkedStrand, is_outgoing: bool| -> Result<Markup> {
        let (from, to) = if is_outgoing { (id, other) } else { (other, id) };
        let title = view.store.strand(other)?.map_or("deleted".to_owned(), |other| other.title);
        Ok(html! {
            li.edge #{ "edge-" (from) ":" (to) ":" (edge_type) } {
                span.dot.(status.as_ref().map_or("other", tone)) title=[status] {}
                div { a href=(link("/strand", other)) { (plain(&title)) } br; small { (plain(other)) " · " (plain(edge_type)) } }
                (form("/strand/unlink", from, "inline", html! {
                    (hidden("target", to)) (hidden("type", edge_type))
                    button.ghost aria-label={ "Remove the edge from " (from) " to " (to) } { "×" }
                }))
            }
        })
    };
    let groups = [
        ("Depends on", view.store.dependencies(id)?, true),
        ("Needed by", dependents, false),
        ("Children", children, false),
    ];
    Ok(html! {
        section.panel #edges aria-label="Dependencies" {
            h2 { "Dependencies" }
            @for (heading, links, is_outgoing) in groups.iter().filter(|(_, links, _)| !links.is_empty()) {
                div #(heading.replace(' ', "-")) {
                    h3 { (heading) }
                    @if *heading == "Children" { (progress(closed, links.len())) }
                    ul.plain { @for link in links.iter().take(MOST_EDGES) { (row(link, *is_outgoing)?) } }
                    @if links.len() > MOST_EDGES { p.quiet { "and " (links.len() - MOST_EDGES) " more" } }
                }
            }
            details #link {
                summary { "Add an edge" }
                (form("/strand/link", id, "fields", html! {
                    (select("Direction", "way", "out", &[("out", "This depends on the other"), ("in", "The other depends on this")]))
                    (input("The other strand", "target", "", "Its id, or a part of it"))
                    (select("Type", "type", "blocks", &choices(EdgeType::KNOWN)))
                    div.actions { button.primary { "Add edge" } }
                }))
            }
        }
    })
}
