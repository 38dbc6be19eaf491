//! Follows one value through a run: from its producer, through the state that holds it, to its
//! consumers.
//!
//! A long id is followed under any name. A short value such as `7` turns up by chance, so under
//! another name it counts only in a call that was given it, in a store's `key`, or in state that it
//! was seen to enter.

mod spots;

use std::cmp::Ordering;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use self::spots::{Spot, spots};
use super::{Excerpt, View};
use crate::stats::patterns::Access;
use crate::trace::condition::{Condition, bare};
use crate::trace::record::{Exit, Json, Payload, RESULT};
use crate::trace::tree::Node;

/// From this length on, a value does not turn up by chance.
const DISTINCTIVE_NUMBER: usize = 6;
const DISTINCTIVE_WORD: usize = 3;
const COMMON_WORDS: [&str; 4] = ["None", "true", "false", "null"];

/// A call or an event that handles the value.
pub struct Hop<'t> {
    pub node: Node<'t>,
    pub role: HopRole,
    /// Where in the record the value is, such as `msg.pane_id`.
    pub path: String,
    pub is_in_result: bool,
    /// How often the same happened before the state next changed.
    pub times: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum HopRole {
    Producer,
    /// A call that hands it to another.
    Passes,
    Stored,
    Removed,
    Returned,
    Consumer,
    /// A read that did not find it.
    Missed,
}

impl<'t> Hop<'t> {
    fn new(node: Node<'t>, role: HopRole, spot: Spot) -> Self {
        Self {
            node,
            role,
            path: spot.path,
            is_in_result: role == HopRole::Returned,
            times: 1,
        }
    }

    fn changes_state(&self) -> bool {
        matches!(self.role, HopRole::Stored | HopRole::Removed)
    }
}

/// Past the limit, the hops that only hand the value on are left out first.
pub fn follow<'t>(view: &View<'t>, subject: &Condition) -> Excerpt<Hop<'t>> {
    let mut hops = Follower::new(subject).hops(view);
    merge_arguments_into_changes(&mut hops);
    refine_roles(&mut hops);
    let mut hops = fold_repeats(hops);

    let all = hops.len();
    let most = view.detail.limit().most();
    if all > most {
        hops.retain(|hop| !matches!(hop.role, HopRole::Passes | HopRole::Returned));
        hops.truncate(most);
    }
    Excerpt {
        omitted: all - hops.len(),
        items: hops,
    }
}

struct Follower<'c> {
    subject: &'c Condition,
    is_distinctive: bool,
    /// The nodes that were given the value.
    given: FxHashSet<usize>,
    /// The paths in state that it was seen to enter or leave.
    state_paths: FxHashSet<String>,
}

impl<'c> Follower<'c> {
    fn new(subject: &'c Condition) -> Self {
        Self {
            subject,
            is_distinctive: is_distinctive(bare(&subject.value)),
            given: FxHashSet::default(),
            state_paths: FxHashSet::default(),
        }
    }

