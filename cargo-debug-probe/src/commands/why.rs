//! `why`: from a failing command to the functions to suspect.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;

use super::Context;
use super::probing::{self, ProbeFlags};
use crate::builds::Needs;
use crate::edits;
use crate::exit::{Exit, problem};
use crate::explain::pass::Pass;
use crate::explain::request::Request;
use crate::explain::since::Good;
use crate::explain::{Answer, Recorded};
use crate::history::{History, Setup};
use crate::host::console::Console;
use crate::host::git::Repo;
use crate::host::process::{Launch, Mode};
use crate::host::workspace::Workspace;
use crate::hunt::claim::{Explanation, Finding};
use crate::hunt::claims;
use crate::instrument::{ProbePlan, inventory};
use crate::logs::{Log, LogArgs};
use crate::outputs::{Output, OutputKind};
use crate::page::Page;
use crate::render::page::html;
use crate::render::why::{Explained, next_step};
use crate::runs::provisional::Provisional;
use crate::runs::recorder;
use crate::runs::store::{self, Runs, StoredRun};
use crate::show::filter::Filter;
use crate::show::{Detail, View};
use crate::text::time::time_limit;
use crate::trace::tree::{Store, Tree};

/// Say how a command fails, and which functions to suspect
///
/// It runs the command a few times: as it is, and then with probes of its own choice. None of your
/// files changes. With no command, it explains a run that has been recorded.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  cargo debug-probe why -- cargo test expiry
  cargo debug-probe why --timeout 5s -- cargo run -- input.md
  cargo debug-probe why --html target/why.html -- cargo test expiry
  cargo debug-probe why --good v1.2.0 -- cargo test expiry
  cargo debug-probe why --wrong 'total: 41' -- cargo run

Exits 0 if the command passed, 1 if it failed and is explained, 3 if no probe saw it fail.")]
pub struct Args {
    /// A run's name [default: the newest]
    #[arg(value_name = "RUN", conflicts_with = "command")]
    run: Option<PathBuf>,
    /// Also run the command at this commit, where it passes, and compare the two
    #[arg(
        long,
        value_name = "REV",
        requires = "command",
        conflicts_with = "once"
    )]
    good: Option<String>,
    /// For `--good`, copy this path although it is large and git ignores it
    #[arg(long, value_name = "PATH", requires = "good")]
    copy: Vec<PathBuf>,
    /// Start from this value or text, which the program should not have given
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    wrong: Option<String>,
    /// Take the command for hung after this long, not counting the build: 500ms, 30s, 5m
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = time_limit)]
    timeout: Duration,
    /// Run the command just once, with locals in every probed function
    #[arg(long, requires = "command")]
    once: bool,
    /// Keep the run under this name, in place of any run that has it [default: run-1, run-2, …]
    #[arg(long, requires = "command")]
    name: Option<String>,
    /// Also write a page on which to explore the failure in a browser
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Replace that file even if it is not an earlier page
    #[arg(long, requires = "html")]
    force: bool,
    /// The command that fails
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    #[command(flatten)]
    probes: ProbeFlags,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let workspace = context.workspace()?;
    let console = &context.console;
    let claim = |path| Output::claim(path, OutputKind::View, args.force);
    let page = args.html.as_deref().map(claim).transpose()?;
    let (answer, evidence) = match args.command.is_empty() {
        true => explain_stored(&args, &workspace)?,
        false => explain_command(&args, &workspace, context)?,
    };
    console.emit(&Explained(&answer));
    if let (Some(stored), Some(found)) = (&evidence, Explanation::of(&answer)) {
        let finding = Finding::Explanation(Box::new(found));
        claims::record(console, &workspace, finding, &[stored.log_path()], None);
    }
    let command = match &evidence {
        Some(stored) if args.command.is_empty() => stored.run.command.clone(),
        _ => recorder::redactor(&workspace)?.command_line(&words(&args.command)),
    };
    match (&page, evidence) {
        (Some(page), Some(stored)) => write_page(page, stored, &answer, &workspace, console)?,
        (Some(_), None) => console.warn("there is no page, since no run with probes was kept"),
        (None, _) => {}
    }
    console.hint(next_step(&answer, &command));
    Ok(match (&answer.failure, answer.suspects.is_empty()) {
        (None, _) => Exit::Yes,
        (Some(_), false) => Exit::No,
        (Some(_), true) => Exit::Inconclusive,
    })
}

fn write_page(
    output: &Output,
    stored: StoredRun,
    answer: &Answer,
    workspace: &Workspace,
    console: &Console,
) -> Result<()> {
    let log = Log::of_run(stored)?.pinned();
    let (store, reading) = log.fold(None, Store::default, Store::push)?;
    let tree = Tree::across_spawns(store);
    let view = View::new(&tree, &reading, &Filter::default(), Detail::Full);
    let page = Page::of(&view, &log, Some(answer), workspace, console)?;
    output.write(html(&page)?.as_bytes())?;
    console.status("Wrote", output.path().display());
    Ok(())
}

