//! Many strands at once, which may name each other.

use std::collections::HashMap;

use braid_base::error::{Context, Result, UserError};
use braid_core::rules::graph;
use braid_core::{EdgeType, Instant, StrandId, Time, limits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::edit::Create;
use super::{Edit, Mutation};

#[derive(Deserialize, JsonSchema)]
pub struct Plan {
    /// The strands to create, in any order; up to 1,000
    strands: Vec<Planned>,
}

#[derive(Deserialize, JsonSchema)]
struct Planned {
    /// A name for it in this plan, which parent, blocked_by and deps may use as they would a whole id
    key: String,
    #[serde(flatten)]
    strand: Create,
}

#[derive(Serialize, JsonSchema)]
pub struct Made {
    /// Each key's id, in the plan's order.
    #[schemars(with = "HashMap<String, String>")]
    pub ids: Map<String, Value>,
}

impl Mutation for Plan {
    type Output = Made;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Made> {
        limits::IDS.check("the plan", self.strands.len())?;
        let (mut places, mut ids) = (HashMap::new(), Vec::<StrandId>::new());
        for (Planned { key, strand }, place) in self.strands.iter().zip(0_u32..) {
            limits::NAME.check_not_blank("a key", key)?;
            if places.insert(key.trim().to_owned(), place).is_some() {
                return Err(UserError::new(format!("the key {key:?} is used twice")));
            }
            ids.push(loop {
                let id = strand.generate_unused_id(&edit.view())?;
                if !ids.contains(&id) {
                    break id;
                }
            });
        }
        let keys: Vec<_> = self.strands.iter().map(|planned| planned.key.clone()).collect();
        let (mut order, mut waits) = (Vec::new(), Vec::new());
        for (Planned { key, strand }, place) in self.strands.into_iter().zip(0_u32..) {
            // A microsecond apart, so that strands of one priority queue in the order of the plan.
            let time = Time::at(edit.now.instant() - Instant::from_micros(keys.len() as i64 - 1 - i64::from(place)))?;
            let target = |edit: &Edit<'_, '_>, name: &str, kind: &EdgeType| match places.get(name.trim()) {
                Some(&other) if other == place => Err(UserError::new("it cannot depend on itself, which is a cycle")),
                Some(&other) => {
                    order.extend(kind.is_ordering().then_some((place, other)));
                    // A parent is done after its children, so a child that it blocks could never start.
                    waits.extend(kind.blocks().then_some((place, other)));
                    waits.extend((*kind == EdgeType::PARENT_CHILD).then_some((other, place)));
                    Ok(ids[other as usize].clone())
                }
                // A mistyped key could well be a part of some id.
                None if edit.view().find_whole_id(name)?.is_some() => Ok(edit.view().resolve(name)?.id),
                None => Err(UserError::not_found(format!(
                    "no issue matching {name:?}: it is neither a key in the plan nor a whole id"
                ))),
            };
            strand
                .create_with_id(edit, ids[place as usize].clone(), time, target)
                .context(format_args!("nothing was created: {key}"))?;
        }
        for (edges, kind) in [(order, ""), (waits, ", since a parent waits for its children")] {
            if let Some(cycle) = graph::find_cycles(edges, |place| Ok(ids[place as usize].clone()))?.first() {
                let key_of = |id| ids.iter().zip(&keys).find_map(|(own, key)| (own == id).then_some(key.as_str()));
                let path: Vec<_> = cycle.iter().chain(cycle.first()).filter_map(key_of).collect();
                return Err(UserError::new(format!(
                    "nothing was created: the plan has a cycle{kind}: {}",
                    path.join(" -> ")
                )));
            }
        }
        Ok(Made { ids: keys.into_iter().zip(ids.iter().map(|id| json!(id))).collect() })
    }
}
