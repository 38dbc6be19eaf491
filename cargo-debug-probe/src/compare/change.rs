//! Narrows the difference between two records to the fields that differ.

mod map;

use super::noise::{self, Noise, Sample, Surroundings};
use super::value_hash::ValueHasher;
use super::{Ignore, Pair, Side, field, hash, hash_of_set, shape};
use crate::trace::record::{Json, Record, Time};
use crate::trace::value::{Brackets, Group, Value};

/// Beyond this many, more changes in one record tell nothing new.
const MAX_CHANGES: usize = 256;
/// A cut value that starts with a digit and is shorter than this may be part of one number.
const LONGEST_NUMBER: usize = 32;

#[derive(Clone)]
pub struct Change {
    /// Such as `self.entries["a"].data`.
    pub path: String,
    /// `None` where a run has no such entry.
    pub values: Pair<Option<String>>,
    /// A hash of the path without its keys and indices, and of the manner of the change. A
    /// baseline excuses every change that has the same pattern.
    pub pattern: u64,
    /// Whether a lock guards the value.
    pub is_shared: bool,
}

impl Change {
    /// Whether the two changes are to the same field, or one is to a part of the other's.
    pub fn overlaps(&self, other: &Self) -> bool {
        let contains = |outer: &str, inner: &str| {
            let rest = inner.strip_prefix(outer);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        contains(&self.path, &other.path) || contains(&other.path, &self.path)
    }
}

#[derive(Default)]
pub struct Changes {
    pub list: Vec<Change>,
    /// Whether some part could not be compared: it was cut, locked or secret, or has no `Debug`.
    pub is_partial: bool,
    /// The noise that was passed over, with the name of its field.
    pub noise: Vec<(Noise, String)>,
}

/// Compares the fields of two records that `wanted` picks by their names.
pub fn between(
    records: Pair<Record<'_>>,
    surroundings: Pair<&Surroundings>,
    ignore: &Ignore,
    wanted: &dyn Fn(&str) -> bool,
) -> Changes {
    let mut comparer = Comparer {
        surroundings,
        times: records.map(|record| record.ts),
        ignore,
        probe: records.bad.event,
        path: String::new(),
        found: Changes::default(),
    };
    // A field that only one event has is a change. One that only one call has was not recorded.
    let are_events = records.bad.payload.as_event().is_some();
    for (key, good) in records.good.fields().filter(|(key, _)| wanted(key)) {
        let bad = records.bad.field(&key);
        if bad.is_some() || are_events {
            comparer.field(&key, Pair::new(Some(good), bad));
        } else {
            comparer.found.is_partial = true;
        }
    }
    if are_events {
        for (key, bad) in records.bad.fields() {
            if records.good.field(&key).is_none() {
                comparer.field(&key, Pair::new(None, Some(bad)));
            }
        }
    }
    comparer.found
}

struct Comparer<'a> {
    surroundings: Pair<&'a Surroundings>,
    /// When the two records were written.
    times: Pair<Time>,
    ignore: &'a Ignore,
    probe: &'a str,
    /// The path to the values that are being compared.
    path: String,
    found: Changes,
}

/// Where in a record two values stand.
#[derive(Clone, Copy)]
struct Position<'n> {
    /// The name of the innermost field.
    name: &'n str,
    /// A hash of the path without its keys and indices.
    pattern: u64,
    is_shared: bool,
}

/// The way in which two values differ.
#[derive(Clone, Copy, Hash)]
enum Manner {
    Value,
    /// They agree up to a cut, but their recorded lengths differ.
    FullLength,
    ItemCount,
    FieldNames,
    ItemOrder,
    /// A map has the same value under another key.
    Key,
}

impl<'a> Comparer<'a> {
    fn field(&mut self, key: &str, fields: Pair<Option<Json<'_>>>) {
        key.clone_into(&mut self.path);
        let at = Position {
            name: field::name(key, self.probe),
            pattern: hash(key),
            is_shared: false,
        };
        match (fields.good, fields.bad) {
            (Some(good), Some(bad)) => self.fields(at, Pair { good, bad }),
            (Some(good), None) => field::with_value(good, |good| self.only(at, Side::Good, good)),
            (None, Some(bad)) => field::with_value(bad, |bad| self.only(at, Side::Bad, bad)),
            (None, None) => {}
        }
    }

