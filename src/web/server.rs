//! [`WebServer`], the state that every request shares: the skein's sessions and this machine's node.

use std::path::PathBuf;
use std::sync::Arc;

use braid_base::error::{Result, UserError};
use braid_core::DocId;
use braid_share::{Mailer, Node};
use braid_system::{clock, environment};
use braid_tracker::config::AgentOrigin;
use braid_tracker::ops::{Session, View};
use braid_tracker::store::StoreVersion;
use braid_tracker::sync::ConnectionStatus;
use parking_lot::Mutex;

use super::hash::short_hash;
use super::logins::Logins;
use super::sessions::SessionPool;
use super::submissions::Submissions;
use super::tracker::survey::SurveyCache;

/// The server behind `braid ui`.
pub(crate) struct WebServer {
    /// `None` if it was started outside any skein, and so has only the sharing pages.
    sessions: Option<SessionPool>,
    /// What the board and the graph show of the whole skein.
    pub(super) survey: SurveyCache,
    /// Opened at first use, because the node may be made while the server is running.
    mailer: Mutex<Option<Arc<Mailer>>>,
    /// The secret that must stay out of every response, and that no form may hold.
    pub(super) doc_id: Option<DocId>,
    /// The folder in which an MCP server that is connected from a page will run.
    pub(super) folder: PathBuf,
    /// The sign-ins to remote MCP servers that are waiting or have failed.
    pub(super) logins: Logins,
    /// The forms that were sent lately.
    pub(super) submissions: Submissions,
    /// The message and warnings of a form that was sent without the script. The next page shows them.
    pub(super) unshown_notes: Mutex<Vec<String>>,
}

impl WebServer {
    /// Makes a server for the skein of `session`, if there is one, and for this machine's node.
    pub(crate) fn open(mut session: Option<Session>, folder: PathBuf) -> Self {
        if let Some(session) = &mut session {
            session.config.set_agent_origin(AgentOrigin::Web);
        }
        Self {
            doc_id: session.as_ref().map(|session| session.config.doc_id.value.clone()),
            sessions: session.map(SessionPool::new),
            survey: SurveyCache::default(),
            mailer: Mutex::default(),
            folder,
            logins: Logins::default(),
            submissions: Submissions::default(),
            unshown_notes: Mutex::default(),
        }
    }

    /// Whether it has the tracker's pages.
    pub(super) fn has_skein(&self) -> bool {
        self.sessions.is_some()
    }

    /// Runs `work` with a session that no other request is using. Fails if there is no skein.
    pub(super) fn with_session<T>(&self, work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        let Some(sessions) = &self.sessions else {
            let error = UserError::not_found("there is no skein here");
            return Err(error.hint("run `braid init`, then start `braid ui` again"));
        };
        sessions.lend(work)
    }

    /// Runs `read` on one consistent state of the skein.
    pub(super) fn read<T>(&self, read: impl FnOnce(&View<'_>) -> Result<T>) -> Result<T> {
        self.with_session(|session| session.read(read))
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
        // An error is hashed too, so that an open page reloads when the store becomes unreadable, and when it recovers.
        let skein = self.skein_version().map_err(|error| error.message);
        let node = self.node().ok().map(|node| (node.store_version().ok(), node.is_running()));
        let is_node_offline =
            self.mailer().and_then(|mailer| mailer.offline_cause()).is_ok_and(|cause| cause.is_some());
        // Pages show times such as "3 min ago", so the version changes every minute.
        let minute = clock::now().as_mins();

        short_hash((skein, node, is_node_offline, self.logins.snapshot(), minute))
    }

    /// The version of the skein's store, whether the survey lags behind it, and the state of sync in words.
    fn skein_version(&self) -> Result<(StoreVersion, bool, String)> {
        self.read(|view| {
            let content = view.store.version(view.now)?;
            let connection = ConnectionStatus::of(view.sync_handle, view.store)?;
            Ok((content, self.survey.is_resting(content), connection.to_string()))
        })
    }
}
