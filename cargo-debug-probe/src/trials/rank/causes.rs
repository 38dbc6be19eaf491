//! Puts a cause above its effects.
//!
//! An effect often separates the runs better than its cause does, so strength alone would put it
//! first. The search starts from the strongest predicate and walks back in time. A *lead* is a
//! significant predicate that has not been placed yet.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::{MOST_RUNS, Ranker};
use crate::trials::fact::Fact;
use crate::trials::predicate::Predicate;
use crate::trials::vocabulary::Vocabulary;

const MOST_CAUSES: usize = 5;
/// The walk back passes over leads with less than this share of the strength at its start.
const FAINT: f64 = 0.3;
/// A strength that is at least this share of another counts as alike.
const ALIKE: f64 = 0.85;
/// The walk back steps to a lead only if that holds in this share of the failing runs in question.
const SOME_RUNS: f64 = 1.0 - MOST_RUNS;

pub struct CausesAndEffects<'p> {
    pub causes: Vec<&'p Predicate>,
    /// In the order in which they follow the first cause.
    pub effects: Vec<&'p Predicate>,
}

impl Ranker<'_> {
    /// `leads` are strongest first.
    pub(super) fn causes_and_effects<'p>(
        &self,
        mut leads: Vec<&'p Predicate>,
    ) -> CausesAndEffects<'p> {
        // An origin is where a walk back ends. Its cause is the clearest way to say the same.
        let mut origins = Vec::new();
        let mut causes = Vec::new();
        let mut effects = Vec::new();
        while !leads.is_empty() && causes.len() < MOST_CAUSES {
            let origin = self.walk_back(&leads);
            let cause = self.clearest(origin, &leads);
            origins.push(origin);
            causes.push(cause);
            for lead in std::mem::take(&mut leads) {
                if lead.fact == cause.fact || self.is_same_race(origin, lead) {
                    continue;
                }
                if self.follows(lead, &origins) {
                    effects.push(lead);
                } else {
                    leads.push(lead);
                }
            }
        }

        // A site is listed at most twice: once for an ordering, and once for anything else.
        let mut listed = FxHashSet::default();
        for predicates in [&mut causes, &mut effects] {
            predicates.retain(|found| listed.insert((found.fact.site(), found.fact.is_ordering())));
        }
        if let Some(first) = causes.first() {
            effects.sort_by_cached_key(|effect| self.median_delay(first, effect));
        }
        CausesAndEffects { causes, effects }
    }

    /// From the strongest lead, steps to the strongest that comes before it, for as long as there
    /// is one.
    fn walk_back<'p>(&self, leads: &[&'p Predicate]) -> &'p Predicate {
        let mut unvisited = leads.to_vec();
        let mut current = unvisited.remove(0);
        let mut least_strength = FAINT * current.strength;
        loop {
            // Timing that merely makes a race likelier must not displace the race.
            if current.fact.is_ordering() {
                least_strength = least_strength.max(ALIKE * current.strength);
            }
            let earlier = unvisited
                .iter()
                .take_while(|lead| lead.strength >= least_strength)
                .position(|lead| self.precedes(lead, current));
            match earlier {
                Some(index) => current = unvisited.remove(index),
                None => return current,
            }
        }
    }

    fn precedes(&self, lead: &Predicate, later: &Predicate) -> bool {
        let relation = self.relation(lead, later);
        relation.shared >= SOME_RUNS && relation.earlier > 0.5
    }

    /// Whether, in most of a lead's failing runs, some origin holds by the time that it does.
    fn follows(&self, lead: &Predicate, origins: &[&Predicate]) -> bool {
        let mut caused = 0_u32;
        for (run, time) in self.failing_onsets(lead) {
            let mut onsets = origins.iter().filter_map(|origin| origin.onsets.get(&run));
            caused += u32::from(onsets.any(|&onset| onset <= time));
        }
        f64::from(caused) >= MOST_RUNS * lead.split.failing as f64
    }

    /// One race shows as many orderings, which all hold in much the same runs.
    fn is_same_race(&self, origin: &Predicate, lead: &Predicate) -> bool {
        origin.fact.is_ordering()
            && lead.fact.is_ordering()
            && self.relation(origin, lead).shared >= MOST_RUNS
    }

    /// Of the strong orderings that tell of the same race as `origin`, the one that places it most
    /// exactly. An origin that is no ordering stands for itself.
    fn clearest<'p>(&self, origin: &'p Predicate, leads: &[&'p Predicate]) -> &'p Predicate {
        let mut race = leads.to_vec();
        race.retain(|lead| self.is_same_race(origin, lead));
        let Some(&strongest) = race.first() else {
            return origin;
        };
        race.retain(|lead| lead.strength >= ALIKE * strongest.strength);

        let candidates = race.iter().filter(|lead| !race_lies_deeper(lead, &race));
        let vocabulary = &self.observations.vocabulary;
        let clearest = candidates.min_by_key(|lead| Vagueness::of(lead.fact, vocabulary));
        clearest.unwrap_or(&origin)
    }

    /// In nanoseconds, over the failing runs that have both.
    fn median_delay(&self, cause: &Predicate, effect: &Predicate) -> i64 {
        let mut delays = Vec::new();
        for (run, time) in self.failing_onsets(effect) {
            if let Some(onset) = cause.onsets.get(&run) {
                delays.push(time.0.saturating_sub(onset.0));
            }
        }
        delays.sort_unstable();
        delays.get(delays.len() / 2).copied().unwrap_or(i64::MAX)
    }
}

