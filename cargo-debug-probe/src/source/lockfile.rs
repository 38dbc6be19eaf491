//! Our part of a `Cargo.lock`: the runtime, what only it needs, and what cargo changed to make room
//! for it.

use std::collections::BTreeSet;
use std::ops::Range;

use cargo_metadata::semver::Version;
use serde::{Deserialize, Serialize};
use toml_edit::{Document, Item, Table};

use super::edit::{Splice, splice};
use super::manifest::{Mention, PACKAGE, is_ours};
use super::text::line_around;

/// The oldest releases that the macros build with. Cargo replaces an older one in the user's
/// lockfile.
const FLOORS: [(&str, Version); 2] = [
    ("proc-macro2", Version::new(1, 0, 91)),
    ("quote", Version::new(1, 0, 35)),
];

/// `Cargo.lock` around one wiring of the dependency.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wiring {
    /// `None` where there was no such file.
    pub before: Option<String>,
    /// What cargo made of it; `None` if we did not see that.
    pub after: Option<String>,
}

/// The runtime's own entry, or else a package's dependency on it.
pub fn find(text: &str) -> Option<Mention> {
    let mentions = [
        format!("name = \"{PACKAGE}\""),
        format!(" \"{PACKAGE}\","),
        format!(" \"{PACKAGE} "),
    ];
    let (start, found) = mentions
        .iter()
        .find_map(|mention| text.match_indices(mention.as_str()).next())?;
    Some(Mention::new(text, start..start + found.len(), PACKAGE))
}

/// The lockfile as it should be once the dependency is gone, or `None` if there should be none.
///
/// Earlier bytes come back only where nothing but our wiring sets them apart from `text`. They are
/// those of one of the `wirings`, or those that git has, in `committed`.
pub fn restore(text: &str, wirings: &[Wiring], committed: Option<&str>) -> Option<String> {
    let wired = find(text).is_some();
    if !wired && committed == Some(text) {
        return Some(text.to_owned());
    }
    let pruned = unwire(text);
    let fits = |wiring: &&Wiring| match (&wiring.before, &wiring.after) {
        (None, _) if committed.is_some() => false,
        (_, Some(after)) => unwire(after) == pruned,
        (Some(before), None) => wired && differs_by_wiring_alone(before, text),
        (None, None) => wired,
    };
    let from_git = committed.map(|before| Wiring {
        before: Some(before.to_owned()),
        after: None,
    });
    match wirings.iter().rev().chain(&from_git).find(fits) {
        Some(wiring) => wiring.before.as_deref().map(unwire),
        None => Some(pruned),
    }
}

/// The lockfile without the runtime and what only it needs, as cargo would write it.
pub fn unwire(text: &str) -> String {
    let Some(lock) = find(text).and_then(|_| Lock::parse(text)) else {
        return text.to_owned();
    };
    let kept = lock.needed(|_| true);
    let mut edits = Vec::new();
    for (index, package) in lock.packages.iter().enumerate() {
        if !kept.contains(&index) {
            let above = line_around(text, package.lines.start.saturating_sub(1));
            let start = if text[above.clone()].trim().is_empty() {
                above.start
            } else {
                package.lines.start
            };
            edits.push(Splice::delete(start..package.lines.end));
            let checksum = text.find(&format!("\"checksum {} {} ", package.name, package.version));
            edits.extend(checksum.map(|at| Splice::delete(line_around(text, at))));
        } else if package
            .dependencies
            .iter()
            .all(|dependency| is_ours(&dependency.name))
        {
            edits.extend(package.list.clone().map(Splice::delete));
        } else {
            for Dependency {
                name,
                version,
                source,
                span,
            } in &package.dependencies
            {
                let namesakes = || {
                    kept.iter()
                        .filter(|&&other| lock.packages[other].name == *name)
                        .count()
                };
                if is_ours(name) {
                    edits.push(Splice::delete(line_around(text, span.start)));
                } else if version.is_some()
                    && source.is_none()
                    && !lock.spells_out
                    && namesakes() == 1
                {
                    edits.push(Splice::replace(span.clone(), format!("\"{name}\"")));
                }
            }
        }
    }
    splice(text, edits)
}

