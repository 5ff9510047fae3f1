//! The board's filters and search: their form, and what they select.

use braid_base::error::Result;
use braid_core::IssueType;
use braid_tracker::ops::View;
use braid_tracker::ops::listing::{Filters, Find, Listing, Search};
use braid_tracker::store::Selection;
use maud::{Markup, html};

use crate::web::fields::Fields;
use crate::web::markup::{Choice, hidden_input, select};
use crate::web::tracker::badges::priority_choices;
use crate::web::tracker::survey::Survey;

/// The filters that a query has, apart from its search.
pub(super) fn filters_of(query: &Fields) -> Result<Filters> {
    Ok(Filters {
        labels: query.comma_separated("label"),
        assignee: query.non_blank("assignee"),
        r#type: query.parse("type")?,
        priority: Vec::from_iter(query.parse("priority")?),
        parent: query.non_blank("epic"),
        ..Filters::default()
    })
}

/// What a search finds, in two parts. `among` gives the strands to look through.
///
/// First come the strands that have some of its words, best first, as for `braid find`. The rest have only its very
/// text, as for `braid search`, so that a word is found while it is still being typed. A search for an id finds that
/// strand, and then those that mention it.
pub(super) fn search_results(
    view: &View<'_>,
    text: &str,
    among: impl Fn() -> Result<Selection>,
) -> Result<Vec<Selection>> {
    let strand_with_id = view.store.strand(text)?;
    let words = Find { text: text.to_owned(), words: Vec::new(), filters: Filters::default() }.selection(view)?.words;
    let text = Search { text: text.to_owned(), filters: Filters::default() }.selection(view)?.text;

    if let Some(id) = strand_with_id.map(|strand| strand.id) {
        let mentions = Selection { text, excluded_id: Some(id.clone()), ..among()? };
        return Ok(vec![Selection { id: Some(id), ..among()? }, mentions]);
    }
    Ok(vec![Selection { words: words.clone(), ..among()? }, Selection { text, excluded_words: words, ..among()? }])
}

/// The search box and the filters, holding what the query has for each.
pub(super) fn filter_form(survey: &Survey, query: &Fields) -> Markup {
    let filter = |label: &str, name: &str, choices: &[Choice]| {
        select(label, name, query.text(name), &Choice::blank_then(&format!("Any {name}"), choices))
    };
    html! {
        form #filters .filters role="search" action="/" autocomplete="off" data-live {
            @if let Some(key) = query.non_blank("lane") {
                (hidden_input("lane", key))
                a.button href=(query.with("lane", "").with("page", "").to_url("/")) { "← Board" }
            }
            input #search type="search" name="q" value=(query.text("q")) placeholder="Search  ( / )" aria-label="Search";
            (filter("Epic", "epic", &survey.epics))
            (filter("Type", "type", &Choice::for_each_word(IssueType::KNOWN)))
            (filter("Priority", "priority", &priority_choices()))
            (filter("Label", "label", &survey.labels))
            (filter("Assignee", "assignee", &survey.assignees))
            noscript { button { "Filter" } }
            a #new .button.primary href="/new" aria-keyshortcuts="c" { "New strand" }
        }
    }
}
