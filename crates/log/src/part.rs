//! One piece of a batch.

pub type RandomId = [u8; 16];

pub struct OutboxPart {
    /// Its place in the outbox.
    pub sequence: i64,
    pub id: RandomId,
    pub batch: RandomId,
    pub index: u32,
    pub last: bool,
    pub bytes: Vec<u8>,
}
