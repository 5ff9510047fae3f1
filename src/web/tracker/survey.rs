//! The [`Survey`] has what only a look through the whole skein can tell: the choices for filters, and any cycles.

use std::sync::Arc;
use std::time::{Duration, Instant};

use braid_base::error::{Result, counted};
use braid_core::rules::graph::Cycle;
use braid_tracker::ops::View;
use braid_tracker::ops::stats::open_epics;
use braid_tracker::store::StoreVersion;
use maud::{Markup, html};
use parking_lot::Mutex;

use crate::web::fields::url_with_id;
use crate::web::markup::{Choice, one_line};

/// The most choices that one filter offers. A URL may still name any other.
const MAX_CHOICES: usize = 300;
const MAX_CYCLES_SHOWN: usize = 3;
const MAX_STRANDS_SHOWN_OF_A_CYCLE: usize = 12;

/// A survey stands for this many times as long as it took to make. For a small skein that is no time at all, and a large
/// and busy one spends little of its time on surveys.
const REST_FACTOR: u32 = 20;

/// The facts about a whole skein that pages show.
pub(in crate::web) struct Survey {
    /// The labels that are used most, in order of name.
    pub(super) labels: Vec<Choice>,
    /// The assignees of unclosed work.
    pub(super) assignees: Vec<Choice>,
    /// The epics that are not closed.
    pub(super) epics: Vec<Choice>,
    cycles: Vec<Cycle>,
}

impl Survey {
    fn of(view: &View<'_>) -> Result<Self> {
        let most_used = view.store.label_counts()?.into_iter().take(MAX_CHOICES);
        let mut labels: Vec<String> = most_used.map(|count| count.label).collect();
        labels.sort_by_key(|label| label.to_lowercase());

        let mut assignees = view.store.assignees()?;
        assignees.truncate(MAX_CHOICES);
        let epics = open_epics(view)?.into_iter().take(MAX_CHOICES);

        Ok(Self {
            labels: Choice::for_each_word(&labels),
            assignees: Choice::for_each_word(&assignees),
            epics: epics.map(|epic| Choice::new(epic.id.to_string(), epic.title)).collect(),
            cycles: view.store.deadlocks()?,
        })
    }

    /// A notice of each of the first few cycles, which stays for as long as the cycle does.
    pub(super) fn cycle_notices(&self) -> Markup {
        let left_out = self.cycles.len().saturating_sub(MAX_CYCLES_SHOWN);
        html! {
            @for cycle in self.cycles.iter().take(MAX_CYCLES_SHOWN) { (cycle_notice(cycle)) }
            @if left_out > 0 { p.note { "There are more: " (counted(left_out, "other cycle")) "." } }
        }
    }
}

/// Names the strands of a cycle, and says how to break it.
pub(super) fn cycle_notice(cycle: &Cycle) -> Markup {
    html! {
        p.note.cycle {
            b { "A cycle: " }
            @for (position, id) in cycle.iter().take(MAX_STRANDS_SHOWN_OF_A_CYCLE).enumerate() {
                @if position > 0 { ", " }
                a href=(url_with_id("/strand", id)) { code { (one_line(id)) } }
            }
            @if cycle.len() > MAX_STRANDS_SHOWN_OF_A_CYCLE { " and " (cycle.len() - MAX_STRANDS_SHOWN_OF_A_CYCLE) " more" }
            " wait for each other. None can be claimed until you remove an edge or close one."
        }
    }
}

/// The latest survey, which all requests share.
#[derive(Default)]
pub(in crate::web) struct SurveyCache(Mutex<Option<CachedSurvey>>);

#[derive(Clone)]
struct CachedSurvey {
    survey: Arc<Survey>,
    version: StoreVersion,
    made_at: Instant,
    rest: Duration,
}

impl CachedSurvey {
    fn is_resting(&self, version: StoreVersion) -> bool {
        self.version != version && self.made_at.elapsed() < self.rest
    }
}

impl SurveyCache {
    /// The survey of the skein as it is, or as it was a moment ago.
    pub(in crate::web) fn get(&self, view: &View<'_>) -> Result<Arc<Survey>> {
        let version = view.store.version(view.now)?;
        let cached = self.0.lock().clone();
        if let Some(cached) = cached.filter(|cached| cached.version == version || cached.is_resting(version)) {
            return Ok(cached.survey);
        }

        let started = Instant::now();
        let survey = Arc::new(Survey::of(view)?);
        let rest = started.elapsed() * REST_FACTOR;
        *self.0.lock() = Some(CachedSurvey { survey: survey.clone(), version, made_at: Instant::now(), rest });
        Ok(survey)
    }

    /// Whether [`SurveyCache::get`] would give a survey that is out of date. Open pages reload when that ends.
    pub(in crate::web) fn is_resting(&self, version: StoreVersion) -> bool {
        self.0.lock().as_ref().is_some_and(|cached| cached.is_resting(version))
    }
}
