//! Renders the Markdown that people and agents write as HTML that is safe to show.

use std::collections::HashSet;
use std::sync::LazyLock;

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// Text that is nested more deeply is shown as it was written, because sanitising costs the square of the depth.
const MAX_DEPTH: usize = 40;

/// Removes images, and every link that is not an absolute one to the web or to an email address.
static SANITISER: LazyLock<ammonia::Builder<'static>> = LazyLock::new(|| {
    let mut sanitiser = ammonia::Builder::default();
    sanitiser.rm_tags(["img"]);
    sanitiser.url_schemes(HashSet::from(["http", "https", "mailto"]));
    sanitiser.url_relative(ammonia::UrlRelative::Deny);
    sanitiser
});

/// Renders Markdown. Any HTML in it is shown as text, and an image becomes a link to that image.
pub(in crate::web) fn markdown(text: &str) -> Markup {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut depth = Depth::default();
    let events = Parser::new_ext(text, options).inspect(|event| depth.follow(event)).map(rewrite_event);
    let mut unsanitised = String::new();
    pulldown_cmark::html::push_html(&mut unsanitised, events);

    if depth.deepest > MAX_DEPTH {
        return html! { div.prose { pre { (text) } } };
    }
    let sanitised = SANITISER.clean(&unsanitised).to_string();
    html! { div.prose { (PreEscaped(sanitised)) } }
}

/// Adapts one piece of parsed Markdown for the page. Raw HTML becomes text or a code block, an image becomes a link, a
/// task's checkbox becomes a symbol, and a single newline becomes a line break.
fn rewrite_event(event: Event<'_>) -> Event<'_> {
    match event {
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),

        Event::Start(Tag::Image { link_type, dest_url, title, id }) => {
            Event::Start(Tag::Link { link_type, dest_url, title, id })
        }
        Event::End(TagEnd::Image) => Event::End(TagEnd::Link),

        // The sanitiser would remove a real checkbox.
        Event::TaskListMarker(true) => Event::Text("☑ ".into()),
        Event::TaskListMarker(false) => Event::Text("☐ ".into()),

        // Agents write a line for each note, and seldom leave a blank one between them.
        Event::SoftBreak => Event::HardBreak,
        other => other,
    }
}

/// Measures how deeply a document's elements are nested, as its events go by.
#[derive(Default)]
struct Depth {
    current: usize,
    deepest: usize,
}

impl Depth {
    fn follow(&mut self, event: &Event<'_>) {
        match event {
            Event::Start(_) => self.current += 1,
            Event::End(_) => self.current -= 1,
            _ => {}
        }
        self.deepest = self.deepest.max(self.current);
    }
}
