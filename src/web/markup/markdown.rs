//! Renders the Markdown that people and agents write as HTML that is safe to show.
//!
//! pulldown-cmark escapes all text and writes only a fixed set of elements. It trusts three things that a writer
//! controls: raw HTML, the address of a link or image, and the language of a code block. [`rewrite_event`] deals with
//! each of them.

use linkify::{LinkFinder, LinkKind};
use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{CodeBlockKind, CowStr, Event, LinkType, Options, Parser, Tag, TagEnd, TextMergeStream};

/// Text that is nested more deeply is shown as it was written, because a browser's work grows with the depth.
const MAX_DEPTH: usize = 40;

/// How a link's address may start. Any other could run a script, or lead to one of the web client's own pages.
const SAFE_LINK_PREFIXES: [&str; 3] = ["http://", "https://", "mailto:"];

/// Renders Markdown. Any HTML in it is shown as text, and an image becomes a link to that image.
pub(in crate::web) fn markdown(text: &str) -> Markup {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut depth = Depth::default();
    let mut open_links = OpenLinks::default();
    let mut bare_urls = BareUrls::default();
    // The parser splits text at characters such as `_`, which a URL may hold.
    let events = TextMergeStream::new(Parser::new_ext(text, options))
        .inspect(|event| depth.follow(event))
        .filter(|event| open_links.keeps(event))
        .flat_map(|event| bare_urls.link(event))
        .map(rewrite_event);
    let mut rendered = String::new();
    pulldown_cmark::html::push_html(&mut rendered, events);

    if depth.deepest > MAX_DEPTH {
        return html! { div.prose { pre { (text) } } };
    }
    html! { div.prose { (PreEscaped(rendered)) } }
}

/// Makes one piece of parsed Markdown safe, and fits it to the page.
fn rewrite_event(event: Event<'_>) -> Event<'_> {
    match event {
        // Raw HTML is shown as text, or as a block of code.
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),

        // An image becomes a link, so that opening a page fetches nothing from elsewhere.
        Event::Start(Tag::Link { link_type, dest_url, title, .. } | Tag::Image { link_type, dest_url, title, .. }) => {
            start_of_link(link_type, dest_url, title)
        }
        Event::End(TagEnd::Image) => Event::End(TagEnd::Link),

        // A block's language would become a CSS class, and a column's alignment a `style`, which the page forbids.
        Event::Start(Tag::CodeBlock(_language)) => Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
        Event::Start(Tag::Table(_alignments)) => Event::Start(Tag::Table(Vec::new())),

        // A real checkbox would look as if it could be ticked.
        Event::TaskListMarker(true) => Event::Text("☑ ".into()),
        Event::TaskListMarker(false) => Event::Text("☐ ".into()),

        // Agents write a line for each note, and seldom leave a blank one between them.
        Event::SoftBreak => Event::HardBreak,
        other => other,
    }
}

/// The event that opens a link. If the address is not safe, the link is given none, so its text leads nowhere.
fn start_of_link<'a>(link_type: LinkType, dest_url: CowStr<'a>, title: CowStr<'a>) -> Event<'a> {
    // The address of a link such as `<ada@example.com>` gets its `mailto:` when it is written out.
    let is_email = link_type == LinkType::Email;
    if is_email || has_safe_prefix(&dest_url) {
        Event::Start(Tag::Link { link_type, dest_url, title, id: "".into() })
    } else {
        Event::InlineHtml("<a>".into())
    }
}

fn has_safe_prefix(url: &str) -> bool {
    let lower_case_url = url.to_ascii_lowercase();
    SAFE_LINK_PREFIXES.iter().any(|prefix| lower_case_url.starts_with(prefix))
}

/// Makes links of the URLs in plain text, as a document's events go by.
#[derive(Default)]
struct BareUrls {
    is_in_link_or_code: bool,
}

impl BareUrls {
    /// The events that take the place of this one.
    fn link<'a>(&mut self, event: Event<'a>) -> Vec<Event<'a>> {
        match &event {
            Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::CodeBlock(_)) => self.is_in_link_or_code = true,
            Event::End(TagEnd::Link | TagEnd::Image | TagEnd::CodeBlock) => self.is_in_link_or_code = false,
            Event::Text(text) if !self.is_in_link_or_code => return with_links(text),
            _ => {}
        }
        vec![event]
    }
}

fn with_links(text: &str) -> Vec<Event<'static>> {
    let mut events = Vec::new();
    for span in LinkFinder::new().kinds(&[LinkKind::Url]).spans(text) {
        let piece = CowStr::from(span.as_str().to_owned());
        if span.kind().is_some() && has_safe_prefix(&piece) {
            let link = start_of_link(LinkType::Autolink, piece.clone(), "".into());
            events.extend([link, Event::Text(piece), Event::End(TagEnd::Link)]);
        } else {
            events.push(Event::Text(piece));
        }
    }
    events
}

