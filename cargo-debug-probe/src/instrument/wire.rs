//! Gives packages the dependency, has cargo lock it, and takes all of that back if the command
//! fails.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::{Dependency, DependencyKind, Metadata, Package};

use super::BuildTree;
use crate::builds::runtime::{self, Runtime, dependencies_of};
use crate::edits::journal::Journal;
use crate::edits::locked::read_lockfile;
use crate::edits::{Editor, refuse_read_only};
use crate::exit::problem;
use crate::host::cargo::{Cargo, config};
use crate::host::files;
use crate::host::workspace::Workspace;
use crate::leftovers::scan;
use crate::source::edit::Change;
use crate::source::lockfile::{self, Wiring};
use crate::source::manifest::{self, PACKAGE};

/// The changes that let some packages use the runtime.
pub struct Wire<'a> {
    workspace: &'a Workspace,
    cargo: &'a Cargo<'a>,
    source: RuntimeSource,
    /// Empty if every package has the dependency.
    pub manifests: Vec<Change>,
    lockfile_path: PathBuf,
    /// The lockfile and the journal as they were before any change.
    lockfile: Option<String>,
    journal: Journal,
}

/// The copy of the runtime that the packages depend on.
enum RuntimeSource {
    /// The one that this binary carries.
    Ours(Runtime),
    /// Another, which a member depends on already. This is its package's folder.
    InUse(PathBuf),
}

impl RuntimeSource {
    /// One lockfile cannot hold the runtime from two folders, so a copy that is in use serves every
    /// member.
    fn choose(workspace: &Workspace, metadata: &Metadata) -> Result<Self> {
        let ours = Runtime::locate(workspace);
        let mut paths = metadata.packages.iter().flat_map(runtime::paths_in);
        match (paths.find(|path| is_package(path)), ours) {
            (Some(in_use), Ok(ours)) if ours.package() == in_use => Ok(Self::Ours(ours)),
            (Some(in_use), _) => Ok(Self::InUse(in_use.into())),
            (None, ours) => ours.map(Self::Ours),
        }
    }

    fn package(&self) -> PathBuf {
        match self {
            Self::Ours(runtime) => runtime.package(),
            Self::InUse(folder) => folder.clone(),
        }
    }
}

impl<'a> Wire<'a> {
    /// Also mends any other member whose dependency leads to a folder that is gone.
    pub fn plan(tree: &'a BuildTree, metadata: &Metadata, packages: &[String]) -> Result<Self> {
        let workspace = tree.workspace;
        refuse_namesake(metadata)?;
        let source = RuntimeSource::choose(workspace, metadata)?;
        let path = source.package();
        let lockfile_path = config::lockfile(workspace);
        let lockfile = read_lockfile(&lockfile_path)?;

        let mut manifests = Manifests::default();
        for package in &metadata.packages {
            let is_stale = runtime::paths_in(package).any(|old| old != path && !is_package(old));
            let needs_entry =
                is_stale || (packages.contains(&package.name) && !has_runtime(package)?);
            if !needs_entry {
                continue;
            }
            let path = path
                .to_str()
                .context("the path of the runtime is not UTF-8; set `CARGO_HOME` to one that is")?;
            manifests.edit(workspace, package.manifest_path.as_ref(), &|text| {
                let had_no_lockfile = lockfile.is_none() || manifest::notes_no_lockfile(text);
                let rest = if is_stale {
                    manifest::unwire(text, &[])?
                } else {
                    text.to_owned()
                };
                manifest::add_dependency(&rest, path, had_no_lockfile)
            })?;
        }
        if !manifests.is_empty() {
            manifests.edit(workspace, &workspace.manifest(), &manifest::add_profile)?;
        }
        Ok(Self {
            workspace,
            cargo: &tree.cargo,
            source,
            manifests: manifests.into_changes(),
            lockfile_path,
            lockfile,
            journal: Journal::load(workspace),
        })
    }

    pub fn adds_dependency(&self) -> bool {
        !self.manifests.is_empty()
    }

    /// Writes the manifests, and then `sources`, so that the tree builds at every step.
    pub fn apply(&self, editor: &Editor, sources: Vec<Change>) -> Result<()> {
        if self.adds_dependency() {
            self.cargo.refuse_locked()?;
            runtime::refuse_old_toolchain(self.cargo)?;
            refuse_read_only(self.workspace, &self.lockfile_path)?;
        }
        if let RuntimeSource::Ours(runtime) = &self.source {
            runtime.unpack()?;
        }
        if self.adds_dependency() {
            self.record(None)?;
        }
        let mut plan = self.manifests.clone();
        plan.extend(sources);
        let applied = editor.apply(&plan);
        // The journal must not tell of a wiring that reached no manifest.
        let is_written = |change: &Change| files::read_text(&change.path).ok() == change.after;
        if applied.is_err() && !self.manifests.iter().any(is_written) {
            let _ = self.journal.save(self.workspace);
        }
        applied
    }

