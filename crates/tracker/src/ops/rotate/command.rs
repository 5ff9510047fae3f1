//! The request of `braid rotate`, and the order of its steps.

use braid_base::error::{Context, Result, UserError};
use braid_core::DocId;
use braid_log::WarningSink;
use clap::Args;

use super::adopt::{Rotated, adopt, open_latest_successor};
use super::journal::Journal;
use super::seal::RotationKind;
use super::successor::create_successor;
use crate::config::Config;
use crate::ops::sync::SyncedStore;

/// The request of `braid rotate`.
#[derive(Args)]
pub struct Rotate {
    /// For a leaked doc id: do not leave the new id in the old log
    #[arg(long, conflicts_with = "adopt")]
    revoke: bool,
    /// Follow a rotation made elsewhere: to this doc id (- for stdin), or else to the one left in the old log
    #[arg(long, value_name = "DOC_ID")]
    pub adopt: Option<Option<String>>,
}

/// What the flags ask for.
enum Action {
    Rotate(RotationKind),
    AdoptDocId(DocId),
    AdoptByPointer,
}

impl Rotate {
    /// Whether it follows a rotation that was made elsewhere.
    pub fn is_adoption(&self) -> bool {
        self.adopt.is_some()
    }

    /// Whether it leaves no pointer from the old skein to the new.
    pub fn is_revocation(&self) -> bool {
        self.revoke
    }

    /// Finds or makes the new skein, and points the settings at it.
    pub fn run(self, config: Config, report: &WarningSink) -> Result<Rotated> {
        let action = self.action()?;
        let mut old = SyncedStore::open(config, report.clone())?;
        // The lock is held to the end, so that it covers adopting too.
        let mut journal = Journal::lock(&old.config.store_folder)?;

        // Sync the old skein first. If its doc id may have leaked, a failure is ignored: otherwise whoever has that id
        // could prevent the rotation by spoiling the old log.
        let old_id_may_have_leaked = matches!(action, Action::Rotate(RotationKind::Revocation) | Action::AdoptDocId(_));
        let settled = old.settle();
        if !old_id_may_have_leaked && let Err(error) = settled {
            return Err(UserError::from(error).context("nothing was rotated"));
        }

        let new = match action {
            Action::Rotate(kind) => create_successor(&mut old, kind, &mut journal, report)?,
            Action::AdoptDocId(doc_id) => SyncedStore::open(old.config.for_successor(doc_id)?, report.clone())?,
            Action::AdoptByPointer => open_latest_successor(&old, report)?,
        };
        adopt(old, &new, report)
    }

    fn action(&self) -> Result<Action> {
        match &self.adopt {
            Some(Some(text)) => Ok(Action::AdoptDocId(DocId::parse(text).context("--adopt")?)),
            Some(None) => Ok(Action::AdoptByPointer),
            None if self.revoke => Ok(Action::Rotate(RotationKind::Revocation)),
            None => Ok(Action::Rotate(RotationKind::Ordinary)),
        }
    }
}
