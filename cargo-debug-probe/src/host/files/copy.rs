//! Copies files with their times, by which cargo tells what is up to date.

use std::fs::File;
use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;

use super::{create_folder, delete, entries, platform};

/// Copies a file or a folder, in place of what is there. A file that `may_share` accepts gets a
/// second name instead where the file system allows, so nothing may ever write into it.
pub fn keeping_times(from: &Path, to: &Path, may_share: &dyn Fn(&Path) -> bool) -> Result<()> {
    let found = fs_err::symlink_metadata(from)?;
    delete(to)?;
    if found.is_symlink() {
        return platform::link(&fs_err::read_link(from)?, to);
    }
    if found.is_dir() {
        create_folder(to)?;
        for entry in entries(from) {
            let name = entry.file_name().unwrap_or_default();
            keeping_times(&entry, &to.join(name), may_share)?;
        }
        return Ok(());
    }
    let is_special = !found.is_file();
    if is_special || (may_share(from) && fs_err::hard_link(from, to).is_ok()) {
        return Ok(());
    }
    fs_err::copy(from, to)?;
    set_time(to, found.modified()?)
}

/// Gives each file below `new` the time of the one in its place below `old`, if they are equal.
pub fn times_of_equal_files(old: &Path, new: &Path) -> Result<()> {
    let (Ok(old_kind), Ok(new_kind)) = (old.symlink_metadata(), new.symlink_metadata()) else {
        return Ok(());
    };
    if old_kind.is_dir() && new_kind.is_dir() {
        for entry in entries(new) {
            times_of_equal_files(&old.join(entry.file_name().unwrap_or_default()), &entry)?;
        }
    } else if old_kind.is_file()
        && new_kind.is_file()
        && fs_err::read(old).ok() == Some(fs_err::read(new)?)
    {
        set_time(new, old_kind.modified()?)?;
    }
    Ok(())
}

fn set_time(path: &Path, time: SystemTime) -> Result<()> {
    // Windows sets a time only through a handle that may write, which a read-only file refuses.
    let file = File::options().write(true).open(path);
    Ok(file.or_else(|_| File::open(path))?.set_modified(time)?)
}
