//! A [`WebProxy`] is an HTTP proxy in the runner, like the one that is a cloud agent's only way out.

use std::io;
use std::net::SocketAddr;

use data_encoding::BASE64;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

/// The one destination that the proxy allows. No resolver knows the name, so only the proxy can reach it.
const RELAY_BEHIND_PROXY: &str = "relay.invalid:80";

/// A proxy on loopback that answers `CONNECT`. It stops when it is dropped.
#[derive(Debug)]
pub struct WebProxy {
    pub address: SocketAddr,
    _server: JoinSet<()>,
}

impl WebProxy {
    /// Starts a proxy whose tunnels lead to `relay`. If there are `credentials`, as `USER:PASSWORD`, it demands them.
    pub async fn start(relay: SocketAddr, credentials: Option<&str>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let authorization = credentials.map(|text| format!("Basic {}", BASE64.encode(text.as_bytes())));

        let mut server = JoinSet::new();
        server.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _address)) = listener.accept().await {
                connections.spawn(serve(client, relay, authorization.clone()));
            }
        });
        Self { address, _server: server }
    }
}

/// Answers one client's request, and then carries its tunnel until either side closes it.
async fn serve(client: TcpStream, relay: SocketAddr, authorization: Option<String>) -> io::Result<()> {
    let mut client = BufReader::new(client);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if client.read_line(&mut head).await? == 0 {
            return Ok(());
        }
    }

    if authorization.is_some() && header(&head, "Proxy-Authorization") != authorization.as_deref() {
        let challenge = "HTTP/1.1 407 Who is it\r\nProxy-Authenticate: Basic realm=\"suite\"\r\n\r\n";
        return client.write_all(challenge.as_bytes()).await;
    }
    if !head.starts_with(&format!("CONNECT {RELAY_BEHIND_PROXY} ")) {
        return client.write_all(b"HTTP/1.1 403 Forbidden\r\n\r\n").await;
    }

    let mut relay = TcpStream::connect(relay).await?;
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    copy_bidirectional(&mut client, &mut relay).await?;
    Ok(())
}

fn header<'a>(head: &'a str, name: &str) -> Option<&'a str> {
    let mut headers = head.lines().filter_map(|line| line.split_once(':'));
    let (_name, value) = headers.find(|(key, _value)| key.eq_ignore_ascii_case(name))?;
    Some(value.trim())
}
