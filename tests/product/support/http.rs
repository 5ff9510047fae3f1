//! HTTP over a bare socket, so that a test chooses every header and sees every byte of the response.

use std::io::{Read, Write};
use std::net::TcpStream;

use super::waiting::TIMEOUT;

/// A whole HTTP response.
pub struct Response {
    /// The status line, the headers and the body.
    pub text: String,
}

impl Response {
    pub fn status(&self) -> u16 {
        let code = self.text.split(' ').nth(1).unwrap();
        code.parse().unwrap()
    }

    /// The value of a header, whose name must be given in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        let prefix = format!("{name}: ");
        let mut head = self.text.lines().take_while(|line| !line.is_empty());
        head.find_map(|line| line.strip_prefix(&prefix))
    }

    pub fn body(&self) -> &str {
        let (_head, body) = self.text.split_once("\r\n\r\n").unwrap();
        body
    }
}

/// Sends `request` as it is to `HOST:PORT`, and reads until the server closes the connection.
pub fn send(address: &str, request: &str) -> Response {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(TIMEOUT)).unwrap();
    stream.write_all(request.as_bytes()).unwrap();

    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    Response { text }
}

/// Sends a `GET` with no headers.
pub fn get(address: &str, path: &str) -> Response {
    send(address, &format!("GET {path} HTTP/1.0\r\n\r\n"))
}
