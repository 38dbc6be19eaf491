//! Runs a command with all its processes in one fresh log, and stores how it went.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::Utc;
use debug_probe::__cli::{FORMAT, Redactor, env};

use super::run::{End, Run, Setting, build_step, is_recorded_setting, shows_failed_build};
use super::spool::Collector;
use super::store::StoredRun;
use crate::fingerprint;
use crate::host::cargo::{self, Cargo, ProjectFlags};
use crate::host::files;
use crate::host::git::Repo;
use crate::host::process::{Finished, Launch, Mode, Status};
use crate::host::workspace::{Workspace, create_private_dir, here};
use crate::source::config::Config;

pub const OUTPUT_LINES_KEPT: usize = 60;
const OUTPUT_LINE_CHARS: usize = 400;

/// Records any number of runs of one state of the source.
pub struct Recorder<'a> {
    workspace: &'a Workspace,
    setting: Setting,
    redactor: Redactor,
    env: Vec<(OsString, OsString)>,
    target_dir: PathBuf,
}

impl<'a> Recorder<'a> {
    /// With `own_target`, cargo builds apart from the user's usual binaries.
    pub fn new(workspace: &'a Workspace, flags: &ProjectFlags, own_target: bool) -> Result<Self> {
        let hunt = workspace.ensure_state_dir()?;
        let (redact, reveal) = secret_names(workspace)?;
        let redactor = Redactor::new(&redact, &reveal);

        let target_dir = Cargo::new(workspace, flags).target_dir();
        let mut env = vec![
            (env::REDACT.into(), redact.join(",").into()),
            (env::REVEAL.into(), reveal.join(",").into()),
        ];
        if own_target {
            let build_dir = cargo::build_dir(&target_dir);
            create_private_dir(&build_dir.with_file_name(""))?;
            env.push(("CARGO_TARGET_DIR".into(), build_dir.into()));
        }
        if flags.offline {
            env.push(("CARGO_NET_OFFLINE".into(), "true".into()));
        }

        // A run is worth having without these, so a repository that git cannot read does not stop
        // it.
        let repo = Repo::find(&workspace.root).ok().flatten();
        let setting = Setting {
            commit: repo.as_ref().and_then(|repo| repo.head().ok()?),
            dirty: repo.as_ref().and_then(|repo| repo.is_dirty().ok()),
            toolchain: cargo::toolchain(),
            env: std::env::vars_os()
                .map(|(name, value)| (name.to_string_lossy().into_owned(), value))
                .filter(|(name, _)| is_recorded_setting(name))
                .map(|(name, value)| {
                    (
                        name.clone(),
                        redactor.named(&name, &value.to_string_lossy()).into_owned(),
                    )
                })
                .collect(),
            probes: None,
            sources: fingerprint::record(workspace, &hunt),
        };
        Ok(Self {
            workspace,
            setting,
            redactor,
            env,
            target_dir,
        })
    }

    /// Notes which probes the source holds, so that one added later is not taken for silent.
    pub fn with_probes(mut self, probes: BTreeSet<String>) -> Self {
        self.setting.probes = Some(probes);
        self
    }

    /// What a command needs in its environment to build as the recorded ones do.
    pub fn env(&self) -> Vec<(OsString, OsString)> {
        self.env.clone()
    }

    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    /// Runs the command to its end, as the run stored in `dir`. The log goes to `log`, or else into
    /// `dir`.
    pub fn record(
        &self,
        dir: PathBuf,
        name: &str,
        mut launch: Launch,
        log: Option<&Path>,
    ) -> Result<StoredRun> {
        let run = Run {
            name: name.into(),
            command: self.redactor.command_line(&launch.words()),
            cwd: self
                .workspace
                .relative(&launch.cwd.clone().map_or_else(here, Ok)?),
            started: Utc::now(),
            setting: self.setting.clone(),
            log: log.map(std::path::absolute).transpose()?,
            end: None,
        };
        let mut stored = StoredRun { dir, run };
        let replaced = stored.begin()?;
        launch.env.splice(0..0, self.env());
        let (finished, collector) = match run_collected(&stored, launch.clone()) {
            Ok(ran) => ran,
            Err(error) => return replaced.restore().and(Err(error)),
        };
        // If this fails the spool stays, for the next command to recover.
        collector.finish()?;
        let silent = stored.is_empty();
        stored.run.end = Some(End {
            status: finished.status,
            duration_ms: finished.duration.as_millis().try_into().unwrap_or(u64::MAX),
            output: finished.output.as_deref().map(|output| self.tail(output)),
            build_failed: build_failed(&launch, &finished, silent),
            unprobed_binary: silent && self.is_unprobed_binary(&launch),
        });
        stored.end(replaced)?;
        Ok(stored)
    }

