//! The board, which shows strands as cards in columns. A column is a [`Lane`].
//!
//! It shows either the first few strands of every lane, or one lane alone, a page at a time.

use std::ops::ControlFlow;

use braid_base::error::Result;
use braid_core::IssueType;
use braid_system::sqlite::parse_json;
use braid_tracker::ops::View;
use braid_tracker::ops::listing::{Filters, Listing, Search};
use braid_tracker::store::{Selection, StatusTotal};
use maud::{Markup, html};

use super::badges::priority_choices;
use super::card::card;
use super::lanes::Lane;
use crate::web::fields::Fields;
use crate::web::markup::{Choice, empty_state, hidden_input, one_line, select, text_input};
use crate::web::page::{Page, Tab};

/// How many cards a lane shows when it is beside the others.
const CARDS_PER_LANE: usize = 20;
/// How many cards a lane shows when it is alone.
const CARDS_PER_PAGE: usize = 60;

/// The fields of the query that narrow what the lanes show. `q` is the text to search for.
const FILTER_FIELDS: [&str; 5] = ["q", "type", "priority", "label", "assignee"];

/// The board, at `/`. The query may have filters. It may also name one `lane` to show alone, and a `page` of that lane.
pub(in crate::web) fn page(view: &View<'_>, query: &Fields) -> Result<Page> {
    let board = Board::read(view, query)?;

    let mut lane_sections = Vec::new();
    for (position, lane) in Lane::all(&board.totals).iter().enumerate() {
        if board.shows(lane) {
            lane_sections.push(board.lane_section(position, lane)?);
        }
    }

    let body = html! {
        h1.unseen { "Board" }
        (board.filter_form())
        @if board.totals.is_empty() {
            (empty_state("No strands yet", html! {
                "Make the first one here, or with " code { "braid create" } ". "
                code { "braid import" } " brings a beads file. What your agents do shows as they do it."
            }))
        } @else {
            div #board .board.single[board.only_lane.is_some()] {
                @for section in &lane_sections { (section) }
            }
        }
    };
    Ok(Page::wide("Board", Tab::Board, body))
}

/// One request for the board.
struct Board<'a> {
    view: &'a View<'a>,
    query: &'a Fields,
    /// How many strands have each status, whatever the filters.
    totals: Vec<StatusTotal>,
    /// The key of the one lane to show. `None` shows them all.
    only_lane: Option<String>,
    /// Counted from 0.
    page_number: usize,
    page_size: usize,
}

impl<'a> Board<'a> {
    /// Reads the store's totals, and takes from the query which lane and page to show.
    fn read(view: &'a View<'a>, query: &'a Fields) -> Result<Self> {
        let totals = view.store.status_totals()?;
        let only_lane = query.non_blank("lane");
        if only_lane.is_none() {
            return Ok(Self { view, query, totals, only_lane, page_number: 0, page_size: CARDS_PER_LANE });
        }

        // It is parsed as a `u32` so that multiplying it by the page size cannot overflow.
        let page_number = query.text("page").parse::<u32>().unwrap_or(0) as usize;
        Ok(Self { view, query, totals, only_lane, page_number, page_size: CARDS_PER_PAGE })
    }

    fn shows(&self, lane: &Lane) -> bool {
        self.only_lane.as_ref().is_none_or(|key| *key == lane.key)
    }

