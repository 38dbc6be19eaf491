//! Replaces and moves the user's files, so that an interruption never leaves one half written.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;

use super::{entries, is_folder, vacant};

/// Writes a file with the mode of `model` and, where we may set it, the same owner.
pub fn write_like(model: &Path, path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = fs_err::File::create(path)?;
    if let Ok(model) = model.metadata() {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(&file, Some(model.uid()), Some(model.gid()))
                .or_else(|_| fchown(&file, None, Some(model.gid())));
        }
        file.set_permissions(model.permissions())?;
    }
    file.write_all(bytes)?;
    Ok(file.sync_data()?)
}

/// Puts the file `staged` in the place of `path`, or of the file that `path` links to.
pub fn replace(path: &Path, staged: &Path) -> Result<()> {
    let path = dunce::canonicalize(path).unwrap_or_else(|_| path.to_path_buf());
    fs_err::create_dir_all(path.with_file_name(""))?;
    // Cargo rebuilds by a file's time, and `staged` may be older than the last build.
    if let Ok(file) = std::fs::File::options().write(true).open(staged) {
        let _ = file.set_modified(SystemTime::now());
    }
    match fs_err::rename(staged, &path) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            let name = staged.file_name().unwrap_or_default().display();
            let beside = path.with_file_name(format!(".debug-probe-{name}.tmp"));
            let copy_and_rename = || {
                write_like(&path, &beside, &fs_err::read(staged)?)?;
                Ok(fs_err::rename(&beside, &path)?)
            };
            copy_and_rename().inspect_err(|_| drop(std::fs::remove_file(&beside)))
        }
        renamed => Ok(renamed?),
    }
}

/// Moves a file or a folder, also to another file system. Folders merge, and a file whose name is
/// taken gets a [`vacant`] one.
pub fn relocate(from: &Path, to: &Path) -> Result<()> {
    fs_err::create_dir_all(to.with_file_name(""))?;
    if !is_folder(from) {
        return relocate_file(from, &vacant(to));
    }
    if !to.exists() && fs_err::rename(from, to).is_ok() {
        return Ok(());
    }
    fs_err::create_dir_all(to)?;
    for path in entries(from) {
        relocate(&path, &to.join(path.file_name().unwrap_or_default()))?;
    }
    Ok(fs_err::remove_dir(from)?)
}

fn relocate_file(from: &Path, to: &Path) -> Result<()> {
    match fs_err::rename(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            // The original is deleted only once the copy is whole.
            let partial = to.with_file_name(".partial");
            fs_err::copy(from, &partial).inspect_err(|_| drop(fs_err::remove_file(&partial)))?;
            fs_err::rename(&partial, to)?;
            Ok(fs_err::remove_file(from)?)
        }
        renamed => Ok(renamed?),
    }
}

/// An executable script that is written out, but not yet in its place.
pub struct StagedScript {
    file: tempfile::NamedTempFile,
    path: PathBuf,
}

impl StagedScript {
    /// With `keep_mode`, the script takes the mode of the file that it will replace.
    pub fn write(path: &Path, script: &str, keep_mode: bool) -> Result<Self> {
        let dir = path.with_file_name("");
        fs_err::create_dir_all(&dir)?;
        let mut file = tempfile::NamedTempFile::new_in(dir)?;
        file.write_all(script.as_bytes())?;
        #[cfg(unix)]
        file.as_file().set_permissions(if keep_mode {
            path.metadata()?.permissions()
        } else {
            std::os::unix::fs::PermissionsExt::from_mode(0o755)
        })?;
        #[cfg(not(unix))]
        let _ = keep_mode;
        Ok(Self {
            file,
            path: path.to_path_buf(),
        })
    }

    pub fn put_in_place(self) -> Result<()> {
        self.file.persist(&self.path)?;
        Ok(())
    }
}
