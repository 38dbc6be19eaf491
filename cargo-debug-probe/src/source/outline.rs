//! What a source file holds: its functions with their paths, and the files that it brings in as
//! modules.

mod attributes;
mod imports;
mod legacy;
mod modules;
mod visit;

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::attributes::mark_a_test;
pub use self::modules::{Declaration, Place};
use super::find::{Probe, ProbeKind};
use super::name::{self, Numbered, Numbering};
use super::text::{self, SyntaxError};
use crate::text::name::last_segment;

/// The runtime's name in source code, unless a manifest renames it.
pub const RUNTIME: &str = "debug_probe";

/// A file of a package's module tree.
pub struct SourceFile {
    /// Absolute, with symlinks resolved.
    pub path: PathBuf,
    pub text: String,
    /// Empty where the file is unreadable.
    pub outline: Outline,
    /// Why the file could not be outlined, as the end of a sentence that starts with its name.
    pub unreadable: Option<String>,
    /// One for each time that the file is compiled: two targets may share it. Never empty.
    pub mounts: Vec<Mount>,
    /// The root file of each crate that compiles it, with symlinks resolved.
    pub roots: BTreeSet<PathBuf>,
}

/// A file's place in one crate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mount {
    pub package: String,
    /// As `module_path!()` gives it: the crate's name first.
    pub module: String,
    pub role: Role,
}

/// What a file is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// A library, a binary or an example.
    Product,
    /// A test or a benchmark, or a module under `cfg(test)`.
    Test,
    BuildScript,
}

#[derive(Debug, Default)]
pub struct Outline {
    /// Those with a body, in source order.
    pub functions: Vec<Function>,
    pub types: Vec<TypeItem>,
    /// The names of the types for which it has an `impl Debug`.
    pub with_written_debug: Vec<String>,
    pub declarations: Vec<Declaration>,
    /// The file starts with `#![cfg(test)]`.
    pub is_test: bool,
    pub clashes: Clashes,
    /// The macros that it defines with `type_name` in them. Such a macro may find out the name of
    /// the function that calls it.
    pub naming_macros: Vec<String>,
}

/// A struct or an enum that may lack `Debug`: it derives none, or one that needs its parameters'.
#[derive(Debug)]
pub struct TypeItem {
    pub name: String,
    pub line: usize,
    pub range: Range<usize>,
    /// The offset of its first token after the attributes.
    pub start: usize,
}

/// What in a file could clash with the names that a probe uses.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Clashes {
    /// It defines or imports a `probe` that is not ours.
    pub has_own_probe: bool,
    /// It has a glob import or a `#[macro_use]` from another crate, which could bring in a
    /// `probe!`.
    pub imports_blindly: bool,
    /// A plain `debug_probe::` may not mean our crate here.
    pub hides_crate_name: bool,
}

#[derive(Debug)]
pub struct Function {
    /// Its [name] from the file's module down, such as `inner::Type::method`.
    pub path: String,
    /// For a method of `impl Trait for Type`, the trait's name.
    pub implements: Option<String>,
    /// For a method, what its `impl` is for: `From<u8> for Id`, or `Id<u8>`.
    pub header: Option<String>,
    /// The line of its name.
    pub line: usize,
    /// From its first attribute to its closing brace.
    pub lines: RangeInclusive<usize>,
    pub range: Range<usize>,
    /// The offset of its first token after the attributes.
    pub start: usize,
    /// Its body, with the braces.
    pub body: Range<usize>,
    /// The attributes of each `impl`, trait and module whose probe would cover it, outermost first.
    pub covered_by: Vec<Range<usize>>,
    pub is_async: bool,
    /// It has an attribute macro that may give it another name, or copy it.
    pub may_be_renamed: bool,
    /// mockall reads it, and would copy an attribute that it does not know.
    pub is_mocked: bool,
    pub is_test: bool,
    pub obstacle: Option<Obstacle>,
}

/// What speaks against a probe on a function, whatever it is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Const,
    Formatter,
    Allocator,
    /// A naked function or a panic handler.
    Bare,
    InMacroCall,
}

impl SourceFile {
    /// The function's full [name] in each crate that compiles it.
    pub fn names_of(&self, function: &Function) -> Vec<String> {
        self.mounts
            .iter()
            .map(|mount| name::join(&mount.module, &function.path))
            .collect()
    }

    /// The function's full name in the first crate that compiles it.
    pub fn name_of(&self, function: &Function) -> String {
        name::join(&self.mounts[0].module, &function.path)
    }

    /// What each of its functions is known by in another version of the file.
    pub fn identities(&self) -> Vec<Numbered> {
        let mut numbering = Numbering::default();
        let functions = self.outline.functions.iter();
        functions.map(|it| numbering.number(&it.path)).collect()
    }

    /// The first package that compiles it.
    pub fn package(&self) -> &String {
        &self.mounts[0].package
    }

    /// Whether one of these packages compiles it.
    pub fn is_in(&self, packages: &[String]) -> bool {
        let mut mounts = self.mounts.iter();
        mounts.any(|mount| packages.contains(&mount.package))
    }

    pub fn is_only_for_tests(&self) -> bool {
        self.mounts.iter().all(|mount| mount.role == Role::Test)
    }

    pub fn is_in_build_script(&self) -> bool {
        let mut mounts = self.mounts.iter();
        mounts.any(|mount| mount.role == Role::BuildScript)
    }
}

impl Clashes {
    /// Adds those of another file.
    pub fn merge(&mut self, other: Self) {
        self.has_own_probe |= other.has_own_probe;
        self.imports_blindly |= other.imports_blindly;
        self.hides_crate_name |= other.hides_crate_name;
    }
}

/// `probes` are always those of the function's file, in source order.
impl Function {
    /// The last part of its name.
    pub fn own_name(&self) -> &str {
        last_segment(&self.path)
    }

    /// Where its own attributes stand.
    pub fn attributes(&self) -> Range<usize> {
        self.range.start..self.start
    }

    /// The probe among its own attributes.
    pub fn own_probe<'a>(&self, probes: &'a [Probe]) -> Option<&'a Probe> {
        first_within(probes, &self.attributes(), ProbeKind::Attribute)
    }

    /// The probe on the innermost `impl`, trait or module around it that has one.
    pub fn inherited_probe<'a>(&self, probes: &'a [Probe]) -> Option<&'a Probe> {
        let mut outward = self.covered_by.iter().rev();
        outward.find_map(|attributes| first_within(probes, attributes, ProbeKind::Attribute))
    }

    /// Whether its body calls a `probe!` that is already known to be ours.
    pub fn calls_our_macro(&self, probes: &[Probe]) -> bool {
        first_within(probes, &self.body, ProbeKind::Macro).is_some()
    }
}

fn first_within<'a>(
    probes: &'a [Probe],
    range: &Range<usize>,
    kind: ProbeKind,
) -> Option<&'a Probe> {
    let first = probes.partition_point(|probe| probe.range.start < range.start);
    probes[first..]
        .iter()
        .take_while(|probe| probe.range.start < range.end)
        .find(|probe| probe.kind == kind)
}

pub fn of(source: &str) -> Result<Outline, SyntaxError> {
    let file = text::parse(source).or_else(|error| legacy::parse(source).ok_or(error))?;
    Ok(visit::outline(&file))
}

#[cfg(test)]
mod tests;
