//! For each field: how often it is empty, `None` or zero, and its common values.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use serde::Serialize;

use crate::text;
use crate::trace::condition::each_leaf;
use crate::trace::record::{Json, Record};
use crate::trace::value;

/// With up to this many different values, a field's counts are exact.
const SLOTS: usize = 32;
const COMMON: usize = 5;
const SHOWN: usize = 48;
const FIELDS_OF_A_PROBE: usize = 100;
const FIELDS_IN_ALL: usize = 6_000;
/// Reading `Debug` text is too slow for every record. This many values of a field are looked into,
const NESTED_VALUES: u64 = 1_000;
/// and this many bytes in all.
const NESTED_BYTES: usize = 1 << 20;

#[derive(Debug, Serialize)]
pub struct FieldStats {
    /// A key of `data`, or a path into its value such as `request.trace_id`.
    pub name: String,
    pub on_exit: bool,
    /// How many values were counted.
    pub count: u64,
    /// Whether those were only the first ones, as for a path in a long run.
    pub sampled: bool,
    pub empty: u64,
    pub none: u64,
    pub zero: u64,
    /// `None` where there were too many to tell. The counts in `common` are then lower bounds.
    pub distinct: Option<usize>,
    pub common: Vec<Common>,
}

#[derive(Debug, Serialize)]
pub struct Common {
    pub value: String,
    pub count: u64,
}

/// What all the fields of a run may use between them.
#[derive(Default)]
pub struct Budget {
    fields: usize,
    nested_fields: usize,
    nested_bytes: usize,
    exceeded: bool,
}

impl Budget {
    pub fn limit(&self) -> Option<String> {
        self.exceeded.then(|| {
            format!(
                "only {FIELDS_OF_A_PROBE} fields a probe, and {FIELDS_IN_ALL} in all, were counted"
            )
        })
    }
}

#[derive(Default)]
pub struct Fields(Vec<Field>);

#[derive(Default)]
struct Field {
    name: String,
    count: u64,
    empty: u64,
    none: u64,
    zero: u64,
    values: Frequent,
    nested: Vec<Field>,
    /// How many values came before we stopped looking into them.
    looked_into: u64,
}

impl Fields {
    #[inline]
    pub fn see(&mut self, record: &Record<'_>, budget: &mut Budget) {
        for (position, (name, json)) in record.fields().enumerate() {
            let index = match self.0.get(position) {
                Some(field) if field.name == name => position,
                _ => match self.find(&name, budget) {
                    Some(index) => index,
                    None => continue,
                },
            };
            self.0[index].see(json, budget);
        }
    }

    fn find(&mut self, name: &str, budget: &mut Budget) -> Option<usize> {
        self.0
            .iter()
            .position(|field| field.name == name)
            .or_else(|| {
                if self.0.len() == FIELDS_OF_A_PROBE || budget.fields == FIELDS_IN_ALL {
                    budget.exceeded = true;
                    return None;
                }
                budget.fields += 1;
                self.0.push(Field {
                    name: name.into(),
                    ..Field::default()
                });
                Some(self.0.len() - 1)
            })
    }

    pub fn finish(self, on_exit: bool) -> impl Iterator<Item = FieldStats> {
        self.0.into_iter().flat_map(move |mut field| {
            let (nested, count, sampled) = (
                std::mem::take(&mut field.nested),
                field.looked_into,
                field.looked_into < field.count,
            );
            // A path is there only when it ends in a leaf: `user` for `None`, but `user.name` for
            // `Some(User { … })`.
            let nested = nested
                .into_iter()
                .map(move |nested| Field { count, ..nested }.finish(on_exit, sampled));
            [field.finish(on_exit, false)].into_iter().chain(nested)
        })
    }
}

