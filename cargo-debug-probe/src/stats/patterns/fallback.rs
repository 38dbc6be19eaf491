//! Finds a first choice that always fails, behind a later one that works.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Finding, Pattern, Seen, Sites, Witness};
use crate::text::{clip, count};
use crate::trace::record::{Json, Outcome, Record};

/// Fewer failures than this are not yet "always".
const ALWAYS: u64 = 3;
const CHOICE_LIMIT: usize = 1_000;
const PENDING_LIMIT: usize = 50_000;
/// How many choices in a row may fail before one works.
const ROW_LIMIT: usize = 8;

#[derive(Default)]
pub(super) struct Fallbacks {
    chains: Vec<String>,
    /// The chain and name of each choice of a `.try` event.
    names: Vec<(usize, String)>,
    named: Vec<Choice>,
    /// Failed attempts, by chain, process, and call or else thread.
    attempts: FxHashMap<(usize, usize, Result<u64, u64>), Vec<Attempt>>,
    functions: Vec<Choice>,
    /// Open calls in which a callee has failed, by process and call.
    callers: FxHashMap<(usize, u64), Caller>,
}

/// A choice's index, and its record.
type Attempt = (usize, Seen);

#[derive(Clone, Default)]
struct Choice {
    ever_worked: bool,
    failures: u64,
    masked: u64,
    /// The first masked failure, and the attempt that masked it.
    first: Option<(Seen, Attempt)>,
}

struct Caller {
    failed: Vec<Attempt>,
    /// Whether they failed with `None`, which is too common to count unless the caller returns the
    /// next one's `Some`.
    optional: bool,
    rescue: Option<(Attempt, u64)>,
}

impl Fallbacks {
    pub fn chain(&mut self, name: &str) -> usize {
        self.chains.push(name.into());
        self.chains.len() - 1
    }

    pub fn attempt(&mut self, chain: usize, record: &Record<'_>, sites: &mut Sites) {
        let ok = record
            .field("ok")
            .and_then(|ok| ok.raw().parse::<bool>().ok());
        let (Some(name), Some(ok)) = (record.field("choice").map(Json::text), ok) else {
            return;
        };
        let name = clip(&name, 80);
        let known = self
            .names
            .iter()
            .position(|(its_chain, known)| *its_chain == chain && *known == name);
        if known.is_none() && self.names.len() < CHOICE_LIMIT {
            self.names.push((chain, name.into()));
            self.named.push(Choice::default());
        } else if known.is_none() {
            return;
        }
        let attempt = (known.unwrap_or(self.names.len() - 1), sites.seen(record));
        // Each choice may be tried in a probed function of its own, so the thread links them where
        // a call does not.
        let by_thread = (chain, record.process, Err(record.thread));
        let by_call = record.call().map(|call| (chain, record.process, Ok(call)));
        self.named[attempt.0].note(ok);
        if ok {
            let on_thread = self.attempts.remove(&by_thread);
            let failed = by_call
                .and_then(|key| self.attempts.remove(&key))
                .filter(|_| on_thread.is_none());
            mask(
                &mut self.named,
                &on_thread.or(failed).unwrap_or_default(),
                attempt,
            );
        } else if !self.named[attempt.0].ever_worked {
            if self.attempts.len() > PENDING_LIMIT {
                self.attempts.clear();
            }
            for key in by_call.into_iter().chain([by_thread]) {
                remember(self.attempts.entry(key).or_default(), attempt);
            }
        }
    }

