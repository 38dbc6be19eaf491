//! The text of `diff`: the first divergence in full, then a line or two for everything else.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use debug_probe::__cli::env::{TURNS, VALUE_LIMIT};

use super::excerpt::Excerpts;
use crate::compare::noise::Noise;
use crate::compare::{
    Comparison, Confidence, Given, InputMatch, Obstacle, Pair, Suspect, SuspectKind,
};
use crate::render::hunk;
use crate::text::limit::Limit;
use crate::text::name::last_two_segments;
use crate::text::style::{BAD, BOLD, DIM, GOOD, NOTE, WARN};
use crate::text::{count, inert};

/// The width of a line of source, and of the subject of the first divergence.
const FULL_LINE: usize = 110;
/// The width of a value on a line of its own.
const WIDE: usize = 90;
/// The width of a value within a line.
const NARROW: usize = 32;
/// The first divergence shows this many further fields for each item that the limit allows.
const FIELDS_PER_ITEM: usize = 3;
/// The same for the lines of what was edited in it.
const HUNK_LINES_PER_ITEM: usize = 5;

pub fn write(comparison: &Comparison<'_>, limit: Limit, out: &mut String) -> fmt::Result {
    let mut page = Page {
        out,
        comparison,
        limit,
        excerpts: Excerpts {
            whole: limit.is_all(),
        },
    };
    if let Some(first) = comparison.first_divergence() {
        page.divergence(first)?;
        page.list("further suspects", &comparison.suspects[1..])?;
    } else if let Some(obstacle) = comparison.obstacle() {
        page.obstacle(obstacle)?;
    } else {
        page.agreement()?;
    }
    page.footnotes()
}

struct Page<'a> {
    out: &'a mut String,
    comparison: &'a Comparison<'a>,
    limit: Limit,
    excerpts: Excerpts,
}

/// A line below the first divergence. One without a label continues the line above.
struct Detail {
    label: &'static str,
    text: String,
}

