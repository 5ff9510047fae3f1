//! The [`Transport`] that reaches a relay: one WebSocket, on which each binary message is a frame.

use std::io;

use braid_system::clock::now;
use braid_system::environment;
use futures_util::future::BoxFuture;
use futures_util::stream::SplitSink;
use futures_util::{SinkExt, StreamExt};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::handshake::client::Request;
use tokio_tungstenite::tungstenite::http::StatusCode;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::protocol::frame::Frame as Fragment;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};
use tokio_tungstenite::tungstenite::{self, Bytes, ClientRequestBuilder, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};
use tokio_util::io::InspectReader;

use super::certificates::explain_untrusted_issuer;
use super::clock::clock_offset;
use super::interface::{ActivityListener, Connection, FrameSender, Incoming, Transport, TransportError};
use super::proxy::{ByteStream, Proxy, TunnelError, choose_proxy, connect_tcp, open_tunnel};
use super::relay_url::RelayUrl;
use crate::wire::{self, Hello, Reply};

/// A frame that is larger than this is sent in fragments of this size.
const FRAGMENT_BYTES: usize = 32 << 10;
const READ_BUFFER_BYTES: usize = 32 << 10;
/// The payload of the pings between fragments, which the relay's pongs repeat.
const UPLOAD_PING: &[u8] = b"upload";

/// A callback that is given all the bytes that are read from the TCP stream or the tunnel.
type ReadObserver = Box<dyn FnMut(&[u8]) + Send>;
type Socket = WebSocketStream<MaybeTlsStream<InspectReader<Box<dyn ByteStream>, ReadObserver>>>;

/// Reaches the relay at one URL.
pub(crate) struct WebSocketTransport {
    url: String,
    token: Option<String>,
}

impl WebSocketTransport {
    pub(crate) fn new(url: String, token: Option<String>) -> Self {
        Self { url, token }
    }

    /// The HTTP request that starts the handshake.
    fn upgrade_request(&self, url: &RelayUrl) -> Result<Request, WebSocketError> {
        let mut builder = ClientRequestBuilder::new(url.uri.clone()).with_sub_protocol(wire::SUBPROTOCOL);
        if let Some(token) = &self.token {
            builder = builder.with_header("Authorization", format!("Bearer {token}"));
        }
        builder.into_client_request().map_err(|_| WebSocketError::UnsendableToken)
    }
}

impl Transport for WebSocketTransport {
    fn connect(&self, on_activity: ActivityListener) -> BoxFuture<'_, Result<Connection, TransportError>> {
        Box::pin(async move {
            let url = RelayUrl::parse(&self.url).map_err(|error| TransportError::BadSettings(error.into()))?;
            let request = self.upgrade_request(&url).map_err(|error| TransportError::BadSettings(error.into()))?;
            let proxy =
                choose_proxy(&url, environment::variable).map_err(|error| TransportError::BadSettings(error.into()))?;

            let address = match &proxy {
                Some(proxy) => format!("{} through {proxy}", url.address()),
                None => url.address(),
            };
            let connection = open_connection(&url, proxy.as_ref(), request, on_activity).await;
            connection.map_err(|error| TransportError::CannotConnect { address, cause: error.into() })
        })
    }

    fn intermediary(&self) -> Option<String> {
        let url = RelayUrl::parse(&self.url).ok()?;
        let proxy = choose_proxy(&url, environment::variable).ok()??;
        Some(proxy.to_string())
    }
}

/// Connects by TCP or through the proxy, makes the TLS and WebSocket handshakes, and reads the relay's greeting.
async fn open_connection(
    url: &RelayUrl,
    proxy: Option<&Proxy>,
    request: Request,
    mut on_activity: ActivityListener,
) -> Result<Connection, WebSocketError> {
    let stream: Box<dyn ByteStream> = match proxy {
        Some(proxy) => open_tunnel(proxy, url).await?,
        None => Box::new(connect_tcp(&url.host, url.port).await?),
    };
    let observer: ReadObserver = Box::new(move |_bytes| on_activity());
    let stream = InspectReader::new(stream, observer);

    let config = WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_message_size(Some(wire::max_frame_bytes(wire::MAX_ENTRY_BYTES)));
    let asked_at = now();
    let (mut socket, response) =
        tokio_tungstenite::client_async_tls_with_config(request, stream, Some(config), None).await?;
    let answered_at = now();

    let date_header = response.headers().get("date").and_then(|value| value.to_str().ok());
    let clock_offset = date_header.and_then(|date| clock_offset(date, asked_at, answered_at));
    let hello = read_greeting(&mut socket).await?;

    let (sink, messages) = socket.split();
    let sender = Box::new(WebSocketSender { sink });
    Ok(Connection { hello, clock_offset, sender, incoming: messages.map(to_incoming).boxed() })
}

