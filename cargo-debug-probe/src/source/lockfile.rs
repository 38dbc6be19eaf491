//! Our part of a `Cargo.lock`: the runtime, what only it needs, and what cargo changed to make room
//! for it.

mod edges;
mod graph;
mod parse;

use std::collections::BTreeSet;

use cargo_metadata::semver::Version;
use serde::{Deserialize, Serialize};

pub use self::graph::Graph;
use self::parse::{LockedPackage, Lockfile};
use super::edit::{Splice, splice};
use super::manifest::{MACROS, Mention, PACKAGE, is_ours};
use super::text::{blank_line_above, line_around, with_line_ends_of};

/// The oldest releases that the macros build with. Cargo replaces an older one in the user's
/// lockfile.
const MINIMUM_VERSIONS: [(&str, Version); 2] = [
    ("proc-macro2", Version::new(1, 0, 91)),
    ("quote", Version::new(1, 0, 35)),
];

/// `Cargo.lock` before and after the dependency was added once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wiring {
    /// `None` where there was no such file.
    pub before: Option<String>,
    /// What cargo made of it; `None` if we did not see that.
    pub after: Option<String>,
}

/// The runtime's own entry, or else a package's dependency on it.
pub fn find(text: &str) -> Option<Mention> {
    let spellings = [
        format!("name = \"{PACKAGE}\""),
        format!(" \"{PACKAGE}\","),
        format!(" \"{PACKAGE} "),
    ];
    spellings.iter().find_map(|spelling| {
        let start = text.find(spelling)?;
        Some(Mention::new(text, start..start + spelling.len(), PACKAGE))
    })
}

/// Whether a crate of the runtime's name comes from a registry or from git, and is another crate.
pub fn has_namesake(text: &str) -> bool {
    let is_downloaded =
        |package: &LockedPackage| package.name == PACKAGE && package.source.is_some();
    find(text).is_some()
        && !text.contains(MACROS)
        && Lockfile::parse(text).is_some_and(|lockfile| lockfile.packages.iter().any(is_downloaded))
}

