//! The three resources: their addresses, and what reading each gives.

use braid_base::error::{Result, UserError};
use braid_tracker::ops::Session;
use braid_tracker::ops::edit::Show;
use braid_tracker::ops::status::{SkeinStatus, ready_queue_json};
use percent_encoding::percent_decode_str;
use rmcp::model::{Resource, ResourceContents, ResourceTemplate};

pub const SCHEME: &str = "braid://";
pub const STATUS: &str = "braid://skein";
const JSON: &str = "application/json";

pub fn list() -> Vec<Resource> {
    let resource = |name, description| {
        Resource::new(format!("{SCHEME}{name}"), name).with_description(description).with_mime_type(JSON)
    };
    vec![
        resource("skein", "The skein's name, strand counts, connection state and author"),
        resource("ready", "The whole ready queue, in brief records"),
    ]
}

pub fn templates() -> Vec<ResourceTemplate> {
    let template = ResourceTemplate::new(format!("{SCHEME}strand/{{id}}"), "strand");
    vec![template.with_description("One whole strand, by its id or a unique part of it").with_mime_type(JSON)]
}

pub fn read(session: &Session, uri: String) -> Result<ResourceContents> {
    let path = uri.strip_prefix(SCHEME).unwrap_or_default();
    let json = match (path, path.strip_prefix("strand/")) {
        ("skein", _) => serde_json::to_string(&SkeinStatus::of(session)?)?,
        ("ready", _) => session.read(ready_queue_json)?,
        (_, Some(id)) => {
            session.query(Show { id: percent_decode_str(id).decode_utf8_lossy().into() })?.result.to_json()
        }
        _ => return Err(unknown(&uri)),
    };
    Ok(ResourceContents::text(json, uri).with_mime_type(JSON))
}

pub fn unknown(uri: &str) -> UserError {
    UserError::not_found(format!("there is no resource {uri:?}"))
        .hint("the resources are braid://skein, braid://ready and braid://strand/{id}")
}
