//! Copies a tree so that what it refers to outside itself is still found, and nothing in it leads
//! back to the original.

use std::collections::BTreeSet;
use std::io;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use super::entry::Entry;
use crate::host::files::delete;
use crate::host::git::Repo;

/// An ignored file or folder is copied while it has no more than this many bytes and files.
const BULK: (u64, usize) = (64 << 20, 5_000);

/// A new folder for its owner alone, in place of whatever had its name.
pub fn create_afresh(dir: &Path) -> Result<()> {
    delete(dir)?;
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .create(dir)
        .with_context(|| format!("cannot create `{}`", dir.display()))
}

/// Repeats the folders above `root` under `mirror`, with a link to all else in them, and gives the
/// place for the copy.
///
/// That is how `path = "../shared"` and a `.cargo/config.toml` further up keep their meaning.
pub fn mirror_surroundings(root: &Path, mirror: &Path) -> Result<PathBuf> {
    let cargo_home = home::cargo_home()
        .ok()
        .and_then(|dir| dunce::canonicalize(dir).ok());
    let (mut real, mut copy) = (PathBuf::new(), mirror.to_path_buf());
    for component in root.components() {
        if let Component::Normal(next) = component {
            fs_err::create_dir_all(&copy)?;
            for entry in fs_err::read_dir(&real).into_iter().flatten().flatten() {
                let (name, path) = (entry.file_name(), entry.path());
                // Cargo finds these anyway, and would join each list in them to itself.
                let found_anyway = name == ".cargo"
                    && (mirror.starts_with(&real) || dunce::canonicalize(&path).ok() == cargo_home);
                if name != next && name != ".git" && !found_anyway {
                    // Where links are not allowed, a project that needs none still works.
                    let _ = link(&path, &copy.join(name));
                }
            }
            copy.push(next);
        }
        real.push(component);
    }
    Ok(copy)
}

/// What git ignores and is too large to copy on the chance that a test reads it.
pub fn bulky_ignored(repo: &Repo, left_out: &BTreeSet<PathBuf>) -> Result<Vec<PathBuf>> {
    let ignored = repo.paths([
        "ls-files",
        "-z",
        "--others",
        "--ignored",
        "--exclude-standard",
        "--directory",
    ])?;
    let skipped = |path: &Path| left_out.contains(path) || is_cache_or_git(path);
    let is_bulky = |path: &PathBuf| {
        let (mut bytes, mut files, mut unvisited) = (0, 0, vec![path.clone()]);
        while let Some(path) = unvisited
            .pop()
            .filter(|_| bytes <= BULK.0 && files <= BULK.1)
        {
            match path.symlink_metadata() {
                _ if skipped(&path) => {}
                Ok(found) if found.is_dir() => {
                    unvisited.extend(
                        fs_err::read_dir(path)
                            .into_iter()
                            .flatten()
                            .flatten()
                            .map(|entry| entry.path()),
                    );
                }
                Ok(found) => (bytes, files) = (bytes + found.len(), files + 1),
                Err(_) => {}
            }
        }
        bytes > BULK.0 || files > BULK.1
    };
    Ok(ignored
        .into_iter()
        .map(|path| repo.root.join(path))
        .filter(is_bulky)
        .collect())
}

pub fn is_cache_or_git(path: &Path) -> bool {
    path.ends_with(".git") || path.join("CACHEDIR.TAG").exists()
}

/// Every copy is newly written, so that cargo takes none for what it built last time.
///
/// With `relocate`, absolute paths into `from` in links and in cargo's own files are made to lead
/// into `to`.
pub fn tree(from: &Path, to: &Path, skip: &dyn Fn(&Path) -> bool, relocate: bool) -> Result<()> {
    let mut folders = vec![(from.to_path_buf(), to.to_path_buf())];
    while let Some((source, copy)) = folders.pop() {
        fs_err::create_dir_all(&copy)?;
        for entry in fs_err::read_dir(source)? {
            let entry = entry?;
            let (path, copy, kind) = (
                entry.path(),
                copy.join(entry.file_name()),
                entry.file_type()?,
            );
            if skip(&path) || (!kind.is_symlink() && is_forbidden(&path)) {
                continue;
            } else if kind.is_dir() {
                folders.push((path, copy));
            } else if let Some(entry) = read(&path)? {
                write(
                    &if relocate {
                        relocated(entry, &path, from, to)
                    } else {
                        entry
                    },
                    &copy,
                )?;
            }
        }
    }
    Ok(())
}

