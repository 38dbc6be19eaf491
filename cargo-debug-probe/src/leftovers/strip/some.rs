//! `strip SELECTOR`: takes out some probes, and leaves the rest of the hunt as it is.

use std::path::Path;

use anyhow::Result;

use super::{StripOptions, Stripped};
use crate::archive::Archive;
use crate::edits::Editor;
use crate::host::workspace::Workspace;
use crate::leftovers::plan::StripPlan;
use crate::leftovers::scan;
use crate::leftovers::survey::Survey;
use crate::source::find::Probe;

/// Gives those of a file's probes that are to go.
pub type Choice<'a> = &'a dyn Fn(&Path, &[Probe]) -> Result<Vec<Probe>>;

/// A dry run has no editor.
pub fn strip(
    workspace: &Workspace,
    editor: Option<&Editor>,
    choose: Choice<'_>,
    options: &StripOptions,
) -> Result<Stripped> {
    let mut survey = Survey {
        sources: scan::work_tree(workspace, false)?.sources,
        ..Survey::default()
    };
    for source in &mut survey.sources {
        source.found.probes = choose(&source.path, &source.found.probes)?;
    }
    survey
        .sources
        .retain(|source| !source.found.probes.is_empty());
    let plan = StripPlan::new(&survey, options.force, workspace)?;
    let changes = plan.code_changes();
    if let Some(editor) = editor {
        if !plan.by_hand.is_empty() {
            // The `strip` that ends the hunt goes on with this archive.
            Archive::open(workspace)?.keep_probes(&plan.undo_by_hand(workspace))?;
        }
        editor.apply(&changes)?;
    }
    let mut outcome = Stripped {
        dry_run: options.dry_run,
        is_partial: true,
        ..Stripped::default()
    };
    outcome.add(workspace, &survey, &plan, &changes);
    Ok(outcome)
}
