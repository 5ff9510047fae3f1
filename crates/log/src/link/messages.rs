//! What a follower and the holder say to each other. Each message is one file of JSON.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::job::{JobKind, JobOutcome};
use crate::progress::SyncProgress;

/// The version of these messages. It is part of each file's name, so processes that differ in it do not meet.
pub(super) const FORMAT: u32 = 1;

/// A follower's question: how far has sync got? Each ask stands alone, so any holder can answer the next one.
#[derive(Serialize, Deserialize)]
pub(super) struct Ask {
    /// A random number that stays the same for as long as the follower follows.
    pub follower: u64,
    /// Whether some thread is waiting. If none is, the follower only wants to know that the holder is alive.
    pub is_urgent: bool,
    /// All of the follower's unfinished jobs, by their numbers.
    pub jobs: BTreeMap<u64, JobKind>,
}

/// The holder's answer, which it gives at once.
#[derive(Serialize, Deserialize)]
pub(super) struct Answer {
    pub progress: SyncProgress,
    /// What to add to this machine's time to get the relay's.
    pub clock_offset_millis: Option<i64>,
    /// How long ago a transfer last moved on. The follower's timeouts go by this.
    pub millis_since_advance: u64,
    /// Those of the ask's jobs that have ended, by their numbers.
    pub outcomes: BTreeMap<u64, JobOutcome>,
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Processes of different releases share a store, so these must go on being read until `FORMAT` changes.
    #[test]
    fn messages_of_format_1_are_read_and_written_as_they_were() {
        let ask = r#"{"follower":7,"is_urgent":true,"jobs":{"1":"catch_up","2":{"append":{"entry":{"id":"000102030405060708090a0b0c0d0e0f","body":[1,2]},"epoch":3}}}}"#;
        let answer = r#"{"progress":{"known_head":5,"applied_seq":4,"caught_up":true,"confirmed_before":9,"acknowledged_appends":2,"expects_entries":false,"refusal":{"kind":"Refused","message":"full","hint":null,"detail":null},"is_rotated":false},"clock_offset_millis":0,"millis_since_advance":12,"outcomes":{"1":"caught_up","2":{"id_taken":5}}}"#;

        assert_eq!(serde_json::to_string(&serde_json::from_str::<Ask>(ask).unwrap()).unwrap(), ask);
        assert_eq!(serde_json::to_string(&serde_json::from_str::<Answer>(answer).unwrap()).unwrap(), answer);
    }
}
