//! A proxy in front of a relay that keeps all that passes through it.

use std::io::{Cursor, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use tokio_tungstenite::tungstenite::protocol::frame::FrameHeader;

/// The bytes of each connection, in one direction.
type Streams = Arc<Mutex<Vec<Vec<u8>>>>;

pub struct Tap {
    pub url: String,
    sent: Streams,
    received: Streams,
}

impl Tap {
    pub fn before(relay: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("ws://{}", listener.local_addr().unwrap());
        let tap = Self { url, sent: Streams::default(), received: Streams::default() };
        let (relay, sent, received) = (relay.to_owned(), tap.sent.clone(), tap.received.clone());
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let relay = TcpStream::connect(&relay).unwrap();
                copy(client.try_clone().unwrap(), relay.try_clone().unwrap(), sent.clone());
                copy(relay, client, received.clone());
            }
        });
        tap
    }

    /// What clients sent, as the relay reads it.
    pub fn sent(&self) -> Vec<Vec<u8>> {
        self.sent.lock().unwrap().iter().map(|stream| unmasked(stream)).collect()
    }

    pub fn received(&self) -> Vec<Vec<u8>> {
        self.received.lock().unwrap().clone()
    }
}

fn copy(mut from: TcpStream, mut to: TcpStream, streams: Streams) {
    let mut all = streams.lock().unwrap();
    let at = all.len();
    all.push(Vec::new());
    drop(all);
    thread::spawn(move || {
        let mut buffer = [0; 1 << 16];
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            streams.lock().unwrap()[at].extend(&buffer[..count]);
            to.write_all(&buffer[..count]).ok();
        }
        to.shutdown(Shutdown::Write).ok();
    });
}

/// The HTTP request, then each WebSocket frame's payload with its mask taken off.
fn unmasked(stream: &[u8]) -> Vec<u8> {
    let end = memchr::memmem::find(stream, b"\r\n\r\n").map_or(stream.len(), |at| at + 4);
    let (mut plain, mut frames) = (stream[..end].to_vec(), Cursor::new(&stream[end..]));
    while let Some((header, length)) = FrameHeader::parse(&mut frames).unwrap() {
        let mut payload = Vec::new();
        (&mut frames).take(length).read_to_end(&mut payload).unwrap();
        plain.extend(payload.iter().zip(header.mask.unwrap().iter().cycle()).map(|(byte, mask)| byte ^ mask));
    }
    plain
}
