//! Runs a command with all its processes in one fresh log, and stores how it went.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::Utc;
use debug_probe::__cli::spool::loss_mark;
use debug_probe::__cli::{FORMAT, Redactor, Schedule, env};

use super::build::{building, shows_failed_build};
use super::printed::Printed;
use super::probed::Probed;
use super::run::{End, Run, Setting, is_recorded_setting};
use super::spool::{Collector, LogLimit};
use super::stale::UsualPrograms;
use super::store::StoredRun;
use super::suites::Tests;
use crate::builds::wrapper::{DroppedPart, WeakProbe, Wrapper};
use crate::builds::{Build, Env, Lane};
use crate::fingerprint;
use crate::host::cargo::{self, ProjectFlags};
use crate::host::files::{self, lock::SharedLock};
use crate::host::git::Repo;
use crate::host::process::{Finished, Launch, Mode, Status};
use crate::host::state::IGNORE_FILE;
use crate::host::workspace::{Workspace, here};
use crate::source::config::Config;
use crate::source::sites::Site;

pub const OUTPUT_LINES_KEPT: usize = 60;
const OUTPUT_LINE_CHARS: usize = 400;
/// More lines are redacted than are kept, since a secret such as a PEM key spans many.
const OUTPUT_LINES_REDACTED: usize = 4 * OUTPUT_LINES_KEPT;
const FAILED_TESTS_KEPT: usize = 50;
/// Cargo's exit status when a build or a test fails.
const CARGO_FAILED: Status = Status::Exited(101);

/// Records any number of runs of one state of the source.
pub struct Recorder<'a> {
    workspace: &'a Workspace,
    setting: Setting,
    redactor: Redactor,
    env: Env,
    build: Build,
    probed: Option<Probed>,
    /// The first run's copy of `probed`. Later runs share the file, since trials may have thousands.
    first_probed: OnceCell<PathBuf>,
    log_limit: LogLimit,
    keeps_output: bool,
    _recording: SharedLock,
}

impl<'a> Recorder<'a> {
    /// `probes` are those that the build has, if that is known. They are noted, so that one added
    /// later is not taken for silent.
    pub fn new(
        workspace: &'a Workspace,
        flags: &ProjectFlags,
        build: Build,
        probes: Option<&[Site]>,
    ) -> Result<Self> {
        let hunt = workspace.ensure_state_dir()?;
        let names = SecretNames::of(workspace)?;
        let redactor = names.redactor();

        let mut env = vec![
            (env::REDACT.into(), names.redact.join(",").into()),
            (env::REVEAL.into(), names.reveal.join(",").into()),
        ];
        if flags.offline {
            env.push(("CARGO_NET_OFFLINE".into(), "true".into()));
        }

        // A repository that git cannot read does not stop the run.
        let repo = Repo::find(&workspace.root).ok().flatten();
        let setting = Setting {
            commit: repo.as_ref().and_then(|repo| repo.head().ok()?),
            dirty: repo.as_ref().and_then(|repo| repo.is_dirty().ok()),
            toolchain: cargo::toolchain(),
            env: toolchain_settings(&redactor),
            probes: probes.map(inventory),
            sources: fingerprint::record(workspace, &hunt),
        };
        Ok(Self {
            workspace,
            setting,
            redactor,
            env,
            build,
            probed: None,
            first_probed: OnceCell::new(),
            log_limit: LogLimit::default(),
            keeps_output: true,
            _recording: SharedLock::take(&hunt.join(IGNORE_FILE))?,
        })
    }

    /// For runs in a copy of the workspace that stands at this commit. What is secret is still the
    /// user's to say, and not the copy's manifest's.
    pub fn in_copy(mut self, copy: &'a Workspace, commit: &str) -> Self {
        self.setting.commit = Some(commit.into());
        self.setting.dirty = None;
        self.setting.sources = fingerprint::record(copy, &self.workspace.state_dir());
        self.workspace = copy;
        self
    }