    #[inline]
    pub fn exit(&mut self, function: usize, record: &Record<'_>, sites: &mut Sites) {
        if function >= self.functions.len() {
            self.functions.resize(function + 1, Choice::default());
        }
        let is_none = record.outcome() == Some(Outcome::Return)
            && record.data().raw().starts_with(r#"{"ret":"None""#);
        let failed = is_none || record.outcome() == Some(Outcome::Err);
        self.functions[function].note(!failed);
        let is_suspect = !self.functions[function].ever_worked;
        if is_suspect || !self.callers.is_empty() {
            self.follow(function, record, failed, is_none, sites);
        }
    }

    fn follow(
        &mut self,
        function: usize,
        record: &Record<'_>,
        failed: bool,
        is_none: bool,
        sites: &mut Sites,
    ) {
        let ret = || record.field("ret").map_or("", Json::raw);
        if let Some(Caller {
            failed: hidden,
            optional,
            rescue: Some((rescue, value)),
        }) = record
            .call()
            .and_then(|call| self.callers.remove(&(record.process, call)))
            && !(failed || record.failed())
            && (!optional || value == FxBuildHasher.hash_one(ret()))
        {
            mask(&mut self.functions, &hidden, rescue);
        }
        let Some(key) = record.parent().map(|parent| (record.process, parent)) else {
            return;
        };
        let is_full = self.callers.len() > PENDING_LIMIT;
        match self.callers.get_mut(&key) {
            Some(Caller {
                rescue: Some(_), ..
            }) => {}
            Some(caller) if failed => remember(&mut caller.failed, (function, sites.seen(record))),
            Some(caller)
                if if caller.optional {
                    ret().starts_with("\"Some(")
                } else {
                    record.outcome() == Some(Outcome::Ok)
                } =>
            {
                caller.rescue = Some((
                    (function, sites.seen(record)),
                    FxBuildHasher.hash_one(ret()),
                ));
            }
            None if !self.functions[function].ever_worked && !is_full => {
                self.callers.insert(
                    key,
                    Caller {
                        failed: vec![(function, sites.seen(record))],
                        optional: is_none,
                        rescue: None,
                    },
                );
            }
            _ => {}
        }
    }

    pub fn finish(self, functions: &[&str], witness: &Witness<'_>) -> Vec<Finding> {
        let finding = |choice: &Choice,
                       subject: &str,
                       name: &dyn Fn(usize) -> (String, String),
                       index: usize| {
            let (failure, (rescuer, rescue)) = choice.first.filter(|_| choice.is_masked())?;
            let ((event, first), (later_event, later)) = (name(index), name(rescuer));
            let (failures, masked) = (
                count(choice.failures as usize, "time"),
                count(choice.masked as usize, "time"),
            );
            Some(Finding {
                pattern: Pattern::FallbackMasking,
                subject: subject.into(),
                count: choice.masked,
                summary: format!(
                    "`{first}` failed all {failures}, and a later choice, `{later}`, hid that {masked}"
                ),
                events: vec![
                    witness.cite(failure, event, format!("`{first}` fails")),
                    witness.cite(rescue, later_event, format!("`{later}` works")),
                ],
            })
        };
        let function = |index: usize| (functions[index].to_owned(), functions[index].to_owned());
        let named = |index: usize| {
            (
                format!("{}.try", self.chains[self.names[index].0]),
                self.names[index].1.clone(),
            )
        };
        let of_functions = self
            .functions
            .iter()
            .enumerate()
            .filter_map(|(index, choice)| finding(choice, functions[index], &function, index));
        let of_events = (self.named.iter().enumerate()).filter_map(|(index, choice)| {
            finding(choice, &self.chains[self.names[index].0], &named, index)
        });
        of_functions.chain(of_events).collect()
    }
}

impl Choice {
    fn note(&mut self, worked: bool) {
        self.ever_worked |= worked;
        self.failures += u64::from(!worked);
    }

    fn is_masked(&self) -> bool {
        !self.ever_worked && self.masked >= ALWAYS && self.masked * 2 >= self.failures
    }
}

fn remember(failed: &mut Vec<Attempt>, attempt: Attempt) {
    failed.retain(|(choice, _)| *choice != attempt.0);
    if failed.len() < ROW_LIMIT {
        failed.push(attempt);
    }
}

fn mask(choices: &mut [Choice], failed: &[Attempt], rescue: Attempt) {
    for &(index, seen) in failed {
        choices[index].masked += 1;
        choices[index].first.get_or_insert((seen, rescue));
    }
}
