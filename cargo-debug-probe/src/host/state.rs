//! The folder that holds a hunt's journal, runs and claims.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::workspace::Workspace;
use super::{files, home};
use crate::exit::problem;

/// Its usual name, at the workspace root.
pub const STATE_DIR: &str = ".debug-probe";
/// Every private folder has this file, which holds [`IGNORE_ALL`].
pub const IGNORE_FILE: &str = ".gitignore";
const IGNORE_ALL: &str = "*\n";

impl Workspace {
    /// Where our state is, or would be. It moves to the user's home if the usual name is a link to
    /// somebody's files, or if cargo would take a folder of that name for a member.
    pub fn state_dir(&self) -> PathBuf {
        let usual = self.root.join(STATE_DIR);
        let is_foreign = usual.is_symlink() && !is_empty_or_private(&usual);
        if usual.exists() && !is_foreign {
            return usual;
        }
        let name = Path::new("state").join(home::name_for(&self.root));
        match home::place_outside(&self.root, &name) {
            Some(outside) if is_foreign || outside.exists() || self.would_adopt(STATE_DIR) => {
                outside
            }
            _ => usual,
        }
    }

    /// Creates the state folder if it is missing, and makes sure that no link leads out of it.
    pub fn ensure_state_dir(&self) -> Result<PathBuf> {
        let dir = self.create_state_dir()?;
        for part in files::entries(&dir) {
            refuse_link(&part)?;
            for inner in files::entries(&part) {
                refuse_link(&inner)?;
            }
        }
        Ok(dir)
    }

    /// As [`Self::ensure_state_dir`], for a caller that checks the few paths that it writes to.
    pub fn create_state_dir(&self) -> Result<PathBuf> {
        let dir = self.state_dir();
        // The user may keep their runs on another disk.
        if dir.is_symlink() && is_empty_or_private(&dir) {
            make_private(&dir)?;
        } else {
            create_private_dir(&dir)?;
        }
        Ok(dir)
    }
}

/// Creates a folder that git ignores and that only its owner can enter.
pub fn create_private_dir(dir: &Path) -> Result<()> {
    refuse_link(dir)?;
    make_private(dir)
}

pub fn refuse_link(path: &Path) -> Result<()> {
    if !path.is_symlink() {
        return Ok(());
    }
    Err(problem(
        format!(
            "`{}` is a link, and what it leads to may not be ours to change",
            path.display()
        ),
        "remove the link and try again",
    ))
}

fn make_private(dir: &Path) -> Result<()> {
    let ignore = dir.join(IGNORE_FILE);
    refuse_link(&ignore)?;
    if ignore.metadata().is_ok_and(|file| file.len() > 0) {
        return Ok(());
    }
    fs_err::create_dir_all(dir)?;
    #[cfg(unix)]
    fs_err::set_permissions(dir, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(fs_err::write(ignore, IGNORE_ALL)?)
}

fn is_empty_or_private(dir: &Path) -> bool {
    let is_private = files::read_text(&dir.join(IGNORE_FILE)).is_ok_and(|text| text == IGNORE_ALL);
    is_private || (dir.is_dir() && files::entries(dir).is_empty())
}
