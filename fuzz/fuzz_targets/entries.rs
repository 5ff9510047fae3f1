//! A decrypted batch, from someone who has the doc id, is taken whole or not at all, and leaves a store that works.
//!
//! The input is a mask over a real batch, since chance alone would never get past Loro's framing. For the same reason
//! each update's checksum is put right.

#![no_main]

use std::ops::ControlFlow;
use std::sync::{LazyLock, Mutex};

use braid_core::{Document, Hold, How, Stamp, Strand, Time};
use braid_tracker::store::{Reader, Scope, Store, item, items};

fn strand(id: &str) -> Strand {
    let mut strand = Strand::new(
        id.to_owned().try_into().unwrap(),
        "Title".into(),
        "ann".into(),
        Time::at(Default::default()).unwrap(),
    );
    strand.notes = "one\ntwo".into();
    strand
}

/// A store with the strand `a`, and a batch that edits it, claims it and creates `b`.
static START: LazyLock<(Mutex<Store>, Vec<u8>)> = LazyLock::new(|| {
    let (folder, mut a) = (braid_fuzz::scratch().join("skein"), strand("a"));
    let (time, document) = (a.created_at.clone(), Document::default());
    let stamp = |random| Stamp { author: "ann", time: &time, random };
    Store::create(&folder, None).unwrap();
    let mut store = Store::open(&folder).unwrap();
    document.merge(&store.write(|store| store.put(&a, &a.to_json(), &stamp(0))).unwrap()).unwrap();
    (a.notes, a.design, a.labels) = ("one\n2".into(), "new".into(), ["label".into()].into());
    let hold = Hold { holder: "bob".into(), until: Some(time.clone()), how: How::Claimed };
    let updates = [
        ("a", document.edit(&a, &stamp(4))),
        ("a", document.claim("t", &hold, true, &stamp(8))),
        ("b", Document::birth(&strand("b"), 1)),
    ];
    (store.into(), updates.map(|(id, update)| item(id, &update.unwrap())).concat())
});

fn with_checksum((key, mut update): (String, Vec<u8>)) -> (String, Vec<u8>) {
    if let Some((head, body)) = update.split_at_mut_checked(20) {
        head[16..].copy_from_slice(&xxhash_rust::xxh32::xxh32(body, u32::from_le_bytes(*b"LORO")).to_le_bytes());
    }
    (key, update)
}

fn export(store: &Reader<'_>) -> Vec<String> {
    let mut lines = Vec::new();
    let keep = |_: &[u8], json: &str| {
        lines.push(json.to_owned());
        Ok(ControlFlow::Continue(()))
    };
    store.scan(&Scope::Export.into(), &[], keep).unwrap();
    lines
}

fn saved(store: &Reader<'_>, id: &str) -> String {
    store.document(id).unwrap().unwrap().strand().unwrap().unwrap().to_json()
}

libfuzzer_sys::fuzz_target!(
    // braid contains Loro's panics, which the fuzzer's own hook would take for crashes. Any that gets out still is one.
    init: std::panic::set_hook(Box::new(|panic| eprintln!("{panic}"))),
    |masks: Vec<(u16, u8)>| {
        let mut batch = START.1.clone();
        masks.iter().for_each(|(at, mask)| batch[usize::from(*at) % START.1.len()] ^= mask);
        let outcome = START.0.lock().unwrap().write::<()>(|store| {
            let before = export(store);
            let mut merge = || (store.merge(items(&batch[..]).map(|item| item.map(with_checksum))).unwrap().is_ok(), export(store));
            let (first, second) = (merge(), merge());
            assert!(first.1 == second.1 && (first.0 || first.1 == before) && (first.0 || !masks.is_empty()));
            for json in first.1 {
                let mut strand: Strand = serde_json::from_str(&json).unwrap();
                assert_eq!(saved(store, &strand.id), json);
                strand.title.push('!');
                let edit = store.put(&strand, &strand.to_json(), &Stamp { author: "ann", time: &strand.created_at, random: 1 << 40 });
                // A new strand is stored as it came, so only an edit shows whether Loro can save it.
                assert!(edit.is_ok() || *strand.id != *"a");
                assert_eq!(Some(saved(store, &strand.id)), store.json(&strand.id).unwrap());
            }
            Err(braid_base::error::Error::new("undo"))
        });
        assert_eq!(outcome.unwrap_err().message, "undo");
    }
);
