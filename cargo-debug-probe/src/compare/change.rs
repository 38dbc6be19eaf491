//! Narrows the difference between two values to the fields that differ.

use super::digest::Digester;
use super::noise::{self, Noise, Surroundings};
use super::pair::take_pairs;
use super::{Ignore, field, hash};
use crate::trace::record::{Json, Time};
use crate::trace::value::{Brackets, Group, Item, Value};

/// Beyond this many, more changes in one value tell nothing new.
const MAX_CHANGES: usize = 256;

#[derive(Clone, Debug)]
pub struct Change {
    /// Such as `self.entries["a"].data`.
    pub path: String,
    /// `None` where there is no such entry.
    pub good: Option<String>,
    pub bad: Option<String>,
    /// The path without its keys and indices, and the manner of the change: what a baseline
    /// teaches.
    pub(super) pattern: u64,
    /// Whether it stands behind a lock.
    pub(super) shared: bool,
}

impl Change {
    /// Whether one of the two paths leads through the other.
    pub(super) fn touches(&self, other: &Self) -> bool {
        let leads = |short: &str, long: &str| {
            long.strip_prefix(short)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        leads(&self.path, &other.path) || leads(&other.path, &self.path)
    }
}

#[derive(Default)]
pub struct Changes {
    pub list: Vec<Change>,
    /// Whether some part could not be compared: it was cut, locked or secret, or has no `Debug`.
    pub blind: bool,
    /// The noise that was passed over, with the name of its field.
    pub noise: Vec<(Noise, String)>,
}

pub struct Comparer<'a> {
    /// Each value's run, and the time of its record.
    sides: [(&'a Surroundings, Time); 2],
    ignore: &'a Ignore,
    probe: &'a str,
    path: String,
    pub found: Changes,
}

/// Where in a value we are.
#[derive(Clone, Copy)]
struct Place<'n> {
    name: &'n str,
    pattern: u64,
    shared: bool,
}

impl<'a> Comparer<'a> {
    pub fn new(sides: [(&'a Surroundings, Time); 2], ignore: &'a Ignore, probe: &'a str) -> Self {
        Self {
            sides,
            ignore,
            probe,
            path: String::new(),
            found: Changes::default(),
        }
    }

    pub fn field(&mut self, key: &str, good: Option<Json<'_>>, bad: Option<Json<'_>>) {
        key.clone_into(&mut self.path);
        let place = Place {
            name: field::name(key, self.probe),
            pattern: hash(key),
            shared: false,
        };
        match (good, bad) {
            (Some(good), Some(bad)) => {
                let before = self.found.list.len();
                field::with_value(good, |good| {
                    field::with_value(bad, |bad| self.values(place, good, bad))
                });
                if self.found.list.len() == before
                    && field::full_length(good)
                        .zip(field::full_length(bad))
                        .is_some_and(|(a, b)| a != b)
                {
                    self.differ(
                        place,
                        "len",
                        Some(&Value::Atom(good.text())),
                        Some(&Value::Atom(bad.text())),
                    );
                }
            }
            (Some(good), None) => {
                field::with_value(good, |good| self.differ(place, "", Some(good), None))
            }
            (None, Some(bad)) => {
                field::with_value(bad, |bad| self.differ(place, "", None, Some(bad)))
            }
            (None, None) => {}
        }
    }

    fn values(&mut self, place: Place<'_>, good: &Value<'_>, bad: &Value<'_>) {
        if self.ignore.covers(self.probe, &self.path) {
            return if good != bad {
                self.pass_over(Noise::Ignored, place)
            };
        }
        if let (Some((good_len, good)), Some((bad_len, bad))) =
            (field::collection(good), field::collection(bad))
        {
            let before = self.found.list.len();
            self.values(place, good, bad);
            if self.found.list.len() == before && good_len != bad_len {
                self.below(
                    |path| path.push_str(".len"),
                    |this| this.differ(place, "len", Some(good_len), Some(bad_len)),
                );
            }
            return;
        }
        let unseen =
            |value: &Value<'_>| matches!(value, Value::Atom(text) if noise::is_unseen(text));
        match (good, bad) {
            _ if unseen(good) || unseen(bad) => self.found.blind = true,
            (Value::Cut(start), other) | (other, Value::Cut(start))
                if self.may_continue(place, start, other) =>
            {
                self.found.blind = true;
            }
            (Value::Atom(a), Value::Atom(b)) if a == b => self.found.blind |= noise::is_opaque(a),
            _ => match (self.noise_between(place, good, bad), good, bad) {
                (Some(noise), ..) if good != bad => self.pass_over(noise, place),
                (Some(_), ..) => {}
                (None, Value::Group(a), Value::Group(b))
                    if a.name == b.name && a.brackets == b.brackets =>
                {
                    let place = Place {
                        shared: place.shared || field::is_lock(a),
                        ..place
                    };
                    if field::is_map(a) {
                        self.maps(place, a, b);
                    } else if let Some(manner) = self.mismatch(place, a, b) {
                        self.differ(place, manner, Some(good), Some(bad));
                    } else {
                        self.in_order(place, a, b);
                    }
                }
                _ => self.differ(place, "", Some(good), Some(bad)),
            },
        }
    }

    /// Whether a value that was cut after `start` may have gone on as `other` does.
    fn may_continue(&self, place: Place<'_>, start: &str, other: &Value<'_>) -> bool {
        let (text, also_cut) = match other {
            Value::Cut(text) => ((*text).to_owned(), true),
            _ => (other.to_string(), false),
        };
        // Noise moves the cut, and cannot be recognised once the cut has split it.
        let noisy = |text: &str| {
            self.sides
                .iter()
                .any(|(run, _)| run.mask(place.name, text).is_some())
        };
        let split_number = start.len() < 32 && start.starts_with(|c: char| c.is_ascii_digit());
        text.starts_with(start)
            || also_cut && start.starts_with(&text)
            || split_number
            || noisy(start)
    }

    fn noise_between(&self, place: Place<'_>, good: &Value<'_>, bad: &Value<'_>) -> Option<Noise> {
        let [(good_run, good_ts), (bad_run, bad_ts)] = self.sides;
        let mask = |run: &Surroundings, value: &Value<'_>| match value {
            Value::Atom(text) => run.mask(place.name, text),
            Value::Group(group) => run.mask_group(group).map(|noise| (noise, "".into())),
            Value::Cut(_) => None,
        };
        match (mask(good_run, good), mask(bad_run, bad)) {
            (Some(a), Some(b)) if a == b => Some(a.0),
            _ => (good != bad
                && Surroundings::differ_by_the_clock([
                    (good_run, good_ts, good),
                    (bad_run, bad_ts, bad),
                ]))
            .then_some(Noise::Clock),
        }
    }

    /// Why two groups cannot be compared item by item.
    fn mismatch(
        &self,
        place: Place<'_>,
        good: &Group<'_>,
        bad: &Group<'_>,
    ) -> Option<&'static str> {
        let (a, b) = (whole_items(good), whole_items(bad));
        if a.len() < b.len() && !is_cut(good) || b.len() < a.len() && !is_cut(bad) {
            return Some("length");
        }
        if a.iter().zip(b).any(|(a, b)| a.key != b.key) {
            return Some("fields");
        }
        if good.brackets != Brackets::Square || a == b {
            return None;
        }
        let digests = |side: usize, items: &[Item<'_>]| -> Vec<_> {
            items
                .iter()
                .map(|item| self.digester(side).value(place.name, &item.value).whole)
                .collect()
        };
        let (a, b) = (digests(0, a), digests(1, b));
        let sum = |digests: &[u64]| {
            digests
                .iter()
                .fold(0u64, |sum, digest| sum.wrapping_add(hash(digest)))
        };
        (a != b && sum(&a) == sum(&b)).then_some("order")
    }

