//! `inspect`: one call as its source with its values, or where one value came from.

use std::path::PathBuf;

use anyhow::Result;

use super::Context;
use crate::exit::{Exit, problem};
use crate::host::cargo::modules;
use crate::host::workspace::Workspace;
use crate::inspect::call::WAITING_IN;
use crate::inspect::listing::{Listing, Source, ValueAt};
use crate::inspect::origin::{Breadth, Origin};
use crate::inspect::{Inspector, Target};
use crate::logs::{Log, LogArgs};
use crate::render::inspect::{Inspected, Traced};
use crate::source::body::Lines;
use crate::source::sites;
use crate::text::limit::Limit;
use crate::text::{inert, shell};
use crate::trace::address::definer;
use crate::trace::record::{PANIC, RESULT};
use crate::verify::outdated::is_edited_since;

/// No step of an origin takes fewer bytes of text than this.
const BYTES_PER_HOP: usize = 100;

/// Show one call as its source with its values, or where one value came from
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  cargo debug-probe run --probe src/db.rs --locals -- cargo test expiry
  cargo debug-probe inspect Db::set#2
  cargo debug-probe inspect Db::set#2 --origin id")]
pub struct Args {
    /// FUNCTION#N for its Nth call, or FUNCTION#last; any clear end of its path will do [default
    /// call: the last]
    #[arg(value_name = "CALL")]
    call: Target,
    /// A run's name, or a log's path [default: the newest evidence]
    #[arg(long, value_name = "RUN")]
    run: Option<PathBuf>,
    /// Walk back from the last value of this variable or field; `ret` is the result
    #[arg(long, value_name = "NAME")]
    origin: Option<String>,
    /// Show only these lines of the source
    #[arg(long, value_name = "FIRST-LAST", value_parser = lines)]
    lines: Option<Lines>,
    /// Print at most this many bytes; 0 prints every line and whole values
    #[arg(long, value_name = "BYTES", default_value = "4000")]
    limit: Limit,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = &context.console;
    let workspace = context.workspace_or_here()?;
    let named = LogArgs {
        logs: args.run.iter().cloned().collect(),
        pick: None,
    };
    let log = Log::find(&workspace, &named)?.pinned();
    let hops = Limit::new(args.limit.most().div_ceil(BYTES_PER_HOP));
    let (listing, origin) = modules::parsers()?.install(|| -> Result<_> {
        let inspector = Inspector::open(&log, &workspace, console)?;
        let listing = Listing::of(&inspector, &args.call, args.limit.is_all())?;
        let trace = |name: &String| Origin::of(&inspector, &args.call, name, Breadth::Shown, hops);
        Ok((listing, args.origin.as_ref().map(trace).transpose()?))
    })?;

    if let (Some(lines), [first, .., last] | [first @ last]) = (&args.lines, &listing.rows[..])
        && !listing.rows.iter().any(|row| lines.contains(&row.number))
    {
        return Err(problem(
            format!("`{}` has none of these lines", inert(&listing.call.short())),
            format!("its lines are {}-{}", first.number, last.number),
        ));
    }
    let inspected = Inspected {
        listing: &listing,
        limit: args.limit,
        lines: args.lines.clone(),
    };
    match &origin {
        Some(origin) => console.emit(&Traced::new(&inspected, origin)),
        None => console.emit(&inspected),
    }
    let path = inert(&listing.path);
    match listing.source {
        Source::Missing => console.warn(format_args!(
            "`{path}` is gone, or no longer has this function at line {}; a run with `--probe` \
             keeps its source",
            listing.line
        )),
        Source::Current if is_edited_since(&workspace, &log) => console.warn(format_args!(
            "the code has been edited since {}, so the lines may not be those that ran",
            log.label
        )),
        Source::Current | Source::Kept => {}
    }
    if let Some(step) = next_step(&args, &listing, &log, &workspace) {
        console.hint(step);
    }
    Ok(Exit::Yes)
}

fn next_step(args: &Args, listing: &Listing, log: &Log, workspace: &Workspace) -> Option<String> {
    let function = definer(&listing.call.function);
    let probes = (log.stored.as_ref()).and_then(|it| it.run.setting.probes.as_ref());
    let had_locals = probes.is_some_and(|it| it.contains(&sites::with_locals(function)));
    if !listing.has_locals && !had_locals {
        let function = shell::quoted(function);
        let Some(command) = log.command_line(workspace) else {
            return Some("a run with `--locals` also has the values inside each call".into());
        };
        return Some(format!(
            "`cargo debug-probe run --probe {function} --locals -- {command}` also records the \
             values inside its calls"
        ));
    }
    let is_followable = |value: &&ValueAt| {
        let is_shown = (args.lines.as_ref()).is_none_or(|lines| lines.contains(&value.line));
        is_shown && ![PANIC, WAITING_IN].contains(&&*value.name)
    };
    let mut values = listing.values.iter().filter(is_followable);
    let value = values.clone().rfind(|it| it.name == RESULT);
    let value = value
        .or(values.next_back())
        .filter(|_| args.origin.is_none())?;
    let name = shell::quoted(&value.name);
    let call = shell::quoted(&args.call.numbered(listing.call.number));
    let run = shell::quoted(&log.files.first()?.name);
    Some(format!(
        "`cargo debug-probe inspect {call} --run {run} --origin {name}` says where that came from"
    ))
}

fn lines(text: &str) -> Result<Lines, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.parse(), last.parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err("expected a line, or two with the lower first, as in `120-140`"),
    }
}
