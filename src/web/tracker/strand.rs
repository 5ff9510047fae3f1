//! The page of one strand: its prose, comments and latest changes, with panels for the rest at the side.

use braid_base::error::Result;
use braid_core::Strand;
use braid_tracker::ops::View;
use maud::{Markup, html};

use super::badges::{State, priority_class};
use super::edges_panel::edges_panel;
use super::history::latest_changes;
use super::status_panel::status_panel;
use super::survey::cycle_notice;
use crate::web::fields::{Fields, url_with_id};
use crate::web::markup::{
    Typing, agreement_field, field_heading, form_key, markdown, one_line, relative_time, typed_form,
};
use crate::web::page::{Page, Tab};

/// The page of one strand, at `/strand?id=…`.
pub(in crate::web) fn page(view: &View<'_>, query: &Fields) -> Result<Page> {
    let strand = view.resolve(query.text("id"))?;
    let body = html! {
        (heading(&strand, &State::of(view, &strand.id)?))
        @if let Some(cycle) = view.store.deadlock_through(&strand.id)? { (cycle_notice(&cycle)) }
        // The actions come first, which is where a narrow window shows them. A wide one moves them to the side.
        div.columns.actions-first {
            (status_panel(view, &strand)?)
            div.stack {
                (prose_panels(&strand))
                (comments_panel(&strand))
                section.panel #history aria-label="History" {
                    h2 { "History" }
                    (latest_changes(view, &strand)?)
                }
            }
            aside.stack {
                (details_panel(&strand))
                (edges_panel(view, &strand.id)?)
            }
        }
    };
    Ok(Page::new(format!("{} {}", strand.id, strand.title), Tab::Board, body))
}

fn heading(strand: &Strand, state: &State) -> Markup {
    html! {
        div.heading {
            div {
                p.meta.(priority_class(strand.priority)) {
                    (state.badge())
                    span.priority { "P" (strand.priority) }
                    code.id { (one_line(&strand.id)) }
                    span { (one_line(&strand.issue_type)) }
                }
                h1 { (one_line(&strand.title)) }
            }
            div.actions {
                a.button href=(url_with_id("/graph", &strand.id)) { "Graph" }
                a #edit .button href=(url_with_id("/edit", &strand.id)) aria-keyshortcuts="e" { "Edit" }
            }
        }
    }
}

/// A panel for each prose field that is not empty.
fn prose_panels(strand: &Strand) -> Markup {
    html! {
        @for (name, text) in strand.prose() {
            @if !text.is_empty() {
                @let heading = field_heading(name);
                section.panel #(name) aria-label=(heading) {
                    h2 { (heading) }
                    (markdown(text))
                }
            }
        }
    }
}

/// The comments, and the form that adds one.
fn comments_panel(strand: &Strand) -> Markup {
    html! {
        section.panel #comments aria-label="Comments" {
            h2 { "Comments" }
            div #said {
                @for comment in strand.comments_oldest_first() {
                    article.comment #{ "comment-" (comment.id) } {
                        p.meta {
                            b { (one_line(&comment.author)) }
                            (relative_time(&comment.created_at))
                        }
                        (markdown(&comment.text))
                    }
                }
            }
            (typed_form("/strand/comment", &strand.id, "fields", Typing::Draft, html! {
                (form_key())
                (agreement_field())
                textarea name="text" rows="3" required data-continues placeholder="Write a comment, in Markdown"
                    aria-label="Comment" {}
                div.actions { button { "Comment" } }
            }))
        }
    }
}

/// The assignee, the labels, the external reference, and when the strand was made and changed.
fn details_panel(strand: &Strand) -> Markup {
    html! {
        section.panel #facts aria-label="Details" {
            h2 { "Details" }
            dl {
                dt { "Assignee" }
                @if strand.assignee.is_empty() {
                    dd { span.quiet { "Nobody" } }
                } @else {
                    dd { (one_line(&strand.assignee)) }
                }

                @if !strand.labels.is_empty() {
                    dt { "Labels" }
                    dd.tags {
                        @for label in &strand.labels { (label_link(label)) }
                    }
                }
                @if !strand.external_ref.is_empty() {
                    dt { "Reference" }
                    dd { (external_reference(&strand.external_ref)) }
                }

                dt { "Created" }
                dd { (relative_time(&strand.created_at)) " by " (one_line(&strand.created_by)) }
                dt { "Updated" }
                dd { (relative_time(&strand.updated_at)) }
            }
        }
    }
}

/// A link to the board, filtered by this label.
fn label_link(label: &str) -> Markup {
    let url = Fields::default().with("label", label).to_url("/");
    html! { a.tag href=(url) { (one_line(label)) } }
}

/// A link if the reference is a web address. Any other is shown as text, since a `javascript:` link would run.
fn external_reference(reference: &str) -> Markup {
    let is_web_address = reference.starts_with("https://") || reference.starts_with("http://");
    if is_web_address {
        html! { a href=(reference) rel="noopener noreferrer" { (one_line(reference)) } }
    } else {
        html! { (one_line(reference)) }
    }
}
