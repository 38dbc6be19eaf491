//! The numbers of a run: a table of probes, their fields, and the patterns found.

use std::cmp::Reverse;
use std::fmt::{self, Write};

use serde::Serialize;

use crate::host::console::Message;
use crate::stats::patterns::{Evidence, Finding, Pattern};
use crate::stats::{FieldStats, Outcomes, ProbeStats, Stats};
use crate::text::limit::Limit;
use crate::text::style::{BAD, BOLD, DIM, WARN};
use crate::text::time::duration;
use crate::text::{clip, count, inert};
use crate::trace::read::Reading;

/// How many sentences of each kind [`hard_numbers`] gives.
const TELLING: usize = 5;
/// A probe with this share of at least this many records drowns the others.
const NOISY: (f64, u64) = (0.2, 200);

#[derive(Serialize)]
pub struct Summary<'a> {
    #[serde(flatten)]
    stats: &'a Stats,
    /// How many probes are left out of `probes`.
    omitted: usize,
    read: &'a Reading,
    #[serde(skip)]
    hidden: Vec<ProbeStats>,
    #[serde(skip)]
    limit: Limit,
}

impl<'a> Summary<'a> {
    pub fn new(stats: &'a mut Stats, read: &'a Reading, limit: Limit) -> Self {
        // A quiet probe that fails matters more than a busy one that does not.
        let mut order: Vec<usize> = (0..stats.probes.len()).collect();
        order.sort_by_key(|&index| {
            (
                index >= limit.most().div_ceil(2),
                troubles(&stats.probes[index]) == 0,
            )
        });
        order.truncate(limit.most());
        order.sort_unstable();
        let mut indexes = 0..;
        let is_hidden = |_: &mut ProbeStats| {
            indexes
                .next()
                .is_some_and(|index| order.binary_search(&index).is_err())
        };
        let hidden: Vec<_> = stats.probes.extract_if(.., is_hidden).collect();
        Self {
            stats,
            omitted: hidden.len(),
            read,
            hidden,
            limit,
        }
    }

    fn probes(&self, out: &mut String) -> fmt::Result {
        let names: Vec<_> = self
            .stats
            .probes
            .iter()
            .map(|probe| inert(&probe.event))
            .collect();
        let width = names
            .iter()
            .map(|name| name.chars().count())
            .max()
            .unwrap_or(0)
            .clamp(5, 60);
        let titles = format!(
            "{:>8} {:>6} {:>8} {:>8} {:>8} {:>8} {:>6}",
            "calls", "errors", "p50", "p90", "p99", "max", "of log"
        );
        writeln!(out, "{BOLD}{:width$} {titles}  outcomes{BOLD:#}", "probe")?;
        for (probe, name) in self.stats.probes.iter().zip(&names) {
            let errors = probe.error_rate.map(percent).unwrap_or_default();
            let [p50, p90, p99, max] = probe
                .ns
                .map(|ns| [ns.p50, ns.p90, ns.p99, ns.max].map(duration))
                .unwrap_or_default();
            let (calls, share) = (probe.calls, percent(probe.share));
            write!(
                out,
                "{name:width$} {calls:>8} {errors:>6} {p50:>8} {p90:>8} {p99:>8} {max:>8} {share:>6}"
            )?;
            let style = if troubles(probe) > 0 { BAD } else { DIM };
            writeln!(
                out,
                "  {style}{}{style:#}",
                probe.outcomes.map_or("event".into(), outcomes)
            )?;
        }
        if self.omitted > 0 {
            writeln!(
                out,
                "{DIM}… and {}; `--all` lists them{DIM:#}",
                count(self.omitted, "more probe")
            )?;
        }
        let is_noisy = |probe: &&ProbeStats| {
            probe.share >= NOISY.0 && probe.records >= NOISY.1 && names.len() > 1
        };
        for probe in self.stats.probes.iter().filter(is_noisy) {
            let remedy = match (&probe.skip, &probe.at) {
                (Some(skip), _) => format!("`add --skip '{skip}'` leaves it out"),
                (None, Some(at)) => format!("it is the `probe!` at {at}"),
                (None, None) => format!("`show --skip '{}'` hides it", probe.event),
            };
            writeln!(
                out,
                "{}",
                inert(&format!(
                    "`{}` is {} of the log: {remedy}",
                    probe.event,
                    percent(probe.share)
                ))
            )?;
        }
        Ok(())
    }

