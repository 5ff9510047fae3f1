//! The [`Browser`] itself: the server that it started, its cookies, and the page that it shows.

use std::collections::BTreeMap;

use hyper::Request;
use hyper::header::{CONTENT_TYPE, COOKIE, LOCATION, ORIGIN, REFERER, SET_COOKIE};
use hyper::http::request::Builder;
use tokio::process::{Child, Command};
use url::{Url, form_urlencoded};

use super::form::{Entry, fields_to_send};
use super::html::Element;
use crate::checks::secrets::Secrets;
use crate::system::announcement::start_server;
use crate::system::http_client::{HttpClient, Response, read_text};

const MAX_REDIRECTS: usize = 10;
const HEADINGS: [&str; 6] = ["h1", "h2", "h3", "h4", "h5", "h6"];

/// A running web client, with one of its pages open. Every page is checked for leaks.
#[derive(Debug)]
pub struct Browser {
    /// Dropping it kills the server.
    _server: Child,
    client: HttpClient,
    cookies: BTreeMap<String, String>,
    secrets: Secrets,
    url: Url,
    page: Element,
}

impl Browser {
    /// Starts a web client, and opens the URL that it prints.
    pub async fn open(command: Command, secrets: Secrets) -> Self {
        let server = start_server(command).await;

        let mut browser = Self {
            _server: server.process,
            client: HttpClient::new(),
            cookies: BTreeMap::new(),
            secrets,
            url: server.url.clone(),
            page: Element::default(),
        };
        browser.navigate(Request::get(server.url.as_str()), String::new()).await;
        browser
    }

    /// The words on the open page.
    pub fn page_text(&self) -> String {
        self.page.text()
    }

    /// Follows the first link that has exactly these words.
    pub async fn follow_link(&mut self, words: &str) {
        let links = self.page.find_all(&["a"]);
        let Some(link) = links.iter().find(|link| link.text() == words) else {
            panic!("the page has no link {words:?}: {}", self.page_text());
        };

        let target = self.url.join(link.attribute("href").expect("an address")).unwrap();
        self.navigate(Request::get(target.as_str()), String::new()).await;
    }

    /// Fills in the `entries` in the form that has this button, and posts the form. A `heading` picks the form that is
    /// under that heading.
    pub async fn press(&mut self, button: &str, heading: Option<&str>, entries: &[Entry]) {
        let form = self.find_form(button, heading);
        let target = self.url.join(form.attribute("action").unwrap_or_default()).unwrap();
        let fields = fields_to_send(form, entries);
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();

        let request = Request::post(target.as_str())
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .header(ORIGIN, self.url.origin().ascii_serialization())
            .header(REFERER, self.url.as_str());
        self.navigate(request, body).await;
    }

    /// The first form with this button. If a `heading` is given, it must be the nearest heading above the form.
    fn find_form(&self, button: &str, heading: Option<&str>) -> &Element {
        let mut last_heading = String::new();
        for element in self.page.find_all(&[&HEADINGS[..], &["form"]].concat()) {
            if element.name != "form" {
                last_heading = element.text();
                continue;
            }

            let is_under_heading = heading.is_none_or(|heading| heading == last_heading);
            let has_button = element.find_all(&["button"]).iter().any(|found| found.text() == button);
            if is_under_heading && has_button {
                return element;
            }
        }
        panic!("the page has no button {button:?} under {heading:?}: {}", self.page_text());
    }

    /// Sends a request, follows its redirects, and makes the final response the open page, even if its status is an
    /// error.
    async fn navigate(&mut self, request: Builder, body: String) {
        let mut response = self.send(request, body).await;
        for _ in 0..MAX_REDIRECTS {
            let Some(location) = response.headers().get(LOCATION) else {
                let html = read_text(response).await;
                self.secrets.assert_absent("a page", &html);
                self.page = Element::parse(&html);
                return;
            };

            let target = self.url.join(location.to_str().unwrap()).unwrap();
            response = self.send(Request::get(target.as_str()), String::new()).await;
        }
        panic!("{} redirects without end", self.url);
    }

    /// Sends one request with the cookies, and keeps any that its response sets.
    async fn send(&mut self, request: Builder, body: String) -> Response {
        let cookies: Vec<_> = self.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let request = request.header(COOKIE, cookies.join("; ")).body(body).unwrap();
        self.url = request.uri().to_string().parse().unwrap();

        let response = self.client.send(request).await;
        for header in response.headers().get_all(SET_COOKIE) {
            // The cookie's attributes follow the first semicolon.
            let cookie = header.to_str().unwrap().split(';').next().unwrap();
            let (name, value) = cookie.split_once('=').expect("a cookie");
            self.cookies.insert(name.to_owned(), value.to_owned());
        }
        response
    }
}
