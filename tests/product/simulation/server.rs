//! What keeps the simulation's log: a relay in this process, or a git remote on the disk.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use braid_log::Endpoint;
use braid_log::transport::git::{self, FetchMarker, GitPlace, GitUrl, RefFolder};
use braid_log::transport::{Connection, Incoming};
use braid_log::wire::{self, Hello, Refused, Reply};
use braid_relay::{Limits, Relay, Session, Storage};
use futures_util::StreamExt;

use crate::support::GitRemote;

/// Entries are small, so that many batches take several.
const LIMITS: Limits = Limits { max_entry_bytes: 2048, max_log_bytes: i64::MAX };
/// The git transport never polls in a schedule, which alone decides when it runs.
const NEVER: Duration = Duration::from_hours(24);

#[derive(Clone, Copy, PartialEq)]
pub enum ServerKind {
    Relay,
    Git,
}

pub enum Server {
    Relay {
        /// `None` while it is being restarted.
        relay: Option<Arc<Relay>>,
        database: PathBuf,
    },
    Git {
        remote: GitRemote,
        /// Where the log's ref was at the last backup, if there has been one. It may not have existed.
        backup: Option<Option<String>>,
    },
}

/// What a server may go through.
#[derive(Clone, Copy, PartialEq)]
pub enum Upheaval {
    BackUp,
    /// It goes back to its last backup, and loses the entries that came later.
    Restore,
    /// It loses every entry. A relay gets a new id too.
    Wipe,
}

/// The server's end of one connection.
pub enum ServerEnd {
    Relay(Session),
    Git(Connection),
}

impl Server {
    pub async fn start(kind: ServerKind, folder: &Path) -> Self {
        match kind {
            ServerKind::Relay => {
                let database = folder.join("relay.db");
                Self::Relay { relay: Some(start_relay(&database).await), database }
            }
            ServerKind::Git => Self::Git { remote: GitRemote::new(), backup: None },
        }
    }

    pub fn has_backup(&self) -> bool {
        match self {
            Self::Relay { database, .. } => backup_of(database).exists(),
            Self::Git { backup, .. } => backup.is_some(),
        }
    }

    /// Every process must have disconnected first, since a relay's session keeps the database open.
    pub async fn go_through(&mut self, upheaval: Upheaval) {
        match self {
            Self::Relay { relay, database } => {
                *relay = None;
                match upheaval {
                    Upheaval::BackUp => _ = fs::copy(&database, backup_of(database)).unwrap(),
                    Upheaval::Restore => _ = fs::copy(backup_of(database), &database).unwrap(),
                    Upheaval::Wipe => fs::remove_file(&database).unwrap(),
                }
                *relay = Some(start_relay(database).await);
            }
            Self::Git { remote, backup } => {
                let line = remote.log_ref().map(|_| remote.git(&["for-each-ref", "--format=%(refname) %(objectname)"]));
                if upheaval == Upheaval::BackUp {
                    *backup = Some(line);
                    return;
                }
                if let Some(name) = remote.log_ref() {
                    remote.git(&["update-ref", "-d", &name]);
                }
                if let (Upheaval::Restore, Some(Some(line))) = (upheaval, backup) {
                    let (name, commit) = line.split_once(' ').unwrap();
                    remote.git(&["update-ref", name, commit]);
                }
            }
        }
    }

    /// Starts a connection for a process. Those on one store are on one machine, and so share a mirror of a git remote.
    pub async fn accept(&self, store_folder: &Path) -> (ServerEnd, Hello) {
        match self {
            Self::Relay { relay, .. } => {
                let (session, greeting) = Session::start(relay.clone().unwrap());
                let Ok((Reply::Hello(hello), _body)) = wire::decode_frame(&greeting) else {
                    panic!("the relay's first frame is not a greeting");
                };
                (ServerEnd::Relay(session), hello)
            }
            Self::Git { remote, .. } => {
                let url = GitUrl::parse(remote.path().to_str().unwrap(), store_folder).unwrap();
                let endpoint = Endpoint::Git(Box::new(git::GitRemote {
                    place: GitPlace { url, refs: RefFolder::Hidden },
                    checkout: None,
                    mirrors_folder: store_folder.with_extension("mirrors"),
                    fetch_interval: NEVER,
                    fetch_marker: FetchMarker::new(store_folder, ""),
                    timeout: NEVER,
                }));
                let connection = endpoint.transport().connect(Box::new(|| ())).await.unwrap();
                let hello = connection.hello;
                (ServerEnd::Git(connection), hello)
            }
        }
    }
}

async fn start_relay(database: &Path) -> Arc<Relay> {
    Relay::new(Storage::open(database.to_str().unwrap()).await.unwrap(), LIMITS)
}

fn backup_of(database: &Path) -> PathBuf {
    database.with_extension("backup")
}

impl ServerEnd {
    /// Carries out requests, and returns the answers and the new entries.
    pub async fn answer(&mut self, requests: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Refused> {
        let mut frames = Vec::new();
        match self {
            Self::Relay(session) => {
                for request in requests {
                    frames.extend(session.answer(&request).await?);
                }
                while let Some(entries) = session.next_page().await? {
                    frames.extend(entries);
                }
            }
            Self::Git(_) if requests.is_empty() => {}
            Self::Git(connection) => {
                for request in requests {
                    connection.sender.send_frame(request).await.unwrap();
                }
                // A ping is answered once all that came before it has been.
                connection.sender.send_ping().await.unwrap();
                loop {
                    match connection.incoming.next().await.unwrap().unwrap() {
                        Incoming::Frame(frame) => frames.push(frame.to_vec()),
                        Incoming::SignOfLife => break,
                        _ => {}
                    }
                }
            }
        }
        Ok(frames)
    }
}
