//! Finds the functions for each part of a plan, or explains why there is none.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Error, Result};

use super::{Filter, FunctionId, Packages, Selector, backtrace, changed};
use crate::exit::problem;
use crate::host::cargo::modules;
use crate::host::files::pasted;
use crate::host::git::earlier;
use crate::host::workspace::Workspace;
use crate::instrument::Since;
use crate::source::name::SEPARATOR;
use crate::source::outline::SourceFile;
use crate::text::name::nearest;

pub struct Search<'a> {
    pub workspace: &'a Workspace,
    pub files: &'a [SourceFile],
    pub packages: &'a Packages,
    pub filter: &'a Filter<'a>,
}

impl Search<'_> {
    /// A name is looked for in the default packages first, and in the others if they lack it.
    pub fn by_selector(&self, selector: &Selector) -> Result<Vec<FunctionId>> {
        let preferred = if selector.names_files() {
            &self.packages.allowed
        } else {
            &self.packages.default
        };
        for file in self.files {
            if self.filter.is_blocked_by(file) && file.is_in(preferred) && selector.covers(file) {
                return Err(self.unreadable(file));
            }
        }
        for packages in [preferred, &self.packages.allowed] {
            let found = self.matching(selector, packages);
            if !found.is_empty() {
                return Ok(found);
            }
        }
        let Some(&elsewhere) = self.matching(selector, &self.packages.members).first() else {
            return Err(self.matches_nothing(selector));
        };
        let package = elsewhere.file(self.files).package();
        Err(problem(
            format!("`{selector}` is in `{package}`, which is not selected"),
            format!("pass `-p {package}`"),
        ))
    }

    pub fn changed(&self, since: &Since) -> Result<Vec<FunctionId>> {
        let revision = match since {
            Since::LastCommit => None,
            Since::Revision(revision) => Some(revision.as_str()),
        };
        let earlier_texts = earlier::earlier_texts(&self.workspace.root, revision)?;
        let parsers = modules::parsers()?;
        let mut ids = Vec::new();
        for (file, source) in self.files.iter().enumerate() {
            if source.is_in(&self.packages.allowed)
                && let Some(earlier) = earlier_texts.get(&source.path)
            {
                if self.filter.is_blocked_by(source) {
                    return Err(self.unreadable(source));
                }
                for function in parsers.install(|| changed::functions(source, earlier)) {
                    ids.push(FunctionId { file, function });
                }
            }
        }
        if ids.is_empty() {
            let revision = revision.unwrap_or("HEAD");
            return Err(problem(
                format!("no function has changed since `{revision}`"),
                "name an earlier commit or a branch, as in `--changed HEAD~1` or `--changed main`",
            ));
        }
        Ok(ids)
    }

    pub fn in_backtrace(&self, file: &Path) -> Result<Vec<FunctionId>> {
        let text = pasted::read(file)?;
        let candidates = self.functions_in(&self.packages.allowed);
        let ids = backtrace::functions(&text, &candidates, self.files, self.workspace);
        if ids.is_empty() {
            return Err(problem(
                format!("`{}` names no function of this workspace", file.display()),
                "reproduce the panic with `RUST_BACKTRACE=1`, and save all that it prints",
            ));
        }
        Ok(ids)
    }

    /// The files in which a name could not be looked for, and each `--skip` that had no effect.
    pub fn warnings(&self, selectors: &[Selector], found: &BTreeSet<FunctionId>) -> Vec<String> {
        let mut warnings = Vec::new();
        let searched_by_name = !selectors.iter().all(Selector::names_files);
        for file in self.files {
            if searched_by_name && self.filter.is_blocked_by(file) {
                warnings.push(format!("{}; it was not searched", self.unreadable(file)));
            }
        }
        for skip in &self.filter.skips {
            if !found.iter().any(|&id| self.is_match(skip, id)) {
                warnings.push(format!(
                    "`--skip {skip}` matches none of the selected functions"
                ));
            }
        }
        warnings
    }

    fn functions_in(&self, packages: &[String]) -> Vec<FunctionId> {
        let mut ids = Vec::new();
        for (file, source) in self.files.iter().enumerate() {
            if source.is_in(packages) {
                let functions = 0..source.outline.functions.len();
                ids.extend(functions.map(|function| FunctionId { file, function }));
            }
        }
        ids
    }

    fn matching(&self, selector: &Selector, packages: &[String]) -> Vec<FunctionId> {
        let mut ids = self.functions_in(packages);
        ids.retain(|&id| self.is_match(selector, id));
        ids
    }

    fn is_match(&self, selector: &Selector, id: FunctionId) -> bool {
        selector.matches(id.file(self.files), id.function(self.files))
    }

    /// The error for a selected file that could not be outlined.
    fn unreadable(&self, file: &SourceFile) -> Error {
        let why = file.unreadable.as_deref().unwrap_or_default();
        problem(
            format!("`{}` {why}", self.workspace.relative(&file.path)),
            "mend the file, or leave it out with `--skip`",
        )
    }

    fn matches_nothing(&self, selector: &Selector) -> Error {
        let unreadable_files = || self.files.iter().filter(|file| file.unreadable.is_some());
        if let Some(file) = unreadable_files().find(|file| selector.covers(file)) {
            return self.unreadable(file);
        }
        if self.files.iter().any(|file| selector.covers(file)) {
            return problem(
                format!("`{selector}` holds no function"),
                "select a file or a module that has functions; those that a macro writes cannot \
                 be selected",
            );
        }
        let mut message = format!("`{selector}` matches no function");
        if selector.names_files() {
            message += ": no target of this workspace compiles such a file";
        }
        if let Some(file) = unreadable_files().next() {
            let why = self.unreadable(file);
            message += &format!("\nnote: {why}, so it and its modules were not searched");
        }
        let known = self.known_names(selector);
        let help = match nearest(&selector.to_string(), &known).as_slice() {
            [] => "select a file, a folder, a module path, a type, a function, or a glob such as \
                   '*::Db::*'; only `--probe` takes a dependency"
                .to_owned(),
            near => format!("did you mean `{}`?", near.join("`, `")),
        };
        problem(message, help)
    }

    /// What a selector of this sort could have named: the files, or each function and all that is
    /// around it.
    fn known_names(&self, selector: &Selector) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for file in self.files {
            if selector.names_files() {
                names.insert(self.workspace.relative(&file.path));
                continue;
            }
            for function in &file.outline.functions {
                let name = file.name_of(function);
                for (end, _) in name.match_indices(SEPARATOR) {
                    names.insert(name[..end].to_owned());
                }
                names.insert(name);
            }
        }
        names
    }
}
