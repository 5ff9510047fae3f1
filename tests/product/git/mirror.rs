//! The mirror, which is a machine's cache of a log, and the kinds of repository that it must work with.

use std::fs;
use std::path::PathBuf;

use super::assert_can_share;
use crate::support::{GitRemote, Replica, assert_mentions, stderr_of_refusal, wait_until};

/// The folder of the one mirror that a machine has.
fn mirror_of(replica: &Replica) -> PathBuf {
    let mirrors = replica.project.home().join(".local/share/braid/git-mirrors");
    mirrors.read_dir().unwrap().next().unwrap().unwrap().path()
}

#[test]
fn a_mirror_that_is_lost_or_damaged_is_made_again_and_nothing_is_uploaded_twice() {
    let damages: [fn(PathBuf); 3] = [
        |mirror| fs::remove_dir_all(mirror).unwrap(),
        |mirror| {
            for file in ["index.db", "index.db-wal"] {
                fs::write(mirror.join(file), "not a database").unwrap();
            }
        },
        |mirror| {
            fs::remove_dir_all(mirror.join("git/objects")).unwrap();
            fs::create_dir(mirror.join("git/objects")).unwrap();
        },
    ];
    for damage in damages {
        let remote = GitRemote::new();
        let replica = Replica::init(&remote.url());
        damage(mirror_of(&replica));

        let warnings = replica.warnings_of(&["create", "Kept"]) + &replica.warnings_of(&["sync"]);

        assert!(!warnings.contains("uploading"), "{warnings}");
        assert_eq!(replica.add_replica(&remote.url()).titles(), ["Kept"]);
    }
}

#[test]
fn a_mirror_packs_the_files_that_writes_leave() {
    let remote = GitRemote::new();
    let replica = Replica::init(&remote.url());
    for _ in 0..50 {
        replica.run_confirmed(&["create", "One of many"]);
    }

    let git_folder = mirror_of(&replica).join("git").display().to_string();
    let loose_count = || {
        let counted = replica.project.git(&["--git-dir", &git_folder, "count-objects"]);
        counted.split(' ').next().unwrap().parse::<usize>().unwrap()
    };
    wait_until("the mirror is packed", || loose_count() < 10);

    replica.run_confirmed(&["create", "After packing"]);
    assert_eq!(replica.add_replica(&remote.url()).titles().len(), 51);
}

#[test]
fn a_remote_may_name_its_objects_by_sha_256() {
    let remote = GitRemote::with_flags(&["--object-format=sha256"]);
    let clone = || {
        let replica = Replica::with_variables(&[]);
        replica.project.git(&["init", "--quiet", "--object-format=sha256"]);
        replica.project.git(&["remote", "add", "origin", &remote.path().display().to_string()]);
        replica
    };

    assert_can_share(&clone(), &clone());

    let outside_checkout = Replica::with_variables(&[]);
    let warnings = outside_checkout.warnings_of(&["init", "--sync-server", &remote.url()]);
    assert_mentions(&warnings, &["SHA-256 checkout"]);
}

#[test]
fn a_machine_without_git_is_told_so() {
    let remote = GitRemote::new();
    let replica = Replica::init(&remote.url());

    let error = stderr_of_refusal(replica.braid(&["sync"]).env("PATH", "/nowhere"));

    assert_mentions(&error, &["cannot run git"]);
}
