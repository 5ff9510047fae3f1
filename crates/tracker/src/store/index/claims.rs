//! Claims as the index has them: who holds what, what can be taken, and which of this replica's own were lost.

use braid_system::sqlite::text_column;
use std::collections::HashMap;

use braid_base::error::{ENOUGH_TO_NAME, Result};
use braid_core::rules::deadlock::{Relations, outside_blockers};
use braid_core::{ChangeStamp, Claims, EdgeType, Instant, Lease, Status, StrandId};
use braid_system::sqlite::{Sql, micros, parse_json};
use pathfinding::directed::bfs::bfs_reach;

use crate::store::{Reader, Writer};

/// For this long, an author is reminded of a claim that they lost.
const NOTICE_LASTS: Instant = Instant::from_hours(3 * 24);

/// Why a strand cannot be claimed.
pub enum Obstacle {
    /// It is closed or asleep.
    Status(Status),
    Blockers(Vec<StrandId>),
    Held(Lease),
    /// It was set in progress by hand, and has this assignee or none.
    InProgress(String),
    Assigned(String),
    Children(Vec<StrandId>),
    /// This one is blocked or asleep.
    Ancestor(StrandId),
}

/// The rule for what an author may claim. It remembers ancestors, so asking of every strand costs no more than the graph.
pub struct Claimability<'a> {
    store: Reader<'a>,
    author: &'a str,
    now: Instant,
    /// For each ancestor met: itself or one above it that is blocked or asleep, if any is.
    holding_back: HashMap<StrandId, Option<StrandId>>,
}

impl<'a> Claimability<'a> {
    pub fn new(store: Reader<'a>, author: &'a str, now: Instant) -> Self {
        Self { store, author, now, holding_back: HashMap::new() }
    }

    pub fn obstacles(&mut self, id: &str) -> Result<Vec<Obstacle>> {
        let mut obstacles = self.own(id)?;
        if !matches!(&obstacles[..], [Obstacle::Status(status)] if *status == Status::CLOSED) {
            obstacles.extend(self.of_family(id)?);
        }
        Ok(obstacles)
    }

    /// Whether there are no obstacles. The head of a queue is mostly taken, and that needs no look at the graph.
    pub fn allows(&mut self, id: &str) -> Result<bool> {
        Ok(self.own(id)?.is_empty() && self.of_family(id)?.is_empty())
    }

    fn own(&self, id: &str) -> Result<Vec<Obstacle>> {
        let sql = "SELECT status, assignee, ifnull(awake_at <= ?2, false), blockers > 0 FROM strands WHERE id = ?1";
        let (status, assignee, is_awake, is_blocked): (Status, String, bool, bool) =
            self.store.0.prepare_cached(sql)?.query_row((id, micros(self.now)), |row| {
                Ok((text_column(row, 0)?, row.get(1)?, row.get(2)?, row.get(3)?))
            })?;
        if status == Status::CLOSED {
            return Ok(vec![Obstacle::Status(status)]);
        }
        let taken = match status == Status::IN_PROGRESS {
            true => match self.store.lease(id)? {
                Some(hold) => (!hold.has_lapsed(self.now)).then_some(Obstacle::Held(hold)),
                None => Some(Obstacle::InProgress(assignee)),
            },
            false => (!assignee.is_empty() && assignee != self.author).then_some(Obstacle::Assigned(assignee)),
        };
        let mut obstacles = Vec::from_iter(taken.into_iter().chain((!is_awake).then_some(Obstacle::Status(status))));
        obstacles.extend(is_blocked.then(|| self.store.blockers(id)).transpose()?.map(Obstacle::Blockers));
        Ok(obstacles)
    }

    fn of_family(&mut self, id: &str) -> Result<Vec<Obstacle>> {
        let children = Some(self.store.first_open_children(id)?).filter(|children| !children.is_empty());
        let mut obstacles = Vec::from_iter(children.map(Obstacle::Children));
        for parent in self.store.all_parents(&id.to_owned().try_into()?)? {
            if let Some(ancestor) = self.holds_back(parent)?.filter(|ancestor| **ancestor != *id) {
                obstacles.push(Obstacle::Ancestor(ancestor));
                break;
            }
        }
        Ok(obstacles)
    }

    /// Whether a strand itself holds back its descendants.
    fn is_blocked_or_asleep(&self, id: &StrandId) -> Result<bool> {
        // An import parks a beads molecule, which is no work itself, but whose steps are.
        let sql = "SELECT ifnull(awake_at > ?2, NOT (status = 'deferred' AND issue_type = 'molecule'))
                   FROM strands WHERE id = ?1 AND status <> 'closed'";
        let is_asleep = self.store.0.one(sql, (&**id, micros(self.now)))? == Some(true);
        Ok(is_asleep || !outside_blockers(&self.store, id)?.is_empty())
    }

