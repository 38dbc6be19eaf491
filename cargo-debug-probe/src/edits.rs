//! Changes the user's files: one command at a time, each file whole, and an interrupted plan
//! finished later.

pub mod journal;
mod lock;
pub mod locked;
mod pending;

use std::path::Path;

use anyhow::Result;

use self::lock::Lock;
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
                        "an earlier command was interrupted, and `{}` has changed since: its remaining edits were dropped",
                        workspace.relative(&path)
                    ));
                }
            }
        }
        editor.apply(locked::mend_lockfile(workspace)?.as_slice())?;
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
        let shown = self.workspace.relative(&change.path);
        if files::read_if_present(&change.path)?.as_deref()
            != change.before.as_ref().map(String::as_bytes)
        {
            return Err(changed_meanwhile(&shown));
        }
        refuse_read_only(&self.workspace, &change.path)
    }
}

/// For commands that only read the source: finishes an interrupted `add` or `strip`, if there is
/// one.
pub fn finish_interrupted(workspace: &Workspace, console: &Console) -> Result<()> {
    if Pending::folder(workspace).exists() {
        Editor::open(workspace, console).map(drop)
    } else {
        Ok(())
    }
}

/// A rename would replace a read-only file without complaint, so this asks first.
pub fn refuse_read_only(workspace: &Workspace, path: &Path) -> Result<()> {
    let locked = |path: &&Path| {
        path.metadata()
            .is_ok_and(|found| found.permissions().readonly())
    };
    // Windows marks folders read-only for other reasons.
    let folder = path.parent().filter(|_| cfg!(unix));
    match Some(path).into_iter().chain(folder).find(locked) {
        Some(path) => Err(problem(
            format!("`{}` is read-only", workspace.relative(path)),
            "make it writable and try again",
        )),
        None => Ok(()),
    }
}

fn changed_meanwhile(shown: &str) -> anyhow::Error {
    problem(
        format!("`{shown}` changed while this command was running, and was left as it is"),
        "run the command again",
    )
}
