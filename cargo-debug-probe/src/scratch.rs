//! A copy of the user's repository without probes, in which a command can run on any version of the
//! code.

mod changes;
pub mod copy;
pub mod entry;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

pub use self::changes::changed_paths;
pub use self::copy::moved;
use self::entry::Entry;
use crate::fingerprint::digest::digest;
use crate::host::cargo::{Cargo, ProjectFlags, modules};
use crate::host::console::Console;
use crate::host::files;
use crate::host::git::Repo;
use crate::host::process::{Launch, Mode};
use crate::host::workspace::{STATE_DIR, Workspace, create_private_dir, here};
use crate::leftovers::scan;
use crate::source::outline::SourceFile;

/// It lies outside the repository, where neither git nor cargo can find the original by looking
/// upward.
pub struct Scratch {
    /// The original.
    repo: Repo,
    /// The copy of its top folder.
    pub root: PathBuf,
    /// The workspace in the copy.
    pub workspace: Workspace,
    flags: ProjectFlags,
    /// Where the original is built, and where cargo would build it by default.
    pub target_dirs: [PathBuf; 2],
    /// Holds all the rest.
    pub home: PathBuf,
    /// Shared with no other copy, since cargo would take one's artifacts for the other's.
    build_dir: PathBuf,
    _lock: std::fs::File,
}

impl Scratch {
    /// Copies the work tree. `also` names ignored paths to copy whatever their size.
    pub fn new(
        repo: &Repo,
        workspace: &Workspace,
        flags: &ProjectFlags,
        also: &[PathBuf],
        console: &Console,
    ) -> Result<Self> {
        let target_dir = Cargo::new(workspace, flags).target_dir();
        let ours = target_dir.join("debug-probe");
        create_private_dir(&ours)?;
        let lock = lock(&ours.join("prove.lock"), console)?;
        // The same path each time keeps cargo's cache useful, and clears what a killed `prove`
        // left.
        let name = format!(
            "debug-probe-prove-{}",
            digest(ours.as_os_str().as_encoded_bytes())
        );
        let home = dunce::canonicalize(std::env::temp_dir())
            .context("cannot find the temporary folder")?
            .join(name);
        copy::create_afresh(&home)?;
        let root = copy::mirror_surroundings(&repo.root, &home.join("tree"))?;
        let workspace_copy = Workspace {
            root: root.join(workspace.root.strip_prefix(&repo.root)?),
        };
        let flags = ProjectFlags {
            manifest_path: Some(workspace_copy.manifest()),
            ..flags.clone()
        };
        let build_dir = ours.join("prove");
        let target_dirs = [target_dir, workspace.root.join("target")];
        let scratch = Self {
            repo: repo.clone(),
            target_dirs,
            root,
            workspace: workspace_copy,
            flags,
            home,
            build_dir,
            _lock: lock,
        };

        let mut left_out: BTreeSet<_> = scan::logs(workspace)?.into_iter().collect();
        left_out.extend(scratch.target_dirs.clone());
        left_out.extend([workspace.root.join(STATE_DIR), scratch.home.clone()]);
        let also = also
            .iter()
            .map(fs_err::canonicalize)
            .collect::<Result<Vec<_>, _>>()?;
        for path in copy::bulky_ignored(repo, &left_out)? {
            if !also.iter().any(|wanted| {
                dunce::simplified(wanted).starts_with(&path)
                    || path.starts_with(dunce::simplified(wanted))
            }) {
                let shown = workspace.relative(&path);
                console.warn(format_args!(
                    "`{shown}` is large and ignored by git, so the copy lacks it; `--copy` takes it"
                ));
                left_out.insert(path);
            }
        }
        // With a history of its own, a build script that asks git for the commit still works.
        let clone = [
            "clone",
            "--quiet",
            "--shared",
            "--no-checkout",
            "--template=",
        ]
        .map(OsString::from);
        let _ = repo.run(
            clone
                .into_iter()
                .chain([repo.root.clone().into(), scratch.root.clone().into()]),
        );
        copy::tree(
            &repo.root,
            &scratch.root,
            &|path| left_out.contains(path) || copy::is_cache_or_git(path),
            true,
        )?;
        // Scripts look for what cargo built where it usually is.
        for usual in scratch
            .target_dirs
            .iter()
            .filter_map(|dir| scratch.inside(dir))
        {
            fs_err::create_dir_all(&scratch.build_dir)?;
            let _ = copy::link(&scratch.build_dir, &usual);
        }
        scan::strip_copy(&scratch.workspace.root)?;
        Ok(scratch)
    }

