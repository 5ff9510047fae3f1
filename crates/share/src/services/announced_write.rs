//! The transaction for any write that may change what is offered, or to whom.

use super::{directory, requests};
use crate::store::{Node, TransactionError, Tx};

impl Node {
    /// Like [`Node::write`], with two more steps after `work`. It queues a message for each peer that the change
    /// affects, and it ends the waiting requests of callers who have lost access.
    ///
    /// All of this is one transaction, so a crash cannot save a change without its messages.
    pub(crate) fn write_and_announce<T, E: TransactionError>(
        &self,
        work: impl FnOnce(&Tx<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        self.write(|tx| {
            let value = work(tx)?;
            directory::announce(tx)?;
            requests::end_those_without_access(tx)?;
            Ok(value)
        })
    }
}
