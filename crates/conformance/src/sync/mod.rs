//! What scenarios about sync need: a [`Relay`], a [`Link`] to it for each machine, a [`BareClient`] and a [`WebProxy`].

mod bare_client;
mod link;
mod link_state;
mod proxy;
mod relay;
mod web_proxy;

pub use bare_client::BareClient;
pub use link::Link;
pub use link_state::LinkFault;
pub use relay::Relay;
pub use web_proxy::WebProxy;
