//! The outcome of a comparison: whether the runs agree, diverge or cannot be told apart, and what
//! there is to show for it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::baseline::Variation;
use super::discrepancy::Discrepancy;
use super::index::{Cuts, Index};
use super::noise::Noise;
use super::walk::Notes;
use super::{Circumstances, Confidence, InputMatch, LoadedRun, Pair, Question, Side, Suspect};
use super::{Unseen, locals, rank};
use crate::exit::Exit;
use crate::host::process::Status;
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
    /// Of the run that has more such values.
    pub unseen: Unseen<usize>,
    /// How many turns of long loops the bad run's log has only counted, where nothing diverges.
    pub turns_left_out: u64,
}

pub enum Conclusion<'t> {
    Agreed,
    Diverged,
    Inconclusive(Obstacle<'t>),
}

/// Why the logs cannot tell. `run` is the label of the run that is at fault.
pub enum Obstacle<'t> {
    BuildFailed {
        run: &'t str,
    },
    NoRecords {
        run: &'t str,
    },
    NoSharedProbe {
        run: &'t str,
    },
    LostRecords {
        run: &'t str,
        why: String,
    },
    NeverEnded {
        run: &'t str,
    },
    CutValues,
    /// The runs differ only in what a rule guesses to be noise.
    Guess,
    /// Every call gave the same result, by way of other values.
    OnlyLocals,
    OtherStatus(Pair<Status>),
    /// The first line that differs. `None` where a run has no counterpart to it.
    OtherOutput(Pair<Option<String>>),
    /// The runs agree, but this function ran in one, and the other's code lacks it.
    OneSided {
        function: &'t str,
    },
    OtherProbe {
        run: &'t str,
        probe: &'t str,
    },
}

impl<'t> Comparison<'t> {
    pub(super) fn new(
        question: &Question<'t>,
        indexes: Pair<&Index<'t>>,
        notes: Notes<'t>,
        circumstances: Circumstances,
        variation: &Variation,
    ) -> Self {
        let Question { runs, limit, .. } = *question;
        let readings = runs.map(|run| &run.reading);
        let cuts = indexes.bad.cuts();
        let ranked = rank::rank(notes.discrepancies, &runs.bad.tree, question.versions);
        let runs_differ =
            circumstances.only_one_passed() || ranked.iter().any(|one| one.weight.is_certain());
        let first = if runs_differ { ranked.first() } else { None };

        // The first divergence comes on top of the further suspects.
        let most = limit.most().saturating_add(1);
        let described = ranked.iter().take(most);
        let described = described.map(|one| {
            let local = locals::first_difference(one, indexes, question.ignore);
            Suspect::new(one, local, question)
        });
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
        let only_in = Pair::from_fn(|side| -> Vec<_> {
            let others = &indexes[side.other()].probes;
            indexes[side].probes.difference(others).copied().collect()
        });
        let conclusion = match obstacle {
            Some(obstacle) => Conclusion::Inconclusive(obstacle),
            None if first.is_some() => Conclusion::Diverged,
            None => unexplained_ending(cuts, circumstances.statuses)
                .or_else(|| new_code(question, &only_in))
                .or_else(|| other_probe(indexes, &only_in, variation))
                .map_or(Conclusion::Agreed, Conclusion::Inconclusive),
        };
        let unseen = indexes.map(Index::unseen);
        Self {
            conclusion,
            suspects,
            doubts,
            omitted: ranked.len().saturating_sub(most),
            noise: notes.noise,
            cut_places: cuts.places,
            only_in,
            readings,
            unseen: std::cmp::max_by_key(unseen.good, unseen.bad, |it| it.total()),
            turns_left_out: 0,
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

    /// Gives the first divergence its line of source.
    pub(super) fn quote_source(&mut self) {
        if let Conclusion::Diverged = self.conclusion
            && let Some(first) = self.suspects.first_mut()
        {
            first.quote_source();
        }
    }
}

/// Why a run says nothing of the program at all.
fn lack_of_evidence<'t>(run: &'t LoadedRun) -> Option<Obstacle<'t>> {
    let end = run
        .recorded
        .as_ref()
        .and_then(|recorded| recorded.end.as_ref());
    if end.is_some_and(|end| end.build_failed) {
        Some(Obstacle::BuildFailed { run: &run.label })
    } else if run.reading.records == 0 {
        Some(Obstacle::NoRecords { run: &run.label })
    } else if run.tree.nodes().len() == 0 {
        Some(Obstacle::NoSharedProbe { run: &run.label })
    } else {
        None
    }
}