    /// Redacts before it cuts, since half a secret no longer looks like one.
    fn tail(&self, output: &str) -> String {
        let last_lines = |text: &'_ str, count| {
            text.rmatch_indices('\n')
                .nth(count)
                .map_or(0, |(at, _)| at + 1)
        };
        let redacted = self
            .redactor
            .text(&output[last_lines(output, 4 * OUTPUT_LINES_KEPT)..]);
        let lines = redacted[last_lines(&redacted, OUTPUT_LINES_KEPT)..].lines();
        lines
            .flat_map(|line| line.chars().take(OUTPUT_LINE_CHARS).chain(['\n']))
            .collect()
    }

    fn is_unprobed_binary(&self, launch: &Launch) -> bool {
        let Some(program) = launch
            .command
            .first()
            .and_then(|program| dunce::canonicalize(program).ok())
        else {
            return false;
        };
        let built_here =
            program.starts_with(&self.target_dir) || program.starts_with(&self.workspace.root);
        built_here
            && fs_err::read(program).is_ok_and(|bytes| {
                !bytes.starts_with(b"#!")
                    && memchr::memmem::find(&bytes, FORMAT.as_bytes()).is_none()
            })
    }
}

/// Redacts as the probes in this workspace's runs do.
pub fn redactor(workspace: &Workspace) -> Result<Redactor> {
    let (redact, reveal) = secret_names(workspace)?;
    Ok(Redactor::new(&redact, &reveal))
}

/// The names to redact and the names to reveal, from the environment and the manifest.
fn secret_names(workspace: &Workspace) -> Result<(Vec<String>, Vec<String>)> {
    let manifest = files::read_if_present(&workspace.manifest())?.unwrap_or_default();
    let config = Config::parse(&String::from_utf8_lossy(&manifest))?;
    let names = |variable, configured: Vec<String>| {
        let inherited = std::env::var(variable).unwrap_or_default();
        inherited
            .split(',')
            .filter(|name| !name.is_empty())
            .map(Into::into)
            .chain(configured)
            .collect()
    };
    Ok((
        names(env::REDACT, config.redact),
        names(env::REVEAL, config.reveal),
    ))
}

fn run_collected(stored: &StoredRun, mut launch: Launch) -> Result<(Finished, Collector)> {
    let collector = Collector::start(&stored.log_path(), &stored.spool())?;
    launch.env.extend(
        collector
            .env()
            .into_iter()
            .map(|(name, value)| (name.into(), value)),
    );
    match launch.run() {
        Ok(finished) => Ok((finished, collector)),
        Err(error) => collector.finish().and(Err(error)),
    }
}

/// Where cargo wrote to a terminal we saw none of it, so we ask it to build again. That costs
/// nothing if it had built.
fn build_failed(launch: &Launch, finished: &Finished, silent: bool) -> bool {
    let seen = |finished: &Finished| {
        !finished.status.success() && finished.output.as_deref().is_some_and(shows_failed_build)
    };
    let unseen = matches!(launch.mode, Mode::Foreground { .. }) && std::io::stderr().is_terminal();
    if !(unseen && silent && finished.status == Status::Exited(101)) {
        return seen(finished);
    }
    build_step(&launch.words()).is_some_and(|step| {
        let command = step.into_iter().map(Into::into).collect();
        Launch {
            command,
            mode: Mode::Background { timeout: None },
            ..launch.clone()
        }
        .run()
        .is_ok_and(|built| seen(&built))
    })
}
