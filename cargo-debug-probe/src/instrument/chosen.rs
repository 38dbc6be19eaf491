//! The probes that some selectors mean, for `strip SELECTOR`.

use std::path::Path;

use anyhow::Result;

use super::select::{self, FunctionId};
use super::{BuildTree, Include, ProbePlan, inventory};
use crate::exit::problem;
use crate::host::cargo::{ProjectFlags, modules};
use crate::host::workspace::Workspace;
use crate::source::find::{Probe, ProbeKind};
use crate::source::outline::SourceFile;
use crate::text::glob::Glob;

pub struct Chosen {
    files: Vec<SourceFile>,
    functions: Vec<FunctionId>,
    /// The selectors that match the name of some probe, which need not be a function's.
    names: Vec<Glob>,
}

impl Chosen {
    /// A selector is any of `add`, or a glob over the names of events.
    pub fn find(selectors: &[String], workspace: &Workspace, flags: &ProjectFlags) -> Result<Self> {
        let tree = BuildTree::work_tree(workspace, flags)?;
        let metadata = tree.cargo.metadata()?;
        let sites = inventory::in_source(workspace, flags)?;
        let mut chosen = Self {
            files: modules::walk(&metadata.packages)?,
            functions: Vec::new(),
            names: Vec::new(),
        };
        for selector in selectors {
            let glob = Glob::new(selector);
            let is_a_name = sites.iter().any(|site| glob.matches(site.name()));
            chosen.names.extend(is_a_name.then_some(glob));
            let mut plan = ProbePlan {
                selectors: vec![selector.clone()],
                include: vec![Include::Tests, Include::Fmt],
                ..ProbePlan::default()
            };
            plan.packages.workspace = true;
            match select::functions(&plan, &tree, &metadata, &chosen.files, &[]) {
                Ok(found) => chosen
                    .functions
                    .extend(found.functions.iter().map(|it| it.id)),
                Err(_) if is_a_name => {}
                Err(error) => return Err(error),
            }
        }
        Ok(chosen)
    }

    /// Those among one file's probes. The probe on an `impl`, a trait or a module can only go for
    /// all of its functions.
    pub fn among(&self, path: &Path, probes: &[Probe]) -> Result<Vec<Probe>> {
        let real = modules::real_path(path);
        let file = self
            .files
            .iter()
            .position(|it| Some(&it.path) == real.as_ref());
        let functions = file.map_or(&[][..], |file| &self.files[file].outline.functions);
        let is_selected = |function| {
            file.is_some_and(|file| self.functions.contains(&FunctionId { file, function }))
        };
        let mut chosen = Vec::new();
        for probe in probes.iter().filter(|probe| probe.kind.records()) {
            let at = probe.range.start;
            let mut selections = Vec::new();
            for (index, function) in functions.iter().enumerate() {
                let attribute = function
                    .own_probe(probes)
                    .or(function.inherited_probe(probes));
                let is_its = match probe.kind {
                    ProbeKind::Attribute => attribute.is_some_and(|it| it.range.start == at),
                    _ => function.body.contains(&at) && is_selected(index),
                };
                selections.extend(is_its.then(|| is_selected(index)));
            }
            let name = probe.name.as_deref();
            let is_named = name.is_some_and(|name| self.names.iter().any(|it| it.matches(name)));
            if selections.contains(&true) && selections.contains(&false) && !is_named {
                let at = format!("{}:{}", path.display(), probe.line);
                return Err(problem(
                    format!("the probe at {at} covers other functions too"),
                    "select them all, or move the attribute to those that should keep it",
                ));
            }
            if is_named || selections.contains(&true) {
                chosen.push(probe.clone());
            }
        }
        // A `probe!` may rely on the import that its function's attribute brings.
        let attributes = chosen.iter().filter(|it| it.kind == ProbeKind::Attribute);
        let reaches: Vec<_> = attributes.map(|it| it.reach.clone()).collect();
        let is_inside = |probe: &Probe| reaches.iter().any(|it| it.contains(&probe.range.start));
        let goes = |probe: &&Probe| {
            chosen.iter().any(|it| it.range == probe.range)
                || (probe.kind == ProbeKind::Macro && is_inside(probe))
        };
        Ok(probes.iter().filter(goes).cloned().collect())
    }
}
