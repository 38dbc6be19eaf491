//! `add`: insert probes.

use anyhow::Result;

use super::Context;
use super::probing::PlanFlags;
use crate::exit::Exit;
use crate::instrument::{self, BuildTree, Mode};
use crate::render::add::Added;
use crate::render::plan::preview;
use crate::text::limit::Limit;

/// Insert probes
///
/// Puts `#[debug_probe::probe]` on each selected function, on the function's own line, and adds the
/// dependency. Then it runs `cargo check`, and weakens or withdraws any probe that breaks the
/// build.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  cargo debug-probe add src/db.rs server::Handler
  cargo debug-probe add --branches --state '*::Db::*' --skip '*::len'
  cargo debug-probe add --changed main
  cargo debug-probe add --from-backtrace panic.txt")]
pub struct Args {
    /// A file, a folder, a module path, a type, a function, or a glob over paths
    #[arg(value_name = "SELECTOR")]
    selectors: Vec<String>,
    /// Do not run `cargo check` afterwards
    #[arg(long)]
    no_check: bool,
    /// Print the change as a diff, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// How many functions each list shows; 0 shows all
    #[arg(long, value_name = "N", default_value = "10")]
    limit: Limit,
    #[command(flatten)]
    plan: PlanFlags,
    #[command(flatten, next_help_heading = "Feature selection")]
    features: clap_cargo::Features,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = &context.console;
    let workspace = context.workspace()?;
    let tree = BuildTree::work_tree(&workspace, &context.project)?;
    let plan = args.plan.plan(&args.selectors);
    let mode = if args.dry_run {
        Mode::DryRun
    } else if args.no_check {
        Mode::Unchecked
    } else {
        Mode::Checked(&args.features)
    };

    let outcome = instrument::add(&plan, &tree, mode, console)?;

    preview(&workspace, console, &outcome.preview);
    let added = Added::new(&outcome, args.dry_run, args.limit);
    console.emit(&added);
    for warning in added.warnings() {
        console.warn(warning);
    }
    console.hint(added.next_step());
    Ok(Exit::Yes)
}
