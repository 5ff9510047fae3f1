//! The pieces that pages are made of. maud escapes all text; [`markdown`] is the one thing that gives markup.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Display;
use std::sync::LazyLock;

use braid_base::error::counted;
use braid_base::text::{escape_controls, shortened};
use braid_core::Time;
use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// Sanitising costs the square of the depth.
const DEEPEST: usize = 40;
const LONGEST_DIFF: usize = 300;

/// One line of someone's text, with nothing in it that could reorder what is around it.
pub fn plain(text: &str) -> Cow<'_, str> {
    escape_controls(text, "")
}

/// HTML in the text is shown as text, and an image becomes a link to it.
pub fn markdown(text: &str) -> Markup {
    static SANITISER: LazyLock<ammonia::Builder<'static>> = LazyLock::new(|| {
        let mut sanitiser = ammonia::Builder::default();
        sanitiser.rm_tags(["img"]).url_schemes(HashSet::from(["http", "https", "mailto"]));
        sanitiser.url_relative(ammonia::UrlRelative::Deny);
        sanitiser
    });
    let (mut depth, mut deepest, mut markup) = (0_usize, 0, String::new());
    let parser =
        Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS);
    let events = parser.map(|event| {
        depth = depth + usize::from(matches!(event, Event::Start(_))) - usize::from(matches!(event, Event::End(_)));
        deepest = deepest.max(depth);
        match event {
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            Event::Start(Tag::HtmlBlock) => Event::Start(Tag::CodeBlock(pulldown_cmark::CodeBlockKind::Indented)),
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
            Event::Start(Tag::Image { link_type, dest_url, title, id }) => {
                Event::Start(Tag::Link { link_type, dest_url, title, id })
            }
            Event::End(TagEnd::Image) => Event::End(TagEnd::Link),
            Event::TaskListMarker(is_done) => Event::Text(if is_done { "☑ " } else { "☐ " }.into()),
            // Agents write a line for each note, and seldom a blank one between.
            Event::SoftBreak => Event::HardBreak,
            event => event,
        }
    });
    pulldown_cmark::html::push_html(&mut markup, events);
    html! { div.prose { @if deepest > DEEPEST { pre { (text) } } @else { (PreEscaped(SANITISER.clean(&markup).to_string())) } } }
}

/// Lines, each after its sign.
pub fn diff<'a>(lines: impl IntoIterator<Item = (char, &'a str)>) -> Markup {
    let mut lines = lines.into_iter();
    html! {
        pre.diff {
            @for (sign, line) in lines.by_ref().take(LONGEST_DIFF) {
                @let line = format!("{sign} {}", escape_controls(&shortened(line, 2000), "\t"));
                @match sign { '+' => ins { (line) }, '-' => del { (line) }, _ => span { (line) } }
            }
            @if let more @ 1.. = lines.count() { span { "and " (counted(more, "more line")) } }
        }
    }
}

/// How long ago, or how soon.
pub fn when(time: &Time) -> Markup {
    let minutes = (time.instant() - braid_system::clock::now()).as_mins();
    let span = match minutes.unsigned_abs() {
        minutes @ ..90 => format!("{minutes} min"),
        minutes @ ..2880 => format!("{} h", (minutes + 30) / 60),
        minutes => format!("{} days", (minutes + 720) / 1440),
    };
    let text = match minutes {
        0 => "just now".to_owned(),
        1..86_400 => format!("in {span}"),
        -86_400..0 => format!("{span} ago"),
        _ => format!("{:.10}", time.to_string()),
    };
    html! { time datetime=(time) title=(time) { (text) } }
}

pub fn empty(heading: &str, advice: Markup) -> Markup {
    html! { div.empty { h2 { (heading) } p { (advice) } } }
}

pub fn hidden(name: &str, value: impl Display) -> Markup {
    html! { input type="hidden" name=(name) value=(value); }
}

/// A form about one thing.
pub fn form(action: &str, id: &str, class: &str, fields: Markup) -> Markup {
    html! { form.(class) method="post" action=(action) { (hidden("id", id)) (fields) } }
}

/// A form that is one button.
pub fn button(action: &str, id: &str, class: &str, label: &str) -> Markup {
    form(
        action,
        id,
        "inline",
        html! { button.(class) data-confirm=[(class == "danger").then(|| format!("{label}?"))] { (label) } },
    )
}

pub fn input(label: &str, name: &str, value: &str, example: &str) -> Markup {
    html! { label { span { (label) } input name=(name) value=(value) placeholder=(example) autocomplete="off"; } }
}

/// Each choice is a value and its text. A value that is none of them is added, so that saving keeps it.
pub fn select(label: &str, name: &str, value: &str, choices: &[(&str, &str)]) -> Markup {
    let own = choices.iter().all(|(choice, _)| *choice != value).then_some((value, value));
    html! {
        label {
            span { (label) }
            select name=(name) {
                @for (choice, text) in choices.iter().chain(&own) { option value=(choice) selected[*choice == value] { (text) } }
            }
        }
    }
}

/// Words that are their own text.
pub fn choices<'a>(words: &[&'a str]) -> Vec<(&'a str, &'a str)> {
    words.iter().map(|word| (*word, *word)).collect()
}

/// The choices, after one that sends nothing.
pub fn or_blank<'a>(text: &'a str, choices: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
    [&[("", text)], choices].concat()
}

/// A field's name as a heading.
pub fn titled(name: &str) -> String {
    let (first, rest) = name.split_at_checked(1).unwrap_or(("", name));
    first.to_uppercase() + &rest.replace('_', " ")
}
