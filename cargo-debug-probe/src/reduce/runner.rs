//! Runs the user's command on candidates, each in a file of its own.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use debug_probe::__cli::Redactor;
use tempfile::TempDir;

use crate::host::files;
use crate::host::process::{Finished, Launch, Mode, Status};
use crate::runs::build::runs_tests;
use crate::runs::run::command_line;
use crate::runs::test_output::{Attempt, Starts};

/// What stands for the candidate's path in the command.
const PLACE: &str = "{}";

pub struct Runner {
    /// With [`PLACE`] wherever the user's named the original.
    command: Vec<String>,
    /// Holds a folder for each job.
    folder: TempDir,
    /// That of the original, since a program may go by it.
    file_name: String,
    pub redactor: Redactor,
}

impl Runner {
    pub fn new(command: &[String], original: &Path, redactor: Redactor) -> Result<Self> {
        let real = dunce::canonicalize(original).ok();
        let names_it = |path: &str| real.is_some() && dunce::canonicalize(path).ok() == real;
        let has_place = command.iter().any(|word| word.contains(PLACE));
        let with_place = |word: &String| match word.split_once('=') {
            _ if has_place => word.clone(),
            Some((flag, path)) if names_it(path) => format!("{flag}={PLACE}"),
            _ if names_it(word) => PLACE.into(),
            _ => word.clone(),
        };
        // The path may end up in a line for a shell, with no quotes around it.
        let name = original.file_name().unwrap_or_default().to_string_lossy();
        let is_special = |c: char| !c.is_alphanumeric() && !matches!(c, '.' | '-');
        let folder = TempDir::with_prefix("debug-probe-reduce-");
        Ok(Self {
            command: command.iter().map(with_place).collect(),
            folder: folder.context("cannot make a temporary folder")?,
            file_name: name.replace(is_special, "_"),
            redactor,
        })
    }

    /// Whether the command gets a path, and not the candidate as its stdin.
    pub fn passes_a_path(&self) -> bool {
        self.command.iter().any(|word| word.contains(PLACE))
    }

    /// The command as the user would run it on this file, redacted.
    pub fn command_on(&self, path: &Path) -> Vec<String> {
        let path = path.to_string_lossy();
        let words: Vec<_> = self
            .command
            .iter()
            .map(|it| it.replace(PLACE, &path))
            .collect();
        let words = self.redactor.command_line(&words);
        if self.passes_a_path() {
            return words;
        }
        let line = format!(
            "{} < {}",
            command_line(&words),
            command_line(&[path.into()])
        );
        vec!["sh".into(), "-c".into(), line]
    }

    /// Writes the candidate where this job has it.
    pub fn launch(&self, candidate: &[u8], job: usize, timeout: Duration) -> Result<Launch> {
        let folder = self.folder.path().join(job.to_string());
        // The last run may have left anything there.
        files::delete(&folder)?;
        files::create_folder(&folder)?;
        let path: PathBuf = folder.join(&self.file_name);
        files::write(&path, candidate)?;
        let words = (self.command.iter()).map(|it| it.replace(PLACE, &path.to_string_lossy()));
        let timeout = Some(timeout);
        let mut launch = Launch::new(words, Mode::Background { timeout });
        launch.stdin = Some(path).filter(|_| !self.passes_a_path());
        launch.spares_build = true;
        Ok(launch)
    }

    /// Runs all of them at once.
    pub fn run(&self, candidates: &[Vec<u8>], timeout: Duration) -> Result<Vec<Finished>> {
        let launch = |(job, it): (usize, &Vec<u8>)| self.launch(it, job, timeout);
        let launches: Vec<_> =
            (candidates.iter().enumerate().map(launch)).collect::<Result<_>>()?;
        std::thread::scope(|scope| {
            let jobs: Vec<_> = launches.iter().map(|it| scope.spawn(|| it.run())).collect();
            let joined = jobs.into_iter().map(|job| job.join());
            joined
                .map(|it| it.map_err(|_| anyhow!("cannot wait for the command"))?)
                .collect()
        })
    }

    pub fn read(&self, status: Status, output: &str) -> Attempt {
        let starts = match runs_tests(&self.command) {
            true => Starts::Tests,
            false => Starts::Unknown,
        };
        Attempt::read(status, self.redactor.text(output).into(), starts)
    }
}
