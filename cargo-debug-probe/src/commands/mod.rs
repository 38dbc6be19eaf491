//! One file a command: read, decide, apply, report.

mod add;
mod check;
mod claim;
mod completions;
mod diff;
mod handoff;
mod hook;
mod init;
mod prove;
mod report;
mod run;
mod show;
mod skill;
mod stats;
mod status;
mod strip;
mod trials;
mod verify;

use anyhow::Result;
use clap::Subcommand;

use crate::cli::ProjectFlags;
use crate::exit::Exit;
use crate::host::console::Console;
use crate::host::workspace::Workspace;

/// What every command is given.
pub struct Context {
    pub console: Console,
    pub project: ProjectFlags,
}

impl Context {
    pub fn new(console: Console, project: ProjectFlags) -> Self {
        Self { console, project }
    }

    /// The Cargo workspace that the user is in. Finding it runs no process and needs no valid
    /// manifest.
    pub fn workspace(&self) -> Result<Workspace> {
        Workspace::find(self.project.manifest_path.as_deref())
    }

    /// As [`Self::workspace`], but outside any workspace the working directory stands in for one.
    pub fn workspace_or_here(&self) -> Result<Workspace> {
        Workspace::find_or_here(self.project.manifest_path.as_deref())
    }
}

#[derive(Debug, Subcommand)]
pub enum Command {
    Init(init::Args),
    Add(add::Args),
    Status(status::Args),
    Run(run::Args),
    Verify(verify::Args),
    Show(show::Args),
    Diff(diff::Args),
    Stats(stats::Args),
    Trials(trials::Args),
    Prove(prove::Args),
    Claim(claim::Args),
    Report(report::Args),
    Handoff(handoff::Args),
    Strip(strip::Args),
    Check(check::Args),
    Hook(hook::Args),
    Skill(skill::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Init(args) => init::run(args, context),
            Self::Add(args) => add::run(args, context),
            Self::Status(args) => status::run(args, context),
            Self::Run(args) => run::run(args, context),
            Self::Verify(args) => verify::run(args, context),
            Self::Show(args) => show::run(args, context),
            Self::Diff(args) => diff::run(args, context),
            Self::Stats(args) => stats::run(args, context),
            Self::Trials(args) => trials::run(args, context),
            Self::Prove(args) => prove::run(args, context),
            Self::Claim(args) => claim::run(args, context),
            Self::Report(args) => report::run(args, context),
            Self::Handoff(args) => handoff::run(args, context),
            Self::Strip(args) => strip::run(args, context),
            Self::Check(args) => check::run(args, context),
            Self::Hook(args) => hook::run(args, context),
            Self::Skill(args) => skill::run(args, context),
            Self::Completions(args) => completions::run(args, context),
        }
    }
}