async fn read_greeting(socket: &mut Socket) -> Result<Hello, WebSocketError> {
    let Some(message) = socket.next().await else {
        return Err(tungstenite::Error::ConnectionClosed.into());
    };
    let frame = message?.into_data();
    match wire::decode_frame(&frame) {
        Ok((Reply::Hello(hello), _body)) => Ok(hello),
        _ => Err(WebSocketError::NotARelay),
    }
}

fn to_incoming(message: tungstenite::Result<Message>) -> Result<Incoming, TransportError> {
    match message {
        Ok(Message::Binary(frame)) => Ok(Incoming::Frame(frame)),
        Ok(Message::Pong(payload)) if payload == UPLOAD_PING => Ok(Incoming::TransferAdvanced),
        Ok(Message::Close(_)) => Ok(Incoming::Closing),
        Ok(_) => Ok(Incoming::SignOfLife),
        Err(error) => Err(broken_connection(error)),
    }
}

struct WebSocketSender {
    sink: SplitSink<Socket, Message>,
}

impl WebSocketSender {
    /// Sends a frame, with a ping after each fragment but the last.
    ///
    /// The pongs are the only way to tell a slow upload from one that has stopped.
    async fn send_in_fragments(&mut self, frame: Vec<u8>) -> tungstenite::Result<()> {
        let mut unsent = Bytes::from(frame);
        let mut opcode = OpCode::Data(Data::Binary);
        loop {
            let is_final = unsent.len() <= FRAGMENT_BYTES;
            let payload = unsent.split_to(unsent.len().min(FRAGMENT_BYTES));
            let fragment = Message::Frame(Fragment::message(payload, opcode, is_final));
            if is_final {
                return self.sink.send(fragment).await;
            }

            self.sink.feed(fragment).await?;
            self.sink.send(Message::Ping(Bytes::from_static(UPLOAD_PING))).await?;
            opcode = OpCode::Data(Data::Continue);
        }
    }
}

impl FrameSender for WebSocketSender {
    fn send_frame(&mut self, frame: Vec<u8>) -> BoxFuture<'_, Result<(), TransportError>> {
        Box::pin(async move { self.send_in_fragments(frame).await.map_err(broken_connection) })
    }

    fn send_ping(&mut self) -> BoxFuture<'_, Result<(), TransportError>> {
        Box::pin(async move { self.sink.send(Message::Ping(Bytes::new())).await.map_err(broken_connection) })
    }
}

/// The causes that this transport puts in a [`TransportError`].
#[derive(Debug, thiserror::Error)]
enum WebSocketError {
    #[error("the relay token cannot be sent in a header")]
    UnsendableToken,
    #[error("the relay token is wrong or missing (BRAID_RELAY_TOKEN, or relay_token)")]
    WrongToken,
    #[error("it answered HTTP {0}")]
    UpgradeRefused(StatusCode),
    #[error("it is not a braid relay")]
    NotARelay,
    #[error(transparent)]
    NoTunnel(#[from] TunnelError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Other(tungstenite::Error),
}

impl From<tungstenite::Error> for WebSocketError {
    fn from(error: tungstenite::Error) -> Self {
        match error {
            tungstenite::Error::Http(response) if response.status() == StatusCode::UNAUTHORIZED => Self::WrongToken,
            tungstenite::Error::Http(response) => Self::UpgradeRefused(response.status()),
            tungstenite::Error::Io(error) => Self::Io(explain_untrusted_issuer(error)),
            other => Self::Other(other),
        }
    }
}

fn broken_connection(error: tungstenite::Error) -> TransportError {
    TransportError::Broken(WebSocketError::from(error).into())
}
