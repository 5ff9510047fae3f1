//! A loopback port that refuses connections, and the simplest HTTP request.

use std::io;
use std::net::{self, SocketAddr};
use std::sync::LazyLock;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::wait::with_deadline;

/// A port that nothing listens on, and that no other process can take while the runner lives.
///
/// It is the port of the client's end of an open connection.
struct DeadPort {
    client: net::TcpStream,
    _listener: net::TcpListener,
}

static DEAD_PORT: LazyLock<DeadPort> = LazyLock::new(|| {
    let listener = net::TcpListener::bind("127.0.0.1:0").unwrap();
    let client = net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    DeadPort { client, _listener: listener }
});

/// A loopback URL that refuses connections for the whole run.
pub fn dead_sync_server() -> String {
    format!("ws://{}", DEAD_PORT.client.local_addr().unwrap())
}

/// Sends an HTTP/1.0 `GET`, and appends the whole response to `response`. What came before an error is appended too.
pub async fn http_get(address: SocketAddr, host: &str, path: &str, response: &mut String) -> io::Result<()> {
    let mut stream = TcpStream::connect(address).await?;
    let request = format!("GET {path} HTTP/1.0\r\nHost: {host}\r\n\r\n");
    stream.write_all(request.as_bytes()).await?;

    // `read_to_string` would discard what it had read if the connection were reset.
    let mut bytes = Vec::new();
    let read = with_deadline("the response", stream.read_to_end(&mut bytes)).await;
    response.push_str(&String::from_utf8_lossy(&bytes));
    read?;
    Ok(())
}
