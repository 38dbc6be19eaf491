//! Notices a command that starts one of the user's usual binaries by its path. `run` builds
//! elsewhere, so that binary has no probes.

use std::fs::{File, FileTimes};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::host::files::{self, platform};

/// The programs in the usual target directory, each with the time at which it was last read.
#[derive(Default)]
pub struct UsualPrograms(Vec<(PathBuf, SystemTime)>);

impl UsualPrograms {
    pub fn watch(target_dir: &Path) -> Self {
        let paths = ["debug", "release", "debug/examples", "release/examples"]
            .into_iter()
            .flat_map(|folder| files::entries(&target_dir.join(folder)));
        let watch = |path: PathBuf| {
            let found = path.metadata().ok()?;
            if !found.is_file() || !platform::is_executable(&found) {
                return None;
            }
            // Most systems note a read only of a file that has not been read since it changed.
            let unread = FileTimes::new().set_accessed(found.modified().ok()?);
            File::open(&path).ok()?.set_times(unread).ok()?;
            let read_at = last_read(&path)?;
            Some((path, read_at))
        };
        Self(paths.filter_map(watch).collect())
    }

    /// One that has been started, or otherwise read, since.
    pub fn first_used(&self) -> Option<&Path> {
        let mut programs = self.0.iter();
        let (path, _) = programs.find(|(path, before)| last_read(path) > Some(*before))?;
        Some(path)
    }
}

fn last_read(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.accessed().ok()
}