/// Whether the race is inside the intruder of `lead`, and not between its two steps.
///
/// It is if the plain overlap of two calls of the intruder says as much. But where calls of both
/// steps overlap in that way, neither is singled out, and the race is between them after all.
fn race_lies_deeper(lead: &Predicate, race: &[&Predicate]) -> bool {
    let Fact::Between {
        steps: [first, second],
        intruder,
        ..
    } = lead.fact
    else {
        return false;
    };
    let overlap_of = |site| {
        let overlap = Fact::Overlap {
            within: site,
            intruder: site,
        };
        race.iter().find(|other| other.fact == overlap)
    };
    let says_as_much = overlap_of(intruder).is_some_and(|other| other.threshold <= lead.threshold);
    let both_steps_overlap =
        first != second && overlap_of(first).is_some() && overlap_of(second).is_some();
    says_as_much && !both_steps_overlap
}

/// How loosely an ordering places a race. Each field breaks the ties of those above it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Vagueness {
    form: OrderingForm,
    /// A race is about data, so a function that handles some is the likelier place.
    site_has_no_values: bool,
    depth: Reverse<usize>,
    participants_without_values: usize,
}

/// From the most exact to the least.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum OrderingForm {
    /// As when another thread writes between a read and a write.
    SecondStepIntrudes,
    FirstStepIntrudes,
    FunctionOverlapsItself,
    OverlapOnOneValue,
    BeforeOrAfter,
    TwoFunctionsOverlap,
    AnythingBetweenSteps,
    AnythingDuringACall,
    Other,
}

impl Vagueness {
    fn of(fact: Fact, vocabulary: &Vocabulary) -> Self {
        let site = &vocabulary.sites[fact.site()];
        let mut without_values = fact.participants();
        without_values.retain(|&site| !vocabulary.sites[site].has_values);
        Self {
            form: OrderingForm::of(fact),
            site_has_no_values: !site.has_values,
            depth: Reverse(site.depth),
            participants_without_values: without_values.len(),
        }
    }
}

impl OrderingForm {
    fn of(fact: Fact) -> Self {
        match fact {
            Fact::Between {
                steps: [first, second],
                intruder,
                ..
            } => {
                if first != second && intruder == second {
                    Self::SecondStepIntrudes
                } else if first != second && intruder == first {
                    Self::FirstStepIntrudes
                } else {
                    Self::AnythingBetweenSteps
                }
            }
            Fact::Overlap { within, intruder } if within == intruder => {
                Self::FunctionOverlapsItself
            }
            Fact::Overlap { .. } => Self::AnythingDuringACall,
            Fact::OverlapOn(_) => Self::OverlapOnOneValue,
            Fact::Before { .. } | Fact::After { .. } => Self::BeforeOrAfter,
            Fact::Together(_) => Self::TwoFunctionsOverlap,
            _ => Self::Other,
        }
    }
}
