//! Sync through a git remote, with the real `git` at both ends.

mod http;
mod interruptions;
mod mirror;
mod ssh;

use crate::support::Replica;

/// A machine whose project is a clone of the repository at `url`, with no skein yet.
fn clone_of(url: &str) -> Replica {
    let replica = Replica::with_variables(&[]);
    replica.project.make_clone_of(url);
    replica
}

/// Shares a new skein from one clone and joins it from another, and checks that writes go both ways.
fn assert_can_share(first: &Replica, second: &Replica) {
    first.run(&["init"]);
    first.run(&["create", "Before"]);
    first.run(&["sync", "--server", "git+origin"]);

    second.run(&["init", "--join", &first.doc_id()]);
    second.run_confirmed(&["create", "From the second"]);
    first.run_confirmed(&["create", "From the first"]);
    second.run(&["sync"]);

    for replica in [first, second] {
        assert_eq!(replica.titles(), ["Before", "From the first", "From the second"]);
    }
}
