//! A strand's history, read from its document.
//!
//! [`Document::versions`](crate::Document::versions) lists a [`ChangeId`] for each change, and
//! [`Document::changes`](crate::Document::changes) describes each as a [`Change`]. A change is shown as its author
//! saw it, from the state that they edited to the state that they made. So a value that lost a merge is in the
//! history, though no replica now shows it.

mod change;
mod past;
mod versions;

pub use change::{Change, Event, before_and_after_text};
pub use versions::ChangeId;