/// Takes back cargo's move from format 3 to 4, which `strip` could not undo without the journal.
/// The two differ only in how they spell a git source.
pub fn in_format_of(before: &str, after: &str) -> String {
    let was_3 = before.lines().any(|line| line == "version = 3");
    if was_3 && !after.contains("\"git+") {
        after.replacen("version = 4", "version = 3", 1)
    } else {
        after.to_owned()
    }
}

/// Whether the file stops short. One with a merge conflict is the user's to resolve.
pub fn is_torn(text: &str) -> bool {
    let is_whole = |lock: Lock| {
        let mut needed = lock
            .packages
            .iter()
            .flat_map(|package| &package.dependencies);
        needed.all(|dependency| {
            lock.packages
                .iter()
                .any(|package| package.name == dependency.name)
        })
    };
    !text.contains("<<<<<<<") && !Lock::parse(text).is_some_and(is_whole)
}

fn differs_by_wiring_alone(before: &str, after: &str) -> bool {
    let (Some(before), Some(after)) = (Lock::parse(before), Lock::parse(after)) else {
        return false;
    };
    let replaced = |package: &Package| {
        let is_below = |old: &Package| old.floor().is_some_and(|(version, floor)| version < floor);
        package.floor().is_some()
            && before
                .packages
                .iter()
                .any(|old| old.name == package.name && is_below(old))
    };
    let graph = |lock: &Lock| -> BTreeSet<_> {
        let needed = lock
            .needed(|package| !replaced(package))
            .into_iter()
            .map(|index| &lock.packages[index]);
        let node = |package: &Package| {
            let names = package
                .dependencies
                .iter()
                .map(|dependency| dependency.name.clone());
            let names: Vec<_> = names.filter(|name| !is_ours(name)).collect();
            (
                package.name.clone(),
                package.version.clone(),
                package.source.clone(),
                names,
            )
        };
        needed
            .filter(|package| !replaced(package))
            .map(node)
            .collect()
    };
    graph(&before) == graph(&after)
}

struct Lock {
    packages: Vec<Package>,
    /// The first format gives every dependency's version, needed or not.
    spells_out: bool,
}

struct Package {
    name: String,
    version: String,
    source: Option<String>,
    dependencies: Vec<Dependency>,
    lines: Range<usize>,
    /// The lines of `dependencies = […]`.
    list: Option<Range<usize>>,
}

struct Dependency {
    name: String,
    version: Option<String>,
    source: Option<String>,
    span: Range<usize>,
}

impl Lock {
    fn parse(text: &str) -> Option<Self> {
        let document = Document::parse(text).ok()?;
        let tables = document.get("package")?.as_array_of_tables()?;
        let packages = tables
            .iter()
            .map(|table| Package::read(text, table))
            .collect::<Option<_>>()?;
        Some(Self {
            packages,
            spells_out: document.contains_key("metadata"),
        })
    }

    /// The packages that the user's own reach without the runtime, looking inside those that `open`
    /// accepts.
    fn needed(&self, open: impl Fn(&Package) -> bool) -> BTreeSet<usize> {
        let theirs = || {
            self.packages
                .iter()
                .enumerate()
                .filter(|(_, package)| !is_ours(&package.name))
        };
        let mut queue: Vec<_> = theirs()
            .filter(|(_, package)| package.source.is_none())
            .collect();
        let mut needed = BTreeSet::new();
        while let Some((index, package)) = queue.pop() {
            if needed.insert(index) && open(package) {
                for Dependency { name, version, .. } in &package.dependencies {
                    let is_it = |other: &Package| {
                        other.name == *name
                            && version
                                .as_ref()
                                .is_none_or(|version| *version == other.version)
                    };
                    queue.extend(theirs().filter(|(_, other)| is_it(other)));
                }
            }
        }
        needed
    }
}

