//! The pre-commit hook on disk: where git looks for it, and putting ours beside whatever is there.

mod gaps;
pub mod script;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

pub use self::gaps::Gaps;
pub use self::script::Mode;
use self::script::SET_ASIDE;
use crate::exit::problem;
use crate::host::files::{self, replace::StagedScript};
use crate::host::git::{Repo, path_from};
use crate::source::edit::Change;

/// The mode of the installed hook, if git would run one of ours.
pub fn state(repo: &Repo) -> Result<Option<Mode>> {
    let hook = Hook::find(repo)?;
    let mode = hook.script()?.as_deref().and_then(Mode::of);
    Ok(if is_executable(&hook.path) {
        mode
    } else {
        None
    })
}

pub struct Hook {
    pub path: PathBuf,
}

/// What to do with the hook's file.
pub struct HookEdit {
    pub change: Change,
    /// The earlier hook moves to this path first, when ours is installed; it comes back from there
    /// when ours is removed.
    set_aside: Option<PathBuf>,
}

/// What became of the hook.
#[derive(Serialize)]
pub struct Hooked {
    pub path: String,
    /// `None` after `uninstall`.
    pub mode: Option<Mode>,
    pub changed: bool,
    /// Where a hook that could not take our lines is kept while ours is installed.
    pub earlier_hook: Option<String>,
    /// `None` after `uninstall`.
    pub unguarded: Option<Gaps>,
    pub dry_run: bool,
}

impl Hook {
    /// Git's answer covers `core.hooksPath`, linked worktrees and submodules.
    pub fn find(repo: &Repo) -> Result<Self> {
        Ok(Self {
            path: git_folder(repo, &["--git-path", "hooks"])?.join("pre-commit"),
        })
    }

    /// Fails if other repositories may take their hooks from the same folder.
    pub fn refuse_shared(&self, repo: &Repo) -> Result<()> {
        let is_set_for_all = hooks_path_is_global(repo)?;
        let common = git_folder(repo, &["--git-common-dir"])?;
        let main_work_tree = match common.parent() {
            Some(parent) if common.ends_with(".git") => parent,
            _ => &common,
        };
        let is_inside = self.path.starts_with(&repo.root) || self.path.starts_with(main_work_tree);
        if is_inside && !is_set_for_all {
            return Ok(());
        }
        let path = self.path.display();
        Err(problem(
            format!("`{path}` is in a hooks folder that may be shared with other repositories"),
            "pass `--force` to guard them all, or give this repository its own `core.hooksPath`",
        ))
    }

    fn script(&self) -> Result<Option<String>> {
        Ok(files::read_if_present(&self.path)?.and_then(|bytes| String::from_utf8(bytes).ok()))
    }

    fn set_aside_path(&self) -> PathBuf {
        self.path.with_file_name(SET_ASIDE)
    }

    pub fn plan_install(&self, mode: Mode) -> Result<HookEdit> {
        let dir = self.path.parent().unwrap_or(&self.path);
        if dir.metadata().is_ok_and(|found| !found.is_dir()) {
            return Err(problem(
                format!(
                    "git looks for hooks in `{}`, which is not a folder",
                    dir.display()
                ),
                "point `core.hooksPath` at a folder, or unset it",
            ));
        }
        if let Some(before) = self.script()?
            && let Some(after) = self.with_our_lines(&before, mode)
        {
            return Ok(self.edit(Some(before), Some(after), None));
        }
        let own_script = Some(script::alone(mode));
        if !is_present(&self.path) {
            return Ok(self.edit(None, own_script, None));
        }
        let set_aside = self.set_aside_path();
        if is_present(&set_aside) {
            return Err(problem(
                format!(
                    "the hook has to move to `{}`, and that file exists",
                    set_aside.display()
                ),
                "remove it, or merge it into `pre-commit`, and try again",
            ));
        }
        Ok(self.edit(None, own_script, Some(set_aside)))
    }

