//! The probes as a patch that carries the runtime, so that it builds without this tool.

mod staging;
mod vendor;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cargo_metadata::Metadata;
use serde::Serialize;

use self::staging::Staging;
use crate::host::cargo::{Cargo, ProjectFlags, modules};
use crate::host::git::Repo;
use crate::host::workspace::Workspace;
use crate::leftovers::scan;
use crate::outputs::{Output, OutputKind};
use crate::scratch::entry::same;
use crate::scratch::{changed_paths, copy};
use crate::source::manifest::VENDORED;

pub struct ProbePatch {
    pub bytes: Vec<u8>,
    pub attachment: Attachment,
}

/// What the user and the message need to know of a patch.
#[derive(Serialize)]
pub struct Attachment {
    pub file: PathBuf,
    /// The commit that it applies to.
    pub base: String,
    /// The workspace, from the top of the repository.
    #[serde(skip)]
    pub folder: String,
    /// The files in which it changes more than probes.
    pub other_changes: Vec<String>,
    /// Changes that it lacks: untracked files that are no source, and submodules.
    pub left_out: Vec<String>,
}

impl ProbePatch {
    /// Everything from `base` to the work tree, with the dependency turned to a copy of the
    /// runtime. `base` is HEAD by default, and `file` is in the state folder.
    pub fn build(
        workspace: &Workspace,
        flags: &ProjectFlags,
        base: Option<&str>,
        file: Option<&Path>,
    ) -> Result<Self> {
        let repo = Repo::require(&workspace.root, "`--patch`")?;
        let base = repo.commit(base.unwrap_or("HEAD"))?;
        let metadata = Cargo::new(workspace, flags).metadata()?;
        let choose = || Contents::choose(&repo, workspace, &metadata, &base);
        let contents = modules::parsers()?.install(choose)?;
        let staging = Staging::new(&repo)?;
        let vendored = vendor::files(workspace, &metadata)?;
        let bytes = staging.diff(&base, &contents.paths, &vendored)?;
        let attachment = Attachment {
            file: match file {
                Some(file) => file.into(),
                None => usual_file(workspace),
            },
            base,
            folder: repo.name_of(&workspace.root),
            other_changes: contents.other_changes,
            left_out: contents.left_out,
        };
        Ok(Self { bytes, attachment })
    }

    pub fn write(&self, workspace: &Workspace, force: bool) -> Result<()> {
        let file = &self.attachment.file;
        if file.starts_with(workspace.state_dir()) {
            workspace.ensure_state_dir()?;
        }
        let is_ours = *file == usual_file(workspace);
        Output::claim(file, OutputKind::Patch, force || is_ours)?.write(&self.bytes)
    }
}

fn usual_file(workspace: &Workspace) -> PathBuf {
    workspace.state_dir().join("probes.patch")
}

/// Which changes of the work tree go into the patch.
#[derive(Default)]
struct Contents {
    /// From the top of the repository.
    paths: Vec<PathBuf>,
    other_changes: Vec<String>,
    left_out: Vec<String>,
}

impl Contents {
    fn choose(repo: &Repo, workspace: &Workspace, metadata: &Metadata, base: &str) -> Result<Self> {
        let mut needed_to_build = manifests(workspace, metadata);
        needed_to_build.extend(
            modules::walk(&metadata.packages)?
                .into_iter()
                .map(|file| file.path),
        );
        let logs = scan::logs(workspace)?;
        let is_generated = |file: &PathBuf| {
            logs.contains(file)
                || file.starts_with(workspace.root.join(VENDORED))
                || file.starts_with(&metadata.target_directory)
        };

        let mut contents = Self::default();
        for (path, committed) in changed_paths(repo, base)? {
            let file = repo.root.join(&path);
            if is_generated(&file) {
                continue;
            }
            if committed.is_submodule() {
                contents.left_out.push(workspace.relative(&file));
                continue;
            }
            let old = committed.read(repo, &path)?;
            if !is_lockfile(&path) && !same(&path, &old, &copy::read(&file)?) {
                contents.other_changes.push(workspace.relative(&file));
            }
            contents.paths.push(path);
        }
        for path in repo.paths(["ls-files", "-z", "--others", "--exclude-standard"])? {
            let file = repo.root.join(&path);
            if is_generated(&file) || is_lockfile(&path) {
                continue;
            }
            if needed_to_build.contains(&file) {
                contents.other_changes.push(workspace.relative(&file));
                contents.paths.push(path);
            } else {
                contents.left_out.push(workspace.relative(&file));
            }
        }
        Ok(contents)
    }
}

/// The workspace's manifest, and that of each package.
fn manifests(workspace: &Workspace, metadata: &Metadata) -> BTreeSet<PathBuf> {
    let mut manifests = BTreeSet::from([workspace.manifest()]);
    for package in &metadata.packages {
        manifests.insert(PathBuf::from(&package.manifest_path));
    }
    manifests
}

fn is_lockfile(path: &Path) -> bool {
    path.ends_with("Cargo.lock")
}
