//! The transaction for any write that may change what is offered, or to whom.

use super::{directory, requests};
use crate::store::{Node, TransactionError, Tx};

impl Node {
    /// Like [`Node::write`], and in the same transaction tells peers of the change and ends the requests that it bars.
    ///
    /// So a crash cannot leave a change saved and its messages unqueued.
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
