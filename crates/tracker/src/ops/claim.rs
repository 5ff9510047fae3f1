//! Claims: taking a strand so that nobody else does, and giving it back.
//!
//! With no relay, a claim is one transaction like any other. With one, a claim goes to the relay under an id that
//! follows from its strand and slot, and the log takes each id once. Only an entry that got in is ever
//! applied, by its maker as by everyone else. With no answer, the claim is saved as provisional.

use std::fs::File;
use std::path::Path;

use braid_base::error::{Result, UserError, list_first_few};
use braid_core::{ChangeStamp, ClaimKind, Lease, Status, StatusFields, Strand, Time};
use braid_log::{EncryptedEntry, SyncHandle};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lifecycle::IdList;
use super::listing::{Filters, Listing, Ready, warn_of_mistyped_filters};
use super::online::{ClaimSubmission, StoreAccess};
use super::{Edit, Mutation, Saved, Session, SyncStatus, View, WithWarnings, why};
use crate::store::{LONG_WAIT, Obstacle};

/// Each loss means that someone else got on, so this many in a row means that something is wrong.
const MOST_LOSSES: usize = 1000;

#[derive(Args, Default, Deserialize, JsonSchema)]
pub struct Claim {
    /// Strand id; default the first claimable one that passes the filters
    pub id: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub filters: Filters,
    /// How long to hold it: 30m, 8h, 7d or none; default 24h
    #[arg(long, value_name = "SPAN")]
    pub lease: Option<String>,
    /// Take it from whoever has it
    #[arg(long, conflicts_with = "renew")]
    #[serde(default)]
    pub steal: bool,
    /// Start your own lease again
    #[arg(long)]
    #[serde(default)]
    pub renew: bool,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Claimed {
    /// Absent if there was nothing to take.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strand: Option<Strand>,
    /// Absent if it never lapses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lease_until: Option<Time>,
    /// The relay has not granted it, so it loses to a claim that was.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub provisional: bool,
}

/// The strand to take, and on what terms.
struct Choice {
    strand: Strand,
    hold: Lease,
    /// What to tell the author once it is theirs, such as whose it was.
    warning: Option<String>,
}

/// A claim that is ready to go to the relay.
struct Bid {
    id: String,
    slot: i64,
    hold: Lease,
    warning: Option<String>,
    entry: EncryptedEntry,
    revision: i64,
}

impl Claim {
    pub fn run(self, session: &mut Session) -> Result<Saved<Claimed>> {
        self.check()?;
        session.catch_up(StoreAccess::Write)?;
        let _wait = session.wait_indicator().begin();
        let mut turn = None;
        let mut spent = None;
        for _ in 0..MOST_LOSSES {
            let token = format!("{:016x}", rand::random::<u64>());
            let Some(online) = session.online().filter(|online| online.sync_handle().remote().is_some()) else {
                return self.save(session, None, &token, None);
            };
            turn.get_or_insert_with(|| take_turn(&session.config.store_folder));
            let WithWarnings { result: bid, warnings } =
                session.read_with_warnings(|view| self.bid(view, &token, spent.take()))?;
            let Some(bid) = bid else {
                drop(turn);
                let nothing = session.edit(|_| Ok(Claimed::default()))?.confirm()?;
                return Ok(Saved { warnings: [warnings, nothing.warnings].concat(), ..nothing });
            };
            match online.submit_claim(&bid.entry, bid.revision, session)? {
                ClaimSubmission::Accepted => {
                    let outcome = session.edit(|edit| won(edit, &bid.id, &token, &bid.warning))?.skip_confirmation();
                    if let WithWarnings { result: Some(result), warnings } = outcome {
                        return Ok(Saved { result, sync: SyncStatus::Confirmed, warnings });
                    }
                }
                ClaimSubmission::Lost => spent = Some((bid.id, bid.slot)),
                ClaimSubmission::LostToUnknown(why) => {
                    let message = format!("{} was not claimed: another claim reached the relay first", bid.id);
                    return Err(UserError::new(format!("{message}, and then {}", why.message))
                        .hint("do not start on it; run `braid sync`, then claim again"));
                }
                ClaimSubmission::Undecided(stall) => {
                    let sync = if stall.was_connected { SyncStatus::Unconfirmed } else { SyncStatus::Offline };
                    return self.save(session, Some(bid), &token, Some((sync, stall.cause)));
                }
            }
        }
        Err(UserError::new("every claim that was tried lost to another").hint("try again"))
    }

