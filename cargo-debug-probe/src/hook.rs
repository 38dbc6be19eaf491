//! The pre-commit hook on disk: where git looks for it, and putting ours beside whatever is there.

pub mod script;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub use self::script::Mode;
use self::script::SET_ASIDE;
use crate::exit::problem;
use crate::host::files;
use crate::host::git::{Repo, path_from};
use crate::source::edit::Change;

/// The mode of the installed hook, if git would run one of ours.
pub fn state(repo: &Repo) -> Result<Option<Mode>> {
    let hook = Hook::find(repo)?;
    Ok(hook
        .script()?
        .as_deref()
        .and_then(Mode::of)
        .filter(|_| is_executable(&hook.path)))
}

pub struct Hook {
    pub path: PathBuf,
}

/// What to do with the hook's file.
pub struct Edit {
    pub change: Change,
    /// The earlier hook moves to this path first, when ours is installed; it comes back from there
    /// when ours is removed.
    pub set_aside: Option<PathBuf>,
}

impl Hook {
    /// Git's answer covers `core.hooksPath`, linked worktrees and submodules.
    pub fn find(repo: &Repo) -> Result<Self> {
        Ok(Self {
            path: located(repo, &["--git-path", "hooks"])?.join("pre-commit"),
        })
    }

    /// Whether other repositories may take their hooks from the same folder.
    pub fn is_shared(&self, repo: &Repo) -> Result<bool> {
        let setting = repo
            .ask([
                "config",
                "--show-scope",
                "--type=path",
                "--get",
                "core.hooksPath",
            ])?
            .unwrap_or_default();
        let for_all = matches!(setting.split_once('\t'), Some(("global" | "system", path)) if Path::new(path).is_absolute());
        let common = located(repo, &["--git-common-dir"])?;
        let main_work_tree = common
            .parent()
            .filter(|_| common.ends_with(".git"))
            .unwrap_or(&common);
        Ok(
            for_all
                || !(self.path.starts_with(&repo.root) || self.path.starts_with(main_work_tree)),
        )
    }

    fn script(&self) -> Result<Option<String>> {
        Ok(files::read_if_present(&self.path)?.and_then(|bytes| String::from_utf8(bytes).ok()))
    }

    fn set_aside(&self) -> PathBuf {
        self.path.with_file_name(SET_ASIDE)
    }

    pub fn plan_install(&self, mode: Mode) -> Result<Edit> {
        let dir = self.path.with_file_name("");
        if dir
            .components()
            .as_path()
            .metadata()
            .is_ok_and(|found| !found.is_dir())
        {
            return Err(problem(
                format!(
                    "git looks for hooks in `{}`, which is not a folder",
                    dir.components().as_path().display()
                ),
                "point `core.hooksPath` at a folder, or unset it",
            ));
        }
        let before = self.script()?;
        // A symlink leads to a file that is not the hook's alone, and a hook that cannot run should
        // stay switched off.
        let editable = !self.path.is_symlink() && is_executable(&self.path);
        let edited = before.as_deref().and_then(|script| match Mode::of(script) {
            Some(_) => Some(script::switched(script, mode)),
            None => script::within(script, mode).filter(|_| editable),
        });
        let set_aside = (edited.is_none() && is_there(&self.path)).then(|| self.set_aside());
        if let Some(taken) = set_aside.as_ref().filter(|path| is_there(path)) {
            return Err(problem(
                format!(
                    "the hook has to move to `{}`, and that file exists",
                    taken.display()
                ),
                "remove it, or merge it into `pre-commit`, and try again",
            ));
        }
        let before = before.filter(|_| edited.is_some());
        let after = edited.or_else(|| Some(script::alone(mode)));
        Ok(Edit {
            change: Change {
                path: self.path.clone(),
                before,
                after,
            },
            set_aside,
        })
    }

    /// `None` if the hook has none of our lines.
    pub fn plan_uninstall(&self) -> Result<Option<Edit>> {
        let Some(script) = self.script()?.filter(|script| Mode::of(script).is_some()) else {
            return Ok(None);
        };
        let after = script::without(&script);
        let set_aside = Some(self.set_aside()).filter(|path| is_there(path));
        if let (Some(_), Some(earlier)) = (&after, &set_aside) {
            return Err(problem(
                format!(
                    "`{}` has gained lines, so `{}` cannot take its place again",
                    self.path.display(),
                    earlier.display()
                ),
                "move those lines into the earlier hook, and try again",
            ));
        }
        Ok(Some(Edit {
            change: Change {
                path: self.path.clone(),
                before: Some(script),
                after,
            },
            set_aside,
        }))
    }
}

impl Edit {
    pub fn apply(&self) -> Result<()> {
        let path = &self.change.path;
        match (&self.change.after, &self.set_aside) {
            (Some(script), _) => self
                .write(script)
                .with_context(|| format!("cannot write `{}`", path.display())),
            (None, Some(earlier)) => Ok(fs_err::rename(earlier, path)?),
            (None, None) => Ok(fs_err::remove_file(path)?),
        }
    }

    fn write(&self, script: &str) -> Result<()> {
        let edits = self.change.before.is_some();
        let path = if edits {
            dunce::canonicalize(&self.change.path)?
        } else {
            self.change.path.clone()
        };
        fs_err::create_dir_all(path.with_file_name(""))?;
        let mut file = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
        file.write_all(script.as_bytes())?;
        #[cfg(unix)]
        file.as_file()
            .set_permissions(if edits && is_executable(&path) {
                path.metadata()?.permissions()
            } else {
                std::os::unix::fs::PermissionsExt::from_mode(0o755)
            })?;
        if let Some(aside) = &self.set_aside {
            fs_err::rename(&path, aside)?;
        }
        file.persist(&path)?;
        Ok(())
    }
}

/// A folder that `git rev-parse` names, with the symlinks resolved in as much of it as exists.
fn located(repo: &Repo, question: &[&str]) -> Result<PathBuf> {
    let answer = repo.run(["rev-parse"].iter().chain(question))?;
    let path = repo
        .root
        .join(path_from(answer.strip_suffix(b"\n").unwrap_or(&answer)));
    let real = |dir: &Path| {
        Some(
            dunce::canonicalize(dir)
                .ok()?
                .join(path.strip_prefix(dir).ok()?),
        )
    };
    Ok(path
        .ancestors()
        .find_map(real)
        .unwrap_or_else(|| path.clone())
        .components()
        .collect())
}

fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return path
        .metadata()
        .is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o100 != 0);
    #[cfg(not(unix))]
    return path.exists();
}
