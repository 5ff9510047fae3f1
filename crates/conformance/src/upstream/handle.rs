//! The [`Upstream`] as steps see it: how to start one, and how to name it to braid.

use std::env;
use std::net::SocketAddr;
use std::sync::MutexGuard;

use serde_json::json;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use super::bridge::BRIDGE_FLAG;
use super::state::{SharedState, UpstreamState};
use super::{http, stdio};

/// How a node reaches an upstream.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transport {
    Stdio,
    Http,
}

/// A running upstream, on a loopback port. It stops when it is dropped.
#[derive(Debug)]
pub struct Upstream {
    pub transport: Transport,
    address: SocketAddr,
    state: SharedState,
    server_task: JoinHandle<()>,
}

impl Upstream {
    /// Starts serving `state`.
    pub async fn start(transport: Transport, state: UpstreamState) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let state = SharedState::new(state);

        let server_task = match transport {
            Transport::Stdio => tokio::spawn(stdio::serve(listener, state.clone())),
            Transport::Http => tokio::spawn(http::serve(listener, state.clone())),
        };
        Self { transport, address, state, server_task }
    }

    /// Locks what it serves and what has reached it.
    pub fn state(&self) -> MutexGuard<'_, UpstreamState> {
        self.state.lock()
    }

    /// The command that a node runs to reach this upstream on stdio. It starts the runner's executable as a *bridge*,
    /// which joins its stdin and stdout to the upstream's socket.
    pub fn command(&self) -> Vec<String> {
        let runner = env::current_exe().unwrap();
        vec![runner.display().to_string(), BRIDGE_FLAG.to_owned(), self.address.to_string()]
    }

    fn url(&self) -> String {
        format!("http://{}/mcp", self.address)
    }

    /// The arguments with which `capability add` names it.
    pub fn capability_arguments(&self) -> Vec<String> {
        match self.transport {
            Transport::Stdio => [vec!["--".to_owned()], self.command()].concat(),
            Transport::Http => vec!["--url".to_owned(), self.url()],
        }
    }

    /// The line that names this upstream in a *descriptor*, which is the TOML file that `capability add --descriptor`
    /// reads.
    pub fn descriptor_line(&self) -> String {
        match self.transport {
            Transport::Stdio => format!("command = {}", json!(self.command())),
            Transport::Http => format!("url = {}", json!(self.url())),
        }
    }
}

impl Drop for Upstream {
    fn drop(&mut self) {
        self.server_task.abort();
    }
}
