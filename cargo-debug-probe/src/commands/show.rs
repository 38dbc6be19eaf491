//! `show`: read a run.

mod follow;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;

use super::Context;
use crate::exit::{Exit, problem};
use crate::host::console::{Console, Message};
use crate::logs::{Log, LogArgs, export};
use crate::render::plan::preview;
use crate::render::show::flow::Diagram;
use crate::render::show::{Summary, View, html, perfetto, timeline, tree};
use crate::show::filter::Filter;
use crate::text::limit::Limit;
use crate::trace::condition::Condition;

/// Read a run: as a call tree, a timeline, the flow of one value, a web page or a Perfetto trace
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  cargo debug-probe show --errors
  cargo debug-probe show bad --event 'Db::*' --where key=foo
  cargo debug-probe show server.jsonl client.jsonl --format timeline
  cargo debug-probe show --format flow --where pane_id=7
  cargo debug-probe show --format html -o target/run.html")]
pub struct Args {
    #[command(flatten)]
    log: LogArgs,
    /// How to show it
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print the change to that file as a unified diff, and write nothing
    #[arg(long, requires = "output")]
    dry_run: bool,
    /// Print at most this many calls and events; 0 for no limit
    #[arg(long, value_name = "N", default_value = "200")]
    limit: Limit,
    /// Print everything: no limit, no folded repeats, no shortened values
    #[arg(long, conflicts_with = "limit")]
    all: bool,
    /// Print each record as it is written, until the run ends
    #[arg(long, conflicts_with_all = ["output", "limit"])]
    follow: bool,
    #[command(flatten)]
    filter: Filter,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    /// Calls inside their callers, with values, branches and durations
    #[default]
    Tree,
    /// Threads, tasks and processes side by side, in time order
    Timeline,
    /// Where the value of the first `--where` went; without one, who calls whom
    Flow,
    /// One self-contained page, with a timeline and a searchable tree
    Html,
    /// A trace for the Perfetto UI
    Perfetto,
}

pub fn run(mut args: Args, context: &Context) -> Result<Exit> {
    args.output.take_if(|path| *path == Path::new("-"));
    refuse_misuse(&args, &context.console)?;
    if args.follow {
        return follow::run(&args, context);
    }
    let (console, workspace) = (&context.console, context.workspace_or_here()?);
    let log = Log::find(&workspace, &args.log)?;
    let (tree, reading) = log.tree(Some(console))?;
    let subject = take_subject(&mut args)?;
    let selection = args.filter.select(&tree, &reading);
    let limit = (!args.all).then_some(args.limit.most());
    let view = View {
        tree: &tree,
        reading: &reading,
        selection: &selection,
        limit,
    };

    let mut out = Out {
        console,
        text: args.output.is_some().then(String::new),
    };
    let mut summary = Summary::of(&view);
    let document = match args.format {
        Format::Html => Some(html::page(&view, &log.label)?),
        Format::Perfetto => Some(perfetto::trace(&view)?),
        Format::Tree => out.rows(tree::rows(&view), &mut summary),
        Format::Timeline => out.rows(timeline::rows(&view), &mut summary),
        Format::Flow => {
            summary.flow = Some(Diagram::of_view(&view, subject.as_ref()));
            out.rows((std::iter::empty::<tree::Row<'_>>(), false), &mut summary)
        }
    };
    match (&args.output, document) {
        (Some(path), Some(document)) => {
            export::refuse_log(path)?;
            if args.dry_run {
                preview(&workspace, console, &[export::change(path, document)?]);
            } else {
                export::write(path, &document)?;
                console.status("Wrote", path.display());
            }
            summary.output = (!args.dry_run).then(|| path.display().to_string());
            if console.is_json() {
                console.emit(&summary);
            }
        }
        (None, Some(document)) => console.raw(document.as_bytes()),
        (_, None) => console.emit(&summary),
    }
    console.hint(next_step(&args, subject.is_some(), reading.records));
    Ok(Exit::Yes)
}

/// Where rows go: to stdout as they come, or into the text of a file.
struct Out<'a> {
    console: &'a Console,
    text: Option<String>,
}

impl Out<'_> {
    /// Gives the file's text, where there is a file.
    fn rows(
        &mut self,
        (mut rows, cut): (impl Iterator<Item = impl Message>, bool),
        summary: &mut Summary<'_>,
    ) -> Option<String> {
        summary.cut = cut;
        let Some(text) = &mut self.text else {
            rows.take_while(|_| !self.console.is_closed())
                .for_each(|row| self.console.emit(&row));
            return None;
        };
        rows.try_for_each(|row| row.human(text))
            .and_then(|()| summary.human(text))
            .ok()?;
        Some(anstream::adapter::strip_str(text).to_string())
    }
}

fn refuse_misuse(args: &Args, console: &Console) -> Result<()> {
    let is_document = matches!(args.format, Format::Html | Format::Perfetto);
    if args.follow && (is_document || args.format == Format::Flow) {
        return Err(problem(
            "`--follow` prints records one by one, and this format needs the whole run",
            "leave out `--format`",
        ));
    }
    if is_document && args.output.is_none() && (console.is_json() || export::stdout_is_terminal()) {
        let name = if args.format == Format::Html {
            "run.html"
        } else {
            "run.json"
        };
        return Err(problem(
            "this format is a file to open, and not text to read",
            format!("pass `-o target/{name}`"),
        ));
    }
    Ok(())
}

/// The value that a flow diagram follows is no filter: it is also looked for under other names.
fn take_subject(args: &mut Args) -> Result<Option<Condition>> {
    let conditions = &mut args.filter.conditions;
    if args.format != Format::Flow || conditions.is_empty() {
        return Ok(None);
    }
    let first = conditions
        .iter()
        .position(Condition::is_equality)
        .ok_or_else(|| {
            problem(
                "`--format flow` follows one value, and no `--where` names one",
                "pass it with `=`, as in `--where pane_id=7`",
            )
        })?;
    Ok(Some(conditions.remove(first)))
}

fn next_step(args: &Args, has_subject: bool, records: u64) -> &'static str {
    match args.format {
        _ if records == 0 => "`cargo debug-probe verify` says why no probe fired",
        Format::Html => {
            "open it in a browser; it holds the logged values, so keep it out of commits"
        }
        Format::Perfetto => {
            "open it at https://ui.perfetto.dev; it holds the logged values, so keep it out of commits"
        }
        Format::Flow if !has_subject => {
            "`--where FIELD=VALUE` follows one value through these calls"
        }
        _ => {
            "`cargo debug-probe diff GOOD BAD` names where two runs part, and `stats` counts what this one did"
        }
    }
}
