//! The files on disk that might be debug logs: never committed, and wherever a log can land.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::archive;
use crate::host::git::{Repo, Snapshot};
use crate::host::workspace::{Workspace, here};
use crate::leftovers::survey::{Source, is_jsonl};
use crate::runs::store::Runs;

/// Git may ignore thousands of files, so of those only such names are opened.
const LOG_EXTENSIONS: [&str; 6] = ["jsonl", "ndjson", "json", "log", "txt", "out"];

/// One repository's view of its work tree.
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

/// Each such file, and whether the next commit would add it.
pub fn candidates(
    workspace: &Workspace,
    walked: &[PathBuf],
    sources: &[Source],
) -> Result<BTreeMap<PathBuf, bool>> {
    let named = named_logs(workspace, sources)?;
    let mut repositories = Repositories::default();
    let mut files: BTreeSet<_> = walked
        .iter()
        .filter(|path| !super::is_rust(path))
        .chain(&named)
        .cloned()
        .collect();
    if let Some(tracking) = repositories.of(&workspace.manifest())? {
        // A program started at the top of the repository logs there, outside any workspace.
        let in_workspace = |path: &Path| {
            path.ancestors()
                .any(|dir| dir == workspace.root || dir.join("Cargo.toml").exists())
        };
        files.extend(
            tracking
                .new
                .iter()
                .filter(|path| !in_workspace(path))
                .cloned(),
        );
        let beside = workspace
            .root
            .ancestors()
            .take_while(|dir| dir.starts_with(&tracking.repo.root));
        files.extend(
            beside
                .map(|dir| dir.join("debug-difficult-bug.jsonl"))
                .filter(|path| !in_workspace(path)),
        );
    }
    let mut candidates = BTreeMap::new();
    for path in files {
        let tracking = repositories.of(&path)?;
        let in_diff = tracking.is_some_and(|tracking| tracking.new.contains(&path));
        let likely = || {
            path.extension().is_none_or(|it| {
                LOG_EXTENSIONS
                    .iter()
                    .any(|known| it.eq_ignore_ascii_case(known))
            })
        };
        let is_new = match tracking {
            Some(tracking) if tracking.head.files.contains_key(&path) => false,
            Some(tracking) if is_jsonl(&path) && path.is_file() => !tracking.was_moved_to(&path)?,
            Some(_) => in_diff || likely() || named.contains(&path),
            None => true,
        };
        if is_new && path.symlink_metadata().is_ok_and(|file| file.is_file()) {
            candidates.insert(path, in_diff);
        }
    }
    Ok(candidates)
}

/// A submodule has commits of its own, so each file asks the repository that it is in.
#[derive(Default)]
struct Repositories {
    tops: HashMap<PathBuf, Option<PathBuf>>,
    tracking: HashMap<PathBuf, Option<Tracking>>,
}

impl Repositories {
    fn of(&mut self, file: &Path) -> Result<Option<&Tracking>> {
        let top = || {
            file.ancestors()
                .skip(1)
                .find(|dir| dir.join(".git").exists())
                .map(Path::to_path_buf)
        };
        let Some(top) = self.tops.entry(file.with_file_name("")).or_insert_with(top) else {
            return Ok(None);
        };
        if !self.tracking.contains_key(top) {
            self.tracking.insert(top.clone(), Tracking::of(top)?);
        }
        Ok(self.tracking.get(top).and_then(Option::as_ref))
    }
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
            // Under `cargo test`, a package's folder is the working directory.
            let package = source
                .path
                .ancestors()
                .find(|dir| dir.join("Cargo.toml").exists());
            named.extend(
                [&*here, &workspace.root]
                    .into_iter()
                    .chain(package)
                    .map(|dir| dir.join(file)),
            );
        }
    }
    let real = named
        .iter()
        .filter_map(|path| dunce::canonicalize(path).ok());
    Ok(real
        .filter(|path| !path.ancestors().any(archive::is_archive))
        .collect())
}
