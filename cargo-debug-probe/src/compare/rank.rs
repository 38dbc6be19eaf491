//! Puts the findings in the order in which to look at them.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::field;
use super::finding::{Difference, Finding, Input, Moment, Weight};
use crate::trace::tree::{Node, Tree};

/// How far back from a divergence to look for calls whose work is not in the log.
const LOOK_BACK: usize = 2000;
/// How many of those are named.
const UNSEEN_SUSPECTS: usize = 3;

/// Keeps one finding for each function, best first.
///
/// Within a test, earlier is better. Tests are independent, so between them it counts how many
/// agree.
pub fn rank<'t>(mut findings: Vec<Finding<'t>>, bad: &'t Tree) -> Vec<Finding<'t>> {
    findings.sort_by_key(|finding| {
        (
            tier(finding),
            finding.when,
            Reverse(finding.within.depth()),
            finding.place.id(),
        )
    });
    let diverged: FxHashSet<_> = findings
        .iter()
        .filter(|finding| finding.weight == Weight::Firm)
        .map(|finding| finding.test)
        .collect();
    // A lead in a test that went the same way to its end leads nowhere.
    let matters = |finding: &Finding<'t>| diverged.is_empty() || diverged.contains(&finding.test);
    let mut tests = FxHashSet::default();
    let firsts: Vec<_> = findings
        .iter()
        .filter(|finding| {
            tier(finding) == Weight::Firm && matters(finding) && tests.insert(finding.test)
        })
        .collect();

    // A function also accounts for the tests in which it did unseen work before another was blamed.
    let mut votes = FxHashMap::<_, Votes>::default();
    firsts
        .iter()
        .for_each(|first| votes.entry(first.within.event()).or_default().own += 1);
    for first in firsts {
        for (call, _) in unseen_before(first, bad) {
            votes
                .entry(call.event())
                .and_modify(|votes| votes.unseen += 1);
        }
    }
    let votes_for = |finding: &Finding<'t>| {
        votes
            .get(finding.within.event())
            .copied()
            .unwrap_or_default()
    };
    findings
        .iter_mut()
        .for_each(|finding| finding.tests = votes_for(finding).own);
    findings.sort_by_key(|finding| {
        (
            tier(finding),
            Reverse(finding.tests + votes_for(finding).unseen),
            !matters(finding),
        )
    });

    if let Some(first) = findings
        .first()
        .filter(|first| first.weight == Weight::Firm)
        .cloned()
    {
        // The input is of interest on its way to the first divergence, and most of all at the end
        // of that way.
        findings.retain(|finding| {
            finding.weight != Weight::Carried
                || finding.test == first.test && finding.when < first.when
        });
        findings.extend(
            unseen_before(&first, bad)
                .into_iter()
                .take(UNSEEN_SUSPECTS)
                .map(|(call, type_name)| Finding {
                    within: call,
                    place: call,
                    in_call: true,
                    difference: Difference::Unseen(type_name),
                    input: Input::Unknown,
                    given: None,
                    weight: Weight::Unseen,
                    ..first.clone()
                }),
        );
        findings.sort_by_key(|finding| match finding.weight {
            Weight::Carried | Weight::Given => (Weight::Given, Some(Reverse(finding.when))),
            _ => (tier(finding), None),
        });
        // Once state has gone wrong, that explains other input better than scheduling does.
        let follows = |finding: &&mut Finding<'t>| {
            let by_chance = matches!(finding.weight, Weight::Lead | Weight::Doubt)
                && finding.input == Input::Different;
            by_chance
                && matches!(first.difference, Difference::State(_))
                && finding.test == first.test
                && finding.when > first.when
        };
        findings
            .iter_mut()
            .filter(follows)
            .for_each(|finding| finding.weight = Weight::Effect);
    }
    let mut named = FxHashSet::default();
    findings.retain(|finding| named.insert(finding.within.event()));
    findings
}

#[derive(Clone, Copy, Default)]
struct Votes {
    own: usize,
    unseen: usize,
}

fn tier(finding: &Finding<'_>) -> Weight {
    if finding.weight == Weight::Lead {
        Weight::Firm
    } else {
        finding.weight
    }
}

/// The other functions that could have caused a finding without showing in the log, latest first,
/// each with the type that hides its work.
fn unseen_before<'t>(finding: &Finding<'t>, bad: &'t Tree) -> Vec<(Node<'t>, String)> {
    let (mut start, mut end) = (0, bad.nodes().len());
    while start < end {
        let middle = start.midpoint(end);
        if Moment::of(&bad.node(middle).record()) < finding.when {
            start = middle + 1
        } else {
            end = middle
        }
    }
    // Nothing from before a call can reach into it if all its input is in plain sight.
    let floor = if finding.in_call && finding.input == Input::Same {
        finding.within.id() + 1
    } else {
        0
    };
    let has_ended = |call: &Node<'t>| {
        call.exit().is_some_and(|exit| {
            Moment::of(&exit) < finding.when && exit.test == finding.within.record().test
        })
    };
    let mut functions = FxHashSet::from_iter([finding.within.event()]);
    let mut calls: Vec<_> = (floor..end)
        .rev()
        .take(LOOK_BACK)
        .map(|id| bad.node(id))
        .filter(has_ended)
        .collect();
    calls.sort_by_cached_key(|call| Reverse(call.exit().map(|exit| Moment::of(&exit))));
    calls
        .into_iter()
        .filter_map(|call| Some((call, field::unseen_type(call)?)))
        .filter(|(call, _)| functions.insert(call.event()))
        .collect()
}
