//! Whatever an import accepts must survive a Loro document, and import again unchanged.

#![no_main]

use braid_core::Document;
use braid_core::jsonl::Batch;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(batch) = Batch::read(file, |_| Ok(())) else { return };
    for json in batch.records() {
        let strand = serde_json::from_str(json).unwrap();

        let document = Document::default();
        document.merge(&Document::birth(&strand, 1).unwrap()).unwrap();
        assert_eq!(document.strand().unwrap().unwrap().to_json(), json);

        let again = Batch::read(json.as_bytes(), |_| Ok(())).unwrap();
        assert_eq!(Vec::from_iter(again.records()), [json]);
        assert!(again.warnings.is_empty() && again.dropped_fields.0.is_empty());
    }
});
