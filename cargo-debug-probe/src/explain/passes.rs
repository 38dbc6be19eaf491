//! Runs a command until one run both fails as it does without probes, and shows why.
//!
//! The first pass records the calls of every function, and the second the locals of those that led
//! to the failure. A pass is repeated with fewer probes if it fills its log or ends otherwise, and
//! both are repeated if the failure leads into a dependency.

use anyhow::Result;

use super::dependencies::Dependencies;
use super::pass::Pass;
use super::request::Runner;
use super::since::{Good, Since};
use super::{Answer, Caveat, Recorded, alone};
use crate::failure::{Failure, Kind, Scene};

/// How often one pass is tried.
const TRIES: usize = 4;
/// How many dependencies deep a failure is followed.
const DEPENDENCIES_DEEP: usize = 2;

struct Search<'a> {
    runner: &'a Runner<'a>,
    /// The run with no probes, and how it failed.
    plain: &'a Recorded,
    expected: &'a Failure,
    /// The tests to run, with the failing one first. With none, it is the whole command.
    tests: Vec<String>,
    /// The failing test passes unless the others run too.
    needs_all_tests: bool,
    /// Some run has ended otherwise than the plain one.
    upset: Option<Upset>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Upset {
    /// Without probes, the command then failed as before.
    ByProbes,
    ByChance,
}

/// `plain` is the command's run with no probes.
pub fn explain(runner: &Runner<'_>, plain: &Recorded) -> Result<Answer> {
    let Some((expected, others)) = plain.failures.split_first() else {
        return Ok(Answer::default());
    };
    let mut search = Search {
        runner,
        plain,
        expected,
        tests: Vec::new(),
        needs_all_tests: false,
        upset: None,
    };
    let found = search.follow()?;
    let caveat = search.upset.map(|upset| match upset {
        Upset::ByProbes if found.is_some() => Caveat::FewerProbes,
        Upset::ByProbes => Caveat::ProbesChangeTheOutcome,
        Upset::ByChance => Caveat::DidNotRepeat,
    });
    let mut answer = found.unwrap_or_default();
    answer.failure.get_or_insert_with(|| expected.clone());
    answer.others = others.to_vec();
    answer.caveats.splice(..0, caveat);
    Ok(answer)
}

