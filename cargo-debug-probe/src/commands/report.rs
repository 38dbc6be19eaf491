//! `report`: write up the hunt for a pull request.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::Context;
use crate::exit::Exit;
use crate::outputs::{Output, OutputKind};
use crate::render::plan::preview;
use crate::render::report::{Written, brief, full, hint, trace_text};
use crate::report::case::{CaseFile, require_hunt};
use crate::report::checker::CheckOptions;
use crate::report::without_local_paths;
use crate::text::time::time_limit;
use crate::trace::condition::Condition;

/// Write up the hunt for a pull request, in Markdown
///
/// It gives the failure, the cause, the fix, the proof and what is still unknown, each from the
/// newest evidence that `why`, `diff`, `trials` and `prove` recorded. It works after `strip` too.
/// `--run-checks` repeats whatever the reproduction does to the outside world.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  cargo debug-probe report
  cargo debug-probe report --run-checks --check 'make lint test' -o target/report.md")]
pub struct Args {
    /// Give the whole chain of evidence, with every claim and measurement
    #[arg(long)]
    full: bool,
    /// Write the Markdown to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace that file even if it is not an earlier report, or has been edited
    #[arg(long, requires = "output")]
    force: bool,
    /// Run the reproduction and the project's check now, for the closing checklist
    #[arg(long)]
    run_checks: bool,
    /// Run this shell line as the project's check [default with --run-checks: cargo test
    /// --workspace]
    #[arg(long, value_name = "COMMAND")]
    check: Option<String>,
    /// End a run of a check after this long, and count it as a failure
    #[arg(long, default_value = "30m", value_name = "TIME", value_parser = time_limit)]
    timeout: Duration,
    /// The run that shows the bug [default: the newest that `why`, `diff` or `trials` took for the
    /// bad one, or a later one that failed]
    #[arg(long, value_name = "RUN")]
    reproduction: Option<String>,
    /// Draw the flow of this value; implies `--full` [default: which function calls which]
    #[arg(long, value_name = "FIELD=VALUE")]
    flow: Option<Condition>,
    /// Print the change to the file, and neither write it nor run a check
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    /// `None` where no check is to be run.
    fn checks(&self, context: &Context) -> Option<CheckOptions<'_>> {
        let is_wanted = self.run_checks || self.check.is_some();
        if !is_wanted || self.dry_run {
            return None;
        }
        Some(CheckOptions {
            project_check: self.check.as_deref(),
            repeat_reproduction: self.run_checks,
            timeout: self.timeout,
            offline: context.project.offline,
        })
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = &context.console;
    let workspace = context.workspace()?;
    let claim = |path| Output::claim(path, OutputKind::Report, args.force);
    let output = args.output.as_deref().map(claim).transpose()?;
    let hunt = require_hunt(&workspace)?;
    let folder = workspace.relative(&hunt.dir);
    console.status("Reading", format_args!("the hunt in {folder}"));
    let mut case = CaseFile::read(&hunt, args.reproduction.as_deref())?;
    if let Some(options) = args.checks(context) {
        case.run_checks(&options, console)?;
    }

    let is_full = args.full || args.flow.is_some();
    let trace = match is_full || console.is_json() {
        true => case.trace()?.map(|it| trace_text(&it, args.flow.as_ref())),
        false => None,
    };
    let report = case.report(trace.unwrap_or_default())?;
    let markdown = if is_full {
        full(&report)
    } else {
        brief(&report)?
    };
    let markdown = without_local_paths(&workspace, &markdown);
    match &output {
        Some(output) if args.dry_run => {
            preview(&workspace, console, &[output.change(markdown.clone())?]);
        }
        Some(output) => output.write(markdown.as_bytes())?,
        None => {}
    }
    console.emit(&Written {
        report: &report,
        markdown: &markdown,
        file: args.output.as_deref(),
        dry_run: args.dry_run,
    });
    console.hint(hint(&report));
    Ok(Exit::Yes)
}
