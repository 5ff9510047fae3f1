//! An [`HttpClient`] for the servers that the implementation runs on loopback. It has no TLS, and uses no proxy.

use http_body_util::BodyExt;
use hyper::Request;
use hyper::body::{Bytes, Incoming};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;

use super::wait::with_deadline;

/// A response whose head has arrived, and whose body may still be on its way.
pub type Response = hyper::Response<Incoming>;

/// Sends requests, and keeps its connections open between them. It follows no redirect.
#[derive(Debug)]
pub struct HttpClient(Client<HttpConnector, String>);

impl HttpClient {
    /// A client with no connection yet.
    pub fn new() -> Self {
        Self(Client::builder(TokioExecutor::new()).build_http())
    }

    /// Sends a request, which must be to loopback, and waits for the head of its response.
    pub async fn send(&self, request: Request<String>) -> Response {
        assert_eq!(request.uri().host(), Some("127.0.0.1"), "{} is not on loopback", request.uri());
        with_deadline("a response", self.0.request(request)).await.unwrap()
    }
}

/// The next piece of a response's body, or `None` at its end.
pub async fn next_chunk(response: &mut Response) -> Option<Bytes> {
    let frame = response.frame().await?.unwrap();
    // Trailers are the only other kind of frame, and they come last.
    frame.into_data().ok()
}

/// The whole body of a response.
pub async fn read_text(response: Response) -> String {
    let body = with_deadline("a body", response.collect()).await.unwrap();
    String::from_utf8_lossy(&body.to_bytes()).into_owned()
}
