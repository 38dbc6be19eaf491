//! The reproduction's log as the three texts that a report holds.

use crate::render::show::flow::Diagram;
use crate::render::stats::hard_numbers;
use crate::report::TraceText;
use crate::report::trace::{Excerpt, Trace};
use crate::text::clip;
use crate::trace::condition::Condition;
use crate::trace::read::Reading;
use crate::trace::record::{Payload, Record};

const NUMBERS_SHOWN: usize = 8;
const STEP_WIDTH: usize = 140;

/// `flow` is the value that the diagram follows.
pub fn trace_text(trace: &Trace<'_>, flow: Option<&Condition>) -> TraceText {
    let mut numbers = hard_numbers(&trace.stats());
    numbers.truncate(NUMBERS_SHOWN);
    TraceText {
        flow: Some(Diagram::of(&trace.tree, &trace.reading, flow).to_string()),
        numbers,
        ordering: ordering(&trace.excerpt(), &trace.reading),
    }
}

/// One line a step, with its time since the first. `None` where there is no step.
fn ordering(excerpt: &Excerpt<'_>, reading: &Reading) -> Option<String> {
    let began = excerpt.steps.first()?.ts;
    let mut text = String::new();
    for record in &excerpt.steps {
        let millis = record.ts.since(began) as f64 / 1e6;
        let thread = thread(record, reading);
        text += &format!("{millis:>9.3} ms  {thread}  {}\n", step(record));
    }
    if excerpt.is_partial() {
        text += &format!("(from step {} of {})\n", excerpt.skipped + 1, excerpt.total);
    }
    Some(text)
}

/// The process is named only where there are several.
fn thread(record: &Record<'_>, reading: &Reading) -> String {
    match reading.processes.get(record.process) {
        Some(process) if reading.processes.len() > 1 => {
            format!("{} thread {}", process.label(), record.thread)
        }
        _ => format!("thread {}", record.thread),
    }
}

fn step(record: &Record<'_>) -> String {
    let kind = record.payload.kind().as_str();
    let word = match record.payload {
        Payload::Exit(exit) => exit.outcome.map_or(kind, |outcome| outcome.as_str()),
        Payload::Enter(_)
        | Payload::Event(_)
        | Payload::Branch(_)
        | Payload::Local(_)
        | Payload::Wait(_) => kind,
    };
    let mut line = format!("{word:<6} {}", record.event);
    for (name, value) in record.fields() {
        line += &format!(" {name}={}", value.text());
    }
    clip(&line.replace('\n', "\\n"), STEP_WIDTH).into()
}
