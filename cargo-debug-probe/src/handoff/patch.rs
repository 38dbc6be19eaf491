//! The probes as a patch that carries the runtime, made by git in an index and an object store of
//! its own.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Result;
use debug_probe::__cli::sources;
use tempfile::TempDir;
use toml_edit::{Item, Value};

use crate::host::cargo::{Cargo, ProjectFlags, modules};
use crate::host::files;
use crate::host::git::Repo;
use crate::host::workspace::Workspace;
use crate::leftovers::scan;
use crate::scratch::entry::same;
use crate::scratch::{changed_paths, copy};
use crate::source::edit::{Splice, splice};
use crate::source::manifest::{self, PACKAGE, VENDORED};

pub struct Patch {
    pub bytes: Vec<u8>,
    /// The files in which it changes more than probes.
    pub other_changes: Vec<String>,
    /// Changes that it lacks: untracked files that are no source, and submodules.
    pub left_out: Vec<String>,
}

/// Everything from `base` to the work tree, with the dependency turned to a copy of the runtime.
pub fn build(
    repo: &Repo,
    workspace: &Workspace,
    flags: &ProjectFlags,
    base: &str,
) -> Result<Patch> {
    let metadata = Cargo::new(workspace, flags).metadata()?;
    let mut manifests: BTreeSet<_> = metadata
        .packages
        .iter()
        .map(|package| PathBuf::from(&package.manifest_path))
        .collect();
    manifests.insert(workspace.manifest());
    let built: BTreeSet<_> = modules::walk(&metadata)?
        .into_iter()
        .map(|file| file.path)
        .chain(manifests.clone())
        .collect();
    let logs = scan::logs(workspace)?;

    let (mut paths, mut other_changes, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
    let tracked = changed_paths(repo, base)?
        .into_iter()
        .map(|(path, committed)| (path, Some(committed)));
    let untracked = repo
        .paths(["ls-files", "-z", "--others", "--exclude-standard"])?
        .into_iter()
        .map(|path| (path, None));
    for (path, committed) in tracked.chain(untracked) {
        let full = repo.root.join(&path);
        let is_lockfile = path.ends_with("Cargo.lock");
        let is_ours = logs.contains(&full) || full.starts_with(workspace.root.join(VENDORED));
        if is_ours
            || full.starts_with(&metadata.target_directory)
            || (is_lockfile && committed.is_none())
        {
            continue;
        }
        if committed
            .as_ref()
            .map_or(!built.contains(&full), |committed| committed.is_submodule())
        {
            left_out.push(workspace.relative(&full));
            continue;
        }
        let old = committed
            .map(|committed| committed.read(repo, &path))
            .transpose()?
            .flatten();
        if !is_lockfile && !same(&path, &old, &copy::read(&full)?) {
            other_changes.push(workspace.relative(&full));
        }
        paths.push(path);
    }

    let dependencies = metadata
        .packages
        .iter()
        .flat_map(|package| &package.dependencies);
    let runtimes: Vec<PathBuf> = dependencies
        .filter(|d| d.name == PACKAGE)
        .filter_map(|d| Some(d.path.clone()?.into()))
        .collect();
    let bytes =
        Staging::new(repo, base)?.diff(&paths, &vendored(workspace, &manifests, &runtimes)?)?;
    Ok(Patch {
        bytes,
        other_changes,
        left_out,
    })
}

/// The runtime's files, and the manifests as they must be to use them.
fn vendored(
    workspace: &Workspace,
    manifests: &BTreeSet<PathBuf>,
    runtimes: &[PathBuf],
) -> Result<BTreeMap<PathBuf, String>> {
    if runtimes.is_empty() {
        return Ok(BTreeMap::new());
    }
    let home = workspace.root.join(VENDORED);
    let mut texts: BTreeMap<_, _> = sources()
        .into_iter()
        .map(|(path, text)| (home.join(path), text.to_owned()))
        .collect();
    let real = |path: &Path| dunce::canonicalize(path).unwrap_or_else(|_| path.into());
    for path in manifests {
        let (dir, before) = (path.with_file_name(""), files::read_text(path)?);
        let is_runtime = |given: &str| {
            runtimes
                .iter()
                .any(|runtime| real(runtime) == real(&dir.join(given)))
        };
        let mut text = repointed(&before, is_runtime, &relative(&dir, &home.join(PACKAGE)))?;
        if *path == workspace.manifest() {
            text = manifest::exclude_vendored(&text)?;
        }
        texts.extend((text != before).then(|| (path.clone(), text)));
    }
    Ok(texts)
}

/// The manifest with `to` for each `path` that leads to the runtime, in whichever table it stands.
fn repointed(text: &str, is_runtime: impl Fn(&str) -> bool, to: &str) -> Result<String> {
    let document = toml_edit::Document::parse(text)?;
    let (mut items, mut splices) = (vec![document.as_item()], Vec::new());
    while let Some(item) = items.pop() {
        let path = item
            .get("path")
            .filter(|path| path.as_str().is_some_and(&is_runtime));
        splices.extend(
            path.and_then(Item::span)
                .map(|span| Splice::replace(span, Value::from(to).to_string())),
        );
        items.extend(
            item.as_table_like()
                .into_iter()
                .flat_map(|table| table.iter().map(|(_, child)| child)),
        );
    }
    Ok(splice(text, splices))
}

fn relative(from: &Path, to: &Path) -> String {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let parts = from
        .iter()
        .skip(shared)
        .map(|_| OsStr::new(".."))
        .chain(to.iter().skip(shared));
    parts
        .map(OsStr::to_string_lossy)
        .collect::<Vec<_>>()
        .join("/")
}

/// Through git, line ends, filters, modes and binary files come out as `git apply` expects them.
struct Staging<'a> {
    repo: &'a Repo,
    base: &'a str,
    env: Vec<(&'static str, PathBuf)>,
    _dir: TempDir,
}

impl<'a> Staging<'a> {
    fn new(repo: &'a Repo, base: &'a str) -> Result<Self> {
        let dir = TempDir::new()?;
        let objects = dir.path().join("objects");
        let theirs = repo
            .root
            .join(repo.text(["rev-parse", "--git-path", "objects"])?);
        files::write_private(
            &objects.join("info/alternates"),
            theirs.as_os_str().as_encoded_bytes(),
        )?;
        let env = vec![
            ("GIT_INDEX_FILE", dir.path().join("index")),
            ("GIT_OBJECT_DIRECTORY", objects),
        ];
        Ok(Self {
            repo,
            base,
            env,
            _dir: dir,
        })
    }

    fn git(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let settings = [
            "-c",
            "core.splitIndex=false",
            "-c",
            "core.fsmonitor=false",
            "-c",
            "core.safecrlf=false",
        ];
        self.repo
            .feed_with(&self.env, settings.iter().chain(args), input)
    }

    /// The diff from the base to these paths of the work tree and these texts.
    fn diff(&self, paths: &[PathBuf], texts: &BTreeMap<PathBuf, String>) -> Result<Vec<u8>> {
        self.git(&["read-tree", self.base], &[])?;
        let listed: Vec<u8> = paths
            .iter()
            .flat_map(|path| [path.as_os_str().as_encoded_bytes(), b"\0"].concat())
            .collect();
        self.git(
            &[
                "update-index",
                "--add",
                "--remove",
                "--replace",
                "-z",
                "--stdin",
            ],
            &listed,
        )?;
        let mut entries = String::new();
        for (path, text) in texts {
            let name = self.repo.name_of(path);
            let object = self.git(
                &["hash-object", "-w", "--stdin", &format!("--path={name}")],
                text.as_bytes(),
            )?;
            entries += &format!(
                "100644 {}\t{name}\0",
                String::from_utf8_lossy(&object).trim()
            );
        }
        self.git(&["update-index", "-z", "--index-info"], entries.as_bytes())?;
        self.git(
            &[
                "diff-index",
                "--cached",
                "--patch",
                "--binary",
                "--no-renames",
                self.base,
                "--",
            ],
            &[],
        )
    }
}
