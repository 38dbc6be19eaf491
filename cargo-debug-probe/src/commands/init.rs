//! `init`: wire the dependency into a package, for probes written by hand.

use anyhow::Result;

use super::Context;
use crate::exit::Exit;
use crate::instrument::{self, BuildTree};
use crate::render::add::Wired;
use crate::render::plan::preview;

/// Wire the dependency into a package, for probes written by hand
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  cargo debug-probe init -p server")]
pub struct Args {
    /// Print the change as a diff, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten, next_help_heading = "Package selection")]
    packages: clap_cargo::Workspace,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = &context.console;
    let workspace = context.workspace()?;
    let tree = BuildTree::work_tree(&workspace, &context.project)?;

    let done = instrument::init(&args.packages, &tree, args.dry_run, console)?;

    if args.dry_run {
        preview(&workspace, console, &done.manifests);
    }
    let changes = done.manifests.iter();
    let wired = Wired {
        packages: done.packages,
        manifests: changes
            .map(|change| workspace.relative(&change.path))
            .collect(),
        dry_run: args.dry_run,
    };
    console.emit(&wired);
    console.hint(wired.next_step());
    Ok(Exit::Yes)
}
