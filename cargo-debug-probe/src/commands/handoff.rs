//! `handoff`: ask someone else to reproduce the bug, or review a log before it is shared.

use std::path::{Path, PathBuf};

use anyhow::Result;
use regex::Regex;

use super::Context;
use crate::exit::Exit;
use crate::handoff::patch::{Attachment, ProbePatch};
use crate::handoff::request::{Request, WantedRun};
use crate::handoff::review::{self, ReviewOptions};
use crate::host::workspace::Workspace;
use crate::render::handoff::{Letter, Reviewed, patch_warnings};
use crate::render::plan::Patch;
use crate::text::limit::Limit;

/// Print the request for someone else to reproduce the bug, or review a log before sharing it
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  cargo debug-probe handoff --patch --step 'Open two panes and close the first' -- cargo run
  cargo debug-probe handoff --review debug-difficult-bug.jsonl --also 'ACME-[0-9]+'")]
pub struct Args {
    /// Write a patch that adds the probes and builds without this tool [default:
    /// .debug-probe/probes.patch]
    #[arg(long, value_name = "FILE")]
    patch: Option<Option<PathBuf>>,
    /// The commit that they have, for the patch [default: HEAD]
    #[arg(long, value_name = "REV", requires = "patch")]
    base: Option<String>,
    /// Something to do by hand while the program runs
    #[arg(long, value_name = "TEXT")]
    step: Vec<String>,
    /// List what looks sensitive in a run or a log, and write a scrubbed copy
    #[arg(long, value_name = "LOG", conflicts_with_all = ["patch", "step", "command"])]
    review: Option<PathBuf>,
    /// Also scrub what matches this regular expression
    #[arg(long, value_name = "REGEX", requires = "review")]
    also: Vec<Regex>,
    /// Where the scrubbed copy goes [default: beside the log, as NAME.scrubbed.jsonl]
    #[arg(short, long, value_name = "FILE", requires = "review")]
    output: Option<PathBuf>,
    /// Replace a file that is not an earlier patch or scrubbed copy
    #[arg(long)]
    force: bool,
    /// List this many values of each kind; 0 lists all
    #[arg(long, default_value = "5", value_name = "N", requires = "review")]
    limit: Limit,
    /// Write no file: print the patch, or only the list of what is sensitive
    #[arg(long)]
    dry_run: bool,
    /// What they should run [default: the command of the last run, else `cargo run`]
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    match &args.review {
        Some(log) => review(log, &args, context),
        None => request(&args, context),
    }
}

fn request(args: &Args, context: &Context) -> Result<Exit> {
    let workspace = context.workspace()?;
    let run = WantedRun::choose(&workspace, &args.command)?;
    let patch = match &args.patch {
        Some(file) => Some(attach_patch(file.as_deref(), args, &workspace, context)?),
        None => None,
    };
    let request = Request::new(&workspace, run, &args.step, patch)?;
    let letter = Letter::of(&request);
    context.console.emit(&letter);
    context.console.hint(letter.hint());
    Ok(Exit::Yes)
}

fn attach_patch(
    file: Option<&Path>,
    args: &Args,
    workspace: &Workspace,
    context: &Context,
) -> Result<Attachment> {
    let console = &context.console;
    let patch = ProbePatch::build(workspace, &context.project, args.base.as_deref(), file)?;
    for warning in patch_warnings(&patch.attachment) {
        console.warn(warning);
    }
    let path = workspace.relative(&patch.attachment.file);
    if args.dry_run {
        let diff = String::from_utf8_lossy(&patch.bytes).into_owned();
        console.emit(&Patch { path, diff });
    } else {
        patch.write(workspace, args.force)?;
        console.status("Wrote", path);
    }
    Ok(patch.attachment)
}

fn review(log: &Path, args: &Args, context: &Context) -> Result<Exit> {
    let options = ReviewOptions {
        log,
        also: &args.also,
        output: args.output.as_deref(),
        force: args.force,
        dry_run: args.dry_run,
    };
    let review = review::review(&context.workspace_or_here()?, &options)?;
    context.console.emit(&Reviewed {
        review: &review,
        limit: args.limit,
    });
    context.console.hint(
        "patterns miss things, such as names and free text: read the copy before you share it",
    );
    Ok(Exit::Yes)
}
