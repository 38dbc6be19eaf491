//! What a source file holds: its functions with their paths, and the files that it brings in as
//! modules.

mod attributes;
mod legacy;
mod modules;
mod visit;

use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

pub use self::attributes::mark_a_test;
pub use self::modules::{Declaration, Place};
use super::text::{self, SyntaxError};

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
}

/// A file's place in one crate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mount {
    pub package: String,
    /// As `module_path!()` gives it: the crate's name first.
    pub module: String,
    pub role: Role,
}

/// What a file is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    pub declarations: Vec<Declaration>,
    /// The file starts with `#![cfg(test)]`.
    pub is_test: bool,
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
    /// From the file's module down, such as `inner::Type::method`.
    pub path: String,
    /// For a method of `impl Trait for Type`, the trait's name.
    pub implements: Option<String>,
    /// The line of its name.
    pub line: usize,
    /// From its first attribute to its closing brace.
    pub lines: RangeInclusive<usize>,
    pub range: Range<usize>,
    /// The offset of its first token after the attributes.
    pub start: usize,
    /// Its body, with the braces.
    pub body: Range<usize>,
    /// Where the attributes stand of each `impl`, trait and module whose probe would cover it.
    pub covered_by: Vec<Range<usize>>,
    pub is_async: bool,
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
    /// The function's full path in each crate that compiles it. These are its events' default
    /// names.
    pub fn paths<'a>(&'a self, function: &'a Function) -> impl Iterator<Item = String> + 'a {
        self.mounts
            .iter()
            .map(|mount| format!("{}::{}", mount.module, function.path))
    }

    /// The first of [`Self::paths`].
    pub fn path_of(&self, function: &Function) -> String {
        self.paths(function).next().unwrap_or_default()
    }
}

impl Function {
    /// Where its own attributes stand.
    pub fn attributes(&self) -> Range<usize> {
        self.range.start..self.start
    }
}

pub fn of(source: &str) -> Result<Outline, SyntaxError> {
    let file = text::parse(source).or_else(|error| legacy::parse(source).ok_or(error))?;
    Ok(visit::outline(&file))
}

#[cfg(test)]
mod tests;
