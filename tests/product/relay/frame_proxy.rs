//! A proxy in front of a relay that understands frames, so that a test can act at one exact point of the protocol.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use futures_util::{SinkExt, StreamExt};
use parking_lot::Mutex;
use tokio::net::{TcpListener, TcpStream};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::handshake::server::{Request, Response};
use tokio_tungstenite::tungstenite::{Error, Message};

use crate::support::{ANY_PORT, Frame, SUBPROTOCOL};

/// What becomes of a frame.
#[derive(PartialEq)]
pub enum Verdict {
    Pass,
    Drop,
    /// The frame is the last that the connection carries.
    PassAndHangUp,
}

type Rule = Box<dyn FnMut(&Frame) -> Verdict + Send>;

struct State {
    rule: Mutex<Rule>,
    takes_connections: AtomicBool,
    has_refused: AtomicBool,
    holds_answers: AtomicBool,
}

pub struct FrameProxy {
    /// The URL to give to clients in place of the relay's.
    pub url: String,
    state: Arc<State>,
}

impl FrameProxy {
    /// Starts a proxy that passes everything.
    pub fn start(relay_url: String) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind(ANY_PORT)).unwrap();
        let state = State {
            rule: Mutex::new(Box::new(|_| Verdict::Pass)),
            takes_connections: AtomicBool::new(true),
            has_refused: AtomicBool::new(false),
            holds_answers: AtomicBool::new(false),
        };
        let proxy = Self { url: format!("ws://{}", listener.local_addr().unwrap()), state: Arc::new(state) };

        let state = proxy.state.clone();
        let accept_connections = async move {
            while let Ok((client, _)) = listener.accept().await {
                if state.takes_connections.load(Ordering::SeqCst) {
                    tokio::spawn(carry(client, relay_url.clone(), state.clone()));
                } else {
                    state.has_refused.store(true, Ordering::SeqCst);
                }
            }
        };
        thread::spawn(move || runtime.block_on(accept_connections));
        proxy
    }

    /// From now on, `rule` sees each frame in either direction. Nothing else moves while it runs.
    pub fn set_rule(&self, rule: impl FnMut(&Frame) -> Verdict + Send + 'static) {
        *self.state.rule.lock() = Box::new(rule);
    }

    /// Reads nothing more from the relay, after a client's next frame, until a client sends an `append`.
    pub fn hold_answers_until_next_append(&self) {
        self.state.holds_answers.store(true, Ordering::SeqCst);
    }

    /// From now on a new process has no network, as in a sandbox.
    pub fn refuse_new_connections(&self) {
        self.state.takes_connections.store(false, Ordering::SeqCst);
    }

    pub fn take_new_connections(&self) {
        self.state.takes_connections.store(true, Ordering::SeqCst);
    }

    pub fn has_refused_a_connection(&self) -> bool {
        self.state.has_refused.load(Ordering::SeqCst)
    }
}

async fn carry(client: TcpStream, relay_url: String, state: Arc<State>) -> Result<(), Error> {
    let (protocol_header, protocol) = SUBPROTOCOL;
    let agree_protocol = |_: &Request, mut response: Response| {
        response.headers_mut().insert(protocol_header, protocol.parse().unwrap());
        Ok(response)
    };
    let mut client = tokio_tungstenite::accept_hdr_async(client, agree_protocol).await?;

    let mut request = relay_url.into_client_request()?;
    request.headers_mut().insert(protocol_header, protocol.parse().unwrap());
    let (mut relay, _) = tokio_tungstenite::connect_async(request).await?;

    loop {
        let (message, is_from_client) = tokio::select! {
            message = client.next() => (message, true),
            message = relay.next(), if !state.holds_answers.load(Ordering::SeqCst) => (message, false),
        };
        let Some(message) = message.transpose()? else { return Ok(()) };
        let Message::Binary(bytes) = &message else { continue };

        let frame = Frame::decode(bytes);
        if frame["type"] == "append" {
            state.holds_answers.store(false, Ordering::SeqCst);
        }
        let verdict = (state.rule.lock())(&frame);
        if verdict == Verdict::Drop {
            continue;
        }
        if is_from_client {
            relay.send(message).await?;
        } else {
            client.send(message).await?;
        }
        if verdict == Verdict::PassAndHangUp {
            return Ok(());
        }
    }
}
