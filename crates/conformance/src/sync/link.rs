//! A [`Link`] is a TCP proxy in front of a relay, which causes faults and records traffic.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::MutexGuard;

use tokio::net::TcpSocket;
use tokio::task::JoinHandle;

use super::git_host::REPOSITORY;
use super::link_state::{LinkFault, LinkState, SharedLinkState};
use super::proxy;

const LISTEN_BACKLOG: u32 = 64;

/// What keeps a scenario's log.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ServerKind {
    /// The implementation's relay.
    Relay,
    /// A git remote.
    Git,
}

/// One machine's way to a relay. Its URL stays the same while the relay restarts on other ports.
#[derive(Debug)]
pub struct Link {
    kind: ServerKind,
    /// Bound but not listening, so that the port stays ours even while it refuses connections.
    reserved_port: TcpSocket,
    state: SharedLinkState,
    /// The task that accepts and carries connections, unless they are being refused.
    proxy_task: Option<JoinHandle<()>>,
}

impl Link {
    /// A link that refuses connections until it is reset.
    pub fn new(kind: ServerKind) -> Self {
        let any_port = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
        Self { kind, reserved_port: bind_shared(any_port), state: SharedLinkState::default(), proxy_task: None }
    }

    /// The URL to give a client as its sync server.
    pub fn url(&self) -> String {
        match self.kind {
            ServerKind::Relay => format!("ws://{}", self.address()),
            ServerKind::Git => format!("git+git://{}/{REPOSITORY}", self.address()),
        }
    }

    fn address(&self) -> SocketAddr {
        self.reserved_port.local_addr().unwrap()
    }

    /// Locks the link's fault and history.
    pub fn state(&self) -> MutexGuard<'_, LinkState> {
        self.state.lock()
    }

    /// Changes the fault, and leaves the open connections open.
    pub fn set_fault(&self, fault: LinkFault) {
        self.state().fault = fault;
    }

    /// Cuts every connection. New ones lead to `relay`, or are refused if there is none or the link is offline.
    pub async fn reset(&mut self, relay: Option<SocketAddr>) {
        if let Some(task) = self.proxy_task.take() {
            task.abort();
            // The listener is closed only once the task has ended.
            let _ = task.await;
        }
        self.state().reply_count = 0;

        let is_offline = self.state().fault == LinkFault::Offline;
        if let Some(relay) = relay
            && !is_offline
        {
            let listener = bind_shared(self.address()).listen(LISTEN_BACKLOG).unwrap();
            self.proxy_task = Some(tokio::spawn(proxy::serve(listener, relay, self.state.clone())));
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if let Some(task) = &self.proxy_task {
            task.abort();
        }
    }
}

/// Binds a socket with `SO_REUSEPORT`, so that a link's listener can use the same port as its `reserved_port`.
fn bind_shared(address: SocketAddr) -> TcpSocket {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_reuseport(true).unwrap();
    socket.bind(address).unwrap();
    socket
}