    /// The existing script with our lines in it, or `None` if it cannot take them.
    fn with_our_lines(&self, existing: &str, mode: Mode) -> Option<String> {
        if let Some(switched) = script::switched(existing, mode) {
            return Some(switched);
        }
        // A symlink leads to a file that is not the hook's alone, and a hook that cannot run should
        // stay switched off.
        if self.path.is_symlink() || !is_executable(&self.path) {
            return None;
        }
        script::within(existing, mode)
    }

    /// `None` if the hook has none of our lines.
    pub fn plan_uninstall(&self) -> Result<Option<HookEdit>> {
        let Some(before) = self.script()?.filter(|script| Mode::of(script).is_some()) else {
            return Ok(None);
        };
        let after = script::without(&before);
        let earlier = self.set_aside_path();
        if !is_present(&earlier) {
            return Ok(Some(self.edit(Some(before), after, None)));
        }
        if after.is_some() {
            return Err(problem(
                format!(
                    "`{}` has gained lines, so `{}` cannot take its place again",
                    self.path.display(),
                    earlier.display()
                ),
                "move those lines into the earlier hook, and try again",
            ));
        }
        Ok(Some(self.edit(Some(before), None, Some(earlier))))
    }

    fn edit(
        &self,
        before: Option<String>,
        after: Option<String>,
        set_aside: Option<PathBuf>,
    ) -> HookEdit {
        let path = self.path.clone();
        HookEdit {
            change: Change {
                path,
                before,
                after,
            },
            set_aside,
        }
    }

    /// The outcome of `edit`, which is `None` where there was nothing to do.
    pub fn outcome(
        &self,
        repo: &Repo,
        mode: Option<Mode>,
        edit: Option<&HookEdit>,
        dry_run: bool,
    ) -> Result<Hooked> {
        let set_aside = edit.and_then(|edit| edit.set_aside.as_deref());
        Ok(Hooked {
            path: repo.name_of(&self.path),
            mode,
            changed: edit.is_some_and(|edit| edit.change.before != edit.change.after),
            earlier_hook: set_aside.map(|path| repo.name_of(path)),
            unguarded: mode.map(|_| Gaps::find(repo, self)).transpose()?,
            dry_run,
        })
    }
}

impl HookEdit {
    pub fn apply(&self) -> Result<()> {
        let path = &self.change.path;
        match (&self.change.after, &self.set_aside) {
            (Some(script), _) => self
                .write(script)
                .with_context(|| format!("cannot write `{}`", path.display())),
            (None, Some(earlier)) => files::rename(earlier, path),
            (None, None) => files::delete(path),
        }
    }

    fn write(&self, script: &str) -> Result<()> {
        let edits_existing = self.change.before.is_some();
        let path = if edits_existing {
            dunce::canonicalize(&self.change.path)?
        } else {
            self.change.path.clone()
        };
        // The earlier hook moves only once ours is ready to take its place.
        let staged = StagedScript::write(&path, script, edits_existing && is_executable(&path))?;
        if let Some(set_aside) = &self.set_aside {
            files::rename(&path, set_aside)?;
        }
        staged.put_in_place()
    }
}

/// Whether the user's or the system's settings name one folder of hooks for every repository.
fn hooks_path_is_global(repo: &Repo) -> Result<bool> {
    let setting = repo
        .ask([
            "config",
            "--show-scope",
            "--type=path",
            "--get",
            "core.hooksPath",
        ])?
        .unwrap_or_default();
    Ok(match setting.split_once('\t') {
        Some(("global" | "system", path)) => Path::new(path).is_absolute(),
        _ => false,
    })
}

/// A folder that `git rev-parse` names, with the symlinks resolved in as much of it as exists.
fn git_folder(repo: &Repo, question: &[&str]) -> Result<PathBuf> {
    let answer = repo.run(["rev-parse"].iter().chain(question))?;
    let path = repo
        .root
        .join(path_from(answer.strip_suffix(b"\n").unwrap_or(&answer)));
    let resolved = path.ancestors().find_map(|dir| {
        let real = dunce::canonicalize(dir).ok()?;
        Some(real.join(path.strip_prefix(dir).ok()?))
    });
    // Collecting the components drops a trailing slash.
    Ok(resolved.unwrap_or(path).components().collect())
}

/// A symlink counts, even if it leads nowhere.
fn is_present(path: &Path) -> bool {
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
