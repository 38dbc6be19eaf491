//! Puts the discrepancies in the order in which to look at them.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::discrepancy::{Difference, Discrepancy, InputMatch, Moment, Weight};
use super::{field, versions};
use crate::source::counterparts::Counterparts;
use crate::source::name::crate_of;
use crate::trace::address::definer;
use crate::trace::tree::{Node, Tree};

/// How many nodes before a divergence are searched for calls whose work is not in the log.
const LOOK_BACK: usize = 2000;
/// How many of those calls become suspects.
const MAX_UNSEEN_SUSPECTS: usize = 3;

/// Keeps one discrepancy for each function, best first.
///
/// Within a test, earlier is better. Tests are independent, so between them what counts is how
/// many blame the same function. Every sort here is stable, and so refines the one before it.
pub fn rank<'t>(
    mut found: Vec<Discrepancy<'t>>,
    bad: &'t Tree,
    versions: Option<&Counterparts>,
) -> Vec<Discrepancy<'t>> {
    found.sort_by_key(|one| {
        let innermost_first = Reverse(one.within.depth());
        (tier(one), one.when, innermost_first, one.place.id())
    });
    sort_by_votes(&mut found, bad);
    if let Some(versions) = versions {
        versions::rank(versions, &mut found);
        let first = found.first().filter(|it| it.weight == Weight::Unexplained);
        let unseen = first.map(|first| unseen_suspects(first, bad));
        found.extend(unseen.into_iter().flatten());
    } else if let Some(first) = found.first().cloned()
        && first.weight == Weight::Unexplained
    {
        found.extend(unseen_suspects(&first, bad));
        trace_the_input_to(&first, &mut found);
        mark_effects_of_state(&first, &mut found);
    }
    let mut functions = FxHashSet::default();
    found.retain(|one| functions.insert(definer(one.suspect().event())));
    found
}

/// The weight by which a discrepancy is sorted. A likely one competes for first place.
fn tier(discrepancy: &Discrepancy<'_>) -> Weight {
    match discrepancy.weight {
        Weight::Likely => Weight::Unexplained,
        weight => weight,
    }
}

/// The tests that point to one function.
#[derive(Clone, Copy, Default)]
struct Votes {
    /// Those in which the runs first part in this function.
    blamed: usize,
    /// Those in which it did unseen work before another function was blamed.
    unseen: usize,
}

fn sort_by_votes<'t>(found: &mut [Discrepancy<'t>], bad: &'t Tree) {
    let diverged_tests: FxHashSet<_> = found
        .iter()
        .filter(|one| one.weight == Weight::Unexplained)
        .map(|one| one.test)
        .collect();
    // Once some test has certainly diverged, what may be chance in the other tests has no vote.
    let may_vote =
        |one: &Discrepancy<'t>| diverged_tests.is_empty() || diverged_tests.contains(&one.test);
    let mut tests = FxHashSet::default();
    let first_of_each_test: Vec<_> = found
        .iter()
        .filter(|one| tier(one) == Weight::Unexplained && may_vote(one))
        .filter(|one| tests.insert(one.test))
        .collect();

    let votes = count_votes(&first_of_each_test, bad);
    let votes_for = |one: &Discrepancy<'t>| {
        let votes = votes.get(one.within.event());
        votes.copied().unwrap_or_default()
    };
    for one in found.iter_mut() {
        one.tests = votes_for(one).blamed;
    }
    found.sort_by_key(|one| {
        let Votes { blamed, unseen } = votes_for(one);
        (tier(one), Reverse(blamed + unseen), !may_vote(one))
    });
}

fn count_votes<'t>(firsts: &[&Discrepancy<'t>], bad: &'t Tree) -> FxHashMap<&'t str, Votes> {
    let mut votes = FxHashMap::<_, Votes>::default();
    for first in firsts {
        votes.entry(first.within.event()).or_default().blamed += 1;
    }
    // Unseen work adds only to a function that some test blames.
    for first in firsts {
        for work in unseen_work_before(first, bad) {
            if let Some(votes) = votes.get_mut(work.call.event()) {
                votes.unseen += 1;
            }
        }
    }
    votes
}

