//! A skein's three MCP resources: their URIs, and what reading each one gives.

use braid_base::error::{Result, UserError};
use braid_tracker::ops::Session;
use braid_tracker::ops::edit::Show;
use braid_tracker::ops::status::{SkeinStatus, ready_queue_json};
use percent_encoding::percent_decode_str;
use rmcp::model::{Resource, ResourceContents, ResourceTemplate};

/// The start of every resource's URI.
pub(super) const SCHEME: &str = "braid://";
/// The resource with the skein's counts and the state of its connection.
pub(super) const STATUS_URI: &str = "braid://skein";
const READY_URI: &str = "braid://ready";
/// A strand's URI is this, followed by its id.
const STRAND_URI_PREFIX: &str = "braid://strand/";

const MIME_TYPE: &str = "application/json";

/// The resources that have a fixed URI.
pub(super) fn list() -> Vec<Resource> {
    let status = Resource::new(STATUS_URI, "skein")
        .with_description("The skein's name, strand counts, connection state and author")
        .with_mime_type(MIME_TYPE);
    let ready = Resource::new(READY_URI, "ready")
        .with_description("The whole ready queue, in brief records")
        .with_mime_type(MIME_TYPE);
    vec![status, ready]
}

/// The resources whose URI has a parameter.
pub(super) fn templates() -> Vec<ResourceTemplate> {
    let strand = ResourceTemplate::new(format!("{STRAND_URI_PREFIX}{{id}}"), "strand")
        .with_description("One whole strand, by its id or a unique part of it")
        .with_mime_type(MIME_TYPE);
    vec![strand]
}

/// Reads the resource at `uri`, as JSON text.
pub(super) fn read(session: &Session, uri: String) -> Result<ResourceContents> {
    let json = if uri == STATUS_URI {
        serde_json::to_string(&SkeinStatus::of(session)?)?
    } else if uri == READY_URI {
        session.read(ready_queue_json)?
    } else if let Some(encoded_id) = uri.strip_prefix(STRAND_URI_PREFIX) {
        let id = percent_decode_str(encoded_id).decode_utf8_lossy().into_owned();
        let shown = session.query(Show { id, ..Show::default() })?;
        shown.result.strand.to_json()
    } else {
        return Err(unknown_resource(&uri));
    };
    Ok(ResourceContents::text(json, uri).with_mime_type(MIME_TYPE))
}

/// The error for a URI that names no resource.
pub(super) fn unknown_resource(uri: &str) -> UserError {
    UserError::not_found(format!("there is no resource {uri:?}"))
        .hint("the resources are braid://skein, braid://ready and braid://strand/{id}")
}
