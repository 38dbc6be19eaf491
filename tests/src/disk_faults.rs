//! Kills the binary, or fills the disk under it, at a chosen system call. It needs `strace`.

use crate::{Outcome, Project, Snapshot, binary};

/// The system calls that change the disk, as `strace` selects them.
pub const DISK_CALLS: [&str; 5] = ["/^rename", "/^unlink", "/^mkdir", "fdatasync", "write"];
/// Those of the [`DISK_CALLS`] that fail on a full disk.
pub const CALLS_THAT_NEED_SPACE: [&str; 4] = ["write", "fdatasync", "/^mkdir", "/^rename"];

/// What goes wrong at a system call.
#[derive(Clone, Copy, Debug)]
pub enum DiskFault {
    /// The process is killed.
    Kill,
    /// This call and all later ones of its kind fail for lack of space.
    FullDisk,
}

impl DiskFault {
    /// Runs the binary with this fault at the `nth` of these calls, counted from 1. The programs
    /// that the binary starts are not affected.
    pub fn inject(self, project: &Project, calls: &str, nth: usize, args: &[&str]) -> Outcome {
        let injection = match self {
            Self::Kill => format!("inject={calls}:signal=KILL:when={nth}"),
            Self::FullDisk => format!("inject={calls}:error=ENOSPC:when={nth}+"),
        };
        let mut strace = project.command("strace");
        strace.args(["-f", "-b", "execve", "-o", "/dev/null", "-e", &injection]);
        Outcome::of(strace.arg(binary()).args(args))
    }
}

/// Asserts that each file outside `.debug-probe` is as it was in one of two snapshots.
#[track_caller]
pub fn assert_no_file_is_torn(project: &Project, either: [&Snapshot; 2], when: &str) {
    for (path, file) in project.snapshot() {
        let is_whole = either.iter().any(|files| files.get(&path) == Some(&file));
        let is_ours = path.starts_with(".debug-probe");
        assert!(is_whole || is_ours, "{path:?} is torn {when}");
    }
}