    fn in_order(&mut self, place: Place<'_>, good: &Group<'_>, bad: &Group<'_>) {
        self.found.blind |= is_cut(good)
            || is_cut(bad)
            || !field::is_lock(good)
                && good
                    .items
                    .last()
                    .is_some_and(|item| item.value == Value::Atom("..".into()));
        for (index, (a, b)) in whole_items(good).iter().zip(whole_items(bad)).enumerate() {
            let position = if good.brackets == Brackets::Square {
                0
            } else {
                index
            };
            let place = Place {
                name: a.key.unwrap_or(place.name),
                pattern: hash((place.pattern, position)),
                ..place
            };
            // What a lock guards is reached as if the lock were not there.
            let step = |path: &mut String| {
                if !(field::is_lock(good) && a.key == Some("data")) {
                    good.extend_path(path, index);
                }
            };
            self.below(step, |this| this.values(place, &a.value, &b.value));
        }
    }

    /// Maps by key, and sets by member.
    fn maps(&mut self, place: Place<'_>, good: &Group<'_>, bad: &Group<'_>) {
        let (a, b) = (whole_items(good), whole_items(bad));
        let identity = |side: usize, item: &Item<'_>| match item.key {
            Some(key) => self.digester(side).key(key),
            None => self.digester(side).value(place.name, &item.value).whole,
        };
        let content =
            |side: usize, item: &Item<'_>| self.digester(side).value(place.name, &item.value).whole;
        let mut left = [(0..a.len()).collect::<Vec<_>>(), (0..b.len()).collect()];
        let item = |side: usize, index: usize| &[a, b][side][index];
        // Keys that hold noise can look alike, so those whose values agree too go first.
        let mut pairs = take_pairs(&mut left, |side, i| {
            Some(hash((
                identity(side, item(side, i)),
                content(side, item(side, i)),
            )))
        });
        pairs.extend(take_pairs(&mut left, |side, i| {
            Some(identity(side, item(side, i)))
        }));
        pairs.sort_unstable();
        let compound = |item: &Item<'_>| item.key.is_some_and(|key| key.starts_with('('));
        let rekeyed = take_pairs(&mut left, |side, i| {
            compound(item(side, i)).then(|| content(side, item(side, i)))
        });

        if !pairs.is_sorted_by_key(|pair| pair[1]) {
            self.pass_over(Noise::HashOrder, place);
        }
        self.found.blind |= is_cut(good) || is_cut(bad);
        let inside = |key| place_in_map(place, key);
        for [i, j] in pairs {
            self.below(
                |path| step_into(path, good, i),
                |this| this.values(inside(a[i].key), &a[i].value, &b[j].value),
            );
        }
        if !is_cut(good) && !is_cut(bad) {
            for [i, j] in rekeyed {
                let [good_key, bad_key] =
                    [&a[i], &b[j]].map(|item| Value::parse(item.key.unwrap_or_default()));
                self.differ(place, "key", Some(&good_key), Some(&bad_key));
            }
        }
        for &i in left[0].iter().filter(|_| !is_cut(bad)) {
            self.below(
                |path| step_into(path, good, i),
                |this| this.differ(inside(a[i].key), "", Some(&a[i].value), None),
            );
        }
        for &j in left[1].iter().filter(|_| !is_cut(good)) {
            self.below(
                |path| step_into(path, bad, j),
                |this| this.differ(inside(b[j].key), "", None, Some(&b[j].value)),
            );
        }
    }

