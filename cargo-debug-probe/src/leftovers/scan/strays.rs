//! Lists the files on disk that might be debug logs: those that were never committed, in the places
//! where a log can land.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::compressed::plain_name;
use super::tree::FileTree;
use super::{is_rust, known};
use crate::archive;
use crate::host::git::{Repo, Snapshot};
use crate::host::workspace::{Workspace, here};
use crate::leftovers::survey::debug_log::USUAL_LOG;
use crate::leftovers::survey::{Source, Survey};
use crate::runs::store::Runs;

/// Git may ignore thousands of files. Of those, only the ones with these extensions or with none
/// are opened.
const LOG_EXTENSIONS: [&str; 6] = ["jsonl", "ndjson", "json", "log", "txt", "out"];

pub struct Candidate {
    pub path: PathBuf,
    /// Whether it is staged, or `git add` would take it.
    pub git_would_add: bool,
}

/// In the order of their paths. `walked` are the workspace's files.
pub fn candidates(
    workspace: &Workspace,
    walked: &[PathBuf],
    sources: &[Source],
    repositories: &mut Repositories,
) -> Result<Vec<Candidate>> {
    let named = named_logs(workspace, sources)?;
    let mut paths = named.clone();
    paths.extend(walked.iter().filter(|path| !is_rust(path)).cloned());
    if let Some(tracking) = repositories.of(&workspace.manifest()) {
        paths.extend(tracking.outside_workspaces(workspace));
    }
    let mut candidates = Vec::new();
    for path in paths {
        let tracking = repositories.of(&path);
        let git_would_add = tracking.is_some_and(|tracking| tracking.new.contains(&path));
        let is_worth_opening = match tracking {
            Some(tracking) if tracking.head.files.contains_key(&path) => false,
            Some(_) => git_would_add || is_named_like_a_log(&path) || named.contains(&path),
            None => true,
        };
        if is_worth_opening && path.symlink_metadata().is_ok_and(|file| file.is_file()) {
            candidates.push(Candidate {
                path,
                git_would_add,
            });
        }
    }
    Ok(candidates)
}

pub fn is_named_like_a_log(path: &Path) -> bool {
    let path = plain_name(path);
    let Some(extension) = path.extension() else {
        return true;
    };
    LOG_EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// The files that probes, runs and the environment name, which can be anywhere.
fn named_logs(workspace: &Workspace, sources: &[Source]) -> Result<BTreeSet<PathBuf>> {
    let runs = Runs::of(&workspace.state_dir()).list().unwrap_or_default();
    let mut named: Vec<_> = runs
        .into_iter()
        .filter_map(|stored| stored.run.log)
        .collect();
    named.extend(std::env::var_os("DEBUG_PROBE_LOG").map(PathBuf::from));
    let here = here()?;
    for source in sources {
        for file in source
            .found
            .probes
            .iter()
            .filter_map(|probe| probe.file.as_ref())
        {
            named.push(here.join(file));
            named.push(workspace.root.join(file));
            // Under `cargo test`, a package's folder is the working directory.
            let package = source.path.ancestors().find(|dir| has_manifest(dir));
            named.extend(package.map(|dir| dir.join(file)));
        }
    }
    Ok(named
        .iter()
        .filter_map(|path| dunce::canonicalize(path).ok())
        .filter(|path| !path.ancestors().any(archive::is_archive))
        .collect())
}

fn has_manifest(dir: &Path) -> bool {
    dir.join("Cargo.toml").exists()
}

/// What one repository knows of the files in its work tree.
struct Tracking {
    repo: Repo,
    head: Snapshot,
    /// The files that are staged or that `git add` would take, and that `HEAD` lacks.
    new: BTreeSet<PathBuf>,
}

impl Tracking {
    fn of(dir: &Path) -> Result<Option<Self>> {
        let Some(repo) = Repo::find(dir)? else {
            return Ok(None);
        };
        let head = Snapshot::head(&repo)?;
        let listed = repo.paths([
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
        ])?;
        let new = listed
            .iter()
            .map(|path| repo.root.join(path))
            .filter(|path| !head.files.contains_key(path))
            .collect();
        Ok(Some(Self { repo, head, new }))
    }

    /// Where a program may have logged if it was started outside every workspace, for example at
    /// the top of the repository.
    fn outside_workspaces(&self, workspace: &Workspace) -> Vec<PathBuf> {
        let mut paths: Vec<_> = self.new.iter().cloned().collect();
        // Git may ignore these, so that they are not among the new files.
        let above = workspace
            .root
            .ancestors()
            .take_while(|dir| dir.starts_with(&self.repo.root));
        paths.extend(above.map(|dir| dir.join(USUAL_LOG)));
        paths.retain(|path| {
            !path
                .ancestors()
                .any(|dir| dir == workspace.root || has_manifest(dir))
        });
        paths
    }
}

/// The repositories met so far. A submodule has commits of its own, so there may be several.
#[derive(Default)]
pub struct Repositories {
    /// For each folder, the top of the repository that it is in.
    tops: HashMap<PathBuf, Option<PathBuf>>,
    by_top: HashMap<PathBuf, Option<Tracking>>,
    /// Why git could not read one of them. Its files count as outside git.
    pub failure: Option<String>,
}

impl Repositories {
    /// Takes the files that any of the repositories has had out of a survey of the disk.
    pub fn spare_known(&self, survey: &mut Survey) -> Result<()> {
        for Tracking { repo, head, .. } in self.by_top.values().flatten() {
            if !survey.possible_logs().is_empty() {
                let index = Snapshot::index(repo)?;
                let trees = [FileTree::Disk(&[]), FileTree::Git(&index)];
                known::spare(repo, head, &trees, survey)?;
            }
        }
        Ok(())
    }

    /// The repository that a file is in.
    fn of(&mut self, file: &Path) -> Option<&Tracking> {
        let top = self.tops.entry(file.with_file_name("")).or_insert_with(|| {
            let mut above = file.ancestors().skip(1);
            above
                .find(|dir| dir.join(".git").exists())
                .map(Path::to_path_buf)
        });
        let top = top.as_ref()?;
        if !self.by_top.contains_key(top) {
            let tracking = Tracking::of(top).unwrap_or_else(|error| {
                self.failure = Some(format!("{error:#}"));
                None
            });
            self.by_top.insert(top.clone(), tracking);
        }
        self.by_top.get(top)?.as_ref()
    }
}
