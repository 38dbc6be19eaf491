//! Decides which calls, events and branches of one body correspond to which of another.

use similar::{Algorithm, DiffOp};

use super::digest::Digest;
use super::index::{Index, descendants, is_branch};
use super::matching::{self, Features};
use super::{Pair, Side, hash_of_set};
use crate::trace::tree::Node;

/// Long bodies are aligned this many steps at a time, which keeps the work linear.
const WINDOW: usize = 1024;
/// How many of the nodes in a call count towards its likeness to another.
const MAX_NODES_FOR_LIKENESS: usize = 512;

/// One step through two bodies side by side.
#[derive(Clone, Copy)]
pub enum Pairing<'t> {
    Both(Pair<Node<'t>>),
    Only(Side, Node<'t>),
    /// From here on both bodies do the same things in another order, and these come first.
    Reordered(Pair<Node<'t>>),
}

impl<'t> Pairing<'t> {
    pub fn node(self, side: Side) -> Option<Node<'t>> {
        match self {
            Self::Both(nodes) | Self::Reordered(nodes) => Some(nodes[side]),
            Self::Only(only, node) if only == side => Some(node),
            Self::Only(..) => None,
        }
    }

    pub fn as_both(self) -> Option<Pair<Node<'t>>> {
        match self {
            Self::Both(nodes) => Some(nodes),
            Self::Only(..) | Self::Reordered(_) => None,
        }
    }
}

/// The hash of a digest by which nodes are matched.
type Label = fn(&Digest) -> u64;
const SITE: Label = |digest| digest.site;
const REQUEST: Label = |digest| digest.request;
const ENTRY: Label = |digest| digest.entry;

/// What two calls did directly, or a stretch of it.
type Bodies<'b, 't> = Pair<&'b [Node<'t>]>;

pub struct Aligner<'i, 't>(pub Pair<&'i Index<'t>>);

impl<'t> Aligner<'_, 't> {
    /// Aligns bodies whose order the program chose.
    pub fn in_order(&self, bodies: Bodies<'_, 't>) -> Vec<Pairing<'t>> {
        let mut steps = Vec::with_capacity(bodies.good.len());
        let rest = pair_first(self.common_start(bodies, ENTRY), bodies, &mut steps);
        if self.are_equal(rest, REQUEST) {
            steps.extend(one_to_one(rest));
        } else if self.make_the_same_requests(rest) {
            let rest = pair_first(self.common_start(rest, REQUEST), rest, &mut steps);
            steps.push(Pairing::Reordered(rest.map(|body| body[0])));
            steps.extend(self.in_any_order(rest.map(<[_]>::to_vec)));
        } else if self.are_equal(rest, SITE) {
            steps.extend(one_to_one(rest));
        } else {
            // If a decision went another way, the bodies part there. A diff might match it with a
            // later turn of a loop instead.
            let part_at_a_decision = rest.good.first().is_some_and(|&node| is_branch(node))
                && self.common_start(rest, SITE) > 0;
            let rest = pair_first(usize::from(part_at_a_decision), rest, &mut steps);
            self.diff_in_windows(rest, &mut steps);
        }
        steps
    }

    /// Aligns calls whose order the scheduler chose. The steps follow the bad run, and what only
    /// the good run has comes last.
    pub fn in_any_order(&self, mut bodies: Pair<Vec<Node<'t>>>) -> Vec<Pairing<'t>> {
        let digest = |side: Side, node| self.0[side].digest(node);
        let mut pairs =
            matching::take_equal(&mut bodies, &|side, node| Some(digest(side, node).whole));
        for label in [REQUEST, SITE] {
            pairs.extend(matching::take_equal_by_likeness(
                &mut bodies,
                &|side, node| label(digest(side, node)),
                &|side, node| features(self.0[side], &[node]),
            ));
            for side in Side::both() {
                bodies[side].sort_by_key(|node| node.id());
            }
        }
        let mut steps: Vec<_> = pairs.into_iter().map(Pairing::Both).collect();
        steps.extend(only(Side::Bad, &bodies.bad));
        steps.sort_by_key(|step| step.node(Side::Bad).map(Node::id));
        steps.extend(only(Side::Good, &bodies.good));
        steps
    }

    fn diff_in_windows(&self, mut rest: Bodies<'_, 't>, steps: &mut Vec<Pairing<'t>>) {
        while rest.any(|body| !body.is_empty()) {
            let window = rest.map(|body| &body[..body.len().min(WINDOW)]);
            let is_last_window = rest.all(|body| body.len() <= WINDOW);
            let mut edits = self.diff(window, ENTRY);
            // What follows the last match may find its counterpart in the next window.
            let is_match = |edit: &DiffOp| matches!(edit, DiffOp::Equal { .. });
            if !is_last_window && let Some(last_match) = edits.iter().rposition(is_match) {
                edits.truncate(last_match + 1);
            }
            let mut new_steps = Vec::new();
            for edit in &edits {
                let stretch = stretch_of(window, edit);
                if let DiffOp::Replace { .. } = edit {
                    self.diff_by_site(stretch, &mut new_steps);
                } else {
                    push_edit(edit, stretch, &mut new_steps);
                }
            }
            if !is_last_window {
                let is_good_shorter = rest.good.len() < rest.bad.len();
                let shorter = if is_good_shorter {
                    Side::Good
                } else {
                    Side::Bad
                };
                put_back_unmatched_end(shorter, &mut new_steps);
            }
            rest = Pair::from_fn(|side| {
                let taken = new_steps.iter().filter_map(|step| step.node(side));
                &rest[side][taken.count()..]
            });
            steps.extend(new_steps);
        }
    }

    fn diff_by_site(&self, bodies: Bodies<'_, 't>, steps: &mut Vec<Pairing<'t>>) {
        let rest = pair_first(self.common_start(bodies, SITE), bodies, steps);
        for edit in &self.diff(rest, SITE) {
            push_edit(edit, stretch_of(rest, edit), steps);
        }
    }

    fn diff(&self, bodies: Bodies<'_, 't>, label: Label) -> Vec<DiffOp> {
        let labels = Pair::from_fn(|side| self.labels(side, bodies, label).collect::<Vec<_>>());
        similar::capture_diff_slices(Algorithm::Myers, &labels.good, &labels.bad)
    }

    /// How many nodes at the start of the two bodies have equal labels.
    fn common_start(&self, bodies: Bodies<'_, 't>, label: Label) -> usize {
        self.labels(Side::Good, bodies, label)
            .zip(self.labels(Side::Bad, bodies, label))
            .take_while(|(good, bad)| good == bad)
            .count()
    }

    fn are_equal(&self, bodies: Bodies<'_, 't>, label: Label) -> bool {
        let length = bodies.good.len();
        bodies.bad.len() == length && self.common_start(bodies, label) == length
    }

    /// Whether they do so in some order.
    fn make_the_same_requests(&self, bodies: Bodies<'_, 't>) -> bool {
        let requests = |side| hash_of_set(self.labels(side, bodies, REQUEST));
        bodies.good.len() == bodies.bad.len() && requests(Side::Good) == requests(Side::Bad)
    }

    fn labels(
        &self,
        side: Side,
        bodies: Bodies<'_, 't>,
        label: Label,
    ) -> impl Iterator<Item = u64> {
        let index = self.0[side];
        let body = bodies[side];
        body.iter().map(move |&node| label(index.digest(node)))
    }
}

