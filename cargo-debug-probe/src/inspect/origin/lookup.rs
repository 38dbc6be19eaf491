//! Finds the record that gave a variable its value: in its own call, in a caller, or by its value
//! alone.

use anyhow::Result;

use super::changes::{borrower_at, doubt_about};
use super::{Breadth, Link, Spot, Walk};
use crate::inspect::call::{Recorded, Role, Step, Window};
use crate::inspect::index::{CallNumber, LineNumber};
use crate::inspect::value;
use crate::source::body::Flow;
use crate::trace::address::{definer, is_inner};
use crate::trace::record::How;

impl Walk<'_> {
    /// `path` is a variable and its fields, as they are used on a line.
    pub(super) fn variable(&mut self, spot: Spot, path: &[String], line: usize) -> Result<()> {
        let course = spot.course.clone();
        for (index, step) in course.call.steps[..spot.before].iter().enumerate().rev() {
            if let Some(callee) = step.callee()
                && self.follow_change_in(&spot, callee, path)?
            {
                return Ok(());
            }
            if let Some(borrower) = borrower_at(&spot, index, path) {
                let before = index + 1;
                return self.variable(Spot { before, ..spot }, &[borrower], step.line);
            }
            let Some(recorded) = step.value() else {
                continue;
            };
            let Some(fields) = wanted_fields(recorded, path) else {
                continue;
            };
            let name = [std::slice::from_ref(&recorded.name), fields]
                .concat()
                .join(".");
            let is_hidden = spot.hop.is_some() && course.body.is_hidden(&path[0], step.line, line);
            match recorded.role {
                Role::Argument if self.is_redefined_unseen(&spot, path, line) => break,
                Role::Argument if self.has_seen(&spot, step.line, &name) => return Ok(()),
                Role::Argument => {
                    let at_start = self.add_step(&spot, index, fields, Link::Argument);
                    return self.argument(&at_start, path);
                }
                _ if is_hidden => {}
                Role::Local(How::Bind) if self.has_seen(&spot, step.line, &name) => return Ok(()),
                _ if self.has_seen(&spot, step.line, &name) => {}
                Role::Local(how @ (How::Bind | How::Assign)) => {
                    let doubt = doubt_about(&spot, index, &path[0]);
                    self.definition(&spot, index, fields, how, doubt);
                    return Ok(());
                }
                Role::Local(How::Change) | Role::State if has_changed(&spot, index, path) => {
                    let before = self.add_step(&spot, index, fields, Link::Change);
                    if self.breadth == Breadth::Possible {
                        let name = path[0].clone();
                        self.lead(
                            &before.further(),
                            Flow::Variable { name, line },
                            path[1..].to_vec(),
                        );
                    }
                    return self.change(&before, step.line, path);
                }
                _ => {}
            }
        }
        let call = &course.call;
        if is_inner(&call.address.function) {
            return self.captured(&spot, path, line);
        }
        if course.body.parameters.contains(&path[0]) && !self.is_redefined_unseen(&spot, path, line)
        {
            return self.argument(&spot, path);
        }
        let name = path.join(".");
        let lack = match (course.has_locals(), call.unread) {
            (false, _) => format!("`--locals` would record `{name}`"),
            (true, 0) => format!("`{name}` is not in the log; `--watch` can record it"),
            (true, _) => {
                format!("`{name}` is set far back in a long call; `inspect --limit 0` shows it")
            }
        };
        self.end_for_lack_of(&spot, &lack);
        Ok(())
    }

    /// Whether the source sets this variable before the line, where no record would show that.
    fn is_redefined_unseen(&self, spot: &Spot, path: &[String], line: usize) -> bool {
        let mut definitions = spot.course.body.definitions.iter();
        let sets_it = |name: &str| name == path[0] || name == path.join(".");
        spot.hop.is_some()
            && !spot.course.has_locals()
            && definitions.any(|it| sets_it(&it.name) && it.line < line)
    }

    /// `doubt` says why a later change may be missing from the log.
    fn definition(
        &mut self,
        spot: &Spot,
        index: usize,
        fields: &[String],
        how: How,
        doubt: Option<String>,
    ) {
        let course = &spot.course;
        let step = &course.call.steps[index];
        let name = step.value().map_or("", |recorded| &recorded.name);
        let flow = course
            .body
            .definition(step.line, name)
            .map(|it| it.flow.clone());
        let is_copy = how == How::Bind && flow.as_ref().is_some_and(|it| it.path().is_some());
        let is_chosen = course.body.arm_around(step.line).is_some();
        let is_plain_assignment = !is_chosen && flow.as_ref().is_some_and(|it| it.path().is_some());
        let before = match how {
            _ if (is_copy || is_plain_assignment) && spot.hop.is_some() && doubt.is_none() => {
                Spot {
                    before: index,
                    ..spot.clone()
                }
            }
            How::Bind => self.add_step(spot, index, fields, Link::Binding),
            _ => self.add_step(spot, index, fields, Link::Assignment),
        };
        if let Some(hop) = before.hop.filter(|_| doubt.is_some()) {
            self.hops[hop].doubt = doubt;
        }
        match flow {
            Some(flow) => self.lead(&before, flow, fields.to_vec()),
            None => self.end_for_lack_of(&before, "its line is too intricate to follow"),
        }
        if how == How::Assign {
            self.decision_around(&before, step.line);
        }
    }

    /// Goes on in the caller, with what that gave for a parameter.
    fn argument(&mut self, spot: &Spot, path: &[String]) -> Result<()> {
        let call = &spot.course.call;
        let Some(caller) = call.caller else {
            let why = match call.test {
                Some(_) => {
                    "it came in from a caller with no probe; `--include tests` probes a test"
                }
                None => "it came in from a caller with no probe; `--probe` that caller",
            };
            self.end(spot, why.into());
            return Ok(());
        };
        let mut outside = self.at_line_of_log(caller, call.began, spot)?;
        // Its last step is this very call.
        outside.before = outside.before.saturating_sub(1);
        let course = &outside.course;
        let site = course
            .call
            .steps
            .last()
            .and_then(|step| step.callee()?.site);
        let position = spot
            .course
            .body
            .parameters
            .iter()
            .position(|it| *it == path[0]);
        let given = site
            .zip(position)
            .and_then(|(site, at)| course.body.calls[site].arguments.get(at));
        match given {
            Some(flow) => self.lead(&outside, flow.clone(), path[1..].to_vec()),
            None => {
                let caller = course.call.address.short();
                let why = format!("it came in from `{caller}`, through code with no probe");
                self.end_for_lack_of(&outside, &why);
            }
        }
        Ok(())
    }

    /// Goes on in the function that defines a closure. That is a caller, or else, as for another
    /// thread, the newest call of it.
    fn captured(&mut self, spot: &Spot, path: &[String], line: usize) -> Result<()> {
        let index = &self.inspector.index;
        let call = &spot.course.call;
        let function = definer(&call.address.function);
        let mut above = call.caller;
        while let Some(caller) = above {
            let row = index.call(caller)?;
            if definer(&row.address.function) == function {
                let outside = self.at_line_of_log(caller, call.began, spot)?;
                return self.variable(outside.where_it_passed(call.line), path, line);
            }
            above = row.caller;
        }
        match index.functions().iter().find(|it| it.name == function) {
            Some(only) if only.calls == 1 => {
                let outside = self.at_line_of_log(index.call_of(only, 1)?, call.began, spot)?;
                self.variable(outside.where_it_passed(call.line), path, line)
            }
            _ => {
                let name = &path[0];
                self.end(
                    spot,
                    format!("`{name}` was captured in one of the calls of `{function}`"),
                );
                Ok(())
            }
        }
    }

    /// Looks for the newest earlier value of another call that equals the one to be explained.
    pub(super) fn equal_value(&mut self, spot: &Spot) -> Result<bool> {
        let (Some(hop), Some(step)) = (spot.hop, spot.course.call.steps.get(spot.before)) else {
            return Ok(false);
        };
        let wanted = self.hops[hop].value.to_string();
        let earlier = self.inspector.equal_before(step.logged, &wanted)?;
        let Some((call, logged)) = earlier else {
            return Ok(false);
        };
        let there = self.at_line_of_log(call, logged, spot)?;
        let is_equal = |it: &Step| it.value().is_some_and(|it| it.json().raw() == wanted);
        let Some(found) = there.course.call.steps.iter().rposition(is_equal) else {
            return Ok(false);
        };
        self.go_on_from_equal(&there, found)?;
        Ok(true)
    }

    fn go_on_from_equal(&mut self, spot: &Spot, step: usize) -> Result<()> {
        let first_new = self.hops.len();
        let found = &spot.course.call.steps[step];
        match found.value() {
            Some(recorded) if recorded.role == Role::Result => self.result(spot, &[]),
            // With no hop to explain, even a plain copy becomes one.
            Some(recorded) => {
                let path: Vec<_> = recorded.name.split('.').map(String::from).collect();
                self.variable(
                    Spot {
                        hop: None,
                        ..spot.clone()
                    },
                    &path,
                    found.line,
                )?;
            }
            None => {}
        }
        if self.hops.len() == first_new {
            self.add_step(spot, step, &[], Link::EqualValue);
        }
        self.hops[first_new].how = Link::EqualValue;
        self.hops[first_new].explains = spot.hop;
        Ok(())
    }

    fn at_line_of_log(&self, call: CallNumber, line: LineNumber, from: &Spot) -> Result<Spot> {
        let course = self.inspector.course(call, Window::UpTo(line))?;
        Ok(Spot::end_of(course, Some(from)))
    }
}

