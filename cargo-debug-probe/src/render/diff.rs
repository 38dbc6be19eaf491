//! What `diff` found, for people and as JSON.

pub(super) mod excerpt;
pub(super) mod human;

use std::collections::BTreeSet;
use std::fmt;

use serde::{Serialize, Serializer};

use super::failure;
use crate::compare::noise::Noise;
use crate::compare::{Comparison, Conclusion, Obstacle, Pair, Suspect, Unseen};
use crate::failure::Failure;
use crate::host::console::Message;
use crate::text::limit::Limit;
use crate::text::shell;
use crate::trace::read::Reading;

pub struct DiffReport<'a> {
    pub comparison: &'a Comparison<'a>,
    /// That of the bad run.
    pub failure: Option<&'a Failure>,
    /// How many items of a list the text shows. Without a limit, it shows whole values too.
    pub limit: Limit,
}

impl Message for DiffReport<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        if let Some(failure) = self.failure {
            failure::write(failure, "the bad run", out)?;
            out.push('\n');
        }
        human::write(self.comparison, self.limit, out)
    }
}

impl Serialize for DiffReport<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Summary::of(self.comparison, self.failure).serialize(serializer)
    }
}

/// The keys of the JSON, which `docs/reference/diff.md` describes.
#[derive(Serialize)]
struct Summary<'a> {
    verdict: &'static str,
    failure: Option<&'a Failure>,
    first_divergence: Option<&'a Suspect<'a>>,
    suspects: &'a [Suspect<'a>],
    doubts: &'a [Suspect<'a>],
    omitted: usize,
    inconclusive: Option<String>,
    noise: Vec<PassedOver<'a>>,
    cut: usize,
    unseen: Unseen<usize>,
    turns_left_out: u64,
    output: Option<&'a Pair<Option<String>>>,
    only_in_good: &'a [&'a str],
    only_in_bad: &'a [&'a str],
    read: Pair<&'a Reading>,
}

#[derive(Serialize)]
struct PassedOver<'a> {
    kind: Noise,
    names: &'a BTreeSet<String>,
}

impl<'a> Summary<'a> {
    fn of(comparison: &'a Comparison<'a>, failure: Option<&'a Failure>) -> Self {
        let noise = comparison.noise.iter();
        let noise = noise.map(|(&kind, names)| PassedOver { kind, names });
        Self {
            verdict: match comparison.conclusion {
                Conclusion::Agreed => "agreed",
                Conclusion::Diverged => "diverged",
                Conclusion::Inconclusive(_) => "inconclusive",
            },
            failure,
            first_divergence: comparison.first_divergence(),
            suspects: &comparison.suspects,
            doubts: &comparison.doubts,
            omitted: comparison.omitted,
            inconclusive: comparison.obstacle().map(ToString::to_string),
            noise: noise.collect(),
            cut: comparison.cut_places,
            unseen: comparison.unseen,
            turns_left_out: comparison.turns_left_out,
            output: match comparison.obstacle() {
                Some(Obstacle::OtherOutput(lines)) => Some(lines),
                _ => None,
            },
            only_in_good: &comparison.only_in.good,
            only_in_bad: &comparison.only_in.bad,
            read: comparison.readings,
        }
    }
}

/// What to do next. `bad` is the bad run as the user named it.
pub fn next_step(comparison: &Comparison<'_>, bad: &str) -> String {
    let run = shell::quoted(bad);
    if let Some(first) = comparison.first_divergence() {
        let function = shell::quoted(first.function);
        return match first.call.as_ref().map(|it| shell::quoted(&it.to_string())) {
            Some(call) => format!("`cargo debug-probe inspect {call} --run {run}` shows that call"),
            None => {
                format!(
                    "`cargo debug-probe show {run} --event {function}` shows the calls around it"
                )
            }
        };
    }
    let step = match comparison.obstacle() {
        Some(Obstacle::Guess | Obstacle::OnlyLocals | Obstacle::OtherProbe { .. }) => {
            "record another good run and pass it as `--baseline`, to see whether good runs differ \
             in this way too"
        }
        None | Some(Obstacle::OtherStatus(_) | Obstacle::OtherOutput(_)) => {
            "probe more of the path, with `--locals --state`, and record both runs again"
        }
        Some(Obstacle::OneSided { function }) => {
            let function = shell::quoted(function);
            return format!("give `show` the run that has it, and `--event {function}`");
        }
        Some(Obstacle::NoSharedProbe { .. }) => "record both runs with the same probes",
        Some(_) => "record both runs again, and let them come to their end",
    };
    step.into()
}