impl Page<'_> {
    fn obstacle(&mut self, obstacle: &Obstacle<'_>) -> fmt::Result {
        let why = obstacle.to_string();
        let why = inert(&why);
        writeln!(self.out, "{WARN}inconclusive{WARN:#}{BOLD}: {why}{BOLD:#}")?;
        if let Obstacle::OtherOutput(lines) = obstacle {
            let lines = (lines.clone()).map(|line| line.unwrap_or("(no such line)".into()));
            let Pair { good, bad } = self.excerpts.contrast(&lines, WIDE);
            writeln!(self.out, "  {GOOD}good{GOOD:#}  {good}")?;
            writeln!(self.out, "  {BAD}bad{BAD:#}   {bad}")?;
        }
        let title = match obstacle {
            Obstacle::Guess => "differences that only a guess excuses",
            Obstacle::OnlyLocals => "differences that no result shows",
            _ => "differences that this may explain",
        };
        self.list(title, &self.comparison.suspects)?;
        self.doubts()
    }

    fn agreement(&mut self) -> fmt::Result {
        let records = count(self.comparison.readings.bad.records as usize, "record");
        writeln!(
            self.out,
            "{GOOD}no divergence{GOOD:#}{BOLD}: the runs agree over {records}{BOLD:#}"
        )?;
        self.doubts()
    }

    fn doubts(&mut self) -> fmt::Result {
        if self.limit.is_all() {
            let title = "differences that scheduling or hash order can explain";
            self.list(title, &self.comparison.doubts)?;
        }
        Ok(())
    }

    /// Laid out like an error of rustc.
    fn divergence<'a>(&mut self, first: &'a Suspect<'_>) -> fmt::Result {
        let title = if first.confidence == Confidence::Possible {
            "likely divergence"
        } else {
            "first divergence"
        };
        let function = inert(first.function);
        let headline = headline(first);
        writeln!(
            self.out,
            "{BAD}{title}{BAD:#}{BOLD} in {function}: {headline}{BOLD:#}"
        )?;

        let margin = match &first.quote {
            Some(quote) => " ".repeat(quote.line.to_string().len()),
            None => " ".into(),
        };
        if let Some(at) = first.at {
            writeln!(self.out, "{margin}{NOTE}-->{NOTE:#} {}", inert(at))?;
        }
        if let Some(quote) = &first.quote {
            let text = self.excerpts.start(&quote.text, FULL_LINE);
            writeln!(self.out, "{NOTE}{} |{NOTE:#} {text}", quote.line)?;
        }
        let bar = format!("{margin} {NOTE}|{NOTE:#}");
        writeln!(self.out, "{bar}")?;
        let named = |it: &'a Given| (format!("`{}`", it.field), &it.values);
        let local = first.local.iter().map(named);
        let others = first.fields.iter().skip(1);
        let most = self.limit.most().saturating_mul(FIELDS_PER_ITEM);
        let main = [(first.subject.clone(), &first.values)];
        for (subject, values) in local.chain(main).chain(others.take(most).map(named)) {
            let subject = self.excerpts.start(&subject, FULL_LINE);
            let Pair { good, bad } = self.excerpts.contrast(values, WIDE);
            writeln!(self.out, "{bar} {subject}")?;
            writeln!(self.out, "{bar}   {GOOD}good{GOOD:#}  {good}")?;
            writeln!(self.out, "{bar}   {BAD}bad{BAD:#}   {bad}")?;
        }
        if let more @ 1.. = first.fields.len().saturating_sub(most.saturating_add(1)) {
            let more = count(more, "more field");
            writeln!(self.out, "{bar} {DIM}and {more}: see `--limit 0`{DIM:#}")?;
        }
        writeln!(self.out, "{bar}")?;

        for Detail { label, text } in self.details(first) {
            let sign = if label.is_empty() { ' ' } else { '=' };
            writeln!(
                self.out,
                "{margin} {NOTE}{sign}{NOTE:#} {BOLD}{label:<9}{BOLD:#}  {text}"
            )?;
        }
        let lines = Limit::new(self.limit.most().saturating_mul(HUNK_LINES_PER_ITEM));
        match &first.hunk {
            Some(hunk) => hunk::write(hunk, lines, self.out),
            None => Ok(()),
        }
    }

    fn details(&self, first: &Suspect<'_>) -> Vec<Detail> {
        let mut details = Vec::new();
        let mut add = |label, text| details.push(Detail { label, text });
        if let Some(call) = &first.call {
            add("call", inert(&call.short()).into_owned());
        }
        if let Some(input) = self.input(first) {
            add("input", input);
        }
        if let Some(maker) = self.comparison.maker_of_the_input() {
            add("made by", located(maker.function, maker.at, ""));
        }
        let callers = &first.stack[1..];
        for (index, caller) in callers.iter().enumerate() {
            let label = if index == 0 { "called by" } else { "" };
            let mut text = located(caller.function, caller.at, "");
            if index + 1 == callers.len() {
                text += &and_more(first.omitted_callers);
            }
            add(label, text);
        }
        if let Some(test) = first.test {
            let others = and_more(first.tests.saturating_sub(1));
            add("test", format!("{}{others}", inert(test)));
        } else if self.comparison.has_several_processes() {
            add("process", inert(first.process).into_owned());
        }
        details
    }

    /// How a call's input differed, or else its arguments.
    fn input(&self, call: &Suspect<'_>) -> Option<String> {
        if let Some(given) = &call.given {
            let field = self.excerpts.start(&given.field, WIDE);
            let Pair { good, bad } = self.excerpts.contrast(&given.values, NARROW);
            return Some(format!(
                "`{field}` was {good} in the good run, {bad} in the bad"
            ));
        }
        if call.arguments.is_empty() {
            return None;
        }
        let arguments = call.arguments.iter().map(|argument| {
            let value = self.excerpts.start(&argument.value, NARROW);
            format!("{} = {value}", inert(&argument.name))
        });
        let twice_the_limit = Limit::new(self.limit.most().saturating_mul(2));
        Some(first_few(arguments.collect(), twice_the_limit))
    }

    fn list(&mut self, title: &str, suspects: &[Suspect<'_>]) -> fmt::Result {
        if suspects.is_empty() {
            return Ok(());
        }
        writeln!(self.out, "\n{BOLD}{title}{BOLD:#}")?;
        for suspect in suspects.iter().take(self.limit.most()) {
            let heading = located(suspect.function, suspect.at, remark(suspect));
            writeln!(self.out, "  {heading}\n    {}", self.difference(suspect))?;
        }
        let more = self.limit.hidden(suspects.len()) + self.comparison.omitted;
        if more > 0 {
            writeln!(self.out, "  {DIM}and {more} more: see `--limit 0`{DIM:#}")?;
        }
        Ok(())
    }

    /// A further suspect's difference, on one line.
    fn difference(&self, suspect: &Suspect<'_>) -> String {
        if suspect.kind == SuspectKind::Unseen {
            let type_name = self.excerpts.start(&suspect.subject, WIDE);
            return format!(
                "its work is not in the log: `--probe` shows the fields of {type_name}"
            );
        }
        let subject = self.excerpts.start(&suspect.subject, 2 * NARROW);
        let Pair { good, bad } = self.excerpts.contrast(&suspect.values, NARROW);
        format!("{subject}: {GOOD}{good}{GOOD:#} → {BAD}{bad}{BAD:#}")
    }

    fn footnotes(&mut self) -> fmt::Result {
        let comparison = self.comparison;
        let mut notes = Vec::new();
        notes.extend(self.only_reached_by("good", &comparison.only_in.good));
        notes.extend(self.only_reached_by("bad", &comparison.only_in.bad));
        if !comparison.noise.is_empty() {
            let kinds = comparison.noise.iter();
            let kinds: Vec<_> = kinds
                .map(|(&kind, names)| self.noise(kind, names))
                .collect();
            notes.push(format!("treated as noise: {}", kinds.join(", ")));
        }
        if !comparison.doubts.is_empty() && !self.limit.is_all() {
            let functions = count(comparison.doubts.len() + comparison.omitted, "function");
            notes.push(format!(
                "scheduling or hash order can explain what differs in {functions}: see `--limit 0`"
            ));
        }
        if comparison.cuts_may_hide_the_cause() {
            let places = count(comparison.cut_places, "place");
            notes.push(format!(
                "values were cut in {places}, and compared only up to the cut: \
                 raise {VALUE_LIMIT} to see more"
            ));
        }

        if comparison.turns_left_out > 0 {
            let turns = count(comparison.turns_left_out as usize, "turn");
            notes.push(format!(
                "the locals of {turns} of long loops were not recorded: \
                 raise {TURNS} to compare them"
            ));
        }
        if comparison.first_divergence().is_none() {
            notes.extend(self.unseen());
        }

        if !notes.is_empty() && comparison.first_divergence().is_some() {
            writeln!(self.out)?;
        }
        for note in notes {
            writeln!(self.out, "{DIM}{note}{DIM:#}")?;
        }
        Ok(())
    }

    fn unseen(&self) -> Option<String> {
        let unseen = self.comparison.unseen;
        let mut reasons = Vec::new();
        for (number, reason) in [
            (unseen.without_debug, "with no `Debug`"),
            (unseen.redacted, "redacted"),
            (unseen.unreadable, "locked or unreadable"),
        ] {
            if number > 0 {
                reasons.push(format!("{number} {reason}"));
            }
        }
        let values = count(unseen.total(), "value");
        (!reasons.is_empty()).then(|| format!("could not see {values}: {}", reasons.join(", ")))
    }

    fn only_reached_by(&self, run: &str, probes: &[&str]) -> Option<String> {
        if probes.is_empty() {
            return None;
        }
        let names = probes.iter().map(|&probe| {
            if self.limit.is_all() {
                inert(probe).into_owned()
            } else {
                inert(last_two_segments(probe)).into_owned()
            }
        });
        let names = first_few(names.collect(), self.limit);
        Some(format!("only the {run} run reached: {names}"))
    }

    fn noise(&self, kind: Noise, names: &BTreeSet<String>) -> String {
        // These two kinds say nothing without the names.
        let needs_names = matches!(kind, Noise::Baseline | Noise::Ignored);
        let names = names.iter().map(|name| self.excerpts.start(name, NARROW));
        let names = first_few(names.collect(), self.limit);
        if (needs_names || self.limit.is_all()) && !names.is_empty() {
            format!("{} ({names})", noun(kind))
        } else {
            noun(kind).to_owned()
        }
    }
}

