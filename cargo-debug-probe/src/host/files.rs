//! Plain file access. Every write replaces a file whole or not at all.

pub mod copy;
pub mod lock;
pub mod pasted;
pub mod platform;
pub mod replace;

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::exit::problem;

/// A file's bytes, or `None` where there is no such file.
pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs_err::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error.into()),
    }
}

/// Up to `limit` bytes of a file, or `None` where there is no such file.
pub fn read_start(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    let file = match fs_err::File::open(path) {
        Ok(file) => file,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        Err(error) => return Err(error.into()),
    };
    // With a byte to spare, the buffer need not grow to find the end of the file.
    let mut bytes = Vec::with_capacity(usize::try_from(file.metadata()?.len().min(limit))? + 1);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

pub fn read_text(path: &Path) -> Result<String> {
    Ok(fs_err::read_to_string(path)?)
}

pub fn exists(path: &Path) -> bool {
    path.exists()
}

/// Whether a write to this path would stay below `root`, which has no symlink in its own path.
pub fn lies_within(path: &Path, root: &Path) -> bool {
    let mut above = path.ancestors();
    let real = above.find_map(|dir| dunce::canonicalize(dir).ok());
    real.is_some_and(|real| real.starts_with(root))
}

/// A symlink to a folder is not one.
pub fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

/// The paths in a folder, in no order. A folder that cannot be read has none.
pub fn entries(dir: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs_err::read_dir(dir) else {
        return Vec::new();
    };
    entries.flatten().map(|entry| entry.path()).collect()
}

/// This path if nothing is there, or else the first free one of `2-name`, `3-name` and so on.
pub fn vacant(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut candidate = path.to_path_buf();
    let mut number = 1;
    while candidate.exists() {
        number += 1;
        candidate = path.with_file_name(format!("{number}-{name}"));
    }
    candidate
}

/// Creates a folder, and those above it.
pub fn create_folder(path: &Path) -> Result<()> {
    Ok(fs_err::create_dir_all(path)?)
}

/// Writes a file in place. An interruption can leave it torn, so this is for scratch files,
/// pipes and devices.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    Ok(fs_err::write(path, bytes)?)
}

/// Creates a folder, or gives `false` if the name is taken. Of two processes, only one gets it.
pub fn create_new_folder(dir: &Path) -> Result<bool> {
    was_free(fs_err::create_dir(dir))
}

/// As [`create_new_folder`], for an empty file.
pub fn create_new_file(path: &Path) -> Result<bool> {
    was_free(fs_err::File::create_new(path).map(drop))
}

fn was_free(created: std::io::Result<()>) -> Result<bool> {
    match created {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(error.into()),
    }
}

/// Creates a file or empties it, to serve as a marker or a lock.
pub fn create_empty(path: &Path) -> Result<File> {
    Ok(fs_err::File::create(path)?.into_parts().0)
}

/// Creates an empty log for its owner's eyes only, and its folder. A log that exists is kept.
pub fn create_log(path: &Path) -> Result<()> {
    let create = || {
        std::fs::create_dir_all(path.with_file_name(""))?;
        let mut options = debug_probe::__cli::spool::private();
        options.append(true).create(true).open(path)
    };
    create().with_context(|| format!("cannot write the log `{}`", path.display()))?;
    Ok(())
}

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    Ok(fs_err::rename(from, to)?)
}

/// Deletes a folder only if nothing is in it.
pub fn delete_empty_folder(path: &Path) -> Result<()> {
    Ok(fs_err::remove_dir(path)?)
}

/// Gives a file a second name, or copies it where the file system cannot do that.
pub fn link_or_copy(from: &Path, to: &Path) -> Result<()> {
    if fs_err::hard_link(from, to).is_err() {
        fs_err::copy(from, to)?;
    }
    Ok(())
}

/// Replaces a file with what `write` writes, unless that fails. A link, a pipe or a device stays
/// what it is, and is written through.
pub fn write_streamed(
    path: &Path,
    write: &mut dyn FnMut(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let cannot_write = || format!("cannot write `{}`", path.display());
    if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        let mut options = debug_probe::__cli::spool::private();
        let file = options.write(true).create(true).truncate(true).open(path);
        let mut buffered = BufWriter::new(file.with_context(cannot_write)?);
        write(&mut buffered)?;
        return buffered.flush().with_context(cannot_write);
    }
    let dir = std::path::absolute(path)?.with_file_name("");
    fs_err::create_dir_all(&dir).with_context(cannot_write)?;
    let mut file = tempfile::NamedTempFile::new_in(dir).with_context(cannot_write)?;
    let mut buffered = BufWriter::new(&mut file);
    write(&mut buffered)?;
    buffered.flush()?;
    drop(buffered);
    file.persist(path).with_context(cannot_write)?;
    Ok(())
}

/// Deletes a file or a folder, if it is there.
pub fn delete(path: &Path) -> Result<()> {
    let deleted = if is_folder(path) {
        fs_err::remove_dir_all(path)
    } else {
        fs_err::remove_file(path)
    };
    match deleted {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}

/// Writes one of our own files, for its owner's eyes only, creating its folder. The user's files go
/// through `edits`.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    let path = std::path::absolute(path)?;
    let dir = path.with_file_name("");
    fs_err::create_dir_all(&dir)?;
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(&dir)?;
        file.write_all(bytes)?;
        file.persist(&path)
            .map(drop)
            .map_err(|failure| failure.error)
    };
    write().with_context(|| format!("cannot write `{}`", path.display()))
}

/// A value that we keep on disk, as a JSON object whose `format` key names its version.
pub trait Stored: Serialize + DeserializeOwned {
    /// Such as `debug-probe-run/1`.
    const FORMAT: &'static str;
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    format: &'static str,
    #[serde(flatten)]
    value: &'a T,
}

#[derive(serde::Deserialize)]
struct Header {
    format: String,
}

pub fn store<T: Stored>(path: &Path, value: &T) -> Result<()> {
    write_private(path, stored_text(value)?.as_bytes())
}

/// What [`store`] writes.
pub fn stored_text<T: Stored>(value: &T) -> Result<String> {
    Ok(serde_json::to_string_pretty(&Versioned {
        format: T::FORMAT,
        value,
    })? + "\n")
}

/// Reads what [`store`] wrote, or `None` where there is no such file.
pub fn load<T: Stored>(path: &Path) -> Result<Option<T>> {
    let Some(bytes) = read_if_present(path)? else {
        return Ok(None);
    };
    let damaged = |error| {
        problem(
            format!("`{}` is damaged: {error}", path.display()),
            "move it away and try again",
        )
    };
    let Header { format } = serde_json::from_slice(&bytes).map_err(damaged)?;
    if format != T::FORMAT {
        return Err(problem(
            format!(
                "`{}` has the format `{format}`, and this version reads `{}`",
                path.display(),
                T::FORMAT
            ),
            "install a newer cargo-debug-probe",
        ));
    }
    serde_json::from_slice(&bytes).map(Some).map_err(damaged)
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}
