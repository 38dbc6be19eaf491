//! Finds the dependencies that a failure leads into.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::Path;

use cargo_metadata::{Metadata, Package};
use regex::Regex;

use super::trail::LooseEnd;
use crate::failure::Failure;
use crate::host::cargo::{Breadth, Cargo, ProjectFlags, modules};
use crate::host::files;
use crate::host::workspace::Workspace;
use crate::instrument::ProbePlan;
use crate::logs::sources::path_and_line;

/// Answers with selectors. Cargo is slow to list the dependencies, so it is asked only at need.
pub struct Dependencies<'a> {
    workspace: &'a Workspace,
    flags: &'a ProjectFlags,
    listed: OnceCell<Option<Metadata>>,
}

impl<'a> Dependencies<'a> {
    /// Where the user has `chosen` the probes, it finds none.
    pub fn new(
        workspace: &'a Workspace,
        flags: &'a ProjectFlags,
        chosen: Option<&ProbePlan>,
    ) -> Self {
        Self {
            workspace,
            flags,
            listed: chosen.map_or_else(OnceCell::new, |_| None.into()),
        }
    }

    /// The one in whose source a panic began.
    pub fn holding(&self, failure: &Failure) -> Option<String> {
        let path = Path::new(path_and_line(failure.at.as_ref()?)?.0);
        let path = modules::real_path(Some(path).filter(|path| path.is_absolute())?)?;
        let holds_it = |package: &&Package| {
            let folder = modules::real_path(package.manifest_path.with_file_name("").as_ref());
            folder.is_some_and(|folder| path.starts_with(folder))
        };
        let all = self.all()?;
        let holders = all.packages.iter().filter(holds_it);
        let innermost = holders.max_by_key(|package| package.manifest_path.as_str().len())?;
        (!all.workspace_members.contains(&innermost.id)).then(|| selector(innermost))
    }

    /// Those that these calls may have gone to.
    pub fn behind(&self, ends: &[LooseEnd]) -> BTreeSet<String> {
        let called = |end| Some(called_at(end, self.workspace, self.all()?));
        ends.iter()
            .filter_map(called)
            .flatten()
            .map(selector)
            .collect()
    }

    /// `None` where the user has chosen the probes, or cargo cannot list the dependencies.
    fn all(&self) -> Option<&Metadata> {
        let cargo = Cargo::new(self.workspace, self.flags);
        let list = || cargo.dependencies(Breadth::Usual, false).ok();
        self.listed.get_or_init(list).as_ref()
    }
}

fn selector(dependency: &Package) -> String {
    format!("::{}", dependency.name)
}

/// The packages that a call with no probe may have gone to.
///
/// No type is known here, so it goes by names. The calling file must name the package. Then either
/// the package has a public function of the call's name, or the call's line names something of the
/// package, as `text.parse::<ByteSize>()` does.
fn called_at<'a>(end: &LooseEnd, workspace: &Workspace, all: &'a Metadata) -> Vec<&'a Package> {
    let Some((path, line)) = path_and_line(&end.at) else {
        return Vec::new();
    };
    let text = files::read_text(&workspace.root.join(path)).unwrap_or_default();
    let line = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
    let is_foreign = |package: &&Package| !all.workspace_members.contains(&package.id);
    let is_called = |package: &&Package| {
        let names = names_from(package, all, &text);
        let is_on_line = words(line).any(|word| names.iter().any(|name| name == word));
        !names.is_empty() && (is_on_line || has_public_function(package, &end.name))
    };
    all.packages
        .iter()
        .filter(is_foreign)
        .filter(is_called)
        .collect()
}

/// What a file calls a package, and what it imports from it. Empty if it does not name it.
fn names_from(package: &Package, all: &Metadata, text: &str) -> Vec<String> {
    let nodes = all.resolve.iter().flat_map(|resolve| &resolve.nodes);
    let uses = nodes
        .flat_map(|node| &node.deps)
        .filter(|it| it.pkg == package.id);
    let mut names = Vec::new();
    for name in uses.map(|it| &it.name) {
        if !names.contains(name) && text.contains(&format!("{name}::")) {
            let import = Regex::new(&format!(r"\buse (?:::)?{}::([^;]+);", regex::escape(name)));
            let import = import.expect("the name is escaped");
            let lists = import.captures_iter(text).map(|it| it.extract::<1>().1[0]);
            names.extend(
                lists
                    .flat_map(words)
                    .filter(|it| !["self", "as"].contains(it))
                    .map(String::from),
            );
            names.push(name.clone());
        }
    }
    names
}

fn has_public_function(package: &Package, name: &str) -> bool {
    let public = Regex::new(&format!(r"\bpub (?:\w+ )*fn {}\b", regex::escape(name)));
    let public = public.expect("the name is escaped");
    let mut library = package.clone();
    library
        .targets
        .retain(|target| target.is_lib() || target.is_rlib());
    let files = modules::walk(&[library]).unwrap_or_default();
    files.iter().any(|file| public.is_match(&file.text))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    parts.filter(|word| !word.is_empty())
}
