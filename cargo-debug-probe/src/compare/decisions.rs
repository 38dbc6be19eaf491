//! Which decision of one run is which of another, though lines have moved and decisions have come
//! and gone.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::hash;
use crate::trace::record::{Json, Kind, Record};
use crate::trace::tree::Tree;

/// Every distinct branch record of a run, by function and data.
pub struct Decisions<'t>(FxHashMap<(&'t str, Json<'t>), Taken>);

#[derive(Clone, Copy, Default)]
pub struct Taken {
    /// The decision's number in its function.
    pub decision: u64,
    pub arm: u64,
    condition: u64,
}

impl<'t> Decisions<'t> {
    pub fn of(tree: &'t Tree) -> Self {
        let mut taken = FxHashMap::default();
        for record in tree
            .nodes()
            .filter(|node| !node.is_call())
            .map(|node| node.record())
        {
            if record.kind() == Kind::Branch {
                taken
                    .entry((record.event, record.data()))
                    .or_insert_with(|| {
                        let number = |key| record.field(key).and_then(Json::as_u64);
                        let condition = hash((record.field("decision"), record.field("cond")));
                        let arm = number("index").unwrap_or_else(|| hash(record.field("arm")));
                        Taken {
                            decision: number("id").unwrap_or(condition),
                            arm,
                            condition,
                        }
                    });
            }
        }
        Self(taken)
    }

    pub fn taken(&self, record: &Record<'t>) -> Taken {
        self.0
            .get(&(record.event, record.data()))
            .copied()
            .unwrap_or_default()
    }

    /// Takes over the model's numbers. A decision is known by its text, and one that was reworded
    /// by its number.
    pub fn numbered_like(mut self, model: &Self) -> Self {
        let mut renumbered = FxHashMap::default();
        let theirs = model.by_function();
        for (function, mut ours) in self.by_function() {
            let mut theirs = theirs.get(function).cloned().unwrap_or_default();
            let all_theirs = theirs.clone();
            ours.retain(|number, condition| {
                theirs.get(number) != Some(condition) || theirs.remove(number).is_none()
            });
            ours.retain(|&number, condition| {
                let twin = theirs
                    .iter()
                    .find(|(_, text)| *text == condition)
                    .map(|(&twin, _)| twin);
                let Some(twin) = twin else { return true };
                theirs.remove(&twin);
                renumbered.insert((function, number), twin);
                false
            });
            // What is left is new where its number now belongs to another.
            for (number, condition) in ours {
                if all_theirs.contains_key(&number) && !theirs.contains_key(&number) {
                    renumbered.insert((function, number), condition);
                }
            }
        }
        for ((function, _), taken) in &mut self.0 {
            taken.decision = renumbered
                .get(&(*function, taken.decision))
                .copied()
                .unwrap_or(taken.decision);
        }
        self
    }

    fn by_function(&self) -> FxHashMap<&'t str, BTreeMap<u64, u64>> {
        let mut functions = FxHashMap::<_, BTreeMap<_, _>>::default();
        for ((function, _), taken) in &self.0 {
            functions
                .entry(*function)
                .or_default()
                .insert(taken.decision, taken.condition);
        }
        functions
    }
}
