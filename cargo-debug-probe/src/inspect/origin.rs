//! Where a value came from: a walk backwards, which follows the source and reads the records.

mod changes;
mod lookup;

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;

use anyhow::Result;
use debug_probe::__cli::marker::REDACTED;
use serde::Serialize;

use super::call::{Role, Step, Window};
use super::course::Course;
use super::index::LineNumber;
use super::{Inspector, Target, value};
use crate::exit::problem;
use crate::source::body::{CallSite, Flow, REST};
use crate::text::inert;
use crate::text::limit::Limit;
use crate::text::name::{last_segment, nearest};
use crate::trace::address::{Address, definer};
use crate::trace::record::{How, Outcome};

/// Methods that take out what other code has put in.
#[rustfmt::skip]
const FETCHING: &[&str] = &[
    "blocking_recv", "get", "iter", "join", "load", "lock", "next", "pop", "pop_back", "pop_front",
    "read", "recv", "recv_timeout", "remove", "take", "try_iter", "try_recv",
];
const NAMES_LISTED: usize = 12;
/// Of the calls that code with no probe has made in a row, the newest this many are followed.
const UNNAMED_FOLLOWED: usize = 6;

/// A value on the way, or a decision that chose one.
#[derive(Serialize)]
pub struct Hop {
    pub function: String,
    pub call: Address,
    pub at: String,
    pub line: usize,
    pub name: String,
    pub value: serde_json::Value,
    pub how: Link,
    /// The hop that this one explains, as an index.
    pub explains: Option<usize>,
    /// Why the trail goes no further from here, and what would extend it.
    pub ends: Vec<String>,
    /// Why it may not be the value that the hop before it used.
    pub doubt: Option<String>,
    #[serde(skip)]
    pub source: String,
    /// How many calculations and decisions lie between it and the start. Copies do not count.
    #[serde(skip)]
    pub distance: usize,
    /// The names of the functions with no probe whose result it is.
    #[serde(skip)]
    pub unprobed: Vec<String>,
}

/// How a hop got its value.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    Argument,
    Binding,
    Assignment,
    /// A call changed it.
    Change,
    Result,
    Decision,
    /// An expression was recorded where it was used.
    Use,
    /// Nothing ties it to the hop that it explains, but that their values are equal.
    EqualValue,
}

pub struct Origin {
    /// Nearest first. The first is the value that was asked about.
    pub hops: Vec<Hop>,
    /// The limit ended the walk.
    pub is_cut: bool,
}

/// A place in a call from which to look back.
#[derive(Clone)]
struct Spot {
    course: Rc<Course>,
    /// How many of its steps have happened.
    before: usize,
    /// The hop that is to be explained.
    hop: Option<usize>,
    /// As [`Hop::distance`].
    distance: usize,
}

impl Spot {
    /// The end of what has been read of a call, on the way from another spot.
    fn end_of(course: Rc<Course>, from: Option<&Self>) -> Self {
        Self {
            before: course.call.steps.len(),
            course,
            hop: from.and_then(|from| from.hop),
            distance: from.map_or(0, |from| from.distance),
        }
    }

    fn further(&self) -> Self {
        Self {
            distance: self.distance + 1,
            ..self.clone()
        }
    }
}

/// What is still to be followed.
enum Lead {
    /// An expression, of whose value these fields are wanted.
    Value(Spot, Flow, Vec<String>),
    /// The decision on a line.
    Decision(Spot, usize),
}

impl Lead {
    fn distance(&self) -> usize {
        let (Self::Value(spot, ..) | Self::Decision(spot, _)) = self;
        spot.distance
    }
}

/// How much a walk follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Breadth {
    /// What the source and the records show to have made a value.
    Shown,
    /// Also what may have had a part in it: each argument of a call, and each earlier change.
    Possible,
}

struct Walk<'a> {
    inspector: &'a Inspector,
    breadth: Breadth,
    hops: Vec<Hop>,
    leads: VecDeque<Lead>,
    /// The call, line and name of each hop. A loop's line is shown for its last turn alone.
    seen: HashSet<(String, usize, String)>,
}