    pub fn has_lockfile(&self) -> bool {
        self.lockfile.is_some()
    }

    /// Brings `Cargo.lock` up to date, so that builds with `--locked` go on working.
    pub fn lock(&self, editor: &Editor) -> Result<()> {
        if !self.adds_dependency() && self.was_locked() {
            return Ok(());
        }
        self.cargo.lock(&self.source.package())?;
        let path = &self.lockfile_path;
        if let (Some(before), Some(now)) = (&self.lockfile, read_lockfile(path)?) {
            let kept = lockfile::without_needless_changes(before, &now);
            editor.apply(Change::rewrite(path, &now, kept).as_slice())?;
        }
        self.record(read_lockfile(path)?)
    }

    /// Takes back what `apply` and `lock` did, after the changes to `sources`.
    pub fn undo(&self, editor: &Editor, sources: Vec<Change>) -> Result<()> {
        let mut plan = sources;
        if self.adds_dependency() {
            plan.extend(self.manifests.iter().rev().cloned().map(Change::reversed));
            let locked = read_lockfile(&self.lockfile_path)?;
            if locked != self.lockfile {
                plan.push(Change {
                    path: self.lockfile_path.clone(),
                    before: locked,
                    after: self.lockfile.clone(),
                });
            }
        }
        editor.apply(&plan)?;
        self.journal.save(self.workspace)
    }

    /// Whether the lockfile held the runtime to begin with.
    fn was_locked(&self) -> bool {
        self.lockfile.as_deref().and_then(lockfile::find).is_some()
    }

    /// Notes the lockfile's old text in the journal, for `strip`. `after` is `None` until cargo has
    /// locked the runtime.
    ///
    /// Only the first wiring is recorded: the lockfile before a later one is not the user's own.
    fn record(&self, after: Option<String>) -> Result<()> {
        if self.was_locked() {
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

/// One workspace cannot hold our runtime beside another crate of its name.
pub fn refuse_namesake(metadata: &Metadata) -> Result<()> {
    for package in &metadata.packages {
        let uses_the_name = package.name == PACKAGE || dependencies_of(package).next().is_some();
        if uses_the_name && scan::reach::has_namesake(package.manifest_path.as_ref())? {
            return Err(problem(
                format!(
                    "`{}` already has a crate called `{PACKAGE}`, which is not the probes' runtime",
                    package.name
                ),
                "give that crate another name while you debug",
            ));
        }
    }
    Ok(())
}

fn is_package(folder: &Path) -> bool {
    folder.join("Cargo.toml").is_file()
}

/// Whether all of a package's code can use the runtime. It is an error if our entry could not stand
/// beside the user's.
fn has_runtime(package: &Package) -> Result<bool> {
    let name = &package.name;
    let takes_our_name =
        |other: &Dependency| other.rename.as_deref() == Some(PACKAGE) && other.name != PACKAGE;
    if package.dependencies.iter().any(takes_our_name) {
        return Err(problem(
            format!("`{name}` already calls another crate `{PACKAGE}`"),
            "give that dependency another name",
        ));
    }
    let is_general =
        |ours: &Dependency| ours.kind == DependencyKind::Normal && ours.target.is_none();
    if dependencies_of(package).any(|ours| is_general(ours) && !ours.optional) {
        return Ok(true);
    }
    // Cargo allows neither a second entry in `[dependencies]`, nor one crate under two names.
    if dependencies_of(package).any(|ours| is_general(ours) || ours.rename.is_some()) {
        return Err(problem(
            format!(
                "`{name}` depends on `{PACKAGE}` only in some builds, and probes need it in all"
            ),
            "move that entry to `[dependencies]`, without `optional`, or remove it",
        ));
    }
    Ok(false)
}

/// The manifests being edited, by path. One may be edited twice: as a member and as the root.
#[derive(Default)]
struct Manifests(BTreeMap<PathBuf, Edited>);

struct Edited {
    original: String,
    text: String,
}

impl Manifests {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn edit(
        &mut self,
        workspace: &Workspace,
        path: &Path,
        edit: &dyn Fn(&str) -> Result<String>,
    ) -> Result<()> {
        let path = dunce::canonicalize(path.with_file_name(""))?.join("Cargo.toml");
        let mut manifest = match self.0.remove(&path) {
            Some(manifest) => manifest,
            None => {
                let text = files::read_text(&path)?;
                Edited {
                    original: text.clone(),
                    text,
                }
            }
        };
        let shown = workspace.relative(&path);
        manifest.text = edit(&manifest.text)
            .with_context(|| format!("cannot add the dependency to `{shown}`"))?;
        self.0.insert(path, manifest);
        Ok(())
    }

    fn into_changes(self) -> Vec<Change> {
        self.0
            .into_iter()
            .filter_map(|(path, manifest)| Change::rewrite(path, &manifest.original, manifest.text))
            .collect()
    }
}