    fn hops<'t>(mut self, view: &View<'t>) -> Vec<Hop<'t>> {
        let mut hops = Vec::new();
        // The last call to return the value before its name appears most likely made it.
        let mut likely_producer = None;
        for (record, node) in view.tree.records() {
            if !view.selection.matches(node) {
                continue;
            }
            match record.payload {
                Payload::Enter(enter) => hops.extend(self.receipt(node, enter.arguments, None)),
                Payload::Event(event) => {
                    let access = Access::of(record.event).map(|(_, access)| access);
                    hops.extend(self.receipt(node, event.fields, access));
                }
                Payload::Exit(exit) => {
                    hops.extend(self.state_change(node, exit));
                    let Some(spot) = self.spot_in_result(exit) else {
                        continue;
                    };
                    if self.is_credible(&spot, node) {
                        hops.push(Hop::new(node, HopRole::Returned, spot));
                    } else if hops.is_empty() {
                        likely_producer = Some(Hop::new(node, HopRole::Returned, spot));
                    }
                }
                Payload::Branch(_) | Payload::Local(_) | Payload::Wait(_) => {}
            }
        }
        if !hops.is_empty() {
            hops.splice(..0, likely_producer);
        }
        hops
    }

    /// The hop of a call or an event that has the value among its fields.
    fn receipt<'t>(
        &mut self,
        node: Node<'t>,
        fields: Json<'_>,
        access: Option<Access>,
    ) -> Option<Hop<'t>> {
        let mut found = Vec::new();
        for (name, json) in fields.fields() {
            let in_field = spots(self.subject, &name, json);
            // Watched state that already holds the value does not give it to the call.
            if !in_field.is_empty() && !watches(node, &name) {
                found.extend(in_field);
            }
        }
        let is_store_key = |spot: &Spot| access.is_some() && spot.path == "key";
        found.retain(|spot| self.is_credible(spot, node) || is_store_key(spot));
        let first_named = found.iter().position(|spot| spot.is_named);
        let spot = found.into_iter().nth(first_named.unwrap_or(0))?;
        self.given.insert(node.id());

        let was_found = || fields.get("found")?.as_bool();
        let role = match access {
            Some(Access::Write) if fields.get("key").is_some() => HopRole::Stored,
            Some(Access::Clear) => HopRole::Removed,
            Some(Access::Read) if was_found() == Some(false) => HopRole::Missed,
            Some(Access::Write | Access::Read) | None => HopRole::Consumer,
        };
        Some(Hop::new(node, role, spot))
    }

    /// The hop of a call that put the value into its watched state, or took it out.
    fn state_change<'t>(&mut self, node: Node<'t>, exit: Exit<'_>) -> Option<Hop<'t>> {
        exit.watched().find_map(|(name, after)| {
            let before = node.record().field(&name)?;
            if before == after {
                return None;
            }
            let before = spots(self.subject, &name, before);
            let after = spots(self.subject, &name, after);
            // An item's index changes as others come and go, so a new path alone is no change.
            let (role, with_it, without_it) = match after.len().cmp(&before.len()) {
                Ordering::Greater => (HopRole::Stored, after, before),
                Ordering::Less => (HopRole::Removed, before, after),
                Ordering::Equal => return None,
            };
            let spot = with_it
                .into_iter()
                .filter(|spot| without_it.iter().all(|other| other.path != spot.path))
                .find(|spot| {
                    self.is_credible(spot, node) || self.state_paths.contains(&spot.path)
                })?;
            self.state_paths.insert(spot.path.clone());
            Some(Hop::new(node, role, spot))
        })
    }

    fn spot_in_result(&self, exit: Exit<'_>) -> Option<Spot> {
        let in_result = spots(self.subject, RESULT, exit.result()?);
        in_result.into_iter().next()
    }

    /// Whether the value is there by more than chance.
    fn is_credible(&self, spot: &Spot, node: Node<'_>) -> bool {
        let was_given = |node: Node<'_>| self.given.contains(&node.id());
        spot.is_named
            || self.is_distinctive
            || was_given(node)
            || node.parent().is_some_and(was_given)
    }
}

fn is_distinctive(value: &str) -> bool {
    let least_length = if value.parse::<f64>().is_ok() {
        DISTINCTIVE_NUMBER
    } else {
        DISTINCTIVE_WORD
    };
    value.len() >= least_length && !COMMON_WORDS.contains(&value)
}

fn watches(call: Node<'_>, field: &str) -> bool {
    call.ending()
        .is_some_and(|exit| exit.watched().any(|(name, _)| name == field))
}

/// A call that is given the value and then stores or removes it is one hop.
fn merge_arguments_into_changes(hops: &mut Vec<Hop<'_>>) {
    hops.dedup_by(|next, previous| {
        let is_one_hop = previous.role == HopRole::Consumer
            && previous.node.id() == next.node.id()
            && next.changes_state();
        if is_one_hop {
            // `dedup_by` drops `next`, and the change is the one to keep.
            std::mem::swap(previous, next);
        }
        is_one_hop
    });
}

/// The first hop produces the value, and a call with a hop under it only passes it on.
fn refine_roles(hops: &mut [Hop<'_>]) {
    let mut callers = FxHashSet::default();
    for hop in &*hops {
        for caller in hop.node.ancestors() {
            if !callers.insert(caller.id()) {
                break;
            }
        }
    }
    for (index, hop) in hops.iter_mut().enumerate() {
        hop.role = match hop.role {
            HopRole::Consumer | HopRole::Returned if index == 0 => HopRole::Producer,
            HopRole::Consumer if callers.contains(&hop.node.id()) => HopRole::Passes,
            role => role,
        };
    }
}

/// Counts a hop towards an earlier one like it, unless the state changed between them.
fn fold_repeats(hops: Vec<Hop<'_>>) -> Vec<Hop<'_>> {
    let mut folded = Vec::<Hop<'_>>::new();
    let mut since_last_change = FxHashMap::<_, usize>::default();
    for hop in hops {
        let record = hop.node.record();
        let likeness = (record.event, record.process, hop.role, hop.node.outcome());
        if let Some(&earlier) = since_last_change.get(&likeness) {
            folded[earlier].times += 1;
            continue;
        }
        if hop.changes_state() {
            since_last_change.clear();
        }
        since_last_change.insert(likeness, folded.len());
        folded.push(hop);
    }
    folded
}
