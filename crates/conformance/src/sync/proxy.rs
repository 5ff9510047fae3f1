//! Carries a link's connections between its clients and the relay, and applies the link's fault to them.
//!
//! A *link* is the runner's TCP proxy between one machine and the relay. A *silent* connection carries nothing and
//! never ends, like one whose network has gone away.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{future, io};

use jiff::fmt::rfc2822::DateTimePrinter;
use jiff::{SignedDuration, Timestamp};
use memchr::memmem;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::link_state::{LinkFault, SharedLinkState, Traffic};
use crate::system::wait::pause;

/// What a slow link carries each way.
const SLOW_BYTES_PER_SECOND: f64 = 100_000.0;
/// The most bytes that are carried at once. A fault takes effect between two chunks.
const CHUNK_SIZE: usize = 4096;

/// Accepts connections for ever. Aborting this task cuts them all.
pub async fn serve(listener: TcpListener, relay: SocketAddr, state: SharedLinkState) {
    let mut connections = JoinSet::new();
    loop {
        if let Ok((client, _)) = listener.accept().await
            && state.lock().fault != LinkFault::NoNewConnections
        {
            let connection = Connection::register(state.clone());
            connections.spawn(connection.run(client, relay));
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    ToRelay,
    ToClient,
}

struct Connection {
    state: SharedLinkState,
    /// Its place in the link's traffic.
    index: usize,
    /// Whether the client has sent something since the relay last did.
    awaits_reply: AtomicBool,
}

impl Connection {
    /// Adds a connection to the link's traffic.
    fn register(state: SharedLinkState) -> Self {
        let mut locked = state.lock();
        let index = locked.traffic.len();
        locked.traffic.push(Traffic::default());
        drop(locked);

        Self { state, index, awaits_reply: AtomicBool::new(false) }
    }

    /// Connects to the relay, and carries bytes both ways until both ends have finished or either fails.
    async fn run(self, mut client: TcpStream, relay: SocketAddr) -> io::Result<()> {
        let mut relay = TcpStream::connect(relay).await?;
        client.set_nodelay(true)?;
        relay.set_nodelay(true)?;

        let (from_client, to_client) = client.split();
        let (from_relay, to_relay) = relay.split();
        let result = tokio::try_join!(
            self.forward(from_client, to_relay, Direction::ToRelay),
            self.forward(from_relay, to_client, Direction::ToClient),
        );

        // A silent connection keeps both sockets open, so that neither end learns that it is dead.
        if self.is_silent() {
            future::pending::<()>().await;
        }
        result?;
        Ok(())
    }

    /// Carries bytes one way, a chunk at a time. Each chunk is recorded, and then the link's fault may hold, drop,
    /// alter or delay it, or end the connection.
    async fn forward(&self, mut source: ReadHalf<'_>, mut sink: WriteHalf<'_>, direction: Direction) -> io::Result<()> {
        let is_to_client = direction == Direction::ToClient;
        let mut buffer = [0; CHUNK_SIZE];
        loop {
            let size = source.read(&mut buffer).await?;
            if self.is_silent() {
                return Ok(());
            }
            if size == 0 {
                return sink.shutdown().await;
            }

            let chunk = &mut buffer[..size];
            let client_bytes_before = self.bytes_sent_to_relay();
            self.record(chunk, direction);
            while is_to_client && self.state.lock().is_holding_reply() {
                pause().await;
            }

            let fault = self.state.lock().fault;
            match fault {
                LinkFault::DropRepliesAfter(limit) if is_to_client && client_bytes_before >= limit => continue,
                LinkFault::BreakAfter(limit) if client_bytes_before >= limit => {
                    return Err(io::ErrorKind::ConnectionAborted.into());
                }
                LinkFault::RelayClockAhead if is_to_client => add_an_hour_to_date(chunk),
                LinkFault::Slow => sleep(Duration::from_secs_f64(size as f64 / SLOW_BYTES_PER_SECOND)).await,
                _ => {}
            }
            sink.write_all(chunk).await?;
        }
    }

    /// Adds a chunk to the traffic, and counts it if it begins a reply. A reply is the first thing that the relay sends
    /// after the client has sent something.
    fn record(&self, chunk: &[u8], direction: Direction) {
        let mut state = self.state.lock();
        match direction {
            Direction::ToRelay => {
                state.traffic[self.index].to_relay.extend(chunk);
                self.awaits_reply.store(true, Ordering::SeqCst);
            }
            Direction::ToClient => {
                state.traffic[self.index].to_client.extend(chunk);
                let is_reply = self.awaits_reply.swap(false, Ordering::SeqCst);
                if is_reply {
                    state.reply_count += 1;
                }
            }
        }
    }

    fn bytes_sent_to_relay(&self) -> usize {
        self.state.lock().traffic[self.index].to_relay.len()
    }

    fn is_silent(&self) -> bool {
        self.state.lock().is_silent(self.index)
    }
}

/// If `response` has a `Date` header, overwrites its value with the time an hour from now. That can be done in place,
/// since all HTTP dates have the same length.
fn add_an_hour_to_date(response: &mut [u8]) {
    const HEADER_START: &[u8] = b"\r\ndate: ";

    let Some(header_offset) = memmem::find(&response.to_ascii_lowercase(), HEADER_START) else {
        return;
    };
    let in_an_hour = Timestamp::now() + SignedDuration::from_hours(1);
    let date = DateTimePrinter::new().timestamp_to_rfc9110_string(&in_an_hour).unwrap();

    let date_offset = header_offset + HEADER_START.len();
    response[date_offset..date_offset + date.len()].copy_from_slice(date.as_bytes());
}
