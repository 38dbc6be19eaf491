//! For each field: how often it is empty, `None` or zero, and its common values.

mod frequent;

use serde::Serialize;

use self::frequent::{CommonValue, Frequent};
use crate::text::clip;
use crate::trace::condition::each_leaf;
use crate::trace::record::{Json, PANIC, Payload, RESULT};
use crate::trace::value;

/// How many characters of a common value are kept.
const VALUE_WIDTH: usize = 48;
const FIELDS_OF_A_PROBE: usize = 100;
const FIELDS_IN_ALL: usize = 6_000;
const NESTED_FIELDS_IN_ALL: usize = 3_000;
/// Parsing `Debug` text is too slow for every record. Only this many values of a field are parsed,
const PARSED_VALUES: u64 = 1_000;
/// and only this many bytes of all the fields.
const PARSED_BYTES: usize = 1 << 20;

#[derive(Serialize)]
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
    pub common: Vec<CommonValue>,
}

impl FieldStats {
    /// `request` of `request.trace_id`.
    pub fn root(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    /// Whether it is a watched value as it was after a call.
    pub fn is_watched(&self) -> bool {
        self.on_exit && !matches!(self.root(), RESULT | PANIC)
    }

    pub fn has_blanks(&self) -> bool {
        self.empty + self.none + self.zero > 0
    }
}

/// What all the fields of a run have used between them.
#[derive(Default)]
pub struct Budget {
    fields: usize,
    nested_fields: usize,
    parsed_bytes: usize,
    is_exceeded: bool,
}

impl Budget {
    pub fn limit_reached(&self) -> Option<String> {
        self.is_exceeded.then(|| {
            format!(
                "only {FIELDS_OF_A_PROBE} fields a probe, and {FIELDS_IN_ALL} in all, were counted"
            )
        })
    }
}

/// The fields of one probe.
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
    /// The fields inside its values.
    nested: Vec<Field>,
    /// How many values came before we stopped looking inside them.
    looked_into: u64,
}

#[derive(Clone, Copy)]
enum Blank {
    Empty,
    None,
    Zero,
}

impl Fields {
    #[inline]
    pub fn see(&mut self, payload: Payload<'_>, budget: &mut Budget) {
        for (position, (name, json)) in payload.fields().enumerate() {
            // A probe nearly always writes the same fields in the same order.
            let field = match self.0.get_mut(position) {
                Some(field) if field.name == name => Some(field),
                _ => self.find_or_add(&name, budget),
            };
            if let Some(field) = field {
                field.see(json, budget);
            }
        }
    }

    fn find_or_add(&mut self, name: &str, budget: &mut Budget) -> Option<&mut Field> {
        if let Some(known) = self.0.iter().position(|field| field.name == name) {
            return self.0.get_mut(known);
        }
        if self.0.len() == FIELDS_OF_A_PROBE || budget.fields == FIELDS_IN_ALL {
            budget.is_exceeded = true;
            return None;
        }
        budget.fields += 1;
        self.0.push(Field::named(name));
        self.0.last_mut()
    }

    /// Each field, followed by those inside it.
    pub fn finish(self) -> Vec<FieldStats> {
        let mut all = Vec::new();
        for mut field in self.0 {
            let nested = std::mem::take(&mut field.nested);
            let looked_into = field.looked_into;
            let sampled = looked_into < field.count;
            all.push(field.finish());
            for mut inner in nested {
                // Some values lack the path, as `None` lacks `user.name`, and they count too.
                inner.count = looked_into;
                all.push(FieldStats {
                    sampled,
                    ..inner.finish()
                });
            }
        }
        all
    }
}

impl Field {
    fn named(name: &str) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    #[inline]
    fn see(&mut self, json: Json<'_>, budget: &mut Budget) {
        let raw = json.raw();
        self.count += 1;
        self.count_blank(Blank::of_json(json));
        self.values.add(raw, || value::shown(json, VALUE_WIDTH));
        if self.count > PARSED_VALUES || budget.parsed_bytes > PARSED_BYTES {
            return;
        }
        self.looked_into += 1;
        let may_have_fields = raw.contains('{') && !json.is_collection();
        if may_have_fields {
            budget.parsed_bytes += raw.len();
            self.see_inside(json, budget);
        }
    }

    /// Counts the named fields of a struct. Those of a collection's items would have a path each.
    fn see_inside(&mut self, json: Json<'_>, budget: &mut Budget) {
        each_leaf(&self.name, json, |path, leaf| {
            let steps = &path[self.name.len()..];
            if steps.is_empty() || steps.contains('[') {
                return;
            }
            let has_room = self.nested.len() < FIELDS_OF_A_PROBE
                && budget.nested_fields < NESTED_FIELDS_IN_ALL;
            let index = match self.nested.iter().position(|field| field.name == path) {
                Some(known) => known,
                None if has_room => {
                    budget.nested_fields += 1;
                    self.nested.push(Field::named(path));
                    self.nested.len() - 1
                }
                None => return,
            };
            let field = &mut self.nested[index];
            field.count_blank(Blank::of_leaf(leaf));
            field.values.add(leaf, || clip(leaf, VALUE_WIDTH).into());
        });
    }

    #[inline]
    fn count_blank(&mut self, blank: Option<Blank>) {
        match blank {
            Some(Blank::Empty) => self.empty += 1,
            Some(Blank::None) => self.none += 1,
            Some(Blank::Zero) => self.zero += 1,
            None => {}
        }
    }

    fn finish(self) -> FieldStats {
        FieldStats {
            name: self.name,
            on_exit: false,
            count: self.count,
            sampled: false,
            empty: self.empty,
            none: self.none,
            zero: self.zero,
            distinct: self.values.distinct(),
            common: self.values.most_common(self.count),
        }
    }
}

impl Blank {
    /// Goes by the JSON text, in which `Debug` text is a string, so that nothing is unescaped.
    #[inline]
    fn of_json(json: Json<'_>) -> Option<Self> {
        match json.raw() {
            r#""""# | r#""\"\"""# | r#""b\"\"""# | r#""Some(\"\")""# => Some(Self::Empty),
            "[]" | "{}" | r#""[]""# | r#""{}""# => Some(Self::Empty),
            "null" | r#""None""# => Some(Self::None),
            "0" | "0.0" | "-0.0" | r#""0ns""# | r#""Some(0)""# => Some(Self::Zero),
            _ => json.is_empty_collection().then_some(Self::Empty),
        }
    }

    fn of_leaf(leaf: &str) -> Option<Self> {
        match leaf {
            "" | r#""""# | r#"b"""# | "[]" | "{}" => Some(Self::Empty),
            "None" | "null" => Some(Self::None),
            "0" | "0.0" | "-0.0" | "0ns" => Some(Self::Zero),
            _ => None,
        }
    }
}
