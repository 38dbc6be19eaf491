//! Changes the user's files. One command edits at a time, each file is replaced whole, and the next
//! command finishes a plan that was interrupted.

pub mod journal;
mod lock;
pub mod locked;
mod pending;

use std::path::Path;

use anyhow::Result;

pub use self::lock::LOCK;
use self::lock::Lock;
pub use self::pending::PENDING;
use self::pending::Pending;
use crate::exit::problem;
use crate::host::console::Console;
use crate::host::files;
use crate::host::workspace::Workspace;
use crate::source::edit::Change;

/// The right to change a workspace's files. Take it before reading what a plan is made from.
///
/// Dropping it removes the state folder, if nothing else is kept there.
pub struct Editor {
    workspace: Workspace,
    _lock: Lock,
}

impl Editor {
    /// Locks out other copies of this program, and finishes what an interrupted one began.
    pub fn open(workspace: &Workspace, console: &Console) -> Result<Self> {
        let editor = Self {
            workspace: workspace.clone(),
            _lock: Lock::take(workspace)?,
        };
        if let Some(pending) = Pending::left_in(workspace)? {
            match pending.first_conflict()? {
                None => {
                    pending.commit()?;
                    console.status("Recovered", "the edits of an interrupted command");
                }
                Some(path) => {
                    pending.discard()?;
                    console.warn(format_args!(
                        "an earlier command was interrupted, and `{}` has changed since: \
                         its remaining edits were dropped",
                        workspace.relative(&path)
                    ));
                }
            }
        }
        if let Some(change) = locked::mend_lockfile(workspace)? {
            editor.apply(&[change])?;
        }
        Ok(editor)
    }

    /// Makes the changes, in order. Nothing is changed unless every file is writable, is still as
    /// the plan found it, and has room on the disk for its new text.
    pub fn apply(&self, plan: &[Change]) -> Result<()> {
        if plan.is_empty() {
            return Ok(());
        }
        for change in plan {
            self.confirm(change)?;
        }
        Pending::stage(&self.workspace, plan)?.commit()
    }

    fn confirm(&self, change: &Change) -> Result<()> {
        let on_disk = files::read_if_present(&change.path)?;
        let expected = change.before.as_ref().map(String::as_bytes);
        if on_disk.as_deref() != expected {
            return Err(changed_meanwhile(&self.workspace.relative(&change.path)));
        }
        refuse_read_only(&self.workspace, &change.path)
    }
}

/// For commands that only read the source: finishes an interrupted `add` or `strip`, if there is
/// one.
pub fn finish_interrupted(workspace: &Workspace, console: &Console) -> Result<()> {
    if Pending::folder(workspace).exists() {
        Editor::open(workspace, console)?;
    }
    Ok(())
}

/// A rename would replace a read-only file without complaint, so this asks first.
pub fn refuse_read_only(workspace: &Workspace, path: &Path) -> Result<()> {
    let refuse = |path: &Path| match path.metadata() {
        Ok(found) if found.permissions().readonly() => Err(problem(
            format!("`{}` is read-only", workspace.relative(path)),
            "make it writable and try again",
        )),
        _ => Ok(()),
    };
    refuse(path)?;
    match path.parent() {
        // Windows marks folders read-only for other reasons.
        Some(folder) if cfg!(unix) => refuse(folder),
        _ => Ok(()),
    }
}

fn changed_meanwhile(shown: &str) -> anyhow::Error {
    problem(
        format!("`{shown}` changed while this command was running, and was left as it is"),
        "run the command again",
    )
}
