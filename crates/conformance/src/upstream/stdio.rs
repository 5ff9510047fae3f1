//! Serves an upstream to bridges: a connection for each process, and a message on each line.
//!
//! A *bridge* is the process that a node starts as the upstream's command. It joins its stdin and stdout to a socket
//! that leads here.

use std::io;
use std::sync::Arc;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::tcp::OwnedWriteHalf;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Mutex;
use tokio::task::JoinSet;

use super::protocol::{FLOOD_CHUNK, FLOOD_CHUNK_COUNT, Reply, reply_to};
use super::state::{Caller, Connection, SharedState};

/// Accepts bridges. Aborting this task closes their sockets, which ends their processes.
pub async fn serve(listener: TcpListener, state: SharedState) {
    let mut bridges = JoinSet::new();
    while let Ok((socket, _)) = listener.accept().await {
        bridges.spawn(serve_bridge(socket, state.clone()));
    }
}

/// Serves one bridge until its socket closes. The first line describes how the bridge was started, and each later line
/// is an MCP message.
async fn serve_bridge(socket: TcpStream, state: SharedState) {
    socket.set_nodelay(true).unwrap();
    let (reader, writer) = socket.into_split();
    let mut lines = BufReader::new(reader).lines();
    let writer = Arc::new(Mutex::new(writer));

    let Ok(Some(description)) = lines.next_line().await else {
        return;
    };
    let process: Value = description.parse().unwrap();
    let credential = process["variables"]["API_KEY"].as_str().unwrap_or_default().to_owned();
    let connection = state.lock().add_connection(Connection { process, is_running: true, count_calls: 0 });
    let caller = Caller { connection, credential };

    // Each message gets a task, so that a tool that hangs holds up no other.
    let mut answers = JoinSet::new();
    while let Ok(Some(line)) = lines.next_line().await {
        state.lock().received.push_str(&line);
        answers.spawn(answer_line(line, caller.clone(), state.clone(), Arc::clone(&writer)));
    }
    state.lock().connections[connection].is_running = false;
}

async fn answer_line(
    line: String,
    caller: Caller,
    state: SharedState,
    writer: Arc<Mutex<OwnedWriteHalf>>,
) -> io::Result<()> {
    let message: Value = line.parse().unwrap_or_default();
    let reply = reply_to(&message, &caller, &state).await;

    let mut writer = writer.lock().await;
    match reply {
        Reply::Nothing => {}
        Reply::Message(message) => writer.write_all(format!("{message}\n").as_bytes()).await?,
        Reply::Crash => writer.shutdown().await?,
        Reply::Flood => {
            for _ in 0..FLOOD_CHUNK_COUNT {
                writer.write_all(&FLOOD_CHUNK).await?;
            }
        }
    }
    Ok(())
}
