//! What scenarios about sync need: a [`Relay`], a [`Link`] to it for each machine, and a [`BareClient`].

mod bare_client;
mod link;
mod link_state;
mod proxy;
mod relay;

pub use bare_client::BareClient;
pub use link::Link;
pub use link_state::LinkFault;
pub use relay::Relay;
