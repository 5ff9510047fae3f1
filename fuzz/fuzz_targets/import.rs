//! Whatever an import accepts must survive a Loro document, and import again unchanged.

#![no_main]

use braid_core::jsonl::ImportBatch;
use braid_core::{Document, FIRST_GENERATION, Strand};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Some(batch) = import(file) else {
        return;
    };
    for record in batch.records() {
        assert_survives_a_document(record);
        assert_imports_unchanged(record);
    }
});

/// Reads a file as an import does, but with no check for secrets. `None` if the file is refused.
fn import(file: &[u8]) -> Option<ImportBatch> {
    ImportBatch::read(file, |_line| Ok(())).ok()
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

    let records: Vec<_> = batch.records().collect();
    assert_eq!(records, [record]);
    assert!(batch.warnings.is_empty());
    assert!(batch.dropped_fields.into_counts().is_empty());
}
