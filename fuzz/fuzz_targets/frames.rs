//! A relay against a plain list: whatever a client sends, it is served the log that was acknowledged, and only with its key.

#![no_main]

use std::sync::{Arc, LazyLock};

use braid_core::DocId;
use braid_log::wire::{self, Chain, Effect, Hex, Reply, Request};
use braid_relay::{Limits, Relay, Session, Storage};
use braid_log::{Keys, Mark, Sealed};
use libfuzzer_sys::arbitrary::{self, Arbitrary};
use tokio::runtime::Runtime;

static RELAY: LazyLock<(Runtime, Arc<Relay>)> = LazyLock::new(|| {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let storage = runtime
        .block_on(Storage::open(braid_fuzz::scratch().join("relay.db").to_str().unwrap(), |why| panic!("{why}")));
    (runtime, Relay::new(storage.unwrap(), Limits { entry_bytes: 64, log_bytes: 1000 }))
});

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
    /// `@` stands for the log's address.
    Raw(&'a str),
}

#[derive(Default)]
struct Model {
    /// Each entry's id, and the chain after it.
    log: Vec<(wire::EntryId, Chain)>,
    is_sealed: bool,
}

impl Model {
    fn chain(&self, seq: i64) -> Chain {
        let entry = usize::try_from(seq.saturating_sub(1)).ok().and_then(|at| self.log.get(at));
        entry.map_or(Chain::START, |(_, chain)| *chain)
    }

    fn check(&mut self, sent: &[u8], reply: &[u8]) {
        match (wire::decode(reply).unwrap(), wire::decode(sent)) {
            ((Reply::Appended { id, seq, fresh: true, .. }, _), Ok((Request::Append(append), body))) => {
                assert!(
                    !self.is_sealed
                        && seq == self.log.len() as i64 + 1
                        && append.head.is_none_or(|head| head == seq - 1)
                );
                self.log.push((id, self.chain(seq - 1).then(id, body)));
                self.is_sealed = append.effect == Some(Effect::Seal);
            }
            ((Reply::Appended { id, seq, .. }, _), _) => assert_eq!(self.log[seq as usize - 1].0, id),
            ((Reply::Entry { seq, id, chain, .. }, body), _) => {
                assert!(chain == self.chain(seq) && chain == self.chain(seq - 1).then(id, body));
            }
            ((Reply::Opened(opened), _), _) => {
                assert_eq!((opened.head, opened.chain), (self.log.len() as i64, self.chain(opened.after)))
            }
            _ => {}
        }
    }
}

async fn converse(relay: &Arc<Relay>, steps: &[Step<'_>]) {
    let (keys, mut model, mut steps) =
        (braid_tracker::sync::keys_of(&DocId::from_bytes(rand::random())), Model::default(), steps.iter().peekable());
    while steps.peek().is_some() {
        let ((mut session, greeting), mut is_open) = (Session::start(relay.clone()), false);
        let Ok((Reply::Hello(hello), _)) = wire::decode(&greeting) else { panic!("no greeting") };
        for step in steps.by_ref() {
            let frame = match *step {
                Step::Open { after, knows_chain } => keys.open_frame(
                    &hello,
                    Mark { seq: after, chain: if knows_chain { model.chain(after) } else { Hex([1; 32]) } },
                ),
                Step::Append { id, head, effect, body } => {
                    let effect = [Effect::Pause, Effect::Resume, Effect::Seal].get(usize::from(effect % 16)).copied();
                    keys.append_frame(&Sealed { id: Hex([id; 16]), body: body.into() }, effect, head.map(i64::from))
                }
                Step::Trim(through) => wire::encode(&Request::Trim { log: keys.log, through }, &[]),
                Step::Raw(text) => text.replace('@', &keys.log.to_string()).into(),
            };
            is_open |= matches!(step, Step::Open { .. });
            let mut replies = match session.answer(&frame).await {
                Ok(replies) => replies,
                Err(refused) if refused.code == wire::Code::Unavailable => panic!("the database failed"),
                Err(_) => break,
            };
            assert!(is_open, "it served a client that had proved nothing");
            while let Some(page) = session.next_page().await.unwrap() {
                replies.extend(page);
            }
            replies.iter().for_each(|reply| model.check(&frame, reply));
        }
    }
}

libfuzzer_sys::fuzz_target!(|steps: Vec<Step<'_>>| RELAY.0.block_on(converse(&RELAY.1, &steps)));
