//! Where a value came from: a walk backwards, which follows the source and reads the records.

mod lookup;

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;

use anyhow::Result;
use serde::Serialize;

use super::call::{Role, Step, Window};
use super::course::Course;
use super::{Inspector, Target, value};
use crate::exit::problem;
use crate::source::body::{CallSite, Flow};
use crate::text::inert;
use crate::text::limit::Limit;
use crate::text::name::nearest;
use crate::trace::address::{Address, definer};
use crate::trace::record::How;

/// Methods that take out what other code has put in.
#[rustfmt::skip]
const FETCHING: &[&str] = &[
    "blocking_recv", "get", "iter", "join", "load", "lock", "next", "pop", "pop_back", "pop_front",
    "read", "recv", "recv_timeout", "remove", "take", "try_iter", "try_recv",
];
const NAMES_LISTED: usize = 12;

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
    #[serde(skip)]
    pub source: String,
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
}

/// What is still to be followed.
enum Lead {
    /// An expression, of whose value these fields are wanted.
    Value(Spot, Flow, Vec<String>),
    /// The decision on a line.
    Decision(Spot, usize),
}

struct Walk<'a> {
    inspector: &'a Inspector,
    hops: Vec<Hop>,
    leads: VecDeque<Lead>,
    /// The call, line and name of each hop. A loop's line is shown for its last turn alone.
    seen: HashSet<(String, usize, String)>,
}

impl Origin {
    /// Of the last value that `name` has in a call.
    pub fn of(inspector: &Inspector, target: &Target, name: &str, limit: Limit) -> Result<Self> {
        let (number, _) = target.find(&inspector.index)?;
        let course = Rc::new(inspector.course(number, Window::Ends)?);
        let mut walk = Walk {
            inspector,
            hops: Vec::new(),
            leads: VecDeque::new(),
            seen: HashSet::new(),
        };
        walk.start(&course, name)?;
        while walk.hops.len() < limit.most()
            && let Some(lead) = walk.leads.pop_front()
        {
            match lead {
                Lead::Value(spot, flow, fields) => walk.follow(spot, flow, fields)?,
                Lead::Decision(spot, line) => walk.decision(&spot, line),
            }
        }
        if walk.hops.is_empty() {
            return Err(unknown_name(&course, name));
        }
        Ok(Self {
            is_cut: !walk.leads.is_empty(),
            hops: walk.hops,
        })
    }
}

impl Walk<'_> {
    fn start(&mut self, course: &Rc<Course>, name: &str) -> Result<()> {
        let steps = &course.call.steps;
        let end = Spot {
            course: course.clone(),
            before: steps.len(),
            hop: None,
        };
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
                self.lead_to_all(&spot, parts.into_iter().map(|(_, flow)| flow));
            }
            Flow::Computed(operands) => self.lead_to_all(&spot, operands),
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
        if let Some((callee, _)) = exact.or_else(|| on_line.next()) {
            let inside = self.inside(callee, spot)?;
            self.result(&inside, fields);
        } else if !(FETCHING.contains(&&*site.name) && self.equal_value(spot)?) {
            let name = &site.name;
            let why = format!("`{name}` has no probe; outside `std`, `--probe` can give it one");
            self.end(spot, why);
            self.lead_to_all(spot, site.arguments);
        }
        Ok(())
    }

    /// `spot` is the end of a call.
    fn result(&mut self, spot: &Spot, fields: &[String]) {
        let course = &spot.course;
        let Some(step) = course
            .call
            .steps
            .iter()
            .rposition(|it| it.has_role(Role::Result))
        else {
            let call = course.call.address.short();
            return self.end(spot, format!("the log has no result of `{call}`"));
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
            let course = spot.course.clone();
            self.lead(
                &Spot {
                    course,
                    before,
                    hop,
                },
                arm.test.clone(),
                Vec::new(),
            );
        }
    }

    /// The end of a callee.
    fn inside(&self, callee: u32, outside: &Spot) -> Result<Spot> {
        let course = Rc::new(self.inspector.course(callee, Window::Ends)?);
        Ok(Spot {
            before: course.call.steps.len(),
            course,
            hop: outside.hop,
        })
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
            course: spot.course.clone(),
            before: step,
            hop,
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
            source: source.unwrap_or_default().trim().to_owned(),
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
            self.lead(spot, flow, Vec::new());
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
