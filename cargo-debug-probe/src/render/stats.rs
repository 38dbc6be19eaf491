//! The numbers of a run: a table of probes, their fields, and the patterns found.

use std::fmt::{self, Write};

use serde::Serialize;

use crate::host::console::Message;
use crate::stats::highlights::{Highlights, Listing, ProbeField};
use crate::stats::patterns::{Citation, Pattern, PatternFinding};
use crate::stats::{FieldStats, Outcomes, ProbeStats, Stats};
use crate::text::shell::in_quotes;
use crate::text::style::{BAD, BOLD, DIM, WARN};
use crate::text::time::duration;
use crate::text::{clip, count, inert};
use crate::trace::read::Reading;

const NAME_TITLE: &str = "probe";
/// A longer name pushes its own line to the right, and not the whole table.
const WIDEST_NAME: usize = 60;
const VALUES_SHOWN: usize = 3;
const VALUE_WIDTH: usize = 40;

#[derive(Serialize)]
pub struct Summary<'a> {
    records: u64,
    duration_ns: u64,
    probes: &'a [&'a ProbeStats],
    patterns: &'a [PatternFinding],
    limits: &'a [String],
    /// How many probes are left out of `probes`.
    omitted: usize,
    read: &'a Reading,
    #[serde(skip)]
    listing: &'a Listing<'a>,
}

impl Message for Summary<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        let probes = self.probes.len() + self.omitted;
        writeln!(out, "{}", overview(self.records, probes, self.duration_ns))?;
        if probes == 0 {
            return Ok(());
        }
        writeln!(out)?;
        self.write_table(out)?;
        for probe in &self.listing.noisy {
            writeln!(out, "{}", inert(&noise_advice(probe)))?;
        }
        self.write_fields(out)?;
        self.write_patterns(out)?;
        for limit in self.limits {
            writeln!(out, "{DIM}note: {limit}{DIM:#}")?;
        }
        Ok(())
    }
}

impl<'a> Summary<'a> {
    pub fn new(stats: &'a Stats, listing: &'a Listing<'a>, read: &'a Reading) -> Self {
        Self {
            records: stats.records,
            duration_ns: stats.duration_ns,
            probes: &listing.probes,
            patterns: &stats.patterns,
            limits: &stats.limits,
            omitted: listing.omitted_probes,
            read,
            listing,
        }
    }

    fn write_table(&self, out: &mut String) -> fmt::Result {
        let name_width = |probe: &&ProbeStats| inert(&probe.event).chars().count();
        let longest = self.probes.iter().map(name_width).max().unwrap_or(0);
        let width = longest.clamp(NAME_TITLE.len(), WIDEST_NAME);
        let titles = columns(["calls", "errors", "p50", "p90", "p99", "max", "of log"]);
        writeln!(out, "{BOLD}{NAME_TITLE:width$} {titles}  outcomes{BOLD:#}")?;
        for probe in self.probes {
            let name = inert(&probe.event);
            let calls = probe.calls.to_string();
            let errors = probe.error_rate.map(percent).unwrap_or_default();
            let [p50, p90, p99, max] = match probe.ns {
                Some(ns) => [ns.p50, ns.p90, ns.p99, ns.max].map(duration),
                None => Default::default(),
            };
            let share = percent(probe.share);
            let numbers = columns([&calls, &errors, &p50, &p90, &p99, &max, &share]);
            let style = if probe.failures() > 0 { BAD } else { DIM };
            let outcomes = probe.outcomes.map_or("event".into(), outcomes);
            writeln!(out, "{name:width$} {numbers}  {style}{outcomes}{style:#}")?;
        }
        if self.omitted > 0 {
            writeln!(out, "{}", and_more(&count(self.omitted, "more probe")))?;
        }
        Ok(())
    }

    fn write_fields(&self, out: &mut String) -> fmt::Result {
        if !self.listing.fields.is_empty() {
            writeln!(out, "\n{BOLD}fields{BOLD:#}")?;
        }
        for &listed in &self.listing.fields {
            let sentence = field_sentence(listed);
            let values = common_values(listed.field);
            writeln!(
                out,
                "  {}: {DIM}{}{DIM:#}",
                inert(&sentence),
                inert(&values)
            )?;
        }
        let omitted = self.listing.omitted_fields;
        if omitted > 0 {
            writeln!(out, "  {}", and_more(&count(omitted, "more field")))?;
        }
        Ok(())
    }

    fn write_patterns(&self, out: &mut String) -> fmt::Result {
        if self.patterns.is_empty() {
            return writeln!(out, "\nno suspicious pattern");
        }
        for finding in self.listing.patterns {
            let title = title(finding.pattern);
            writeln!(out, "\n{WARN}{title}{WARN:#}: {}", inert(&finding.summary))?;
            for citation in &finding.events {
                self.write_citation(out, citation)?;
            }
        }
        let omitted = self.listing.omitted_patterns;
        if omitted > 0 {
            writeln!(out, "\n{}", and_more(&format!("{omitted} more")))?;
        }
        Ok(())
    }