    /// A lane's heading, its cards, and the links to its other pages.
    fn lane_section(&self, position: usize, lane: &Lane) -> Result<Markup> {
        let selection = self.selection_for(lane)?;
        let strand_count = self.count_strands(lane, &selection)?;
        let cards = self.cards_on_page(&selection, strand_count)?;

        Ok(html! {
            section.lane.unused[cards.is_empty()] #{ "lane-" (position) } data-lane=(lane.key) aria-label=(lane.title) {
                h2 {
                    span.dot.(lane.colour_class()) {}
                    (one_line(&lane.title))
                    span.count { (strand_count) }
                }
                div.cards {
                    @for card in &cards { (card) }
                }
                (self.pager(lane, strand_count))
            }
        })
    }

    /// The strands of a lane that pass the query's filters.
    fn selection_for(&self, lane: &Lane) -> Result<Selection> {
        let filters = Filters {
            labels: self.query.comma_separated("label"),
            assignee: self.query.non_blank("assignee"),
            r#type: self.query.parse("type")?,
            priority: Vec::from_iter(self.query.parse("priority")?),
            ..Filters::default()
        };
        let search_text = match self.query.non_blank("q") {
            Some(text) => Search { text, filters: Filters::default() }.selection(self.view)?.text,
            None => None,
        };

        let mut selection = filters.into_selection(self.view, lane.scope())?;
        selection.is_blocked = lane.is_blocked;
        selection.text = search_text;
        Ok(selection)
    }

    /// How many strands a lane has on all its pages. The totals give that unless a filter is set, and only then does
    /// the store have to count them.
    fn count_strands(&self, lane: &Lane, selection: &Selection) -> Result<usize> {
        let unfiltered_count = lane.unfiltered_count(&self.totals);
        let has_filter = FILTER_FIELDS.iter().any(|name| self.query.non_blank(name).is_some());
        if !has_filter || unfiltered_count == 0 {
            return Ok(unfiltered_count);
        }
        let filtered_count = self.view.store.count_strands(selection)?;
        Ok(filtered_count)
    }

    /// The cards of the page that was asked for, out of the `strand_count` strands in `selection`.
    fn cards_on_page(&self, selection: &Selection, strand_count: usize) -> Result<Vec<Markup>> {
        let mut left_to_skip = self.page_number * self.page_size;
        let cards_wanted = strand_count.saturating_sub(left_to_skip).min(self.page_size);
        if cards_wanted == 0 {
            return Ok(Vec::new());
        }

        let mut cards = Vec::new();
        // The empty position starts the scan at the first strand, so the strands of earlier pages are skipped here.
        self.view.store.scan_records(selection, &[], |_position, json| {
            if left_to_skip > 0 {
                left_to_skip -= 1;
                return Ok(ControlFlow::Continue(()));
            }
            cards.push(card(self.view, &parse_json(json)?)?);
            if cards.len() == cards_wanted { Ok(ControlFlow::Break(())) } else { Ok(ControlFlow::Continue(())) }
        })?;
        Ok(cards)
    }

    /// The links under a lane. A lane that is shown alone links to its previous and next pages. A lane that is beside
    /// the others, and has more strands than fit, links to the view of it alone.
    fn pager(&self, lane: &Lane, strand_count: usize) -> Markup {
        let url_of_page = |number: usize| self.query.with("lane", &lane.key).with("page", number).to_url("/");
        let has_more = strand_count > (self.page_number + 1) * self.page_size;
        html! {
            div.pager {
                @if self.page_number > 0 {
                    a.button href=(url_of_page(self.page_number - 1)) { "Previous" }
                }
                @if has_more && self.only_lane.is_some() {
                    a.button href=(url_of_page(self.page_number + 1)) { "Next" }
                } @else if has_more {
                    a href=(url_of_page(0)) { "All " (strand_count) }
                }
            }
        }
    }

    /// The search box and the filters, holding what the query has for each.
    fn filter_form(&self) -> Markup {
        let query = self.query;
        let types = Choice::blank_then("Any type", &Choice::for_each_word(IssueType::KNOWN));
        let priorities = Choice::blank_then("Any priority", &priority_choices());
        html! {
            form #filters .filters role="search" action="/" {
                @if let Some(key) = &self.only_lane {
                    @let url_of_all_lanes = query.with("lane", "").with("page", "").to_url("/");
                    (hidden_input("lane", key))
                    a.button href=(url_of_all_lanes) { "← Board" }
                }
                input #search type="search" name="q" value=(query.text("q"))
                    placeholder="Search  ( / )" aria-label="Search";
                (select("Type", "type", query.text("type"), &types))
                (select("Priority", "priority", query.text("priority"), &priorities))
                (text_input("Label", "label", query.text("label"), "Label"))
                (text_input("Assignee", "assignee", query.text("assignee"), "Assignee"))
                button.unseen tabindex="-1" { "Filter" }
                a #new .button.primary href="/new" aria-keyshortcuts="c" { "New strand" }
            }
        }
    }
}
