//! What the sync thread needs of the code that reads and writes logs.

use std::sync::Arc;

use braid_base::error::Result;

use crate::job::Job;
use crate::progress::SyncProgress;
use crate::wire::Hello;

/// The client's side of the protocol, as a state machine with no socket. A skein's replica is one, and so is a node.
pub trait ProtocolClient: Send + 'static {
    /// The state that lasts as long as one connection.
    type Connection;

    /// The state of a new connection to `url`, on which the relay has sent this greeting.
    fn new_connection(&self, url: &str, hello: Hello) -> Self::Connection;

    /// Takes the frames that have come, and says what to send. An error ends the connection.
    ///
    /// It is also called with no frames, a few times a second, so that it can look for new changes in its store.
    fn advance(&mut self, connection: &mut Self::Connection, frames: &[impl AsRef<[u8]>]) -> Result<Step>;

    /// Takes on a job, which later steps carry out and finish. A client that is never given one need not implement this.
    fn accept_job(&mut self, _connection: &mut Self::Connection, _job: &Arc<Job>) {}
}

/// What came of one call of [`ProtocolClient::advance`].
pub struct Step {
    /// The frames for the relay, in order.
    pub frames_to_send: Vec<Vec<u8>>,
    /// How far the connection has got. While this is `None`, the client does not count as online.
    pub progress: Option<SyncProgress>,
    /// How many frames are sure to come that the client would rather be given all at once.
    pub backlog: usize,
}
