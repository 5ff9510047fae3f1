//! A [`Replica`] is a real store in a temporary folder, with no relay. A test passes its updates on by hand.

use std::ops::ControlFlow;
use std::path::PathBuf;

use braid_core::{ChangeStamp, Header, Instant};
use braid_tracker::store::{MergeOutcome, MergedAhead, Reader, Store, StrandScope};
use tempfile::TempDir;

use crate::generators::{Change, plain_strand, time_at};

/// The time at which the tests read. Random deferrals end both before and after it.
pub const NOW: Instant = Instant::from_secs(100);

/// What one write did to one strand's document.
pub struct Update {
    id: &'static str,
    bytes: Vec<u8>,
}

/// One replica. It opens its store anew for each step, as a command does.
pub struct Replica {
    folder: TempDir,
}

impl Replica {
    pub fn new() -> Self {
        let replica = Self { folder: TempDir::new().unwrap() };
        let header = Header { name: "test".into(), id_prefix: "br".parse().unwrap(), created_at: time_at(0) };
        Store::create(&replica.store_folder(), Some(&header)).unwrap();
        replica
    }

    fn store_folder(&self) -> PathBuf {
        self.folder.path().join("store")
    }

    pub fn store(&self) -> Store {
        Store::open(&self.store_folder()).unwrap()
    }

    /// Changes a strand, and first creates it if this replica does not have it.
    pub fn change(&self, id: &'static str, change: &Change, random: u64) -> Update {
        let stamp = ChangeStamp { author: "ann", agent: None, time: &time_at(7), random };
        let written = self.store().write(|writer| {
            let before = writer.strand(id)?.unwrap_or_else(|| plain_strand(id));
            let after = change.applied_to(before);
            writer.put(&after, &after.to_json(), &stamp)
        });
        Update { id, bytes: written.unwrap() }
    }

    /// Deletes a strand. `None` if this replica does not have it.
    pub fn delete(&self, id: &'static str, random: u64) -> Option<Update> {
        let stamp = ChangeStamp { author: "ann", agent: None, time: &time_at(7), random };
        let written = self.store().write(|writer| match writer.strand(id)? {
            Some(_) => writer.delete(id, &stamp).map(Some),
            None => Ok(None),
        });
        let bytes = written.unwrap()?;
        Some(Update { id, bytes })
    }

    /// Takes in these updates as one batch.
    pub fn merge<'a>(&self, updates: impl IntoIterator<Item = &'a Update>) {
        let items = updates.into_iter().map(|update| Ok((update.id.to_owned(), update.bytes.clone()).into()));
        let outcome = self.store().write(|writer| writer.merge(items, MergedAhead::default())).unwrap();
        assert!(matches!(outcome, MergeOutcome::Merged));
    }

    /// Lends a reader, for a test to make its assertions with.
    pub fn read<T>(&self, inspect: impl FnOnce(&Reader<'_>) -> T) -> T {
        self.store().read(|reader| Ok(inspect(reader))).unwrap()
    }
}

/// The JSON record of each strand in a scope, in the order of the scan.
pub fn records_in(reader: &Reader<'_>, scope: StrandScope) -> Vec<String> {
    let mut records = Vec::new();
    let keep_record = |_: &[u8], json: &str| {
        records.push(json.to_owned());
        Ok(ControlFlow::Continue(()))
    };
    reader.scan_records(&scope.into(), &[], keep_record).unwrap();
    records
}