/// What the user may not read, such as a container's volume, their tests cannot read either.
fn is_forbidden(path: &Path) -> bool {
    #[cfg(unix)]
    return rustix::fs::access(path, rustix::fs::Access::READ_OK).is_err();
    #[cfg(not(unix))]
    return path.metadata().is_err();
}

pub fn relocated(entry: Entry, path: &Path, from: &Path, to: &Path) -> Entry {
    let is_cargos = ["Cargo.toml", ".cargo/config.toml", ".cargo/config"]
        .iter()
        .any(|name| path.ends_with(name));
    match (&entry, entry.text()) {
        (Entry::Link(target), _) => target
            .strip_prefix(from)
            .map_or_else(|_| entry.clone(), |rest| Entry::Link(to.join(rest))),
        (Entry::File { executable, .. }, Some(text)) if is_cargos => Entry::File {
            bytes: moved(text, from, to).into(),
            executable: *executable,
        },
        _ => entry,
    }
}

/// The text with `to` wherever it names the folder `from`, and not one whose name only begins or
/// ends alike.
pub fn moved(text: &str, from: &Path, to: &Path) -> String {
    let (from, to) = (from.to_string_lossy(), to.to_string_lossy());
    let in_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.');
    let (mut out, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(&*from) {
        if !text[..at].ends_with(in_name) && !text[at + from.len()..].starts_with(in_name) {
            out = out + &text[done..at] + &to;
            done = at + from.len();
        }
    }
    out + &text[done..]
}

/// `None` where there is no file and no link: a folder, a socket or a pipe is no part of a change.
pub fn read(path: &Path) -> Result<Option<Entry>> {
    let Ok(found) = path.symlink_metadata() else {
        return Ok(None);
    };
    #[cfg(unix)]
    let executable = std::os::unix::fs::MetadataExt::mode(&found) & 0o100 != 0;
    #[cfg(not(unix))]
    let executable = false;
    Ok(match found.file_type() {
        kind if kind.is_symlink() => Some(Entry::Link(fs_err::read_link(path)?)),
        kind if kind.is_file() => Some(Entry::File {
            bytes: fs_err::read(path)?,
            executable,
        }),
        _ => None,
    })
}

pub fn write(entry: &Entry, path: &Path) -> Result<()> {
    fs_err::create_dir_all(path.with_file_name(""))?;
    match entry {
        Entry::Link(target) => link(target, path)?,
        Entry::File { bytes, executable } => {
            fs_err::write(path, bytes)?;
            if *executable {
                #[cfg(unix)]
                fs_err::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
            }
        }
    }
    Ok(())
}

pub fn link(target: &Path, path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return fs_err::os::unix::fs::symlink(target, path);
    #[cfg(windows)]
    return match path.with_file_name("").join(target).is_dir() {
        true => fs_err::os::windows::fs::symlink_dir(target, path),
        false => fs_err::os::windows::fs::symlink_file(target, path),
    };
}

/// Removes a path from the copy, with the folders that this empties. A link above it is removed,
/// never followed.
pub fn remove_within(root: &Path, path: &Path) -> Result<()> {
    let mut reached = root.to_path_buf();
    for component in path.components() {
        reached.push(component);
        if !reached.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            break;
        }
    }
    delete(&reached)?;
    // Cargo takes an empty folder under `members = ["crates/*"]` for a broken package.
    let above = reached.ancestors().skip(1).take_while(|dir| *dir != root);
    above
        .take_while(|dir| fs_err::remove_dir(dir).is_ok())
        .for_each(drop);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_folder_itself_is_moved() {
        let text = "--manifest-path=/w/app/Cargo.toml '/w/app' /w/app-data /x/w/app";
        assert_eq!(
            moved(text, "/w/app".as_ref(), "/c".as_ref()),
            "--manifest-path=/c/Cargo.toml '/c' /w/app-data /x/w/app"
        );
    }
}
