//! The way that one call took through its source: the lines that it left out, where it made each
//! call, and where it ended.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::bodies::{Bodies, Parsed};
use super::call::{Call, Role, Step, Taken, What};
use crate::logs::sources::path_and_line;
use crate::source::body::{Arm, Body, Flow, Spot};
use crate::text::name::last_segment;
use crate::trace::record::{How, Outcome};

pub struct Course {
    pub call: Call,
    /// Its file. It is empty where that is gone, or no longer has the function at its line.
    pub text: Rc<str>,
    pub body: Rc<Body>,
}

impl Course {
    pub fn of(call: Call, bodies: &Bodies) -> Self {
        let Parsed { text, body } = bodies.of(&call);
        let mut course = Self { call, text, body };
        course.place_callees();
        course.place_ending();
        course
    }

    pub fn has_locals(&self) -> bool {
        let is_local =
            |step: &Step| matches!(step.value(), Some(it) if matches!(it.role, Role::Local(_)));
        self.call.steps.iter().any(is_local)
    }

    /// The newest of the first `before` steps that is the decision on this line.
    pub fn decided(&self, line: usize, before: usize) -> Option<(usize, &Taken)> {
        let mut steps = self.call.steps[..before].iter().enumerate().rev();
        steps.find_map(|(index, step)| {
            let taken = step.taken().filter(|it| step.line == line && !it.is_try)?;
            Some((index, taken))
        })
    }

    /// The expression that gave its result, if the records tell.
    pub fn result(&self) -> Option<Spot> {
        let steps = &self.call.steps;
        let has_branches = steps.iter().any(|step| step.taken().is_some());
        match self.early_exit() {
            Some(exit) => Some(exit),
            None if has_branches || self.body.returns.is_empty() => self.body.tail.clone(),
            None => None,
        }
    }

    /// The lines that surely did not run. `steps` are the call's, with those of its closures.
    pub fn lines_not_run(&self, steps: &[Step]) -> BTreeSet<usize> {
        let mut lines = BTreeSet::new();
        if self.call.unread > 0 {
            return lines;
        }
        // A decision with no record may just not be recorded. If it did not run, the arm or the
        // exit that passed it over says so.
        let taken: BTreeSet<_> = (steps.iter())
            .filter_map(|step| Some((step.line, step.taken()?.index)))
            .collect();
        for arm in &self.body.arms {
            let was_decided = taken.range((arm.decision, 0)..(arm.decision + 1, 0)).next();
            if was_decided.is_some() && !taken.contains(&(arm.decision, arm.index)) {
                lines.extend(arm.own_lines.clone());
            }
        }
        let turns = steps
            .iter()
            .filter(|it| it.has_role(Role::Local(How::Turn)));
        let turned: BTreeSet<_> = turns.map(|step| step.line).collect();
        for region in &self.body.loops {
            if self.has_locals()
                && !turned.contains(&region.line)
                && !self.body.is_inner(region.line)
            {
                lines.extend(region.own_lines.clone());
            }
        }
        let exit = self
            .panic_line()
            .or(self.early_exit().map(|exit| exit.line));
        if let (Some(exit), Some(all)) = (exit, &self.body.lines) {
            // Earlier turns of a loop may have gone past that line.
            let around = self.body.loops.iter().filter(|it| it.lines.contains(&exit));
            let end = around.map(|it| *it.lines.end()).max();
            lines.extend(end.unwrap_or(self.end_of_statement(exit)) + 1..*all.end());
        }
        for step in steps {
            lines.remove(&step.line);
        }
        lines
    }

    /// Where the panic began or came back from a callee.
    pub fn panic_line(&self) -> Option<usize> {
        let ending = (self.call.ending.as_ref()).filter(|it| it.outcome == Outcome::Panic)?;
        let mut callees = self.call.steps.iter().rev();
        let last_callee =
            callees.find_map(|step| Some((step.line, step.callee()?.ending.as_ref())));
        if let Some((line, Some(inner))) = last_callee
            && inner.outcome == Outcome::Panic
            && inner.panic_at == ending.panic_at
        {
            return (line > 0).then_some(line);
        }
        let (path, line) = path_and_line(ending.panic_at.as_ref()?)?;
        let is_here = path == self.call.path && self.body.lines.as_ref()?.contains(&line);
        is_here.then_some(line)
    }

