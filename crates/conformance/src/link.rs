//! A `Link` is a TCP proxy in front of a relay. It causes faults and records traffic, and knows nothing of the relay protocol.

use std::{
    io,
    net::SocketAddr,
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{
        TcpListener, TcpSocket, TcpStream,
        tcp::{ReadHalf, WriteHalf},
    },
    task::{JoinHandle, JoinSet},
    time::sleep,
};

use crate::machine::pause;

/// What a slow link carries each way, in bytes a second.
const SLOW_RATE: f64 = 100_000.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Fault {
    #[default]
    None,
    Refuse,
    Slow,
    /// Drops what the relay sends, on a connection whose client has sent this many bytes.
    Swallow(usize),
    /// Ends a connection whose client has sent this many bytes.
    Break(usize),
    /// Delays the reply of this number. A *reply* is what the relay sends first after the client has spoken.
    Hold(usize),
    /// Makes the relay's clock seem an hour ahead, by the `Date` in its answer to the handshake.
    Late,
}

#[derive(Debug, Default)]
pub struct State {
    pub fault: Fault,
    /// Replies since the link was last reset.
    replies: usize,
    /// Connections numbered below this carry nothing, and never end.
    silenced: usize,
    /// For each connection, what went up and what came down.
    pub traffic: Vec<[Vec<u8>; 2]>,
}

impl State {
    pub fn is_holding(&self) -> bool {
        matches!(self.fault, Fault::Hold(reply) if self.replies >= reply)
    }

    pub fn silence(&mut self) {
        self.silenced = self.traffic.len();
    }

    pub fn silence_all_but_newest(&mut self) {
        self.silenced = self.traffic.len().saturating_sub(1);
    }
}

#[derive(Debug)]
pub struct Link {
    /// Bound but not listening, so the port stays ours while it refuses connections.
    port: TcpSocket,
    state: Arc<Mutex<State>>,
    accepting: Option<JoinHandle<()>>,
}

fn bound(address: SocketAddr) -> TcpSocket {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_reuseport(true).unwrap();
    socket.bind(address).unwrap();
    socket
}

impl Default for Link {
    fn default() -> Self {
        Self { port: bound(([127, 0, 0, 1], 0).into()), state: Arc::default(), accepting: None }
    }
}

impl Link {
    pub fn url(&self) -> String {
        format!("ws://{}", self.port.local_addr().unwrap())
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Cuts every connection, then leads new ones to `relay`, or refuses them if there is none.
    pub async fn reset(&mut self, relay: Option<SocketAddr>) {
        if let Some(task) = self.accepting.take() {
            task.abort();
            drop(task.await);
        }
        self.state().replies = 0;
        if let Some(relay) = relay.filter(|_| self.state().fault != Fault::Refuse) {
            let listener = bound(self.port.local_addr().unwrap()).listen(64).unwrap();
            self.accepting = Some(tokio::spawn(accept(listener, relay, Arc::clone(&self.state))));
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.accepting.iter().for_each(JoinHandle::abort);
    }
}

async fn accept(listener: TcpListener, relay: SocketAddr, state: Arc<Mutex<State>>) {
    let mut connections = JoinSet::new();
    loop {
        if let Ok((client, _)) = listener.accept().await {
            connections.spawn(Connection::new(Arc::clone(&state)).carry(client, relay));
        }
    }
}

fn add_an_hour_to_date(response: &mut [u8]) {
    const HEADER: &[u8] = b"\r\ndate: ";
    let Some(at) = memchr::memmem::find(&response.to_ascii_lowercase(), HEADER) else { return };
    let later = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(1);
    let date = jiff::fmt::rfc2822::DateTimePrinter::new().timestamp_to_rfc9110_string(&later).unwrap();
    response[at + HEADER.len()..][..date.len()].copy_from_slice(date.as_bytes());
}

struct Connection {
    state: Arc<Mutex<State>>,
    number: usize,
    sent_up: AtomicUsize,
    awaits_reply: AtomicBool,
}

impl Connection {
    fn new(state: Arc<Mutex<State>>) -> Self {
        let traffic = &mut state.lock().unwrap().traffic;
        traffic.push(Default::default());
        let (sent_up, awaits_reply) = Default::default();
        Self { state: Arc::clone(&state), number: traffic.len() - 1, sent_up, awaits_reply }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn is_silenced(&self) -> bool {
        self.number < self.state().silenced
    }

    async fn carry(self, mut client: TcpStream, relay: SocketAddr) -> io::Result<()> {
        let mut relay = TcpStream::connect(relay).await?;
        client.set_nodelay(true)?;
        relay.set_nodelay(true)?;
        let ((from_client, to_client), (from_relay, to_relay)) = (client.split(), relay.split());
        let ended = tokio::try_join!(self.pump(from_client, to_relay, false), self.pump(from_relay, to_client, true));
        if self.is_silenced() {
            std::future::pending::<()>().await;
        }
        ended.map(drop)
    }

    async fn pump(&self, mut from: ReadHalf<'_>, mut to: WriteHalf<'_>, down: bool) -> io::Result<()> {
        let mut buffer = [0; 4096];
        loop {
            let size = from.read(&mut buffer).await?;
            if self.is_silenced() {
                return Ok(());
            } else if size == 0 {
                return to.shutdown().await;
            }
            self.state().traffic[self.number][usize::from(down)].extend(&buffer[..size]);
            let sent_up = self.sent_up.fetch_add(if down { 0 } else { size }, SeqCst);
            if self.awaits_reply.swap(!down, SeqCst) && down {
                self.state().replies += 1;
            }
            while down && self.state().is_holding() {
                pause().await;
            }
            let fault = self.state().fault;
            match fault {
                Fault::Swallow(after) if down && sent_up >= after => continue,
                Fault::Break(after) if sent_up >= after => return Err(io::ErrorKind::ConnectionAborted.into()),
                Fault::Late if down => add_an_hour_to_date(&mut buffer[..size]),
                Fault::Slow => sleep(Duration::from_secs_f64(size as f64 / SLOW_RATE)).await,
                _ => {}
            }
            to.write_all(&buffer[..size]).await?;
        }
    }
}
