//! Notices two runs that tested different things, whose differences say nothing about a bug.

use std::collections::BTreeSet;

use super::Pair;
use crate::trace::tree::Tree;

/// A test of each run, if they have none in common and fewer than half of their functions. Two
/// tests of the same code with nearly the same input are a good pair.
pub fn tests(trees: Pair<&Tree>) -> Option<Pair<&str>> {
    let tests =
        trees.map(|tree| BTreeSet::from_iter(tree.roots().filter_map(|it| it.record().test)));
    let first = Pair::new(*tests.good.first()?, *tests.bad.first()?);
    if !tests.good.is_disjoint(&tests.bad) {
        return None;
    }
    let Pair { good, bad } = trees.map(|tree| {
        let calls = tree.nodes().filter(|node| node.is_call());
        BTreeSet::from_iter(calls.map(|call| call.event()))
    });
    (2 * good.intersection(&bad).count() < good.len().min(bad.len())).then_some(first)
}
