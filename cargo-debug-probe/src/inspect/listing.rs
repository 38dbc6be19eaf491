//! A call's source, with what happened on each line.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use serde::Serialize;

use super::call::{Recorded, Role, Step, What, Window};
use super::closures::{self, Merged};
use super::course::Course;
use super::index::LineNumber;
use super::{Ending, Inspector, Target, value};
use crate::trace::address::Address;
use crate::trace::record::{How, Json};

pub struct Listing {
    pub call: Address,
    /// How many calls its function has.
    pub calls: u32,
    pub path: String,
    pub line: usize,
    pub test: Option<String>,
    pub caller: Option<Address>,
    pub spawned_by: Option<Address>,
    pub callees: Vec<Address>,
    pub ending: Option<Ending>,
    /// In the order of time.
    pub values: Vec<ValueAt>,
    pub rows: Vec<Row>,
    /// What belongs to no line of the source.
    pub elsewhere: Vec<Note>,
    /// How many records in the middle of the call were not read.
    pub unread: usize,
    pub has_locals: bool,
    pub source: Source,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// As the run had it.
    Kept,
    /// As it is now.
    Current,
    Missing,
}

#[derive(Serialize)]
pub struct ValueAt {
    pub line: usize,
    pub name: String,
    pub value: serde_json::Value,
}

pub struct Row {
    pub number: usize,
    pub text: String,
    pub may_have_run: bool,
    pub notes: Vec<Note>,
    /// The place of its newest note in the order of time.
    pub last_seen: usize,
}

/// One thing on a line, each time that the line ran.
pub enum Note {
    /// The turns of a loop: how many ran, and how many of them were read.
    Turns {
        ran: u64,
        logged: u64,
    },
    Values {
        name: String,
        values: Vec<Shown>,
        /// The line of the log that has the last of them.
        logged: LineNumber,
    },
    Arms(Vec<String>),
    Calls(Vec<(Address, Option<Ending>)>),
    Ended(Ending),
}

#[derive(PartialEq)]
pub enum Shown {
    /// The text of some JSON.
    Whole(String),
    /// The `Debug` text of one field.
    Field(String),
}

impl Listing {
    /// Unless `is_whole`, only the two ends of a long call are read.
    pub fn of(inspector: &Inspector, target: &Target, is_whole: bool) -> Result<Self> {
        let (number, calls) = target.find(&inspector.index)?;
        let window = if is_whole { Window::All } else { Window::Ends };
        let course = inspector.course(number, window)?;
        let Merged { steps, is_complete } =
            closures::merge(&inspector.index, number, &course.call)?;
        let mut gathered = Notes::default();
        for (order, step) in steps.iter().enumerate() {
            gathered.add(order, step, &course);
        }
        let mut not_run = course.lines_not_run(&steps);
        not_run.retain(|&line| is_complete || !course.body.is_inner(line));
        let lines: Vec<_> = course.text.lines().collect();
        let numbers = match course.body.lines.clone() {
            Some(numbers) => numbers.collect(),
            None => Vec::from_iter(gathered.notes.keys().copied().filter(|&line| line > 0)),
        };
        let row = |number: usize| {
            let (last_seen, notes) = gathered.notes.remove(&number).unwrap_or_default();
            Row {
                number,
                text: lines.get(number - 1).copied().unwrap_or_default().into(),
                may_have_run: !not_run.contains(&number),
                notes,
                last_seen,
            }
        };
        let rows = numbers.into_iter().map(row).collect();

        let call = &course.call;
        let caller = call.caller.map(|it| inspector.index.call(it)).transpose()?;
        let spawner = call
            .spawner
            .map(|it| inspector.index.call(it))
            .transpose()?;
        let callees = call.steps.iter().filter_map(Step::callee);
        Ok(Self {
            call: call.address.clone(),
            calls,
            path: call.path.clone(),
            line: call.line,
            test: call.test.clone(),
            caller: caller.map(|caller| caller.address),
            spawned_by: spawner.map(|spawner| spawner.address),
            callees: callees.map(|callee| callee.address.clone()).collect(),
            ending: call.ending.clone(),
            values: gathered.values,
            rows,
            elsewhere: gathered.notes.into_values().flat_map(|it| it.1).collect(),
            unread: call.unread,
            has_locals: course.has_locals(),
            source: match inspector.sources().is_kept(&call.path) {
                _ if course.text.is_empty() => Source::Missing,
                true => Source::Kept,
                false => Source::Current,
            },
        })
    }
}

