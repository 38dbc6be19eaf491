//! Writes the file that `show -o` names.

use std::io::{IsTerminal, Read};
use std::path::Path;

use anyhow::Result;

use crate::exit::problem;
use crate::host::console::Console;
use crate::host::workspace::Workspace;
use crate::host::{apply, files};
use crate::source::edit::Change;
use crate::trace::read::{self, Input, Pick};

/// How much of a file is read to tell whether it is a log.
const SNIFFED: u64 = 64 << 10;

pub fn stdout_is_terminal() -> bool {
    std::io::stdout().is_terminal()
}

/// Like the log that it is made from, the file is for its owner's eyes only. It never replaces a
/// log.
pub fn write(
    path: &Path,
    text: String,
    dry_run: bool,
    workspace: &Workspace,
    console: &Console,
) -> Result<()> {
    if path.is_file() && is_log(path) {
        return Err(problem(
            format!("`{}` is a log, which `-o` would replace", path.display()),
            "name another file",
        ));
    }
    if dry_run {
        let before = path.is_file().then(|| files::read_text(path)).transpose()?;
        apply::preview(
            workspace,
            console,
            &[Change {
                path: std::path::absolute(path)?,
                before,
                after: Some(text),
            }],
        );
        return Ok(());
    }
    // A rename would put a plain file in place of a link, a pipe or a device.
    match path.symlink_metadata() {
        Ok(existing) if !existing.is_file() => fs_err::write(path, text)?,
        _ => files::write_private(path, text.as_bytes())?,
    }
    console.status("Wrote", path.display());
    Ok(())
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
