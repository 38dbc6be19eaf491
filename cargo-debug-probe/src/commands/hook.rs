//! `hook`: install or remove the pre-commit hook.

use anyhow::Result;

use super::Context;
use crate::edits;
use crate::exit::Exit;
use crate::hook::{Hook, Mode};
use crate::host::git::Repo;
use crate::host::workspace::Workspace;
use crate::render::plan::preview;

/// Install or remove the pre-commit hook
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  cargo debug-probe hook install
  cargo debug-probe hook uninstall")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// Print the change as a diff, and write nothing
    #[arg(long, global = true)]
    dry_run: bool,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Refuse commits that hold a probe or a log; an existing hook keeps working
    #[command(after_help = "Example:\n  cargo debug-probe hook install --strip")]
    Install {
        /// Clean the commit instead of refusing it
        #[arg(long)]
        strip: bool,
        /// Install even where other repositories share the hooks folder
        #[arg(long)]
        force: bool,
    },
    /// Remove what `install` added, and nothing else
    #[command(after_help = "Example:\n  cargo debug-probe hook uninstall")]
    Uninstall,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let repo = Repo::require(&context.workspace_or_here()?.root, "`hook`")?;
    let top = Workspace {
        root: repo.root.clone(),
    };
    let hook = Hook::find(&repo)?;
    let (mode, edit) = match args.action {
        Action::Install { strip, force } => {
            let mode = if strip { Mode::Strip } else { Mode::Refuse };
            let edit = hook.plan_install(mode)?;
            if !force {
                hook.refuse_shared(&repo)?;
            }
            (Some(mode), Some(edit))
        }
        Action::Uninstall => (None, hook.plan_uninstall()?),
    };
    if let Some(edit) = &edit {
        edits::refuse_read_only(&top, &hook.path)?;
        if args.dry_run {
            preview(&top, &context.console, std::slice::from_ref(&edit.change));
        } else {
            edit.apply()?;
        }
    }
    let outcome = hook.outcome(&repo, mode, edit.as_ref(), args.dry_run)?;
    context.console.emit(&outcome);
    context.console.hint(outcome.next_step());
    Ok(Exit::Yes)
}
