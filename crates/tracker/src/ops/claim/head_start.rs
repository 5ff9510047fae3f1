//! Lets a claim bid while it is catching up, and not afterwards, which saves a round trip.
//!
//! That pays if the store's link is held, or a git remote was fetched a moment ago, since the store is then most likely up
//! to date. If it is not, the bid is refused, and the claim chooses again.

use std::sync::Arc;

use braid_log::Job;

use super::bid::Bid;
use super::request::Claim;
use super::rivals::Rivals;
use crate::ops::Session;
use crate::ops::online::OnlineSync;

/// What a claim has asked of the relay before its store is known to be up to date.
#[derive(Default)]
pub(super) struct HeadStart {
    /// The job that brings the store up to date, if the session's own wait to catch up does not.
    pub catch_up: Option<Arc<Job>>,
    /// The bid, and the job that sends it.
    pub bid: Option<(Bid, Arc<Job>)>,
}

impl HeadStart {
    pub fn take(claim: &Claim, session: &Session, rivals: &mut Rivals) -> Self {
        let mut head_start = Self::default();
        let Some(online) = session.online() else {
            return head_start;
        };

        if online.goes_by_earlier_fetch() {
            head_start.bid = send_bid(claim, session, online, rivals);
            if head_start.bid.is_none() {
                // What keeps the claim from bidding may have changed since that fetch.
                online.sync_handle().insist_on_fetch();
                head_start.catch_up = online.start_catching_up_again();
            }
            return head_start;
        }

        // A long-running process catches up again so as to get the very first strand. Among rivals it does not, since
        // the log is then always growing.
        if claim.id.is_none() && !online.has_lost_a_bid_lately() {
            head_start.catch_up = online.start_catching_up_again();
        }

        let is_link_held = head_start.catch_up.is_some() || online.will_catch_up_through_holder();
        if is_link_held {
            head_start.bid = send_bid(claim, session, online, rivals);
        }
        head_start
    }
}

fn send_bid(claim: &Claim, session: &Session, online: &OnlineSync, rivals: &mut Rivals) -> Option<(Bid, Arc<Job>)> {
    let bid = bid_from_store_as_it_is(claim, session, rivals)?;
    let job = online.send_claim_if_up_to_date(&bid.entry, &bid.cursor);
    Some((bid, job))
}

/// `None` if no bid can be made. The claim then takes the usual course, which finds out why.
fn bid_from_store_as_it_is(claim: &Claim, session: &Session, rivals: &mut Rivals) -> Option<Bid> {
    let prepared = session.read_without_catching_up(|view| {
        // A bid must not reach the log before a change that it may depend on.
        let has_unsent_changes = view.store.oldest_unconfirmed_revision()?.is_some();
        if has_unsent_changes { Ok(None) } else { Bid::prepare(view, claim, rivals, None) }
    });
    prepared.ok()?.result
}