    /// Has each run keep these probes.
    pub fn keeping(mut self, probed: Probed) -> Self {
        self.probed = Some(probed);
        self
    }

    /// Keeps only the last lines of what each run prints, since there may be thousands of runs.
    pub fn for_trials(mut self) -> Self {
        self.keeps_output = false;
        self
    }

    /// Closes each log at this many bytes, unless the user has set a limit.
    pub fn with_log_limit(mut self, bytes: u64) -> Self {
        if std::env::var_os(env::LOG_LIMIT).is_none() {
            self.log_limit.bytes = Some(bytes);
            self.env
                .push((env::LOG_LIMIT.into(), bytes.to_string().into()));
        }
        self
    }

    /// Whether a full log loses its middle, and not its end.
    pub fn keeping_tail(mut self, keeps_tail: bool) -> Self {
        self.log_limit.keeps_tail = keeps_tail;
        self
    }

    /// The probes that are inserted at build time.
    pub fn probed(&self) -> Option<&Probed> {
        self.probed.as_ref()
    }

    pub fn inserts_probes(&self) -> bool {
        self.probed.is_some()
    }

    /// Whether the build is known to have no probe.
    pub fn has_no_probes(&self) -> bool {
        self.setting.probes.as_ref().is_some_and(|it| it.is_empty())
    }

    /// What a command needs in its environment to build as the recorded ones do.
    pub fn env(&self, launch: &Launch, lane: Lane) -> Env {
        [self.env.clone(), self.build.env(&launch.words(), lane)].concat()
    }

    /// The probes that the builds so far had to weaken.
    pub fn weakened(&self) -> Vec<WeakProbe> {
        let wrapper = self.build.wrapper();
        let mut weakened = wrapper.map(Wrapper::weakened).unwrap_or_default();
        for probe in &mut weakened {
            probe.cause = self.redactor.text(&probe.cause).into();
        }
        weakened
    }

