//! Lets the sync thread drive a replica.

use braid_base::error::Result;
use braid_log::wire::Hello;
use braid_log::{ProtocolClient, SyncProgress};

use super::{Replica, ReplicaConnection};

impl ProtocolClient for Replica {
    /// With whether the relay has ever said where the log stands.
    type Link = (ReplicaConnection, bool);

    fn link(&self, url: &str, hello: Hello) -> Self::Link {
        (ReplicaConnection::new(url, hello), false)
    }

    fn step(
        &mut self,
        (link, is_up): &mut Self::Link,
        frames: &[impl AsRef<[u8]>],
    ) -> Result<(Vec<Vec<u8>>, Option<SyncProgress>)> {
        let (out, standing) = link.step(self, frames)?;
        *is_up |= !link.is_opening();
        Ok((out, is_up.then_some(standing)))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::store::Store;
    use braid_core::DocId;
    use braid_log::wire::{self, Chain, Closed, Hex, Opened, Reply};

    /// What a store that has never met a relay publishes after the greeting, and after the log is opened.
    fn first_standings(is_sealed: bool) -> [Option<SyncProgress>; 2] {
        let (folder, keys) = (tempfile::tempdir().unwrap(), crate::sync::log_keys_of(&DocId::from_bytes([1; 32])));
        Store::create(&folder.path().join("store"), None).unwrap();
        let mut store = Store::open(&folder.path().join("store")).unwrap();
        let closed = is_sealed.then_some(Closed { id: Hex([2; 16]), sealed: true });
        store.write(|store| if is_sealed { store.set_seal(&[2; 64]) } else { Ok(()) }).unwrap();
        let opened = Opened { log: keys.address, agrees: true, after: 0, chain: Chain::START, head: 0, closed };
        let mut replica = Replica::new(store, keys, Arc::new(drop)).unwrap();
        let hello = Hello { relay: Hex(rand::random()), challenge: Hex([3; 32]), max_entry_bytes: 1 << 20 };
        let mut link = replica.link("ws://relay", hello);
        [vec![], vec![wire::encode(&Reply::Opened(opened), &[])]]
            .map(|frames| replica.step(&mut link, &frames).unwrap().1)
    }

    #[test]
    fn a_greeting_alone_is_not_being_online() {
        assert_eq!(first_standings(false).map(|standing| standing.is_some()), [false, true]);
    }

    #[test]
    fn a_store_that_was_sealed_before_it_met_a_relay_confirms_nothing() {
        let [_, standing] = first_standings(true);
        assert!(standing.is_some_and(|standing| standing.is_rotated && !standing.is_confirmed(0)));
    }
}
