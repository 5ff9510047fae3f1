//! Whatever its contacts send, a node runs only what it offered, for whom it offered it, within the limit, and once.
//!
//! Each line of the input is one message. `FuzzedNode::check_messages` has the details.

#![no_main]

use std::sync::LazyLock;

use braid_share::fuzzing::FuzzedNode;

/// One node serves every input, since what each input does to it is rolled back.
static NODE: LazyLock<FuzzedNode> = LazyLock::new(|| FuzzedNode::new(&braid_fuzz::scratch().join("node")));

libfuzzer_sys::fuzz_target!(|lines: &str| NODE.check_messages(lines));
