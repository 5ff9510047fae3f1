//! Runs the real `git` on a mirror, so that it reaches the remote just as it would from the user's checkout.

use std::env;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use braid_system::environment;
use braid_system::platform::{Ending, ProcessTree, spawn_tree};
use tokio::io::AsyncReadExt;
use tokio::process::Command;
use tokio::time::{Instant, sleep, timeout};

use super::error::{GitError, Result};
use super::remote::GitRemote;

/// git is not given braid's secrets, or the variables with which a git hook that ran braid would lead it into the user's
/// repository.
const REMOVED_VARIABLES: [&str; 13] = [
    "BRAID_DOC_ID",
    "BRAID_RELAY_TOKEN",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_GRAFT_FILE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// Any command may sync, and a server's terminal belongs to its host. So git, ssh and Git Credential Manager must fail
/// where they would ask. Progress is told from failure by git's words, which must therefore be in English.
const FIXED_VARIABLES: [(&str, &str); 5] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GCM_INTERACTIVE", "never"),
    ("SSH_ASKPASS_REQUIRE", "force"),
    ("SSH_ASKPASS", "false"),
    ("LANGUAGE", "en"),
];

/// These override the user's settings.
const FIXED_SETTINGS: [(&str, &str); 9] = [
    ("core.hooksPath", "/dev/null"),
    ("protocol.ext.allow", "never"),
    // git shows the progress of a download only if it keeps it as a pack.
    ("fetch.unpackLimit", "1"),
    ("fetch.writeCommitGraph", "false"),
    ("repack.writeBitmaps", "false"),
    ("core.logAllRefUpdates", "false"),
    // Encrypted entries cannot be compressed, and have nothing in common.
    ("pack.compression", "0"),
    ("pack.window", "0"),
    ("pack.threads", "1"),
];

/// A line of progress has one of these, and then a number. git prints none until the remote has answered.
const PROGRESS_MARKS: [&str; 2] = [" objects: ", " deltas: "];
/// Lines that start with these say nothing of why git failed.
const NOISE: [&str; 11] = [
    "Everything up-to-date",
    "To ",
    "From ",
    "hint:",
    "Total ",
    "remote: Total ",
    "Delta compression",
    "error: failed to push some refs",
    "fatal: Could not read from remote repository",
    "Please make sure you have the correct access rights",
    "and the repository exists",
];
const MAX_MESSAGE_CHARACTERS: usize = 800;
/// No more than this much of the end of git's output is kept.
const MAX_OUTPUT_BYTES: usize = 64 << 10;
/// ssh may leave a process behind that keeps git's stderr open, so its end is not waited for any longer than this.
const LAST_WORDS_TIMEOUT: Duration = Duration::from_millis(50);

/// git cannot see an upload move once it has handed it to ssh, curl or the system, whose buffers hold about this much.
const BUFFERED_BYTES: usize = 2 << 20;
/// Until those would have drained at this rate, the upload is taken to be advancing.
const SLOWEST_BYTES_PER_SECOND: f64 = 64_000.0;
const DRAINING_REPORT_INTERVAL: Duration = Duration::from_millis(200);

/// Told whenever a transfer moves on.
pub(super) type OnAdvance<'a> = &'a (dyn Fn() + Sync);

/// The command `git`, set up for the repository in `git_folder`. It takes no input, and its errors are dropped.
pub(super) fn git(git_folder: &Path, remote: &GitRemote) -> Command {
    let mut command = Command::new("git");
    command.stdin(Stdio::null()).stderr(Stdio::null());
    command.current_dir(remote.checkout.as_ref().map_or(git_folder, |checkout| &checkout.folder));
    for name in REMOVED_VARIABLES {
        command.env_remove(name);
    }
    // A host may have left a proxy's variable set in name only. git's own may be empty on purpose.
    for name in environment::blank_variables().iter().filter(|name| !name.starts_with("GIT_")) {
        command.env_remove(name);
    }
    command.envs(FIXED_VARIABLES).env("GIT_DIR", git_folder);

    // Without this, git would turn to the `SSH_ASKPASS` that is only meant to stop ssh. The user's own value comes later.
    let mut settings = vec![("core.askPass", "")];
    if let Some(checkout) = &remote.checkout {
        settings.extend(checkout.settings.iter().map(|(key, value)| (key.as_str(), value.as_str())));
    }
    settings.extend(FIXED_SETTINGS);
    add_settings(&mut command, &settings);
    command
}