    fn check(&self) -> Result<()> {
        Err(UserError::new(match self {
            Self { steal: true, renew: true, .. } => "a claim is either stolen or renewed",
            Self { id: None, .. } if self.steal || self.renew => "stealing or renewing a claim needs the strand's id",
            Self { id: Some(_), .. } if !self.filters.is_empty() => "a claim takes an id or filters, not both",
            _ => return Ok(()),
        }))
    }

    /// Picks the strand to claim, and its lease. `None` if nothing is claimable.
    fn choose(&self, view: &View<'_>) -> Result<Option<Choice>> {
        let until = Time::parse_lease_end(self.lease.as_deref().unwrap_or("24h"), view.now)?;
        let mut hold = Lease { holder: view.author()?, until, how: ClaimKind::Claimed };
        let Some(id) = &self.id else {
            let selection = Ready { filters: self.filters.clone(), claimable: true }.selection(view)?;
            let Some(strand) = view.store.first_strands(&selection, 1)?.pop() else {
                warn_of_mistyped_filters(view, &selection);
                return Ok(None);
            };
            return Ok(Some(Choice { warning: takeover_warning(view, &strand, &hold)?, strand, hold }));
        };
        let strand = view.resolve(id)?;
        if self.renew {
            check_own(view, &strand, "claim it again without --renew if it is free")?;
            let blockers = view.store.blockers(&strand.id)?;
            let warning =
                (!blockers.is_empty()).then(|| format!("{} is blocked by {}", strand.id, list_first_few(blockers)));
            return Ok(Some(Choice { strand, hold: Lease { how: ClaimKind::Renewed, ..hold }, warning }));
        }
        let mut obstacles = view.claimability(&hold.holder).obstacles(&strand.id)?;
        let is_taken =
            |one: &Obstacle| matches!(one, Obstacle::Held(_) | Obstacle::InProgress(_) | Obstacle::Assigned(_));
        if self.steal && obstacles.extract_if(.., |one| is_taken(one)).count() > 0 {
            hold.how = ClaimKind::Stolen;
        }
        if obstacles.is_empty() {
            return Ok(Some(Choice { warning: takeover_warning(view, &strand, &hold)?, strand, hold }));
        }
        let reasons: Vec<_> = obstacles.iter().map(|obstacle| why::reason(obstacle, &strand)).collect();
        Err(UserError::new(format!("{} cannot be claimed: {}", strand.id, reasons.join("; "))).hint(
            match obstacles.iter().all(is_taken) {
                true => {
                    "claim with no id to get other work; --renew extends your own claim, and --steal takes another's"
                }
                false => "claim with no id to get other work; `braid why` has the details",
            },
        ))
    }

    /// A slot that is `spent`, though no claim came of it, holds an entry that cannot be read, and is passed over.
    fn bid(&self, view: &View<'_>, token: &str, spent: Option<(String, i64)>) -> Result<Option<Bid>> {
        let Some(Choice { strand, hold, warning }) = self.choose(view)? else { return Ok(None) };
        let (id, document, time) = (strand.id.to_string(), view.document(&strand.id)?, Time::at(view.now)?);
        let next = document.strand_and_claims()?.map_or(1, |(_, claims)| claims.next_slot());
        let slot = spent.filter(|(spent, _)| *spent == id).map_or(next, |(_, slot)| next.max(slot + 1));
        let stamp = ChangeStamp { author: &hold.holder, time: &time, random: rand::random() };
        let update = document.claim_in_slot(token, &hold, Some(slot), &stamp)?;
        let entry = crate::sync::encrypt_claim(
            &crate::sync::log_keys_of(view.doc_id),
            view.doc_id,
            &id,
            document.generation(),
            slot,
            &update,
        )?;
        Ok(Some(Bid { id, slot, hold, warning, entry, revision: view.store.revision()? }))
    }