impl Origin {
    /// Of the last value that `name` has in a call.
    pub fn of(
        inspector: &Inspector,
        target: &Target,
        name: &str,
        breadth: Breadth,
        limit: Limit,
    ) -> Result<Self> {
        let (number, _) = target.find(&inspector.index)?;
        let end = Spot::end_of(inspector.course(number, Window::Ends)?, None);
        let mut walk = Walk::new(inspector, breadth);
        walk.start(end.clone(), name)?;
        let origin = walk.finish(limit)?;
        if origin
            .hops
            .first()
            .is_none_or(|first| lacks_field(first, name))
        {
            return Err(unknown_name(&end.course, name));
        }
        Ok(origin)
    }

    /// Of the value that one line of the log gives to `name`. It may have no hop.
    pub(super) fn of_record(
        inspector: &Inspector,
        logged: LineNumber,
        name: &str,
        limit: Limit,
    ) -> Result<Self> {
        let mut walk = Walk::new(inspector, Breadth::Shown);
        if let Some(call) = inspector.index.line(logged)?.call {
            let mut spot = Spot::end_of(inspector.course(call, Window::Ends)?, None);
            let steps = &spot.course.call.steps;
            spot.before = steps.partition_point(|step| step.logged <= logged);
            walk.start(spot, name)?;
        }
        walk.finish(limit)
    }

    /// Of the way that a call ended: what its panic or its last line used, or else its result.
    pub fn of_ending(inspector: &Inspector, target: &Target, limit: Limit) -> Result<Self> {
        let (number, _) = target.find(&inspector.index)?;
        let end = Spot::end_of(inspector.course(number, Window::Ends)?, None);
        let mut walk = Walk::new(inspector, Breadth::Possible);
        let outcome = end.course.call.ending.as_ref().map(|it| it.outcome);
        match outcome {
            Some(Outcome::Return | Outcome::Ok | Outcome::Err) => walk.result(&end, &[]),
            Some(Outcome::Panic | Outcome::Cancelled) | None => walk.start_at_break(end),
        }
        walk.finish(limit)
    }
}

impl<'a> Walk<'a> {
    fn new(inspector: &'a Inspector, breadth: Breadth) -> Self {
        Self {
            inspector,
            breadth,
            hops: Vec::new(),
            leads: VecDeque::new(),
            seen: HashSet::new(),
        }
    }

    fn finish(mut self, limit: Limit) -> Result<Origin> {
        while self.hops.len() < limit.most()
            && let Some(lead) = self.next_lead()
        {
            match lead {
                Lead::Value(spot, flow, fields) => self.follow(spot, flow, fields)?,
                Lead::Decision(spot, line) => self.decision(&spot.further(), line),
            }
        }
        Ok(Origin {
            is_cut: !self.leads.is_empty(),
            hops: self.hops,
        })
    }

    /// A broad walk may be cut short, so it takes the nearest first.
    fn next_lead(&mut self) -> Option<Lead> {
        let leads = self.leads.iter().enumerate();
        let next = match self.breadth {
            Breadth::Shown => 0,
            Breadth::Possible => leads.min_by_key(|(_, lead)| lead.distance())?.0,
        };
        self.leads.remove(next)
    }

    /// For a call that broke off. The first hop is the line at which it did.
    fn start_at_break(&mut self, mut end: Spot) {
        let course = end.course.clone();
        let is_inside = |step: &Step| !step.has_role(Role::Result) && !step.has_role(Role::State);
        end.before = course
            .call
            .steps
            .iter()
            .rposition(is_inside)
            .map_or(0, |last| last + 1);
        let steps = &course.call.steps[..end.before];
        let last_line = steps.iter().map(|step| step.line).rfind(|&line| line > 0);
        let line = course
            .panic_line()
            .or(last_line)
            .unwrap_or(course.call.line);
        end.hop = self.add(
            &end,
            line,
            String::new(),
            serde_json::Value::Null,
            Link::Use,
        );
        match course.body.used_on(line) {
            // Each of an assertion's arguments is as near to the failure as can be.
            Some(Flow::Computed(parts)) => {
                let parts = parts.iter().filter(|it| !matches!(it, Flow::Constant));
                parts.for_each(|part| self.lead(&end, part.clone(), Vec::new()));
            }
            Some(flow) => self.lead(&end, flow.clone(), Vec::new()),
            None => {}
        }
        self.decision_around(&end, line);
    }