    fn fields(&mut self, at: Position<'_>, fields: Pair<Json<'_>>) {
        let changes_before = self.found.list.len();
        field::with_value(fields.good, |good| {
            field::with_value(fields.bad, |bad| self.values(at, Pair { good, bad }));
        });
        if self.found.list.len() == changes_before
            && let Some(lengths) = fields.map(field::length_before_cut).both()
            && lengths.differ()
        {
            let texts = fields.map(|json| Value::Atom(json.text()));
            self.differ(at, Manner::FullLength, texts.as_ref());
        }
    }

    fn values(&mut self, at: Position<'_>, values: Pair<&Value<'_>>) {
        if self.ignore.matches_path(self.probe, &self.path) {
            if values.differ() {
                self.pass_over(Noise::Ignored, at);
            }
        } else if let Some(collections) = values.map(shape::collection).both() {
            self.collections(at, collections);
        } else if self.cannot_tell(at, values) {
            self.found.is_partial = true;
        } else if let Value::Atom(text) = values.good
            && !values.differ()
        {
            self.found.is_partial |= shape::is_placeholder(text);
        } else if let Some(noise) = self.noise_between(at, values) {
            if values.differ() {
                self.pass_over(noise, at);
            }
        } else if let (Value::Group(good), Value::Group(bad)) = (values.good, values.bad)
            && good.name == bad.name
            && good.brackets == bad.brackets
        {
            let groups = Pair { good, bad };
            let at = Position {
                is_shared: at.is_shared || shape::is_lock(good),
                ..at
            };
            if shape::is_map(good) {
                self.maps(at, groups);
            } else if self.are_versions_of_a_struct(groups) {
                self.field_by_field(at, groups);
            } else if let Some(manner) = self.mismatch(at, groups) {
                self.differ(at, manner, values);
            } else {
                self.item_by_item(at, groups);
            }
        } else {
            self.differ(at, Manner::Value, values);
        }
    }

    fn collections(&mut self, at: Position<'_>, collections: Pair<shape::Collection<'_, '_>>) {
        let changes_before = self.found.list.len();
        self.values(at, collections.map(|collection| collection.items));
        let lengths = collections.map(|collection| collection.len);
        if self.found.list.len() == changes_before && lengths.differ() {
            let outer_path = self.path.len();
            self.path.push_str(".len");
            self.differ(at, Manner::FullLength, lengths);
            self.path.truncate(outer_path);
        }
    }

    /// Whether the log holds too little of the two values to tell if they are equal.
    fn cannot_tell(&self, at: Position<'_>, values: Pair<&Value<'_>>) -> bool {
        values.any(|value| shape::is_unreadable(value))
            || values.map(shape::is_only_a_type_name).differ()
            // An edit has changed its type.
            || (self.surroundings.bad.has_other_code && values.map(shape::form).differ())
            || self.may_continue_as(at, values.good, values.bad)
            || self.may_continue_as(at, values.bad, values.good)
    }

    /// Whether a value was cut, and may have gone on as the other does.
    fn may_continue_as(&self, at: Position<'_>, value: &Value<'_>, other: &Value<'_>) -> bool {
        let Value::Cut(start) = *value else {
            return false;
        };
        let agree_so_far = match *other {
            Value::Cut(other) => other.starts_with(start) || start.starts_with(other),
            _ => other.to_string().starts_with(start),
        };
        // Noise of another length moves the cut, and a number that the cut splits may be noise.
        let is_split_number =
            start.len() < LONGEST_NUMBER && start.starts_with(|c: char| c.is_ascii_digit());
        let holds_noise = |run: &&Surroundings| run.mask_text(at.name, start).is_some();
        agree_so_far || is_split_number || self.surroundings.any(holds_noise)
    }

    fn noise_between(&self, at: Position<'_>, values: Pair<&Value<'_>>) -> Option<Noise> {
        let samples = Pair::from_fn(|side| Sample {
            value: values[side],
            time: self.times[side],
            run: self.surroundings[side],
        });
        noise::between(at.name, samples)
    }