impl Spot {
    /// Back where the call last was on this line or above it. A closure takes its values where it
    /// is written, and not where it is called.
    fn where_it_passed(mut self, line: usize) -> Self {
        let steps = &self.course.call.steps[..self.before];
        let last = steps
            .iter()
            .rposition(|step| (1..=line).contains(&step.line));
        self.before = last.map_or(0, |last| last + 1);
        self
    }
}

/// If a record is of this path or of what holds it, the fields that lead from the record to the
/// path. A record of a part of the path, such as `items[i]`, counts as one of all of it.
pub(super) fn wanted_fields<'a>(recorded: &Recorded, path: &'a [String]) -> Option<&'a [String]> {
    let name = recorded.name.trim_start_matches('*');
    let place = name.split('[').next().unwrap_or(name);
    let parts: Vec<_> = place.split('.').collect();
    let agree = parts.iter().zip(path).all(|(a, b)| a == b);
    agree.then(|| path.get(parts.len()..).unwrap_or_default())
}

/// Whether a step has another value at this path than the record of it before.
pub(super) fn has_changed(spot: &Spot, step: usize, path: &[String]) -> bool {
    let steps = spot.course.call.steps[..=step].iter().rev();
    let records = steps.filter_map(|step| step.value());
    let mut values = records.filter_map(|it| {
        let is_of_a_part = it.name.split(['.', '[']).count() > path.len();
        let fields = wanted_fields(it, path).filter(|_| !is_of_a_part)?;
        Some(value::part(it.json(), fields))
    });
    match (values.next(), values.next()) {
        (Some(Some(now)), Some(before)) => Some(now) != before,
        _ => true,
    }
}
