//! Reads a workspace's source as rustc would reach it: from each target's root, through its `mod`
//! items.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use cargo_metadata::{Package, Target};
use rayon::prelude::*;

use crate::source::outline::{self, Mount, Outline, Place, Role, SourceFile};

/// Parsing recurses as deep as the code nests. This is enough for all that `source::nesting` lets
/// through, and only what is used of it takes memory.
const STACK: usize = 256 << 20;

/// A file still to be visited.
struct Visit {
    place: Place,
    /// With symlinks resolved, and followed by the files that led here.
    trail: Vec<PathBuf>,
    mount: Mount,
}

/// Every file of these packages, in the order of their paths.
pub fn walk(packages: &[Package]) -> Result<Vec<SourceFile>> {
    let pool = parsers()?;
    let mut files = BTreeMap::<PathBuf, SourceFile>::new();
    let roots = packages.iter().flat_map(|package| {
        package
            .targets
            .iter()
            .map(move |target| root(package, target))
    });
    let mut visits: Vec<_> = roots.flatten().collect();
    while !visits.is_empty() {
        let mut unread: Vec<_> = visits
            .iter()
            .map(|visit| &visit.trail[0])
            .filter(|path| !files.contains_key(*path))
            .collect();
        unread.sort();
        unread.dedup();
        let read: Vec<_> = pool.install(|| unread.par_iter().map(|path| read(path)).collect());
        files.extend(read.into_iter().map(|file| (file.path.clone(), file)));
        let mut next = Vec::new();
        for mut visit in visits {
            let Some(file) = files.get_mut(&visit.trail[0]) else {
                continue;
            };
            visit.mount.role = role_under(visit.mount.role, file.outline.is_test);
            let is_new_crate = file
                .roots
                .insert(visit.trail[visit.trail.len() - 1].clone());
            let is_new_mount = !file.mounts.contains(&visit.mount);
            if is_new_crate || is_new_mount {
                next.extend(children(&visit, &file.outline));
            }
            if is_new_mount {
                file.mounts.push(visit.mount);
            }
        }
        visits = next;
    }
    Ok(files.into_values().collect())
}

/// Threads with room to parse any file.
pub fn parsers() -> Result<rayon::ThreadPool> {
    Ok(rayon::ThreadPoolBuilder::new().stack_size(STACK).build()?)
}

/// The path of a file or folder that exists, spelled as those of [`walk`] are.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    dunce::canonicalize(path).ok()
}

fn root(package: &Package, target: &Target) -> Option<Visit> {
    let role = role_under(
        if target.is_custom_build() {
            Role::BuildScript
        } else {
            Role::Product
        },
        target.is_test() || target.is_bench(),
    );
    let mount = Mount {
        package: package.name.to_string(),
        module: target.name.replace('-', "_"),
        role,
    };
    let trail = vec![dunce::canonicalize(&target.src_path).ok()?];
    Some(Visit {
        place: Place::crate_root(target.src_path.clone().into()),
        trail,
        mount,
    })
}

fn children(parent: &Visit, outline: &Outline) -> Vec<Visit> {
    let mut visits = Vec::new();
    for declaration in &outline.declarations {
        for place in declaration.candidates(&parent.place) {
            let Some(path) = dunce::canonicalize(&place.file)
                .ok()
                .filter(|path| !parent.trail.contains(path))
            else {
                continue;
            };
            let Mount {
                package,
                module,
                role,
            } = &parent.mount;
            let role = role_under(*role, declaration.is_test);
            let mount = Mount {
                package: package.clone(),
                module: declaration.module(module),
                role,
            };
            visits.push(Visit {
                place,
                trail: [&[path], &parent.trail[..]].concat(),
                mount,
            });
        }
    }
    visits
}

fn role_under(role: Role, is_test: bool) -> Role {
    if is_test && role == Role::Product {
        Role::Test
    } else {
        role
    }
}

/// One file, not yet as part of any crate. Call it on one of the [`parsers`].
pub fn read(path: &Path) -> SourceFile {
    let bytes = std::fs::read(path).map_err(|error| format!("cannot be read: {error}"));
    let text =
        bytes.and_then(|bytes| String::from_utf8(bytes).map_err(|_| "is not UTF-8".to_owned()));
    let outlined = text.and_then(|text| match outline::of(&text) {
        Ok(outline) => Ok((text, outline)),
        Err(error) => Err(format!("does not parse: {error}")),
    });
    // The outline keeps no span, and this thread has no others. Without this, it would keep every
    // file's text.
    proc_macro2::extra::invalidate_current_thread_spans();
    let unreadable = outlined.as_ref().err().cloned();
    let (text, outline) = outlined.unwrap_or_default();
    SourceFile {
        path: path.to_path_buf(),
        text,
        outline,
        unreadable,
        mounts: Vec::new(),
        roots: BTreeSet::new(),
    }
}
