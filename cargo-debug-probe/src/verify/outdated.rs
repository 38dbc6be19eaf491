//! Notices a run that is about other code than the source holds now.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::SystemTime;

use crate::builds::dep_info;
use crate::fingerprint;
use crate::host::files::{self, modified};
use crate::host::workspace::Workspace;
use crate::logs::Log;
use crate::source::sites::Site;
use crate::trace::read::{Process, Reading};

/// Says that a program of the run had not been built again since one of its files with probes was
/// edited, if that is so. A probe may then be silent because the program lacks it.
pub fn program(workspace: &Workspace, sites: &[Site], reading: &Reading) -> Option<String> {
    let probed: BTreeSet<_> = sites.iter().map(|site| site.path.as_str()).collect();
    let newer_source = |process: &Process| {
        let program = Path::new(process.exe.as_ref()?);
        let unbuilt = modified(program)?..SystemTime::from(process.first.to_utc());
        let mut edited = probed.iter().filter(|path| {
            modified(&workspace.root.join(path))
                .is_some_and(|time| time != unbuilt.start && unbuilt.contains(&time))
        });
        // Cargo lists a program's sources beside it.
        let sources = files::read_text(&program.with_extension("d")).ok()?;
        let path = edited.find(|path| is_listed(&sources, path, workspace))?;
        Some(format!(
            "{} was built before `{path}` was edited",
            process.label()
        ))
    };
    let mut programs = BTreeSet::new();
    let processes = reading.processes.iter();
    processes
        .filter(|process| programs.insert(&process.exe))
        .find_map(newer_source)
}

/// The list is in the syntax of make. Its paths are absolute, or start at the workspace root.
fn is_listed(sources: &str, path: &str, workspace: &Workspace) -> bool {
    let mut listed = dep_info::listed(sources).into_iter();
    listed.any(|it| workspace.root.join(it) == workspace.root.join(path))
}

/// Whether more than probes, comments and layout has changed since a run of this hunt.
pub fn is_edited_since(workspace: &Workspace, log: &Log) -> bool {
    let hunt = workspace.state_dir();
    let then = log.stored.as_ref().filter(|it| it.dir.starts_with(&hunt));
    let Some(then) = then.and_then(|stored| stored.run.setting.sources.as_ref()) else {
        return false;
    };
    fingerprint::take(workspace, &hunt).is_ok_and(|now| now.id() != *then)
}
