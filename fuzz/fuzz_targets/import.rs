//! Whatever an import accepts must survive a Loro document, and import again unchanged.
//!
//! The input's shape decides which reader gets it, so the seeds have a file of each format.

#![no_main]

use braid_core::import::{ImportBatch, ReadOptions, read_file};
use braid_core::{Document, FIRST_GENERATION, Strand};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Some(batch) = import(file) else {
        return;
    };
    for record in batch.records() {
        assert_survives_a_document(record.export_line);
        assert_imports_unchanged(record.export_line);
    }
});

/// Reads a file as an import does, but with no check for secrets. `None` if the file is refused.
fn import(file: &[u8]) -> Option<ImportBatch> {
    read_file(file, ReadOptions::default()).ok()
}

/// Checks that a record is unchanged after it is written to a new Loro document and read back.
fn assert_survives_a_document(record: &str) {
    let strand: Strand = serde_json::from_str(record).unwrap();
    let document = Document::default();

    // `first_content` makes the update that creates the strand.
    document.merge(&Document::first_content(&strand, FIRST_GENERATION).unwrap()).unwrap();

    assert_eq!(document.strand().unwrap().unwrap().to_json(), record);
}

fn assert_imports_unchanged(record: &str) {
    let batch = import(record.as_bytes()).unwrap();

    let records: Vec<_> = batch.records().map(|record| record.export_line).collect();
    assert_eq!(records, [record]);
    assert!(batch.warnings.is_empty());
    assert!(batch.dropped_fields.into_counts().is_empty());
}