/// The lockfile as it should be once the dependency is gone, or `None` if there should be none.
///
/// An earlier lockfile, from `wirings` or else from git, comes back if it differs from `text` only
/// by the dependency. Otherwise the user has changed it, and the runtime is cut out of `text`.
pub fn restore(text: &str, wirings: &[Wiring], committed: Option<&str>) -> Option<String> {
    let wired = find(text).is_some();
    if !wired && committed == Some(text) {
        return Some(text.to_owned());
    }
    let pruned = unwire(text);
    let fits = |wiring: &&Wiring| match (&wiring.before, &wiring.after) {
        // A lockfile that git has is never deleted.
        (None, _) if committed.is_some() => false,
        (_, Some(after)) => unwire(after).lines().eq(pruned.lines()),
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
    let Some(lockfile) = find(text).and_then(|_| Lockfile::parse(text)) else {
        return text.to_owned();
    };
    let kept = lockfile.needed(&|_| true);
    let mut edits = Vec::new();
    for (index, package) in lockfile.packages.iter().enumerate() {
        if kept.contains(&index) {
            edits.extend(prune_dependencies(text, package, &lockfile, &kept));
        } else {
            edits.extend(delete_package(text, package));
        }
    }
    splice(text, edits)
}

fn delete_package(text: &str, package: &LockedPackage) -> Vec<Splice> {
    let mut lines = vec![package.lines.clone()];
    lines.extend(blank_line_above(text, package.lines.start));
    // The first format keeps the checksums in a table at the end.
    let checksum = text.find(&format!("\"checksum {} {} ", package.name, package.version));
    lines.extend(checksum.map(|at| line_around(text, at)));
    lines.into_iter().map(Splice::delete).collect()
}

/// Takes ours out of a package's dependencies. `kept` are the indices of the packages that stay.
fn prune_dependencies(
    text: &str,
    package: &LockedPackage,
    lockfile: &Lockfile,
    kept: &BTreeSet<usize>,
) -> Vec<Splice> {
    if package
        .dependencies
        .iter()
        .all(|dependency| is_ours(&dependency.name))
    {
        return package.list.iter().cloned().map(Splice::delete).collect();
    }
    let is_unique = |name: &str| {
        kept.iter()
            .filter(|&&index| lockfile.packages[index].name == name)
            .count()
            == 1
    };
    let mut edits = Vec::new();
    for dependency in &package.dependencies {
        let name = &dependency.name;
        // Cargo writes a version only to tell two packages of one name apart.
        let may_lose_version =
            dependency.version.is_some() && !dependency.has_source && !lockfile.is_first_format;
        if is_ours(name) {
            edits.push(Splice::delete(line_around(text, dependency.span.start)));
        } else if may_lose_version && is_unique(name) {
            edits.push(Splice::replace(
                dependency.span.clone(),
                format!("\"{name}\""),
            ));
        }
    }
    edits
}

/// Takes back what cargo changed, on locking the runtime, that the runtime does not need.
pub fn without_needless_changes(before: &str, after: &str) -> String {
    let kept = edges::keep(before, after).unwrap_or_else(|| after.to_owned());
    with_line_ends_of(before, &in_format_of(before, &kept))
}

/// Takes back cargo's move from format 3 to 4, which `strip` could not undo without the journal.
/// The two differ only in how they spell a git source.
fn in_format_of(before: &str, after: &str) -> String {
    let was_3 = before.lines().any(|line| line == "version = 3");
    if was_3 && !after.contains("\"git+") {
        after.replacen("version = 4", "version = 3", 1)
    } else {
        after.to_owned()
    }
}

/// Whether the file stops short. One with a merge conflict is the user's to resolve.
pub fn is_torn(text: &str) -> bool {
    let has_conflict = text.contains("<<<<<<<");
    !has_conflict && !Lockfile::parse(text).is_some_and(|lockfile| lockfile.is_whole())
}

fn differs_by_wiring_alone(before: &str, after: &str) -> bool {
    let (Some(before), Some(after)) = (Lockfile::parse(before), Lockfile::parse(after)) else {
        return false;
    };
    let was_too_old = |name: &str| {
        before
            .packages
            .iter()
            .any(|old| old.name == name && meets_minimum(old) == Some(false))
    };
    let was_replaced =
        |package: &LockedPackage| meets_minimum(package).is_some() && was_too_old(&package.name);
    users_packages(&before, &was_replaced) == users_packages(&after, &was_replaced)
}

/// Whether a package is new enough for the macros, or `None` if they do not share it with the user.
fn meets_minimum(package: &LockedPackage) -> Option<bool> {
    let (_, minimum) = MINIMUM_VERSIONS
        .into_iter()
        .find(|(name, _)| *name == package.name)?;
    let version = Version::parse(&package.version).ok()?;
    if version.major != minimum.major {
        return None;
    }
    Some(version >= minimum)
}

/// What is compared of a package.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Resolved<'a> {
    name: &'a str,
    version: &'a str,
    source: Option<&'a str>,
    dependencies: Vec<&'a str>,
}

/// The packages that the user's own need, without those to `ignore` and what only those need.
fn users_packages<'a>(
    lockfile: &'a Lockfile,
    ignore: &dyn Fn(&LockedPackage) -> bool,
) -> BTreeSet<Resolved<'a>> {
    let mut all = BTreeSet::new();
    for index in lockfile.needed(&|package| !ignore(package)) {
        let package = &lockfile.packages[index];
        if ignore(package) {
            continue;
        }
        let names = package
            .dependencies
            .iter()
            .map(|dependency| dependency.name.as_str());
        all.insert(Resolved {
            name: &package.name,
            version: &package.version,
            source: package.source.as_deref(),
            dependencies: names.filter(|name| !is_ours(name)).collect(),
        });
    }
    all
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
    fn a_dependency_with_a_wide_range_keeps_its_version() {
        let before = lock(&[
            "app 1.0.0: wide",
            "old-only 1.0.0",
            "quote 1.0.2",
            "syn 2.0.0: old-only, quote",
            "wide 1.0.0: quote, syn",
        ]);
        let from_cargo = lock(&[
            "app 1.0.0: debug-probe, wide",
            "debug-probe 0.1.0: syn",
            "quote 1.0.40",
            "syn 3.0.0: quote",
            "wide 1.0.0: quote, syn",
        ]);
        let kept = lock(&[
            "app 1.0.0: debug-probe, wide",
            "debug-probe 0.1.0: syn 3.0.0",
            "old-only 1.0.0",
            "quote 1.0.40",
            "syn 2.0.0: old-only, quote",
            "syn 3.0.0: quote",
            "wide 1.0.0: quote, syn 2.0.0",
        ]);
        assert_eq!(without_needless_changes(&before, &from_cargo), kept);
        let crlf = |text: &str| text.replace('\n', "\r\n");
        assert_eq!(
            without_needless_changes(&crlf(&before), &from_cargo),
            crlf(&kept)
        );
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
