//! Symlinks and permissions, which differ from one system to another.

use std::fs::Metadata;
use std::path::Path;

use anyhow::{Context, Result};

/// Creates a symlink at `path` that leads to `target`.
pub fn link(target: &Path, path: &Path) -> Result<()> {
    #[cfg(unix)]
    fs_err::os::unix::fs::symlink(target, path)?;
    #[cfg(windows)]
    if path.with_file_name("").join(target).is_dir() {
        fs_err::os::windows::fs::symlink_dir(target, path)?;
    } else {
        fs_err::os::windows::fs::symlink_file(target, path)?;
    }
    Ok(())
}

/// Creates a folder for its owner alone. It is an error if the name is taken.
pub fn create_own_folder(path: &Path) -> Result<()> {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .create(path)
        .with_context(|| format!("cannot create `{}`", path.display()))
}

/// Whether a file's owner may run it. Only Unix records that.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn is_executable(file: &Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(file) & 0o100 != 0;
    #[cfg(not(unix))]
    return false;
}

#[cfg_attr(not(unix), expect(unused_variables))]
pub fn make_executable(path: &Path) -> Result<()> {
    #[cfg(unix)]
    fs_err::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(())
}

pub fn may_read(path: &Path) -> bool {
    #[cfg(unix)]
    return rustix::fs::access(path, rustix::fs::Access::READ_OK).is_ok();
    #[cfg(not(unix))]
    return path.metadata().is_ok();
}

/// Whether this user could create a folder here, with any that are missing above it.
pub fn may_create(folder: &Path) -> bool {
    let Some(parent) = folder.ancestors().find(|parent| parent.exists()) else {
        return false;
    };
    #[cfg(unix)]
    return parent.is_dir() && rustix::fs::access(parent, rustix::fs::Access::WRITE_OK).is_ok();
    #[cfg(not(unix))]
    return parent.is_dir();
}