    fn fields(&self, out: &mut String) -> fmt::Result {
        let fields = by_interest(self.stats.probes.iter().chain(&self.hidden));
        if !fields.is_empty() {
            writeln!(out, "\n{BOLD}fields{BOLD:#}")?;
        }
        for (probe, field) in fields.iter().take(self.limit.most()) {
            let sentence = blanks(probe, field)
                .unwrap_or_else(|| format!("{} in {}", name(field), records(probe, field)));
            writeln!(
                out,
                "  {}: {DIM}{}{DIM:#}",
                inert(&sentence),
                inert(&common(field))
            )?;
        }
        if fields.len() > self.limit.most() {
            writeln!(
                out,
                "  {DIM}… and {}; `--all` lists them{DIM:#}",
                count(fields.len() - self.limit.most(), "more field")
            )?;
        }
        Ok(())
    }
}

impl Message for Summary<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        let Stats {
            records,
            duration_ns,
            probes,
            patterns,
            limits,
        } = self.stats;
        let all = count(probes.len() + self.omitted, "probe");
        writeln!(
            out,
            "{} from {all} in {}",
            count(*records as usize, "record"),
            duration(*duration_ns)
        )?;
        if probes.is_empty() {
            return Ok(());
        }
        writeln!(out)?;
        self.probes(out)?;
        self.fields(out)?;
        for finding in patterns.iter().take(self.limit.most()) {
            writeln!(
                out,
                "\n{WARN}{}{WARN:#}: {}",
                title(finding),
                inert(&finding.summary)
            )?;
            for Evidence {
                ts,
                event,
                what,
                at,
                process,
                thread,
                log,
            } in &finding.events
            {
                let offset = duration(self.read.span().map_or(0, |(start, _)| ts.since(start)));
                let thread = if *thread > 0 {
                    format!(" thread {thread}")
                } else {
                    String::new()
                };
                let place = format!(
                    "{}{process}{thread}, {log}",
                    at.as_ref().map(|at| format!("{at}, ")).unwrap_or_default()
                );
                writeln!(
                    out,
                    "  {:>9}  {}: {}  {DIM}{}{DIM:#}",
                    format!("+{offset}"),
                    inert(event),
                    inert(what),
                    inert(&place)
                )?;
            }
        }
        match patterns.len() {
            0 => writeln!(out, "\nno suspicious pattern")?,
            all if all > self.limit.most() => writeln!(
                out,
                "\n{DIM}… and {} more; `--all` lists them{DIM:#}",
                all - self.limit.most()
            )?,
            _ => {}
        }
        limits
            .iter()
            .try_for_each(|limit| writeln!(out, "{DIM}note: {limit}{DIM:#}"))
    }
}

/// What a report should say of a run, most telling first. The sentences are plain, and hold logged
/// text as it is.
pub fn hard_numbers(stats: &Stats) -> Vec<String> {
    let patterns = stats
        .patterns
        .iter()
        .map(|finding| format!("{}: {}", title(finding), finding.summary));
    let mut failing: Vec<_> = stats
        .probes
        .iter()
        .filter(|probe| troubles(probe) > 0)
        .collect();
    failing.sort_by_key(|probe| Reverse(troubles(probe) * 1000 / probe.calls.max(1)));
    let failing = failing.into_iter().filter_map(|probe| {
        Some(format!(
            "`{}` had {}: {}",
            probe.event,
            count(probe.calls as usize, "call"),
            outcomes(probe.outcomes?)
        ))
    });
    let fields = by_interest(stats.probes.iter());
    let blank = fields
        .iter()
        .filter(|(_, field)| field.count > 1)
        .filter_map(|(probe, field)| blanks(probe, field));
    let (records, probes) = (
        count(stats.records as usize, "record"),
        count(stats.probes.len(), "probe"),
    );
    let whole = format!(
        "the run has {records} from {probes} in {}",
        duration(stats.duration_ns)
    );
    patterns
        .take(TELLING)
        .chain(failing.take(TELLING))
        .chain(blank.take(TELLING))
        .chain([whole])
        .collect()
}