/// Counts the links and images that have started and not yet ended, as a document's events go by.
#[derive(Default)]
struct OpenLinks(usize);

impl OpenLinks {
    /// False for the start and the end of an image inside a link, such as a badge. HTML allows no link inside another,
    /// so only that image's text is kept.
    fn keeps(&mut self, event: &Event<'_>) -> bool {
        match event {
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => {
                self.0 += 1;
                self.0 == 1
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                self.0 -= 1;
                self.0 == 0
            }
            _ => true,
        }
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;
    use regex::Regex;

    use super::*;

    /// The HTML inside the `div` that holds all prose.
    fn render(text: &str) -> String {
        let whole = markdown(text).into_string();
        let inside = whole.strip_prefix(r#"<div class="prose">"#).unwrap().strip_suffix("</div>").unwrap();
        inside.trim().to_owned()
    }

    #[test]
    fn links_to_the_web_and_to_email_are_kept() {
        for (text, address) in [
            ("[x](https://example.com/?a=1&b=2)", "https://example.com/?a=1&amp;b=2"),
            ("[x](HTTP://example.com)", "HTTP://example.com"),
            ("![x](https://example.com/x.png)", "https://example.com/x.png"),
            ("[x](mailto:ada@example.com)", "mailto:ada@example.com"),
            ("<ada@example.com>", "mailto:ada@example.com"),
        ] {
            assert!(render(text).starts_with(&format!(r#"<p><a href="{address}">"#)), "{text}");
        }
    }

    #[test]
    fn a_bare_url_is_linked_whole_unless_it_is_code_or_a_links_text() {
        let url = "https://example.com/a_b_(c)?d=1";
        assert_eq!(render(&format!("(See {url}.)")), format!(r#"<p>(See <a href="{url}">{url}</a>.)</p>"#));

        assert!(!render(&format!("`{url}`\n\n    {url}\n\nftp://example.com")).contains("<a"));
        assert_eq!(render(&format!("[{url}](https://example.org)")).matches("<a").count(), 1);
    }

    #[test]
    fn a_badge_links_to_its_target_and_not_to_its_image() {
        let badge = "[![CI](https://example.com/ci.svg) passes](https://example.com/ci)";

        assert_eq!(render(badge), r#"<p><a href="https://example.com/ci">CI passes</a></p>"#);
    }

    #[test]
    fn any_other_link_leads_nowhere() {
        for text in [
            "[x](javascript:alert(1))",
            "[x](JaVaScRiPt:alert(1))",
            "[x](&#106;avascript:alert(1))",
            "[x](< https://example.com>)",
            "![x](data:text/html,x)",
            "[x](/settings)",
            "[x](//example.com)",
            "[x](http:/settings)",
            "[x]\n\n[x]: javascript:alert(1)",
        ] {
            assert_eq!(render(text), "<p><a>x</a></p>", "{text}");
        }
    }

    /// Pieces of Markdown and HTML, which are put together at random.
    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "\n", "\n\n", " ", "\t", "x", "\"", "'", "\\", "<", ">", "&#60;", "&quot;", "*", "~~", "`", "# ", "> ", "- [x] ",
        "2. ", "---", "[", "![", "]", "](", ")", " \"", "]: ", "[x](", "https://example.com", "ada@example.com",
        "javascript:", "\n```x\ty", "\n|a|b|\n|:-|-:|\n|", "<script>", "<p onclick=x>", "<!--", "<?", "</div>",
    ];

    /// Every tag that the rendered HTML may hold.
    const ALLOWED_TAG: &str = r#"(?x)
        </?(a|blockquote|code|del|em|h[1-6]|li|ol|p|pre|strong|table|tbody|td|th|thead|tr|ul)>
        | <(br|hr)\x20/>
        | <ol\x20start="\d+">
        | <a\x20href="(https://|mailto:)[^"<>]*"(\x20title="[^"<>]*")?>
    "#;

    #[test]
    fn no_text_gives_any_other_element_or_attribute() {
        let allowed_tag = Regex::new(ALLOWED_TAG).unwrap();
        let config = ProptestConfig {
            cases: 5000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        };

        proptest!(config, |(pieces in prop::collection::vec(select(PIECES), 0..24))| {
            let rendered = render(&pieces.concat());

            let without_allowed_tags = allowed_tag.replace_all(&rendered, "");
            prop_assert!(!without_allowed_tags.contains(['<', '>']), "{rendered}");
        });
    }
}
