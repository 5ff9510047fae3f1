//! [`Logins`], which follows the OAuth sign-ins to remote MCP servers that were started from a page.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread;

use braid_base::advice::word_for_pages;
use braid_base::error::Result;
use braid_share::ops::servers::Login;
use parking_lot::Mutex;

/// A sign-in that has not succeeded.
#[derive(Clone, Hash)]
pub(super) enum LoginState {
    /// The person has yet to finish signing in at this URL.
    Waiting { authorisation_url: String },
    /// The latest attempt failed.
    Failed { reason: String },
}

/// The state of each capability's latest sign-in, by the capability's id. One that succeeds is forgotten.
#[derive(Clone, Default)]
pub(super) struct Logins(Arc<Mutex<BTreeMap<String, LoginState>>>);

impl Logins {
    /// Records a sign-in as waiting, and starts a thread that records how it ends.
    pub(super) fn finish_in_background(&self, capability_id: String, login: Login) -> Result<()> {
        let waiting = LoginState::Waiting { authorisation_url: login.authorisation_url().to_owned() };
        self.0.lock().insert(capability_id.clone(), waiting);

        let logins = self.clone();
        thread::Builder::new().spawn(move || logins.wait_for(capability_id, login))?;
        Ok(())
    }

    /// Blocks until a sign-in ends. Then it forgets the sign-in if it succeeded, or records why it failed.
    fn wait_for(&self, capability_id: String, login: Login) {
        word_for_pages();
        let result = login.finish();

        let mut states = self.0.lock();
        match result {
            Ok(()) => states.remove(&capability_id),
            Err(error) => states.insert(capability_id, LoginState::Failed { reason: error.on_one_line() }),
        };
    }

    /// `None` unless the capability's latest sign-in is waiting or has failed.
    pub(super) fn state_of(&self, capability_id: &str) -> Option<LoginState> {
        self.0.lock().get(capability_id).cloned()
    }

    /// A copy of every state.
    pub(super) fn snapshot(&self) -> BTreeMap<String, LoginState> {
        self.0.lock().clone()
    }
}
