//! `run`: reproduce the bug, with all processes in one fresh log, and record how.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;

use super::Context;
use crate::edits;
use crate::exit::Exit;
use crate::host::process::{self, Launch, Mode, Status};
use crate::host::workspace::Workspace;
use crate::instrument::inventory;
use crate::outputs::{Output, OutputKind};
use crate::render::run::{Planned, Recorded, stale_warning};
use crate::runs::recorder::{self, Recorder};
use crate::runs::store::{self, Runs};

/// Reproduce the bug, with all processes in one fresh log
///
/// The terminal, stdin, signals and exit status pass through to the command.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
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
    /// Let cargo build in its usual target directory, which puts probes in your usual binaries
    #[arg(long)]
    shared_target: bool,
    /// Say what would run and where its log would go
    #[arg(long)]
    dry_run: bool,
    /// The command that shows the bug
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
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
    };
    let launch = Launch::new(args.command, mode);
    if args.dry_run {
        let command = recorder::redactor(&workspace)?.command_line(&launch.words());
        console.emit(&Planned {
            command,
            name: args.name,
            log: args.log,
        });
        return Ok(Exit::Yes);
    }

    edits::finish_interrupted(&workspace, console)?;
    let recorder = recorder_for(&workspace, !args.shared_target, context)?;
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
    let stored = recorder.record(runs.dir_for(&name)?, &name, launch, args.log.as_deref())?;

    let recorded = Recorded {
        run: &stored.run,
        log: workspace.relative(&stored.shown_log()),
        empty: stored.is_empty(),
    };
    console.status("Recorded", recorded.status());
    if let Some(warning) = recorded.warning() {
        console.warn(warning);
    }
    if let Some(program) = recorded.stale_program() {
        console.warn(stale_warning(program));
    }
    console.emit(&recorded);
    console.hint(recorded.next_step());
    if let Some(Status::Signalled(signal)) = stored.run.status() {
        process::die_by(signal);
    }
    Ok(stored.run.exit())
}

/// A recorder that knows which probes the source holds.
fn recorder_for<'a>(
    workspace: &'a Workspace,
    own_target: bool,
    context: &Context,
) -> Result<Recorder<'a>> {
    let recorder = Recorder::new(workspace, &context.project, own_target)?;
    // A tree that is mid-edit can still be run, as a script or an old binary.
    let Ok(sites) = inventory::in_source(workspace, &context.project) else {
        return Ok(recorder);
    };
    if sites.is_empty() {
        let warning = "this workspace holds no probes; `cargo debug-probe add` inserts them";
        context.console.warn(warning);
    }
    let probes = sites.into_iter().flat_map(|site| site.inventory());
    Ok(recorder.with_probes(probes.collect()))
}
