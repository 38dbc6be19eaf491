//! Finds a first choice that always fails, behind a later one that works.
//!
//! The choices are named by `.try` events, or are probed functions with one caller.

mod events;
mod functions;

pub use self::events::EventFallbacks;
pub use self::functions::FunctionFallbacks;
use super::citation::{Citer, Seen};
use super::{Pattern, PatternFinding};
use crate::text::count;

/// A failure that is masked less often than this may be chance.
const FEWEST_MASKED: u64 = 3;
/// How many calls and threads may be waiting for a choice that works.
const PENDING_LIMIT: usize = 50_000;
/// How many choices in a row may fail before one works.
const FAILURES_IN_A_ROW: usize = 8;

/// What became of one choice over the whole run.
#[derive(Clone, Default)]
struct Choice {
    ever_worked: bool,
    failures: u64,
    /// How many of the failures a later choice hid.
    masked: u64,
    first_masking: Option<Masking>,
}

/// One use of a choice.
#[derive(Clone, Copy)]
struct Attempt {
    choice: usize,
    seen: Seen,
}

#[derive(Clone, Copy)]
struct Masking {
    failure: Seen,
    rescue: Attempt,
}

/// The attempts that have failed in one place since a choice last worked there.
#[derive(Default)]
struct Failures(Vec<Attempt>);

/// What a finding calls a choice.
struct ChoiceName<'a> {
    /// The chain, or the function.
    subject: &'a str,
    event: &'a str,
    choice: &'a str,
}

impl Choice {
    fn count_attempt(&mut self, worked: bool) {
        if worked {
            self.ever_worked = true;
        } else {
            self.failures += 1;
        }
    }

    fn is_masked(&self) -> bool {
        let mostly_hidden = self.masked * 2 >= self.failures;
        !self.ever_worked && self.masked >= FEWEST_MASKED && mostly_hidden
    }
}

impl Failures {
    /// Keeps only the latest failure of each choice.
    fn add(&mut self, attempt: Attempt) {
        self.0.retain(|earlier| earlier.choice != attempt.choice);
        if self.0.len() < FAILURES_IN_A_ROW {
            self.0.push(attempt);
        }
    }

    fn mask_by(self, rescue: Attempt, choices: &mut [Choice]) {
        for failure in self.0 {
            let choice = &mut choices[failure.choice];
            choice.masked += 1;
            choice.first_masking.get_or_insert(Masking {
                failure: failure.seen,
                rescue,
            });
        }
    }
}

fn findings<'a>(
    choices: &[Choice],
    name_of: &dyn Fn(usize) -> ChoiceName<'a>,
    citer: &Citer<'_>,
) -> Vec<PatternFinding> {
    let mut findings = Vec::new();
    for (index, choice) in choices.iter().enumerate() {
        if choice.is_masked()
            && let Some(Masking { failure, rescue }) = choice.first_masking
        {
            let first = name_of(index);
            let later = name_of(rescue.choice);
            findings.push(PatternFinding {
                pattern: Pattern::FallbackMasking,
                subject: first.subject.into(),
                count: choice.masked,
                summary: format!(
                    "`{}` failed all {}, and a later choice, `{}`, hid that {}",
                    first.choice,
                    count(choice.failures as usize, "time"),
                    later.choice,
                    count(choice.masked as usize, "time"),
                ),
                events: vec![
                    citer.cite(failure, first.event, &format!("`{}` fails", first.choice)),
                    citer.cite(
                        rescue.seen,
                        later.event,
                        &format!("`{}` works", later.choice),
                    ),
                ],
            });
        }
    }
    findings
}
