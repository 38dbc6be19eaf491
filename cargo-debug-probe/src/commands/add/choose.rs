//! Turns `add`'s selectors and flags into a set of functions.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::Args;
use crate::exit::problem;
use crate::host::cargo::modules;
use crate::host::console::Console;
use crate::host::files::pasted;
use crate::host::git::earlier;
use crate::host::workspace::{Workspace, here};
use crate::instrument::draft::LeftOut;
use crate::instrument::select::{self, Filter, Id, Packages, Selector, backtrace, changed};
use crate::leftovers::scan;
use crate::source::outline::SourceFile;

/// The functions to probe, and those that were selected but are left out.
pub fn functions(
    args: &Args,
    files: &[SourceFile],
    packages: &Packages,
    workspace: &Workspace,
    console: &Console,
) -> Result<(BTreeSet<Id>, Vec<LeftOut>)> {
    let bases = [here()?, workspace.root.clone()];
    let parse = |texts: &[String]| -> Result<Vec<_>> {
        texts
            .iter()
            .map(|text| Selector::parse(text, &bases, files, modules::real_path))
            .collect()
    };
    let mut selectors = parse(&args.selectors)?;
    let filter = Filter {
        skips: parse(&args.skip)?,
        include: &args.include,
    };
    if selectors.is_empty() && args.changed.is_none() && args.from_backtrace.is_none() {
        if args.packages.package.is_empty() && !args.packages.workspace {
            let help = "name a file, a module, a type or a function, as in `cargo debug-probe add src/db.rs`; `.` takes everything";
            return Err(problem("nothing is selected", help));
        }
        selectors = parse(&["*".to_owned()])?;
    }

    let mut chosen = BTreeSet::new();
    for selector in &selectors {
        chosen.extend(select::resolve(
            selector,
            &filter,
            files,
            packages,
            &workspace.root,
        )?);
    }
    if let Some(revision) = &args.changed {
        chosen.extend(changed_since(
            revision.as_deref(),
            files,
            &filter,
            packages,
            &workspace.root,
        )?);
    }
    if let Some(file) = &args.from_backtrace {
        chosen.extend(in_backtrace(file, files, packages, &workspace.root)?);
    }
    for file in files
        .iter()
        .filter(|file| filter.is_blocked_by(file) && !selectors.iter().all(Selector::names_files))
    {
        console.warn(format_args!(
            "{}; it was not searched",
            select::unreadable(file, &workspace.root)
        ));
    }
    for skip in filter
        .skips
        .iter()
        .filter(|skip| !chosen.iter().any(|id| skip.matches(id.in_files(files))))
    {
        console.warn(format_args!(
            "`--skip {skip}` matches none of the selected functions"
        ));
    }

    let reach = scan::reach::sources(workspace)?;
    let mut left_out = Vec::new();
    chosen.retain(|&id| {
        let (file, function) = id.in_files(files);

        let why = filter.objection(file, function).or(match reach.get(&file.path) {
            Some(false) => None,
            Some(true) => Some("`allow` names its file, so `strip` would leave the probe"),
            None => {
                Some("`strip` does not search its file: not `.rs`, or vendored, generated or outside the workspace")
            }
        });
        left_out.extend(why.map(|why| (id, why)));
        why.is_none()
    });
    Ok((chosen, left_out))
}

fn changed_since(
    revision: Option<&str>,
    files: &[SourceFile],
    filter: &Filter,
    packages: &Packages,
    root: &Path,
) -> Result<Vec<Id>> {
    let earlier = earlier::earlier_texts(root, revision)?;
    let mut ids = Vec::new();
    for (index, file) in files
        .iter()
        .enumerate()
        .filter(|(_, file)| select::is_in(file, &packages.allowed))
    {
        let Some(earlier) = earlier.get(&file.path) else {
            continue;
        };
        if filter.is_blocked_by(file) {
            return Err(select::unreadable(file, root));
        }
        ids.extend(
            changed::functions(file, earlier)
                .into_iter()
                .map(|function| Id {
                    file: index,
                    function,
                }),
        );
    }
    if ids.is_empty() {
        return Err(problem(
            format!(
                "no function has changed since `{}`",
                revision.unwrap_or("HEAD")
            ),
            "name an earlier commit or a branch, as in `--changed HEAD~1` or `--changed main`",
        ));
    }
    Ok(ids)
}

fn in_backtrace(
    file: &Path,
    files: &[SourceFile],
    packages: &Packages,
    root: &Path,
) -> Result<BTreeSet<Id>> {
    let ids = backtrace::functions(&pasted::read(file)?, files, &packages.allowed, root);
    if ids.is_empty() {
        return Err(problem(
            format!("`{}` names no function of this workspace", file.display()),
            "reproduce the panic with `RUST_BACKTRACE=1`, and save all that it prints",
        ));
    }
    Ok(ids)
}
