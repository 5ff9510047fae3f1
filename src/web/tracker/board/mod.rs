//! The board, which shows strands as cards in columns. A column is a [`Lane`].
//!
//! It shows the first few strands of every lane, or else one list a page at a time: a lane alone, or a search's results.

mod card;
mod filters;
mod lanes;

use std::ops::ControlFlow;

use braid_base::error::{Result, UserError, counted};
use braid_core::Strand;
use braid_system::sqlite::parse_json;
use braid_tracker::ops::View;
use braid_tracker::ops::listing::Filters;
use braid_tracker::store::{Selection, StatusTotal, StrandScope};
use maud::{Markup, html};

use super::survey::Survey;
use crate::web::fields::Fields;
use crate::web::markup::{empty_state, one_line};
use crate::web::page::{Page, Tab};
use card::{card, found_card};
use filters::{filter_form, filters_of, search_results};
use lanes::Lane;

/// How many cards a lane shows when it is beside the others.
const CARDS_PER_LANE: usize = 20;
/// How many cards a list shows when it is alone.
const CARDS_PER_PAGE: usize = 60;

/// The board, at `/`. The query may have filters, and `q` to search for. It may also name one `lane` to show alone, and a
/// `page` of that lane or of the search's results.
pub(in crate::web) fn page(view: &View<'_>, survey: &Survey, query: &Fields) -> Result<Page> {
    let board = Board::read(view, query)?;
    let columns = board.columns()?;
    let shown_count = columns.iter().map(|column| column.strand_count).sum();

    let body = html! {
        h1.unseen { "Board" }
        (filter_form(survey, query))
        (survey.cycle_notices())
        @if board.totals.is_empty() {
            (empty_state("No strands yet", html! {
                "Make the first one here, or with " code { "braid create" } ". "
                code { "braid import" } " brings a beads file. What your agents do shows as they do it."
            }))
        } @else if shown_count == 0 && board.is_narrowed() {
            (empty_state("Nothing matches", html! { a href="/" { "Show all " (counted(board.total(), "strand")) } }))
        } @else {
            (board.total_line(shown_count))
            div #board .board.single[board.is_one_list()] {
                @for column in &columns { (column.section) }
            }
        }
    };
    Ok(Page::wide("Board", Tab::Board, body))
}

/// One request for the board.
struct Board<'a> {
    view: &'a View<'a>,
    query: &'a Fields,
    filters: Filters,
    search_text: Option<String>,
    /// How many strands have each status, whatever the filters.
    totals: Vec<StatusTotal>,
    /// The one lane to show. `None` shows them all.
    only_lane: Option<Lane>,
}

/// A lane or a search's results, ready to show.
struct Column {
    /// How many strands it has on all its pages.
    strand_count: usize,
    section: Markup,
}

impl<'a> Board<'a> {
    fn read(view: &'a View<'a>, query: &'a Fields) -> Result<Self> {
        let totals = view.store.status_totals_at(view.now)?;
        let mut only_lane = None;
        if let Some(key) = query.non_blank("lane") {
            let lane = Lane::all(&totals).into_iter().find(|lane| lane.key == key);
            only_lane = Some(lane.ok_or_else(|| UserError::not_found("the board has no such lane now"))?);
        }
        Ok(Self { view, query, filters: filters_of(query)?, search_text: query.non_blank("q"), totals, only_lane })
    }

    fn total(&self) -> usize {
        self.totals.iter().map(|total| total.count).sum()
    }

    fn is_narrowed(&self) -> bool {
        self.search_text.is_some() || !self.filters.is_empty()
    }

    fn is_one_list(&self) -> bool {
        self.search_text.is_some() || self.only_lane.is_some()
    }

    fn page_size(&self) -> usize {
        if self.is_one_list() { CARDS_PER_PAGE } else { CARDS_PER_LANE }
    }

    /// Counted from 0.
    fn page_number(&self) -> usize {
        // It is parsed as a `u32` so that multiplying it by the page size cannot overflow.
        if self.is_one_list() { self.query.text("page").parse::<u32>().unwrap_or(0) as usize } else { 0 }
    }

