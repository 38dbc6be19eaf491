//! `init`: wire the dependency into a package, for probes written by hand.

use anyhow::Result;

use super::Context;
use crate::edits::Editor;
use crate::exit::Exit;
use crate::host::cargo::Cargo;
use crate::instrument::packages;
use crate::instrument::wire::Wire;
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
    let (workspace, console) = (context.workspace()?, &context.console);
    let editor = (!args.dry_run)
        .then(|| Editor::open(&workspace, console))
        .transpose()?;
    let cargo = Cargo::new(&workspace, &context.project);
    let metadata = cargo.metadata()?;
    let packages = packages::select(&args.packages, &metadata)?.default;
    let wire = Wire::plan(&workspace, &cargo, &metadata, &packages)?;
    match &editor {
        None => preview(&workspace, console, &wire.manifests),
        Some(editor) => {
            wire.apply(editor, Vec::new())?;
            wire.lock(editor)
                .or_else(|error| wire.undo(editor, Vec::new()).and(Err(error)))?;
        }
    }
    let manifests = wire
        .manifests
        .iter()
        .map(|change| workspace.relative(&change.path))
        .collect();
    let wired = Wired {
        packages,
        manifests,
        dry_run: args.dry_run,
    };
    console.emit(&wired);
    console.hint(wired.next_step());
    Ok(Exit::Yes)
}
