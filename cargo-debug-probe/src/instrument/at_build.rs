//! Inserts probes while cargo builds, so that no file of the user's changes.
//!
//! An [`Insertion`] is worked out before the command starts, and leaves a `crate_plan` for each
//! crate with probes. Cargo then starts this program for every compilation, and [`compile()`] points
//! the compiler at a `mirror` of that crate's source, in which the files have their probes.

mod compile;
mod crate_plan;
mod mirror;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use cargo_metadata::{Metadata, Package};
use rayon::prelude::*;

pub use self::compile::compile;
use self::crate_plan::{PlannedCrate, Planner};
use super::draft::Draft;
use super::part::Place;
use super::select::dependency::Finder;
pub use super::select::dependency::MayLock;
use super::settle::Settled;
use super::{BuildTree, Outcome, ProbePlan, select, spelling, watch, wire};
use crate::builds::prebuilt::Sight;
use crate::builds::wrapper::Wrapper;
use crate::builds::{Needs, Project};
use crate::exit::problem;
use crate::host::cargo::modules;
use crate::host::console::Console;
use crate::host::workspace::Workspace;
use crate::source::sites::Site;

/// The probes of a plan, before any has been compiled.
pub struct Insertion {
    pub outcome: Outcome,
    pub sites: Vec<Site>,
    /// The text of each selected file as it is now, by the path that its sites have.
    pub sources: BTreeMap<String, String>,
    sight: Sight,
    crates: Vec<PlannedCrate>,
}

impl Insertion {
    /// `metadata` lists the tree's members. The console gets the warnings.
    pub fn plan(
        plan: &ProbePlan,
        tree: &BuildTree,
        metadata: &Metadata,
        may_lock: MayLock,
        console: &Console,
    ) -> Result<Self> {
        wire::refuse_namesake(metadata)?;
        let mut files = modules::walk(&metadata.packages)?;
        let finder = Finder {
            tree,
            members: metadata,
            files: &files,
            may_lock,
            console,
        };
        let in_dependencies = finder.among(&plan.selectors)?;
        let selected = in_dependencies.iter().flat_map(|it| &it.packages);
        let mut packages: Vec<Package> = selected.cloned().collect();
        packages.sort_by(|a, b| a.id.cmp(&b.id));
        packages.dedup_by(|a, b| a.id == b.id);
        files.extend(modules::walk(&packages)?);
        packages.extend_from_slice(&metadata.packages);

        let selection = select::functions(plan, tree, metadata, &files, &in_dependencies)?;
        for warning in &selection.warnings {
            console.warn(warning);
        }
        let spellings = spelling::of_each(&packages, &files);
        let (draft, watches) = plan.draft(&files, &spellings, &selection.functions, tree)?;
        let sight = if plan.is_shallow {
            Sight::Shallow
        } else {
            Sight::Deep
        };
        let planner = Planner {
            draft: &draft,
            spellings: &spellings,
            detail: plan.detail,
            sight,
            is_throwaway: plan.is_throwaway,
            watches: &watches,
            workspace: tree.workspace,
        };
        let selected_files: BTreeSet<_> = selection.functions.iter().map(|it| it.id.file).collect();
        let source = |index: usize| {
            let file = &files[index];
            (tree.workspace.relative(&file.path), file.text.clone())
        };
        let unchecked = Settled::unchecked(draft.strongest().len());
        Ok(Self {
            outcome: Outcome::new(&selection.functions, &draft, &unchecked, tree.workspace),
            sites: sites(&draft, tree.workspace)?,
            sources: selected_files.into_iter().map(source).collect(),
            sight,
            crates: planner.crates(&packages),
        })
    }

    /// It is an error if every selected function was left out.
    pub fn require_probes(&self) -> Result<()> {
        match self.outcome.left_out.first() {
            Some(left) if !self.outcome.has_probes() => Err(problem(
                format!(
                    "every selected function is left out, such as `{}`: {}",
                    left.function, left.reason
                ),
                "select other functions; `--dry-run` lists those that are left out",
            )),
            _ => Ok(()),
        }
    }

    /// A wrapper that inserts these probes.
    ///
    /// The runtime is built now, where the user can see it and hear of a failure. A command that
    /// names a toolchain needs it for another compiler, so that is left to the wrapper.
    pub fn install(&self, project: &Project, needs: Needs) -> Result<Wrapper> {
        let mut wrapper = project.wrapper()?;
        wrapper.sight = match needs.names_toolchain {
            true => self.sight,
            false => project.prebuild_runtime(self.sight)?,
        };
        wrapper.warn_if_links_fail(project.console);
        for planned in &self.crates {
            let sources = planned.sources.clone();
            wrapper.add_plan(&planned.root, &planned.package, &planned.plan, sources)?;
        }
        Ok(wrapper)
    }
}

fn sites(draft: &Draft, workspace: &Workspace) -> Result<Vec<Site>> {
    let sites = draft.probes.par_iter().map(|probe| {
        let file = probe.id.file(draft.files);
        let depth = probe.slot.forms[0].depth;
        let function = probe.id.function(draft.files);
        Site::of_function(&workspace.relative(&file.path), file, function, depth)
    });
    let mut sites: Vec<_> = modules::parsers()?.install(|| sites.collect());
    for part in &draft.parts {
        if let Place::Watch(_) = part.place {
            let path = workspace.relative(&draft.files[part.file].path);
            sites.push(Site::of_event(&path, watch::EVENT, part.line..=part.line));
        }
    }
    Ok(sites)
}