    /// A `return` or a `?` by which it left.
    fn early_exit(&self) -> Option<Spot> {
        let ending = self.call.ending.as_ref()?;
        if matches!(ending.outcome, Outcome::Panic | Outcome::Cancelled) {
            return None;
        }
        let steps = &self.call.steps;
        let last_branch = steps.iter().rfind(|step| step.taken().is_some());
        if let Some(step) = last_branch.filter(|it| it.taken().is_some_and(|it| it.is_try)) {
            let flow = Flow::parse(&step.taken()?.decision, step.line)?;
            let line = step.line;
            return Some(Spot { line, flow });
        }
        // An arm with a `return` of its own ends the call, unless a later decision is outside it.
        let ended_in = |arm: &Arm| {
            let decided = self.decided(arm.decision, steps.len());
            decided.is_some_and(|(index, taken)| {
                let mut later = steps[index + 1..].iter().filter(|it| it.taken().is_some());
                taken.index == arm.index && later.all(|it| arm.lines.contains(&it.line))
            })
        };
        let mut returns = self.body.returns.iter();
        let exit = returns.find(|exit| match exit.arm {
            Some(arm) => ended_in(&self.body.arms[arm]),
            None => last_branch.is_some() || self.body.returns.len() == 1,
        });
        exit.map(|exit| exit.value.clone())
    }

    /// The last line of the statement that has begun on this one, going by its semicolon or brace.
    fn end_of_statement(&self, line: usize) -> usize {
        let lines = (1..).zip(self.text.lines()).skip(line - 1);
        let ends = |text: &str| text.trim_end().ends_with([';', '}']);
        let mut ends = lines.filter(|(_, text)| ends(text));
        ends.next().map_or(line, |(line, _)| line)
    }

    /// A callee's record has no line of its caller's. It gets that of the next call by its name.
    fn place_callees(&mut self) {
        let not_run = self.lines_not_run(&self.call.steps);
        let mut here = self.call.line;
        let mut used = BTreeSet::new();
        for step in &mut self.call.steps {
            let What::Callee(callee) = &mut step.what else {
                if step.has_role(Role::Local(How::Turn)) {
                    used.clear();
                }
                let arm_taken = |arm: &&Arm| {
                    arm.decision == step.line
                        && step.taken().is_some_and(|it| it.index == arm.index)
                };
                let arm = self.body.arms.iter().find(arm_taken);
                here = arm.map_or(step.line, |arm| *arm.lines.start());
                continue;
            };
            let name = last_segment(&callee.address.function);
            let owner = callee
                .address
                .function
                .rsplit("::")
                .nth(1)
                .unwrap_or_default();
            let sites = self.body.calls.iter().enumerate();
            let sites = sites.filter(|(_, it)| it.name == name && !not_run.contains(&it.line));
            let best = sites.min_by_key(|(index, site)| {
                (
                    !site.suits(owner),
                    used.contains(index),
                    site.line < here,
                    site.line.abs_diff(here),
                )
            });
            if let Some((index, site)) = best {
                used.insert(index);
                callee.site = Some(index);
                step.line = site.line;
                here = site.line;
            }
        }
    }

    /// An exit's record has the line of the function's name.
    fn place_ending(&mut self) {
        let Some(last) = self.body.lines.as_ref().map(|lines| *lines.end()) else {
            return;
        };
        let is_panic = (self.call.ending.as_ref()).is_some_and(|it| it.outcome == Outcome::Panic);
        let line = match is_panic {
            true => self.panic_line(),
            false => self.result().map(|result| self.line_of_value(&result)),
        };
        for step in &mut self.call.steps {
            if step.has_role(Role::Result) {
                step.line = line.unwrap_or(last);
            } else if step.has_role(Role::State) {
                step.line = last;
            }
        }
    }

    /// The line of the arm that gave an expression its value.
    fn line_of_value(&self, spot: &Spot) -> usize {
        if let Flow::Choice { line, arms } = &spot.flow
            && let Some((_, taken)) = self.decided(*line, self.call.steps.len())
            && let Some(arm) = arms.get(taken.index as usize)
        {
            return self.line_of_value(arm);
        }
        spot.line
    }
}