/// A function's short name, then its place and a remark, dimmed.
fn located(function: &str, at: Option<&str>, remark: &str) -> String {
    let name = inert(last_two_segments(function));
    let at = inert(at.unwrap_or_default());
    format!("{name} {DIM}{at}{remark}{DIM:#}")
}

/// Such as "a, b, and 3 more".
fn first_few(items: Vec<String>, limit: Limit) -> String {
    items[..limit.shown(items.len())].join(", ") + &and_more(limit.hidden(items.len()))
}

fn and_more(more: usize) -> String {
    match more {
        0 => String::new(),
        more => format!(", and {more} more"),
    }
}

fn remark(suspect: &Suspect<'_>) -> &'static str {
    if suspect.kind == SuspectKind::Unseen {
        return ", ran just before";
    }
    match suspect.confidence {
        Confidence::Unexplained => "",
        Confidence::Input => ", on the way from the input",
        Confidence::Effect => ", an effect",
        Confidence::Possible if suspect.standing.is_some() => ", perhaps harmless",
        Confidence::Possible => ", perhaps by chance",
    }
}

fn headline(suspect: &Suspect<'_>) -> String {
    let what = match suspect.kind {
        SuspectKind::Input => {
            return "different input, with the same decisions and outcomes".into();
        }
        SuspectKind::Argument => "different value passed on",
        SuspectKind::Value => "different value",
        SuspectKind::Result => "different result",
        SuspectKind::State => "different change of state",
        SuspectKind::Outcome => "different outcome",
        SuspectKind::Branch => "different branch",
        SuspectKind::Missing => "a step is missing",
        SuspectKind::Extra => "an extra step",
        SuspectKind::Repeated => "a step is repeated",
        SuspectKind::Reordered => "different order",
        SuspectKind::Unseen => "its work is not in the log",
    };
    match suspect.input {
        Some(InputMatch::Same) => format!("same input, {what}"),
        Some(InputMatch::Unknown) => format!("same visible input, {what}"),
        Some(InputMatch::Different) => format!("different input, {what}"),
        None => what.into(),
    }
}

fn noun(noise: Noise) -> &'static str {
    match noise {
        Noise::Clock => "clock readings",
        Noise::Pid => "process and thread ids",
        Noise::Address => "addresses",
        Noise::Port => "ports",
        Noise::Descriptor => "file descriptors",
        Noise::TemporaryPath => "temporary paths",
        Noise::Synchronisation => "channel and waker internals",
        Noise::HashOrder => "hash order",
        Noise::Interleaving => "interleaving",
        Noise::Baseline => "what varies between good runs",
        Noise::Ignored => "what `--ignore` names",
    }
}
