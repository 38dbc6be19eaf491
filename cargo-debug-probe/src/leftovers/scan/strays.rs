//! Lists the files on disk that might be debug logs: those that were never committed, in the places
//! where a log can land.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::is_rust;
use crate::archive;
use crate::host::git::{Repo, Snapshot};
use crate::host::workspace::{Workspace, here};
use crate::leftovers::survey::Source;
use crate::leftovers::survey::debug_log::{USUAL_LOG, is_jsonl};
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
) -> Result<Vec<Candidate>> {
    let named = named_logs(workspace, sources)?;
    let mut paths = named.clone();
    paths.extend(walked.iter().filter(|path| !is_rust(path)).cloned());
    let mut repositories = Repositories::default();
    if let Some(tracking) = repositories.of(&workspace.manifest())? {
        paths.extend(tracking.outside_workspaces(workspace));
    }
    let mut candidates = Vec::new();
    for path in paths {
        let tracking = repositories.of(&path)?;
        let git_would_add = tracking.is_some_and(|tracking| tracking.new.contains(&path));
        let is_worth_opening = match tracking {
            Some(tracking) if tracking.head.files.contains_key(&path) => false,
            Some(tracking) if is_jsonl(&path) && path.is_file() => !tracking.was_moved_to(&path)?,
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

fn is_named_like_a_log(path: &Path) -> bool {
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

    /// Whether a committed data file has gone, and this one has its contents.
    fn was_moved_to(&self, path: &Path) -> Result<bool> {
        let gone: Vec<_> = self
            .head
            .files
            .iter()
            .filter(|(old, _)| is_jsonl(old) && !old.exists())
            .collect();
        if gone.is_empty() {
            return Ok(false);
        }
        let id = self.repo.text([
            OsStr::new("hash-object"),
            OsStr::new("--"),
            path.as_os_str(),
        ])?;
        Ok(gone.iter().any(|(_, blob)| blob.id == id))
    }
}

/// The repositories met so far. A submodule has commits of its own, so there may be several.
#[derive(Default)]
struct Repositories {
    /// For each folder, the top of the repository that it is in.
    tops: HashMap<PathBuf, Option<PathBuf>>,
    by_top: HashMap<PathBuf, Option<Tracking>>,
}

impl Repositories {
    /// The repository that a file is in.
    fn of(&mut self, file: &Path) -> Result<Option<&Tracking>> {
        let top = self.tops.entry(file.with_file_name("")).or_insert_with(|| {
            let mut above = file.ancestors().skip(1);
            above
                .find(|dir| dir.join(".git").exists())
                .map(Path::to_path_buf)
        });
        let Some(top) = top else {
            return Ok(None);
        };
        if !self.by_top.contains_key(top) {
            self.by_top.insert(top.clone(), Tracking::of(top)?);
        }
        Ok(self.by_top.get(top).and_then(Option::as_ref))
    }
}
