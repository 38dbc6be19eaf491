//! The facts about values that one run shows.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::fact::{Fact, Facts, Field, Point, TextNumber};
use super::replay::Visits;
use super::vocabulary::Vocabulary;
use crate::trace::record::Time;
use crate::trace::value::{Brackets, Value};

/// How many parts of one record's values are looked at.
const MOST_PARTS: usize = 64;
/// How many distinct values are tracked for each field in a run. Its extremes are always kept.
const MOST_DISTINCT: usize = 64;
/// How many of the first arrivals at a point are kept in their order.
const FIRST_TURNS: usize = 4;
/// Beyond this, a float cannot tell neighbouring integers apart.
const LARGEST_EXACT: f64 = (1_u64 << 53) as f64;

#[derive(Default)]
pub struct Values {
    facts: Facts,
    /// How many values each field has had.
    distinct: FxHashMap<Field, usize>,
    /// The first arrivals at each point, in time order.
    turns: BTreeMap<Point, Vec<Turn>>,
}

/// One arrival at a point, with the values that it brought.
struct Turn {
    time: Time,
    values: Vec<(Field, TextNumber)>,
}

impl Values {
    /// Takes in the `data` of one record. Records may come in any order.
    pub fn add(&mut self, vocabulary: &mut Vocabulary, point: Point, time: Time, data: &Value) {
        let mut values = Vec::new();
        let mut budget = MOST_PARTS;
        visit_parts(data, &mut String::new(), &mut budget, &mut |path, text| {
            let Some(path) = self.number_of_path(vocabulary, path) else {
                return;
            };
            let field = Field { point, path };
            self.add_extremes(field, text, time);
            if let Some(value) = self.number_of_value(vocabulary, field, text) {
                self.facts.count(Fact::Equals { field, value }, time);
                values.push((field, value));
            }
        });

        let turns = self.turns.entry(point).or_default();
        let place = turns.partition_point(|turn| turn.time <= time);
        turns.insert(place, Turn { time, values });
        turns.truncate(FIRST_TURNS);
    }

    /// Adds the order in which values arrived, at the sites that several threads reached.
    pub fn finish(mut self, visits: &FxHashMap<Point, Visits>) -> Facts {
        for (point, turns) in &self.turns {
            let entries = visits.get(&Point::entry(point.site));
            if !entries.is_some_and(|entries| entries.shared) {
                continue;
            }
            for (place, turn) in turns.iter().enumerate() {
                for &(field, value) in &turn.values {
                    let fact = Fact::Nth {
                        place,
                        field,
                        value,
                    };
                    self.facts.count(fact, turn.time);
                }
            }
        }
        self.facts
    }

    /// `None` for a new path, once the run has no room for more facts.
    fn number_of_path(&mut self, vocabulary: &mut Vocabulary, path: &str) -> Option<TextNumber> {
        if self.facts.is_full() {
            self.facts.overflowed = true;
            return vocabulary.known_text(path);
        }
        Some(vocabulary.text(path))
    }

    fn add_extremes(&mut self, field: Field, text: &str, time: Time) {
        if let Ok(number) = text.parse::<f64>()
            && number.abs() < LARGEST_EXACT
        {
            self.facts.raise(Fact::Highest(field), number, time);
            self.facts.raise(Fact::Lowest(field), -number, time);
        }
    }

    /// `None` for a new value, once the field or the run has no room for more.
    fn number_of_value(
        &mut self,
        vocabulary: &mut Vocabulary,
        field: Field,
        text: &str,
    ) -> Option<TextNumber> {
        if let Some(value) = vocabulary.known_text(text)
            && self.facts.seen.contains_key(&Fact::Equals { field, value })
        {
            return Some(value);
        }
        let distinct = self.distinct.entry(field).or_default();
        if *distinct == MOST_DISTINCT || self.facts.is_full() {
            return None;
        }
        *distinct += 1;
        Some(vocabulary.text(text))
    }
}

/// Gives `found` the path and the text of each leaf. It also gives the name of each variant on the
/// way there, since `Some` or `Closed` may be all that matters.
fn visit_parts(
    value: &Value,
    path: &mut String,
    budget: &mut usize,
    found: &mut dyn FnMut(&str, &str),
) {
    if *budget == 0 {
        return;
    }
    *budget -= 1;
    match value {
        Value::Atom(text) => found(path, text),
        Value::Cut(_) => {}
        Value::Group(group) if group.items.is_empty() => found(path, &value.to_string()),
        Value::Group(group) => {
            if !group.name.is_empty() {
                let inside = if group.brackets == Brackets::Round {
                    "(..)"
                } else {
                    " { .. }"
                };
                found(path, &format!("{}{inside}", group.name));
            }
            let length = path.len();
            for (index, item) in group.items.iter().enumerate() {
                group.extend_path(path, index);
                visit_parts(&item.value, path, budget, found);
                path.truncate(length);
            }
        }
    }
}
