//! Writes the file that `show -o` names.

use std::io::{IsTerminal, Read};
use std::path::Path;

use anyhow::Result;

use crate::exit::problem;
use crate::host::files;
use crate::source::edit::Change;
use crate::trace::read::{self, Input, Pick};

/// How much of a file is read to tell whether it is a log.
const SNIFFED: u64 = 64 << 10;

pub fn stdout_is_terminal() -> bool {
    std::io::stdout().is_terminal()
}

/// What `-o` names is never a log.
pub fn refuse_log(path: &Path) -> Result<()> {
    if path.is_file() && is_log(path) {
        return Err(problem(
            format!("`{}` is a log, which `-o` would replace", path.display()),
            "name another file",
        ));
    }
    Ok(())
}

/// What [`write()`] would do.
pub fn change(path: &Path, text: String) -> Result<Change> {
    Ok(Change {
        path: std::path::absolute(path)?,
        before: path.is_file().then(|| files::read_text(path)).transpose()?,
        after: Some(text),
    })
}

/// Like the log that it is made from, the file is for its owner's eyes only.
pub fn write(path: &Path, text: &str) -> Result<()> {
    // A rename would put a plain file in place of a link, a pipe or a device.
    match path.symlink_metadata() {
        Ok(existing) if !existing.is_file() => files::write(path, text.as_bytes()),
        _ => files::write_private(path, text.as_bytes()),
    }
}

fn is_log(path: &Path) -> bool {
    let open = || {
        Ok(vec![Input {
            name: String::new(),
            bytes: Box::new(fs_err::File::open(path)?.take(SNIFFED)),
        }])
    };
    read::fold(open, Pick::All, || (), |(), _| ())
        .is_ok_and(|((), reading)| !reading.processes.is_empty())
}
