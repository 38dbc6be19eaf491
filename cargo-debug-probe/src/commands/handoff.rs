//! `handoff`: ask someone else to reproduce the bug, or review a log before it is shared.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use regex::Regex;

use super::Context;
use crate::exit::{Exit, problem};
use crate::handoff::sensitive::Scrubber;
use crate::handoff::{patch, scrub};
use crate::host::files;
use crate::host::git::Repo;
use crate::host::workspace::{Workspace, here};
use crate::leftovers::scan;
use crate::logs::Log;
use crate::render::handoff::{Attachment, Request, Review};
use crate::render::plan::Patch;
use crate::render::prove::some_of;
use crate::runs::recorder;
use crate::runs::run::command_line;
use crate::runs::store::Runs;
use crate::source::config::Config;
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
    let (workspace, console) = (context.workspace()?, &context.console);
    let survey = scan::work_tree(&workspace, false)?;
    if survey.sources.is_empty() {
        let help = "put some on the bug's path with `cargo debug-probe add SELECTOR`";
        return Err(problem(
            "there is no probe here, so their run would record nothing",
            help,
        ));
    }
    let probes = survey
        .sources
        .iter()
        .flat_map(|source| &source.found.probes);
    let named_logs: BTreeSet<_> = probes.filter_map(|probe| probe.file.clone()).collect();
    let (command, cwd) = match Runs::of(&workspace.state_dir()).list()?.pop() {
        _ if !args.command.is_empty() => (
            recorder::redactor(&workspace)?.command_line(&args.command),
            workspace.relative(&here()?),
        ),
        Some(last) => (last.run.command, last.run.cwd),
        None => (vec!["cargo".into(), "run".into()], String::new()),
    };
    let patch = args
        .patch
        .as_ref()
        .map(|file| write_patch(file.as_deref(), args, &workspace, context))
        .transpose()?;
    let hint = match patch {
        Some(_) => {
            "read the patch, send it with this message, and `cargo debug-probe verify FILE` the log that comes back"
        }
        None => {
            "send this with a build that has the probes, or pass `--patch` so that they can build it themselves"
        }
    };
    let redact = Config::parse(&files::read_text(&workspace.manifest())?)?.redact;
    console.emit(&Request::new(
        &command_line(&command),
        &cwd,
        &args.step,
        &named_logs,
        &redact,
        patch,
    ));
    console.hint(hint);
    Ok(Exit::Yes)
}

fn write_patch(
    file: Option<&Path>,
    args: &Args,
    workspace: &Workspace,
    context: &Context,
) -> Result<Attachment> {
    let console = &context.console;
    let repo = Repo::require(&workspace.root, "`--patch`")?;
    let base = repo.commit(args.base.as_deref().unwrap_or("HEAD"))?;
    let patch = patch::build(&repo, workspace, &context.project, &base)?;
    if let Some(names) = some_of(patch.other_changes.clone()) {
        console.warn(format_args!(
            "besides probes, the patch holds your changes to {names}"
        ));
    }
    if let Some(names) = some_of(patch.left_out.clone()) {
        console.warn(format_args!(
            "the patch leaves out {names}; `git add -N` a file that the build needs"
        ));
    }
    let file = file.map_or_else(
        || workspace.state_dir().join("probes.patch"),
        Path::to_path_buf,
    );
    let shown = workspace.relative(&file);
    if args.dry_run {
        console.emit(&Patch {
            path: shown,
            diff: String::from_utf8_lossy(&patch.bytes).into_owned(),
        });
    } else {
        if files::read_if_present(&file)?
            .is_some_and(|old| !old.is_empty() && !old.starts_with(b"diff --git "))
        {
            return Err(problem(
                format!("`{shown}` exists, and is not a patch"),
                "give `--patch` another name",
            ));
        }
        if file.starts_with(workspace.state_dir()) {
            workspace.ensure_state_dir()?;
        }
        files::write_private(&file, &patch.bytes)?;
        console.status("Wrote", shown);
    }
    let folder = repo.name_of(&workspace.root);
    Ok(Attachment {
        file,
        base,
        folder,
        other_changes: patch.other_changes,
        left_out: patch.left_out,
    })
}

fn review(name: &Path, args: &Args, context: &Context) -> Result<Exit> {
    let workspace = context.workspace_or_here()?;
    let log = Log::named(&workspace, name)?;
    let output = args
        .output
        .clone()
        .unwrap_or_else(|| scrub::default_copy(&log, name));
    let mut scrubber = Scrubber::new(recorder::redactor(&workspace)?, &args.also);
    let lines = scrub::copy(
        &log.files[0].path,
        (!args.dry_run).then_some(&output),
        &mut scrubber,
    )?;
    let scrubbed = (!args.dry_run).then_some(&*output);
    context.console.emit(&Review {
        log: &log.label,
        lines,
        findings: scrubber.hits(),
        scrubbed,
        limit: args.limit,
    });
    context.console.hint(
        "patterns miss things, such as names and free text: read the copy before you share it",
    );
    Ok(Exit::Yes)
}
