//! Decides, from moment to moment, whether a process follows the link's holder or has a connection of its own.

use std::path::PathBuf;

use super::folder::LinkFolder;
use super::follower::{Follower, Parting};
use super::holder;
use crate::connection_loop::{ConnectionError, connect, connect_and_run, ping_interval, run_connection};
use crate::handle::SyncHandle;
use crate::protocol_client::ProtocolClient;
use crate::remote::Remote;

/// A follower that gets no answer in this part of the sync timeout tries a connection of its own.
const PART_OF_TIMEOUT_BEFORE_CONNECTING: u32 = 10;
/// If it cannot connect, it waits for this part more. It so gives up, with the true reason, before its caller does.
const PART_OF_TIMEOUT_AFTER_CONNECTING: u32 = 2;

/// How a process takes part in its store's link.
pub struct LinkSettings {
    /// Where the processes on the store meet.
    pub store_folder: PathBuf,
    /// Whether it runs for long enough to sync for others.
    pub may_hold: bool,
}

/// Syncs by whichever means works, and returns why none does.
pub(crate) async fn sync_through_link(
    client: &mut impl ProtocolClient,
    remote: &Remote,
    handle: &SyncHandle,
    settings: &LinkSettings,
) -> ConnectionError {
    let link = &LinkFolder::new(&settings.store_folder, &remote.endpoint.url);
    let ping_interval = ping_interval(remote.timeout);
    let follower = |answer_timeout| Follower { link, handle, answer_timeout, ping_interval };

    loop {
        if link.is_held() && !link.is_stalled() {
            match follower(ping_interval / PART_OF_TIMEOUT_BEFORE_CONNECTING).run().await {
                Parting::HolderGone => continue,
                Parting::HolderStalled => {}
                Parting::CannotAsk => return connect_and_run(client, remote, handle).await,
            }
        }

        match connect(remote, handle).await {
            Ok(connection) => tokio::select! {
                // This order takes the link before the log is opened, so a process that says it is online also holds.
                biased;
                () = holder::serve(link, handle), if settings.may_hold => {}
                failure = run_connection(connection, client, remote, handle) => return failure,
            },
            // A process in a sandbox cannot connect. A slow holder, or one that answers in its place, is all it has.
            Err(failure) if link.is_held() => {
                match follower(ping_interval / PART_OF_TIMEOUT_AFTER_CONNECTING).run().await {
                    Parting::HolderGone => {}
                    Parting::HolderStalled => return ConnectionError::HolderStalled(Box::new(failure)),
                    Parting::CannotAsk => return failure,
                }
            }
            Err(failure) => return failure,
        }
    }
}