/// Gives git settings through its environment, after any that are there. A setting may be a token, and other users can
/// read a command line.
fn add_settings(command: &mut Command, settings: &[(&str, &str)]) {
    let inherited: usize = env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
    for (number, (key, value)) in (inherited..).zip(settings) {
        command.env(format!("GIT_CONFIG_KEY_{number}"), key).env(format!("GIT_CONFIG_VALUE_{number}"), value);
    }
    command.env("GIT_CONFIG_COUNT", (inherited + settings.len()).to_string());
}

/// Runs a command that talks to the remote, and that sends it about `upload_bytes`.
///
/// There is no timeout here. The caller drops the future, which ends git and all that it has started.
pub(super) async fn run_exchange(
    command: Command,
    remote: &GitRemote,
    upload_bytes: usize,
    on_advance: OnAdvance<'_>,
) -> Result<()> {
    // With a remote on this machine, the tree includes the git that holds the lock on the remote's ref.
    let ProcessTree { mut root, kill_switch, stdin, mut stderr, stdout: _stdout } =
        spawn_tree(command, Ending::AskFirst).map_err(GitError::NotStarted)?;
    drop(stdin);

    let draining_time = Duration::from_secs_f64(upload_bytes.min(BUFFERED_BYTES) as f64 / SLOWEST_BYTES_PER_SECOND);
    let mut draining_until = Instant::now();
    let mut has_begun = false;
    let mut output = Vec::new();
    let mut chunk = [0; 4096];
    let status = loop {
        tokio::select! {
            biased;
            Ok(size @ 1..) = stderr.read(&mut chunk) => {
                // Once a transfer has begun, whatever the host's hooks print shows that they are at work.
                has_begun |= is_progress(&String::from_utf8_lossy(&chunk[..size]));
                if has_begun {
                    on_advance();
                    draining_until = Instant::now() + draining_time;
                }
                output.extend(&chunk[..size]);
                output.drain(..output.len().saturating_sub(MAX_OUTPUT_BYTES));
            }
            status = root.wait() => break status?,
            () = sleep(DRAINING_REPORT_INTERVAL), if Instant::now() + DRAINING_REPORT_INTERVAL < draining_until => {
                on_advance();
            }
        }
    };
    // A cache of credentials, or a shared ssh connection, is meant to outlive git.
    kill_switch.disarm().await;
    if status.success() {
        return Ok(());
    }

    timeout(LAST_WORDS_TIMEOUT, stderr.take(MAX_OUTPUT_BYTES as u64).read_to_end(&mut output)).await.ok();
    let words = reasons_in(&remote.place.url.hide_passwords_in(&String::from_utf8_lossy(&output)));
    Err(GitError::Failed(if words.is_empty() { format!("git ended with {status}") } else { words }))
}

fn is_progress(output: &str) -> bool {
    let starts_with_count = |text: &str| text.trim_start().starts_with(|first: char| first.is_ascii_digit());
    PROGRESS_MARKS.iter().any(|mark| output.split(mark).skip(1).any(starts_with_count))
}

/// The lines of git's output that say why it failed, as one line.
fn reasons_in(output: &str) -> String {
    let mut reasons = Vec::new();
    for line in output.split(['\r', '\n']).map(str::trim) {
        if is_progress(line) || NOISE.iter().any(|start| line.starts_with(start)) {
            continue;
        }
        // The outcome of a push reads `! [remote rejected] COMMIT -> REF (reason)`.
        let reason = match line.split_once(" (") {
            Some((_, reason)) if line.starts_with("! [") => reason.strip_suffix(')').unwrap_or(reason),
            _ => line.trim_start_matches("remote:").trim_start_matches("fatal:").trim(),
        };
        if !reason.is_empty() {
            reasons.push(reason);
        }
    }
    reasons.join(" / ").chars().take(MAX_MESSAGE_CHARACTERS).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reasons_for_a_refusal_are_the_hosts_words_without_the_progress() {
        let output = "Enumerating objects: 3, done.\nWriting objects:  33% (1/3)\rWriting objects: 100% (3/3), done.\n\
                      Total 3 (delta 0), reused 0 (delta 0)\nremote: \nremote: Too many objects: ask an admin.   \nTo host:a.git\n \
                      ! [remote rejected] 1f0c -> refs/braid/9a (pre-receive hook declined)\n\
                      error: failed to push some refs to 'host:a.git'\n";

        assert_eq!(reasons_in(output), "Too many objects: ask an admin. / pre-receive hook declined");
    }
}
