//! A briefing for an agent that is starting, or has lost its context.

use braid_base::error::Result;
use braid_base::text::{is_control, shortened};
use braid_core::{Instant, Status, Strand};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Query, View};
use crate::store::{Selection, StrandScope};
use crate::sync::ConnectionStatus;

/// In bytes, each with its heading. With the first and last lines, they keep it under 4,000 characters.
const ROOM: [usize; 4] = [1000, 600, 1200, 500];
/// A lease that ends this soon is pointed out.
const LAPSING: Instant = Instant::from_hours(1);
const LONGEST_TITLE: usize = 80;

#[derive(Args, Deserialize, JsonSchema)]
pub struct Prime {}

#[derive(Serialize, JsonSchema)]
pub struct Briefing {
    pub briefing: String,
}

impl Query for Prime {
    type Output = Briefing;

    fn answer(self, view: &View<'_>) -> Result<Briefing> {
        let (store, author) = (view.store, view.author()?);
        let (mut own, mut troubles) = (Vec::new(), Vec::new());
        let lost = store.lost_by(&author, view.now)?;
        troubles.extend(lost.iter().map(|(id, taker)| super::context::lost_claim_warning(id, taker)));
        let held = Selection {
            scope: StrandScope::Status(Status::IN_PROGRESS),
            assignee: Some(author.clone()),
            ..Default::default()
        };
        for strand in
            store.first_strands(&held, 100)?.iter().filter(|strand| lost.iter().all(|(id, _)| *id != strand.id))
        {
            let (id, hold) = (&strand.id, store.lease(&strand.id)?);
            if hold.is_some() && !store.is_claim_granted(id)? && view.has_sync_server() {
                troubles.push(format!("{id}: your claim is provisional; renew it online"));
            }
            let until = hold.and_then(|hold| hold.until);
            match until.as_ref().map(|until| until.instant() - view.now) {
                Some(left) if !left.is_positive() => {
                    troubles.push(format!("{id}: your lease has lapsed; renew or release it"))
                }
                Some(left) if left < LAPSING => {
                    troubles.push(format!("{id}: your lease lapses in {} min; renew it", left.as_mins()))
                }
                _ => {}
            }
            own.push(
                summary(strand)
                    + &until.map(|until| format!(" (until {:.16}Z)", until.to_string())).unwrap_or_default(),
            );
        }
        let queue = store.first_strands(&StrandScope::Claimable(view.now, author.clone()).into(), 10)?;
        let closed = store.first_strands(&StrandScope::RecentlyClosed.into(), 5)?;
        let sections = [
            ("Your claims", own, Some("none")),
            ("Lost or lapsing claims", troubles, None),
            ("Next to claim", queue.iter().map(summary).collect(), Some("nothing; `wait` returns when there is")),
            ("Recently closed", closed.iter().map(summary).collect(), None),
        ];
        let mut briefing = plain(&format!("# {}, as {}", shortened(&store.header()?.name, 60), shortened(&author, 60)));
        for ((heading, lines, if_empty), room) in sections.into_iter().zip(ROOM) {
            let lines = if lines.is_empty() { Vec::from_iter(if_empty.map(str::to_owned)) } else { lines };
            briefing += &section(heading, &lines, room);
        }
        briefing += &format!(
            "\n\nSync: {}",
            plain(&shortened(&ConnectionStatus::of(view.sync_handle, store)?.to_string(), 200))
        );
        Ok(Briefing { briefing })
    }
}

fn summary(strand: &Strand) -> String {
    format!("{} P{} {}", strand.id, strand.priority, shortened(&strand.title, LONGEST_TITLE))
}

/// So that no title can pass for a line of the briefing.
fn plain(text: &str) -> String {
    text.replace(is_control, " ")
}

fn section(heading: &str, lines: &[String], room: usize) -> String {
    let mut text = if lines.is_empty() { String::new() } else { format!("\n\n## {heading}") };
    for (shown, line) in lines.iter().enumerate() {
        if text.len() + line.len() > room {
            return format!("{text}\n- and {} more", lines.len() - shown);
        }
        text += &format!("\n- {}", plain(line));
    }
    text
}
