//! The client's end of a connection to a relay.

use braid_base::error::{Result, UserError};
use braid_system::clock::now;
use futures_util::{Sink, SinkExt, StreamExt};
use jiff::SignedDuration;
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::http::Uri;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::protocol::frame::Frame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};
use tokio_tungstenite::tungstenite::{self, Bytes, ClientRequestBuilder, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};
use tokio_util::io::InspectReader;

use super::clock;
use super::wire::{self, Hello, Reply};

const FRAGMENT: usize = 32 << 10;
pub const UPLOAD_PING: &[u8] = b"upload";

type Observer = Box<dyn FnMut(&[u8]) + Send>;
pub type Socket = WebSocketStream<MaybeTlsStream<InspectReader<TcpStream, Observer>>>;

/// Where a relay is, and the token that it may want.
#[derive(Clone)]
pub struct Endpoint {
    pub url: String,
    pub token: Option<String>,
}

/// A connection that the relay has greeted.
pub struct Dialled {
    pub socket: Socket,
    pub hello: Hello,
    /// What to add to this machine's time to get the relay's, if it gave its time.
    pub clock_offset: Option<SignedDuration>,
}

/// A relay's URL, with its host and port.
pub fn parse_relay_url(url: &str) -> Result<(Uri, String, u16)> {
    let not_a_url = || UserError::new("a relay's URL must look like ws://HOST:PORT or wss://HOST");
    let uri: Uri = url.parse().map_err(|_| not_a_url())?;
    let (host, port) = match (uri.scheme_str(), uri.host()) {
        (Some("ws"), Some(host)) => (host.to_owned(), uri.port_u16().unwrap_or(80)),
        (Some("wss"), Some(host)) => (host.to_owned(), uri.port_u16().unwrap_or(443)),
        _ => return Err(not_a_url()),
    };
    Ok((uri, host, port))
}

/// Connects, and waits for the greeting. `heard` is called whenever bytes arrive.
/// No error quotes the whole URL, whose path may be someone's secret.
pub async fn dial(endpoint: &Endpoint, mut heard: impl FnMut() + Send + 'static) -> Result<Dialled> {
    let (uri, host, port) = parse_relay_url(&endpoint.url)?;
    let mut request = ClientRequestBuilder::new(uri).with_sub_protocol(wire::SUBPROTOCOL);
    if let Some(token) = &endpoint.token {
        request = request.with_header("Authorization", format!("Bearer {token}"));
    }
    let request =
        request.into_client_request().map_err(|_| UserError::new("the relay token cannot be sent in a header"))?;

    let connect = async {
        let stream = TcpStream::connect((host.trim_matches(['[', ']']), port)).await?;
        stream.set_nodelay(true)?;
        let observer: Observer = Box::new(move |_| heard());
        let longest = Some(wire::MAX_ENTRY_BYTES + wire::MAX_HEADER_BYTES + 1);
        let config = Some(WebSocketConfig::default().read_buffer_size(FRAGMENT).max_message_size(longest));
        let stream = InspectReader::new(stream, observer);
        let asked = now();
        let (mut socket, response) =
            tokio_tungstenite::client_async_tls_with_config(request, stream, config, None).await?;
        let date = response.headers().get("date").and_then(|date| date.to_str().ok());
        let clock_offset = date.and_then(|date| clock::offset(date, asked, now()));
        let greeting = socket.next().await.ok_or(tungstenite::Error::ConnectionClosed)??.into_data();
        match wire::decode(&greeting) {
            Ok((Reply::Hello(hello), _)) => Ok(Dialled { socket, hello, clock_offset }),
            _ => Err(UserError::new("it is not a braid relay")),
        }
    };
    connect.await.map_err(|error| error.context(format_args!("cannot connect to {host}:{port}")))
}

/// Sends a frame. A large one goes in fragments with pings between them: the pongs
/// are the only way to tell a slow upload from one that has stopped.
pub async fn upload(
    socket: &mut (impl Sink<Message, Error = tungstenite::Error> + Unpin),
    frame: Vec<u8>,
) -> Result<()> {
    let (mut rest, mut kind) = (Bytes::from(frame), Data::Binary);
    while rest.len() > FRAGMENT {
        socket.feed(Message::Frame(Frame::message(rest.split_to(FRAGMENT), OpCode::Data(kind), false))).await?;
        socket.send(Message::Ping(Bytes::from_static(UPLOAD_PING))).await?;
        kind = Data::Continue;
    }
    Ok(socket.send(Message::Frame(Frame::message(rest, OpCode::Data(kind), true))).await?)
}