fn words(command: &[OsString]) -> Vec<String> {
    let words = command.iter().map(|word| word.to_string_lossy().into());
    words.collect()
}

/// An answer, and the run that it rests on.
type Supported = (Answer, Option<StoredRun>);

fn explain_command(args: &Args, workspace: &Workspace, context: &Context) -> Result<Supported> {
    if let Some(name) = &args.name {
        store::require_valid_name(name)?;
    }
    let chosen = args.probes.plan()?;
    edits::finish_interrupted(workspace, &context.console)?;
    let Some(revision) = &args.good else {
        return explain_with(None, chosen.as_ref(), args, workspace, context);
    };
    let repo = Repo::require(&workspace.root, "`--good`")?;
    let commit = repo.commit(revision)?;
    let setup = Setup {
        repo: &repo,
        workspace,
        flags: &context.project,
        console: &context.console,
        copy: &args.copy,
        timeout: args.timeout,
    };
    let good = Good {
        history: &History::open(&setup, &words(&args.command))?,
        commit: &commit,
    };
    explain_with(Some(good), chosen.as_ref(), args, workspace, context)
}

fn explain_with(
    good: Option<Good<'_>>,
    chosen: Option<&ProbePlan>,
    args: &Args,
    workspace: &Workspace,
    context: &Context,
) -> Result<Supported> {
    let runs = Runs::of(&workspace.state_dir());
    let in_source = inventory::in_source(workspace, &context.project);
    let source_is_clean = in_source.is_ok_and(|probes| probes.is_empty());
    let record = |pass: Option<&Pass>, command: &[OsString]| {
        let plan = pass.map(|pass| &pass.plan);
        let timeout = Some(args.timeout);
        let launch = Launch::new(command, Mode::Background { timeout });
        // With no probes at all it is the user's own build, which they have most likely just made.
        let needs = Needs::of(&launch.words(), plan.is_none() && source_is_clean);
        let recorder = probing::recorder(plan, needs, workspace, context)?;
        let recorder = recorder.keeping_tail(pass.is_some_and(|pass| pass.keeps_tail));
        Provisional::record(recorder, &runs, launch)
    };
    let request = Request {
        workspace,
        flags: &context.project,
        console: &context.console,
        record: &record,
        command: &args.command,
        chosen,
        good,
        wrong: args.wrong.as_deref(),
        is_once: args.once,
    };
    let (mut answer, evidence) = request.answer()?;
    let kept = evidence.map(|it| it.keep(&runs, args.name.as_deref()));
    let kept = kept.transpose()?;
    if let Some(stored) = &kept {
        answer.run = Some(stored.run.name.clone());
    }
    Ok((answer, kept))
}

fn explain_stored(args: &Args, workspace: &Workspace) -> Result<Supported> {
    if args.probes.plan()?.is_some() {
        return Err(problem(
            "a run that has been recorded cannot be given other probes",
            "put the command after `--`, as in `why --probe db -- cargo test`",
        ));
    }
    let named = LogArgs {
        logs: args.run.iter().cloned().collect(),
        pick: None,
    };
    let help = "put the command after `--`, as in `cargo debug-probe why -- cargo test`";
    let log = Log::find(workspace, &named).map_err(|error| problem(format!("{error:#}"), help))?;
    let Some(stored) = log.stored else {
        let label = &log.label;
        return Err(problem(
            format!("{label} is a log alone, which does not say how its command ended"),
            help,
        ));
    };
    if !stored.run.passed() && !stored.run.failed() && !stored.is_going() {
        let label = &log.label;
        let why = stored
            .run
            .flaw()
            .map_or("it has not come to its end".into(), |it| it.to_string());
        return Err(problem(
            format!("{label} neither passed nor failed: {why}"),
            help,
        ));
    }
    let good = good_run_for(&stored, workspace)?;
    let good = good.map(|good| Recorded::read(good, None)).transpose()?;
    let wrong = (args.wrong.clone()).or_else(|| claims::wrong_text_in(&stored.run, workspace));
    let recorded = Recorded::read(stored.clone(), wrong.as_deref())?;
    let answer = recorded.explain(workspace, good.as_ref(), None)?;
    Ok((answer, Some(stored)))
}

/// The newest other run that passed with the same code and the same probes.
fn good_run_for(bad: &StoredRun, workspace: &Workspace) -> Result<Option<StoredRun>> {
    let setting = &bad.run.setting;
    let is_alike = |other: &StoredRun| {
        let its = &other.run.setting;
        its.sources.is_some() && its.sources == setting.sources && its.probes == setting.probes
    };
    let mut runs = Runs::of(&workspace.state_dir()).list()?.into_iter();
    Ok(runs.rfind(|it| it.run.passed() && bad.run.failed() && is_alike(it)))
}
