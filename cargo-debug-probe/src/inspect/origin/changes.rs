//! Follows a variable into the callee or the closure that changed it, and notices changes that the
//! log may lack.

use std::collections::HashMap;

use anyhow::Result;
use debug_probe::__cli::env::TURNS;

use super::lookup::{has_changed, wanted_fields};
use super::{Spot, Walk};
use crate::inspect::call::{Callee, Role, Step};
use crate::inspect::course::Course;
use crate::source::body::{Definition, Flow};
use crate::trace::address::{definer, is_inner};
use crate::trace::record::How;

/// The end of a callee, and what a variable of its caller's is called there.
struct Lent {
    spot: Spot,
    path: Vec<String>,
    last_line: usize,
}

impl Walk<'_> {
    /// A call on this line has changed a value. `spot` is just before the record of that.
    pub(super) fn change(&mut self, spot: &Spot, line: usize, path: &[String]) -> Result<()> {
        let course = spot.course.clone();
        let steps = course.call.steps[..spot.before].iter().rev();
        // The state in which a call leaves may be the work of any of its callees.
        let is_at_exit = course.call.steps[spot.before].has_role(Role::State);
        let is_its_own_doing = |step: &Step| {
            step.has_role(Role::Local(How::Assign))
                && (step.value()).is_some_and(|it| wanted_fields(it, path).is_some())
        };
        let is_by_a_borrower = |index| borrower_at(spot, index, path).is_some();
        if is_at_exit
            && (steps.clone().any(is_its_own_doing) || (0..spot.before).any(is_by_a_borrower))
        {
            return self.variable(spot.clone(), path, line);
        }
        let recent = steps.take_while(|step| is_at_exit || !step.has_role(Role::Local(How::Bind)));
        for callee in recent.filter_map(|step| step.callee()) {
            if let Some(lent) = self.lent_to(spot, callee, path)? {
                return self.variable(lent.spot, &lent.path, lent.last_line);
            }
        }
        let mut sites = course.body.calls.iter().filter(|site| site.line == line);
        match sites.find(|site| holder(&site.arguments, path).is_some()) {
            Some(site) => {
                self.lead_to_all(spot, site.arguments.iter().cloned());
                self.decision_around(spot, line);
            }
            None if course.has_locals() => {
                self.end_for_lack_of(spot, "it was changed under another name")
            }
            None => self.end_for_lack_of(spot, "`--locals` would record what changed it"),
        }
        Ok(())
    }

    /// Goes on inside a callee whose own records show that it changed this variable, though those
    /// of its caller do not. Tells whether it did.
    pub(super) fn follow_change_in(
        &mut self,
        spot: &Spot,
        callee: &Callee,
        path: &[String],
    ) -> Result<bool> {
        let lent = match callee.changed.is_empty() {
            true => self.captured_by(spot, callee, path)?,
            false => self
                .lent_to(spot, callee, path)?
                .filter(|it| callee.changed.contains(&it.path[0])),
        };
        let Some(lent) = lent else {
            return Ok(false);
        };
        self.variable(lent.spot, &lent.path, lent.last_line)?;
        Ok(true)
    }

    /// `None` unless the callee was given this variable, or a part of it.
    fn lent_to(&self, spot: &Spot, callee: &Callee, path: &[String]) -> Result<Option<Lent>> {
        let site = callee.site.map(|site| &spot.course.body.calls[site]);
        let Some((position, passed)) = site.and_then(|site| holder(&site.arguments, path)) else {
            return Ok(None);
        };
        let inside = self.inside(callee.number, spot)?;
        let fields = path.get(passed.len()..).unwrap_or_default();
        let name = inside.course.body.parameters.get(position);
        let path = name.map(|name| [std::slice::from_ref(name), fields].concat());
        Ok(path.and_then(|path| Lent::new(inside, path)))
    }

    /// `None` unless the callee is one of the function's own closures, and assigned to this variable.
    fn captured_by(&self, spot: &Spot, callee: &Callee, path: &[String]) -> Result<Option<Lent>> {
        let Course { call, body, .. } = &*spot.course;
        let function = &callee.address.function;
        let is_its_closure =
            is_inner(function) && definer(function) == definer(&call.address.function);
        let is_in_a_closure = |it: &Definition| {
            body.inner
                .iter()
                .any(|inner| inner.lines.contains(&it.line))
        };
        if !is_its_closure || !assignments_to(&path[0], &spot.course).any(is_in_a_closure) {
            return Ok(None);
        }
        let inside = self.inside(callee.number, spot)?;
        let mut values = inside
            .course
            .call
            .steps
            .iter()
            .filter_map(|step| step.value());
        let first = values.find(|value| root_of(&value.name) == path[0]);
        let is_assigned = first.is_some_and(|first| first.role == Role::Local(How::Assign));
        Ok(Lent::new(inside, path.to_vec()).filter(|_| is_assigned))
    }
}

