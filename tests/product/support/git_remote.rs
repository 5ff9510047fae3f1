//! A bare repository for a skein's log, whose hooks can stop a push half way.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use super::output::stdout_of;
use super::project::Project;

/// A git remote on this machine's disk.
pub struct GitRemote {
    folder: TempDir,
}

/// A moment in the remote's handling of a push.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PushStage {
    /// It has the objects, and has not yet touched the ref.
    Received,
    /// It holds the lock on the ref.
    Locked,
    /// It has moved the ref, and git has not yet ended.
    Landed,
}

impl PushStage {
    pub const ALL: [Self; 3] = [Self::Received, Self::Locked, Self::Landed];

    fn hook(self) -> &'static str {
        match self {
            Self::Received => "pre-receive",
            Self::Locked => "reference-transaction",
            Self::Landed => "post-receive",
        }
    }
}

impl GitRemote {
    pub fn new() -> Self {
        Self::with_flags(&[])
    }

    /// A new repository that `git init` makes with these flags too.
    pub fn with_flags(flags: &[&str]) -> Self {
        let remote = Self { folder: TempDir::new().unwrap() };
        remote.git(&[&["init", "--quiet", "--bare", "--template="], flags].concat());
        fs::create_dir(remote.path().join("hooks")).unwrap();
        remote
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("project.git")
    }

    /// What to give braid as its sync server.
    pub fn url(&self) -> String {
        format!("git+{}", self.path().display())
    }

    /// Runs git on the repository, with none of the user's settings, and returns its stdout.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let mut command = Command::new("git");
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_DIR", self.path());
        stdout_of(command.args(args))
    }

    /// The name of the one ref that it has, if it has any.
    pub fn log_ref(&self) -> Option<String> {
        Some(self.git(&["for-each-ref", "--format=%(refname)"])).filter(|name| !name.is_empty())
    }

    pub fn commit_count(&self) -> usize {
        self.git(&["rev-list", "--all", "--count"]).parse().unwrap()
    }

    /// Has the remote run a shell script as one of its hooks.
    pub fn set_hook(&self, name: &str, script: &str) {
        // A script cannot be run while any process has it open to write, and another thread's child may inherit that.
        let draft = self.path().join("hooks/draft");
        stdout_of(Command::new("sh").args(["-c", r#"printf '#!/bin/sh\n%s' "$1" >"$2""#, "sh", script]).arg(&draft));
        fs::set_permissions(&draft, Permissions::from_mode(0o755)).unwrap();
        fs::rename(draft, self.path().join("hooks").join(name)).unwrap();
    }

    /// Stops the next push that reaches a stage, until [`GitRemote::release`]. It passes over pushes that run with the
    /// variable `NEVER_HELD`.
    pub fn hold_next_push(&self, stage: PushStage) {
        // git runs a hook in the repository's folder. Of several pushes, only one can rename the file.
        let script = r#"
            [ -z "$NEVER_HELD" ] && [ "${1:-prepared}" = prepared ] && mv "trap-${0##*/}" caught 2>/dev/null || exit 0
            exec >/dev/null 2>&1; trap 'touch ended; exit 1' TERM
            echo "$PUSHER" >caught && mv caught held
            while [ -e held ]; do sleep 0.02; done"#;
        self.set_hook(stage.hook(), script);
        fs::write(self.path().join(format!("trap-{}", stage.hook())), "").unwrap();
    }

    /// If a push is being held, the value of the variable `PUSHER` that it runs with.
    pub fn held_push(&self) -> Option<String> {
        fs::read_to_string(self.path().join("held")).ok().map(|pusher| pusher.trim().to_owned())
    }

    /// Whether the push that was held has been told to end.
    pub fn has_held_push_ended(&self) -> bool {
        self.path().join("ended").exists()
    }

    /// Lets a push that is held go on, and holds no other.
    pub fn release(&self) {
        for stage in PushStage::ALL {
            fs::remove_file(self.path().join(format!("trap-{}", stage.hook()))).ok();
        }
        for name in ["held", "ended"] {
            fs::remove_file(self.path().join(name)).ok();
        }
    }

    /// Whether some push has a lock on a log's ref.
    pub fn is_ref_locked(&self) -> bool {
        let mut files = fs::read_dir(self.path().join("refs/braid")).into_iter().flatten().flatten();
        files.any(|file| file.path().extension().is_some_and(|extension| extension == "lock"))
    }
}

impl Project {
    /// Runs git in the project, and returns its stdout.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        stdout_of(self.program("git").args(args))
    }

    /// Makes the project's folder a checkout whose `origin` is at this URL.
    pub fn make_clone_of(&self, url: &str) {
        self.git(&["init", "--quiet"]);
        self.git(&["remote", "add", "origin", url]);
    }
}
