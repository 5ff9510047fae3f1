//! The [`Filters`] that narrow a listing, a claim, a wait or the log.
//!
//! Tool definitions go into every request that an agent makes, so they must be short. A tool therefore takes most
//! filters as one list of strings, which is parsed as the command line is.

use braid_base::error::{Result, UserError};
use braid_core::{IssueType, Priority, Status, Time, limits};
use clap::{Args, FromArgMatches};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

use crate::ops::View;
use crate::ops::values::warn_if_label_has_comma;
use crate::store::{Selection, SortKey, StrandScope};

const HEADING: &str = "Filters";
/// As a status, this stands for any. `bd` and `gh` have it too.
const ANY_STATUS: &str = "all";

/// The conditions that a strand must all pass, and the order in which such strands come.
#[derive(Args, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "FilterArguments")]
#[schemars(with = "FilterArguments")]
pub struct Filters {
    /// Only with any of these statuses, as in open,in_progress
    #[arg(long, help_heading = HEADING)]
    pub status: Vec<Status>,
    /// Only with all of these labels
    #[arg(short, long = "label", value_name = "LABEL", help_heading = HEADING)]
    pub labels: Vec<String>,
    /// Only with any of these labels
    #[arg(long, value_name = "LABEL", help_heading = HEADING)]
    pub any_label: Vec<String>,
    /// Only with none of these labels
    #[arg(long, value_name = "LABEL", help_heading = HEADING)]
    pub not_label: Vec<String>,
    /// Only this exact assignee; @me is you
    #[arg(long, help_heading = HEADING)]
    pub assignee: Option<String>,
    /// Only with no assignee
    #[arg(long, help_heading = HEADING)]
    pub unassigned: bool,
    /// Only this type
    #[arg(short, long, help_heading = HEADING)]
    pub r#type: Option<IssueType>,
    /// Only with any of these priorities (0 to 4)
    #[arg(short, long, value_delimiter = ',', allow_negative_numbers = true, help_heading = HEADING)]
    pub priority: Vec<Priority>,
    /// Only this strand's descendants, at any depth
    #[arg(long, value_name = "ID", help_heading = HEADING)]
    pub parent: Option<String>,
    /// Only changed since then: a span such as 24h or 7d, a date, or RFC 3339
    #[arg(long, value_name = "WHEN", help_heading = HEADING)]
    pub updated_since: Option<String>,
    /// Only last changed before then
    #[arg(long, value_name = "WHEN", help_heading = HEADING)]
    pub updated_before: Option<String>,
    /// Only stuck work: marked blocked, or in progress with a blocker, a lapsed lease or no change for a day
    #[arg(long, help_heading = HEADING)]
    pub stuck: bool,
    /// Sort by priority, created (newest first), updated (latest first), title, or frees (how much each unblocks)
    #[arg(long, value_name = "KEY", ignore_case = true, hide_possible_values = true, help_heading = HEADING)]
    pub sort: Option<SortKey>,
    /// Turn the order round
    #[arg(long, help_heading = HEADING)]
    pub reverse: bool,
}

/// The filters as the first tools take them: four by name, and any in a list.
#[derive(Deserialize, JsonSchema)]
struct FilterArguments {
    /// Only with all of these labels
    #[serde(default)]
    labels: Vec<String>,
    /// Only this exact assignee
    assignee: Option<String>,
    /// Only this type
    r#type: Option<IssueType>,
    /// Only with any of these priorities (0 to 4)
    #[serde(default)]
    priority: Vec<Priority>,
    /// More, as CLI flags; see braid_list
    #[serde(default)]
    filters: Vec<String>,
}

impl TryFrom<FilterArguments> for Filters {
    type Error = UserError;

    fn try_from(named: FilterArguments) -> Result<Self> {
        let mut filters = Self::parse_list(&named.filters)?;
        if named.assignee.is_some() && filters.assignee.is_some() || named.r#type.is_some() && filters.r#type.is_some()
        {
            return Err(UserError::new("the assignee or the type is given both by name and in `filters`"));
        }

        filters.labels.extend(named.labels);
        filters.priority.extend(named.priority);
        filters.assignee = filters.assignee.or(named.assignee);
        filters.r#type = filters.r#type.or(named.r#type);
        Ok(filters)
    }
}

