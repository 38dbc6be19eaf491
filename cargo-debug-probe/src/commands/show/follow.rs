//! `show --follow`: each record as it is written.

use std::path::Path;

use anyhow::Result;

use super::Args;
use crate::commands::Context;
use crate::exit::Exit;
use crate::logs::{Log, follow};
use crate::render::show::Summary;
use crate::render::show::timeline::Row;
use crate::show::live::Live;
use crate::text::inert;
use crate::trace::read::{Input, Item, Stream};
use crate::trace::record::Time;

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let console = &context.console;
    let (input, run_start, mut to_skip) = open(args, context)?;
    let mut stream = Stream::new(vec![input], None)?;
    let mut live = Live::new(&args.filter, run_start);
    let mut process_labels = Vec::new();
    let mut shown = 0;
    let mut visit = |item: Item<'_>| match item {
        Item::Process(process) => {
            live.add_process(process);
            process_labels.push(process.label());
        }
        Item::Record(record) => {
            let admitted = live.admit(record);
            if admitted.is_some() && to_skip > 0 {
                to_skip -= 1;
            } else if let Some(admitted) = admitted {
                let process = &process_labels[record.process];
                console.emit(&Row::live(*record, process, admitted, args.detail()));
                shown += 1;
            }
        }
        Item::Warning(warning) => console.warn(inert(warning)),
    };
    while !console.is_closed() && stream.advance(&mut visit)? {}
    console.emit(&Summary::of_count(shown, &stream.finish()?));
    Ok(Exit::Yes)
}

/// The growing log, when its run began if it already holds a record, and how many of the records to
/// show come before those of `--tail`.
fn open<'a>(args: &Args, context: &'a Context) -> Result<(Input<'a>, Option<Time>, usize)> {
    if args.log.logs == [Path::new("-")] {
        return Ok((follow::stdin(), None, 0));
    }
    let console = &context.console;
    let log = Log::find(&context.workspace_or_here()?, &args.log)?;
    let ((), so_far) = log.fold(Some(console), || (), |(), _| ())?;
    let run_start = so_far.span().map(|(start, _)| start);
    let mut to_skip = 0;
    if let Some(tail) = args.filter.tail {
        let start = || {
            let mut live = Live::new(&args.filter, run_start);
            so_far.processes.iter().for_each(|it| live.add_process(it));
            (live, 0)
        };
        let ((_, admitted), _) = log.fold(None, start, |(live, admitted), record| {
            let is_known = record.process < so_far.processes.len();
            *admitted += usize::from(is_known && live.admit(record).is_some());
        })?;
        to_skip = admitted.saturating_sub(tail as usize);
    }
    let until = if log.stored.is_some() {
        "the run ends"
    } else {
        "Ctrl-C"
    };
    let label = inert(&log.label);
    console.status("Following", format_args!("{label}, until {until}"));
    Ok((log.growing(console), run_start, to_skip))
}
