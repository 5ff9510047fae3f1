//! Tells subscribers when the skein has changed, whichever process changed it.
//!
//! Each subscription remembers the [`Version`] when it was last told. One task
//! compares those with the present version, and so a burst of writes gives one notice.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use braid_base::error::Result;
use braid_log::{SyncHandle, shared_time};
use braid_tracker::store::{self, Store};
use braid_tracker::sync::ConnectionStatus;
use parking_lot::Mutex;
use rmcp::model::{ResourceUpdatedNotificationParam, SubscriptionFilter};
use rmcp::service::SubscriptionSink;
use rmcp::{Peer, RoleServer};
use tokio::sync::Notify;

use super::resources::{self, SCHEME, STATUS};

const COALESCING_WINDOW: Duration = Duration::from_millis(25);

pub struct Subscriptions {
    state: Mutex<State>,
    added: Notify,
}

struct State {
    /// A connection of its own, so that a slow call delays no notice.
    store: Store,
    watch: Option<SyncHandle>,
    subscriptions: Vec<Subscription>,
    /// rmcp acknowledges a listen request between `accept` and `listen`. Versions wait
    /// here from before that, so that a write just after the acknowledgement is not missed.
    accepted: VecDeque<Option<Version>>,
}

#[derive(Clone)]
struct Version {
    content: store::StoreVersion,
    /// Only the status resource shows this.
    connection: ConnectionStatus,
}

#[derive(Clone)]
struct Subscription {
    uri: String,
    /// `None` if the store could not be read. Subscribers hear of that change too.
    told: Option<Version>,
    channel: Channel,
}

#[derive(Clone)]
enum Channel {
    /// `resources/subscribe`, up to 2025-11-25.
    Session(u64, Peer<RoleServer>),
    /// `subscriptions/listen`, from 2026-07-28.
    Stream(Arc<SubscriptionSink>),
}

/// Ends a listen request's subscriptions when dropped.
pub struct Listening<'a>(&'a Subscriptions, Arc<SubscriptionSink>);

impl Drop for Listening<'_> {
    fn drop(&mut self) {
        let own = |channel: &Channel| matches!(channel, Channel::Stream(sink) if Arc::ptr_eq(sink, &self.1));
        self.0.state.lock().subscriptions.retain(|subscription| !own(&subscription.channel));
    }
}

impl State {
    fn version(&self) -> Option<Version> {
        self.store
            .read(|store| {
                Ok(Version {
                    content: store.version(shared_time(self.watch.as_ref()))?,
                    connection: ConnectionStatus::of(self.watch.as_ref(), store)?,
                })
            })
            .ok()
    }
}

impl Subscriptions {
    pub fn new(store: Store, watch: Option<SyncHandle>) -> Self {
        let state = State { store, watch, subscriptions: Vec::new(), accepted: VecDeque::new() };
        Self { state: Mutex::new(state), added: Notify::new() }
    }

    pub fn subscribe(&self, uri: String, client: u64, peer: Peer<RoleServer>) -> Result<()> {
        if !uri.starts_with(SCHEME) {
            return Err(resources::unknown(&uri));
        }
        let mut state = self.state.lock();
        if !state.subscriptions.iter().any(|subscription| subscription.is_session_on(&uri, client)) {
            let told = state.version();
            state.subscriptions.push(Subscription { uri, told, channel: Channel::Session(client, peer) });
            self.added.notify_one();
        }
        Ok(())
    }

    pub fn unsubscribe(&self, uri: &str, client: u64) {
        self.state.lock().subscriptions.retain(|subscription| !subscription.is_session_on(uri, client));
    }

    /// The part of a listen request that will be served.
    pub fn accept(&self, requested: &SubscriptionFilter) -> SubscriptionFilter {
        let mut state = self.state.lock();
        let version = state.version();
        state.accepted.push_back(version);
        let mut accepted = SubscriptionFilter::new();
        accepted.resource_subscriptions = requested.resource_subscriptions.clone();
        accepted.resource_subscriptions.iter_mut().for_each(|uris| uris.retain(|uri| uri.starts_with(SCHEME)));
        accepted
    }

    pub fn listen(&self, sink: &SubscriptionSink) -> Listening<'_> {
        let sink = Arc::new(sink.clone());
        let mut state = self.state.lock();
        let told = state.accepted.pop_front().flatten();
        for uri in sink.accepted().resource_subscriptions.iter().flatten() {
            state.subscriptions.push(Subscription {
                uri: uri.clone(),
                told: told.clone(),
                channel: Channel::Stream(sink.clone()),
            });
        }
        self.added.notify_one();
        Listening(self, sink)
    }

    /// Sends notices for ever. With no subscriber it does no work.
    pub async fn watch(self: Arc<Self>) {
        loop {
            while self.state.lock().subscriptions.is_empty() {
                self.added.notified().await;
            }
            tokio::time::sleep(COALESCING_WINDOW).await;
            for Subscription { uri, channel, .. } in self.take_due() {
                // A send fails only if the subscriber has gone, and then it is about to be removed.
                match channel {
                    Channel::Session(_, peer) => {
                        peer.notify_resource_updated(ResourceUpdatedNotificationParam::new(uri)).await.ok()
                    }
                    Channel::Stream(sink) => sink.notify_resource_updated(uri).await.ok(),
                };
            }
        }
    }

    fn take_due(&self) -> Vec<Subscription> {
        let mut state = self.state.lock();
        state
            .subscriptions
            .retain(|one| !matches!(&one.channel, Channel::Session(_, peer) if peer.is_transport_closed()));
        let version = state.version();
        let due = |subscription: &mut Subscription| {
            let has_changed = match (std::mem::replace(&mut subscription.told, version.clone()), &version) {
                (Some(told), Some(now)) => {
                    told.content != now.content || (subscription.uri == STATUS && told.connection != now.connection)
                }
                (told, now) => told.is_some() != now.is_some(),
            };
            has_changed.then(|| subscription.clone())
        };
        state.subscriptions.iter_mut().filter_map(due).collect()
    }
}

impl Subscription {
    fn is_session_on(&self, uri: &str, client: u64) -> bool {
        self.uri == uri && matches!(self.channel, Channel::Session(own, _) if own == client)
    }
}
