//! Gives packages the dependency, has cargo lock it, and takes all of that back if the command
//! fails.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::{Dependency, DependencyKind, Metadata, Package};

use super::runtime::{self, Runtime};
use crate::edits::journal::Journal;
use crate::edits::locked::{lockfile_path, read_lockfile};
use crate::edits::{Editor, refuse_read_only};
use crate::exit::problem;
use crate::host::cargo::{Cargo, rustc_version};
use crate::host::files;
use crate::host::workspace::Workspace;
use crate::source::edit::Change;
use crate::source::lockfile::{self, Wiring};
use crate::source::manifest::{self, PACKAGE};

pub struct Wire<'a> {
    workspace: &'a Workspace,
    cargo: &'a Cargo<'a>,
    /// `None` where the workspace has its own copy of the runtime.
    runtime: Option<Runtime>,
    path: PathBuf,
    /// Empty if every package has the dependency.
    pub manifests: Vec<Change>,
    lockfile: Option<String>,
    journal: Journal,
}

impl<'a> Wire<'a> {
    pub fn plan(
        workspace: &'a Workspace,
        cargo: &'a Cargo,
        metadata: &Metadata,
        packages: &[String],
    ) -> Result<Self> {
        // One lockfile cannot hold the runtime from two folders, so a copy that is in use serves
        // every member.
        let paths = metadata
            .packages
            .iter()
            .flat_map(ours)
            .filter_map(|dependency| dependency.path.clone());
        let in_use = paths.map(PathBuf::from).find(|path| is_package(path));
        let runtime = match (Runtime::locate(workspace), &in_use) {
            (runtime, Some(path)) => runtime.ok().filter(|runtime| runtime.package() == *path),
            (runtime, None) => Some(runtime?),
        };
        let path = in_use
            .or(runtime.as_ref().map(Runtime::package))
            .unwrap_or_default();
        let lockfile = read_lockfile(workspace)?;

        let mut texts = Texts::default();
        for package in &metadata.packages {
            let is_stale = ours(package)
                .filter_map(|ours| ours.path.as_ref())
                .any(|old| *old != path && !is_package(old.as_ref()));
            if !is_stale && (!packages.contains(&package.name) || has_runtime(package)?) {
                continue;
            }
            let spelled = path
                .to_str()
                .context("the path of the runtime is not UTF-8; set `CARGO_HOME` to one that is")?;
            texts.edit(workspace, package.manifest_path.as_ref(), |text| {
                let rest = if is_stale {
                    manifest::unwire(text, &[])?
                } else {
                    text.to_owned()
                };
                manifest::add_dependency(
                    &rest,
                    spelled,
                    lockfile.is_none() || manifest::notes_no_lockfile(text),
                )
            })?;
        }
        if !texts.0.is_empty() {
            texts.edit(workspace, &workspace.manifest(), manifest::add_profile)?;
        }
        let manifests = texts
            .0
            .into_iter()
            .filter_map(|(path, (before, after))| Change::rewrite(path, &before, after))
            .collect();
        Ok(Self {
            workspace,
            cargo,
            runtime,
            path,
            manifests,
            lockfile,
            journal: Journal::load(workspace),
        })
    }

    /// Writes the manifests, and then `sources`, so that the tree builds at every step.
    pub fn apply(&self, editor: &Editor, sources: Vec<Change>) -> Result<()> {
        if !self.manifests.is_empty() {
            self.cargo.refuse_locked()?;
            refuse_old_toolchain()?;
            refuse_read_only(self.workspace, &lockfile_path(self.workspace))?;
        }
        self.runtime.iter().try_for_each(Runtime::unpack)?;
        if !self.manifests.is_empty() {
            self.record(None)?;
        }
        let plan: Vec<_> = self.manifests.iter().cloned().chain(sources).collect();
        editor.apply(&plan).inspect_err(|_| {
            let is_wired = |change: &Change| files::read_text(&change.path).ok() == change.after;
            if !self.manifests.iter().any(is_wired) {
                let _ = self.journal.save(self.workspace);
            }
        })
    }

    pub fn has_lockfile(&self) -> bool {
        self.lockfile.is_some()
    }

    /// Brings `Cargo.lock` up to date, so that builds with `--locked` go on working.
    pub fn lock(&self, editor: &Editor) -> Result<()> {
        if self.manifests.is_empty() && self.is_locked() {
            return Ok(());
        }
        self.cargo.lock(&self.path)?;
        if let (Some(before), Some(now)) = (&self.lockfile, read_lockfile(self.workspace)?) {
            let kept = lockfile::in_format_of(before, &now);
            editor.apply(Change::rewrite(lockfile_path(self.workspace), &now, kept).as_slice())?;
        }
        self.record(read_lockfile(self.workspace)?)
    }

