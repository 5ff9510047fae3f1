//! The two kinds of operation that fit in one transaction: [`Query`] and [`Mutation`].

use braid_base::error::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::context::{Edit, View};

/// A request that changes nothing.
pub trait Query {
    /// The result, as every door gives it in JSON.
    type Output: Serialize + JsonSchema;

    /// Works out the result from one consistent state of the skein.
    fn answer(self, view: &View<'_>) -> Result<Self::Output>;
}

/// A request that changes the skein in one transaction.
pub trait Mutation {
    /// The result, as every door gives it in JSON.
    type Output: Serialize + JsonSchema;

    /// Makes the changes. If this fails, all of them are undone.
    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Self::Output>;
}