    /// Saves a claim that no relay has granted. A bid that may yet prove to have got in shares its token, and so is the same claim.
    fn save(
        &self,
        session: &mut Session,
        bid: Option<Bid>,
        token: &str,
        stall: Option<(SyncStatus, UserError)>,
    ) -> Result<Saved<Claimed>> {
        let claim = |edit: &mut Edit<'_, '_>| {
            if let Some(claimed) =
                bid.as_ref().map(|bid| won(edit, &bid.id, token, &bid.warning)).transpose()?.flatten()
            {
                return Ok((claimed, SyncStatus::Confirmed));
            }
            let sync = stall.as_ref().map_or(SyncStatus::Offline, |(sync, _)| *sync);
            let Some(Choice { strand, hold, warning }) = self.choose(&edit.view())? else {
                return Ok((Claimed::default(), sync));
            };
            let hold = bid.filter(|bid| *bid.id == *strand.id).map_or(hold, |bid| bid.hold);
            edit.add_local_claim(&strand.id, token, &hold)?;
            let claimed = won(edit, &strand.id, token, &warning)?
                .ok_or_else(|| UserError::new(format!("{} has a rival claim", strand.id)))?;
            edit.warn(stall.iter().map(|(_, why)| {
                format!(
                    "the claim is provisional ({}): it loses to one that the relay grants meanwhile, until you renew it online",
                    why.message
                )
            }));
            Ok((Claimed { provisional: stall.is_some(), ..claimed }, sync))
        };
        let WithWarnings { result: (result, sync), warnings } = session.edit(claim)?.skip_confirmation();
        Ok(Saved { result, sync, warnings })
    }
}

/// Waits a little for the other contenders on this store, which would only beat each other at the relay.
///
/// The relay decides between them in any case. So one that has been suspended in its turn
/// holds nobody up for long, and a lock that cannot be had is no error.
fn take_turn(store: &Path) -> Option<File> {
    let lock = braid_system::files::private_file(&store.join("claims.lock")).ok()?;
    braid_system::files::lock_within(lock, LONG_WAIT).ok()?
}

/// Whoever had the strand may have left work half done, or may still be at it.
fn takeover_warning(view: &View<'_>, strand: &Strand, new: &Lease) -> Result<Option<String>> {
    let id = &strand.id;
    Ok(match view.store.lease(id)? {
        Some(Lease { holder, until: Some(until), .. }) if until.instant() <= view.now => {
            let is_by_own_clock = view.has_sync_server() && !view.sync_handle.is_some_and(SyncHandle::is_connected);
            let doubt =
                if is_by_own_clock { " by this machine's clock; if that is fast, they are still at work" } else { "" };
            Some(format!("{id} was held by {holder}, whose lease lapsed at {until}{doubt}"))
        }
        _ if new.how == ClaimKind::Stolen && !strand.assignee.is_empty() => {
            Some(format!("{id} was taken from {}", strand.assignee))
        }
        _ => None,
    })
}

/// The result of a claim, if it is the one in force.
fn won(edit: &mut Edit<'_, '_>, id: &str, token: &str, warning: &Option<String>) -> Result<Option<Claimed>> {
    let Some((strand, claims)) = edit.view().document(id)?.strand_and_claims()? else { return Ok(None) };
    if strand.is_closed() || claims.in_force().is_none_or(|(own, _)| own != token) {
        return Ok(None);
    }
    edit.record_own_claim(id, token, &claims)?;
    edit.warn(warning.clone());
    Ok(Some(Claimed {
        strand: Some(strand),
        lease_until: claims.lease_in_force().and_then(|hold| hold.until.clone()),
        provisional: false,
    }))
}

/// Refuses unless the author has the strand in progress. Another agent of the same name may have taken it.
fn check_own(view: &View<'_>, strand: &Strand, hint: &str) -> Result<()> {
    let why = match view.claim_lost_to(&strand.id)? {
        _ if strand.status != Status::IN_PROGRESS => format!("is not claimed: it is {}", strand.status),
        _ if !strand.assignee.is_empty() && strand.assignee != view.author()? => {
            format!("is held by {}", strand.assignee)
        }
        Some(taker) => format!("is held by {taker}: your claim was lost"),
        None => return Ok(()),
    };
    Err(UserError::new(format!("{} {why}", strand.id)).hint(hint))
}

#[derive(Args, Deserialize, JsonSchema)]
pub struct Release {
    #[command(flatten)]
    #[serde(flatten)]
    pub ids: IdList,
    /// Release another author's claim
    #[arg(long)]
    #[serde(default)]
    pub force: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Released {
    pub released: Vec<Strand>,
}

impl Mutation for Release {
    type Output = Released;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Released> {
        let mut released = Vec::new();
        for strand in edit.view().resolve_all(&self.ids.ids)? {
            if !(self.force && strand.status == Status::IN_PROGRESS) {
                check_own(
                    &edit.view(),
                    &strand,
                    "nothing was released; another's claim needs --force (`force` over MCP)",
                )?;
            }
            released.push(edit.change(strand, |strand, _| {
                strand.set_status_fields(StatusFields::with_status(Status::OPEN));
                strand.assignee.clear();
                Ok(())
            })?);
        }
        Ok(Released { released })
    }
}