    fn total_line(&self, shown_count: usize) -> Markup {
        html! {
            p #total .meta {
                @if self.is_narrowed() || self.only_lane.is_some() { (shown_count) " of " }
                (counted(self.total(), "strand"))
                @if self.is_narrowed() { a href="/" { "Clear the filters" } }
            }
        }
    }

    fn columns(&self) -> Result<Vec<Column>> {
        match (&self.search_text, &self.only_lane) {
            (Some(text), _) => Ok(vec![self.search_column(text)?]),
            (None, Some(lane)) => Ok(vec![self.lane_column(lane)?]),
            (None, None) => Lane::all(&self.totals).iter().map(|lane| self.lane_column(lane)).collect(),
        }
    }

    /// A lane's heading, its cards, and the links to its other pages.
    fn lane_column(&self, lane: &Lane) -> Result<Column> {
        let selection = lane.selection(self.view, self.filters.clone())?;
        // The totals give the count unless a filter is set, and only then does the store have to count.
        let mut strand_count = lane.unfiltered_count(&self.totals);
        if self.is_narrowed() && strand_count > 0 {
            strand_count = self.view.store.count_strands(&selection)?;
        }

        let strands = self.strands_on_page(&[selection], strand_count)?;
        let section = html! {
            section.lane.unused[strands.is_empty()] #{ "lane-" (lane.key) } aria-label=(lane.title) {
                h2 {
                    span.dot.(lane.colour_class()) {}
                    span.name { (one_line(&lane.title)) }
                    span.count { (strand_count) }
                }
                div.cards {
                    @for strand in &strands { (card(self.view, strand)?) }
                }
                (self.pager(&self.query.with("lane", &lane.key), strand_count))
            }
        };
        Ok(Column { strand_count, section })
    }

    /// The results of a search, in one list so that the best is first whatever its status.
    fn search_column(&self, text: &str) -> Result<Column> {
        let parts = search_results(self.view, text, || match &self.only_lane {
            Some(lane) => lane.selection(self.view, self.filters.clone()),
            None => self.filters.clone().into_selection(self.view, StrandScope::All),
        })?;
        let mut strand_count = 0;
        for part in &parts {
            strand_count += self.view.store.count_strands(part)?;
        }

        let title = match &self.only_lane {
            Some(lane) => format!("Best matches in {}", one_line(&lane.title)),
            None => "Best matches".to_owned(),
        };
        let section = html! {
            section.lane #results aria-label=(title) {
                h2 {
                    span.name { (title) }
                    span.count { (strand_count) }
                }
                div.cards {
                    @for strand in &self.strands_on_page(&parts, strand_count)? {
                        (found_card(self.view, strand, parts[0].words.as_ref())?)
                    }
                }
                (self.pager(self.query, strand_count))
            }
        };
        Ok(Column { strand_count, section })
    }

    /// The strands of the page that was asked for, out of the `strand_count` that `parts` have one after another.
    fn strands_on_page(&self, parts: &[Selection], strand_count: usize) -> Result<Vec<Strand>> {
        let mut left_to_skip = self.page_number() * self.page_size();
        let wanted_count = strand_count.saturating_sub(left_to_skip).min(self.page_size());

        let mut strands = Vec::new();
        for selection in parts {
            if strands.len() == wanted_count {
                break;
            }
            // The empty position starts the scan at the first strand, so the strands of earlier pages are skipped here.
            self.view.store.scan_records(selection, &[], |_position, json| {
                if left_to_skip > 0 {
                    left_to_skip -= 1;
                    return Ok(ControlFlow::Continue(()));
                }
                strands.push(parse_json(json)?);
                Ok(if strands.len() == wanted_count { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            })?;
        }
        Ok(strands)
    }

    /// The links under a column, whose own query is `list_query`. A list that is alone links to its previous and next
    /// pages. A lane that is beside the others, and has more strands than fit, links to the view of it alone.
    fn pager(&self, list_query: &Fields, strand_count: usize) -> Markup {
        let url_of_page = |number: usize| list_query.with("page", number).to_url("/");
        let page_number = self.page_number();
        let has_more = strand_count > (page_number + 1) * self.page_size();
        html! {
            div.pager {
                @if page_number > 0 {
                    a.button href=(url_of_page(page_number - 1)) { "Previous" }
                }
                @if has_more && self.is_one_list() {
                    a.button href=(url_of_page(page_number + 1)) { "Next" }
                } @else if has_more {
                    a href=(url_of_page(0)) { "All " (strand_count) }
                }
            }
        }
    }
}