#[derive(Default)]
struct Notes {
    /// By line, with the place of the newest in the order of time.
    notes: BTreeMap<usize, (usize, Vec<Note>)>,
    values: Vec<ValueAt>,
    /// The JSON that each name had last.
    latest: HashMap<String, String>,
    /// The number of the newest turn of the loop on each line.
    turns: HashMap<usize, u64>,
}

impl Notes {
    fn add(&mut self, order: usize, step: &Step, course: &Course) {
        let notes = match &step.what {
            What::Branch(taken) => vec![Note::Arms(vec![taken.arm.clone()])],
            What::Callee(it) => vec![Note::Calls(vec![(it.address.clone(), it.ending.clone())])],
            What::Value(recorded) => self.notes_on(recorded, step, course),
        };
        for note in notes {
            let (last_seen, earlier) = self.notes.entry(step.line).or_default();
            *last_seen = order;
            let mut left = Some(note);
            for earlier in earlier.iter_mut() {
                left = left.and_then(|note| earlier.absorb(note));
            }
            earlier.extend(left);
        }
    }

    fn notes_on(&mut self, recorded: &Recorded, step: &Step, course: &Course) -> Vec<Note> {
        let Step { line, logged, .. } = *step;
        let Recorded { role, name, .. } = recorded;
        let json = recorded.json();
        if *role == Role::Local(How::Turn) {
            let turn = json.as_u64().unwrap_or(1);
            let previous = self.turns.insert(line, turn).filter(|&it| it < turn);
            let ran = turn - previous.unwrap_or(0);
            return vec![Note::Turns { ran, logged: 1 }];
        }
        let before = self.latest.insert(name.clone(), json.raw().to_owned());
        let is_a_second_look = matches!(role, Role::Local(How::Change) | Role::State);
        let before = before.filter(|_| is_a_second_look);
        if before.as_deref() == Some(json.raw()) {
            return Vec::new();
        }
        self.values.push(ValueAt {
            line,
            name: name.clone(),
            value: json.to_value(),
        });
        if *role == Role::Result {
            return course
                .call
                .ending
                .iter()
                .cloned()
                .map(Note::Ended)
                .collect();
        }
        let note = |name, shown| Note::Values {
            name,
            values: vec![shown],
            logged,
        };
        match before.and_then(|it| value::changed_fields(name, Json::from_raw(&it), json)) {
            Some(fields) => (fields.into_iter())
                .map(|(path, text)| note(path, Shown::Field(text)))
                .collect(),
            None => vec![note(name.clone(), Shown::Whole(json.raw().into()))],
        }
    }
}

impl Note {
    /// Takes in a later note on the same thing, and gives back any other.
    fn absorb(&mut self, later: Self) -> Option<Self> {
        match (self, later) {
            (Self::Turns { ran, logged }, Self::Turns { ran: more, .. }) => {
                *ran += more;
                *logged += 1;
            }
            (
                Self::Values {
                    name,
                    values,
                    logged,
                },
                Self::Values {
                    name: other,
                    values: more,
                    logged: later,
                },
            ) if *name == other => {
                values.extend(more);
                *logged = later;
            }
            (Self::Arms(arms), Self::Arms(more)) => arms.extend(more),
            (Self::Calls(calls), Self::Calls(more))
                if calls[0].0.function == more[0].0.function =>
            {
                calls.extend(more);
            }
            (_, later) => return Some(later),
        }
        None
    }
}
