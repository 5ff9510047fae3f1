//! Carries a node's letters: it reads at the node's own relay, and writes at each reader's.

mod exchange;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use parking_lot::Mutex;

use super::Node;
use super::directory::Peer;
use crate::config;
use crate::error::Result;
use crate::relay::Endpoint;
use crate::sync::{Remote, Report, Syncer, Watch};
use exchange::Exchange;

/// Its connections end when it is dropped.
pub struct Post {
    pub node: Node,
    links: Mutex<BTreeMap<String, Syncer>>,
    patience: Duration,
    report: Report,
    /// The last letter from before this process, which has had its chance at a relay that is slow.
    inherited: i64,
}

impl Post {
    /// Connects to nothing until it is asked to.
    pub fn new(node: Node, report: Report) -> Result<Self> {
        let (patience, inherited) = (config::sync_timeout()?.value, node.read(|tx| tx.last_posted())?);
        Ok(Self { node, links: Mutex::default(), patience, report, inherited })
    }

    /// Sets going whatever is waiting, and returns at once.
    pub fn attend(&self) -> Result<()> {
        self.link(&self.node.me().member.relay)?;
        for (relay, _) in self.node.read(|tx| tx.relays_awaited())? {
            self.link(&relay)?.poke();
        }
        Ok(())
    }

    /// Stays connected to each peer's relay too, to learn if one loses what was sent.
    pub(super) fn attend_everywhere(&self) -> Result<()> {
        let peers = self.node.read(|tx| tx.all::<Peer>())?;
        let relays: BTreeSet<_> = peers
            .iter()
            .map(|peer| &peer.member)
            .chain([&*self.node.me().member])
            .map(|member| &member.relay)
            .collect();
        self.links.lock().retain(|relay, _| relays.contains(relay));
        relays.into_iter().try_for_each(|relay| self.link(relay).map(drop))
    }

    /// Reads what has come, and sends what is due. A relay that cannot be reached is a warning: the letters keep.
    pub fn settle(&self) -> Result<()> {
        let home = &self.node.me().member.relay;
        let wait = |relay: &str, last: i64| -> Result<bool> {
            let watch = self.link(relay)?;
            let stall = watch.wait(self.patience, |standing| standing.settles(last)).err();
            match &stall {
                Some(stall) if relay == home => watch.warn_offline(&stall.why),
                Some(stall) => {
                    (self.report)(format!("a letter waits here for another node's relay: {}", stall.why.message))
                }
                None => {}
            }
            Ok(stall.is_none())
        };
        self.attend()?;
        let is_home_up = wait(home, 0)?;
        self.attend()?;
        for (relay, last) in self.node.read(|tx| tx.relays_awaited())? {
            match relay == *home {
                true if is_home_up => _ = wait(&relay, last)?,
                false if last > self.inherited => _ = wait(&relay, last)?,
                false => _ = self.link(&relay)?.wait(self.patience / 10, |standing| standing.settles(last)),
                true => {}
            }
        }
        Ok(())
    }

    fn link(&self, relay: &str) -> Result<Watch> {
        let mut links = self.links.lock();
        if let Some(link) = links.get(relay) {
            return Ok(link.watch.clone());
        }
        // The token is for this node's own relay, and no contact's may see it.
        let (me, url) = (self.node.me(), relay.to_owned());
        let token = config::variable("BRAID_RELAY_TOKEN").or(me.relay_token.clone());
        let is_home = relay.trim_end_matches('/') == me.member.relay.trim_end_matches('/');
        let remote = Remote { endpoint: Endpoint { url, token: token.filter(|_| is_home) }, timeout: self.patience };
        let exchange = Exchange::new(self.node.clone(), relay.to_owned(), self.report.clone());
        // Another node's relay being down is news only to a command that has written to it.
        let report: Report = if is_home { self.report.clone() } else { std::sync::Arc::new(drop) };
        let link = Syncer::start(exchange, move || Some(remote.clone()), report)?;
        Ok(links.entry(relay.to_owned()).or_insert(link).watch.clone())
    }
}
