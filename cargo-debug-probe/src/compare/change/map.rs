//! Compares two maps by key, or two sets by member, whatever the order of their entries.

use super::{Comparer, Manner, Position};
use crate::compare::noise::{self, Noise, Order};
use crate::compare::{Pair, Side, hash, matching, shape};
use crate::trace::value::{Group, Item, Value};

/// The entries of two maps, by their indices.
struct MatchedEntries {
    /// In the order of the good map.
    same_key: Vec<Pair<usize>>,
    /// Equal values whose keys are tuples that differ.
    other_key: Vec<Pair<usize>>,
    unmatched: Pair<Vec<usize>>,
}

impl Comparer<'_> {
    pub(super) fn maps(&mut self, at: Position<'_>, maps: Pair<&Group<'_>>) {
        let entries = maps.map(shape::identifiable_items);
        let matched = self.match_entries(at, entries);
        if !matched.same_key.is_sorted_by_key(|index| index.bad) {
            if self.surroundings.good.rules.excuse(Order::MapEntries) {
                self.pass_over(Noise::HashOrder, at);
            } else {
                let values = maps.map(|map| Value::Group(map.clone()));
                self.differ(at, Manner::ItemOrder, values.as_ref());
            }
        }
        let is_cut = maps.map(shape::ends_in_a_cut);
        let either_is_cut = is_cut.good || is_cut.bad;
        self.found.is_partial |= either_is_cut;

        let outer_path = self.path.len();
        for index in matched.same_key {
            let inner = self.step_into(at, maps.good, index.good);
            let values = Pair::from_fn(|side| &entries[side][index[side]].value);
            self.values(inner, values);
            self.path.truncate(outer_path);
        }
        if !either_is_cut {
            for index in matched.other_key {
                let keys = Pair::from_fn(|side| entries[side][index[side]].key);
                let keys = keys.map(|key| Value::parse(key.unwrap_or_default()));
                self.differ(at, Manner::Key, keys.as_ref());
            }
        }
        // An entry that a cut map lacks may lie beyond the cut.
        for side in Side::both().filter(|side| !is_cut[side.other()]) {
            for &index in &matched.unmatched[side] {
                let inner = self.step_into(at, maps[side], index);
                self.only(inner, side, &entries[side][index].value);
                self.path.truncate(outer_path);
            }
        }
    }

    fn match_entries(&self, at: Position<'_>, entries: Pair<&[Item<'_>]>) -> MatchedEntries {
        let value = |side: Side, index: usize| self.hash(side, at, &entries[side][index].value);
        let key = |side: Side, index: usize| match entries[side][index].key {
            Some(key) => self.hasher(side).key(key),
            // The member of a set is its own key.
            None => value(side, index),
        };
        let mut unmatched = matching::indices(entries.map(<[_]>::len));

        // Two keys can be equal once their noise is left out, so equal values decide first.
        let mut same_key = matching::take_equal(&mut unmatched, &|side, index| {
            Some(hash((key(side, index), value(side, index))))
        });
        let other_value =
            matching::take_equal(&mut unmatched, &|side, index| Some(key(side, index)));
        same_key.extend(other_value);
        same_key.sort_unstable_by_key(|index| index.good);

        let other_key = matching::take_equal(&mut unmatched, &|side, index| {
            let is_tuple = entries[side][index].key?.starts_with('(');
            is_tuple.then(|| value(side, index))
        });
        MatchedEntries {
            same_key,
            other_key,
            unmatched,
        }
    }

    /// Extends the path to a map's entry, and gives the entry's position.
    fn step_into<'n>(&mut self, at: Position<'n>, map: &Group<'n>, index: usize) -> Position<'n> {
        let entry = &map.items[index];
        // The keys of a JSON object are names of fields. Those of a map are data, which is no part
        // of a pattern.
        let field = entry.key.filter(|key| key.starts_with(char::is_lowercase));
        match entry.key {
            Some(_) if field.is_some() => map.extend_path(&mut self.path, index),
            Some(key) => self.path.extend(["[", &noise::without_instants(key), "]"]),
            None => self.path.extend(["[", &entry.value.to_string(), "]"]),
        }
        Position {
            name: entry.key.map_or(at.name, |key| key.trim_matches('"')),
            pattern: hash((at.pattern, field)),
            ..at
        }
    }
}
