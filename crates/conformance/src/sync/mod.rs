//! What scenarios about sync need: a [`Relay`], a [`Link`] to it for each machine, a [`BareClient`] and a [`WebProxy`].

mod bare_client;
mod git_host;
mod link;
mod link_state;
mod proxy;
mod relay;
mod web_proxy;

pub use bare_client::BareClient;
pub use git_host::GitRepository;
pub use link::{Link, ServerKind};
pub use link_state::LinkFault;
pub use relay::Relay;
pub use web_proxy::WebProxy;
