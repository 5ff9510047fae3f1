//! What an operation is given to work with: a [`View`] to read the skein, or an [`Edit`] to change it.
//!
//! Both borrow a `Caller`, which knows who is asking and collects the warnings for them.

mod caller;
mod edit;
mod view;

pub(super) use caller::Caller;
pub use edit::Edit;
pub use view::View;
pub(super) use view::lost_claim_warning;