    /// Takes back what `apply` and `lock` did, after the changes to `sources`.
    pub fn undo(&self, editor: &Editor, sources: Vec<Change>) -> Result<()> {
        let mut plan = sources;
        if !self.manifests.is_empty() {
            plan.extend(self.manifests.iter().rev().cloned().map(Change::reversed));
            let (before, after) = (read_lockfile(self.workspace)?, self.lockfile.clone());
            plan.extend((before != after).then(|| Change {
                path: lockfile_path(self.workspace),
                before,
                after,
            }));
        }
        editor.apply(&plan)?;
        self.journal.save(self.workspace)
    }

    fn is_locked(&self) -> bool {
        self.lockfile.as_deref().and_then(lockfile::find).is_some()
    }

    /// Only the first wiring is recorded: the lockfile before a later one is not the user's own.
    fn record(&self, after: Option<String>) -> Result<()> {
        if self.is_locked() {
            return Ok(());
        }
        let mut journal = self.journal.clone();
        journal
            .lockfiles
            .retain(|wiring| wiring.after.is_some() && wiring.after != after);
        journal.lockfiles.push(Wiring {
            before: self.lockfile.clone(),
            after,
        });
        journal.save(self.workspace)
    }
}

/// The name by which a package's source reaches the runtime, or will.
pub fn crate_name(package: &Package) -> String {
    let normal = ours(package).find(|dependency| dependency.kind == DependencyKind::Normal);
    normal
        .and_then(|dependency| dependency.rename.as_deref())
        .unwrap_or(PACKAGE)
        .replace('-', "_")
}

fn ours(package: &Package) -> impl Iterator<Item = &Dependency> {
    package
        .dependencies
        .iter()
        .filter(|dependency| dependency.name == PACKAGE)
}

fn is_package(folder: &Path) -> bool {
    folder.join("Cargo.toml").is_file()
}

/// Whether all of a package's code can use the runtime. It is an error if our entry could not stand
/// beside the user's.
fn has_runtime(package: &Package) -> Result<bool> {
    let is_general = |dependency: &Dependency| {
        dependency.kind == DependencyKind::Normal && dependency.target.is_none()
    };
    let name = &package.name;
    if package
        .dependencies
        .iter()
        .any(|other| other.rename.as_deref() == Some(PACKAGE) && other.name != PACKAGE)
    {
        return Err(problem(
            format!("`{name}` already calls another crate `{PACKAGE}`"),
            "give that dependency another name",
        ));
    }
    if ours(package).any(|dependency| is_general(dependency) && !dependency.optional) {
        return Ok(true);
    }
    if ours(package).any(|dependency| is_general(dependency) || dependency.rename.is_some()) {
        return Err(problem(
            format!(
                "`{name}` depends on `{PACKAGE}` only in some builds, and probes need it in all"
            ),
            "move that entry to `[dependencies]`, without `optional`, or remove it",
        ));
    }
    Ok(false)
}

fn refuse_old_toolchain() -> Result<()> {
    match (rustc_version(), runtime::rust_version()) {
        (Some(found), Some(needed)) if found < needed => Err(problem(
            format!(
                "probes need Rust {needed} or newer, and this project builds with Rust {found}"
            ),
            "use a newer toolchain while you debug: set `RUSTUP_TOOLCHAIN=stable`, which overrides `rust-toolchain.toml`",
        )),
        _ => Ok(()),
    }
}

/// Manifests, each as it was read and as it is to be.
#[derive(Default)]
struct Texts(BTreeMap<PathBuf, (String, String)>);

impl Texts {
    fn edit(
        &mut self,
        workspace: &Workspace,
        path: &Path,
        edit: impl Fn(&str) -> Result<String>,
    ) -> Result<()> {
        let path = dunce::canonicalize(path.with_file_name(""))?.join("Cargo.toml");
        let (before, now) = match self.0.remove(&path) {
            Some(texts) => texts,
            None => files::read_text(&path).map(|text| (text.clone(), text))?,
        };
        let after = edit(&now).with_context(|| {
            format!(
                "cannot add the dependency to `{}`",
                workspace.relative(&path)
            )
        })?;
        self.0.insert(path, (before, after));
        Ok(())
    }
}
