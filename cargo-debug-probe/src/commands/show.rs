//! `show`: read a run.

mod follow;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;

use super::Context;
use crate::exit::{Exit, problem};
use crate::explain::{Answer, Recorded};
use crate::failure::{Scene, standstill_of};
use crate::host::console::{Console, Message};
use crate::host::workspace::Workspace;
use crate::hunt::claims;
use crate::logs::{Log, LogArgs};
use crate::outputs::{Output, OutputKind};
use crate::page::Page;
use crate::render::page::html;
use crate::render::plan::preview;
use crate::render::show::flow::Diagram;
use crate::render::show::{Summary, perfetto, timeline, tree};
use crate::show::filter::Filter;
use crate::show::outline::Outline;
use crate::show::timeline::Timeline;
use crate::show::{Detail, View};
use crate::text::limit::Limit;
use crate::text::style::unstyled;
use crate::trace::tree::{Store, Tree};

/// Read a run: as a call tree, a timeline, the flow of one value, a web page or a Perfetto trace
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  cargo debug-probe show --errors
  cargo debug-probe show --tail=20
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
    /// Replace that file even if `show` did not write it
    #[arg(long, requires = "output")]
    force: bool,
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
    /// One self-contained page: the failure, the suspects, and each call's source with its values
    Html,
    /// A trace for the Perfetto UI
    Perfetto,
}

impl Args {
    fn detail(&self) -> Detail {
        if self.all {
            Detail::Full
        } else {
            Detail::Brief(self.limit)
        }
    }
}

pub fn run(mut args: Args, context: &Context) -> Result<Exit> {
    let console = &context.console;
    if args.output.as_deref() == Some(Path::new("-")) {
        args.output = None;
    }
    refuse_misuse(&args, console)?;
    if args.follow {
        return follow::run(&args, context);
    }
    let claim = |path| Output::claim(path, OutputKind::View, args.force);
    let output = args.output.as_deref().map(claim).transpose()?;
    let workspace = context.workspace_or_here()?;
    let log = Log::find(&workspace, &args.log)?.pinned();
    let (store, reading) = log.fold(Some(console), Store::default, Store::push)?;
    let tree = match args.format {
        Format::Tree | Format::Flow | Format::Html => Tree::across_spawns(store),
        Format::Timeline | Format::Perfetto => Tree::new(store),
    };
    let subject = if args.format == Format::Flow {
        args.filter.take_subject()?
    } else {
        None
    };
    let scene = Scene::of_log(&log, &tree, &reading)?;
    let standstill = match (&scene, log.stored.as_ref().filter(|it| it.is_going())) {
        (Some(scene), _) => scene.standstill.clone(),
        (None, going) => going.and_then(|it| standstill_of(&it.run, &tree, &reading)),
    };
    let view = View {
        scene,
        standstill: standstill.filter(|it| it.is_telling()),
        ..View::new(&tree, &reading, &args.filter, args.detail())
    };

    let mut summary = Summary::of(&view);
    let mut rows = RowSink {
        console,
        file_text: args.output.is_some().then(String::new),
    };
    let document = match args.format {
        Format::Html => {
            let answer = explanation(&view, &log, &workspace).unwrap_or_else(|error| {
                console.warn(format_args!("the page has no suspects: {error:#}"));
                None
            });
            let page = Page::of(&view, &log, answer.as_ref(), &workspace, console)?;
            Some(html(&page)?)
        }
        Format::Perfetto => Some(perfetto::trace(&view)?),
        Format::Tree => {
            let outline = Outline::of(&view);
            summary.cut = outline.is_cut;
            rows.print(tree::rows(&view, outline))?;
            rows.into_document(&summary)?
        }
        Format::Timeline => {
            let timeline = Timeline::of(&view);
            summary.cut = timeline.is_cut();
            rows.print(timeline::rows(&view, &timeline))?;
            rows.into_document(&summary)?
        }
        Format::Flow => {
            summary.flow = Some(Diagram::of_view(&view, subject.as_ref()));
            rows.into_document(&summary)?
        }
    };
    match (document, &output) {
        (Some(document), Some(output)) => {
            summary.output = save(&workspace, console, output, document, args.dry_run)?;
            if console.is_json() {
                console.emit(&summary);
            }
        }
        (Some(document), None) => console.raw(document.as_bytes()),
        (None, _) => console.emit(&summary),
    }
    console.hint(next_step(&args, subject.is_some(), &view, &log));
    Ok(Exit::Yes)
}

