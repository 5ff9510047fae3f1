//! Finds leaks of the [`Secrets`] of a scenario: its doc ids, and the secrets and tokens that the runner gives out.

use data_encoding::HEXLOWER;
use memchr::memmem;

/// How every secret and token that the runner gives out begins, so that one search finds a leak of any.
const SECRET_PREFIX: &str = "top-secret-";

/// The length of the repeating key with which a WebSocket client masks what it sends.
const MASK_LENGTH: usize = 4;

/// A new secret or token, which must never appear in any output.
pub fn new_secret() -> String {
    format!("{SECRET_PREFIX}{:016x}", rand::random::<u64>())
}

/// What must not leak in one scenario.
#[derive(Clone, Debug, Default)]
pub struct Secrets {
    /// Every doc id that the scenario has made, oldest first.
    pub doc_ids: Vec<String>,
}

impl Secrets {
    /// Checks that `text`, which comes from `place`, holds no secret. Half of a doc id, in any letter case, is a leak.
    pub fn assert_absent(&self, place: &str, text: &str) {
        let text = text.to_ascii_lowercase();
        assert!(!text.contains(SECRET_PREFIX), "{place} holds a secret: {text}");

        for doc_id in &self.doc_ids {
            let doc_id = doc_id.to_ascii_lowercase();
            let (front, back) = doc_id.split_at(doc_id.len() / 2);
            let has_leaked = text.contains(front) || text.contains(back);
            assert!(!has_leaked, "{place} holds a doc id: {text}");
        }
    }

    /// The byte strings that would show a leak in binary data: the prefix of the runner's secrets, and both halves of
    /// each doc id, as text, as hex and as raw bytes.
    pub fn fragments(&self) -> Vec<Vec<u8>> {
        let mut fragments = vec![SECRET_PREFIX.into()];
        for doc_id in &self.doc_ids {
            for form in forms_of(doc_id) {
                let (front, back) = form.split_at(form.len() / 2);
                fragments.push(front.to_vec());
                fragments.push(back.to_vec());
            }
        }
        fragments
    }
}

/// A doc id as it is written and, if it decodes, as hex and as bytes.
fn forms_of(doc_id: &str) -> Vec<Vec<u8>> {
    let mut forms = vec![doc_id.into()];
    if let Ok((_prefix, bytes)) = bech32::decode(doc_id) {
        forms.push(HEXLOWER.encode(&bytes).into_bytes());
        forms.push(bytes);
    }
    forms
}

/// Checks that none of `texts` occurs in `observed`, even in bytes that a WebSocket client has masked. `observed` holds
/// the files or traffic that `observer` has seen.
///
/// Each text needs ten bytes or more, or it may be found by chance.
pub fn assert_unseen(observer: &str, observed: &[Vec<u8>], texts: &[Vec<u8>]) {
    let haystacks: Vec<_> = observed.iter().map(|bytes| cancel_mask(bytes)).collect();
    for text in texts {
        let needle = cancel_mask(text);
        let is_seen = haystacks.iter().any(|haystack| memmem::find(haystack, &needle).is_some());
        assert!(!is_seen, "{observer} has seen {}", text.escape_ascii());
    }
}

/// Transforms `bytes` so that the result is the same whether or not a WebSocket client has masked them.
///
/// Masking XORs the bytes with a key that repeats every `MASK_LENGTH` bytes. Two bytes that are that far apart were
/// masked with the same byte of the key, so XORing them with each other cancels it.
fn cancel_mask(bytes: &[u8]) -> Vec<u8> {
    bytes.windows(MASK_LENGTH + 1).map(|window| window[0] ^ window[MASK_LENGTH]).collect()
}
