//! The outcome of a comparison: whether the runs agree, diverge or cannot be told apart, and what
//! there is to show for it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use super::discrepancy::Discrepancy;
use super::index::{Cuts, Index};
use super::noise::Noise;
use super::walk::Notes;
use super::{Circumstances, Confidence, InputMatch, LoadedRun, Pair, Side, Suspect, rank};
use crate::exit::Exit;
use crate::host::process::Status;
use crate::text::limit::Limit;
use crate::trace::read::Reading;

pub struct Comparison<'t> {
    pub conclusion: Conclusion<'t>,
    /// Best first. If the runs diverge, the first of them is the first divergence.
    pub suspects: Vec<Suspect<'t>>,
    /// Differences that scheduling or hash order can explain, where the runs otherwise agree.
    pub doubts: Vec<Suspect<'t>>,
    /// How many more suspects or doubts there are than the limit allows.
    pub omitted: usize,
    /// The fields or probes in which each kind of noise was passed over.
    pub noise: BTreeMap<Noise, BTreeSet<String>>,
    /// How many calls and events of the bad run hold a cut value.
    pub cut_places: usize,
    /// The probes that fired in one run and not in the other.
    pub only_in: Pair<Vec<&'t str>>,
    pub readings: Pair<&'t Reading>,
    /// How the two commands ended, if that is known to differ.
    pub different_statuses: Option<Pair<Status>>,
}

pub enum Conclusion<'t> {
    Agreed,
    Diverged,
    Inconclusive(Obstacle<'t>),
}

/// Why the logs cannot tell. `run` is the label of the run that is at fault.
pub enum Obstacle<'t> {
    BuildFailed { run: &'t str },
    NoRecords { run: &'t str },
    LostRecords { run: &'t str, why: String },
    NeverEnded { run: &'t str },
    CutValues,
}

impl<'t> Comparison<'t> {
    pub(super) fn new(
        indexes: Pair<&Index<'t>>,
        notes: Notes<'t>,
        circumstances: Circumstances,
        limit: Limit,
    ) -> Self {
        let runs = indexes.map(|index| index.run);
        let readings = runs.map(|run| &run.reading);
        let cuts = indexes.bad.cuts();
        let ranked = rank::rank(notes.discrepancies, &runs.bad.tree);
        let runs_differ =
            circumstances.only_one_passed() || ranked.iter().any(|one| one.weight.is_certain());
        let first = if runs_differ { ranked.first() } else { None };

        // The first divergence comes on top of the further suspects.
        let most = limit.most().saturating_add(1);
        let described = ranked.iter().take(most);
        let described = described.map(|one| Suspect::new(one, readings, limit));
        let lack_of_evidence = Side::both().find_map(|side| lack_of_evidence(runs[side]));
        let mut suspects = Vec::new();
        let mut doubts = Vec::new();
        if !runs_differ {
            doubts.extend(described);
        } else if lack_of_evidence.is_none() {
            suspects.extend(described);
        }

        let obstacle = lack_of_evidence
            .or_else(|| Side::both().find_map(|side| incompleteness(runs[side], first)));
        let conclusion = match obstacle {
            Some(obstacle) => Conclusion::Inconclusive(obstacle),
            None if first.is_some() => Conclusion::Diverged,
            None if cuts_spoil_agreement(cuts, circumstances.statuses) => {
                Conclusion::Inconclusive(Obstacle::CutValues)
            }
            None => Conclusion::Agreed,
        };
        let probes = indexes.map(Index::probes);
        let only_in = |side: Side| probes[side].difference(&probes[side.other()]).copied();
        Self {
            conclusion,
            suspects,
            doubts,
            omitted: ranked.len().saturating_sub(most),
            noise: notes.noise,
            cut_places: cuts.places,
            only_in: Pair::from_fn(|side| only_in(side).collect()),
            readings,
            different_statuses: circumstances.statuses.filter(Pair::differ),
        }
    }

    pub fn exit(&self) -> Exit {
        match self.conclusion {
            Conclusion::Agreed => Exit::Yes,
            Conclusion::Diverged => Exit::No,
            Conclusion::Inconclusive(_) => Exit::Inconclusive,
        }
    }

    pub fn first_divergence(&self) -> Option<&Suspect<'t>> {
        match self.conclusion {
            Conclusion::Diverged => self.suspects.first(),
            Conclusion::Agreed | Conclusion::Inconclusive(_) => None,
        }
    }

    pub fn obstacle(&self) -> Option<&Obstacle<'t>> {
        match &self.conclusion {
            Conclusion::Inconclusive(obstacle) => Some(obstacle),
            Conclusion::Agreed | Conclusion::Diverged => None,
        }
    }

    /// The earliest call that returned the different input which the first divergence was given.
    pub fn maker_of_the_input(&self) -> Option<&Suspect<'t>> {
        let given = self.first_divergence()?.given.as_ref()?;
        // The calls on the way from the input are listed last first.
        self.suspects
            .iter()
            .rfind(|call| call.confidence == Confidence::Input && call.values == given.values)
    }

    /// Whether the part of a value that was cut off could change the answer.
    pub fn cuts_may_hide_the_cause(&self) -> bool {
        let saw_only_some_input = |first: &Suspect<'_>| first.input == Some(InputMatch::Unknown);
        self.cut_places > 0 && self.first_divergence().is_none_or(saw_only_some_input)
    }

    /// Whether a suspect's process is worth naming.
    pub fn has_several_processes(&self) -> bool {
        self.readings.bad.processes.len() > 1
    }

    /// Gives the first divergence its line of source, from the workspace at `root`.
    pub fn quote_source(&mut self, root: &Path) {
        if let Conclusion::Diverged = self.conclusion
            && let Some(first) = self.suspects.first_mut()
        {
            first.quote_source(root);
        }
    }
}

