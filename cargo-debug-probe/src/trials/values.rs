//! The facts about values that one run shows.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::fact::{Fact, Facts, Field, Point, SiteId, TextId, Time};
use super::vocabulary::Vocabulary;
use crate::trace::value::{Brackets, Value};

/// Of one record, this many parts of values are looked at.
const PARTS: usize = 64;
/// Of one field in one run, this many different values are told apart. Its extremes are always
/// kept.
const DISTINCT: usize = 64;
/// At a site that several threads reach, the order of this many first arrivals is kept.
const TURNS: usize = 4;
/// Beyond this, a float no longer tells neighbouring integers apart.
const EXACT: f64 = (1_u64 << 53) as f64;

#[derive(Default)]
pub struct Values {
    facts: Facts,
    distinct: FxHashMap<Field, usize>,
    turns: BTreeMap<Point, Vec<Turn>>,
}

struct Turn {
    time: Time,
    values: Vec<(Field, TextId)>,
}

impl Values {
    /// Takes in the `data` of one record. Records may come in any order.
    pub fn add(&mut self, vocabulary: &mut Vocabulary, point: Point, time: Time, data: &Value) {
        let mut values = Vec::new();
        visit(
            data,
            &mut String::new(),
            &mut { PARTS },
            &mut |path, text| {
                values.extend(self.add_part(vocabulary, point, time, path, text));
            },
        );
        let turns = self.turns.entry(point).or_default();
        turns.insert(
            turns.partition_point(|turn| turn.time <= time),
            Turn { time, values },
        );
        turns.truncate(TURNS);
    }

    pub fn finish(mut self, is_shared: impl Fn(SiteId) -> bool) -> Facts {
        for (_, turns) in self.turns.iter().filter(|(point, _)| is_shared(point.site)) {
            for (place, turn) in turns.iter().enumerate() {
                for &(field, value) in &turn.values {
                    self.facts.count(
                        Fact::Nth {
                            place,
                            field,
                            value,
                        },
                        turn.time,
                    );
                }
            }
        }
        self.facts
    }

    fn add_part(
        &mut self,
        vocabulary: &mut Vocabulary,
        point: Point,
        time: Time,
        path: &str,
        text: &str,
    ) -> Option<(Field, TextId)> {
        self.facts.overflowed |= self.facts.is_full();
        let path = if self.facts.is_full() {
            vocabulary.known_text(path)?
        } else {
            vocabulary.text(path)
        };
        let field = Field { point, path };
        if let Some(number) = text
            .parse::<f64>()
            .ok()
            .filter(|number| number.abs() < EXACT)
        {
            self.facts.raise(Fact::Highest(field), number, time);
            self.facts.raise(Fact::Lowest(field), -number, time);
        }
        let met = vocabulary
            .known_text(text)
            .filter(|&value| self.facts.seen.contains_key(&Fact::Equals { field, value }));
        let value = match (met, self.distinct.entry(field).or_default()) {
            (Some(value), _) => value,
            (None, distinct) if *distinct < DISTINCT && !self.facts.is_full() => {
                *distinct += 1;
                vocabulary.text(text)
            }
            (None, _) => return None,
        };
        self.facts.count(Fact::Equals { field, value }, time);
        Some((field, value))
    }
}

/// Visits each leaf, and the name of each variant on the way to it, since `Some` or `Closed` may be
/// all that matters.
fn visit(value: &Value, path: &mut String, budget: &mut usize, found: &mut impl FnMut(&str, &str)) {
    let Some(left) = budget.checked_sub(1) else {
        return;
    };
    *budget = left;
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
                visit(&item.value, path, budget, found);
                path.truncate(length);
            }
        }
    }
}