    fn start(&mut self, end: Spot, name: &str) -> Result<()> {
        let course = end.course.clone();
        let steps = &course.call.steps[..end.before];
        let path: Vec<_> = name.split('.').map(String::from).collect();
        let is_result = |step: &Step| step.has_role(Role::Result);
        if steps
            .iter()
            .any(|it| is_result(it) && it.value().is_some_and(|it| it.name == path[0]))
        {
            self.result(&end, &path[1..]);
            return Ok(());
        }
        let is_named = |step: &Step| {
            step.value()
                .is_some_and(|it| it.name == name || it.name == path[0])
        };
        let Some(last) = steps.iter().rposition(is_named) else {
            return Ok(());
        };
        let line = steps[last].line;
        let is_defined = steps.iter().filter(|it| is_named(it)).any(|step| {
            let uses = [
                Role::Event,
                Role::Local(How::Operand),
                Role::Local(How::Tested),
            ];
            !uses.into_iter().any(|role| step.has_role(role))
        });
        if is_defined {
            return self.variable(end, &path, line);
        }
        let spot = self.add_step(&end, last, &[], Link::Use);
        if let Some(flow) = Flow::parse(name, line) {
            self.lead(&spot, flow, Vec::new());
        }
        Ok(())
    }

    fn follow(&mut self, spot: Spot, flow: Flow, mut fields: Vec<String>) -> Result<()> {
        match flow {
            Flow::Constant => self.end(&spot, "it is written in the source".into()),
            Flow::Variable { name, line } => {
                fields.insert(0, name);
                self.variable(spot, &fields, line)?;
            }
            Flow::Field(whole, field) => {
                fields.insert(0, field);
                self.follow(spot, *whole, fields)?;
            }
            Flow::Built(mut parts) => {
                if let Some(at) = parts.iter().position(|it| Some(&it.0) == fields.first()) {
                    fields.remove(0);
                    return self.follow(spot, parts.swap_remove(at).1, fields);
                }
                if let Some((_, base)) = parts.pop_if(|it| it.0 == REST && !fields.is_empty()) {
                    return self.follow(spot, base, fields);
                }
                self.lead_to_all(&spot, parts.into_iter().map(|(_, flow)| flow));
            }
            Flow::Computed(operands) => {
                self.unnamed_callees(&spot.further(), UNNAMED_FOLLOWED)?;
                self.lead_to_all(&spot, operands);
            }
            Flow::Choice { line, mut arms } => {
                let taken = spot.course.decided(line, spot.before);
                let arm = taken.map(|(_, taken)| taken.index as usize);
                if let Some(arm) = arm.filter(|&arm| arm < arms.len()) {
                    self.follow(spot.clone(), arms.swap_remove(arm).flow, fields)?;
                    self.leads.push_back(Lead::Decision(spot, line));
                } else {
                    self.end(&spot, format!("`--branches` would record line {line}"));
                }
            }
            Flow::Call(site) => self.call(&spot, site, &fields)?,
        }
        Ok(())
    }

    fn call(&mut self, spot: &Spot, site: CallSite, fields: &[String]) -> Result<()> {
        let course = &spot.course;
        let steps = course.call.steps[..spot.before].iter().rev();
        let callees = steps.filter_map(Step::callee);
        let callees = callees.filter_map(|it| Some((it.number, &course.body.calls[it.site?])));
        let mut on_line = callees.filter(|(_, it)| it.line == site.line && it.name == site.name);
        let exact = on_line.clone().find(|(_, it)| it.column == site.column);
        // A variable that is called holds a closure, whose earlier calls were for other lines.
        let is_a_closure = course
            .body
            .definitions
            .iter()
            .any(|it| it.name == site.name);
        let unnamed = if is_a_closure { 1 } else { UNNAMED_FOLLOWED };
        if let Some((callee, _)) = exact.or_else(|| on_line.next()) {
            let inside = self.inside(callee, spot)?;
            self.result(&inside, fields);
            if self.breadth == Breadth::Possible {
                self.lead_to_all(spot, site.arguments);
            }
        } else if self.unnamed_callees(spot, unnamed)? {
            self.lead_to_all(spot, site.arguments);
        } else if !(FETCHING.contains(&&*site.name) && self.equal_value(spot)?) {
            let name = &site.name;
            let why = format!("`{name}` has no probe; outside `std`, `--probe` can give it one");
            self.end(spot, why);
            if let Some(hop) = spot.hop.map(|hop| &mut self.hops[hop])
                && hop.distance == spot.distance
                && !site.name.split('_').any(|word| FETCHING.contains(&word))
            {
                hop.unprobed.push(site.name);
            }
            self.lead_to_all(spot, site.arguments);
        }
        Ok(())
    }