impl Field {
    #[inline]
    fn see(&mut self, json: Json<'_>, budget: &mut Budget) {
        let raw = json.raw();
        match raw {
            r#""""# | r#""\"\"""# | r#""b\"\"""# | r#""Some(\"\")""# | r#""[]""# | r#""{}""#
            | "[]" | "{}" => self.empty += 1,
            "null" | r#""None""# => self.none += 1,
            "0" | "0.0" | "-0.0" | r#""0ns""# | r#""Some(0)""# => self.zero += 1,
            _ => self.empty += u64::from(raw.starts_with(r#"{"len":0,"#) || raw == r#"{"len":0}"#),
        }
        self.count += 1;
        self.values.add(raw, || value::shown(json, SHOWN));
        if self.count > NESTED_VALUES || budget.nested_bytes > NESTED_BYTES {
            return;
        }
        self.looked_into += 1;
        if raw.contains('{') && !raw.starts_with(r#"{"len":"#) {
            budget.nested_bytes += raw.len();
            self.see_inside(json, budget);
        }
    }

    /// Counts the named fields of a struct. Those of a collection's items would have a path each.
    fn see_inside(&mut self, json: Json<'_>, budget: &mut Budget) {
        each_leaf(&self.name, json, |path, leaf| {
            if path == self.name || path[self.name.len()..].contains('[') {
                return;
            }
            let index = self
                .nested
                .iter()
                .position(|field| field.name == path)
                .unwrap_or(self.nested.len());
            if index == self.nested.len()
                && index < FIELDS_OF_A_PROBE
                && budget.nested_fields < FIELDS_IN_ALL / 2
            {
                budget.nested_fields += 1;
                self.nested.push(Field {
                    name: path.into(),
                    ..Field::default()
                });
            }
            let Some(field) = self.nested.get_mut(index) else {
                return;
            };
            match leaf {
                "" | r#""""# | r#"b"""# | "[]" | "{}" => field.empty += 1,
                "None" | "null" => field.none += 1,
                "0" | "0.0" | "-0.0" | "0ns" => field.zero += 1,
                _ => {}
            }
            field.values.add(leaf, || text::clip(leaf, SHOWN).into());
        });
    }

    fn finish(self, on_exit: bool, sampled: bool) -> FieldStats {
        let Self {
            name,
            count,
            empty,
            none,
            zero,
            values,
            ..
        } = self;
        let distinct = (!values.overflowed).then_some(values.slots.len());
        let shown = values.slots.into_iter().filter_map(|slot| {
            Some(Common {
                value: slot.shown?,
                count: slot.seen,
            })
        });
        // Among very many values, the ones that happen to be in the slots at the end are not
        // common.
        let mut common: Vec<_> = shown
            .filter(|value| distinct.is_some() || value.count * 50 > count)
            .collect();
        common.sort_by_key(|value| std::cmp::Reverse(value.count));
        common.truncate(COMMON);
        FieldStats {
            name,
            on_exit,
            count,
            sampled,
            empty,
            none,
            zero,
            distinct,
            common,
        }
    }
}

/// The Misra–Gries summary: any value that makes up more than one in `SLOTS` is in it at the end.
#[derive(Default)]
struct Frequent {
    hashes: Vec<u64>,
    slots: Vec<Slot>,
    overflowed: bool,
}

struct Slot {
    weight: u64,
    seen: u64,
    shown: Option<String>,
}

impl Frequent {
    #[inline]
    fn add(&mut self, raw: &str, shown: impl FnOnce() -> String) {
        let hash = FxBuildHasher.hash_one(raw.as_bytes());
        if let Some(index) = self.hashes.iter().position(|known| *known == hash) {
            let slot = &mut self.slots[index];
            (slot.weight, slot.seen) = (slot.weight + 1, slot.seen + 1);
            // Most of a great many values pass through unrepeated, and are not worth putting into
            // words.
            if slot.shown.is_none() && slot.seen > 3 {
                slot.shown = Some(shown());
            }
        } else if self.slots.len() < SLOTS {
            self.hashes.push(hash);
            self.slots.push(Slot {
                weight: 1,
                seen: 1,
                shown: (!self.overflowed).then(shown),
            });
        } else {
            self.overflowed = true;
            self.slots.iter_mut().for_each(|slot| slot.weight -= 1);
            let mut weights = self.slots.iter().map(|slot| slot.weight);
            self.hashes.retain(|_| weights.next() != Some(0));
            self.slots.retain(|slot| slot.weight > 0);
        }
    }
}
