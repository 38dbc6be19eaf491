//! Runs commands in the copy as they would run in the original.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::{Scratch, moved};
use crate::exit::problem;
use crate::host::cargo::{Cargo, config};
use crate::host::process::{Launch, Mode, Surroundings};
use crate::host::workspace::here;
use crate::instrument::BuildTree;

impl Scratch {
    /// The user's command, moved into the copy.
    pub fn launch(&self, command: &[String], timeout: Option<Duration>) -> Result<Launch> {
        let Surroundings { cwd, env } = self.surroundings()?;
        let words = command.iter().map(|word| self.word_for_copy(word));
        let mut launch = Launch::new(words, Mode::Background { timeout });
        // Some systems look for a relative program from our directory, and not from the child's.
        if let Some(program) = launch.command.first_mut()
            && Path::new(program).components().count() > 1
        {
            *program = cwd.join(&program).into();
        }
        launch.cwd = Some(cwd);
        launch.env = env;
        Ok(launch)
    }

    pub fn refuse_built_program(&self, program: &str) -> Result<()> {
        if self.is_in_target_dir(&here()?.join(program)) {
            return Err(problem(
                format!("`{program}` is already built, so other code would not change it"),
                "give a command that builds what it runs, such as `cargo test NAME` or `cargo run`",
            ));
        }
        Ok(())
    }

    /// Where the user is, from the top of the repository. Outside it, that is the workspace.
    pub fn cwd_from_top(&self) -> Result<PathBuf> {
        let cwd = self.copy_of(&here()?);
        let cwd = cwd.as_ref().unwrap_or(&self.workspace.root);
        Ok(cwd.strip_prefix(&self.root)?.into())
    }

    /// What is checked out, as a place for probes.
    pub fn build_tree(&self) -> Result<BuildTree<'_>> {
        let surroundings = self.surroundings()?;
        Ok(BuildTree {
            workspace: &self.workspace,
            cwd: surroundings.cwd.clone(),
            flags: &self.flags,
            cargo: Cargo::new(&self.workspace, &self.flags).within(surroundings),
        })
    }

    /// A word of the user's, with any absolute path into the original leading into the copy.
    pub fn word_for_copy(&self, word: &str) -> String {
        moved(word, &self.original.root, &self.root)
    }

    /// Output from the copy, with its paths as they would be from the top of the original.
    pub fn output_for_user(&self, output: &str) -> String {
        let output = moved(output, &self.build_dir, "target".as_ref());
        moved(&output, &self.root, ".".as_ref())
    }

    fn surroundings(&self) -> Result<Surroundings> {
        let cwd = match self.copy_of(&here()?) {
            Some(cwd) if cwd.is_dir() => cwd,
            _ => self.workspace.root.clone(),
        };
        let mut env = vec![
            ("CARGO_TARGET_DIR".into(), self.build_dir.clone().into()),
            (
                "CARGO_BUILD_BUILD_DIR".into(),
                self.build_dir.clone().into(),
            ),
            ("PWD".into(), cwd.clone().into()),
        ];
        // Under a git hook these name the user's repository.
        for (name, path) in self.git_variables() {
            if std::env::var_os(name).is_some() {
                env.push((name.into(), path.into()));
            }
        }
        if self.lockfile_outside().is_some() {
            env.push((config::LOCKFILE_VARIABLE.into(), self.own_lockfile().into()));
        }
        if self.flags.offline {
            env.push(("CARGO_NET_OFFLINE".into(), "true".into()));
        }
        Ok(Surroundings { cwd, env })
    }
}