fn title(finding: &Finding) -> &'static str {
    match finding.pattern {
        Pattern::GhostData => "ghost data",
        Pattern::SingleSlotRace => "single-slot race",
        Pattern::ProducerConsumerMismatch => "producer and consumer mismatch",
        Pattern::FallbackMasking => "fallback masking",
    }
}

fn troubles(probe: &ProbeStats) -> u64 {
    probe.outcomes.map_or(0, |outcomes| {
        outcomes.err + outcomes.panic + outcomes.never_returned
    })
}

fn outcomes(
    Outcomes {
        returned,
        ok,
        err,
        panic,
        cancelled,
        never_returned,
    }: Outcomes,
) -> String {
    let counts = [returned, ok, err, panic, cancelled, never_returned];
    let named = counts.into_iter().zip([
        "returned",
        "ok",
        "err",
        "panicked",
        "cancelled",
        "never returned",
    ]);
    named
        .filter(|(count, _)| *count > 0)
        .map(|(count, name)| format!("{count} {name}"))
        .collect::<Vec<_>>()
        .join(", ")
}

/// Fields that are often missing come first. A zero is more often meant, and so are the blanks deep
/// in a program's state.
fn by_interest<'a>(
    probes: impl Iterator<Item = &'a ProbeStats>,
) -> Vec<(&'a ProbeStats, &'a FieldStats)> {
    let mut fields: Vec<_> = probes
        .flat_map(|probe| probe.fields.iter().map(move |field| (probe, field)))
        .collect();
    fields.sort_by_cached_key(|(probe, field)| {
        let is_state = probe
            .fields
            .iter()
            .any(|other| is_watched(other) && root(other) == root(field));
        (
            is_state || root(field) == "self",
            field.name.matches('.').count() > 1,
            Reverse(field.empty + field.none),
            Reverse(field.zero),
        )
    });
    fields
}

/// Such as "`trace_id` is empty in 77% of 412 events of `request`".
fn blanks(probe: &ProbeStats, field: &FieldStats) -> Option<String> {
    let kinds = [
        (field.empty, "empty"),
        (field.none, "None"),
        (field.zero, "zero"),
    ]
    .into_iter()
    .filter(|(n, _)| *n > 0);
    let kinds: Vec<_> = kinds
        .map(|(n, kind)| format!("{kind} in {}", percent(n as f64 / field.count as f64)))
        .collect();
    (!kinds.is_empty()).then(|| {
        format!(
            "{} is {} of {}",
            name(field),
            kinds.join(" and "),
            records(probe, field)
        )
    })
}

fn root(field: &FieldStats) -> &str {
    field.name.split('.').next().unwrap_or_default()
}

fn is_watched(field: &FieldStats) -> bool {
    field.on_exit && !matches!(root(field), "ret" | "panic")
}

fn name(field: &FieldStats) -> String {
    format!(
        "`{}`{}",
        field.name,
        if is_watched(field) { " on exit" } else { "" }
    )
}

fn records(probe: &ProbeStats, field: &FieldStats) -> String {
    let records = count(
        field.count as usize,
        if probe.outcomes.is_some() {
            "call"
        } else {
            "event"
        },
    );
    format!(
        "{}{records} of `{}`",
        if field.sampled { "the first " } else { "" },
        probe.event
    )
}

fn common(field: &FieldStats) -> String {
    let times = if field.distinct.is_some() {
        "×"
    } else {
        "× at least "
    };
    let values = field
        .common
        .iter()
        .take(3)
        .map(|value| format!("{} {times}{}", clip(&value.value, 40), value.count));
    let rest = match field.distinct {
        Some(..=3) => None,
        Some(distinct) => Some(format!("{distinct} values in all")),
        None => Some("many different values".into()),
    };
    values.chain(rest).collect::<Vec<_>>().join(", ")
}

/// Never rounds "a few" to none, or "nearly all" to all.
fn percent(part: f64) -> String {
    match (part * 100.0).round() {
        0.0 if part > 0.0 => "<1%".into(),
        100.0 if part < 1.0 => ">99%".into(),
        rounded => format!("{rounded}%"),
    }
}
