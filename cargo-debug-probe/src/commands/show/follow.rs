//! `show --follow`: each record as it is written.

use std::path::Path;

use anyhow::Result;

use super::Args;
use crate::commands::Context;
use crate::exit::Exit;
use crate::logs::{Log, follow};
use crate::render::show::timeline::{Layout, Row};
use crate::render::show::{Summary, VALUE_WIDTH, lane};
use crate::show::live::Live;
use crate::show::tracks::thread_label;
use crate::text::inert;
use crate::trace::read::{Item, Stream};

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let console = &context.console;
    let (input, start) = if args.log.logs == [Path::new("-")] {
        (follow::stdin(), None)
    } else {
        let log = Log::find(&context.workspace_or_here()?, &args.log)?;
        let ((), so_far) = log.fold(Some(console), || (), |(), _| ())?;
        let until = if log.stored.is_some() {
            "the run ends"
        } else {
            "Ctrl-C"
        };
        console.status(
            "Following",
            format_args!("{}, until {until}", inert(&log.label)),
        );
        (log.growing(console), so_far.span().map(|(start, _)| start))
    };
    let width = if args.all { usize::MAX } else { VALUE_WIDTH };
    let (mut live, mut labels, mut shown) = (Live::new(&args.filter, start), Vec::new(), 0);
    let mut stream = Stream::new(vec![input], None)?;
    let mut visit = |item: Item<'_>| match item {
        Item::Process(process) => {
            live.add(process);
            labels.push(process.label());
        }
        Item::Record(&record) => {
            let Some((start, level)) = live.admit(&record) else {
                return;
            };
            let lane = lane(
                &labels[record.process],
                &thread_label(record.thread, record.test),
            );
            let line = Layout {
                record,
                start,
                margin: format!("{lane}  "),
                level,
                width,
                never_returned: false,
            };
            console.emit(&Row::of(lane, line));
            shown += 1;
        }
        Item::Warning(warning) => console.warn(inert(warning)),
    };
    while !console.is_closed() && stream.advance(&mut visit)? {}
    console.emit(&Summary::of_count(shown, &stream.finish()?));
    Ok(Exit::Yes)
}
