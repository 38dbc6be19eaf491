//! Runs git in one repository.

pub mod earlier;
mod filters;
mod snapshot;

use std::ffi::OsStr;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail};

pub use self::snapshot::Snapshot;
use crate::exit::problem;

/// A git work tree. Commands run at its top, so their paths are relative to [`Repo::root`].
#[derive(Clone, Debug)]
pub struct Repo {
    /// Absolute, with symlinks resolved.
    pub root: PathBuf,
}

impl Repo {
    /// The work tree that holds `dir`, or `None` outside git.
    pub fn find(dir: &Path) -> Result<Option<Self>> {
        let marked = dir.ancestors().find(|dir| dir.join(".git").exists());
        if marked.is_none() && std::env::var_os("GIT_DIR").is_none() {
            return Ok(None);
        }
        // A hook in a linked worktree has `GIT_DIR` set, and git then takes any working directory
        // for the top.
        let start = Self {
            root: marked.unwrap_or(dir).to_path_buf(),
        };
        let output = start.output(["rev-parse", "--show-toplevel"], &[])?;
        if String::from_utf8_lossy(&output.stderr).contains("not a git repository") {
            return Ok(None);
        }
        let top = start.stdout_of(output)?;
        Ok(Some(Self {
            root: dunce::canonicalize(path_from(top.strip_suffix(b"\n").unwrap_or(&top)))?,
        }))
    }

    /// As [`Self::find`], for a command or flag (such as "`--staged`") that cannot do without git.
    pub fn require(dir: &Path, who: &str) -> Result<Self> {
        Self::find(dir)?.ok_or_else(|| {
            problem(
                format!(
                    "{who} needs git, and `{}` is not in a git repository",
                    dir.display()
                ),
                "run this inside a git work tree, or start one with `git init`",
            )
        })
    }

    /// What git prints. Any exit code but 0 is an error, in git's own words.
    pub fn run(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Vec<u8>> {
        self.feed(args, &[])
    }

    /// As [`Self::run`], with these bytes on git's stdin.
    pub fn feed(
        &self,
        args: impl IntoIterator<Item = impl AsRef<OsStr>>,
        input: &[u8],
    ) -> Result<Vec<u8>> {
        self.stdout_of(self.output(args, input)?)
    }

    /// As [`Self::feed`], with more in git's environment.
    pub fn feed_with(
        &self,
        env: &[(&str, PathBuf)],
        args: impl IntoIterator<Item = impl AsRef<OsStr>>,
        input: &[u8],
    ) -> Result<Vec<u8>> {
        self.stdout_of(output_of(
            self.command(args).envs(env.iter().cloned()),
            input,
        )?)
    }

    /// What git calls a path in the work tree.
    pub fn name_of(&self, path: &Path) -> String {
        super::workspace::Workspace {
            root: self.root.clone(),
        }
        .relative(path)
    }

    /// As [`Self::run`], as text without the last line end.
    pub fn text(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
        Ok(line(&self.run(args)?))
    }

    /// As [`Self::text`], for the commands that answer "there is none" with exit code 1.
    pub fn ask(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Option<String>> {
        let output = self.output(args, &[])?;
        if output.status.code() == Some(1) {
            Ok(None)
        } else {
            Ok(Some(line(&self.stdout_of(output)?)))
        }
    }

    /// The paths that a command with `-z` lists, relative to the root.
    pub fn paths(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Vec<PathBuf>> {
        Ok(fields(&self.run(args)?).map(path_from).collect())
    }

    /// The id of the commit that is checked out, or `None` before the first commit.
    pub fn head(&self) -> Result<Option<String>> {
        self.find_commit("HEAD")
    }

    /// The id of the commit that the user named.
    pub fn commit(&self, revision: &str) -> Result<String> {
        self.find_commit(revision)?.ok_or_else(|| {
            problem(
                format!("git knows no commit `{revision}`"),
                "name a branch, a tag or a commit id; in a shallow clone, fetch it first",
            )
        })
    }

    /// The commit at which `HEAD` parted from the one that the user named.
    pub fn merge_base(&self, revision: &str) -> Result<String> {
        let base = self.ask(["merge-base", &self.commit(revision)?, &self.commit("HEAD")?])?;
        base.ok_or_else(|| {
            problem(
                format!("`{revision}` and `HEAD` have no commit in common"),
                "in a shallow clone, run `git fetch --unshallow` (on GitHub Actions, set \
                 `fetch-depth: 0`)",
            )
        })
    }

    /// Whether anything that git does not ignore differs from `HEAD`.
    pub fn is_dirty(&self) -> Result<bool> {
        Ok(!self
            .run(["status", "--porcelain", "--untracked-files=normal"])?
            .is_empty())
    }

    /// The id of a commit, or `None` if git knows none of this name.
    pub fn find_commit(&self, revision: &str) -> Result<Option<String>> {
        self.ask([
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
    }

    fn command(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = Command::new("git");
        // A question must not rewrite the index, and we read git's messages.
        command
            .args(args)
            .current_dir(&self.root)
            .env("GIT_OPTIONAL_LOCKS", "0")
            .env("LC_ALL", "C");
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    fn output(
        &self,
        args: impl IntoIterator<Item = impl AsRef<OsStr>>,
        input: &[u8],
    ) -> Result<Output> {
        output_of(&mut self.command(args), input)
    }

    fn stdout_of(&self, output: Output) -> Result<Vec<u8>> {
        if !output.status.success() {
            bail!(
                "git failed in `{}`: {}",
                self.root.display(),
                line(&output.stderr)
            );
        }
        Ok(output.stdout)
    }
}

fn output_of(command: &mut Command, input: &[u8]) -> Result<Output> {
    let mut child = command.spawn().map_err(cannot_start)?;
    let stdin = child.stdin.take().filter(|_| !input.is_empty());
    std::thread::scope(|scope| {
        if let Some(mut stdin) = stdin {
            // If git stops reading, its exit code tells why.
            scope.spawn(move || stdin.write_all(input));
        }
        child
            .wait_with_output()
            .context("cannot read what git printed")
    })
}

fn cannot_start(error: std::io::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::NotFound => problem("cannot find `git`", "install git, and put it on `PATH`"),
        _ => anyhow::Error::new(error).context("cannot start git"),
    }
}

fn line(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes)
        .trim_end_matches(['\r', '\n'])
        .to_owned()
}

/// The parts of the output of a command with `-z`.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output
        .split(|&byte| byte == 0)
        .filter(|field| !field.is_empty())
}

/// A path as git printed it, which on Unix need not be UTF-8.
pub fn path_from(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}
