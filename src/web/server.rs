//! [`WebServer`], the state that every request shares: the skein's session and this machine's node.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;

use braid_base::error::{Result, UserError};
use braid_core::DocId;
use braid_share::{Mailer, Node};
use braid_system::{clock, environment};
use braid_tracker::config::AgentOrigin;
use braid_tracker::ops::Session;
use braid_tracker::store::StoreVersion;
use braid_tracker::sync::ConnectionStatus;
use parking_lot::{Mutex, MutexGuard};

use super::logins::Logins;

/// The server behind `braid ui`.
pub(crate) struct WebServer {
    /// `None` if it was started outside any skein, and so has only the sharing pages.
    session: Option<Mutex<Session>>,
    /// Opened at first use, because the node may be made while the server is running.
    mailer: Mutex<Option<Arc<Mailer>>>,
    /// The secret that must stay out of every response, and that no form may hold.
    pub(super) doc_id: Option<DocId>,
    /// The folder in which an MCP server that is connected from a page will run.
    pub(super) folder: PathBuf,
    /// The sign-ins to remote MCP servers that are waiting or have failed.
    pub(super) logins: Logins,
    /// The warnings of a form that was sent without the script. The next page shows them.
    pub(super) unshown_warnings: Mutex<Vec<String>>,
}

impl WebServer {
    /// Makes a server for the skein of `session`, if there is one, and for this machine's node.
    pub(crate) fn open(mut session: Option<Session>, folder: PathBuf) -> Self {
        if let Some(session) = &mut session {
            session.config.set_agent_origin(AgentOrigin::Web);
        }
        Self {
            doc_id: session.as_ref().map(|session| session.config.doc_id.value.clone()),
            session: session.map(Mutex::new),
            mailer: Mutex::default(),
            folder,
            logins: Logins::default(),
            unshown_warnings: Mutex::default(),
        }
    }

    /// Whether it has the tracker's pages.
    pub(super) fn has_skein(&self) -> bool {
        self.session.is_some()
    }

    /// Locks the session that all pages read through. Fails if there is no skein.
    pub(super) fn session(&self) -> Result<MutexGuard<'_, Session>> {
        let Some(session) = &self.session else {
            let error = UserError::not_found("there is no skein here");
            return Err(error.hint("run `braid init`, then start `braid ui` again"));
        };
        Ok(session.lock())
    }

    /// The mailer, which holds this machine's node and exchanges its messages with the relays. It is opened at the
    /// first call. Fails with `NotFound` if the node has not been made yet.
    pub(super) fn mailer(&self) -> Result<Arc<Mailer>> {
        let mut opened = self.mailer.lock();
        if let Some(mailer) = &*opened {
            return Ok(mailer.clone());
        }

        let node = Node::open(&environment::node_folder()?)?;
        let log_warning = Arc::new(|warning: String| tracing::warn!("{warning}"));
        let mailer = Arc::new(Mailer::new(node, log_warning)?);
        *opened = Some(mailer.clone());
        Ok(mailer)
    }

    /// This machine's node. It also starts sending and receiving the node's messages in the background.
    pub(super) fn node(&self) -> Result<Node> {
        let mailer = self.mailer()?;
        mailer.start_delivery()?;
        Ok(mailer.node.clone())
    }

    /// A hash that changes whenever any page might. The script polls it to know when to reload.
    pub(super) fn version(&self) -> String {
        let mut hasher = DefaultHasher::new();

        // An error is hashed too, so that an open page reloads when the store becomes unreadable, and when it recovers.
        self.skein_version().map_err(|error| error.message).hash(&mut hasher);
        if let Ok(node) = self.node() {
            node.store_version().ok().hash(&mut hasher);
            node.is_running().hash(&mut hasher);
        }
        self.logins.snapshot().hash(&mut hasher);
        // Pages show times such as "3 min ago", so the version changes every minute.
        clock::now().as_mins().hash(&mut hasher);

        format!("{:x}", hasher.finish())
    }

    /// The version of the skein's store, and the state of its connection in words.
    fn skein_version(&self) -> Result<(StoreVersion, String)> {
        self.session()?.read(|view| {
            let content = view.store.version(view.now)?;
            let connection = ConnectionStatus::of(view.sync_handle, view.store)?;
            Ok((content, connection.to_string()))
        })
    }
}
