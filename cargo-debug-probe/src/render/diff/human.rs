//! The text of `diff`: the first divergence in full, then a line for everything else.

use std::fmt::{self, Write};

use super::Report;
use super::suspect::{Confidence, Suspect, What, last_segments};
use crate::compare::Input;
use crate::compare::noise::{Noise, without_instants};
use crate::text::style::{BAD, BOLD, DIM, GOOD, NOTE, WARN};
use crate::text::{count, inert};

/// The characters that a value may take on a line of its own, and within a line.
const WIDE: usize = 90;
const NARROW: usize = 32;

pub fn write(report: &Report<'_>, out: &mut String) -> fmt::Result {
    let mut page = Page {
        out,
        all: report.limit.is_all(),
        few: report.limit.most(),
    };
    match (&report.first_divergence, &report.inconclusive) {
        (Some(first), _) => {
            page.divergence(first, &report.suspects, report.read.bad.processes.len() > 1)?;
            page.list("further suspects", &report.suspects[1..], report.omitted)?;
        }
        (None, Some(why)) => {
            writeln!(
                page.out,
                "{WARN}inconclusive{WARN:#}{BOLD}: {}{BOLD:#}",
                inert(why)
            )?;
            page.list(
                "differences that this may explain",
                &report.suspects,
                report.omitted,
            )?;
        }
        (None, None) => {
            let records = count(report.read.bad.records as usize, "record");
            writeln!(
                page.out,
                "{GOOD}no divergence{GOOD:#}{BOLD}: the runs agree over {records}{BOLD:#}"
            )?;
            if let Some([good, bad]) = report.endings {
                writeln!(
                    page.out,
                    "{WARN}yet they ended differently{WARN:#} ({good}, {bad}), where no probe saw it"
                )?;
            }
            if page.all {
                page.list(
                    "differences that scheduling or hash order can explain",
                    &report.doubts,
                    0,
                )?;
            }
        }
    }
    page.notes(report)
}

struct Page<'o> {
    out: &'o mut String,
    all: bool,
    /// How many items of a list are shown.
    few: usize,
}