    /// Makes the copy as it first was, but for these paths. Nothing that an earlier command wrote
    /// there is left.
    pub fn check_out<'a>(
        &self,
        entries: impl IntoIterator<Item = (&'a Path, Option<&'a Entry>)>,
    ) -> Result<()> {
        let pristine = self.home.join("pristine");
        if pristine.exists() {
            files::delete(&self.root)?;
        } else {
            fs_err::rename(&self.root, &pristine)?;
        }
        self.outlast_last_build()?;
        copy::tree(&pristine, &self.root, &|_| false, false)?;
        let entries: Vec<_> = entries.into_iter().collect();
        // All go before any comes, since a file may take the place of a folder.
        for (path, _) in &entries {
            copy::remove_within(&self.root, path)?;
        }
        for (path, entry) in entries {
            entry.map_or(Ok(()), |entry| copy::write(entry, &self.root.join(path)))?;
        }
        scan::strip_copy(&self.workspace.root)
    }

    /// The copy's module tree, as it is checked out.
    pub fn modules(&self) -> Result<Vec<SourceFile>> {
        modules::walk(&Cargo::new(&self.workspace, &self.flags).metadata()?)
    }

    /// The user's command, moved into the copy.
    pub fn launch(&self, command: &[String], timeout: Option<Duration>) -> Result<Launch> {
        let words = command
            .iter()
            .map(|word| copy::moved(word, &self.repo.root, &self.root));
        let mut launch = Launch::new(words, Mode::Background { timeout });
        let cwd = self
            .inside(&here()?)
            .filter(|dir| dir.is_dir())
            .unwrap_or_else(|| self.workspace.root.clone());
        // A relative program is looked for from our directory on some systems.
        if let Some(program) = launch
            .command
            .first_mut()
            .filter(|program| Path::new(program).components().count() > 1)
        {
            *program = cwd.join(&program).into();
        }
        let paths = [
            ("CARGO_TARGET_DIR", &self.build_dir),
            ("CARGO_BUILD_BUILD_DIR", &self.build_dir),
            ("PWD", &cwd),
        ];
        launch
            .env
            .extend(paths.map(|(name, path)| (name.into(), path.into())));
        // Under a git hook these name the user's repository.
        let git = self.root.join(".git");
        for (name, path) in [
            ("GIT_DIR", git.clone()),
            ("GIT_WORK_TREE", self.root.clone()),
            ("GIT_INDEX_FILE", git.join("index")),
        ] {
            launch
                .env
                .extend(std::env::var_os(name).map(|_| (name.into(), path.into())));
        }
        launch.env.extend(
            self.flags
                .offline
                .then(|| ("CARGO_NET_OFFLINE".into(), "true".into())),
        );
        launch.cwd = Some(cwd);
        Ok(launch)
    }

    /// Output from the copy, with its paths as they are in the original, from its top.
    pub fn localised(&self, output: &str) -> String {
        let output = copy::moved(output, &self.build_dir, "target".as_ref());
        copy::moved(&output, &self.root, ".".as_ref())
    }

    /// The copy of a path in the repository.
    fn inside(&self, path: &Path) -> Option<PathBuf> {
        Some(self.root.join(path.strip_prefix(&self.repo.root).ok()?))
    }

    /// Cargo rebuilds what is newer than its last build, and some file systems count in whole
    /// seconds.
    fn outlast_last_build(&self) -> Result<()> {
        let stamp = |dir: &Path| -> Result<SystemTime> {
            let path = dir.join("stamp");
            fs_err::write(&path, "now")?;
            Ok(fs_err::metadata(path)?.modified()?)
        };
        fs_err::create_dir_all(&self.build_dir)?;
        let built = stamp(&self.build_dir)?;
        for _ in 0..500 {
            if stamp(&self.home)? > built {
                return Ok(());
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        // The two clocks disagree, so only an empty cache is safe.
        files::delete(&self.build_dir)?;
        Ok(fs_err::create_dir_all(&self.build_dir)?)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = files::delete(&self.home);
    }
}

fn lock(path: &Path, console: &Console) -> Result<std::fs::File> {
    let file = fs_err::File::create(path)?.into_file();
    if matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
        console.status(
            "Blocking",
            "waiting for another `prove` with this target directory",
        );
        file.lock()
            .with_context(|| format!("cannot lock `{}`", path.display()))?;
    }
    Ok(file)
}
