//! Keeps the doc id out of MCP's output, since whoever has it can read and write the whole skein.
//!
//! Both transports pass every byte that they send through a [`Redactor`].

use std::mem;

use braid_core::DocId;

/// Redacts a stream chunk by chunk, so that a large reply is not held in memory twice.
///
/// A chunk may end inside a doc id or inside a character. So the bytes after a chunk's last separator are held back
/// until the next separator comes.
#[derive(Clone)]
pub(super) struct Redactor {
    /// `None` if the server has no skein, and so no doc id to keep secret.
    doc_id: Option<DocId>,
    held_back: Vec<u8>,
}

impl Redactor {
    /// A redactor at the start of a stream.
    pub(super) fn new(doc_id: Option<DocId>) -> Self {
        Self { doc_id, held_back: Vec::new() }
    }

    /// Takes the next chunk, and returns the text that can be sent so far.
    pub(super) fn push(&mut self, chunk: &[u8]) -> String {
        let Some(last_separator) = chunk.iter().rposition(|byte| is_separator(*byte)) else {
            self.held_back.extend(chunk);
            return String::new();
        };
        let (whole_words, unfinished_word) = chunk.split_at(last_separator + 1);

        self.held_back.extend(whole_words);
        let text = self.flush();
        self.held_back.extend(unfinished_word);
        text
    }

    /// Redacts and returns all the text that is held back. The caller must call it at the end of the stream.
    pub(super) fn flush(&mut self) -> String {
        let bytes = mem::take(&mut self.held_back);
        let text = String::from_utf8_lossy(&bytes);
        match &self.doc_id {
            Some(doc_id) => doc_id.redact(&text).into_owned(),
            None => text.into_owned(),
        }
    }
}

/// Whether a byte is ASCII, but not a letter or digit. Such a byte is never part of a doc id or of a multi-byte
/// character, so the stream can safely be cut after it.
fn is_separator(byte: u8) -> bool {
    byte.is_ascii() && !byte.is_ascii_alphanumeric()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_doc_id_is_redacted_wherever_a_reply_is_split() {
        let doc_id = DocId::from_bytes([5; 32]);
        let reply = format!("é{}é\nend", doc_id.expose());

        for split in 1..reply.len() {
            let (first_chunk, second_chunk) = reply.as_bytes().split_at(split);
            let mut redactor = Redactor::new(Some(doc_id.clone()));

            let mut sent = redactor.push(first_chunk);
            sent += &redactor.push(second_chunk);
            sent += &redactor.flush();

            assert_eq!(sent, "é[redacted]é\nend");
        }
    }
}
