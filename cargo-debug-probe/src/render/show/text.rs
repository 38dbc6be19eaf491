//! Calls, results and changes of state, in the few words that one line has room for.

use rustc_hash::FxHashMap;

use crate::text::clip;
use crate::text::time::duration;
use crate::trace::condition::each_leaf;
use crate::trace::record::{Branch, Decision, Exit, Json, Outcome, Payload, Record, Step, Wait};
use crate::trace::tree::Node;
use crate::trace::value::shown;

/// Values with at most this many bytes together are printed whole, unless just one field changed.
const SMALL_VALUES: usize = 48;
/// A change of several fields is printed whole if it has fewer bytes than this.
const SHORT_LINE: usize = 80;
/// A panic's message gets the room of this many values.
const PANIC_WIDTHS: usize = 3;

/// What a record says, after its name: `(key: a, n: 2)` for a call, ` key=a n=2` for an event, or
/// the arm taken.
pub fn details(record: &Record<'_>, width: usize) -> String {
    let fields = record.fields().map(|(key, json)| (key, shown(json, width)));
    match record.payload {
        Payload::Enter(_) => {
            let arguments: Vec<_> = fields.map(|(key, text)| format!("{key}: {text}")).collect();
            format!("({})", arguments.join(", "))
        }
        // The log lacks the start of this call.
        Payload::Exit(_) => "(…)".into(),
        Payload::Branch(taken) => format!(" {}", branch(taken, width)),
        Payload::Wait(step) => format!(" {}", wait(step, width)),
        Payload::Event(_) | Payload::Local(_) => {
            fields.map(|(key, text)| format!(" {key}={text}")).collect()
        }
    }
}

/// Such as `holds self.jobs.lock()`.
pub fn wait(wait: Wait<'_>, width: usize) -> String {
    if let Some(visit) = wait.visit() {
        return format!("delayed for {}", duration(u64::from(visit.micros) * 1000));
    }
    let step = match wait.step() {
        Some(Step::Begin) => "waits in",
        Some(Step::End) | None => "is past",
        Some(Step::Fail) => "gives up on",
        Some(Step::Take | Step::HandOn) => "holds",
        Some(Step::Release) => "releases",
        Some(Step::Run) => "runs, after",
    };
    format!("{step} {}", clip(&wait.what(), width))
}

/// Such as `if n > 3 → else`.
pub fn branch(branch: Branch<'_>, width: usize) -> String {
    let condition = branch.condition();
    let condition = clip(&condition, width);
    let test = match branch.decision() {
        Decision::Try => format!("{}?", condition.trim_end_matches('?')),
        Decision::LetElse => format!("let {condition}"),
        Decision::Keyword(keyword) => format!("{} {condition}", clip(&keyword, width)),
    };
    format!("{} → {}", test.trim_end(), clip(&branch.arm(), width))
}

/// How a call ended: `Ok(3)`, `panicked: oops`. Empty for one that returned nothing.
pub fn result(exit: Exit<'_>, width: usize) -> String {
    answer(exit.outcome, exit.result().or(exit.panic_message()), width)
}

/// The same, from its outcome and its result or its panic's message.
pub fn answer(outcome: Option<Outcome>, answer: Option<Json<'_>>, width: usize) -> String {
    let value = answer.map(|value| shown(value, width));
    let wrapped_in = |variant: &str| match &value {
        Some(value) => format!("{variant}({value})"),
        None => variant.into(),
    };
    match outcome {
        Some(Outcome::Ok) => wrapped_in("Ok"),
        Some(Outcome::Err) => wrapped_in("Err"),
        Some(Outcome::Panic) => match answer {
            Some(message) => {
                let width = width.saturating_mul(PANIC_WIDTHS);
                format!("panicked: {}", clip(&message.text(), width))
            }
            None => "panicked".into(),
        },
        Some(Outcome::Cancelled) => "cancelled".into(),
        Some(Outcome::Return) | None => value.unwrap_or_default(),
    }
}

/// What a call changed in its watched values, such as `self.count: 1 → 2`.
pub fn changes(call: Node<'_>, width: usize) -> Vec<String> {
    let Some(exit) = call.ending() else {
        return Vec::new();
    };
    let enter = call.record().payload.as_enter();
    let mut changes = Vec::new();
    for (name, after) in exit.watched() {
        match enter.and_then(|enter| enter.arguments.field(&name)) {
            Some(before) if before == after => {}
            Some(before) => changes.extend(change(&name, before, after, width)),
            None => changes.push(format!("{name}: ? → {}", shown(after, width))),
        }
    }
    changes
}

/// One line for the whole value where that is easy to read, and otherwise one for each field.
fn change(name: &str, before: Json<'_>, after: Json<'_>, width: usize) -> Vec<String> {
    let whole = format!("{name}: {} → {}", shown(before, width), shown(after, width));
    let by_field = changed_leaves(&leaves(name, before), &leaves(name, after), width);
    let whole_fits = whole.len() < SHORT_LINE && !whole.contains('…');
    let is_small = before.raw().len() + after.raw().len() <= SMALL_VALUES;
    let is_one_field = matches!(&by_field[..], [only] if only.starts_with(&format!("{name}.")));
    if by_field.is_empty() || (is_small && !is_one_field) || (by_field.len() > 1 && whole_fits) {
        vec![whole]
    } else {
        by_field
    }
}

struct Leaf {
    path: String,
    text: String,
}

impl Leaf {
    /// The filling or emptying of a collection shows in its items, and needs no line of its own.
    fn is_empty_collection(&self) -> bool {
        matches!(self.text.as_str(), "[]" | "{}")
    }
}

fn leaves(name: &str, json: Json<'_>) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    each_leaf(name, json, |path, text| {
        leaves.push(Leaf {
            path: path.into(),
            text: text.into(),
        });
    });
    leaves
}

fn by_path(leaves: &[Leaf]) -> FxHashMap<&str, &str> {
    let pairs = leaves.iter().map(|leaf| (&*leaf.path, &*leaf.text));
    pairs.collect()
}

fn changed_leaves(before: &[Leaf], after: &[Leaf], width: usize) -> Vec<String> {
    const ABSENT: &str = "(absent)";
    let old = by_path(before);
    let new = by_path(after);
    let line = |leaf: &Leaf, from: &str, to: &str| {
        format!("{}: {} → {}", leaf.path, clip(from, width), clip(to, width))
    };
    let mut lines = Vec::new();
    for leaf in after {
        match old.get(&*leaf.path) {
            Some(&was) if was != leaf.text => lines.push(line(leaf, was, &leaf.text)),
            None if !leaf.is_empty_collection() => lines.push(line(leaf, ABSENT, &leaf.text)),
            Some(_) | None => {}
        }
    }
    for leaf in before {
        if !new.contains_key(&*leaf.path) && !leaf.is_empty_collection() {
            lines.push(line(leaf, &leaf.text, ABSENT));
        }
    }
    lines
}