/// What these calls were asked, and what they did.
pub fn features(index: &Index<'_>, calls: &[Node<'_>]) -> Features {
    descendants(&calls[..calls.len().min(MAX_NODES_FOR_LIKENESS)])
        .take(MAX_NODES_FOR_LIKENESS)
        .map(|node| index.digest(node))
        .flat_map(|digest| [digest.site, digest.entry, digest.answer])
        .collect()
}

/// Removes one side's steps after the last pair. They may be what follows a loop that is still
/// turning on the other side.
fn put_back_unmatched_end(side: Side, steps: &mut Vec<Pairing<'_>>) {
    let last_pair = steps.iter().rposition(|step| step.as_both().is_some());
    let end = steps.split_off(last_pair.map_or(0, |last| last + 1));
    steps.extend(end.into_iter().filter(|step| step.node(side).is_none()));
}

/// Pairs the first `count` nodes of two bodies, and gives what follows them.
fn pair_first<'b, 't>(
    count: usize,
    bodies: Bodies<'b, 't>,
    steps: &mut Vec<Pairing<'t>>,
) -> Bodies<'b, 't> {
    steps.extend(one_to_one(bodies).take(count));
    bodies.map(|body| &body[count..])
}

fn one_to_one<'t>(bodies: Bodies<'_, 't>) -> impl Iterator<Item = Pairing<'t>> {
    let pairs = bodies.good.iter().zip(bodies.bad);
    pairs.map(|(&good, &bad)| Pairing::Both(Pair { good, bad }))
}

fn only<'t>(side: Side, nodes: &[Node<'t>]) -> impl Iterator<Item = Pairing<'t>> {
    nodes.iter().map(move |&node| Pairing::Only(side, node))
}

/// The nodes that an edit covers.
fn stretch_of<'b, 't>(bodies: Bodies<'b, 't>, edit: &DiffOp) -> Bodies<'b, 't> {
    Pair {
        good: bodies.good.get(edit.old_range()).unwrap_or_default(),
        bad: bodies.bad.get(edit.new_range()).unwrap_or_default(),
    }
}

fn push_edit<'t>(edit: &DiffOp, stretch: Bodies<'_, 't>, steps: &mut Vec<Pairing<'t>>) {
    if let DiffOp::Equal { .. } = edit {
        steps.extend(one_to_one(stretch));
    } else {
        steps.extend(only(Side::Good, stretch.good));
        steps.extend(only(Side::Bad, stretch.bad));
    }
}
