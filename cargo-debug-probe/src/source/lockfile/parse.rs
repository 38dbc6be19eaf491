//! The packages of a `Cargo.lock`, each with its place in the text.

use std::collections::BTreeSet;
use std::ops::Range;

use toml_edit::{Document, Item, Table, Value};

use crate::source::manifest::is_ours;
use crate::source::text::lines_around;

pub struct Lockfile {
    pub packages: Vec<LockedPackage>,
    /// The first format gives every dependency's version, needed or not.
    pub is_first_format: bool,
}

pub struct LockedPackage {
    pub name: String,
    pub version: String,
    /// `None` for a package at a path, such as the user's own.
    pub source: Option<String>,
    pub dependencies: Vec<Dependency>,
    pub lines: Range<usize>,
    /// The lines of `dependencies = […]`.
    pub list: Option<Range<usize>>,
}

/// `"name"`, `"name version"` or `"name version (source)"`.
pub struct Dependency {
    pub name: String,
    pub version: Option<String>,
    pub has_source: bool,
    pub span: Range<usize>,
}

impl Lockfile {
    pub fn parse(text: &str) -> Option<Self> {
        let document = Document::parse(text).ok()?;
        let mut packages = Vec::new();
        for table in document.get("package")?.as_array_of_tables()? {
            packages.push(LockedPackage::read(text, table)?);
        }
        Some(Self {
            packages,
            is_first_format: document.contains_key("metadata"),
        })
    }

    /// Whether every dependency has its package.
    pub fn is_whole(&self) -> bool {
        let is_locked = |name: &str| self.packages.iter().any(|package| package.name == name);
        self.packages
            .iter()
            .flat_map(|package| &package.dependencies)
            .all(|dependency| is_locked(&dependency.name))
    }

    /// The indices of the packages that the user's own reach without the runtime. Only the
    /// dependencies of packages that `follow` accepts are followed.
    pub fn needed(&self, follow: &dyn Fn(&LockedPackage) -> bool) -> BTreeSet<usize> {
        let mut needed = BTreeSet::new();
        let mut queue = self.indices(&|package| package.source.is_none());
        while let Some(index) = queue.pop() {
            let package = &self.packages[index];
            if needed.insert(index) && follow(package) {
                for dependency in &package.dependencies {
                    queue.extend(self.indices(&|other| dependency.names(other)));
                }
            }
        }
        needed
    }

    /// The indices of the wanted packages, apart from ours.
    fn indices(&self, wanted: &dyn Fn(&LockedPackage) -> bool) -> Vec<usize> {
        let is_wanted = |package: &LockedPackage| wanted(package) && !is_ours(&package.name);
        (0..self.packages.len())
            .filter(|&index| is_wanted(&self.packages[index]))
            .collect()
    }
}

impl LockedPackage {
    fn read(text: &str, table: &Table) -> Option<Self> {
        let string = |key| table.get(key).and_then(Item::as_str).map(str::to_owned);
        let end = table
            .iter()
            .filter_map(|(_, item)| Some(item.span()?.end))
            .max()?;
        let list = table.get("dependencies").and_then(Item::as_array);
        let dependencies = list.into_iter().flatten().map(Dependency::read);
        Some(Self {
            name: string("name")?,
            version: string("version")?,
            source: string("source"),
            dependencies: dependencies.collect::<Option<_>>()?,
            lines: lines_around(text, table.span()?.start..end),
            list: list.and_then(|list| Some(lines_around(text, list.span()?))),
        })
    }
}

impl Dependency {
    fn read(value: &Value) -> Option<Self> {
        let mut words = value.as_str()?.split(' ').map(str::to_owned);
        Some(Self {
            name: words.next()?,
            version: words.next(),
            has_source: words.next().is_some(),
            span: value.span()?,
        })
    }

    pub fn names(&self, package: &LockedPackage) -> bool {
        let is_version = |version: &String| *version == package.version;
        self.name == package.name && self.version.as_ref().is_none_or(is_version)
    }
}