/// Why a run says nothing of the program at all.
fn lack_of_evidence<'t>(run: &LoadedRun<'t>) -> Option<Obstacle<'t>> {
    let end = run.recorded.and_then(|recorded| recorded.end.as_ref());
    if end.is_some_and(|end| end.build_failed) {
        Some(Obstacle::BuildFailed { run: run.label })
    } else if run.reading.records == 0 {
        Some(Obstacle::NoRecords { run: run.label })
    } else {
        None
    }
}

/// What is missing from a run, if that could account for the first divergence or for the lack of
/// one.
fn incompleteness<'t>(
    run: &LoadedRun<'t>,
    first: Option<&Discrepancy<'_>>,
) -> Option<Obstacle<'t>> {
    // The walk allows for the missing end of a truncated log, but not for a torn line within one.
    let may_be_a_lost_record = |first: &Discrepancy<'_>| {
        run.reading.truncated.is_none() && first.difference.rests_on_absence()
    };
    let divergence_stands =
        first.is_some_and(|first| first.weight.is_certain() && !may_be_a_lost_record(first));
    let never_ended = run.recorded.is_some_and(|recorded| recorded.end.is_none());
    let label = run.label;
    match run.reading.incomplete() {
        Some(why) if !divergence_stands => Some(Obstacle::LostRecords { run: label, why }),
        _ if never_ended && first.is_none() => Some(Obstacle::NeverEnded { run: label }),
        _ => None,
    }
}

/// Whether runs that agree as far as their values were recorded may well differ beyond that.
fn cuts_spoil_agreement(cuts: Cuts, statuses: Option<Pair<Status>>) -> bool {
    match statuses {
        Some(statuses) => statuses.differ() && cuts.places > 0,
        None => cuts.in_string_or_collection,
    }
}

/// A stored claim holds these words too.
impl fmt::Display for Obstacle<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuildFailed { run } => write!(f, "the build failed in {run}"),
            Self::NoRecords { run } => write!(f, "no probe fired in {run}"),
            Self::LostRecords { run, why } => write!(f, "{run} is incomplete: {why}"),
            Self::NeverEnded { run } => write!(f, "{run} is incomplete: it did not end"),
            Self::CutValues => f.write_str("the runs agree as far as their values were recorded"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::{Ignore, SuspectKind, compare};
    use crate::trace::tree::Tree;

    const ONE: &str = r#"{"ts":1,"event":"e","data":{"n":1}}"#;
    const TWO: &str = r#"{"ts":1,"event":"e","data":{"n":2}}"#;
    const CUT: &str = r#"{"ts":1,"event":"e","data":{"n":"ab…[cut: 900 bytes]"}}"#;

    fn check(good: &str, bad: &str, check: impl Fn(Comparison<'_>)) {
        let load = |label, log| {
            let (tree, reading) = Tree::of_text(log);
            LoadedRun {
                label,
                tree,
                reading,
                recorded: None,
            }
        };
        let runs = Pair::new(load("good", good), load("bad", bad));
        check(compare(runs.as_ref(), &[], &Ignore::new(&[]), Limit::ALL));
    }

    #[test]
    fn equal_runs_agree() {
        check(ONE, ONE, |found| assert_eq!(found.exit(), Exit::Yes));
    }

    #[test]
    fn a_different_value_is_a_divergence() {
        check(ONE, TWO, |found| {
            assert_eq!(found.exit(), Exit::No);
            let first = found.first_divergence().unwrap();
            assert!(first.kind == SuspectKind::Value);
            assert!(first.confidence == Confidence::Unexplained);
            assert_eq!(first.values, Pair::new("1".into(), "2".into()));
        });
    }

    #[test]
    fn an_empty_run_is_inconclusive_and_has_no_suspects() {
        check(ONE, "", |found| {
            assert_eq!(found.exit(), Exit::Inconclusive);
            let obstacle = found.obstacle();
            assert!(matches!(obstacle, Some(Obstacle::NoRecords { run: "bad" })));
            assert!(found.suspects.is_empty());
        });
    }

    #[test]
    fn agreement_up_to_the_cut_of_a_string_is_inconclusive() {
        check(CUT, CUT, |found| {
            assert!(matches!(found.obstacle(), Some(Obstacle::CutValues)));
            assert!(found.cuts_may_hide_the_cause());
        });
    }
}
