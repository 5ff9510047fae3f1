//! Updates that pass Loro's checksum and are no real update, as someone who has the doc id could make.
//! Loro panics on some, and takes others that it then cannot save. None may cost a process or a strand.

use braid_base::error::UserError;
use braid_core::{ChangeStamp, ClaimKind, Document, Lease};
use braid_tracker::store::{Store, Writer};
use xxhash_rust::xxh32::xxh32;

use crate::generators::{plain_strand, time_at};

/// Each copy of the update with one byte changed, and its checksum put right.
fn spoiled(update: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    (20..update.len()).flat_map(|at| [1, 2, 4, 8].map(|mask| (at, mask))).map(|(at, mask)| {
        let mut update = update.to_vec();
        update[at] ^= mask;
        let checksum = xxh32(&update[20..], u32::from_le_bytes(*b"LORO"));
        update[16..20].copy_from_slice(&checksum.to_le_bytes());
        update
    })
}

fn merge(store: &mut Writer<'_>, update: &[u8]) -> bool {
    store.merge_batch([Ok(("a".to_owned(), update.to_vec()))].into_iter()).unwrap().is_ok()
}

/// The strand, which its document and the index must agree on.
fn shown(store: &Writer<'_>) -> Option<String> {
    let read = store.document("a").unwrap().and_then(|document| document.strand().unwrap());
    assert_eq!(read.map(|strand| strand.to_json()), store.export_line("a").unwrap());
    store.export_line("a").unwrap()
}

#[test]
fn a_spoiled_update_is_refused_or_leaves_a_strand_that_no_edit_damages() {
    let (mut strand, document, time) = (plain_strand("a"), Document::default(), time_at(1));
    let stamp = |random| ChangeStamp { author: "ann", time: &time, random };
    strand.notes = "one\ntwo".into();
    let birth = Document::first_content(&strand, 1).unwrap();
    document.merge(&birth).unwrap();
    (strand.notes, strand.design) = ("one\n2".into(), "new".into());
    let edit = document.edit(&strand, &stamp(4)).unwrap();
    document
        .claim("t", &Lease { holder: "bob".into(), until: None, how: ClaimKind::Claimed }, true, &stamp(8))
        .unwrap();

    let folder = tempfile::tempdir().unwrap();
    Store::create(&folder.path().join("store"), None).unwrap();
    let (mut store, mut taken) = (Store::open(&folder.path().join("store")).unwrap(), 0);
    // As an edit of a strand that the store has, and as all that it hears of a new one.
    for (known, update) in [(Some(&birth), &edit), (None, &document.save().unwrap())] {
        for update in spoiled(update) {
            let undone = store.write::<()>(|store| {
                assert!(known.is_none_or(|birth| merge(store, birth)));
                let before = shown(store);
                if !merge(store, &update) {
                    assert_eq!(shown(store), before);
                } else if let Some(json) = shown(store) {
                    strand = serde_json::from_str(&json).unwrap();
                    strand.notes.insert_str(0, "zero\n");
                    match store.put(&strand, &strand.to_json(), &stamp(1 << 40)) {
                        Ok(_) => assert_eq!(shown(store), Some(strand.to_json())),
                        // A strand's first update is stored as it came, so it is an edit that first saves it.
                        Err(error) => {
                            assert!(known.is_none() && error.to_string().contains("rotate --revoke"), "{error}");
                            assert_eq!(shown(store), Some(json));
                        }
                    }
                    taken += 1;
                }
                Err(UserError::new("undo"))
            });
            assert_eq!(undone.unwrap_err().message, "undo");
        }
    }
    assert!(taken > 100, "the checksum is wrong, so Loro sees none of them");
}
