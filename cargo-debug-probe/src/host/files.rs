//! Plain file access. Every write replaces a file whole or not at all.

pub mod pasted;

use std::io::{ErrorKind, Write};
use std::path::Path;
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

pub fn read_text(path: &Path) -> Result<String> {
    Ok(fs_err::read_to_string(path)?)
}

pub fn exists(path: &Path) -> bool {
    path.exists()
}

/// A symlink to a folder is not one.
pub fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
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
