//! The *bridge* makes an upstream look like a command on stdio.
//!
//! A node starts the runner's executable with [`BRIDGE_FLAG`], and that process joins its stdin and stdout to the
//! upstream's socket. The socket is open exactly as long as the process lives. So the upstream knows which processes
//! are running, and none outlasts its scenario.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::{env, process, thread};

use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};

/// The first argument that makes the runner a bridge.
pub const BRIDGE_FLAG: &str = "--upstream";

const BUFFER_SIZE: usize = 16_384;

/// Runs a bridge, and exits. `arguments` are the upstream's address, then any that the scenario added.
///
/// With the argument `stubborn`, it ignores SIGTERM and the end of stdin.
pub fn run_bridge(arguments: &[String]) -> ! {
    let (address, other_arguments) = arguments.split_first().expect("the upstream's address");
    let is_stubborn = other_arguments.iter().any(|argument| argument == "stubborn");
    if is_stubborn {
        // Tokio's handler stays installed for the life of the process, and does not end it.
        let _ = signal(SignalKind::terminate());
    }

    // Log the secret on purpose, as a careless server might. Scenarios check that the node does not pass it on.
    let variables: BTreeMap<_, _> = env::vars().collect();
    let _ = writeln!(io::stderr(), "starting with {:?}", variables.get("API_KEY"));

    // The first line tells the upstream how this process was started.
    let mut socket = TcpStream::connect(address).unwrap();
    socket.set_nodelay(true).unwrap();
    let folder = env::current_dir().unwrap();
    let description = json!({"arguments": other_arguments, "folder": folder, "variables": variables});
    socket.write_all(format!("{description}\n").as_bytes()).unwrap();

    let socket_writer = socket.try_clone().unwrap();
    thread::spawn(move || {
        copy_until_closed(io::stdin(), socket_writer);
        if !is_stubborn {
            process::exit(0);
        }
    });
    copy_until_closed(socket, io::stdout());
    process::exit(1)
}

/// Copies bytes until `source` ends or either side fails.
///
/// It does not use `io::copy`, because that may use the `splice` system call, which holds a pipe's lock while it waits.
fn copy_until_closed(mut source: impl Read, mut sink: impl Write) {
    let mut buffer = [0; BUFFER_SIZE];
    loop {
        let size = source.read(&mut buffer).unwrap_or(0);
        if size == 0 {
            return;
        }
        let written = sink.write_all(&buffer[..size]).and_then(|()| sink.flush());
        if written.is_err() {
            return;
        }
    }
}
