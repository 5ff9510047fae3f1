//! A TCP proxy on loopback that holds every byte back for a while, as a long way to the relay would.
//!
//! It does not delay TCP's own handshake.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

/// Starts a proxy to the relay at `relay_url`, and returns its own URL. It runs until the benchmark ends.
pub fn start_proxy(relay_url: &str, delay_each_way: Duration) -> String {
    let relay_address = relay_url.trim_start_matches("ws://").to_owned();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("ws://{}", listener.local_addr().unwrap());

    thread::spawn(move || {
        for client in listener.incoming() {
            let client = client.unwrap();
            let relay = TcpStream::connect(&relay_address).unwrap();
            carry(client.try_clone().unwrap(), relay.try_clone().unwrap(), delay_each_way);
            carry(relay, client, delay_each_way);
        }
    });
    url
}

/// Starts to copy bytes in one direction. One thread reads and another writes, so that the delays do not add up.
fn carry(mut source: TcpStream, mut destination: TcpStream, delay: Duration) {
    let (sender, on_the_way) = mpsc::channel();
    thread::spawn(move || {
        let mut buffer = [0; 1 << 16];
        while let Ok(length @ 1..) = source.read(&mut buffer) {
            sender.send((Instant::now() + delay, buffer[..length].to_vec())).ok();
        }
    });

    destination.set_nodelay(true).unwrap();
    thread::spawn(move || {
        for (arrival, bytes) in on_the_way {
            thread::sleep(arrival.saturating_duration_since(Instant::now()));
            // The other end may have hung up, which the reading thread of the other direction finds out.
            destination.write_all(&bytes).ok();
        }
        destination.shutdown(Shutdown::Write).ok();
    });
}
