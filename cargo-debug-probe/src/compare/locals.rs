//! Finds the line on which two calls part, by the first variable that differs.
//!
//! Whether calls part at all is judged without their locals, many of which differ harmlessly: in
//! the order of a hash map, or after an edit that changes no result.

use rustc_hash::{FxHashMap, FxHashSet};

use super::change::{self, Change};
use super::discrepancy::{Discrepancy, InputMatch, Moment};
use super::index::Index;
use super::{Ignore, Pair};
use crate::trace::record::How;
use crate::trace::site::Site;
use crate::trace::tree::{Node, Tree};

/// Whether a comparison looks at locals.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Locals {
    Hidden,
    Compared,
}

/// The bad run's record, and how it differs. There is none where the input differs, since the
/// first variable would only be a copy of that.
pub fn first_difference<'t>(
    found: &Discrepancy<'t>,
    indexes: Pair<&Index<'t>>,
    ignore: &Ignore,
) -> Option<(Node<'t>, Change)> {
    if found.input == Some(InputMatch::Different) || found.place.is_local() {
        return None;
    }
    let calls = Pair::new(found.counterpart?, found.within);
    let locals = calls.map(|call| call.children().filter(|&node| is_value(node)));
    let site = |node: Node<'t>| Site::of(&node.record()).id;
    let sites = (locals.clone()).map(|nodes| nodes.map(site).collect::<FxHashSet<_>>());
    // An edit may have added or removed some.
    let is_in_both = |node: &Node<'t>| sites.all(|sites| sites.contains(&site(*node)));
    let Pair { good, bad } = locals.map(|nodes| nodes.filter(is_in_both));
    let in_step = good.zip(bad).take_while(|&(good, bad)| {
        site(good) == site(bad) && Moment::of(&bad.record()) <= found.when
    });
    let surroundings = indexes.map(|index| &index.surroundings);
    let mut changes = in_step.filter_map(|(good, bad)| {
        let records = Pair::new(good.record(), bad.record());
        let changes = change::between(records, surroundings, ignore, &|_| true);
        Some((bad, changes.list.into_iter().next()?))
    });
    changes.next()
}

/// Whether it is a local, other than the turn of a loop.
pub fn is_value(node: Node<'_>) -> bool {
    let local = node.record().payload.as_local();
    local.is_some_and(|local| local.how() != How::Turn)
}

/// How many turns of long loops the log has only counted.
pub fn turns_left_out(tree: &Tree) -> u64 {
    let mut newest = FxHashMap::default();
    let mut left_out = 0;
    for node in tree.nodes() {
        let record = node.record();
        let turn = record.payload.as_local().filter(|it| it.how() == How::Turn);
        if let Some(turn) = turn.and_then(|it| it.value()?.as_u64()) {
            let previous = newest.insert((record.caller(), record.at), turn);
            left_out += turn.saturating_sub(previous.unwrap_or(0) + 1);
        }
    }
    left_out
}
