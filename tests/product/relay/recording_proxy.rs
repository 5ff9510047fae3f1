//! A proxy in front of a relay that records every byte that passes through it.

use std::io::{Cursor, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;
use tokio_tungstenite::tungstenite::protocol::frame::FrameHeader;

use crate::support::ANY_PORT;

/// The bytes that went in one direction, with an item for each connection.
type Recordings = Arc<Mutex<Vec<Vec<u8>>>>;

pub struct RecordingProxy {
    /// The URL to give to clients in place of the relay's.
    pub url: String,
    from_clients: Recordings,
    from_relay: Recordings,
}

impl RecordingProxy {
    pub fn start(relay_address: &str) -> Self {
        let listener = TcpListener::bind(ANY_PORT).unwrap();
        let url = format!("ws://{}", listener.local_addr().unwrap());
        let proxy = Self { url, from_clients: Recordings::default(), from_relay: Recordings::default() };

        let relay_address = relay_address.to_owned();
        let from_clients = proxy.from_clients.clone();
        let from_relay = proxy.from_relay.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let relay = TcpStream::connect(&relay_address).unwrap();
                forward_and_record(client.try_clone().unwrap(), relay.try_clone().unwrap(), from_clients.clone());
                forward_and_record(relay, client, from_relay.clone());
            }
        });
        proxy
    }

    /// What clients sent on each connection, as the relay reads it.
    pub fn sent_by_clients(&self) -> Vec<Vec<u8>> {
        self.from_clients.lock().iter().map(|recording| unmask(recording)).collect()
    }

    /// What the relay sent on each connection.
    pub fn sent_by_relay(&self) -> Vec<Vec<u8>> {
        self.from_relay.lock().clone()
    }
}

/// Starts a thread that copies bytes from `source` to `destination`, and into a new item of `recordings`.
fn forward_and_record(mut source: TcpStream, mut destination: TcpStream, recordings: Recordings) {
    let index = {
        let mut recordings = recordings.lock();
        recordings.push(Vec::new());
        recordings.len() - 1
    };

    thread::spawn(move || {
        let mut buffer = [0; 1 << 16];
        while let Ok(count @ 1..) = source.read(&mut buffer) {
            recordings.lock()[index].extend(&buffer[..count]);
            let _ = destination.write_all(&buffer[..count]);
        }
        let _ = destination.shutdown(Shutdown::Write);
    });
}

/// The HTTP request that starts a recording, and then the payload of each WebSocket frame.
///
/// A WebSocket client XORs each payload with a mask, which would hide a secret from a search but not from the relay.
fn unmask(recording: &[u8]) -> Vec<u8> {
    const END_OF_HEADERS: &[u8] = b"\r\n\r\n";
    let request_length = match memchr::memmem::find(recording, END_OF_HEADERS) {
        Some(position) => position + END_OF_HEADERS.len(),
        None => recording.len(),
    };
    let (request, frames) = recording.split_at(request_length);

    let mut unmasked = request.to_vec();
    let mut frames = Cursor::new(frames);
    while let Some((header, length)) = FrameHeader::parse(&mut frames).unwrap() {
        let mut payload = Vec::new();
        (&mut frames).take(length).read_to_end(&mut payload).unwrap();

        let mask = header.mask.unwrap();
        for (position, byte) in payload.iter().enumerate() {
            unmasked.push(byte ^ mask[position % mask.len()]);
        }
    }
    unmasked
}
