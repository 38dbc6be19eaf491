//! `run`: reproduce the bug, with all processes in one fresh log, and record how.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;

use super::Context;
use crate::edits;
use crate::exit::Exit;
use crate::host::process::{self, Launch, Mode, Status};
use crate::instrument::inventory;
use crate::render::run::{Planned, Recorded};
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
    let runs = Runs::of(&workspace.state_dir());
    let named = args
        .name
        .as_deref()
        .map(|name| runs.dir_for(name))
        .transpose()?;
    args.log
        .as_deref()
        .map(store::require_replaceable_log)
        .transpose()?;
    // JSON output keeps stdout to itself.
    let launch = Launch::new(
        args.command,
        Mode::Foreground {
            stdout_to_stderr: console.is_json(),
        },
    );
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
    let mut recorder = Recorder::new(&workspace, &context.project, !args.shared_target)?;
    // A tree that is mid-edit can still be run, as a script or an old binary.
    if let Ok(sites) = inventory::in_source(&workspace, &context.project) {
        if sites.is_empty() {
            console.warn("this workspace holds no probes; `cargo debug-probe add` inserts them");
        }
        recorder = recorder.with_probes(
            sites
                .into_iter()
                .flat_map(|site| site.inventory())
                .collect(),
        );
    }
    let name = args.name.map_or_else(|| runs.next_name(), Ok)?;
    let dir = named.map_or_else(|| runs.dir_for(&name), Ok)?;
    let stored = recorder.record(dir, &name, launch, args.log.as_deref())?;

    let log = stored.run.log.clone().unwrap_or_else(|| stored.log_path());
    let recorded = Recorded {
        run: &stored.run,
        log: workspace.relative(&log),
        empty: stored.is_empty(),
    };
    console.status("Recorded", recorded.status());
    if let Some(warning) = recorded.warning() {
        console.warn(warning);
    }
    console.emit(&recorded);
    console.hint(recorded.next_step());
    Ok(exit_as(stored.run.end.as_ref().map(|end| end.status)))
}

fn exit_as(status: Option<Status>) -> Exit {
    match status {
        Some(Status::Exited(code)) => Exit::Passed(code),
        Some(Status::Signalled(signal)) => {
            process::die_by(signal);
            Exit::Passed(128 + signal)
        }
        _ => Exit::CouldNotRun,
    }
}
