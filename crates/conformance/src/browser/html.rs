//! A page of HTML as a tree of [`Element`]s, with just enough to find links and forms by their words.

use std::collections::HashMap;

use html5gum::{StartTag, Token, Tokenizer};

/// The elements that have no end tag, as the HTML standard lists them.
const VOID_ELEMENTS: [&str; 13] =
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"];

/// An element, with everything inside it.
#[derive(Debug, Default)]
pub struct Element {
    /// The tag's name, in lower case.
    pub name: String,
    attributes: HashMap<String, String>,
    children: Vec<Node>,
}

#[derive(Debug)]
enum Node {
    Element(Element),
    Text(String),
}

impl Element {
    /// Parses a page into a root element that has no name.
    ///
    /// An end tag closes its element, and any elements that are still open inside it. An end tag that matches no open
    /// element is ignored.
    pub fn parse(html: &str) -> Self {
        let mut open_elements = vec![Self::default()];

        for Ok(token) in Tokenizer::new(html) {
            match token {
                Token::StartTag(tag) => {
                    let element = Self::from_tag(&tag);
                    let has_no_content = tag.self_closing || VOID_ELEMENTS.contains(&element.name.as_str());
                    open_elements.push(element);
                    if has_no_content {
                        close_innermost(&mut open_elements);
                    }
                }
                Token::EndTag(tag) => {
                    let name = decode(&tag.name);
                    if let Some(depth) = open_elements.iter().rposition(|element| element.name == name) {
                        close_down_to(&mut open_elements, depth);
                    }
                }
                Token::String(text) => append(&mut open_elements, Node::Text(decode(&text))),
                _ => {}
            }
        }

        // Close everything but the root.
        close_down_to(&mut open_elements, 1);
        open_elements.remove(0)
    }

    fn from_tag(tag: &StartTag<()>) -> Self {
        let attributes = tag.attributes.iter().map(|(name, value)| (decode(name), decode(value))).collect();
        Self { name: decode(&tag.name), attributes, children: Vec::new() }
    }

    /// The value of an attribute. One that is written with no value, such as `checked`, is empty.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.get(name).map(String::as_str)
    }

    /// The words inside the element, with one space between them.
    pub fn text(&self) -> String {
        let mut words = Vec::new();
        for child in &self.children {
            match child {
                Node::Text(text) => words.extend(text.split_whitespace().map(str::to_owned)),
                Node::Element(element) => words.push(element.text()),
            }
        }
        words.retain(|word| !word.is_empty());
        words.join(" ")
    }

    /// Every element inside this one that has one of the `names`, in the page's order.
    pub fn find_all(&self, names: &[&str]) -> Vec<&Self> {
        let mut found = Vec::new();
        for child in &self.children {
            if let Node::Element(element) = child {
                if names.contains(&element.name.as_str()) {
                    found.push(element);
                }
                found.extend(element.find_all(names));
            }
        }
        found
    }
}

fn decode(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Adds a node to the innermost open element.
fn append(open_elements: &mut [Element], node: Node) {
    open_elements.last_mut().expect("the root is never closed").children.push(node);
}

fn close_innermost(open_elements: &mut Vec<Element>) {
    let element = open_elements.pop().expect("the root is never closed");
    append(open_elements, Node::Element(element));
}

/// Closes elements until only `depth` are open.
fn close_down_to(open_elements: &mut Vec<Element>, depth: usize) {
    while open_elements.len() > depth {
        close_innermost(open_elements);
    }
}
