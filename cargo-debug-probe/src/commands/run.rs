//! `run`: reproduce the bug, with all processes in one fresh log, and record how.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use debug_probe::__cli::Schedule;

use super::Context;
use super::probing::{self, ProbeFlags};
use crate::builds::Needs;
use crate::edits;
use crate::exit::Exit;
use crate::failure::standstill::Standstill;
use crate::failure::standstill_of;
use crate::host::console::Console;
use crate::host::process::{self, Launch, Mode, Status};
use crate::logs::Log;
use crate::outputs::{Output, OutputKind};
use crate::render::add::WouldProbe;
use crate::render::run::MISSED_DELAY;
use crate::render::run::{Planned, Recorded, dropped_warnings, stale_warning, weakened_warnings};
use crate::runs::build::build_step;
use crate::runs::recorder;
use crate::runs::store::{self, Runs, StoredRun};
use crate::text::time::time_limit;
use crate::trace::record::Wait;

/// Nobody who has just pressed Ctrl-C wants to wait while a larger one is read. `why` reads any.
const LARGEST_LOG_READ: u64 = 256 << 20;

/// Reproduce the bug, with all processes in one fresh log
///
/// The terminal, stdin, signals and exit status pass through to the command. With `--probe`, probes
/// are inserted while cargo builds, and none of your files changes.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  cargo debug-probe run --probe src/db.rs --probe bytesize --branches -- cargo test
  cargo debug-probe run --waits --keep-tail --timeout 30s -- cargo run
  cargo debug-probe run --name bad -- cargo test expiry")]
pub struct Args {
    /// Keep the run under this name, in place of any run that has it [default: run-1, run-2, …]
    #[arg(long)]
    name: Option<String>,
    /// Write the log here, while the command runs
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Replace that file even if it is not a log
    #[arg(long, requires = "log")]
    force: bool,
    /// End the command and all that it started after this long, not counting the build: 500ms, 30s
    #[arg(long, value_name = "TIME", value_parser = time_limit)]
    timeout: Option<Duration>,
    /// At the log's size limit, keep its start and its most recent part, and count repeated turns
    #[arg(long)]
    keep_tail: bool,
    /// Add the delays that `trials --shake` has found
    #[arg(long, value_name = "DELAYS")]
    schedule: Option<Schedule>,
    /// Let cargo build in its usual target directory, which puts probes in your usual binaries
    #[arg(long)]
    shared_target: bool,
    /// Say what would run and where its log would go
    #[arg(long)]
    dry_run: bool,
    /// The command that shows the bug
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    #[command(flatten)]
    probes: ProbeFlags,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = &context.console;
    let workspace = context.workspace()?;
    if let Some(name) = &args.name {
        store::require_valid_name(name)?;
    }
    if let Some(log) = &args.log {
        Output::claim(log, OutputKind::Log, args.force)?;
    }
    // JSON output keeps stdout to itself.
    let mode = Mode::Foreground {
        stdout_to_stderr: console.is_json(),
        timeout: args.timeout,
    };
    let mut launch = Launch::new(args.command, mode);
    launch.spares_build = true;
    let schedule = args.schedule.as_ref();
    let probes = (args.probes).plan_to_record(schedule.is_some(), &workspace, context)?;
    if args.dry_run {
        if let Some(probes) = &probes {
            let outcome = probing::preview(probes, &workspace, context)?;
            console.emit(&WouldProbe::new(&outcome));
        }
        let command = recorder::redactor(&workspace)?.command_line(&launch.words());
        console.emit(&Planned {
            command,
            name: args.name,
            log: args.log,
        });
        return Ok(Exit::Yes);
    }

    edits::finish_interrupted(&workspace, console)?;
    let needs = Needs::of(&launch.words(), args.shared_target);
    let recorder = probing::recorder(probes.as_ref(), needs, &workspace, context)?;
    let recorder = recorder.keeping_tail(args.keep_tail);
    if recorder.has_no_probes() {
        console.warn(
            "this workspace holds no probes; `--probe .` inserts them for one run, and \
             `cargo debug-probe add .` into the source",
        );
    }
    let runs = Runs::of(&workspace.state_dir());
    if let Some(log) = &args.log {
        runs.take_log(log)?;
        if let Some(kept) = runs.keep_foreign_log(log)? {
            let kept = workspace.relative(&kept);
            console.warn(format_args!(
                "`--log` replaces a file; a copy is kept as `{kept}`"
            ));
        }
    }
    let name = match args.name {
        Some(name) => name,
        None => runs.next_name()?,
    };
    if args.timeout.is_some() && build_step(&launch.words()).is_some() {
        console.status("Building", "first, outside the time limit");
    }
    let dir = runs.dir_for(&name)?;
    let stored = recorder.record(dir, &name, launch, args.log.as_deref(), schedule)?;
    // Dying by the command's signal would leave its temporary files behind.
    drop(recorder);

    let recorded = Recorded {
        run: &stored.run,
        log: workspace.relative(&stored.shown_log()),
        empty: stored.is_empty(),
        standstill: standstill_after_stop(&stored)?,
    };
    console.status("Recorded", recorded.status());
    for warning in weakened_warnings(stored.run.weakened()) {
        console.warn(warning);
    }
    let dropped = stored.run.end.as_ref().map_or(&[][..], |end| &end.dropped);
    for warning in dropped_warnings(dropped, "the run's `run.json`") {
        console.warn(warning);
    }
    if let Some(warning) = recorded.warning() {
        console.warn(warning);
    }
    if let Some(program) = recorded.stale_program() {
        console.warn(stale_warning(program));
    }
    if let Some(schedule) = schedule {
        warn_of_missed_delays(schedule, &stored, console)?;
    }
    console.aside(&recorded.report());
    console.emit(&recorded);
    console.hint(recorded.next_step());
    if let Some(Status::Signalled(signal)) = stored.run.status() {
        process::die_by(signal);
    }
    Ok(stored.run.exit())
}

/// What the threads and tasks were doing when the time limit or Ctrl-C came.
fn standstill_after_stop(stored: &StoredRun) -> Result<Option<Standstill>> {
    if !stored.run.was_stopped() {
        return Ok(None);
    }
    let log = Log::of_run(stored.clone())?;
    if log.bytes() > LARGEST_LOG_READ {
        return Ok(None);
    }
    let (tree, reading) = log.tree(None)?;
    Ok(standstill_of(&stored.run, &tree, &reading).filter(Standstill::is_telling))
}

/// A pass with no delay says nothing about a race.
fn warn_of_missed_delays(schedule: &Schedule, stored: &StoredRun, console: &Console) -> Result<()> {
    let start = || schedule.delays.clone();
    let (missed, _) = Log::of_run(stored.clone())?.fold(None, start, |missed, record| {
        if let Some(visit) = record.payload.as_wait().and_then(Wait::visit) {
            missed.retain(|delay| delay.point != visit.point);
        }
    })?;
    for delay in missed {
        console.warn(format_args!(
            "{MISSED_DELAY} `{delay}`; if that code has changed, \
             `trials --shake` searches again"
        ));
    }
    Ok(())
}