impl Package {
    fn read(text: &str, table: &Table) -> Option<Self> {
        let string = |key| table.get(key).and_then(Item::as_str).map(str::to_owned);
        let lines = |span: Range<usize>| {
            line_around(text, span.start).start..line_around(text, span.end).end
        };
        let end = table
            .iter()
            .filter_map(|(_, item)| Some(item.span()?.end))
            .max()?;
        let list = table.get("dependencies").and_then(Item::as_array);
        let dependencies = list.into_iter().flatten().map(|value| {
            let mut words = value.as_str()?.split(' ').map(str::to_owned);
            Some(Dependency {
                name: words.next()?,
                version: words.next(),
                source: words.next(),
                span: value.span()?,
            })
        });
        Some(Self {
            name: string("name")?,
            version: string("version")?,
            source: string("source"),
            dependencies: dependencies.collect::<Option<_>>()?,
            lines: lines(table.span()?.start..end),
            list: list.and_then(|list| list.span()).map(lines),
        })
    }

    /// This package's version and its floor, if the macros have to share it with the user.
    fn floor(&self) -> Option<(Version, Version)> {
        let (_, floor) = FLOORS.into_iter().find(|(name, _)| *name == self.name)?;
        Version::parse(&self.version)
            .ok()
            .filter(|version| version.major == floor.major)
            .map(|version| (version, floor))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A lockfile of lines such as `name version: dependency, dependency`. `app` and ours have no
    /// source.
    fn lock(packages: &[&str]) -> String {
        let mut text = "version = 4\n".to_owned();
        for package in packages {
            let (id, dependencies) = package.split_once(": ").unwrap_or((package, ""));
            let (name, version) = id.split_once(' ').unwrap();
            text += &format!("\n[[package]]\nname = \"{name}\"\nversion = \"{version}\"\n");
            if name != "app" && !is_ours(name) {
                text += "source = \"registry\"\n";
            }
            if !dependencies.is_empty() {
                let list: String = dependencies
                    .split(", ")
                    .map(|name| format!(" \"{name}\",\n"))
                    .collect();
                text += &format!("dependencies = [\n{list}]\n");
            }
        }
        text
    }

    fn wired(quote: &str) -> String {
        let app = "app 1.0.0: debug-probe, quote, syn 2.0.0";
        lock(&[
            app,
            "debug-probe 0.1.0: quote, syn 3.0.0",
            quote,
            "syn 2.0.0",
            "syn 3.0.0",
        ])
    }

    #[test]
    fn what_only_the_runtime_needs_goes_and_names_lose_their_needless_versions() {
        assert_eq!(
            unwire(&wired("quote 1.0.40")),
            lock(&["app 1.0.0: quote, syn", "quote 1.0.40", "syn 2.0.0"])
        );
        assert_eq!(
            unwire(&lock(&["app 1.0.0: debug-probe", "debug-probe 0.1.0"])),
            lock(&["app 1.0.0"])
        );
    }

    #[test]
    fn an_update_that_we_forced_is_undone_and_the_users_own_is_kept() {
        let committed = |quote| lock(&["app 1.0.0: quote, syn", quote, "syn 2.0.0"]);
        let restored =
            |quote| restore(&wired("quote 1.0.40"), &[], Some(&committed(quote))).unwrap();
        assert_eq!(restored("quote 1.0.2"), committed("quote 1.0.2"));
        assert_eq!(restored("quote 1.0.39"), committed("quote 1.0.40"));
    }

    #[test]
    fn a_lockfile_that_we_caused_goes_unless_it_has_become_the_users() {
        let text = wired("quote 1.0.40");
        let wirings = [Wiring {
            before: None,
            after: Some(text.clone()),
        }];
        assert_eq!(restore(&text, &wirings, None), None);
        assert_eq!(restore(&text, &wirings, Some(&text)), Some(unwire(&text)));
        assert_eq!(
            restore(&wired("quote 1.0.41"), &wirings, None),
            Some(unwire(&wired("quote 1.0.41")))
        );
    }
}
