//! Carries a node's letters: it reads at the node's own relay, and writes at each reader's.

mod exchange;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use braid_base::error::Result;
use braid_log::{Endpoint, OFFLINE_WARNING_PREFIX, Remote, SyncHandle, SyncThread, WarningSink};
use braid_system::environment;
use parking_lot::Mutex;

use super::Node;
use super::directory::Peer;
use exchange::Exchange;

/// `node run` never collects the problems with its letters, so only so many are kept.
const MOST_PROBLEMS: usize = 8;

/// Its connections end when it is dropped.
pub struct Mailer {
    pub node: Node,
    links: Mutex<BTreeMap<String, SyncThread>>,
    patience: Duration,
    report: WarningSink,
    /// The last letter from before this process, which has had its chance at a relay that is slow.
    inherited: i64,
    /// What has gone wrong with single letters since the last [`Post::settle`].
    problems: Arc<Mutex<Vec<String>>>,
}

impl Mailer {
    /// Connects to nothing until it is asked to.
    pub fn new(node: Node, report: WarningSink) -> Result<Self> {
        let patience = environment::sync_timeout()?.unwrap_or(environment::DEFAULT_SYNC_TIMEOUT);
        let inherited = node.read(|tx| tx.last_posted())?;
        Ok(Self { node, links: Mutex::default(), patience, report, inherited, problems: Arc::default() })
    }

    /// Sets going whatever is waiting, and returns at once.
    pub fn start_delivery(&self) -> Result<()> {
        self.link(&self.node.me().member.relay)?;
        for (relay, _) in self.node.read(|tx| tx.relays_awaited())? {
            self.link(&relay)?.wake();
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
    ///
    /// The warnings are reported, and also returned, for a server whose user does not see its reports.
    pub fn send_and_receive(&self) -> Result<Vec<String>> {
        let home = &self.node.me().member.relay;
        self.start_delivery()?;
        let mut warnings = Vec::from_iter(self.wait_for(home, 0)?);
        let is_home_up = warnings.is_empty();
        // What was read may have called for answers.
        self.start_delivery()?;
        for (relay, last) in self.node.read(|tx| tx.relays_awaited())? {
            if relay == *home && !is_home_up {
                continue;
            }
            if relay == *home || last > self.inherited {
                warnings.extend(self.wait_for(&relay, last)?);
            } else {
                self.link(&relay)?.wait(self.patience / 10, |standing| standing.is_settled(last)).ok();
            }
        }
        warnings.append(&mut self.problems.lock());
        Ok(warnings)
    }

    /// Waits until a relay has every letter up to `last`. If it does not get them, reports and returns why.
    fn wait_for(&self, relay: &str, last: i64) -> Result<Option<String>> {
        let watch = self.link(relay)?;
        let Err(stall) = watch.wait(self.patience, |standing| standing.is_settled(last)) else { return Ok(None) };
        if relay == self.node.me().member.relay {
            watch.warn_offline(&stall.cause);
            return Ok(Some(format!("{OFFLINE_WARNING_PREFIX}: {}", stall.cause.message)));
        }
        let warning = format!("a letter waits here for another node's relay: {}", stall.cause.message);
        (self.report)(warning.clone());
        Ok(Some(warning))
    }

    /// Reports a problem with a letter, and keeps it for the next [`Post::settle`].
    fn problem_reporter(&self) -> WarningSink {
        let report = self.report.clone();
        let problems = self.problems.clone();
        Arc::new(move |problem| {
            report(problem.clone());
            let mut problems = problems.lock();
            if problems.len() < MOST_PROBLEMS {
                problems.push(problem);
            }
        })
    }

    fn link(&self, relay: &str) -> Result<SyncHandle> {
        let mut links = self.links.lock();
        if let Some(link) = links.get(relay) {
            return Ok(link.handle.clone());
        }
        // The token is for this node's own relay, and no contact's may see it.
        let (me, url) = (self.node.me(), relay.to_owned());
        let token = environment::variable("BRAID_RELAY_TOKEN").or(me.relay_token.clone());
        let is_home = relay.trim_end_matches('/') == me.member.relay.trim_end_matches('/');
        let remote = Remote { endpoint: Endpoint { url, token: token.filter(|_| is_home) }, timeout: self.patience };
        let exchange = Exchange::new(self.node.clone(), relay.to_owned(), self.problem_reporter());
        // Another node's relay being down is news only to a command that has written to it.
        let report: WarningSink = if is_home { self.report.clone() } else { Arc::new(drop) };
        let link = SyncThread::start(exchange, move || Some(remote.clone()), report)?;
        Ok(links.entry(relay.to_owned()).or_insert(link).handle.clone())
    }
}
