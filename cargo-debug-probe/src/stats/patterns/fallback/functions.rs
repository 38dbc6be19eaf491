//! Fallback masking among probed functions: one fails, a later one in the same caller works, and
//! the caller succeeds.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::{Attempt, Choice, ChoiceName, Failures, PENDING_LIMIT, findings};
use crate::stats::patterns::PatternFinding;
use crate::stats::patterns::citation::{Citer, Locations};
use crate::trace::calls::Calls;
use crate::trace::record::{Exit, Json, Outcome, Record};

#[derive(Default)]
pub struct FunctionFallbacks {
    /// One for each function.
    choices: Vec<Choice>,
    /// The open calls with a callee that failed and has never worked. They are few and far apart,
    /// so a box keeps the empty slots around each one small.
    callers: Calls<Box<Caller>>,
}

struct Caller {
    failures: Failures,
    first_failure: Failure,
    rescue: Option<Rescue>,
}

/// How a function says that it has no answer.
#[derive(Clone, Copy)]
enum Failure {
    Err,
    None,
}

/// The first callee that worked after the failures.
struct Rescue {
    attempt: Attempt,
    result_hash: u64,
}

impl FunctionFallbacks {
    #[inline]
    pub fn see(
        &mut self,
        function: usize,
        record: &Record<'_>,
        exit: Exit<'_>,
        locations: &mut Locations,
    ) {
        if function >= self.choices.len() {
            self.choices.resize(function + 1, Choice::default());
        }
        // A function that has worked once is cleared, which spares most exits a look at the result.
        let choice = &mut self.choices[function];
        if !choice.ever_worked {
            choice.count_attempt(Failure::of(exit).is_none());
        }
        if !choice.ever_worked || self.callers.len() > 0 {
            self.end_as_caller(record, exit);
            self.end_as_callee(function, record, exit, locations);
        }
    }

    pub fn finish(self, functions: &[&str], citer: &Citer<'_>) -> Vec<PatternFinding> {
        let name_of = |function: usize| ChoiceName {
            subject: functions[function],
            event: functions[function],
            choice: functions[function],
        };
        findings(&self.choices, &name_of, citer)
    }

    fn end_as_caller(&mut self, record: &Record<'_>, exit: Exit<'_>) {
        let Some(caller) = self.callers.remove(record.own_call()) else {
            return;
        };
        let Some(rescue) = caller.rescue else {
            return;
        };
        let succeeded = !exit.failed() && Failure::of(exit).is_none();
        let used_the_rescue = match caller.first_failure {
            Failure::Err => true,
            // `None` is too common to count, unless the caller returns the later `Some` itself.
            Failure::None => rescue.result_hash == result_hash(exit),
        };
        if succeeded && used_the_rescue {
            caller.failures.mask_by(rescue.attempt, &mut self.choices);
        }
    }

    fn end_as_callee(
        &mut self,
        function: usize,
        record: &Record<'_>,
        exit: Exit<'_>,
        locations: &mut Locations,
    ) {
        let mut attempt = || Attempt {
            choice: function,
            seen: locations.remember(record),
        };
        let has_room = self.callers.len() <= PENDING_LIMIT;
        if let Some(caller) = self.callers.get_mut(record.caller()) {
            if caller.rescue.is_some() {
                return;
            }
            if Failure::of(exit).is_some() {
                caller.failures.add(attempt());
            } else if caller.first_failure.is_made_up_for_by(exit) {
                caller.rescue = Some(Rescue {
                    attempt: attempt(),
                    result_hash: result_hash(exit),
                });
            }
        } else if has_room
            && !self.choices[function].ever_worked
            && record.caller().is_some()
            && let Some(first_failure) = Failure::of(exit)
        {
            let caller = Caller {
                failures: Failures(vec![attempt()]),
                first_failure,
                rescue: None,
            };
            self.callers.insert(record.caller(), Box::new(caller));
        }
    }
}

impl Failure {
    fn of(exit: Exit<'_>) -> Option<Self> {
        match exit.outcome? {
            Outcome::Err => Some(Self::Err),
            Outcome::Return if exit.result_is_none() => Some(Self::None),
            Outcome::Return | Outcome::Ok | Outcome::Panic | Outcome::Cancelled => None,
        }
    }

    fn is_made_up_for_by(self, later: Exit<'_>) -> bool {
        match self {
            Self::Err => later.outcome == Some(Outcome::Ok),
            Self::None => later.result().is_some_and(Json::is_some),
        }
    }
}

fn result_hash(exit: Exit<'_>) -> u64 {
    FxBuildHasher.hash_one(exit.result())
}
