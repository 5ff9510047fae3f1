//! A skein's [`Header`].

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::id::IdPrefix;
use crate::time::Time;

/// What a skein says about itself. It is set once, by `braid init`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Header {
    /// What people call the skein.
    #[schemars(description = "")]
    pub name: String,
    /// The start of each new strand's id.
    #[schemars(description = "")]
    pub id_prefix: IdPrefix,
    /// When the skein was made.
    #[schemars(description = "")]
    pub created_at: Time,
}
