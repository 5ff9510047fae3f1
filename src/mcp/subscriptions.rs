//! [`Subscriptions`], which tells clients when the skein has changed, whichever process changed it.
//!
//! Each subscription remembers the [`Version`] that its client last knew of. One task compares those with the present
//! version at intervals, so a burst of writes gives one notification.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use braid_base::error::Result;
use braid_log::{SyncHandle, shared_time};
use braid_tracker::store::{Store, StoreVersion};
use braid_tracker::sync::ConnectionStatus;
use parking_lot::Mutex;
use rmcp::model::{ResourceUpdatedNotificationParam, SubscriptionFilter};
use rmcp::service::SubscriptionSink;
use rmcp::{Peer, RoleServer};
use tokio::sync::Notify;

use super::resources::{SCHEME, STATUS_URI, unknown_resource};

/// How often the store is checked while anyone is subscribed.
const POLL_INTERVAL: Duration = Duration::from_millis(25);

/// Identifies one of a server's clients.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ClientId(u64);

impl ClientId {
    /// An id for a client that has just connected.
    pub(super) fn random() -> Self {
        Self(rand::random())
    }
}

/// Every client's subscriptions to a skein's resources.
pub(super) struct Subscriptions {
    state: Mutex<State>,
    /// Wakes [`Self::notify_forever`], which sleeps while there are no subscriptions.
    subscription_added: Notify,
}

struct State {
    /// A connection of its own, so that a slow call delays no notification.
    store: Store,
    sync_handle: Option<SyncHandle>,
    subscriptions: Vec<Subscription>,
    /// The skein's version when each `subscriptions/listen` request was accepted, oldest first. There are as many
    /// as there are requests that have been accepted and have not started to listen.
    ///
    /// rmcp acknowledges the request between those two steps. The client must be told of any write after that
    /// acknowledgement, so its subscriptions start from this earlier version.
    accepted_at: VecDeque<Version>,
}

/// Enough of the skein's state to tell whether a resource has changed.
#[derive(Clone)]
enum Version {
    Readable {
        content: StoreVersion,
        connection: ConnectionStatus,
    },
    /// The store could not be read. Subscribers are told when that begins, and when it ends.
    Unreadable,
}

/// One client's interest in one resource.
#[derive(Clone)]
struct Subscription {
    uri: String,
    last_seen: Version,
    subscriber: Subscriber,
}

/// Where notifications go.
#[derive(Clone)]
enum Subscriber {
    /// A client that called `resources/subscribe`, which exists up to revision 2025-11-25.
    Session { client_id: ClientId, peer: Peer<RoleServer> },
    /// An open `subscriptions/listen` request, which exists from revision 2026-07-28.
    Listener(Arc<SubscriptionSink>),
}

/// Ends a listen request's subscriptions when it is dropped.
pub(super) struct ListenGuard<'a> {
    subscriptions: &'a Subscriptions,
    sink: Arc<SubscriptionSink>,
}

impl Drop for ListenGuard<'_> {
    fn drop(&mut self) {
        let mut state = self.subscriptions.state.lock();
        state.subscriptions.retain(|subscription| !subscription.belongs_to_listener(&self.sink));
    }
}

impl Subscriptions {
    /// Starts with no subscriptions. Nothing else may use `store`.
    pub(super) fn new(store: Store, sync_handle: Option<SyncHandle>) -> Self {
        let state = State { store, sync_handle, subscriptions: Vec::new(), accepted_at: VecDeque::new() };
        Self { state: Mutex::new(state), subscription_added: Notify::new() }
    }

    /// Serves `resources/subscribe`. Subscribing twice is the same as subscribing once.
    pub(super) fn subscribe(&self, uri: String, client_id: ClientId, peer: Peer<RoleServer>) -> Result<()> {
        if !uri.starts_with(SCHEME) {
            return Err(unknown_resource(&uri));
        }

        let mut state = self.state.lock();
        if state.subscriptions.iter().any(|subscription| subscription.is_for(&uri, client_id)) {
            return Ok(());
        }

        let last_seen = state.current_version();
        state.subscriptions.push(Subscription { uri, last_seen, subscriber: Subscriber::Session { client_id, peer } });
        self.subscription_added.notify_one();
        Ok(())
    }

    /// Serves `resources/unsubscribe`.
    pub(super) fn unsubscribe(&self, uri: &str, client_id: ClientId) {
        self.state.lock().subscriptions.retain(|subscription| !subscription.is_for(uri, client_id));
    }

