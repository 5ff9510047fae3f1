//! Reaches a relay through the proxy that the environment names. `spec/proxies.md` has the rules, which are curl's.
//!
//! [`choose_proxy`] says which [`Proxy`] to use for a relay, if any, and [`open_tunnel`] has it connect to that relay.
//! TLS and the WebSocket then run inside the tunnel, as they would on a direct connection.
//!
//! The variables are read here, and not by the HTTP library's matcher, because that differs from curl. It prefers the
//! upper-case names, and it connects directly when it cannot understand a value.

mod choice;
mod setting;
mod tunnel;

pub(super) use choice::choose_proxy;
pub(super) use setting::Proxy;
pub(super) use tunnel::{ByteStream, TunnelError, connect_tcp, open_tunnel};
