//! Whether a replica is online and in sync.

use braid_base::error::Result;
use braid_log::{NO_SERVER, SyncHandle};
use schemars::JsonSchema;
use serde::Serialize;

use super::SyncCursor;
use crate::store::Reader;

#[derive(Clone, PartialEq, Serialize, JsonSchema)]
pub struct ConnectionStatus {
    pub online: bool,
    /// Null while offline: nobody can know.
    pub in_sync: Option<bool>,
    offline_reason: Option<String>,
}

impl ConnectionStatus {
    /// Whether all is in sync is asked of the store, since another process may have written just now.
    pub fn of(watch: Option<&SyncHandle>, store: &Reader<'_>) -> Result<Self> {
        let offline = |why: &str| Self { online: false, in_sync: None, offline_reason: Some(why.to_owned()) };
        Ok(match watch.map(SyncHandle::link) {
            None => offline(NO_SERVER),
            Some(None) => offline("not connected yet"),
            Some(Some(Err(error))) => offline(&error.message),
            Some(Some(Ok(standing))) => {
                let place: SyncCursor = store.sync_cursor()?;
                let has_head = standing.caught_up && place.at.seq >= standing.known && !place.mid_batch;
                let in_sync = has_head
                    && store.oldest_unconfirmed_revision()?.is_none()
                    && store.count_documents_with_pending_updates()? == 0;
                Self { online: true, in_sync: Some(in_sync), offline_reason: None }
            }
        })
    }
}

impl std::fmt::Display for ConnectionStatus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.offline_reason, self.in_sync) {
            (Some(why), _) => write!(f, "offline ({why})"),
            (None, Some(true)) => f.write_str("online, and in sync"),
            (None, _) => f.write_str("online, with changes still to exchange"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Store;
    use braid_log::{LogPosition, SyncProgress};
    use std::sync::Arc;

    #[test]
    fn in_sync_takes_the_whole_log_as_far_as_it_is_known() {
        let (folder, watch) = (tempfile::tempdir().unwrap(), SyncHandle::new(None, Arc::new(drop)));
        Store::create(&folder.path().join("store"), None).unwrap();
        let mut store = Store::open(&folder.path().join("store")).unwrap();
        let mut in_sync = |caught_up, known, mid_batch| {
            let place =
                SyncCursor { at: LogPosition { seq: 5, ..LogPosition::default() }, mid_batch, ..SyncCursor::default() };
            store.write(|store| store.set_sync_cursor(&place)).unwrap();
            watch.work(|| Ok(Some(SyncProgress { caught_up, known, ..SyncProgress::default() }))).unwrap();
            store.read(|store| ConnectionStatus::of(Some(&watch), store)).unwrap().in_sync
        };
        assert_eq!(in_sync(true, 5, false), Some(true));
        assert_eq!([in_sync(false, 5, false), in_sync(true, 6, false), in_sync(true, 5, true)], [Some(false); 3]);
    }
}