    /// Follows the results of the last `most` calls just before a spot that the source does not name,
    /// as `parse` calls `from_str` and `+` calls `add`. Tells whether there are any.
    fn unnamed_callees(&mut self, spot: &Spot, most: usize) -> Result<bool> {
        let steps = spot.course.call.steps[..spot.before].iter().rev();
        let steps = steps.skip_while(|step| step.has_role(Role::State));
        let unnamed = steps.map_while(|step| step.callee().filter(|it| it.site.is_none()));
        let mut has_any = false;
        for callee in unnamed
            .filter(|it| last_segment(&it.address.function) != "drop")
            .take(most)
        {
            has_any = true;
            if self
                .seen
                .insert((callee.address.to_string(), 0, String::new()))
            {
                let inside = self.inside(callee.number, spot)?;
                self.result(&inside, &[]);
            }
        }
        Ok(has_any)
    }

    /// `spot` is the end of a call.
    fn result(&mut self, spot: &Spot, fields: &[String]) {
        let course = &spot.course;
        let is_result = |step: &Step| step.has_role(Role::Result);
        let Some(step) = course.call.steps.iter().rposition(is_result) else {
            return self.unrecorded_result(spot);
        };
        let inside = self.add_step(spot, step, fields, Link::Result);
        match course.result() {
            Some(result) => {
                self.lead(&inside, result.flow, fields.to_vec());
                self.decision_around(&inside, result.line);
            }
            None => {
                self.end_for_lack_of(&inside, "`--branches` would record which `return` it was")
            }
        }
    }

    /// A call with no result in the log gives an iterator or a closure, or else works by its
    /// effects, as `fmt` does.
    fn unrecorded_result(&mut self, spot: &Spot) {
        let Course { call, body, .. } = &*spot.course;
        if self.breadth == Breadth::Shown {
            return self.end(
                spot,
                format!("the log has no result of `{}`", call.address.short()),
            );
        }
        if self.has_seen(spot, call.line, "") {
            return;
        }
        let hop = self.add(
            spot,
            call.line,
            String::new(),
            serde_json::Value::Null,
            Link::Result,
        );
        let inside = Spot {
            hop,
            ..spot.clone()
        };
        let not_run = spot.course.lines_not_run(&call.steps);
        for (_, flow) in body
            .uses
            .iter()
            .filter(|(lines, _)| !not_run.contains(lines.start()))
        {
            self.lead(&inside, flow.clone(), Vec::new());
        }
    }

    fn decision_around(&mut self, spot: &Spot, line: usize) {
        if let Some(arm) = spot.course.body.arm_around(line) {
            self.leads
                .push_back(Lead::Decision(spot.clone(), arm.decision));
        }
    }

    fn decision(&mut self, spot: &Spot, line: usize) {
        let Some((before, taken)) = spot.course.decided(line, spot.before) else {
            return;
        };
        if self.has_seen(spot, line, &taken.decision) {
            return;
        }
        let arm = taken.arm.clone().into();
        let hop = self.add(spot, line, taken.decision.clone(), arm, Link::Decision);
        let mut arms = spot.course.body.arms.iter();
        if let Some(arm) = arms.find(|arm| arm.decision == line) {
            let before = Spot {
                before,
                hop,
                ..spot.clone()
            };
            self.lead(&before, arm.test.clone(), Vec::new());
        }
    }

    /// The end of a callee.
    fn inside(&self, callee: u32, outside: &Spot) -> Result<Spot> {
        let course = self.inspector.course(callee, Window::Ends)?;
        Ok(Spot::end_of(course, Some(outside)))
    }