/// What is missing from a run, if that could account for the first divergence or for the lack of
/// one.
fn incompleteness<'t>(run: &'t LoadedRun, first: Option<&Discrepancy<'_>>) -> Option<Obstacle<'t>> {
    // The walk allows for the missing end of a truncated log, but not for a torn line within one.
    let may_be_a_lost_record = |first: &Discrepancy<'_>| {
        run.reading.truncated.is_none() && first.difference.rests_on_absence()
    };
    // After a gap, any call may be paired with the wrong one.
    let divergence_stands = run.reading.gap.is_none()
        && first.is_some_and(|first| first.weight.is_certain() && !may_be_a_lost_record(first));
    let never_ended = run
        .recorded
        .as_ref()
        .is_some_and(|recorded| recorded.end.is_none());
    let label = &run.label;
    let end = run
        .recorded
        .as_ref()
        .and_then(|recorded| recorded.end.as_ref());
    let lost_on_the_way = end.filter(|end| end.lost_records);
    let why = (run.reading.incomplete())
        .or_else(|| run.reading.uncountable())
        .or_else(|| lost_on_the_way.map(|_| "some records could not be written".into()));
    match why {
        Some(why) if !divergence_stands => Some(Obstacle::LostRecords { run: label, why }),
        _ if never_ended && first.is_none() => Some(Obstacle::NeverEnded { run: label }),
        _ => None,
    }
}

/// The commands ended differently, or it is not known how they ended and their values may well
/// differ beyond a cut.
fn unexplained_ending<'t>(cuts: Cuts, statuses: Option<Pair<Status>>) -> Option<Obstacle<'t>> {
    match statuses {
        Some(statuses) if !statuses.differ() => None,
        Some(_) if cuts.places > 0 => Some(Obstacle::CutValues),
        Some(statuses) => Some(Obstacle::OtherStatus(statuses)),
        None => cuts.in_string_or_collection.then_some(Obstacle::CutValues),
    }
}

fn new_code<'t>(question: &Question<'t>, only_in: &Pair<Vec<&'t str>>) -> Option<Obstacle<'t>> {
    let one_sided = &question.versions?.one_sided;
    let mut functions = only_in.bad.iter().chain(&only_in.good);
    let function = functions.find(|it| one_sided.contains(**it))?;
    Some(Obstacle::OneSided { function })
}

/// A probe that only one run reached, though the walk put every difference down to chance.
fn other_probe<'t>(
    indexes: Pair<&Index<'t>>,
    only_in: &Pair<Vec<&'t str>>,
    variation: &Variation,
) -> Option<Obstacle<'t>> {
    Side::both().find_map(|side| {
        let mut probes = only_in[side].clone();
        probes.retain(|&probe| !variation.probes.contains(probe));
        if probes.is_empty() {
            return None;
        }
        Some(Obstacle::OtherProbe {
            run: &indexes[side].run.label,
            probe: indexes[side].first_to_finish(&probes)?,
        })
    })
}

/// A stored claim holds these words too.
impl fmt::Display for Obstacle<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuildFailed { run } => write!(f, "the build failed in {run}"),
            Self::NoRecords { run } => write!(f, "no probe fired in {run}"),
            Self::NoSharedProbe { run } => write!(f, "no probe that all runs had fired in {run}"),
            Self::LostRecords { run, why } => write!(f, "{run} is incomplete: {why}"),
            Self::NeverEnded { run } => write!(f, "{run} is incomplete: it did not end"),
            Self::CutValues => f.write_str("the runs agree as far as their values were recorded"),
            Self::Guess => f.write_str("the runs differ only in what may be noise"),
            Self::OnlyLocals => f.write_str("the runs differ only in local variables"),
            Self::OtherStatus(Pair { good, bad }) => write!(
                f,
                "the runs ended differently ({good}, {bad}), where no probe saw it"
            ),
            Self::OtherOutput(_) => {
                f.write_str("the runs printed different output, and no probe saw why")
            }
            Self::OneSided { function } => write!(
                f,
                "the runs agree in all that both versions have, but only one has `{function}`"
            ),
            Self::OtherProbe { run, probe } => write!(
                f,
                "only {run} reached `{probe}`, and scheduling may or may not be the reason"
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::noise::Rules;
    use crate::compare::{Ignore, SuspectKind};
    use crate::text::limit::Limit;
    use crate::trace::tree::Tree;

    const ONE: &str = r#"{"ts":1,"event":"e","data":{"n":1}}"#;
    const TWO: &str = r#"{"ts":1,"event":"e","data":{"n":2}}"#;
    const CUT: &str = r#"{"ts":1,"event":"e","data":{"n":"ab…[cut: 900 bytes]"}}"#;

    fn check(good: &str, bad: &str, check: impl Fn(Comparison<'_>)) {
        let load = |label: &str, log| {
            let (tree, reading) = Tree::of_text(log);
            LoadedRun {
                label: label.into(),
                tree,
                reading,
                recorded: None,
                printed: None,
                sources: Default::default(),
            }
        };
        let runs = Pair::new(load("good", good), load("bad", bad));
        let question = Question {
            runs: runs.as_ref(),
            baselines: &[],
            versions: None,
            ignore: &Ignore::new(&[]),
            rules: Rules::all_but(&[]),
            limit: Limit::ALL,
        };
        check(question.answer());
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
