//! The [`Plan`] operation: creating many strands at once, with edges between them.
//!
//! The strands have no ids yet, so they name each other by keys. Inside this module, each is known by its position in
//! the plan.

use std::collections::HashMap;
use std::convert::Infallible;

use braid_base::error::{Context, Result, UserError};
use braid_base::text::parse_exact_json_object;
use braid_core::rules::{edges, graph};
use braid_core::{EdgeType, StrandId, Time, limits, shape};
use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::edit::Create;
use super::{Edit, Mutation, View};

/// A request to create strands and their edges, all or none.
#[derive(Deserialize, JsonSchema)]
pub struct Plan {
    /// The strands to create, in any order; up to 1,000
    strands: Vec<PlannedStrand>,
}

#[derive(Deserialize, JsonSchema)]
struct PlannedStrand {
    /// A name for it in this plan, which parent, blocked_by and deps may use as they would a whole id
    key: String,
    #[serde(flatten)]
    request: Create,
}

/// The strands that a plan created.
#[derive(Serialize, JsonSchema)]
pub struct Planned {
    /// Each key's id, in the plan's order.
    #[schemars(with = "HashMap<String, String>")]
    pub ids: Map<String, Value>,
}

impl Plan {
    /// Parses the text of a plan file.
    ///
    /// The file holds the same JSON as the arguments of the `plan` tool. The caller passes `normalize`, which coerces
    /// and validates that JSON as the MCP door does for a tool call.
    pub fn from_json(text: &str, normalize: impl FnOnce(Map<String, Value>) -> Result<Value>) -> Result<Self> {
        shape::check_value_count(text.as_bytes())?;
        let arguments = parse_exact_json_object(text).context(r#"a plan is JSON of the form {"strands": […]}"#)?;
        let arguments = normalize(arguments)?;
        Ok(serde_json::from_value(arguments)?)
    }
}

impl Mutation for Plan {
    type Output = Planned;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Planned> {
        let strand_count = self.strands.len();
        limits::IDS.check("the plan", strand_count)?;

        // Every id is chosen first, because a strand may name one that comes after it.
        let mut graph = PlanGraph::default();
        for strand in &self.strands {
            graph.add_strand(&edit.view(), strand)?;
        }

        for (position, strand) in self.strands.into_iter().enumerate() {
            let id = graph.ids[position].clone();
            let created_at = creation_time(&edit.now, position, strand_count)?;
            let resolve_target = |edit: &Edit<'_, '_>, name: &str, edge_type: &EdgeType| {
                graph.resolve_and_record_edge(&edit.view(), position, name, edge_type)
            };

            let created = strand.request.create_with_id(edit, id, created_at, resolve_target);
            created.context(format_args!("nothing was created: {}", strand.key))?;
        }

        graph.refuse_cycles()?;
        Ok(graph.into_result())
    }
}

/// The `created_at` of the strand at `position`. The last strand gets `now`, and each earlier one a microsecond less
/// than the next. Listings sort by priority and then by age, so strands of one priority keep the order of the plan.
fn creation_time(now: &Time, position: usize, strand_count: usize) -> Result<Time> {
    let strands_after = strand_count - 1 - position;
    let time = Time::at(now.instant() - SignedDuration::from_micros(strands_after as i64))?;
    Ok(time)
}

/// The strands of a plan, and the edges among them. An edge is a pair of positions.
#[derive(Default)]
struct PlanGraph {
    /// Each strand's key as it was given, by position.
    keys: Vec<String>,
    /// Each strand's new id, by position.
    ids: Vec<StrandId>,
    /// Each strand's position, by its trimmed key.
    positions: HashMap<String, usize>,
    /// The blocking and parent-child edges, as they were given.
    ordering_edges: Vec<(u32, u32)>,
    /// From each strand to one that must close before it can. A parent waits for its children.
    waiting_edges: Vec<(u32, u32)>,
}

impl PlanGraph {
    /// Gives the strand the next position, and an id that neither the skein nor the plan has.
    fn add_strand(&mut self, view: &View<'_>, strand: &PlannedStrand) -> Result<()> {
        let key = &strand.key;
        limits::NAME.check_not_blank("a key", key)?;
        if self.positions.contains_key(key.trim()) {
            return Err(UserError::new(format!("the key {key:?} is used twice")));
        }

        let mut id = strand.request.generate_unused_id(view)?;
        while self.ids.contains(&id) {
            id = strand.request.generate_unused_id(view)?;
        }

        self.positions.insert(key.trim().to_owned(), self.ids.len());
        self.keys.push(key.clone());
        self.ids.push(id);
        Ok(())
    }

