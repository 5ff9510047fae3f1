//! Takes the doc id out of all that a server sends, on any transport.

use braid_core::DocId;

/// Works in pieces, so that a large reply is not held twice. A piece ends at a space,
/// a mark or a line's end, and so never inside a doc id or a character.
#[derive(Clone)]
pub struct Guard {
    doc_id: Option<DocId>,
    held: Vec<u8>,
}

impl Guard {
    pub fn new(doc_id: Option<DocId>) -> Self {
        Self { doc_id, held: Vec::new() }
    }

    /// What may leave now that these bytes have come. No bytes means the end.
    pub fn pass(&mut self, bytes: &[u8]) -> String {
        let rest = match bytes.iter().rposition(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric()) {
            Some(last) => &bytes[last + 1..],
            None if bytes.is_empty() => bytes,
            None => {
                self.held.extend(bytes);
                return String::new();
            }
        };
        self.held.extend(&bytes[..bytes.len() - rest.len()]);
        let piece = std::mem::replace(&mut self.held, rest.to_vec());
        let text = String::from_utf8_lossy(&piece);
        self.doc_id.as_ref().map_or(text.clone(), |doc_id| doc_id.redact(&text)).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_wherever_a_reply_is_split() {
        let doc_id = DocId::from_bytes([5; 32]);
        let reply = format!("é{}é\nend", doc_id.expose());
        for at in 1..reply.len() {
            let ((first, second), mut guard) = (reply.as_bytes().split_at(at), Guard::new(Some(doc_id.clone())));
            assert_eq!([first, second, b""].map(|bytes| guard.pass(bytes)).concat(), "é[redacted]é\nend");
        }
    }
}
