//! Shows plain text and times.

use std::borrow::Cow;

use braid_base::text::escape_controls;
use braid_core::Time;
use braid_system::clock;
use maud::{Markup, html};

const MINUTES_PER_HOUR: u64 = 60;
const MINUTES_PER_DAY: u64 = 24 * MINUTES_PER_HOUR;
/// A time that is further from now than this is shown as a date.
const MAX_RELATIVE_MINUTES: u64 = 60 * MINUTES_PER_DAY;
const DATE_LENGTH: usize = "2026-01-31".len();

/// Someone's text as one line. Control characters are escaped, since some could reorder the text around them.
pub(in crate::web) fn one_line(text: &str) -> Cow<'_, str> {
    escape_controls(text, "")
}

/// A field's name as a heading: `acceptance_criteria` becomes `Acceptance criteria`.
pub(in crate::web) fn field_heading(name: &str) -> String {
    let (first_letter, rest) = name.split_at_checked(1).unwrap_or(("", name));
    first_letter.to_uppercase() + &rest.replace('_', " ")
}

/// What a page shows in place of a list that has no items.
pub(in crate::web) fn empty_state(heading: &str, advice: Markup) -> Markup {
    html! {
        div.empty {
            h2 { (heading) }
            p { (advice) }
        }
    }
}

/// A time as "3 h ago" or "in 5 days", or as a date if it is far from now. The exact time shows on hover.
pub(in crate::web) fn relative_time(time: &Time) -> Markup {
    let minutes_from_now = (time.instant() - clock::now()).as_mins();
    let distance = minutes_from_now.unsigned_abs();

    let text = if distance == 0 {
        "just now".to_owned()
    } else if minutes_from_now > 0 && distance < MAX_RELATIVE_MINUTES {
        format!("in {}", rounded_duration(distance))
    } else if minutes_from_now < 0 && distance <= MAX_RELATIVE_MINUTES {
        format!("{} ago", rounded_duration(distance))
    } else {
        time.to_string().chars().take(DATE_LENGTH).collect()
    };
    html! { time datetime=(time) title=(time) { (text) } }
}

/// A duration in words. It is in minutes if it is under an hour and a half, in hours if it is under two days, and
/// otherwise in days. Hours and days are rounded to the nearest.
fn rounded_duration(minutes: u64) -> String {
    let rounded_to = |unit: u64| (minutes + unit / 2) / unit;
    if minutes < MINUTES_PER_HOUR * 3 / 2 {
        format!("{minutes} min")
    } else if minutes < 2 * MINUTES_PER_DAY {
        format!("{} h", rounded_to(MINUTES_PER_HOUR))
    } else {
        format!("{} days", rounded_to(MINUTES_PER_DAY))
    }
}
