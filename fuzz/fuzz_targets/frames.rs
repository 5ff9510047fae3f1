//! Checks a relay against a model of its log, which is a plain list. Whatever a client sends, the relay must serve
//! exactly the entries that it acknowledged, and must serve nothing until the client proves that it has the log's key.
//!
//! A log's *chain* is a running hash of its entries, and its *head* is the number of its last entry.

#![no_main]

use std::sync::{Arc, LazyLock};

use braid_log::wire::{self, Append, AppendEffect, Chain, EntryId, Hello, Hex, RefusalCode, Reply, Request};
use braid_log::{EncryptedEntry, LogKeys, LogPosition};
use braid_relay::{Limits, Relay, Session, Storage};
use libfuzzer_sys::arbitrary::{self, Arbitrary};
use tokio::runtime::Runtime;

/// These are small, so that short inputs reach them.
const LIMITS: Limits = Limits { max_entry_bytes: 64, max_log_bytes: 1000 };

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap());

/// All inputs share one relay, and each has a new log in it.
static RELAY: LazyLock<Arc<Relay>> = LazyLock::new(|| {
    let database = braid_fuzz::scratch().join("relay.db");
    let storage = RUNTIME.block_on(Storage::open(database.to_str().unwrap())).unwrap();
    Relay::new(storage, LIMITS)
});

/// One frame that the client sends.
#[derive(Arbitrary, Debug)]
enum Step<'a> {
    Open {
        after: i64,
        knows_chain: bool,
    },
    Append {
        id: u8,
        head: Option<i8>,
        effect: u8,
        body: &'a [u8],
    },
    Trim(i64),
    /// Any text, in which `@` stands for the log's address.
    Raw(&'a str),
}

impl Step<'_> {
    /// Encodes this step. An `Open` that does not know the chain sends a made-up one.
    fn to_frame(&self, keys: &LogKeys, hello: &Hello, model: &Model) -> Vec<u8> {
        match *self {
            Self::Open { after, knows_chain } => {
                let chain = if knows_chain { model.chain_at(after) } else { Hex([1; 32]) };
                keys.open_frame(hello, LogPosition { seq: after, chain })
            }
            Self::Append { id, head, effect, body } => {
                // Only 3 appends in 16 pause, resume or seal the log. With more, few logs would stay open for long.
                let effect = match effect % 16 {
                    0 => Some(AppendEffect::Pause),
                    1 => Some(AppendEffect::Resume),
                    2 => Some(AppendEffect::Seal),
                    _ => None,
                };
                let entry = EncryptedEntry { id: Hex([id; 16]), body: body.to_vec() };
                keys.append_frame(&entry, effect, head.map(i64::from))
            }
            Self::Trim(through) => wire::encode_frame(&Request::Trim { log: keys.address, through }, &[]),
            Self::Raw(text) => text.replace('@', &keys.address.to_string()).into_bytes(),
        }
    }
}

/// What the log must hold, going by the appends that the relay has acknowledged.
#[derive(Default)]
struct Model {
    entries: Vec<ModelEntry>,
    is_sealed: bool,
}

struct ModelEntry {
    id: EntryId,
    /// The log's chain after this entry.
    chain: Chain,
}

impl Model {
    fn head(&self) -> i64 {
        self.entries.len() as i64
    }

    /// The chain after entry `seq`, or that of an empty log if there is no such entry.
    fn chain_at(&self, seq: i64) -> Chain {
        if (1..=self.head()).contains(&seq) { self.entries[seq as usize - 1].chain } else { Chain::START }
    }

    /// Checks one of the frames that the relay sent after `request`.
    fn check_reply(&mut self, request: &[u8], reply: &[u8]) {
        let (reply, reply_body) = wire::decode_frame::<Reply>(reply).unwrap();
        match reply {
            Reply::Appended { id, seq, fresh: true, .. } => {
                let Ok((Request::Append(append), body)) = wire::decode_frame::<Request>(request) else {
                    panic!("it stored an entry that was not asked for");
                };
                self.append(&append, body);
                assert_eq!(id, append.id);
                assert_eq!(seq, self.head());
            }
            // The relay says that it had this id already, so the model must have it at that place.
            Reply::Appended { id, seq, fresh: false, .. } => assert_eq!(self.entries[seq as usize - 1].id, id),
            Reply::Entry { seq, id, chain, .. } => {
                assert_eq!(chain, self.chain_at(seq));
                assert_eq!(chain, self.chain_at(seq - 1).after_entry(id, reply_body));
            }
            Reply::Opened(opened) => {
                assert_eq!(opened.head, self.head());
                assert_eq!(opened.chain, self.chain_at(opened.after));
            }
            _ => {}
        }
    }

    /// Adds an entry that the relay has stored. Checks that the log was not sealed, and had any head that was required.
    fn append(&mut self, append: &Append, body: &[u8]) {
        assert!(!self.is_sealed);
        assert!(append.head.is_none_or(|required_head| required_head == self.head()));

        let chain = self.chain_at(self.head()).after_entry(append.id, body);
        self.entries.push(ModelEntry { id: append.id, chain });
        self.is_sealed = append.effect == Some(AppendEffect::Seal);
    }
}

/// Sends all the steps to one new log. Whenever a refusal ends a connection, the rest go on another.
async fn run_steps(relay: &Arc<Relay>, steps: &[Step<'_>]) {
    let secret: [u8; 32] = rand::random();
    let keys = LogKeys::from_secret(&secret);
    let mut model = Model::default();

    let mut remaining = steps;
    while !remaining.is_empty() {
        let steps_sent = run_connection(relay, &keys, &mut model, remaining).await;
        remaining = &remaining[steps_sent..];
    }
}

/// Sends steps on one connection until a refusal ends it. Returns how many were sent.
async fn run_connection(relay: &Arc<Relay>, keys: &LogKeys, model: &mut Model, steps: &[Step<'_>]) -> usize {
    let (mut session, greeting) = Session::start(relay.clone());
    let Ok((Reply::Hello(hello), _body)) = wire::decode_frame::<Reply>(&greeting) else {
        panic!("the relay's first frame is not a greeting");
    };

    let mut has_sent_proof = false;
    for (index, step) in steps.iter().enumerate() {
        let request = step.to_frame(keys, &hello, model);
        if matches!(step, Step::Open { .. }) {
            has_sent_proof = true;
        }

        let mut replies = match session.answer(&request).await {
            Ok(replies) => replies,
            Err(refused) if refused.code == RefusalCode::Unavailable => panic!("the database failed"),
            Err(_) => return index + 1,
        };
        assert!(has_sent_proof, "it served a client that had proved nothing");

        while let Some(entries) = session.next_page().await.unwrap() {
            replies.extend(entries);
        }
        for reply in &replies {
            model.check_reply(&request, reply);
        }
    }
    steps.len()
}

libfuzzer_sys::fuzz_target!(|steps: Vec<Step<'_>>| {
    // The relay is made outside the runtime, since making it blocks on that runtime.
    let relay: &Arc<Relay> = LazyLock::force(&RELAY);
    RUNTIME.block_on(run_steps(relay, &steps));
});
