//! Has cargo rebuild this crate when the embedded suite changes.
//!
//! The compiler notices an edit to an embedded file, but not a file that is added to an embedded folder.

fn main() {
    println!("cargo::rerun-if-changed=../../features");
    println!("cargo::rerun-if-changed=../../spec");
}
