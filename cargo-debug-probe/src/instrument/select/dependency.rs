//! Finds the selectors that mean code in a dependency.
//!
//! The workspace's own code comes first: `log` is the user's module if they have one of that name.
//! `::log` is always the dependency.

use anyhow::Result;
use cargo_metadata::{Metadata, Package, Target};

use super::selector::Selector;
use crate::host::cargo::modules::real_path;
use crate::host::cargo::{Breadth, config};
use crate::host::console::Console;
use crate::instrument::BuildTree;
use crate::source::lockfile::Graph;
use crate::source::name::{self, SEPARATOR};
use crate::source::outline::SourceFile;

/// Whether cargo may write the first `Cargo.lock`, as any build would.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MayLock {
    Yes,
    No,
}

/// One such selector.
pub struct InDependency {
    pub written: String,
    /// The same, starting with the name that the library gives itself.
    pub selector: String,
    /// Each version of the dependency, with no target but its library.
    pub packages: Vec<Package>,
}

pub struct Finder<'a> {
    pub tree: &'a BuildTree<'a>,
    pub members: &'a Metadata,
    /// The sources of the members.
    pub files: &'a [SourceFile],
    pub may_lock: MayLock,
    pub console: &'a Console,
}

impl Finder<'_> {
    /// A selector that means nothing anywhere is left for the search of the workspace to explain.
    pub fn among(&self, selectors: &[String]) -> Result<Vec<InDependency>> {
        let graph = config::lock_graph(self.tree.workspace);
        let mut usual = None;
        let mut found = Vec::new();
        for text in selectors {
            let selector = Selector::parse(text, &self.tree.bases(), self.files)?;
            let first = first_part(text);
            let is_known = self.is_known(first, &graph);
            if !text.starts_with(SEPARATOR) && self.is_in_workspace(&selector) {
                if is_known {
                    self.console.warn(format_args!(
                        "`{text}` is taken for your own code; `::{text}` selects the dependency"
                    ));
                }
                continue;
            }
            let may_lock = is_known && self.may_lock == MayLock::Yes && graph.is_empty();
            let list = |breadth| self.tree.cargo.dependencies(breadth, may_lock);
            if usual.is_none() {
                usual = match list(Breadth::Usual) {
                    Err(error) if is_known => return Err(error),
                    listed => listed.ok(),
                };
            }
            let mut meant = usual.as_ref().and_then(|it| meaning(&selector, it));
            if meant.is_none() && is_known {
                meant = meaning(&selector, &list(Breadth::Everything)?);
            }
            found.extend(meant);
        }
        Ok(found)
    }

    fn is_in_workspace(&self, selector: &Selector) -> bool {
        self.files.iter().any(|file| {
            let mut functions = file.outline.functions.iter();
            selector.covers(file) || functions.any(|function| selector.matches(file, function))
        })
    }

    /// Whether the lockfile or a manifest shows a dependency of this name that is no member.
    fn is_known(&self, name: &str, graph: &Graph) -> bool {
        let members = &self.members.packages;
        let direct = members.iter().flat_map(|member| &member.dependencies);
        let mut names = graph
            .names()
            .chain(direct.map(|it| it.rename.as_ref().unwrap_or(&it.name)));
        names.any(|it| is_same_name(it, name))
            && !members.iter().any(|it| is_same_name(&it.name, name))
    }
}

/// A dependency answers to the name of its package and of its library, to what a member's manifest
/// calls it, and to a path in its folder.
fn meaning(selector: &Selector, all: &Metadata) -> Option<InDependency> {
    let written = selector.to_string();
    let first = first_part(&written);
    let members = all.workspace_packages();
    let direct = members.iter().flat_map(|member| &member.dependencies);
    let mut renamed =
        direct.filter(|it| it.rename.as_ref().is_some_and(|it| is_same_name(it, first)));
    let name = renamed.next().map_or(first, |dependency| &dependency.name);

    let mut packages = Vec::new();
    for package in &all.packages {
        let Some(library) = package.targets.iter().find(|target| is_library(target)) else {
            continue;
        };
        let is_meant = match selector.place() {
            Some(place) => {
                let folder = real_path(package.manifest_path.with_file_name("").as_ref());
                folder.is_some_and(|folder| place.starts_with(folder))
            }
            None => is_same_name(&package.name, name) || is_same_name(&library.name, name),
        };
        if is_meant && !all.workspace_members.contains(&package.id) {
            let mut package = package.clone();
            package.targets = vec![library.clone()];
            packages.push(package);
        }
    }
    let library = packages.first()?.targets[0].name.replace('-', "_");
    Some(InDependency {
        selector: match selector.place() {
            Some(_) => written.clone(),
            None => written
                .trim_start_matches(SEPARATOR)
                .replacen(first, &library, 1),
        },
        written,
        packages,
    })
}

fn first_part(selector: &str) -> &str {
    name::crate_of(selector.trim_start_matches(SEPARATOR))
}

fn is_same_name(a: &str, b: &str) -> bool {
    a.replace('-', "_") == b.replace('-', "_")
}

fn is_library(target: &Target) -> bool {
    target.is_lib() || target.is_rlib() || target.is_dylib() || target.is_proc_macro()
}
