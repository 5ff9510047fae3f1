//! Pushes that are held up, or whose process is killed or suspended half way.

use std::fs;

use rustix::process::Signal;

use crate::support::{GitRemote, Process, PushStage, Replica, assert_mentions, stdout_of, wait_until};

/// Starts a command, and waits until the remote is holding its push.
fn start_held(remote: &GitRemote, stage: PushStage, replica: &Replica, args: &[&str]) -> Process {
    remote.hold_next_push(stage);
    let mut process = Process::spawn(&mut replica.braid(args));
    process.wait_until("its push is held", |_| remote.held_push().is_some());
    process
}

fn wait_for_git_to_end(remote: &GitRemote) {
    wait_until("git has ended, and left no lock", || remote.has_held_push_ended() && !remote.is_ref_locked());
}

#[test]
fn a_write_that_is_killed_in_its_push_arrives_once_and_leaves_no_lock() {
    for stage in PushStage::ALL {
        let remote = GitRemote::new();
        let writer = Replica::init(&remote.url());

        start_held(&remote, stage, &writer, &["create", "Once"]).stop(Signal::KILL);
        wait_for_git_to_end(&remote);
        writer.run(&["sync"]);

        assert_eq!(writer.add_replica(&remote.url()).titles(), ["Once"], "{stage:?}");
        assert_eq!(remote.commit_count(), 2, "{stage:?}");
    }
}

#[test]
fn a_claim_that_is_killed_in_its_push_holds_only_if_the_ref_had_moved() {
    for stage in PushStage::ALL {
        let remote = GitRemote::new();
        let killed = Replica::init(&remote.url());
        let id = killed.run_confirmed(&["create", "Wanted"]);
        let rival = killed.add_replica(&remote.url());

        start_held(&remote, stage, &killed, &["claim", &id]).stop(Signal::KILL);
        wait_for_git_to_end(&remote);

        let outcome = rival.braid(&["claim", &id, "--require-sync"]).env("BRAID_AUTHOR", "rival").output().unwrap();
        assert_eq!(outcome.status.code(), Some(i32::from(stage == PushStage::Landed)), "{stage:?}");
    }
}

#[test]
fn a_push_that_hangs_is_unconfirmed_and_git_ends_with_the_command() {
    let remote = GitRemote::new();
    let writer = Replica::init(&remote.url());

    remote.hold_next_push(PushStage::Locked);
    let outcome = writer.braid(&["create", "Late"]).env("BRAID_SYNC_TIMEOUT", "5").output().unwrap();

    assert_mentions(&String::from_utf8_lossy(&outcome.stderr), &["unconfirmed"]);
    assert!(remote.held_push().is_some());
    wait_for_git_to_end(&remote);
}

#[test]
fn a_host_that_is_slow_but_keeps_talking_is_waited_for() {
    let remote = GitRemote::new();
    let writer = Replica::init(&remote.url());
    remote.set_hook("pre-receive", "for _ in $(seq 50); do echo checking; sleep 0.1; done");

    stdout_of(writer.braid(&["create", "Slow", "--require-sync"]).env("BRAID_SYNC_TIMEOUT", "4"));
}

#[test]
fn writes_that_come_during_a_push_share_the_next() {
    const WRITES: usize = 6;
    let remote = GitRemote::new();
    let replica = Replica::init(&remote.url());
    let store = replica.project.open_store();
    let write = ["create", "One of many", "--require-sync"];

    // The others wait their turn for as long as the host keeps talking to the first writer.
    let hold = remote.path().join("hold");
    remote.set_hook(
        "pre-receive",
        "mkdir first 2>/dev/null && touch hold; while [ -e hold ]; do echo .; sleep 0.02; done",
    );
    let mut writers = vec![Process::spawn(&mut replica.braid(&write))];
    wait_until("the first push is held", || hold.exists());

    writers.extend((1..WRITES).map(|_| Process::spawn(&mut replica.braid(&write))));
    let outbox_length = || store.query_row("SELECT count(*) FROM outbox", (), |row| row.get::<_, u32>(0)).unwrap();
    wait_until("all the writes are saved", || outbox_length() as usize == WRITES);
    fs::remove_file(hold).unwrap();

    for writer in &mut writers {
        assert!(writer.wait_for_exit().success(), "{}", writer.stderr());
    }
    // The skein's first commit, the held write's, and one for the rest.
    assert_eq!(remote.commit_count(), 3);
}

#[test]
fn a_process_that_is_suspended_in_its_turn_holds_up_no_other() {
    let remote = GitRemote::new();
    let replica = Replica::init(&remote.url());
    let mut suspended = start_held(&remote, PushStage::Received, &replica, &["create", "First", "--require-sync"]);
    suspended.signal(Signal::STOP);

    replica.run_confirmed(&["create", "Second"]);

    remote.release();
    suspended.signal(Signal::CONT);
    assert!(suspended.wait_for_exit().success(), "{}", suspended.stderr());
    assert_eq!(replica.add_replica(&remote.url()).titles(), ["First", "Second"]);
}
