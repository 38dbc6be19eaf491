//! Says which calls, events and branches of one body correspond to which of another.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffOp};

use super::side::{Print, Side, descendants};
use crate::trace::record::Kind;
use crate::trace::tree::Node;

/// Long lists are aligned a window at a time, which keeps the work linear.
const WINDOW: usize = 1024;
/// Beyond this many candidates on a side, calls are paired in their order and not by likeness.
const MAX_RIVALS: usize = 128;
/// How much of a call's insides counts towards likeness.
const MAX_TRAITS: usize = 512;

#[derive(Clone, Copy)]
pub enum Step<'t> {
    Both([Node<'t>; 2]),
    /// Only on this side: 0 is the good one.
    Only(usize, Node<'t>),
    /// The same things follow on both sides, in another order. Each side starts with this.
    Reordered([Node<'t>; 2]),
}

pub struct Pairer<'s, 't>(pub [&'s Side<'t>; 2]);

impl<'t> Pairer<'_, 't> {
    /// For bodies whose order is the program's own doing.
    pub fn in_order(&self, lists: [&[Node<'t>]; 2]) -> Vec<Step<'t>> {
        let same = self.common_start(lists, |print| print.entry);
        let mut steps = Vec::with_capacity(lists[0].len());
        steps.extend(in_step(lists).take(same));
        let rest = lists.map(|list| &list[same..]);
        let same_length = rest[0].len() == rest[1].len();
        let agree = |label: fn(&Print) -> u64| {
            same_length && self.common_start(rest, label) == rest[0].len()
        };
        if agree(|print| print.key) {
            steps.extend(in_step(rest));
        } else if same_length && self.sum_of_keys(0, rest[0]) == self.sum_of_keys(1, rest[1]) {
            let start = self.common_start(rest, |print| print.key);
            steps.extend(in_step(rest).take(start));
            steps.push(Step::Reordered(rest.map(|list| list[start])));
            steps.extend(self.in_any_order(rest.map(|list| list[start..].to_vec())));
        } else if agree(|print| print.site) {
            steps.extend(in_step(rest));
        } else {
            // A decision that went another way is where the bodies part, however alike later
            // iterations are.
            let decided = rest[0]
                .first()
                .is_some_and(|node| node.record().kind() == Kind::Branch);
            let parting = usize::from(decided).min(self.common_start(rest, |print| print.site));
            steps.extend(in_step(rest).take(parting));
            self.by_windows(rest.map(|list| &list[parting..]), &mut steps);
        }
        steps
    }

    /// For calls whose order is the scheduler's doing. The steps follow the bad run.
    pub fn in_any_order(&self, mut lists: [Vec<Node<'t>>; 2]) -> Vec<Step<'t>> {
        let mut pairs = take_pairs(&mut lists, |side, node| {
            Some(self.0[side].print(node).whole)
        });
        pairs.extend(self.by_likeness(&mut lists, |print| print.key));
        pairs.extend(self.by_likeness(&mut lists, |print| print.site));
        let [missing, extra] = lists;
        let mut steps: Vec<_> = pairs
            .into_iter()
            .map(Step::Both)
            .chain(extra.into_iter().map(|node| Step::Only(1, node)))
            .collect();
        steps.sort_by_key(|step| match step {
            Step::Both([_, node]) | Step::Only(_, node) | Step::Reordered([_, node]) => node.id(),
        });
        steps.extend(missing.into_iter().map(|node| Step::Only(0, node)));
        steps
    }

    fn by_windows(&self, mut lists: [&[Node<'t>]; 2], steps: &mut Vec<Step<'t>>) {
        while lists.iter().any(|list| !list.is_empty()) {
            let window = lists.map(|list| &list[..list.len().min(WINDOW)]);
            let mut ops = self.diff(window, |print| print.entry);
            // What follows the last match may find its partner in the next window.
            let last_match = ops
                .iter()
                .rposition(|op| matches!(op, DiffOp::Equal { .. }));
            if let Some(last) = last_match.filter(|_| lists.iter().any(|list| list.len() > WINDOW))
            {
                ops.truncate(last + 1);
            }
            for op in &ops {
                let part = cut(window, op);
                if let DiffOp::Replace { .. } = op {
                    self.by_site(part, steps);
                } else {
                    steps.extend(steps_of(part, op));
                }
            }
            let used = [0, 1].map(|side| {
                ops.iter()
                    .map(|op| cut(window, op)[side].len())
                    .sum::<usize>()
            });
            lists = [0, 1].map(|side| &lists[side][used[side]..]);
        }
    }

    fn by_site(&self, lists: [&[Node<'t>]; 2], steps: &mut Vec<Step<'t>>) {
        let same = self.common_start(lists, |print| print.site);
        steps.extend(in_step(lists).take(same));
        let rest = lists.map(|list| &list[same..]);
        steps.extend(
            self.diff(rest, |print| print.site)
                .iter()
                .flat_map(|op| steps_of(cut(rest, op), op)),
        );
    }

    fn diff(&self, lists: [&[Node<'t>]; 2], label: fn(&Print) -> u64) -> Vec<DiffOp> {
        let [good, bad] = [0, 1].map(|side| {
            lists[side]
                .iter()
                .map(|&node| label(self.0[side].print(node)))
                .collect::<Vec<_>>()
        });
        similar::capture_diff_slices(Algorithm::Myers, &good, &bad)
    }

    /// Pairs those with the same label. Among several, those go together that did the most alike.
    fn by_likeness(
        &self,
        lists: &mut [Vec<Node<'t>>; 2],
        label: fn(&Print) -> u64,
    ) -> Vec<[Node<'t>; 2]> {
        let mut rivals = FxHashMap::<u64, [Vec<Node<'t>>; 2]>::default();
        for (side, list) in lists.iter_mut().enumerate() {
            for node in list.drain(..) {
                rivals.entry(label(self.0[side].print(node))).or_default()[side].push(node);
            }
        }
        let mut pairs = Vec::new();
        for mut group in rivals.into_values() {
            pairs.extend(take_most_alike(&mut group, |side, node| {
                self.traits(side, &[node])
            }));
            lists
                .iter_mut()
                .zip(group)
                .for_each(|(list, left)| list.extend(left));
        }
        lists
            .iter_mut()
            .for_each(|list| list.sort_by_key(|node| node.id()));
        pairs
    }

    /// What these calls were asked, and what they did.
    pub fn traits(&self, side: usize, roots: &[Node<'t>]) -> FxHashSet<u64> {
        let prints = descendants(&roots[..roots.len().min(MAX_TRAITS)])
            .take(MAX_TRAITS)
            .map(|node| self.0[side].print(node));
        prints
            .flat_map(|print| [print.site, print.entry, print.answer])
            .collect()
    }

    fn common_start(&self, [good, bad]: [&[Node<'t>]; 2], label: fn(&Print) -> u64) -> usize {
        good.iter()
            .zip(bad)
            .take_while(|&(&a, &b)| label(self.0[0].print(a)) == label(self.0[1].print(b)))
            .count()
    }

    fn sum_of_keys(&self, side: usize, list: &[Node<'t>]) -> u64 {
        list.iter().fold(0, |sum, &node| {
            sum.wrapping_add(self.0[side].print(node).key)
        })
    }
}

fn in_step<'l, 't>([good, bad]: [&'l [Node<'t>]; 2]) -> impl Iterator<Item = Step<'t>> + 'l {
    good.iter()
        .zip(bad)
        .map(|(&good, &bad)| Step::Both([good, bad]))
}

fn cut<'l, 't>([good, bad]: [&'l [Node<'t>]; 2], op: &DiffOp) -> [&'l [Node<'t>]; 2] {
    [
        good.get(op.old_range()).unwrap_or_default(),
        bad.get(op.new_range()).unwrap_or_default(),
    ]
}

fn steps_of<'t>(part: [&[Node<'t>]; 2], op: &DiffOp) -> Vec<Step<'t>> {
    match op {
        DiffOp::Equal { .. } => in_step(part).collect(),
        _ => (0..2)
            .flat_map(|side| part[side].iter().map(move |&node| Step::Only(side, node)))
            .collect(),
    }
}

/// Takes pairs out of two lists until one is empty, those first that share the most traits. Rare
/// traits weigh more.
pub fn take_most_alike<T: Copy>(
    lists: &mut [Vec<T>; 2],
    traits: impl Fn(usize, T) -> FxHashSet<u64>,
) -> Vec<[T; 2]> {
    if lists[0].len() * lists[1].len() <= 1 || lists.iter().any(|list| list.len() > MAX_RIVALS) {
        return take_pairs(lists, |_, _| Some(0));
    }
    let traits = [0, 1].map(|side| {
        lists[side]
            .iter()
            .map(|&item| traits(side, item))
            .collect::<Vec<_>>()
    });
    let mut holders = FxHashMap::<u64, u64>::default();
    traits
        .iter()
        .flatten()
        .flatten()
        .for_each(|&found| *holders.entry(found).or_default() += 1);
    let mut scores = Vec::new();
    for (i, good) in traits[0].iter().enumerate() {
        for (j, bad) in traits[1].iter().enumerate() {
            let shared: u64 = good
                .intersection(bad)
                .map(|found| (1 << 20) / holders[found].pow(2))
                .sum();
            scores.push((std::cmp::Reverse(shared), i, j));
        }
    }
    scores.sort_unstable();
    let mut free = lists
        .each_ref()
        .map(|list| list.iter().copied().map(Some).collect::<Vec<_>>());
    let mut pairs = Vec::new();
    for (_, i, j) in scores {
        if let (Some(good), Some(bad)) = (free[0][i], free[1][j]) {
            pairs.push([good, bad]);
            (free[0][i], free[1][j]) = (None, None);
        }
    }
    *lists = free.map(|list| list.into_iter().flatten().collect());
    pairs
}

/// Takes out of two lists the items whose labels agree, in pairs, first with first.
pub fn take_pairs<T: Copy>(
    lists: &mut [Vec<T>; 2],
    label: impl Fn(usize, T) -> Option<u64>,
) -> Vec<[T; 2]> {
    if lists.iter().any(Vec::is_empty) {
        return Vec::new();
    }
    let [good, bad] = lists;
    // For each label the first place that still has it, and for each place the next: no list for
    // each label.
    let (mut first, mut next) = (FxHashMap::default(), vec![None; bad.len()]);
    for (index, &item) in bad.iter().enumerate().rev() {
        next[index] = label(1, item)
            .and_then(|label| first.insert(label, Some(index)))
            .flatten();
    }
    let (mut pairs, mut taken) = (Vec::new(), VecDeque::from(vec![false; bad.len()]));
    good.retain(|&item| {
        let Some(slot) = label(0, item).and_then(|label| first.get_mut(&label)) else {
            return true;
        };
        let Some(index) = *slot else { return true };
        (*slot, taken[index]) = (next[index], true);
        pairs.push([item, bad[index]]);
        false
    });
    bad.retain(|_| taken.pop_front() == Some(false));
    pairs
}