impl Page<'_> {
    fn divergence(
        &mut self,
        first: &Suspect<'_>,
        suspects: &[Suspect<'_>],
        several_processes: bool,
    ) -> fmt::Result {
        let title = if first.confidence == Confidence::Possible {
            "likely divergence"
        } else {
            "first divergence"
        };
        writeln!(
            self.out,
            "{BAD}{title}{BAD:#}{BOLD} in {}: {}{BOLD:#}",
            inert(first.function),
            headline(first)
        )?;
        let number = first
            .location()
            .filter(|_| first.line.is_some())
            .map(|(_, line)| line.to_string())
            .unwrap_or_default();
        let pad = " ".repeat(number.len().max(1));
        let bar = format!("{pad} {NOTE}|{NOTE:#}");
        if let Some(at) = first.at {
            writeln!(self.out, "{pad}{NOTE}-->{NOTE:#} {}", inert(at))?;
        }
        if let Some(line) = &first.line {
            writeln!(
                self.out,
                "{NOTE}{number} |{NOTE:#} {}",
                self.clip(line, 110)
            )?;
        }
        let [good, bad] = self.contrast([&first.good, &first.bad], WIDE);
        writeln!(self.out, "{bar}\n{bar} {}", self.clip(&first.subject, 110))?;
        writeln!(
            self.out,
            "{bar}   {GOOD}good{GOOD:#}  {good}\n{bar}   {BAD}bad{BAD:#}   {bad}\n{bar}"
        )?;

        let mut notes = Vec::new();
        if let Some(given) = &first.given {
            let [good, bad] = self.contrast([&given.good, &given.bad], NARROW);
            notes.push((
                "input",
                format!(
                    "`{}` was {good} in the good run, {bad} in the bad",
                    self.clip(&given.field, WIDE)
                ),
            ));
            let is_source = |call: &&Suspect<'_>| {
                call.confidence == Confidence::Input
                    && (&call.good, &call.bad) == (&given.good, &given.bad)
            };
            if let Some(source) = suspects.iter().rfind(is_source) {
                let (name, at) = (
                    inert(last_segments(source.function, 2)),
                    inert(source.at.unwrap_or_default()),
                );
                notes.push(("made by", format!("{name} {DIM}{at}{DIM:#}")));
            }
        } else if !first.arguments.is_empty() {
            let argument = |(name, value): &(String, String)| {
                format!("{} = {}", inert(name), self.clip(value, NARROW))
            };
            notes.push((
                "input",
                self.some(
                    first.arguments.iter().map(argument),
                    self.few.saturating_mul(2),
                    first.arguments.len(),
                ),
            ));
        }
        let callers = &first.stack[1..];
        let shown = callers.len().min(self.few);
        for (index, caller) in callers[..shown].iter().enumerate() {
            let (name, at) = (
                inert(last_segments(caller.function, 2)),
                inert(caller.at.unwrap_or_default()),
            );
            let more = Some(first.depth - shown).filter(|&more| more > 0 && index + 1 == shown);
            let more = more
                .map(|more| format!(", and {more} more"))
                .unwrap_or_default();
            notes.push((
                if index == 0 { "called by" } else { "" },
                format!("{name} {DIM}{at}{DIM:#}{more}"),
            ));
        }
        match first.test {
            Some(test) if first.tests > 1 => notes.push((
                "test",
                format!("{}, and {} more", inert(test), first.tests - 1),
            )),
            Some(test) => notes.push(("test", inert(test).into_owned())),
            None if several_processes => {
                notes.push(("process", inert(&first.process).into_owned()))
            }
            None => {}
        }
        notes.into_iter().try_for_each(|(label, text)| {
            let sign = if label.is_empty() { ' ' } else { '=' };
            writeln!(
                self.out,
                "{pad} {NOTE}{sign}{NOTE:#} {BOLD}{label:<9}{BOLD:#}  {text}"
            )
        })
    }

    fn list(&mut self, title: &str, suspects: &[Suspect<'_>], omitted: usize) -> fmt::Result {
        if suspects.is_empty() {
            return Ok(());
        }
        writeln!(self.out, "\n{BOLD}{title}{BOLD:#}")?;
        let shown = &suspects[..suspects.len().min(self.few)];
        for suspect in shown {
            let (name, at) = (
                inert(last_segments(suspect.function, 2)),
                inert(suspect.at.unwrap_or_default()),
            );
            if suspect.kind == What::Unseen {
                writeln!(self.out, "  {name} {DIM}{at}, ran just before{DIM:#}")?;
                writeln!(
                    self.out,
                    "    its work is not in the log: derive `Debug` for {}",
                    self.clip(&suspect.subject, WIDE)
                )?;
                continue;
            }
            let remark = match suspect.confidence {
                Confidence::Unexplained => "",
                Confidence::Input => ", on the way from the input",
                Confidence::Effect => ", an effect",
                Confidence::Possible => ", perhaps by chance",
            };
            let [good, bad] = self.contrast([&suspect.good, &suspect.bad], NARROW);
            writeln!(self.out, "  {name} {DIM}{at}{remark}{DIM:#}")?;
            writeln!(
                self.out,
                "    {}: {GOOD}{good}{GOOD:#} → {BAD}{bad}{BAD:#}",
                self.clip(&suspect.subject, 2 * NARROW)
            )?;
        }
        match suspects.len() - shown.len() + omitted {
            0 => Ok(()),
            more => writeln!(self.out, "  {DIM}and {more} more: see `--limit 0`{DIM:#}"),
        }
    }

    fn notes(&mut self, report: &Report<'_>) -> fmt::Result {
        let mut notes = Vec::new();
        for (run, probes) in [("good", report.only_in_good), ("bad", report.only_in_bad)] {
            if !probes.is_empty() {
                let name = |probe: &&str| {
                    inert(if self.all {
                        probe
                    } else {
                        last_segments(probe, 2)
                    })
                    .into_owned()
                };
                notes.push(format!(
                    "only the {run} run reached: {}",
                    self.some(probes.iter().map(name), self.few, probes.len())
                ));
            }
        }
        let kinds = report.noise.iter().map(|noise| {
            let named = self.all || matches!(noise.kind, Noise::Baseline | Noise::Ignored);
            match self.some(
                noise.names.iter().map(|name| self.clip(name, NARROW)),
                self.few,
                noise.names.len(),
            ) {
                names if named && !names.is_empty() => format!("{} ({names})", noun(noise.kind)),
                _ => noun(noise.kind).to_owned(),
            }
        });
        if !report.noise.is_empty() {
            notes.push(format!(
                "treated as noise: {}",
                kinds.collect::<Vec<_>>().join(", ")
            ));
        }
        if !report.doubts.is_empty() && !self.all {
            let doubts = count(report.doubts.len() + report.omitted, "function");
            notes.push(format!(
                "scheduling or hash order can explain what differs in {doubts}: see `--limit 0`"
            ));
        }
        if report.cut > 0
            && report
                .first_divergence
                .as_ref()
                .is_none_or(|first| first.input == Some(Input::Unknown))
        {
            let (records, limit) = (
                count(report.cut, "place"),
                debug_probe::__cli::env::VALUE_LIMIT,
            );
            notes.push(format!(
                "values were cut in {records}, and compared only up to the cut: raise {limit} to see more"
            ));
        }
        if !notes.is_empty() && report.first_divergence.is_some() {
            writeln!(self.out)?;
        }
        notes
            .iter()
            .try_for_each(|note| writeln!(self.out, "{DIM}{note}{DIM:#}"))
    }

    fn some(&self, items: impl Iterator<Item = String>, few: usize, total: usize) -> String {
        let shown: Vec<_> = items.take(few).collect();
        match total - shown.len() {
            0 => shown.join(", "),
            more => format!("{}, and {more} more", shown.join(", ")),
        }
    }

    fn clip(&self, text: &str, width: usize) -> String {
        self.excerpt(&without_instants(text), 0, width)
    }

    /// Two values, each cut down to the stretch where they first differ.
    fn contrast(&self, values: [&str; 2], width: usize) -> [String; 2] {
        let values = values.map(without_instants);
        let same = values[0]
            .chars()
            .zip(values[1].chars())
            .take_while(|(good, bad)| good == bad)
            .count();
        let longest = values
            .iter()
            .map(|value| value.chars().count())
            .max()
            .unwrap_or(0);
        let skip = same
            .saturating_sub(width / 3)
            .min(longest.saturating_sub(width));
        values.map(|value| self.excerpt(&value, skip, width))
    }

    fn excerpt(&self, text: &str, skip: usize, width: usize) -> String {
        if self.all {
            return inert(text).into_owned();
        }
        let mut rest = text.chars().skip(skip);
        let kept: String = rest.by_ref().take(width).collect();
        let dots = |cut: bool| if cut { "…" } else { "" };
        format!(
            "{}{}{}",
            dots(skip > 0),
            inert(&kept),
            dots(rest.next().is_some())
        )
    }
}

fn headline(suspect: &Suspect<'_>) -> String {
    let what = match suspect.kind {
        What::Input => return "different input, with the same decisions and outcomes".into(),
        What::Argument => "different value passed on",
        What::Value => "different value",
        What::Result => "different result",
        What::State => "different change of state",
        What::Outcome => "different outcome",
        What::Branch => "different branch",
        What::Missing => "a step is missing",
        What::Extra => "an extra step",
        What::Repeated => "a step is repeated",
        What::Reordered => "different order",
        What::Unseen => "its work is not in the log",
    };
    match suspect.input {
        Some(Input::Same) => format!("same input, {what}"),
        Some(Input::Unknown) => format!("same visible input, {what}"),
        Some(Input::Different) => format!("different input, {what}"),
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