    fn write_citation(&self, out: &mut String, citation: &Citation) -> fmt::Result {
        let (run_start, _) = self.read.span().unwrap_or_default();
        let offset = format!("+{}", duration(citation.ts.since(run_start)));
        let event = inert(&citation.event);
        write!(
            out,
            "  {offset:>9}  {event}: {}  {DIM}",
            inert(&citation.what)
        )?;
        if let Some(at) = &citation.at {
            write!(out, "{}, ", inert(at))?;
        }
        write!(out, "{}", inert(&citation.process))?;
        if citation.thread > 0 {
            write!(out, " thread {}", citation.thread)?;
        }
        writeln!(out, ", {}{DIM:#}", inert(&citation.log))
    }
}

/// What a report should say of a run, most telling first. The sentences are plain, and hold logged
/// text as it is.
pub fn hard_numbers(stats: &Stats) -> Vec<String> {
    let highlights = Highlights::of(stats);
    let mut sentences = Vec::new();
    for finding in highlights.patterns {
        sentences.push(format!("{}: {}", title(finding.pattern), finding.summary));
    }
    for probe in highlights.failing {
        let calls = count(probe.calls as usize, "call");
        let outcomes = outcomes(probe.outcomes.unwrap_or_default());
        sentences.push(format!("`{}` had {calls}: {outcomes}", probe.event));
    }
    sentences.extend(highlights.blank_fields.into_iter().map(field_sentence));
    let overview = overview(stats.records, stats.probes.len(), stats.duration_ns);
    sentences.push(format!("the run has {overview}"));
    sentences
}

/// Such as "41 records from 9 probes in 1.2 s".
fn overview(records: u64, probes: usize, ns: u64) -> String {
    let records = count(records as usize, "record");
    let probes = count(probes, "probe");
    format!("{records} from {probes} in {}", duration(ns))
}

fn columns([calls, errors, p50, p90, p99, max, share]: [&str; 7]) -> String {
    format!("{calls:>8} {errors:>6} {p50:>8} {p90:>8} {p99:>8} {max:>8} {share:>6}")
}

fn and_more(what: &str) -> String {
    format!("{DIM}… and {what}; `--all` lists them{DIM:#}")
}

fn noise_advice(probe: &ProbeStats) -> String {
    let name = &probe.event;
    let remedy = match (&probe.skip, &probe.at) {
        (Some(skip), _) => {
            let skip = in_quotes(skip);
            format!("`add --skip {skip}` leaves it out, and `strip {skip}` takes it out now")
        }
        (None, Some(at)) => format!("it is the `probe!` at {at}"),
        (None, None) => format!("`show --skip {}` hides it", in_quotes(name)),
    };
    format!("`{name}` is {} of the log: {remedy}", percent(probe.share))
}

fn title(pattern: Pattern) -> &'static str {
    match pattern {
        Pattern::GhostData => "ghost data",
        Pattern::SingleSlotRace => "single-slot race",
        Pattern::ProducerConsumerMismatch => "producer and consumer mismatch",
        Pattern::FallbackMasking => "fallback masking",
    }
}

/// Such as "40 ok, 2 err".
fn outcomes(outcomes: Outcomes) -> String {
    let mut parts = Vec::new();
    for (times, name) in [
        (outcomes.returned, "returned"),
        (outcomes.ok, "ok"),
        (outcomes.err, "err"),
        (outcomes.panic, "panicked"),
        (outcomes.cancelled, "cancelled"),
        (outcomes.never_returned, "never returned"),
    ] {
        if times > 0 {
            parts.push(format!("{times} {name}"));
        }
    }
    parts.join(", ")
}

/// Such as "`trace_id` is empty in 77% of 412 events of `request`".
fn field_sentence(ProbeField { probe, field }: ProbeField<'_>) -> String {
    let when = if field.is_watched() { " on exit" } else { "" };
    let subject = format!("`{}`{when}", field.name);

    let first = if field.sampled { "the first " } else { "" };
    let is_function = probe.outcomes.is_some();
    let noun = if is_function { "call" } else { "event" };
    let counted = count(field.count as usize, noun);
    let records = format!("{first}{counted} of `{}`", probe.event);

    let mut blanks = Vec::new();
    for (times, blank) in [
        (field.empty, "empty"),
        (field.none, "None"),
        (field.zero, "zero"),
    ] {
        if times > 0 {
            let share = percent(times as f64 / field.count as f64);
            blanks.push(format!("{blank} in {share}"));
        }
    }
    if blanks.is_empty() {
        format!("{subject} in {records}")
    } else {
        format!("{subject} is {} of {records}", blanks.join(" and "))
    }
}

fn common_values(field: &FieldStats) -> String {
    let is_exact = field.distinct.is_some();
    let times = if is_exact { "×" } else { "× at least " };
    let mut parts = Vec::new();
    for common in field.common.iter().take(VALUES_SHOWN) {
        let value = clip(&common.value, VALUE_WIDTH);
        parts.push(format!("{value} {times}{}", common.count));
    }
    match field.distinct {
        Some(..=VALUES_SHOWN) => {}
        Some(distinct) => parts.push(format!("{distinct} values in all")),
        None => parts.push("many different values".into()),
    }
    parts.join(", ")
}

/// Never rounds "a few" to none, or "nearly all" to all.
fn percent(part: f64) -> String {
    match (part * 100.0).round() {
        0.0 if part > 0.0 => "<1%".into(),
        100.0 if part < 1.0 => ">99%".into(),
        rounded => format!("{rounded}%"),
    }
}
