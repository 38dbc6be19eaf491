//! Copies a tree, so that what it refers to outside itself is still found.

use std::path::{Component, Path, PathBuf};

use anyhow::Result;

use super::entry::TreeEntry;
use crate::host::files::{self, platform};

/// Repeats the folders above `root` under `mirror`, with a link to all else in them, and gives the
/// place for the copy.
///
/// That is how `path = "../shared"` and a `.cargo/config.toml` further up keep their meaning.
pub fn mirror_surroundings(root: &Path, mirror: &Path) -> Result<PathBuf> {
    let cargo_home = home::cargo_home().and_then(dunce::canonicalize).ok();
    let mut real = PathBuf::new();
    let mut copy = mirror.to_path_buf();
    for component in root.components() {
        if let Component::Normal(next) = component {
            files::create_folder(&copy)?;
            for path in files::entries(&real) {
                let name = path.file_name().unwrap_or_default();
                // Cargo reads its home, and the folders above the mirror, in any case. Reading a
                // configuration twice would double each list in it.
                let is_read_anyway = name == ".cargo"
                    && (mirror.starts_with(&real) || dunce::canonicalize(&path).ok() == cargo_home);
                if name != next && name != ".git" && !is_read_anyway {
                    // Where links are not allowed, a project that needs none still works.
                    let _ = platform::link(&path, &copy.join(name));
                }
            }
            copy.push(next);
        }
        real.push(component);
    }
    Ok(copy)
}

/// Every file is newly written, so that cargo takes none for what it built last time.
///
/// `skip` and `adapt` are given paths in `from`.
pub fn tree(
    from: &Path,
    to: &Path,
    skip: &dyn Fn(&Path) -> bool,
    adapt: &dyn Fn(TreeEntry, &Path) -> TreeEntry,
) -> Result<()> {
    let mut folders = vec![(from.to_path_buf(), to.to_path_buf())];
    while let Some((folder, folder_copy)) = folders.pop() {
        files::create_folder(&folder_copy)?;
        for found in fs_err::read_dir(folder)? {
            let found = found?;
            let path = found.path();
            let kind = found.file_type()?;
            // What the user may not read, such as a container's volume, their tests cannot either.
            if skip(&path) || !(kind.is_symlink() || platform::may_read(&path)) {
                continue;
            }
            let copy = folder_copy.join(found.file_name());
            if kind.is_dir() {
                folders.push((path, copy));
            } else if let Some(entry) = read(&path)? {
                write(&adapt(entry, &path), &copy)?;
            }
        }
    }
    Ok(())
}

/// `None` where there is no file and no link: a folder, a socket or a pipe is no part of a change.
pub fn read(path: &Path) -> Result<Option<TreeEntry>> {
    Ok(match path.symlink_metadata() {
        Ok(found) if found.is_symlink() => Some(TreeEntry::Link(fs_err::read_link(path)?)),
        Ok(found) if found.is_file() => Some(TreeEntry::File {
            bytes: fs_err::read(path)?,
            executable: platform::is_executable(&found),
        }),
        _ => None,
    })
}

pub fn write(entry: &TreeEntry, path: &Path) -> Result<()> {
    files::create_folder(&path.with_file_name(""))?;
    match entry {
        TreeEntry::Link(target) => platform::link(target, path)?,
        TreeEntry::File { bytes, executable } => {
            files::write(path, bytes)?;
            if *executable {
                platform::make_executable(path)?;
            }
        }
    }
    Ok(())
}

/// Removes a path from the copy, with the folders that this empties. A link above it is removed,
/// never followed.
pub fn remove_within(root: &Path, path: &Path) -> Result<()> {
    let mut reached = root.to_path_buf();
    for component in path.components() {
        reached.push(component);
        if !files::is_folder(&reached) {
            break;
        }
    }
    files::delete(&reached)?;
    // Cargo takes an empty folder under `members = ["crates/*"]` for a broken package.
    for folder in reached.ancestors().skip(1) {
        if folder == root || files::delete_empty_folder(folder).is_err() {
            break;
        }
    }
    Ok(())
}