    /// Returns the id that `target_name` stands for: a key of the plan, or else the whole id of an existing strand.
    ///
    /// A blocking or parent-child edge within the plan is also recorded, for [`Self::refuse_cycles`].
    fn resolve_and_record_edge(
        &mut self,
        view: &View<'_>,
        source: usize,
        target_name: &str,
        edge_type: &EdgeType,
    ) -> Result<StrandId> {
        let Some(&target) = self.positions.get(target_name.trim()) else {
            return existing_id(view, target_name);
        };
        if target == source {
            return Err(UserError::new("it cannot depend on itself, which is a cycle"));
        }

        let forward = (source as u32, target as u32);
        let backward = (target as u32, source as u32);
        if edges::can_be_in_cycle(edge_type) {
            self.ordering_edges.push(forward);
        }
        if edge_type.blocks() {
            self.waiting_edges.push(forward);
        }
        if *edge_type == EdgeType::PARENT_CHILD {
            self.waiting_edges.push(backward);
        }
        Ok(self.ids[target].clone())
    }

    /// Fails if the edges of the plan form a cycle, or would make its strands wait for each other for ever.
    fn refuse_cycles(&self) -> Result<()> {
        const REFUSAL: &str = "nothing was created: the plan has a cycle";

        if let Some(cycle) = self.describe_cycle(&self.ordering_edges) {
            return Err(UserError::new(format!("{REFUSAL}: {cycle}")));
        }
        // For example, a child that is blocked by its own parent could never start, since the parent waits for it.
        if let Some(cycle) = self.describe_cycle(&self.waiting_edges) {
            return Err(UserError::new(format!("{REFUSAL}, since a parent waits for its children: {cycle}")));
        }
        Ok(())
    }

    /// The first cycle among these edges, written with keys, as in `a -> b -> a`.
    fn describe_cycle(&self, pairs: &[(u32, u32)]) -> Option<String> {
        // `shortest_cycles` starts each cycle at its smallest node. Putting the id before the key makes that the strand
        // with the smallest id, as in every other report of a cycle.
        let id_and_key = |position: u32| (&self.ids[position as usize], self.keys[position as usize].as_str());
        let Ok(cycles) = graph::shortest_cycles(pairs.to_vec(), |position| Ok::<_, Infallible>(id_and_key(position)));
        let cycle = cycles.first()?;

        let mut keys: Vec<&str> = cycle.iter().map(|(_, key)| *key).collect();
        let first_key = keys[0];
        keys.push(first_key);
        Some(keys.join(" -> "))
    }

    fn into_result(self) -> Planned {
        let mut ids = Map::new();
        for (key, id) in self.keys.into_iter().zip(self.ids) {
            ids.insert(key, json!(id));
        }
        Planned { ids }
    }
}

/// Resolves a target that is not a key. It must be a whole id, because a mistyped key could well be a part of some id.
fn existing_id(view: &View<'_>, name: &str) -> Result<StrandId> {
    if view.find_whole_id(name)?.is_none() {
        let message = format!("no issue matching {name:?}: it is neither a key in the plan nor a whole id");
        return Err(UserError::not_found(message));
    }
    Ok(view.resolve(name)?.id)
}