    fn digester(&self, side: usize) -> Digester<'a> {
        Digester::new(self.sides[side].0, self.ignore)
    }

    fn below(&mut self, step: impl FnOnce(&mut String), compare: impl FnOnce(&mut Self)) {
        let length = self.path.len();
        step(&mut self.path);
        compare(self);
        self.path.truncate(length);
    }

    fn pass_over(&mut self, noise: Noise, place: Place<'_>) {
        self.found.noise.push((noise, place.name.to_owned()));
    }

    fn differ(
        &mut self,
        place: Place<'_>,
        manner: &str,
        good: Option<&Value<'_>>,
        bad: Option<&Value<'_>>,
    ) {
        if self.ignore.covers(self.probe, &self.path) {
            self.pass_over(Noise::Ignored, place);
        } else if self.found.list.len() < MAX_CHANGES {
            let pattern = hash((place.pattern, manner, good.is_some(), bad.is_some()));
            let (good, bad) = (good.map(field::shown), bad.map(field::shown));
            self.found.list.push(Change {
                path: self.path.clone(),
                good,
                bad,
                pattern,
                shared: place.shared,
            });
        }
    }
}

/// A JSON object's keys are fields. A map's keys are data, and no part of a pattern.
fn place_in_map<'n>(place: Place<'n>, key: Option<&'n str>) -> Place<'n> {
    let field = key.filter(|key| key.starts_with(char::is_lowercase));
    Place {
        name: key.map_or(place.name, |key| key.trim_matches('"')),
        pattern: hash((place.pattern, field)),
        ..place
    }
}

fn step_into(path: &mut String, map: &Group<'_>, index: usize) {
    match map.items[index].key {
        Some(key) if key.starts_with(char::is_lowercase) => map.extend_path(path, index),
        Some(key) => path.extend(["[", &noise::without_instants(key), "]"]),
        None => path.extend(["[", &map.items[index].value.to_string(), "]"]),
    }
}

/// Whether items may be missing from the group's end.
fn is_cut(group: &Group<'_>) -> bool {
    matches!(
        group.items.last(),
        Some(Item {
            value: Value::Cut(_),
            ..
        })
    )
}

/// The items, without a last one that was cut before it could be told what it is.
fn whole_items<'g, 'a>(group: &'g Group<'a>) -> &'g [Item<'a>] {
    match group.items.split_last() {
        Some((
            Item {
                key: None,
                value: Value::Cut(start),
            },
            rest,
        )) if start.is_empty() || group.brackets == Brackets::Curly => rest,
        _ => &group.items,
    }
}