    /// The parts that the builds so far had to drop.
    pub fn dropped(&self) -> Vec<DroppedPart> {
        let wrapper = self.build.wrapper();
        let mut dropped = wrapper.map(Wrapper::dropped).unwrap_or_default();
        for part in &mut dropped {
            part.cause = self.redactor.text(&part.cause).into();
        }
        dropped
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
        schedule: Option<&Schedule>,
    ) -> Result<StoredRun> {
        let schedule = schedule.map(Schedule::to_string);
        let cwd = match &launch.cwd {
            Some(cwd) => cwd.clone(),
            None => here()?,
        };
        let usual_programs = match launch.mode {
            Mode::Foreground { .. } if self.build.spares_usual_programs() => {
                UsualPrograms::watch(&self.build.usual_target_dir)
            }
            _ => UsualPrograms::default(),
        };
        let id = format!("{:016x}", fastrand::u64(..));
        let run = Run {
            name: name.into(),
            id: Some(id.clone()),
            command: self.redactor.command_line(&launch.words()),
            cwd: self.workspace.relative(&cwd),
            started: Utc::now(),
            setting: self.setting.clone(),
            schedule: schedule.clone(),
            log: log.map(std::path::absolute).transpose()?,
            end: None,
        };
        let mut stored = StoredRun { dir, run };
        let replaced = stored.begin()?;
        self.keep_probed(&stored)?;
        // The launch's own variables come last, so that they win.
        let of_this_run = vec![
            (env::RUN.into(), id.into()),
            // It is always set, so that no run is delayed by a variable that it has inherited.
            (env::SCHEDULE.into(), schedule.unwrap_or_default().into()),
            (
                env::PERMIT.into(),
                std::path::absolute(stored.permit())?.into(),
            ),
        ];
        launch.env = [self.env(&launch, Lane::First), of_this_run, launch.env].concat();
        let (finished, collector) = match self.run_collected(&stored, launch.clone()) {
            Ok(ran) => ran,
            Err(error) => {
                replaced.restore()?;
                return Err(error);
            }
        };
        // If this fails the spool stays, for the next command to recover.
        let collected = collector.finish()?;
        // A stop from outside comes at any moment, and so says nothing against a `Debug`.
        if !finished.status.success() && !finished.status.is_a_stop() {
            collected.warn_of_last_values();
        }
        let stale_program = usual_programs
            .first_used()
            .filter(|program| lacks_runtime(program));
        let silent = stored.is_empty();
        let tests = Tests::read(finished.output.as_deref().unwrap_or_default());
        let failed_tests = tests.failed().into_iter().take(FAILED_TESTS_KEPT);
        let weakened = self.weakened();
        if let Some(probed) = self.probed.as_ref().filter(|_| !weakened.is_empty()) {
            stored.run.setting.probes = Some(inventory(&probed.sites(&weakened)));
        }
        stored.run.end = Some(End {
            status: finished.status,
            duration_ms: finished.duration.as_millis().try_into().unwrap_or(u64::MAX),
            output: finished.output.as_deref().map(|it| self.kept_output(it)),
            build_failed: build_failed(&launch, &finished, silent),
            unprobed_binary: silent && self.is_unprobed_binary(&launch),
            stale_program: stale_program.map(|program| self.workspace.relative(program)),
            failed_tests: failed_tests
                .map(|name| self.redactor.text(&name).into())
                .collect(),
            retried: tests.retried,
            lost_records: collected.lost_records || loss_mark(&stored.permit()).exists(),
            stuck_probes: collected.stuck,
            weakened,
            dropped: self.dropped(),
            not_built: silent
                && self
                    .build
                    .wrapper()
                    .is_some_and(Wrapper::has_probed_nothing),
        });
        if self.keeps_output
            && let Some(printed) = Printed::of(&finished, &self.redactor)
        {
            stored.keep_printed(&printed)?;
        }
        stored.end(replaced)?;
        Ok(stored)
    }

    fn run_collected(
        &self,
        stored: &StoredRun,
        mut launch: Launch,
    ) -> Result<(Finished, Collector)> {
        let collector = Collector::start(&stored.log_path(), &stored.spool(), self.log_limit)?;
        launch.env.extend(collector.env());
        match run_after_build(&launch) {
            Ok(finished) => Ok((finished, collector)),
            Err(error) => {
                collector.finish()?;
                Err(error)
            }
        }
    }

    fn keep_probed(&self, stored: &StoredRun) -> Result<()> {
        let Some(probed) = &self.probed else {
            return Ok(());
        };
        let path = stored.probed_path();
        match self.first_probed.get() {
            Some(first) if first.exists() => files::link_or_copy(first, &path),
            _ => {
                self.first_probed.get_or_init(|| path.clone());
                files::store(&path, probed)
            }
        }
    }

    /// The end of the output. It is redacted before it is cut, since half a secret does not look
    /// like one.
    fn kept_output(&self, output: &str) -> String {
        let redacted = self
            .redactor
            .text(last_lines(output, OUTPUT_LINES_REDACTED));
        let mut kept = String::new();
        for line in last_lines(&redacted, OUTPUT_LINES_KEPT).lines() {
            kept.extend(line.chars().take(OUTPUT_LINE_CHARS));
            kept.push('\n');
        }
        kept
    }

    /// Whether the program is a binary of this workspace that was built without the runtime.
    fn is_unprobed_binary(&self, launch: &Launch) -> bool {
        let Some(Ok(program)) = launch.command.first().map(dunce::canonicalize) else {
            return false;
        };
        let is_ours = program.starts_with(&self.build.usual_target_dir)
            || program.starts_with(&self.workspace.root);
        is_ours && lacks_runtime(&program)
    }
}

fn inventory(sites: &[Site]) -> BTreeSet<String> {
    sites.iter().flat_map(Site::inventory).collect()
}

