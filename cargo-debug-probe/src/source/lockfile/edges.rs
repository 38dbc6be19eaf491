//! Keeps each package on the versions that it had.
//!
//! Whenever a manifest gains a dependency, cargo may move a requirement with a wide range, such as
//! `>=0.4, <2`, to another version that is in the lockfile. That can break the user's build.

use std::collections::BTreeMap;

use cargo_metadata::semver::Version;

use super::parse::{LockedPackage, Lockfile};

/// Packages sort as cargo writes them.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Id {
    name: String,
    version: Version,
    source: Option<String>,
}

#[derive(Clone)]
struct Node {
    /// The package's lines, without its list of dependencies.
    head: String,
    dependencies: Vec<Id>,
}

type Graph = BTreeMap<Id, Node>;

/// `after`, with the edges of `before` put back. `None` if none has moved.
pub fn keep(before: &str, after: &str) -> Option<String> {
    let old = graph(before)?;
    let new = graph(after)?;
    let mut kept = Graph::new();
    let mut has_moved = false;
    let mut queue: Vec<_> = new
        .keys()
        .filter(|id| id.source.is_none())
        .cloned()
        .collect();
    while let Some(id) = queue.pop() {
        if kept.contains_key(&id) {
            continue;
        }
        let mut node = new.get(&id).or(old.get(&id))?.clone();
        if let Some(earlier) = old.get(&id) {
            for dependency in &mut node.dependencies {
                let wanted = successor(namesake(dependency, earlier), &new).clone();
                has_moved |= wanted != *dependency;
                *dependency = wanted;
            }
        }
        queue.extend(node.dependencies.iter().cloned());
        kept.insert(id, node);
    }
    has_moved.then(|| print(after, &kept))?
}

/// The version of a dependency that a package had, if it had just one, from the same source.
fn namesake<'a>(dependency: &'a Id, earlier: &'a Node) -> &'a Id {
    let had = earlier.dependencies.iter();
    match had
        .filter(|id| id.name == dependency.name)
        .collect::<Vec<_>>()[..]
    {
        [only] if only.source.is_some() && only.source == dependency.source => only,
        _ => dependency,
    }
}

/// A lockfile holds one of any two compatible versions, so an update within that range stands.
fn successor<'a>(id: &'a Id, new: &'a Graph) -> &'a Id {
    let range = |version: &Version| match (version.major, version.minor) {
        (0, 0) => (0, 0, version.patch),
        (0, minor) => (0, minor, 0),
        (major, _) => (major, 0, 0),
    };
    let takes_its_place = |other: &&Id| {
        other.name == id.name
            && other.source == id.source
            && range(&other.version) == range(&id.version)
    };
    if new.contains_key(id) {
        return id;
    }
    new.keys().find(takes_its_place).unwrap_or(id)
}

fn graph(text: &str) -> Option<Graph> {
    let lockfile = Lockfile::parse(text).filter(|lockfile| !lockfile.is_first_format)?;
    let id_of = |package: &LockedPackage| {
        Some(Id {
            name: package.name.clone(),
            version: Version::parse(&package.version).ok()?,
            source: package.source.clone(),
        })
    };
    let mut graph = Graph::new();
    for package in &lockfile.packages {
        let mut dependencies = Vec::new();
        for dependency in &package.dependencies {
            let mut named = lockfile.packages.iter().filter(|it| dependency.names(it));
            // One version from two sources is rare enough to be left to cargo.
            let (Some(only), None) = (named.next(), named.next()) else {
                return None;
            };
            dependencies.push(id_of(only)?);
        }
        let end = package
            .list
            .as_ref()
            .map_or(package.lines.end, |list| list.start);
        let head = text[package.lines.start..end].to_owned();
        graph.insert(id_of(package)?, Node { head, dependencies });
    }
    Some(graph)
}

/// The text of `model`, with these packages in place of its own.
fn print(model: &str, graph: &Graph) -> Option<String> {
    let packages = Lockfile::parse(model)?.packages;
    let spelling = |id: &Id| {
        if graph.keys().filter(|other| other.name == id.name).count() > 1 {
            format!(" \"{} {}\",\n", id.name, id.version)
        } else {
            format!(" \"{}\",\n", id.name)
        }
    };
    let mut blocks = Vec::new();
    for Node { head, dependencies } in graph.values() {
        let list: String = dependencies.iter().map(spelling).collect();
        blocks.push(if list.is_empty() {
            head.clone()
        } else {
            format!("{head}dependencies = [\n{list}]\n")
        });
    }
    let start = &model[..packages.first()?.lines.start];
    let end = &model[packages.last()?.lines.end..];
    Some(format!("{start}{}{end}", blocks.join("\n")))
}