    /// Why two groups of one type cannot be compared item by item.
    fn mismatch(&self, at: Position<'_>, groups: Pair<&Group<'_>>) -> Option<Manner> {
        let items = groups.map(shape::identifiable_items);
        let has_fewer = |side: Side| {
            items[side].len() < items[side.other()].len() && !shape::ends_in_a_cut(groups[side])
        };
        if Side::both().any(has_fewer) {
            return Some(Manner::ItemCount);
        }
        let mut item_pairs = items.good.iter().zip(items.bad);
        if item_pairs.any(|(good, bad)| good.key != bad.key) {
            return Some(Manner::FieldNames);
        }
        if groups.good.brackets == Brackets::Square && items.differ() {
            let hashes = Pair::from_fn(|side| -> Vec<_> {
                let values = items[side].iter().map(|item| &item.value);
                values.map(|value| self.hash(side, at, value)).collect()
            });
            let as_set = |hashes: &[u64]| hash_of_set(hashes.iter().map(hash));
            if hashes.differ() && as_set(&hashes.good) == as_set(&hashes.bad) {
                return Some(Manner::ItemOrder);
            }
        }
        None
    }

    /// Whether an edit has added, dropped or moved a field.
    fn are_versions_of_a_struct(&self, groups: Pair<&Group<'_>>) -> bool {
        let keys = groups.map(|group| Vec::from_iter(group.items.iter().map(|item| item.key)));
        self.surroundings.bad.has_other_code
            && groups.bad.brackets == Brackets::Curly
            && keys.differ()
    }

    /// Compares the fields that both have.
    fn field_by_field(&mut self, at: Position<'_>, groups: Pair<&Group<'_>>) {
        self.found.is_partial = true;
        let outer_path = self.path.len();
        for (index, item) in groups.bad.items.iter().enumerate() {
            if let Some(name) = item.key
                && let Some(good) = shape::member(groups.good, name)
            {
                let pattern = hash((at.pattern, index));
                groups.bad.extend_path(&mut self.path, index);
                let inner = Position {
                    name,
                    pattern,
                    ..at
                };
                self.values(inner, Pair::new(good, &item.value));
                self.path.truncate(outer_path);
            }
        }
    }

    fn item_by_item(&mut self, at: Position<'_>, groups: Pair<&Group<'_>>) {
        self.found.is_partial |=
            groups.any(|group| shape::ends_in_a_cut(group)) || shape::hides_fields(groups.good);
        let items = groups.map(shape::identifiable_items);
        let is_list = groups.good.brackets == Brackets::Square;
        let outer_path = self.path.len();
        for (index, (good, bad)) in items.good.iter().zip(items.bad).enumerate() {
            // All the items of a list have one pattern.
            let slot = if is_list { 0 } else { index };
            let inner = Position {
                name: good.key.unwrap_or(at.name),
                pattern: hash((at.pattern, slot)),
                ..at
            };
            // The path to what a lock guards is written as if the lock were not there.
            let is_guarded = shape::is_lock(groups.good) && good.key == Some("data");
            if !is_guarded {
                groups.good.extend_path(&mut self.path, index);
            }
            self.values(inner, Pair::new(&good.value, &bad.value));
            self.path.truncate(outer_path);
        }
    }

    fn hasher(&self, side: Side) -> ValueHasher<'a> {
        ValueHasher::new(self.surroundings[side], self.ignore)
    }

    fn hash(&self, side: Side, at: Position<'_>, value: &Value<'_>) -> u64 {
        self.hasher(side).value(at.name, value).whole
    }

    fn pass_over(&mut self, noise: Noise, at: Position<'_>) {
        self.found.noise.push((noise, at.name.to_owned()));
    }

    fn differ(&mut self, at: Position<'_>, manner: Manner, values: Pair<&Value<'_>>) {
        self.add_change(at, manner, values.map(Some));
    }

    /// Notes a value that only one run has.
    fn only(&mut self, at: Position<'_>, side: Side, value: &Value<'_>) {
        let mut values = Pair::same(None);
        values[side] = Some(value);
        self.add_change(at, Manner::Value, values);
    }

    fn add_change(&mut self, at: Position<'_>, manner: Manner, values: Pair<Option<&Value<'_>>>) {
        if self.ignore.matches_path(self.probe, &self.path) {
            self.pass_over(Noise::Ignored, at);
        } else if self.found.list.len() < MAX_CHANGES {
            let is_present = values.map(|value| value.is_some());
            self.found.list.push(Change {
                path: self.path.clone(),
                values: values.map(|value| value.map(shape::shown)),
                pattern: hash((at.pattern, manner, is_present)),
                is_shared: at.is_shared,
            });
        }
    }
}