/// What `why` would say of the run, if it failed.
fn explanation(view: &View<'_>, log: &Log, workspace: &Workspace) -> Result<Option<Answer>> {
    let Some(stored) = log.stored.clone() else {
        return Ok(None);
    };
    let wrong = claims::wrong_text_in(&stored.run, workspace);
    if view.scene.is_none() && wrong.is_none() {
        return Ok(None);
    }
    let recorded = Recorded::read(stored, wrong.as_deref())?;
    recorded.explain(workspace, None, None).map(Some)
}

/// Where rows go: to stdout as they come, or into the text of the file that `-o` names.
struct RowSink<'a> {
    console: &'a Console,
    file_text: Option<String>,
}

impl RowSink<'_> {
    fn print(&mut self, rows: impl Iterator<Item = impl Message>) -> Result<()> {
        for row in rows {
            match &mut self.file_text {
                Some(text) => row.human(text)?,
                None if self.console.is_closed() => break,
                None => self.console.emit(&row),
            }
        }
        Ok(())
    }

    /// The file's text, without colours. `None` if the rows went to stdout.
    fn into_document(self, summary: &Summary<'_>) -> Result<Option<String>> {
        let Some(mut text) = self.file_text else {
            return Ok(None);
        };
        summary.human(&mut text)?;
        Ok(Some(unstyled(&text)))
    }
}

/// Gives the name of the file that it wrote, which in a dry run is none.
fn save(
    workspace: &Workspace,
    console: &Console,
    output: &Output,
    document: String,
    dry_run: bool,
) -> Result<Option<String>> {
    if dry_run {
        preview(workspace, console, &[output.change(document)?]);
        return Ok(None);
    }
    output.write(document.as_bytes())?;
    let name = output.path().display().to_string();
    console.status("Wrote", &name);
    Ok(Some(name))
}

fn refuse_misuse(args: &Args, console: &Console) -> Result<()> {
    if args.follow && !matches!(args.format, Format::Tree | Format::Timeline) {
        return Err(problem(
            "`--follow` prints records one by one, and this format needs the whole run",
            "leave out `--format`",
        ));
    }
    let file_name = match args.format {
        Format::Html => "run.html",
        Format::Perfetto => "run.json",
        Format::Tree | Format::Timeline | Format::Flow => return Ok(()),
    };
    let stdout_takes_a_file = !console.is_json() && !std::io::stdout().is_terminal();
    if args.output.is_none() && !stdout_takes_a_file {
        return Err(problem(
            "this format is a file to open, and not text to read",
            format!("pass `-o target/{file_name}`"),
        ));
    }
    Ok(())
}

fn next_step(args: &Args, has_subject: bool, view: &View<'_>, found: &Log) -> String {
    let log = args.log.words();
    if view.reading.records == 0 {
        return format!("`cargo debug-probe verify{log}` says why no probe fired");
    }
    let step = match args.format {
        Format::Html => {
            "open it in a browser; it holds logged values and source, so keep it out of commits"
        }
        Format::Perfetto => {
            "open it at https://ui.perfetto.dev; \
             it holds the logged values, so keep it out of commits"
        }
        Format::Flow if !has_subject => {
            "`--where FIELD=VALUE` follows one value through these calls"
        }
        Format::Flow | Format::Tree | Format::Timeline => {
            let failed = found.stored.as_ref().filter(|_| view.scene.is_some());
            return match failed.map(|stored| &stored.run.name) {
                Some(run) => {
                    format!("`cargo debug-probe why {run}` names the functions to suspect")
                }
                None => format!("`cargo debug-probe stats{log}` counts what the run did"),
            };
        }
    };
    step.into()
}