fn lacks_runtime(program: &Path) -> bool {
    let Ok(bytes) = fs_err::read(program) else {
        return false;
    };
    let is_script = bytes.starts_with(b"#!");
    !is_script && memchr::memmem::find(&bytes, FORMAT.as_bytes()).is_none()
}

/// Whether some command is recording runs in this workspace now.
pub fn is_recording(workspace: &Workspace) -> bool {
    SharedLock::is_held(&workspace.state_dir().join(IGNORE_FILE))
}

/// Redacts as the probes in this workspace's runs do.
pub fn redactor(workspace: &Workspace) -> Result<Redactor> {
    Ok(SecretNames::of(workspace)?.redactor())
}

/// The user's additions and exceptions to the names whose values are redacted.
struct SecretNames {
    redact: Vec<String>,
    reveal: Vec<String>,
}

impl SecretNames {
    /// Those of the environment, then those of the manifest.
    fn of(workspace: &Workspace) -> Result<Self> {
        let manifest = files::read_if_present(&workspace.manifest())?.unwrap_or_default();
        let config = Config::parse(&String::from_utf8_lossy(&manifest))?;
        Ok(Self {
            redact: [names_in(env::REDACT), config.redact].concat(),
            reveal: [names_in(env::REVEAL), config.reveal].concat(),
        })
    }

    /// It has seen the secrets in the environment, and so hides them wherever a program prints them.
    fn redactor(&self) -> Redactor {
        let redactor = Redactor::new(&self.redact, &self.reveal);
        for (name, value) in std::env::vars_os() {
            redactor.named(&name.to_string_lossy(), &value.to_string_lossy());
        }
        redactor
    }
}

/// The comma-separated names in an environment variable.
fn names_in(variable: &str) -> Vec<String> {
    std::env::var(variable)
        .unwrap_or_default()
        .split(',')
        .filter(|name| !name.is_empty())
        .map(String::from)
        .collect()
}

fn toolchain_settings(redactor: &Redactor) -> BTreeMap<String, String> {
    let mut settings = BTreeMap::new();
    for (name, value) in std::env::vars_os() {
        let name = name.to_string_lossy().into_owned();
        if is_recorded_setting(&name) {
            let value = redactor.named(&name, &value.to_string_lossy()).into_owned();
            settings.insert(name, value);
        }
    }
    settings
}

fn last_lines(text: &str, count: usize) -> &str {
    match text.rmatch_indices('\n').nth(count) {
        Some((newline, _)) => &text[newline + 1..],
        None => text,
    }
}

/// Downloads and waits for cargo's locks run no compiler, so a time limit that spares the build
/// needs that done beforehand. If it fails, the command itself says so again.
fn run_after_build(launch: &Launch) -> Result<Finished> {
    let is_needed = launch.spares_build && launch.mode.timeout().is_some();
    let Some(build) = building(launch).filter(|_| is_needed) else {
        return launch.run();
    };
    let built = build.run()?;
    if built.status == Status::Interrupted {
        return Ok(built);
    }
    let mut finished = launch.run()?;
    finished.duration += built.duration;
    Ok(finished)
}

/// Where cargo wrote to a terminal we saw none of its output, so we ask it to build again. That
/// costs nothing if the build had succeeded.
fn build_failed(launch: &Launch, finished: &Finished, silent: bool) -> bool {
    let wrote_to_terminal =
        matches!(launch.mode, Mode::Foreground { .. }) && std::io::stderr().is_terminal();
    let may_have_failed_unseen = wrote_to_terminal && silent && finished.status == CARGO_FAILED;
    if !may_have_failed_unseen {
        return is_failed_build(finished);
    }
    building(launch).is_some_and(|build| build.run().is_ok_and(|built| is_failed_build(&built)))
}

fn is_failed_build(finished: &Finished) -> bool {
    !finished.status.success() && finished.output.as_deref().is_some_and(shows_failed_build)
}
