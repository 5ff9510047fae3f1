//! What scenarios about sharing need: the implementation's [`Node`], and the runner's own [`BareNode`].

mod bare_node;
mod node;
mod offers;
pub mod signed;

pub use bare_node::{BareNode, LetterFlaw};
pub use node::Node;
pub use offers::{OfferFlaw, assert_offer_sound, make_offer};
