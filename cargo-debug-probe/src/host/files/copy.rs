//! Copies files with their times, by which cargo tells what is up to date.

use std::fs::File;
use std::path::Path;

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
    // Windows sets a time only through a handle that may write, which a read-only file refuses.
    let copy = File::options().write(true).open(to);
    Ok(copy
        .or_else(|_| File::open(to))?
        .set_modified(found.modified()?)?)
}