impl Filters {
    /// Reads a tool's argument that is nothing but the list.
    pub(crate) fn deserialize_list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse_list(&Vec::deserialize(deserializer)?).map_err(de::Error::custom)
    }

    /// Reads flags as the command line has them. An item may be a flag, a value, or whole flags with their values.
    fn parse_list(items: &[String]) -> Result<Self> {
        if items.is_empty() {
            return Ok(Self::default());
        }

        let mut words = Vec::new();
        for item in items {
            let has_flag_and_value = item.trim_start().starts_with('-') && item.contains(char::is_whitespace);
            match shlex::split(item) {
                Some(item_words) if has_flag_and_value => words.extend(item_words),
                _ => words.push(item.clone()),
            }
        }

        let command = Self::augment_args(clap::Command::new("filters").no_binary_name(true).disable_help_flag(true));
        let parsed = command.clone().try_get_matches_from(words).and_then(|matches| Self::from_arg_matches(&matches));
        parsed.map_err(|error| list_error(&error, &command))
    }

    /// Whether no filter is given.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Selects the strands in `scope` that pass these filters.
    pub fn into_selection(self, view: &View<'_>, scope: StrandScope) -> Result<Selection> {
        self.check()?;
        let parse_time = |text: Option<String>| text.map(|text| Time::parse_past_time(&text, view.now)).transpose();
        let ancestor = match &self.parent {
            Some(id) => Some(view.resolve(id)?.id),
            None => None,
        };

        let selection = Selection {
            scope,
            now: view.now,
            statuses: self.statuses(view)?,
            labels: self.labels,
            any_labels: with_their_parts(self.any_label),
            excluded_labels: with_their_parts(self.not_label),
            assignee: self.assignee.map(|name| view.resolve_name(name)).transpose()?,
            is_unassigned: self.unassigned,
            issue_type: self.r#type,
            priorities: self.priority,
            ancestor,
            updated_since: parse_time(self.updated_since)?,
            updated_before: parse_time(self.updated_before)?,
            is_stuck: self.stuck,
            sort: self.sort,
            is_reversed: self.reverse,
            ..Selection::default()
        };
        if selection.uses_update_times() {
            view.warn(view.store.outdated_index_warning()?);
        }
        Ok(selection)
    }

    fn check(&self) -> Result<()> {
        for label in self.labels.iter().chain(&self.any_label).chain(&self.not_label) {
            limits::NAME.check_not_blank("a label", label)?;
        }
        if self.unassigned && self.assignee.is_some() {
            return Err(UserError::new("no strand is both unassigned and has an assignee").hint("give one of the two"));
        }
        Ok(())
    }

    /// The statuses to look for. It is empty if any will do.
    ///
    /// A status is taken as it is spelled if some strand has it. Otherwise it may be a list, or a synonym.
    fn statuses(&self, view: &View<'_>) -> Result<Vec<Status>> {
        let is_stored = |status: &Status| Ok::<_, UserError>(view.store.count_with_status(status)? > 0);

        let mut statuses = Vec::new();
        for given in &self.status {
            if is_stored(given)? {
                statuses.push(given.clone());
                continue;
            }
            for part in given.split(',') {
                let status: Status = part.trim().parse()?;
                if status.eq_ignore_ascii_case(ANY_STATUS) {
                    return Ok(Vec::new());
                }
                statuses.push(if is_stored(&status)? { status } else { status.resolve_synonym() });
            }
        }
        Ok(statuses)
    }
}

/// The labels, and the parts of any that has a comma. That may separate two labels, or be a part of one.
fn with_their_parts(mut labels: Vec<String>) -> Vec<String> {
    let lists = labels.iter().filter(|label| label.contains(','));
    let parts: Vec<String> = lists.flat_map(|list| list.split(',')).map(|part| part.trim().to_owned()).collect();
    labels.extend(parts);
    labels
}

/// The error for a list of filters that does not parse. clap's own ends with advice about a command line.
fn list_error(error: &clap::Error, command: &clap::Command) -> UserError {
    let text = error.to_string();
    let first_paragraph = text.split("\n\n").next().unwrap_or_default();
    let problem: Vec<&str> = first_paragraph.trim_start_matches("error: ").split_whitespace().collect();

    let flags: Vec<String> =
        command.get_arguments().filter_map(|flag| Some(format!("--{}", flag.get_long()?))).collect();
    UserError::new(format!("`filters`: {}", problem.join(" "))).hint(format!(
        r#"write each like "--parent ID", and quote a value with spaces; the flags are {}"#,
        flags.join(", ")
    ))
}

/// For a selection that found nothing: warns of the filters that may be mistyped.
pub fn warn_of_mistyped_filters(view: &View<'_>, selection: &Selection) {
    let mut statuses = Vec::from_iter(&selection.statuses);
    if let StrandScope::Status(status) = &selection.scope {
        statuses.push(status);
    }
    // One that some strand has is no mistake, though braid does not know it.
    statuses.retain(|status| view.store.count_with_status(status).is_ok_and(|count| count == 0));
    view.warn(statuses.into_iter().filter_map(Status::filter_warning_if_unknown));
    if let Some(issue_type) = selection.issue_type.as_ref().filter(|issue_type| **issue_type != IssueType::MEMORY) {
        view.warn(issue_type.filter_warning_if_unknown());
    }
    for label in &selection.labels {
        warn_if_label_has_comma(view, label);
    }

    if selection.text.is_some() {
        let advice = "`braid find` (braid_find, with --extended) looks for its words in any order and form";
        view.warn([format!("no strand has exactly that text; {advice}")]);
    }
    if selection.words.as_ref().is_some_and(|words| words.phrases().next().is_none()) {
        view.warn(["the words have no letter or digit; `braid search` (braid_search) finds any text".to_owned()]);
    }
}
