//! A disk that a test can fill.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;

use super::project::Project;

/// A file system of 1 MB that holds a project's data and state folders. Mounting it needs root.
pub struct SmallDisk {
    pub mount_point: PathBuf,
}

impl SmallDisk {
    /// Mounts a new disk at `~/.local`.
    pub fn mount_in(project: &Project) -> Self {
        let disk = Self { mount_point: project.home().join(".local") };
        fs::create_dir(&disk.mount_point).unwrap();
        disk.mount("size=1m");
        disk
    }

    /// Makes room, and keeps what the disk holds.
    pub fn enlarge(&self) {
        self.mount("remount,size=64m");
    }

    fn mount(&self, options: &str) {
        Command::new("mount").args(["-t", "tmpfs", "-o", options, "tmpfs"]).arg(&self.mount_point).assert().success();
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg(&self.mount_point).status();
    }
}
