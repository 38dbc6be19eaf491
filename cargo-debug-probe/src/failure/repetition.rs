//! Tells whether a thread was going round in circles where its log ends.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::text::name::last_segment;
use crate::trace::record::{Json, RESULT, Step, Time};
use crate::trace::site::Site;
use crate::trace::tree::Node;
use crate::trace::value::shown;

/// A loop with fewer records of its own has not shown that it will not end.
const FEWEST_RECORDS: usize = 100;
/// Each of a loop's last records must be of a site that has come this often.
const FEWEST_REPEATS: usize = 20;
/// How many of its last records are compared.
const TAIL: usize = 40;
/// It takes a moment to end a command, in which a loop seems to stand still.
const SHORTEST_WAIT_NS: u64 = 500_000_000;

const VALUE_WIDTH: usize = 40;

#[derive(Clone, Copy)]
pub struct Spin<'t> {
    /// The open call that holds the loop.
    pub call: Node<'t>,
    /// One of its last children. From that on, the run did nothing but repeat itself.
    pub since: Node<'t>,
    /// Its last turns have the same values, so it is getting nowhere.
    pub is_stuck: bool,
}

impl<'t> Spin<'t> {
    /// Among an open call and its callers, the one with the most children, if it is repeating them.
    /// `ended` is when the run ended, if the log goes that far.
    pub fn around(innermost: Node<'t>, ended: Option<Time>) -> Option<Self> {
        let call = innermost.stack().max_by_key(|call| call.children().len())?;
        let children = call.children();
        if children.len() < FEWEST_RECORDS {
            return None;
        }
        let mut counts = FxHashMap::<_, usize>::default();
        for child in children.clone() {
            *counts.entry(Site::of(&child.record())).or_default() += 1;
        }
        let tail: Vec<_> = children.rev().take(TAIL).collect();
        let is_usual = |child: &Node<'_>| counts[&Site::of(&child.record())] >= FEWEST_REPEATS;
        // A loop that waits in one of its callees, as that of a server does, has stopped turning.
        let newest = tail[0].record().ts;
        let patience = SHORTEST_WAIT_NS.max(newest.since(tail[TAIL - 1].record().ts));
        let begins_a_wait = tail[0].as_wait().and_then(|it| it.step()) == Some(Step::Begin);
        let waits = (tail[0].never_returned() || begins_a_wait)
            && ended.is_some_and(|it| it.since(newest) > patience);
        (tail.iter().all(is_usual) && !waits).then(|| Self {
            call,
            since: tail[TAIL - 1],
            is_stuck: values_repeat(&tail),
        })
    }

    /// The record that tells best where the loop is: that of a turn, or of anything else in it but
    /// a call, which has the line of its callee.
    pub fn place(self) -> Node<'t> {
        let turn = self.tail().find(|it| it.record().payload.is_turn());
        let own = || self.tail().find(|it| !it.is_call());
        turn.or_else(own).unwrap_or(self.call)
    }

    /// The locals and the results of calls that were the same in all its last turns.
    pub fn unchanged_values(self) -> Vec<String> {
        let mut values: Vec<(String, Option<String>)> = Vec::new();
        for node in self.tail().filter(|it| !it.record().payload.is_turn()) {
            let (name, value) = match (node.record().payload.as_local(), node.exit()) {
                (Some(local), _) => (local.name().into_owned(), local.value()),
                (None, Some(exit)) => (
                    format!("{}()", last_segment(exit.event)),
                    exit.field(RESULT),
                ),
                (None, None) => continue,
            };
            let value = value.map(|value| value.raw().to_owned());
            match values.iter_mut().find(|(known, _)| *known == name) {
                Some((_, known)) => drop(known.take_if(|it| Some(&*it) != value.as_ref())),
                None => values.push((name, value)),
            }
        }
        let sentence = |(name, value): (String, Option<String>)| {
            Some(format!(
                "{name} = {}",
                shown(Json::from_raw(&value?), VALUE_WIDTH)
            ))
        };
        values.into_iter().filter_map(sentence).collect()
    }

    fn tail(self) -> impl Iterator<Item = Node<'t>> {
        let children = self.call.children();
        let earlier = children.len().saturating_sub(TAIL);
        children.skip(earlier)
    }
}

/// Whether each of these calls and values is there more than once. The newest is first, and may be
/// unfinished.
fn values_repeat(newest_first: &[Node<'_>]) -> bool {
    let mut counts = FxHashMap::<_, usize>::default();
    for node in newest_first[1..]
        .iter()
        .filter(|it| !it.record().payload.is_turn())
    {
        let record = node.record();
        let result = node.exit().map(|exit| exit.data().raw());
        let values = (Site::of(&record), record.data().raw(), result);
        *counts.entry(FxBuildHasher.hash_one(values)).or_default() += 1;
    }
    counts.values().all(|&count| count > 1)
}
