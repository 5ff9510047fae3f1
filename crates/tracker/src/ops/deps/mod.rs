//! The operations on edges. [`DepAdd`] and [`DepRemove`] change them; [`DepList`] and [`DepCycles`] inspect them.
//!
//! The edges of a new strand are made with it, by [`Create`](super::edit::Create).

mod change;
mod inspect;

pub use change::{DepAdd, DepAdded, DepRemove, EdgeEnds};
pub use inspect::{Cycles, DepCycles, DepList, Neighbour, Neighbours};