/// Keeps the results that carried the input only on its way to the first divergence, and puts the
/// end of that way first.
fn trace_the_input_to(first: &Discrepancy<'_>, found: &mut Vec<Discrepancy<'_>>) {
    found.retain(|one| {
        let is_on_the_way = one.test == first.test && one.when < first.when;
        one.weight != Weight::FromInput || is_on_the_way
    });
    found.sort_by_key(|one| match one.weight {
        Weight::Input | Weight::FromInput => (Weight::Input, Some(Reverse(one.when))),
        _ => (tier(one), None),
    });
}

/// Once state has gone wrong, that explains a later call's different input better than scheduling
/// does.
fn mark_effects_of_state(first: &Discrepancy<'_>, found: &mut [Discrepancy<'_>]) {
    if !matches!(first.difference, Difference::State(_)) {
        return;
    }
    for one in found {
        let may_be_chance = matches!(one.weight, Weight::Likely | Weight::Chance);
        let comes_after = one.test == first.test && one.when > first.when;
        if may_be_chance && comes_after && one.input == Some(InputMatch::Different) {
            one.weight = Weight::Effect;
        }
    }
}

fn unseen_suspects<'t>(first: &Discrepancy<'t>, bad: &'t Tree) -> Vec<Discrepancy<'t>> {
    let suspect = |work: UnseenWork<'t>| Discrepancy {
        within: work.call,
        counterpart: None,
        place: work.call,
        other_changes: Vec::new(),
        difference: Difference::Unseen(work.type_name),
        input: Some(InputMatch::Unknown),
        input_change: None,
        weight: Weight::Unseen,
        ..*first
    };
    let latest = unseen_work_before(first, bad).into_iter();
    let mendable = latest.filter(UnseenWork::is_of_its_own_crate);
    mendable.take(MAX_UNSEEN_SUSPECTS).map(suspect).collect()
}

/// A call that returned or changed a value of a type without `Debug`.
struct UnseenWork<'t> {
    call: Node<'t>,
    type_name: String,
}

impl UnseenWork<'_> {
    /// Whether a `Debug` of the user's would show it. None would for a closure, a trait object,
    /// another crate's type, or what may be hidden only behind a type parameter.
    fn is_of_its_own_crate(&self) -> bool {
        let name = self.type_name.trim_start_matches('&');
        let name = name.trim_start_matches("mut ");
        crate_of(name) == crate_of(self.call.event()) && !name.contains(['<', '{'])
    }
}

/// The calls that could have caused a discrepancy without showing in the log: the last one of each
/// other function, latest first.
fn unseen_work_before<'t>(discrepancy: &Discrepancy<'t>, bad: &'t Tree) -> Vec<UnseenWork<'t>> {
    let Discrepancy { within, when, .. } = *discrepancy;
    // If a call's input is known to be the same, nothing from before the call is the cause.
    let first_id = if discrepancy.input == Some(InputMatch::Same) {
        within.id() + 1
    } else {
        0
    };
    let test = within.record().test;
    let mut ended = Vec::new();
    for id in (first_id..nodes_before(when, bad)).rev().take(LOOK_BACK) {
        if let Some(exit) = bad.node(id).exit()
            && Moment::of(&exit) < when
            && exit.test == test
        {
            ended.push((Moment::of(&exit), bad.node(id)));
        }
    }
    ended.sort_by_key(|&(end, _)| Reverse(end));

    let mut functions = FxHashSet::from_iter([within.event()]);
    let mut work = Vec::new();
    for (_, call) in ended {
        if let Some(type_name) = field::unseen_type(call)
            && functions.insert(call.event())
        {
            work.push(UnseenWork { call, type_name });
        }
    }
    work
}

/// How many nodes began before this moment, by a binary search.
fn nodes_before(moment: Moment, tree: &Tree) -> usize {
    let mut range = 0..tree.nodes().len();
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        if Moment::of(&tree.node(middle).record()) < moment {
            range.start = middle + 1;
        } else {
            range.end = middle;
        }
    }
    range.end
}
