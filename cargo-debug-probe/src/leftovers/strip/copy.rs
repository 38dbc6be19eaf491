//! Strips a scratch copy of a workspace, which needs no lock and no archive.

use std::path::Path;

use anyhow::Result;

use crate::host::files;
use crate::host::workspace::Workspace;
use crate::leftovers::plan::StripPlan;
use crate::leftovers::scan;
use crate::source::edit::Change;

/// Removes every probe that can go, whatever its arguments do. Nothing outside `root` is written.
pub fn strip_copy(root: &Path) -> Result<()> {
    let top = Workspace {
        root: dunce::canonicalize(root)?,
    };
    for workspace in scan::workspaces(&top)? {
        let survey = scan::code_within(&workspace, &top.root)?;
        let plan = StripPlan::new(&survey, true, &top)?;
        for Change { path, after, .. } in plan.work_tree_changes(&workspace)? {
            match after {
                _ if !files::lies_within(&path, &top.root) => {}
                Some(text) => files::write(&path, text.as_bytes())?,
                None => files::delete(&path)?,
            }
        }
    }
    Ok(())
}
