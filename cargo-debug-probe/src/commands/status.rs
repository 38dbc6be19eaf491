//! `status`: show the probes, logs and hook in this workspace, and the next step.

use anyhow::Result;

use super::Context;
use crate::edits;
use crate::exit::Exit;
use crate::hunt::status::Overview;
use crate::render::status::hint;

/// Show the probes, logs and hook in this workspace, and the next step
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  cargo debug-probe status")]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Result<Exit> {
    let workspace = context.workspace()?;
    edits::finish_interrupted(&workspace, &context.console)?;
    let overview = Overview::of(&workspace)?;
    context.console.emit(&overview);
    context.console.hint(hint(&overview));
    Ok(Exit::Yes)
}
