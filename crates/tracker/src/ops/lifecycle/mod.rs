//! The operations that move strands through their life: [`Close`], [`Reopen`], [`Defer`], [`Undefer`] and [`Delete`].
//!
//! Each takes an [`IdList`], and changes all of those strands or none.

mod close;
mod defer;
mod delete;
mod several;

pub(super) use close::refuse_open_children;
pub use close::{Close, Closed, Reopen, Reopened};
pub use defer::{Defer, Deferred, Undefer, Undeferred};
pub use delete::{Dangling, Delete, Deleted};
pub use several::IdList;