impl Search<'_> {
    /// `None` if no run with probes failed in the same way.
    fn follow(&mut self) -> Result<Option<Answer>> {
        self.narrow_to(self.expected.test.clone());
        let request = self.runner.request;
        let dependencies = Dependencies::new(request.workspace, request.flags, request.chosen);
        let mut first = Pass::first(request);
        // A command that hangs takes all its time in any case.
        first.keeps_tail = self.expected.kind == Kind::Hang;
        let mut best = None;
        let mut leads = Vec::from_iter(dependencies.holding(self.expected));
        for _ in 0..=DEPENDENCIES_DEEP {
            first.plan.selectors.append(&mut leads);
            let Some(answer) = self.look(&mut first)? else {
                break;
            };
            leads.extend(dependencies.behind(&answer.loose_ends));
            leads.retain(|lead| !first.plan.selectors.contains(lead));
            best = Some(answer);
            if leads.is_empty() {
                break;
            }
        }
        Ok(best)
    }

    /// Calls first, and then locals.
    fn look(&mut self, first: &mut Pass) -> Result<Option<Answer>> {
        let Some(mut recorded) = self.settle(first, "to record its calls")? else {
            return Ok(None);
        };
        let since = self.compare_with_good(first, &recorded)?;
        let mut left_out = first.left_out.clone();
        let needs_locals = |scene: &Scene<'_>| scene.failure.kind != Kind::Deadlock;
        let scene = recorded.scene().filter(needs_locals);
        let scene = scene.filter(|_| !first.plan.detail.locals);
        // Only the log tells which test hung.
        if self.tests.is_empty() {
            self.narrow_to(scene.as_ref().and_then(|it| it.failure.test.clone()));
        }
        if let Some(mut closer) = scene.and_then(|scene| first.closer(&recorded, &scene))
            && let Some(closer_run) = self.settle(&mut closer, "to record locals")?
        {
            recorded = closer_run;
            left_out = closer.left_out;
        }
        let (since, no_good_run) = match since {
            Some(Err(caveat)) => (None, Some(caveat)),
            since => (since.and_then(Result::ok), None),
        };
        let mut answer = recorded.explain(self.runner.request.workspace, None, since)?;
        answer.caveats.extend(no_good_run);
        if !left_out.is_empty() {
            answer.caveats.push(Caveat::LeftOut(left_out));
        }
        Ok(Some(answer))
    }

    /// `None` where the user has named no good commit.
    fn compare_with_good(
        &self,
        pass: &Pass,
        recorded: &Recorded,
    ) -> Result<Option<Result<Since, Caveat>>> {
        let request = self.runner.request;
        let words = request.command.iter().map(|it| it.to_string_lossy().into());
        let whole: Vec<_> = words.collect();
        let command = alone::words(&whole, &self.plain.output, &self.tests).unwrap_or(whole);
        let compare = |good: &Good<'_>| good.compare(request, &command, pass, recorded);
        request.good.as_ref().map(compare).transpose()
    }

    /// Records a pass, and changes it until its run is of use. A run with a full log is better than
    /// none.
    fn settle(&mut self, pass: &mut Pass, mut purpose: &str) -> Result<Option<Recorded>> {
        let mut full = None;
        for tries_left in (0..TRIES).rev() {
            let recorded = self.rerun(Some(pass), purpose)?;
            if self.is_expected(&recorded) {
                if !recorded.lacks_its_end() || !self.make_room(pass, &recorded, tries_left == 1) {
                    return Ok(Some(recorded));
                }
                full = Some(recorded);
                purpose = "with less, since its log was full";
            } else if self.repeats_without_probes()? {
                self.upset = Some(Upset::ByProbes);
                pass.lighten(&recorded);
                purpose = "with fewer probes, since they changed its outcome";
            } else if !self.tests.is_empty() && self.repeats_with_all_tests()? {
                purpose = "with all its tests";
            } else {
                self.upset = Some(Upset::ByChance);
                break;
            }
        }
        Ok(full)
    }

    /// The passing tests go first, then the hot functions, and then the middle of the log. Tells
    /// whether anything could go.
    fn make_room(&mut self, pass: &mut Pass, full: &Recorded, is_last_chance: bool) -> bool {
        let had_neighbours = self.tests.len() > 1;
        self.tests.truncate(1);
        let has_less = had_neighbours || pass.record_less(full);
        let kept_tail = pass.keeps_tail;
        pass.keeps_tail |= !has_less || is_last_chance;
        has_less || !kept_tail
    }

    fn repeats_without_probes(&self) -> Result<bool> {
        let recorded = self.rerun(None, "with no probes, since it ended otherwise")?;
        Ok(self.is_expected(&recorded))
    }

    fn repeats_with_all_tests(&mut self) -> Result<bool> {
        self.tests.clear();
        self.needs_all_tests = true;
        self.repeats_without_probes()
    }

    fn rerun(&self, pass: Option<&Pass>, purpose: &str) -> Result<Recorded> {
        let whole = self.runner.request.command;
        let alone = alone::command(whole, &self.plain.output, &self.tests);
        let mut recorded = self
            .runner
            .run(pass, alone.as_deref().unwrap_or(whole), purpose)?;
        // Another test may have failed beside ours.
        let ours = recorded
            .failures
            .iter()
            .position(|it| it.is_like(self.expected));
        recorded.failures.rotate_left(ours.unwrap_or(0));
        Ok(recorded)
    }

    fn is_expected(&self, recorded: &Recorded) -> bool {
        match self.runner.request.wrong {
            Some(text) => recorded.output.contains(text) == self.plain.output.contains(text),
            None => recorded
                .failures
                .first()
                .is_some_and(|it| it.is_like(self.expected)),
        }
    }

    fn narrow_to(&mut self, test: Option<String>) {
        if let Some(test) = test.filter(|_| !self.needs_all_tests) {
            let mut tests = alone::neighbours(&test, self.plain.tests.passed());
            // A good commit shows better what is done without harm, and may lack the others.
            tests.retain(|_| self.runner.request.good.is_none());
            tests.insert(0, test);
            if alone::command(self.runner.request.command, &self.plain.output, &tests).is_some() {
                self.tests = tests;
            }
        }
    }
}
