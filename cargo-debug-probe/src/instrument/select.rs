//! Turns a plan into the functions that it means, and those among them that are left out.

mod backtrace;
mod changed;
pub mod dependency;
mod filter;
pub mod packages;
mod search;
mod selector;

use std::collections::BTreeSet;

use anyhow::Result;
use cargo_metadata::Metadata;

use self::dependency::InDependency;
use self::filter::Filter;
use self::packages::Packages;
use self::search::Search;
use self::selector::Selector;
use super::skip::SkipReason;
use super::{BuildTree, ProbePlan};
use crate::exit::problem;
use crate::source::outline::{Function, SourceFile};

/// A function, by its place in a list of files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FunctionId {
    pub file: usize,
    /// An index into that file's outline.
    pub function: usize,
}

impl FunctionId {
    pub fn file(self, files: &[SourceFile]) -> &SourceFile {
        &files[self.file]
    }

    pub fn function(self, files: &[SourceFile]) -> &Function {
        &self.file(files).outline.functions[self.function]
    }

    /// The name that its records will have.
    pub fn name(self, files: &[SourceFile]) -> String {
        self.file(files).name_of(self.function(files))
    }
}

pub struct Selection {
    /// Each function that the plan means, in source order.
    pub functions: Vec<Selected>,
    /// What the user should know, though it stops nothing.
    pub warnings: Vec<String>,
}

pub struct Selected {
    pub id: FunctionId,
    /// `None` for a function that is to get a probe.
    pub skip: Option<SkipReason>,
}

/// `files` are the sources of the tree, and of the dependencies that some selectors mean. It is an
/// error if any part of the plan selects nothing.
pub fn functions(
    plan: &ProbePlan,
    tree: &BuildTree,
    metadata: &Metadata,
    files: &[SourceFile],
    in_dependencies: &[InDependency],
) -> Result<Selection> {
    if !plan.selects_something() {
        return Err(problem(
            "nothing is selected",
            "name a file, a module, a type or a function; `cargo debug-probe add .` takes everything",
        ));
    }
    let packages = Packages::select(&plan.packages, metadata)?;
    let bases = tree.bases();
    let parse = |texts: &[String]| -> Result<Vec<Selector>> {
        let selectors = texts.iter();
        selectors
            .map(|text| Selector::parse(text, &bases, files))
            .collect()
    };
    let mut selectors = parse(&plan.selectors)?;
    let filter = Filter {
        skips: parse(&plan.skips)?,
        include: &plan.include,
    };
    // With no selector, `-p` or `--workspace` selects whole packages.
    if !plan.names_functions() {
        selectors.push(Selector::everything());
    }

    let search = Search {
        workspace: tree.workspace,
        files,
        packages: &packages,
        filter: &filter,
    };
    let mut ids = BTreeSet::new();
    for selector in &selectors {
        let text = selector.to_string();
        let Some(dependency) = in_dependencies.iter().find(|it| it.written == text) else {
            ids.extend(search.by_selector(selector)?);
            continue;
        };
        let search = Search {
            packages: &Packages::only(&dependency.packages),
            ..search
        };
        ids.extend(search.by_selector(&Selector::parse(&dependency.selector, &bases, files)?)?);
    }
    if let Some(since) = &plan.changed {
        ids.extend(search.changed(since)?);
    }
    if let Some(file) = &plan.backtrace {
        ids.extend(search.in_backtrace(file)?);
    }

    let judge = |&id: &FunctionId| Selected {
        id,
        skip: filter.objection(id.file(files), id.function(files)),
    };
    Ok(Selection {
        functions: ids.iter().map(judge).collect(),
        warnings: search.warnings(&selectors, &ids),
    })
}