    /// Makes a hop of a recorded value, or of these fields in it. Gives the spot just before it.
    fn add_step(&mut self, spot: &Spot, step: usize, fields: &[String], how: Link) -> Spot {
        let found = &spot.course.call.steps[step];
        let mut hop = spot.hop;
        if let Some(recorded) = found.value() {
            let (name, value) = match value::part(recorded.json(), fields) {
                Some(part) => (
                    [std::slice::from_ref(&recorded.name), fields]
                        .concat()
                        .join("."),
                    part,
                ),
                None => (recorded.name.clone(), recorded.json().to_value()),
            };
            hop = self.add(spot, found.line, name, value, how);
        }
        Spot {
            before: step,
            hop,
            ..spot.clone()
        }
    }

    fn add(
        &mut self,
        spot: &Spot,
        line: usize,
        name: String,
        value: serde_json::Value,
        how: Link,
    ) -> Option<usize> {
        let Course { call, text, .. } = &*spot.course;
        self.seen
            .insert((call.address.to_string(), line, name.clone()));
        let source = line.checked_sub(1).and_then(|line| text.lines().nth(line));
        self.hops.push(Hop {
            function: definer(&call.address.function).to_owned(),
            call: call.address.clone(),
            at: format!("{}:{line}", call.path),
            line,
            name,
            value,
            how,
            explains: spot.hop,
            ends: Vec::new(),
            doubt: None,
            source: source.unwrap_or_default().trim().to_owned(),
            distance: spot.distance,
            unprobed: Vec::new(),
        });
        Some(self.hops.len() - 1)
    }

    fn has_seen(&self, spot: &Spot, line: usize, name: &str) -> bool {
        let call = spot.course.call.address.to_string();
        self.seen.contains(&(call, line, name.to_owned()))
    }

    fn lead(&mut self, spot: &Spot, flow: Flow, fields: Vec<String>) {
        self.leads
            .push_back(Lead::Value(spot.clone(), flow, fields));
    }

    /// The constants among them are plain to see in the source.
    fn lead_to_all(&mut self, spot: &Spot, flows: impl IntoIterator<Item = Flow>) {
        for flow in flows.into_iter().filter(|it| !matches!(it, Flow::Constant)) {
            self.lead(&spot.further(), flow, Vec::new());
        }
    }

    fn end(&mut self, spot: &Spot, why: String) {
        if let Some(hop) = spot.hop.map(|hop| &mut self.hops[hop])
            && !hop.ends.contains(&why)
        {
            hop.ends.push(why);
        }
    }

    /// `lack` is the reason, where the source is there to follow.
    fn end_for_lack_of(&mut self, spot: &Spot, lack: &str) {
        let why = match spot.course.text.is_empty() {
            true => "its source is gone or has changed; a run with `--probe` keeps it",
            false => lack,
        };
        self.end(spot, why.to_owned());
    }
}

/// Whether a hop is a whole value, in which the field that was asked for surely is not.
fn lacks_field(first: &Hop, asked: &str) -> bool {
    let text = first.value.to_string();
    let may_hide_it = text.contains(['…', '<']) || text.contains("..") || text.contains(REDACTED);
    let fields = asked
        .strip_prefix(&first.name)
        .and_then(|it| it.strip_prefix('.'));
    let is_absent = |field: &str| field.parse::<usize>().is_err() && !text.contains(field);
    !may_hide_it && fields.is_some_and(|it| it.split('.').any(is_absent))
}

fn unknown_name(course: &Course, name: &str) -> anyhow::Error {
    let mut names = Vec::new();
    for recorded in course.call.steps.iter().filter_map(|step| step.value()) {
        if recorded.role != Role::Local(How::Turn) && !names.contains(&recorded.name) {
            names.push(recorded.name.clone());
        }
    }
    let mut near = nearest(name, &names);
    if near.is_empty() {
        near.extend(names.iter().take(NAMES_LISTED).map(String::as_str));
    }
    let mut help = match near.is_empty() {
        true => "it has no values at all".to_owned(),
        false => format!("did you mean `{}`?", inert(&near.join("`, `"))),
    };
    if !course.has_locals() {
        help += " `--locals` records the variables inside a call";
    }
    let call = course.call.address.to_string();
    problem(
        format!("`{}` has no value named `{name}`", inert(&call)),
        help,
    )
}
