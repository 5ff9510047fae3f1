//! Decides, from moment to moment, whether a process follows the link's holder or has a connection of its own.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tokio::time::sleep;

use super::folder::LinkFolder;
use super::follower::{Follower, Parting};
use super::holder;
use crate::connection_loop::{ConnectionError, connect, ping_interval, run_connection};
use crate::handle::SyncHandle;
use crate::protocol_client::ProtocolClient;
use crate::remote::Remote;

/// A follower that gets no answer in this part of the sync timeout tries a connection of its own.
const PART_OF_TIMEOUT_BEFORE_CONNECTING: u32 = 10;
/// If it cannot connect, it waits for this part more. It so gives up, with the true reason, before its caller does.
const PART_OF_TIMEOUT_AFTER_CONNECTING: u32 = 2;
const SUCCESSOR_POLL_INTERVAL: Duration = Duration::from_millis(5);

/// How a process takes part in its store's link.
pub struct LinkSettings {
    /// Where the processes on the store meet.
    pub store_folder: PathBuf,
    /// Whether it runs for long enough to sync for others.
    pub may_hold: bool,
    /// Whether it is an agent's command, which may be in a sandbox. A failure to connect then says what would help.
    pub may_be_sandboxed: bool,
}

/// Whether some process holds the link between the store in this folder and this relay, and is answering.
pub fn is_link_held(store_folder: &Path, relay_url: &str) -> bool {
    LinkFolder::new(store_folder, relay_url).has_working_holder()
}

/// Syncs by whichever means works, and returns why none does.
pub(crate) async fn sync_through_link(
    client: &mut impl ProtocolClient,
    remote: &Remote,
    handle: &SyncHandle,
    settings: &LinkSettings,
) -> ConnectionError {
    let link = &LinkFolder::new(&settings.store_folder, &remote.endpoint.url());
    let ping_interval = ping_interval(remote.timeout);
    let short_wait = ping_interval / PART_OF_TIMEOUT_BEFORE_CONNECTING;
    let long_wait = ping_interval / PART_OF_TIMEOUT_AFTER_CONNECTING;
    let fetch_marker = remote.endpoint.fetch_marker();
    let follower = |answer_timeout| Follower { link, handle, fetch_marker, answer_timeout, ping_interval };

    let _standby = if settings.may_hold { link.stand_by() } else { None };

    loop {
        if link.has_working_holder() {
            match follower(short_wait).run().await {
                Parting::HolderGone => continue,
                Parting::HolderStalled => {}
                Parting::CannotAsk => return sync_alone(client, remote, handle).await,
            }
        }

        handle.set_has_holder(false);
        let failure = match connect(remote, handle).await {
            Ok(connection) => tokio::select! {
                // This order takes the link before the log is opened, so a process that says it is online also holds.
                biased;
                () = holder::serve(link, handle), if settings.may_hold => continue,
                failure = run_connection(connection, client, remote, handle) => return failure,
            },
            Err(failure) => failure,
        };

        // This process may be in a sandbox. Then all that it can hope for is a new holder, a slow one, or a process that
        // answers in place of a stalled one. A long-running process need not wait for the first, since it tries again.
        if !settings.may_hold {
            wait_for_successor(link, short_wait).await;
        }
        if !link.is_held() {
            return if settings.may_be_sandboxed { ConnectionError::NoHolder(Box::new(failure)) } else { failure };
        }
        match follower(long_wait).run().await {
            Parting::HolderGone => {}
            Parting::HolderStalled => return ConnectionError::HolderStalled(Box::new(failure)),
            Parting::CannotAsk => return ConnectionError::HolderOutOfReach(Box::new(failure)),
        }
    }
}

/// Syncs on a connection of its own, for a process that cannot write to the store's folder.
async fn sync_alone(client: &mut impl ProtocolClient, remote: &Remote, handle: &SyncHandle) -> ConnectionError {
    match connect(remote, handle).await {
        Ok(connection) => run_connection(connection, client, remote, handle).await,
        Err(failure) => ConnectionError::HolderOutOfReach(Box::new(failure)),
    }
}

/// If the link is free and some process is about to take it, waits until it has, or until `timeout`.
async fn wait_for_successor(link: &LinkFolder, timeout: Duration) {
    let started = Instant::now();
    while !link.is_held() && link.has_standby() && started.elapsed() < timeout {
        sleep(SUCCESSOR_POLL_INTERVAL).await;
    }
}
