//! Numbers the decisions of two runs alike, though an edit between them may have added, removed or
//! reworded some.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::hash;
use crate::trace::record::{Branch, Json};
use crate::trace::site::{Role, SiteId};
use crate::trace::tree::Tree;

/// Every distinct branch record of a run, by its function and its data, so that each is parsed
/// only once.
pub struct Decisions<'t>(FxHashMap<(&'t str, Json<'t>), Choice>);

/// An arm of a decision.
#[derive(Clone, Copy, Default)]
pub struct Choice {
    /// The decision's number in its function.
    number: u64,
    /// A hash of the decision's source text.
    text: u64,
    pub arm: u64,
}

/// The hash of each decision's text in one function, by the decision's number.
type Texts = BTreeMap<u64, u64>;

impl Choice {
    /// A hand-written record may lack the numbers. Hashes of its text then stand in for them.
    fn of(branch: Branch<'_>) -> Self {
        let text = hash((branch.decision(), branch.condition()));
        Self {
            number: branch.id().unwrap_or(text),
            text,
            arm: branch.arm_index().unwrap_or_else(|| hash(branch.arm())),
        }
    }

    pub fn site(self, function: &str) -> SiteId<'_> {
        SiteId {
            name: function,
            role: Role::Decision(Some(self.number)),
        }
    }
}

impl<'t> Decisions<'t> {
    pub fn of(tree: &'t Tree) -> Self {
        let mut choices = FxHashMap::default();
        for node in tree.nodes().filter(|node| !node.is_call()) {
            let record = node.record();
            if let Some(branch) = record.payload.as_branch() {
                choices
                    .entry((record.event, branch.data))
                    .or_insert_with(|| Choice::of(branch));
            }
        }
        Self(choices)
    }

    pub fn choice(&self, function: &'t str, branch: Branch<'t>) -> Choice {
        let choice = self.0.get(&(function, branch.data));
        choice.copied().unwrap_or_default()
    }

    /// Gives each decision the number that it has in the model.
    pub fn numbered_like(mut self, model: &Self) -> Self {
        let model_texts = model.texts_by_function();
        let mut renumbering = FxHashMap::default();
        for (function, texts) in self.texts_by_function() {
            if let Some(model_texts) = model_texts.get(function) {
                renumbering.insert(function, new_numbers(&texts, model_texts));
            }
        }
        for ((function, _), choice) in &mut self.0 {
            if let Some(new_numbers) = renumbering.get(function)
                && let Some(&number) = new_numbers.get(&choice.number)
            {
                choice.number = number;
            }
        }
        self
    }

    fn texts_by_function(&self) -> FxHashMap<&'t str, Texts> {
        let mut functions = FxHashMap::<_, Texts>::default();
        for (&(function, _), choice) in &self.0 {
            let texts = functions.entry(function).or_default();
            texts.insert(choice.number, choice.text);
        }
        functions
    }
}

/// The new number of each decision of a function that needs one, by its old number.
///
/// A decision is recognised by its text. One that was reworded is recognised by its number.
fn new_numbers(own: &Texts, model: &Texts) -> BTreeMap<u64, u64> {
    let mut unmatched = own.clone();
    unmatched.retain(|number, text| model.get(number) != Some(text));
    let mut unclaimed = model.clone();
    unclaimed.retain(|number, text| own.get(number) != Some(text));

    let mut new_numbers = BTreeMap::new();
    for (&number, text) in &unmatched {
        if let Some((&in_model, _)) = unclaimed.iter().find(|(_, other)| *other == text) {
            unclaimed.remove(&in_model);
            new_numbers.insert(number, in_model);
        }
    }
    // A decision with new text, whose number another decision has claimed, was added by the edit.
    // The hash of its text serves as a number that the model does not use.
    for (number, text) in unmatched {
        let is_claimed = model.contains_key(&number) && !unclaimed.contains_key(&number);
        if is_claimed {
            new_numbers.entry(number).or_insert(text);
        }
    }
    new_numbers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decision_is_known_by_its_text_and_a_reworded_one_by_its_number() {
        let model = Texts::from([(0, 100), (1, 101)]);
        let one_added_above = Texts::from([(0, 999), (1, 100), (2, 101)]);
        assert_eq!(
            new_numbers(&one_added_above, &model),
            BTreeMap::from([(0, 999), (1, 0), (2, 1)])
        );
        let one_reworded = Texts::from([(0, 100), (1, 999)]);
        assert_eq!(new_numbers(&one_reworded, &model), BTreeMap::new());
    }
}
