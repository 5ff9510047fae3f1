//! Tests that need fixed keys, a dishonest peer, or a day to pass. All other behaviour is tested in `features/`.

mod dishonest_peers;
mod lifetimes;
mod limits;
mod signatures;
mod support;