impl Lent {
    fn new(spot: Spot, path: Vec<String>) -> Option<Self> {
        Some(Self {
            last_line: *spot.course.body.lines.as_ref()?.end(),
            spot,
            path,
        })
    }
}

/// If this step changes a variable that mutably borrows from `path`, that variable.
pub(super) fn borrower_at(spot: &Spot, index: usize, path: &[String]) -> Option<String> {
    let step = &spot.course.call.steps[index];
    let recorded = step.value()?;
    let Role::Local(how @ (How::Assign | How::Change)) = recorded.role else {
        return None;
    };
    let variable = root_of(&recorded.name);
    let is_in_scope = |it: &&Definition| {
        it.name == variable && (it.scope.as_ref()).is_some_and(|lines| lines.contains(&step.line))
    };
    let binding = spot.course.body.definitions.iter().rfind(is_in_scope)?;
    let borrowed = binding.borrows.as_ref()?;
    // Giving the variable another reference changes nothing that it pointed to.
    let is_a_write = || match how {
        How::Assign => recorded.name != variable,
        _ => has_changed(spot, index, &[variable.into()]),
    };
    (overlap(borrowed, path) && variable != path[0] && is_a_write()).then(|| variable.into())
}

/// The position and the path of the argument that is this place, holds it, or is a part of it.
fn holder(arguments: &[Flow], path: &[String]) -> Option<(usize, Vec<String>)> {
    let paths = arguments.iter().map(Flow::path).enumerate();
    let mut paths = paths.filter_map(|(at, it)| Some((at, it?)));
    paths.find(|(_, it)| overlap(it, path))
}

/// Whether two paths name the same place, or one names a part of the other.
fn overlap(one: &[String], other: &[String]) -> bool {
    one.iter().zip(other).all(|(a, b)| a == b)
}

fn assignments_to<'a>(
    variable: &'a str,
    course: &'a Course,
) -> impl Iterator<Item = &'a Definition> {
    let definitions = course.body.definitions.iter();
    definitions.filter(move |it| it.scope.is_none() && root_of(&it.name) == variable)
}

/// Why the value of this step may not be the one that a variable has at a later spot.
pub(super) fn doubt_about(spot: &Spot, step: usize, variable: &str) -> Option<String> {
    let Course { call, body, .. } = &*spot.course;
    if spot.hop.is_some() && call.steps[step].value()?.name.contains('[') {
        return Some("another element may be the one that was read".into());
    }
    let bound = &call.steps[step];
    let is_an_item = |it: &Definition| match &it.flow {
        Flow::Computed(over) => over.len() == 1 && over[0].path().is_some(),
        _ => false,
    };
    if body.loops.iter().any(|it| it.line == bound.line)
        && body
            .definition(bound.line, variable)
            .is_some_and(is_an_item)
    {
        return Some("it is one item of many, and the steps below may have made another".into());
    }
    let is_set_in = |line: usize| {
        let region = body.loops.iter().find(|it| it.line == line);
        let mut assignments = assignments_to(variable, &spot.course);
        region.is_some_and(|region| assignments.any(|it| region.lines.contains(&it.line)))
    };
    let mut newest = HashMap::new();
    for (index, it) in call.steps[..spot.before].iter().enumerate() {
        if let Some(turn) = it.turn() {
            let previous = newest.insert(it.line, turn).unwrap_or(0);
            if index > step && turn > previous + 1 && is_set_in(it.line) {
                let line = it.line;
                return Some(format!(
                    "later turns of the loop on line {line} may have set it again; \
                     {TURNS} keeps more of them"
                ));
            }
        }
    }
    None
}

/// The variable of a place such as `*list[0].size`.
fn root_of(place: &str) -> &str {
    let mut parts = place.trim_start_matches('*').split(['.', '[']);
    parts.next().unwrap_or(place)
}
