//! The schemas of the JSON results that no tool has a schema for. A snapshot pins them.

use braid_share::ops::{calls, capabilities, people, publish, servers, withdraw};
use braid_tracker::ops::{WithWarnings, doctor, init, rotate, stats, status, stores, sync};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

use super::{commands, output};

/// The JSON Schemas of the commands' `--json` results, keyed by the commands that print them.
///
/// A result is left out if it is a strand's record or an MCP tool's result, since those have schemas elsewhere.
pub fn result_schemas() -> Value {
    json!({
        "init": schema_of::<init::Initialised>(),
        "secret": schema_of::<init::Secret>(),
        "config": schema_of::<commands::config::Settings>(),
        "each of stores": schema_of::<stores::StoreSummary>(),
        "agents-info": schema_of::<commands::agents_info::Guide>(),
        "sync": schema_of::<WithWarnings<sync::Synced>>(),
        "rotate": schema_of::<WithWarnings<rotate::Rotated>>(),
        "relay, mcp --http, ui": schema_of::<output::Listening>(),
        "stats": schema_of::<stats::Figures>(),
        "graph": schema_of::<commands::graph::GraphResult>(),
        "doctor": schema_of::<doctor::Diagnosis>(),
        "setup": schema_of::<commands::setup::HostSettings>(),
        "node init, card, join": schema_of::<people::NodeCard>(),
        "node link": schema_of::<people::Granted>(),
        "node run": schema_of::<commands::node::Running>(),
        "contact add, remove, and each of list": schema_of::<people::ContactView>(),
        "capability add": schema_of::<capabilities::Added>(),
        "capability show, and mcp pin, secret, login, logout, allow-remote": schema_of::<capabilities::Details>(),
        "capability remove, and each of list": schema_of::<capabilities::CapabilityView>(),
        "capability verify": schema_of::<capabilities::Verified>(),
        "mcp discover, and share tools with no tool": schema_of::<servers::Tools>(),
        "mcp check": schema_of::<servers::Checked>(),
        "share tools": schema_of::<publish::Shared>(),
        "share withdraw": schema_of::<withdraw::Withdrawn>(),
        "each of offers": schema_of::<calls::OfferView>(),
        "call": schema_of::<calls::Called>(),
        "request show, approve, deny, and each of list": schema_of::<calls::RequestView>(),
        "each of audit": schema_of::<calls::AuditEntry>(),
        "completions": schema_of::<commands::completions::Completions>(),
        "braid://skein": schema_of::<status::SkeinStatus>(),
    })
}

fn schema_of<T: JsonSchema>() -> Schema {
    let mut settings = SchemaSettings::draft2020_12().for_serialize();
    settings.inline_subschemas = true;
    settings.into_generator().into_root_schema_for::<T>()
}
