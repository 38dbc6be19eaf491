//! Matches the items of two lists whose order means nothing.
//!
//! Each function takes the pairs that it finds out of the lists, so that a looser test can be tried
//! on what is left.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Pair, Side};

/// Matching by likeness is quadratic, so longer lists than this are matched in their order.
const MAX_CANDIDATES: usize = 128;
/// The scale of a likeness, large enough for whole numbers to tell rare features apart.
const LIKENESS_SCALE: u64 = 1 << 20;

/// Hashes of what an item holds or does. Items that share many are alike.
pub type Features = FxHashSet<u64>;

/// The indices of two lists, to match in place of their items.
pub fn indices(lengths: Pair<usize>) -> Pair<Vec<usize>> {
    lengths.map(|length| (0..length).collect())
}

/// Matches items with equal labels, the first with the first. An item without a label stays.
pub fn take_equal<T: Copy>(
    lists: &mut Pair<Vec<T>>,
    label: &dyn Fn(Side, T) -> Option<u64>,
) -> Vec<Pair<T>> {
    if lists.any(Vec::is_empty) {
        return Vec::new();
    }
    // The bad items of each label form a linked list of indices, which spares a vector for each.
    let mut first_with_label = FxHashMap::<u64, Option<usize>>::default();
    let mut next_with_same_label = vec![None; lists.bad.len()];
    for (index, &item) in lists.bad.iter().enumerate().rev() {
        if let Some(label) = label(Side::Bad, item) {
            let first = first_with_label.entry(label).or_default();
            next_with_same_label[index] = first.replace(index);
        }
    }

    let mut pairs = Vec::new();
    let mut is_taken = vec![false; lists.bad.len()];
    for item in std::mem::take(&mut lists.good) {
        if let Some(label) = label(Side::Good, item)
            && let Some(first) = first_with_label.get_mut(&label)
            && let Some(index) = *first
        {
            *first = next_with_same_label[index];
            is_taken[index] = true;
            pairs.push(Pair::new(item, lists.bad[index]));
        } else {
            lists.good.push(item);
        }
    }
    remove_taken(&mut lists.bad, &is_taken);
    pairs
}

/// Matches items with equal labels. Where several have one label, the most alike go together.
///
/// What is left in the lists is in no particular order.
pub fn take_equal_by_likeness<T: Copy>(
    lists: &mut Pair<Vec<T>>,
    label: &dyn Fn(Side, T) -> u64,
    features: &dyn Fn(Side, T) -> Features,
) -> Vec<Pair<T>> {
    let mut groups = FxHashMap::<u64, Pair<Vec<T>>>::default();
    for side in Side::both() {
        for item in lists[side].drain(..) {
            groups.entry(label(side, item)).or_default()[side].push(item);
        }
    }
    let mut pairs = Vec::new();
    for mut group in groups.into_values() {
        pairs.extend(take_most_alike(&mut group, features));
        lists.good.extend(group.good);
        lists.bad.extend(group.bad);
    }
    pairs
}

/// Matches items until one list is empty, the most alike first.
pub fn take_most_alike<T: Copy>(
    lists: &mut Pair<Vec<T>>,
    features: &dyn Fn(Side, T) -> Features,
) -> Vec<Pair<T>> {
    let has_no_choice = lists.good.len() * lists.bad.len() <= 1;
    if has_no_choice || lists.any(|list| list.len() > MAX_CANDIDATES) {
        return take_equal(lists, &|_, _| Some(0));
    }
    let features = Pair::from_fn(|side| {
        let items = lists[side].iter();
        items.map(|&item| features(side, item)).collect()
    });
    let mut pairs = Vec::new();
    let mut is_taken = lists.as_ref().map(|list| vec![false; list.len()]);
    for Candidate { good, bad, .. } in candidates(&features) {
        if !is_taken.good[good] && !is_taken.bad[bad] {
            is_taken.good[good] = true;
            is_taken.bad[bad] = true;
            pairs.push(Pair::new(lists.good[good], lists.bad[bad]));
        }
    }
    remove_taken(&mut lists.good, &is_taken.good);
    remove_taken(&mut lists.bad, &is_taken.bad);
    pairs
}

/// The indices of two items that could be matched.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    likeness: Reverse<u64>,
    good: usize,
    bad: usize,
}

/// Every good item with every bad one, the most alike first. The fewer items have a feature, the
/// more it counts.
fn candidates(features: &Pair<Vec<Features>>) -> Vec<Candidate> {
    let mut holders = FxHashMap::<u64, u64>::default();
    for &feature in features.good.iter().chain(&features.bad).flatten() {
        *holders.entry(feature).or_default() += 1;
    }
    let mut candidates = Vec::new();
    for (good, good_features) in features.good.iter().enumerate() {
        for (bad, bad_features) in features.bad.iter().enumerate() {
            let shared = good_features.intersection(bad_features);
            let likeness = shared.map(|feature| LIKENESS_SCALE / holders[feature].pow(2));
            candidates.push(Candidate {
                likeness: Reverse(likeness.sum()),
                good,
                bad,
            });
        }
    }
    candidates.sort_unstable();
    candidates
}

fn remove_taken<T>(list: &mut Vec<T>, is_taken: &[bool]) {
    let mut is_taken = is_taken.iter();
    list.retain(|_| is_taken.next() == Some(&false));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn letters(_: Side, word: &str) -> Features {
        word.chars().map(u64::from).collect()
    }

    fn length(_: Side, word: &str) -> u64 {
        word.len() as u64
    }

    #[test]
    fn equal_items_are_matched_in_their_order_and_the_others_stay() {
        let mut lists = Pair::new(vec!["a", "long", "b", "c"], vec!["xx", "y", "z"]);
        let pairs = take_equal(&mut lists, &|side, word| Some(length(side, word)));
        assert_eq!(pairs, [Pair::new("a", "y"), Pair::new("b", "z")]);
        assert_eq!(lists, Pair::new(vec!["long", "c"], vec!["xx"]));
    }

    #[test]
    fn likeness_chooses_only_among_items_with_one_label() {
        let mut lists = Pair::new(vec!["cat", "dog"], vec!["dogs", "dot", "car"]);
        let pairs = take_equal_by_likeness(&mut lists, &length, &letters);
        assert_eq!(pairs, [Pair::new("cat", "car"), Pair::new("dog", "dot")]);
        assert_eq!(lists, Pair::new(vec![], vec!["dogs"]));
    }
}
