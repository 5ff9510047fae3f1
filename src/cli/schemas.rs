//! The schema of each JSON result that is neither a record nor a tool's result. A snapshot pins them.

use braid_share::ops::{calls, capabilities, people, publish, servers, withdraw};
use braid_tracker::ops::{WithWarnings, doctor, rotate, stats, status, stores, sync};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::{Completions, graph, guide, init, output, settings, setup, share};

pub fn result_schemas() -> Value {
    fn of<T: JsonSchema>() -> schemars::Schema {
        let settings = SchemaSettings::draft2020_12().for_serialize().with(|all| all.inline_subschemas = true);
        settings.into_generator().into_root_schema_for::<T>()
    }
    json!({
        "init": of::<init::Initialised>(),
        "secret": of::<settings::Secret>(),
        "config": of::<settings::Settings>(),
        "each of stores": of::<stores::StoreSummary>(),
        "agents-info": of::<guide::Guide>(),
        "sync": of::<WithWarnings<sync::Synced>>(),
        "rotate": of::<WithWarnings<rotate::Rotated>>(),
        "relay, mcp --http, ui": of::<output::Listening>(),
        "stats": of::<stats::Figures>(),
        "graph": of::<graph::Drawn>(),
        "doctor": of::<doctor::Diagnosis>(),
        "setup": of::<setup::HostSettings>(),
        "node init, card, join": of::<people::NodeCard>(),
        "node link": of::<people::Granted>(),
        "node run": of::<share::Running>(),
        "contact add, remove, and each of list": of::<people::ContactView>(),
        "capability add, show, and mcp pin, secret, login, logout, allow-remote": of::<capabilities::Details>(),
        "capability remove, and each of list": of::<capabilities::CapabilityView>(),
        "capability verify": of::<capabilities::Verified>(),
        "mcp discover, and share tools with no tool": of::<servers::Tools>(),
        "mcp check": of::<servers::Checked>(),
        "share tools": of::<publish::Shared>(),
        "share withdraw": of::<withdraw::Withdrawn>(),
        "each of offers": of::<calls::OfferView>(),
        "call": of::<calls::Called>(),
        "request show, approve, deny, and each of list": of::<calls::RequestView>(),
        "each of audit": of::<calls::AuditEntry>(),
        "completions": of::<Completions>(),
        "braid://skein": of::<status::SkeinStatus>(),
    })
}