    /// The first step of a `subscriptions/listen` request. Records the skein's version for [`Self::listen`] to start
    /// from, and returns the requested resources whose URIs start with `braid://`.
    pub(super) fn accept_listen(&self, requested: &SubscriptionFilter) -> SubscriptionFilter {
        let mut state = self.state.lock();
        let version = state.current_version();
        state.accepted_at.push_back(version);

        let mut accepted = SubscriptionFilter::new();
        accepted.resource_subscriptions = requested.resource_subscriptions.clone();
        if let Some(uris) = &mut accepted.resource_subscriptions {
            uris.retain(|uri| uri.starts_with(SCHEME));
        }
        accepted
    }

    /// The second step of a `subscriptions/listen` request. Subscribes it to the resources that [`Self::accept_listen`]
    /// accepted, until the guard is dropped.
    pub(super) fn listen(&self, sink: &SubscriptionSink) -> ListenGuard<'_> {
        let sink = Arc::new(sink.clone());
        let uris = sink.accepted().resource_subscriptions.clone().unwrap_or_default();

        let mut state = self.state.lock();
        // rmcp does not say which of the accepted requests this is. So it starts from the oldest version, and leaves
        // that for the others too. At worst a client gets one needless notification.
        let version = state.accepted_at.front().cloned().unwrap_or(Version::Unreadable);
        state.accepted_at.pop_back();
        for uri in uris {
            let subscriber = Subscriber::Listener(sink.clone());
            state.subscriptions.push(Subscription { uri, last_seen: version.clone(), subscriber });
        }
        self.subscription_added.notify_one();

        ListenGuard { subscriptions: self, sink }
    }

    /// Notifies subscribers of changes, and never returns. It does no work while there is no subscriber.
    pub(super) async fn notify_forever(self: Arc<Self>) {
        loop {
            while self.state.lock().subscriptions.is_empty() {
                self.subscription_added.notified().await;
            }
            tokio::time::sleep(POLL_INTERVAL).await;

            let changed = self.state.lock().poll();
            for subscription in changed {
                subscription.notify().await;
            }
        }
    }
}

impl State {
    /// Reads the skein's version now. Any failure to read the store gives [`Version::Unreadable`].
    fn current_version(&self) -> Version {
        let sync_handle = self.sync_handle.as_ref();
        let version: Result<Version> = self.store.read(|reader| {
            let content = reader.version(shared_time(sync_handle))?;
            let connection = ConnectionStatus::of(sync_handle, reader)?;
            Ok(Version::Readable { content, connection })
        });
        version.unwrap_or(Version::Unreadable)
    }

    /// Returns the subscriptions whose resource has changed since the last poll, and forgets clients that have gone.
    fn poll(&mut self) -> Vec<Subscription> {
        self.subscriptions.retain(|subscription| !subscription.has_closed_session());

        let current = self.current_version();
        let mut changed = Vec::new();
        for subscription in &mut self.subscriptions {
            if subscription.has_changed(&current) {
                changed.push(subscription.clone());
            }
            subscription.last_seen = current.clone();
        }
        changed
    }
}

impl Subscription {
    /// Whether this is the subscription that a client made to `uri` with `resources/subscribe`.
    fn is_for(&self, uri: &str, client: ClientId) -> bool {
        match self.subscriber {
            Subscriber::Session { client_id, .. } => client_id == client && self.uri == uri,
            Subscriber::Listener(_) => false,
        }
    }

    fn belongs_to_listener(&self, sink: &Arc<SubscriptionSink>) -> bool {
        match &self.subscriber {
            Subscriber::Session { .. } => false,
            Subscriber::Listener(own_sink) => Arc::ptr_eq(own_sink, sink),
        }
    }

    fn has_closed_session(&self) -> bool {
        match &self.subscriber {
            Subscriber::Session { peer, .. } => peer.is_transport_closed(),
            Subscriber::Listener(_) => false,
        }
    }

    /// Whether the resource may differ from when it was last seen.
    ///
    /// Any change to the store counts, for every resource. A change in the connection to the relay counts only for
    /// [`STATUS_URI`], which shows it. The store becoming unreadable, or readable again, counts too.
    fn has_changed(&self, current: &Version) -> bool {
        match (&self.last_seen, current) {
            (
                Version::Readable { content: old_content, connection: old_connection },
                Version::Readable { content, connection },
            ) => {
                let shows_connection = self.uri == STATUS_URI;
                content != old_content || (shows_connection && connection != old_connection)
            }
            (Version::Unreadable, Version::Unreadable) => false,
            _ => true,
        }
    }

    /// Tells the subscriber that the resource has changed.
    async fn notify(self) {
        // Sending fails only if the subscriber has gone, and then the subscription is about to be removed.
        match self.subscriber {
            Subscriber::Session { peer, .. } => {
                peer.notify_resource_updated(ResourceUpdatedNotificationParam::new(self.uri)).await.ok();
            }
            Subscriber::Listener(sink) => {
                sink.notify_resource_updated(self.uri).await.ok();
            }
        }
    }
}
