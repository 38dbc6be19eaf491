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
    let (input, run_start) = open(args, context)?;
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
            if let Some(admitted) = live.admit(record) {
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

/// The growing log, and when its run began if it already holds a record.
fn open<'a>(args: &Args, context: &'a Context) -> Result<(Input<'a>, Option<Time>)> {
    if args.log.logs == [Path::new("-")] {
        return Ok((follow::stdin(), None));
    }
    let console = &context.console;
    let log = Log::find(&context.workspace_or_here()?, &args.log)?;
    let ((), so_far) = log.fold(Some(console), || (), |(), _| ())?;
    let until = if log.stored.is_some() {
        "the run ends"
    } else {
        "Ctrl-C"
    };
    let label = inert(&log.label);
    console.status("Following", format_args!("{label}, until {until}"));
    Ok((log.growing(console), so_far.span().map(|(start, _)| start)))
}
