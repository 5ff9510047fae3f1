//! An upstream as a command. The runner starts again as a `bridge`, which joins its stdio to the upstream's socket.
//!
//! So the socket is open exactly as long as the process lives, and no process outlasts its scenario.

use std::{collections::BTreeMap, env, io, process, sync::Arc, thread};

use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream, tcp::OwnedWriteHalf},
    signal::unix::{SignalKind, signal},
    sync::Mutex,
    task::JoinSet,
};

use super::{Connection, FLOOD, Reply, Shared};

pub const FLAG: &str = "--upstream";

/// `arguments` are the upstream's address, then any others. With `stubborn` it ignores SIGTERM and the end of stdin.
pub fn bridge(arguments: &[String]) -> ! {
    use io::Write;

    let is_stubborn = arguments.iter().any(|argument| argument == "stubborn");
    let _ignored = is_stubborn.then(|| signal(SignalKind::terminate()));
    let variables: BTreeMap<_, _> = env::vars().collect();
    // Servers are careless with what they log.
    drop(writeln!(io::stderr(), "starting with {:?}", variables.get("API_KEY")));
    let mut socket = std::net::TcpStream::connect(&arguments[0]).unwrap();
    socket.set_nodelay(true).unwrap();
    let process = json!({"arguments": arguments[1..], "folder": env::current_dir().unwrap(), "variables": variables});
    socket.write_all(format!("{process}\n").as_bytes()).unwrap();

    let input = socket.try_clone().unwrap();
    thread::spawn(move || {
        carry(io::stdin(), input);
        if !is_stubborn {
            process::exit(0);
        }
    });
    carry(socket, io::stdout());
    process::exit(1)
}

/// Not `io::copy`, which may splice, and then holds a pipe's lock while it waits.
fn carry(mut from: impl io::Read, mut to: impl io::Write) {
    let mut buffer = [0; 16_384];
    while let Ok(size @ 1..) = from.read(&mut buffer) {
        if to.write_all(&buffer[..size]).and_then(|()| to.flush()).is_err() {
            return;
        }
    }
}

pub(super) async fn serve(listener: TcpListener, shared: Shared) {
    let mut processes = JoinSet::new();
    while let Ok((socket, _)) = listener.accept().await {
        processes.spawn(converse(socket, shared.clone()));
    }
}

async fn converse(socket: TcpStream, shared: Shared) {
    socket.set_nodelay(true).unwrap();
    let (input, output) = socket.into_split();
    let (mut lines, output) = (BufReader::new(input).lines(), Arc::new(Mutex::new(output)));
    let Ok(Some(first)) = lines.next_line().await else { return };
    let process: Value = first.parse().unwrap();
    let secret = process["variables"]["API_KEY"].as_str().unwrap_or_default().to_owned();
    let connection = shared.connect(Connection { process, is_running: true, counted: 0 });

    let mut answers = JoinSet::new();
    while let Ok(Some(line)) = lines.next_line().await {
        shared.state().received.push_str(&line);
        let (shared, output, secret) = (shared.clone(), Arc::clone(&output), secret.clone());
        answers.spawn(async move {
            let reply = shared.answer(&line.parse().unwrap_or_default(), connection, &secret).await;
            send(reply, &mut *output.lock().await).await
        });
    }
    shared.state().connections[connection].is_running = false;
}

async fn send(reply: Reply, output: &mut OwnedWriteHalf) -> io::Result<()> {
    match reply {
        Reply::Nothing => {}
        Reply::Message(message) => output.write_all(format!("{message}\n").as_bytes()).await?,
        Reply::Crash => output.shutdown().await?,
        Reply::Flood => {
            for _ in 0..1024 {
                output.write_all(&FLOOD).await?;
            }
        }
    }
    Ok(())
}
