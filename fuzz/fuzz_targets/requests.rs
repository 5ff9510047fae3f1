//! Whatever letters its contacts send, a node runs only what it offered, to whom it offered it, within the limit, once.

#![no_main]

use std::sync::LazyLock;

use braid_share::fuzzing::Owner;

static OWNER: LazyLock<Owner> = LazyLock::new(|| Owner::new(&braid_fuzz::scratch().join("node")));

libfuzzer_sys::fuzz_target!(|letters: &str| OWNER.hear(letters));