    fn holds_back(&mut self, start: StrandId) -> Result<Option<StrandId>> {
        let (mut below, mut stopped, mut due) = (HashMap::<_, Vec<_>>::new(), Vec::new(), vec![start.clone()]);
        while let Some(id) = due.pop() {
            if let Some(known) = self.holding_back.get(&id) {
                stopped.extend(known.clone().map(|cause| (id, cause)));
                continue;
            }
            let cause = self.is_blocked_or_asleep(&id)?.then(|| id.clone());
            self.holding_back.insert(id.clone(), cause.clone());
            match cause {
                Some(cause) => stopped.push((id, cause)),
                None => {
                    for parent in self.store.all_parents(&id)? {
                        below.entry(parent.clone()).or_default().push(id.clone());
                        due.push(parent);
                    }
                }
            }
        }
        for (id, cause) in stopped {
            for held in bfs_reach(id, |id| below.remove(id).unwrap_or_default()) {
                self.holding_back.insert(held, Some(cause.clone()));
            }
        }
        Ok(self.holding_back.get(&start).cloned().flatten())
    }
}

impl Reader<'_> {
    /// The claim in force on a strand that is not closed. Its lease may have lapsed.
    pub fn lease(&self, id: &str) -> Result<Option<Lease>> {
        Ok(self
            .0
            .one::<String>("SELECT json FROM holds WHERE id = ?", [id])?
            .map(|json| parse_json(&json))
            .transpose()?)
    }

    /// Whether the relay granted the claim in force.
    pub fn is_claim_granted(&self, id: &str) -> Result<bool> {
        Ok(self.0.one("SELECT granted FROM holds WHERE id = ?", [id])?.unwrap_or(false))
    }

    /// Those who have lost a claim on this strand that they made here, each with who took it.
    pub fn lost_claims_on(&self, id: &str, now: Instant) -> Result<Vec<(String, String)>> {
        let sql = "SELECT author, lost_to FROM own_claims WHERE id = ? AND lost_at > ?";
        Ok(self.0.all(sql, (id, (now - NOTICE_LASTS).as_secs()), |row| row.try_into())?)
    }

    /// The strands that an author has lost, latest first, each with who took it.
    pub fn lost_by(&self, author: &str, now: Instant) -> Result<Vec<(StrandId, String)>> {
        let sql = "SELECT id, lost_to FROM own_claims WHERE lost_at > ? AND author = ? ORDER BY lost_at DESC";
        Ok(self.0.all(sql, ((now - NOTICE_LASTS).as_secs(), author), |row| Ok((text_column(row, 0)?, row.get(1)?)))?)
    }

    /// The first few: enough to name.
    pub fn first_open_children(&self, id: &str) -> Result<Vec<StrandId>> {
        let sql = "SELECT source FROM edges CROSS JOIN strands ON id = source
                   WHERE target = ? AND blocks = 0 AND type = ? AND status <> 'closed' LIMIT ?";
        Ok(self.0.all(sql, (id, &*EdgeType::PARENT_CHILD, ENOUGH_TO_NAME as i64), |row| text_column(row, 0))?)
    }
}

impl Writer<'_> {
    /// Adds a claim record to a strand. `granted` is only for carrying one over from another skein.
    pub fn add_claim(
        &mut self,
        id: &str,
        token: &str,
        hold: &Lease,
        granted: bool,
        stamp: &ChangeStamp<'_>,
    ) -> Result<()> {
        let Some(document) = self.document(id)? else { return Ok(()) };
        let update = document.claim(token, hold, granted, stamp)?;
        self.save_edited(id, document, &update)
    }

    /// Remembers that a claim was made here, so that its author can be told if it is lost.
    pub fn remember_own_claim(&mut self, id: &str, author: &str, token: &str, claims: &Claims) -> Result<()> {
        self.0.execute("INSERT OR REPLACE INTO own_claims VALUES (?, ?, ?, NULL, NULL)", (id, author, token))?;
        note_losses(self.0, id, claims)
    }
}

/// Brings the index, and this replica's notices, up to date with a strand's claims.
pub(in crate::store) fn index_claims(db: Sql<'_>, id: &str, claims: &Claims, is_open: bool) -> Result<()> {
    let Some((_, claim)) = claims.in_force() else { return Ok(()) };
    if let Some(hold) = claim.lease.as_ref().filter(|_| is_open) {
        let until = hold.until.as_ref().map(|until| micros(until.instant()));
        db.execute("INSERT INTO holds VALUES (?, ?, ?, ?)", (id, until, claim.granted, serde_json::to_string(hold)?))?;
    }
    note_losses(db, id, claims)
}

fn note_losses(db: Sql<'_>, id: &str, claims: &Claims) -> Result<()> {
    for token in db.all("SELECT token FROM own_claims WHERE id = ?", [id], |row| row.get::<_, String>(0))? {
        let update = "UPDATE own_claims SET lost_to = ?3, lost_at = iif(?3 IS NULL, NULL, ifnull(lost_at, unixepoch()))
                      WHERE id = ?1 AND token = ?2";
        db.execute(update, (id, &token, claims.lost_to(&token)))?;
    }
    Ok(())
}
