//! Which functions the user means, and which of those are left out.

pub mod backtrace;
pub mod changed;
mod selector;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;

pub use self::selector::Selector;
use crate::exit::problem;
use crate::source::outline::{Function, Obstacle, Role, SourceFile};
use crate::text::name::nearest;

/// A function, by its place in a list of files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id {
    pub file: usize,
    pub function: usize,
}

impl Id {
    pub fn in_files(self, files: &[SourceFile]) -> (&SourceFile, &Function) {
        (
            &files[self.file],
            &files[self.file].outline.functions[self.function],
        )
    }
}

/// The packages to look in.
pub struct Packages {
    /// Those that cargo would build with the same flags.
    pub default: Vec<String>,
    /// Those that a selector may reach: every member, unless flags chose some.
    pub allowed: Vec<String>,
}

/// What is left out unless it is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Include {
    /// Tests, benchmarks and code under `cfg(test)`
    Tests,
    /// The `fmt` methods of `Debug`, `Display` and the like
    Fmt,
}

/// Every function of these packages.
pub fn all<'a>(files: &'a [SourceFile], packages: &'a [String]) -> impl Iterator<Item = Id> + 'a {
    let files = files
        .iter()
        .enumerate()
        .filter(|(_, file)| is_in(file, packages));
    files.flat_map(|(file, source)| {
        (0..source.outline.functions.len()).map(move |function| Id { file, function })
    })
}

/// The functions that a selector means. A name is looked for in the default packages first.
pub fn resolve(
    selector: &Selector,
    filter: &Filter,
    files: &[SourceFile],
    packages: &Packages,
    root: &Path,
) -> Result<BTreeSet<Id>> {
    let matching = |packages: &[String]| -> BTreeSet<_> {
        all(files, packages)
            .filter(|id| selector.matches(id.in_files(files)))
            .collect()
    };
    let first = if selector.names_files() {
        &packages.allowed
    } else {
        &packages.default
    };
    if let Some(file) = files
        .iter()
        .find(|file| filter.is_blocked_by(file) && is_in(file, first) && selector.covers(file))
    {
        return Err(unreadable(file, root));
    }
    let found = [first, &packages.allowed]
        .into_iter()
        .map(|packages| matching(packages))
        .find(|found| !found.is_empty());
    let members = || {
        files
            .iter()
            .map(|file| file.mounts[0].package.clone())
            .collect::<Vec<_>>()
    };
    found.ok_or_else(|| match matching(&members()).first() {
        Some(id) => {
            let package = &files[id.file].mounts[0].package;
            problem(
                format!("`{selector}` is in `{package}`, which is not selected"),
                format!("pass `-p {package}`"),
            )
        }
        None => matches_nothing(selector, files, root),
    })
}

/// What is left out of a selection.
pub struct Filter<'a> {
    pub skips: Vec<Selector>,
    pub include: &'a [Include],
}

impl Filter<'_> {
    /// Why a selected function gets no probe.
    pub fn objection(&self, file: &SourceFile, function: &Function) -> Option<&'static str> {
        let is_test = function.is_test || is_test_code(file);
        match function.obstacle {
            _ if self.skips.iter().any(|skip| skip.matches((file, function))) => {
                Some("matches `--skip`")
            }
            _ if file
                .mounts
                .iter()
                .any(|mount| mount.role == Role::BuildScript) =>
            {
                Some("part of a build script")
            }
            _ if is_test && !self.include.contains(&Include::Tests) => {
                Some("test code (`--include tests` takes it)")
            }
            Some(Obstacle::Const) => Some("a `const fn` cannot write a log"),
            Some(Obstacle::Formatter) if self.include.contains(&Include::Fmt) => None,
            Some(Obstacle::Formatter) => {
                Some("a `fmt` impl, which probes call themselves (`--include fmt` takes it)")
            }
            Some(Obstacle::Allocator) => Some("part of an allocator, which probes call themselves"),
            Some(Obstacle::Bare) => Some("a naked function or a panic handler"),
            Some(Obstacle::InMacroCall) => Some("inside a macro call"),
            None => None,
        }
    }

    /// Whether selecting this file is an error: it is unreadable, and would not have been left out
    /// anyway.
    pub fn is_blocked_by(&self, file: &SourceFile) -> bool {
        let is_wanted = self.include.contains(&Include::Tests) || !is_test_code(file);
        file.unreadable.is_some() && is_wanted && !self.skips.iter().any(|skip| skip.covers(file))
    }
}

fn is_test_code(file: &SourceFile) -> bool {
    file.mounts.iter().all(|mount| mount.role == Role::Test)
}

/// The error for a selected file that could not be outlined.
pub fn unreadable(file: &SourceFile, root: &Path) -> anyhow::Error {
    let why = file.unreadable.as_deref().unwrap_or_default();
    problem(
        format!("`{}` {why}", shown(&file.path, root)),
        "mend the file, or leave it out with `--skip`",
    )
}

pub fn is_in(file: &SourceFile, packages: &[String]) -> bool {
    file.mounts
        .iter()
        .any(|mount| packages.contains(&mount.package))
}

fn shown(path: &Path, root: &Path) -> String {
    path.strip_prefix(root)
        .unwrap_or(path)
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

fn matches_nothing(selector: &Selector, files: &[SourceFile], root: &Path) -> anyhow::Error {
    if let Some(file) = files
        .iter()
        .find(|file| file.unreadable.is_some() && selector.covers(file))
    {
        return unreadable(file, root);
    }
    if files.iter().any(|file| selector.covers(file)) {
        let help = "select a file or a module that has functions; those that a macro writes cannot be selected";
        return problem(format!("`{selector}` holds no function"), help);
    }
    let mut message = format!("`{selector}` matches no function");
    if selector.names_files() {
        message += ": no target of this workspace compiles such a file";
    }
    if let Some(file) = files.iter().find(|file| file.unreadable.is_some()) {
        message += &format!(
            "\nnote: {}, so it and its modules were not searched",
            unreadable(file, root)
        );
    }
    let names: BTreeSet<String> = if selector.names_files() {
        files.iter().map(|file| shown(&file.path, root)).collect()
    } else {
        let paths = files.iter().flat_map(|file| {
            file.outline
                .functions
                .iter()
                .map(|function| file.path_of(function))
        });
        let with_prefixes = |path: String| {
            let ends = path
                .match_indices("::")
                .map(|(at, _)| at)
                .chain([path.len()]);
            ends.map(|end| path[..end].to_owned()).collect::<Vec<_>>()
        };
        paths.flat_map(with_prefixes).collect()
    };
    let help = match nearest(&selector.to_string(), &names).as_slice() {
        [] => "select a file, a folder, a module path, a type, a function, or a glob such as '*::Db::*'".to_owned(),
        near => format!("did you mean `{}`?", near.join("`, `")),
    };
    problem(message, help)
}
