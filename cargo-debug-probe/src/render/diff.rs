//! What `diff` found, for people and as JSON.

mod human;
mod suspect;

use std::fmt;

use serde::Serialize;

use self::suspect::Suspect;
use crate::compare::noise::Noise;
use crate::compare::{Comparison, Finding};
use crate::host::console::Message;
use crate::host::process::Status;
use crate::runs::run::{Run, command_line};
use crate::text::inert;
use crate::text::limit::Limit;
use crate::trace::read::Reading;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Agreed,
    Diverged,
    Inconclusive,
}

#[derive(Serialize)]
pub struct Report<'a> {
    pub verdict: Verdict,
    pub first_divergence: Option<Suspect<'a>>,
    /// Best first, starting with the first divergence.
    suspects: Vec<Suspect<'a>>,
    /// Differences that scheduling or hash order can explain, where the runs otherwise agree.
    doubts: Vec<Suspect<'a>>,
    /// How many suspects or doubts `--limit 0` would add.
    omitted: usize,
    /// Why the logs cannot tell.
    pub inconclusive: Option<String>,
    noise: Vec<PassedOver<'a>>,
    /// How many calls and events of the bad run hold a cut value.
    cut: usize,
    only_in_good: &'a [&'a str],
    only_in_bad: &'a [&'a str],
    read: Both<&'a Reading>,
    #[serde(skip)]
    endings: Option<[Status; 2]>,
    #[serde(skip)]
    limit: Limit,
}

#[derive(Serialize)]
struct Both<T> {
    good: T,
    bad: T,
}

#[derive(Serialize)]
struct PassedOver<'a> {
    kind: Noise,
    /// The fields or probes that held it.
    names: Vec<&'a str>,
}

/// A run's label, what was read of it, and how it was recorded.
type Source<'a> = (&'a str, &'a Reading, Option<&'a Run>);

impl<'a> Report<'a> {
    pub fn new(comparison: &'a Comparison<'a>, sources: [Source<'a>; 2], limit: Limit) -> Self {
        let [(_, good, _), (_, bad, _)] = sources;
        let [good_end, bad_end] = sources.map(|(_, _, run)| Some(run?.end.as_ref()?.status));
        let endings = good_end.zip(bad_end).map(<[_; 2]>::from);
        let inconclusive = why_inconclusive(comparison, sources, endings);
        // The first divergence comes on top of the further suspects.
        let most = limit.most().saturating_add(1);
        let described = |findings: &[Finding<'a>]| -> Vec<_> {
            findings
                .iter()
                .take(most)
                .map(|finding| Suspect::new(finding, [good, bad], most))
                .collect()
        };
        let is_void = sources
            .iter()
            .any(|source| is_no_evidence(source).is_some());
        let suspects = if is_void {
            Vec::new()
        } else {
            described(&comparison.suspects)
        };
        let noise = comparison.noise.iter().map(|(&kind, names)| PassedOver {
            kind,
            names: names.iter().map(String::as_str).collect(),
        });
        Self {
            verdict: match (&inconclusive, suspects.is_empty()) {
                (Some(_), _) => Verdict::Inconclusive,
                (None, true) => Verdict::Agreed,
                (None, false) => Verdict::Diverged,
            },
            first_divergence: suspects.first().filter(|_| inconclusive.is_none()).cloned(),
            suspects,
            doubts: described(&comparison.doubts),
            omitted: (comparison.suspects.len() + comparison.doubts.len()).saturating_sub(most),
            inconclusive,
            noise: noise.collect(),
            cut: comparison.cuts.places,
            only_in_good: &comparison.only_in_good,
            only_in_bad: &comparison.only_in_bad,
            read: Both { good, bad },
            endings: endings.filter(|[good, bad]| good != bad),
            limit,
        }
    }

    /// Adds the source line of the first divergence, from the text that `read` gives for a path.
    pub fn quote_source(&mut self, read: impl Fn(&str) -> Option<String>) {
        if let Some(first) = &mut self.first_divergence {
            first.quote(read);
        }
    }

    pub fn next_step(&self, bad: &str) -> String {
        match (&self.first_divergence, self.verdict) {
            (Some(first), _) => {
                let words = ["show", bad, "--event", first.function].map(String::from);
                format!("`cargo debug-probe {}` shows the calls around it", inert(&command_line(&words)))
            }
            (None, Verdict::Agreed) => {
                "probe more of the path, with `cargo debug-probe add --branches --state`, and record both runs again"
                    .into()
            }
            (None, _) => "record the runs again, whole, with `cargo debug-probe run --name NAME -- COMMAND`".into(),
        }
    }
}

impl Message for Report<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        human::write(self, out)
    }
}

fn is_no_evidence((label, reading, run): &Source<'_>) -> Option<String> {
    if run
        .and_then(|run| run.end.as_ref())
        .is_some_and(|end| end.build_failed)
    {
        Some(format!("the build failed in {label}"))
    } else {
        (reading.records == 0).then(|| format!("no probe fired in {label}"))
    }
}

fn why_inconclusive(
    comparison: &Comparison<'_>,
    sources: [Source<'_>; 2],
    endings: Option<[Status; 2]>,
) -> Option<String> {
    let first = comparison.suspects.first();
    let incomplete = |(label, reading, run): &Source<'_>| {
        // The walk allows for a missing end. It cannot allow for a record lost in the middle.
        let could_explain = |first: &Finding<'_>| {
            !first.weight.is_certain()
                || reading.truncated.is_none() && first.difference.rests_on_absence()
        };
        let stopped = || {
            run.filter(|run| run.end.is_none() && first.is_none())
                .map(|_| "it did not end".to_owned())
        };
        let why = reading
            .incomplete()
            .filter(|_| first.is_none_or(could_explain))
            .or_else(stopped)?;
        Some(format!("{label} is incomplete: {why}"))
    };
    // Runs that are known to have ended alike give no reason to look beyond a cut.
    let cut_matters = endings.map_or(comparison.cuts.in_bulk, |[good, bad]| {
        good != bad && comparison.cuts.places > 0
    });
    let cut = || {
        (first.is_none() && cut_matters)
            .then(|| "the runs agree as far as their values were recorded".into())
    };
    sources
        .iter()
        .find_map(is_no_evidence)
        .or_else(|| sources.iter().find_map(incomplete))
        .or_else(cut)
}
