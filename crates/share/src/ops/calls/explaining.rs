//! Tells a caller why nothing is on offer, or why a call has no answer yet, as far as their own node can know.

use braid_base::error::Result;
use braid_core::Time;
use jiff::SignedDuration;

use crate::model::limits::RENEWAL_AGE;
use crate::model::offer::OfferedTool;
use crate::model::people::Peer;
use crate::model::request::{Request, Stage};
use crate::model::terms::Mode;
use crate::store::{Node, Tx};

/// How late a renewal may be before the node that owes it is taken to have stopped. Clocks differ, and relays take time.
const RENEWAL_GRACE: SignedDuration = SignedDuration::from_mins(15);

impl Node {
    /// The reasons why this node has no offers: one for each contact, or one that says that there are none.
    pub fn reasons_for_no_offers(&self) -> Result<Vec<String>> {
        self.read(|tx| {
            let peers = tx.all::<Peer>()?;
            let offers = tx.all::<OfferedTool>()?;

            let mut reasons = Vec::new();
            for contact in tx.contacts()? {
                let name = &contact.name;
                let has_written =
                    peers.iter().any(|peer| contact.roster.lists(peer.id) && peer.received_state_version > 0);
                reasons.push(match offers.iter().find(|offer| contact.roster.lists(offer.node())) {
                    Some(lapsed) => lapse_reason(name, lapsed),
                    None if has_written => format!("{name} offers you nothing now"),
                    None => format!("nothing has come from {name} yet: they must add your card too"),
                });
            }
            if reasons.is_empty() {
                reasons.push("you have no contacts: swap cards with someone, and each add the other's".to_owned());
            }
            Ok(reasons)
        })
    }
}

/// Says that a person's offer has run out.
pub(super) fn lapse_reason(owner_name: &str, lapsed: &OfferedTool) -> String {
    let time = lapsed.offer.expires_at.to_the_minute();
    format!("{owner_name}'s offers lapsed at {time}, after a day in which their node was not running")
}

/// Says that the node which is to run a pending request has stopped. `None` if nothing shows that it has.
pub(super) fn reason_if_node_stopped(tx: &Tx<'_>, request: &Request) -> Result<Option<String>> {
    const WAITS: &str = "the call waits for up to a day";
    let owner = &request.owner_name;

    if request.is_received {
        let reason = format!("this node is not running; {WAITS} for `braid node run`");
        return Ok((!tx.has_daemon()).then_some(reason));
    }
    let Some(offer) = tx.get::<OfferedTool>(&request.capability_id)? else {
        return Ok(None);
    };
    if tx.get::<Peer>(offer.node())?.is_some_and(|peer| peer.is_stopped) {
        return Ok(Some(format!("{owner}'s node is not running; {WAITS}")));
    }
    // A node that was killed, or whose machine sleeps, has had no chance to say so.
    if tx.now.instant() - offer.made_at() > RENEWAL_AGE + RENEWAL_GRACE {
        let time = Time::at(offer.made_at())?.to_the_minute();
        return Ok(Some(format!(
            "{owner}'s node seems to have stopped, since it last renewed its offers at {time}; {WAITS}"
        )));
    }
    Ok(None)
}

/// Why a request is still pending.
pub(super) fn reason_for_pending(tx: &Tx<'_>, request: &Request) -> Result<String> {
    let owner = &request.owner_name;
    if tx.is_queued(&request.id)? {
        return Ok(format!("the call has not reached {owner}'s relay yet"));
    }
    if let Some(reason) = reason_if_node_stopped(tx, request)? {
        return Ok(reason);
    }

    let offer = tx.get::<OfferedTool>(&request.capability_id)?;
    let needs_approval =
        request.stage == Some(Stage::AwaitingApproval) || offer.is_some_and(|tool| tool.offer.mode == Mode::Ask);
    if needs_approval {
        return Ok(format!("{owner} approves each call, and no answer has come yet"));
    }
    Ok(format!("{owner}'s node has not answered: the tool may be slow, or the node may have been cut off"))
}
