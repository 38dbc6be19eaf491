//! Walks along the lines of a flow, as the records that they are about come in time order.
//!
//! A rule is named by its index here. The rule that is *due* is the first one in the sequence that
//! has not yet happened often enough.

mod conclude;

use std::rc::Rc;

use super::Rule;
use crate::trace::record::{Place, Time};

/// A record that matches some rule, or nearly does.
pub struct Candidate {
    pub ts: Time,
    pub place: Place,
    pub process: usize,
    pub event: String,
    pub at: Option<String>,
    pub data: String,
    /// In the file's order.
    pub matches: Vec<usize>,
    pub near_misses: Vec<NearMiss>,
}

/// A rule that a record would match but for a value.
pub struct NearMiss {
    pub rule: usize,
    pub why: String,
}

pub struct Walk<'f> {
    rules: &'f [Rule],
    /// One for each rule.
    progress: Vec<Progress>,
    /// The last rule that was matched while it was due. It and the rules after it, up to the one
    /// that is due, can take a record.
    current: usize,
    /// The record that matched `current`.
    last_in_sequence: Option<Rc<Candidate>>,
    /// The first record since then to match a later rule than the one that is due.
    first_ahead: Option<Rc<Candidate>>,
    first_excess: Option<Excess>,
    /// Set once a rule of the sequence has happened too often. Nothing is due after that.
    is_sequence_broken: bool,
}

#[derive(Clone, Default)]
struct Progress {
    count: u64,
    /// The first record that nearly matched while the rule was due, since its last match.
    near_miss: Option<Rc<Candidate>>,
    /// The last record that matched before the rule was due.
    too_early: Option<Rc<Candidate>>,
}

/// A record that matched a rule once too often.
struct Excess {
    rule: usize,
    record: Rc<Candidate>,
    after: Option<Rc<Candidate>>,
}

impl Candidate {
    fn near_miss_of(&self, rule: usize) -> Option<&NearMiss> {
        self.near_misses.iter().find(|miss| miss.rule == rule)
    }
}

impl<'f> Walk<'f> {
    pub fn new(rules: &'f [Rule]) -> Self {
        Self {
            rules,
            progress: vec![Progress::default(); rules.len()],
            current: 0,
            last_in_sequence: None,
            first_ahead: None,
            first_excess: None,
            is_sequence_broken: false,
        }
    }

    /// Whether the sequence has gone on past this rule, so that no record can count for it.
    pub fn has_passed(&self, rule: usize) -> bool {
        self.rules[rule].is_ordered && rule < self.current
    }

    /// Whether a near miss could still be shown. One that is kept already gives way only to a match
    /// that leaves the rule short.
    pub fn wants_near_miss(&self, rule: usize) -> bool {
        let progress = &self.progress[rule];
        let missing = self.rules[rule].count.least.saturating_sub(progress.count);
        let fewest_missing = if progress.near_miss.is_some() { 2 } else { 1 };
        self.rules[rule].is_ordered && missing >= fewest_missing
    }

    pub fn take(&mut self, record: &Rc<Candidate>) {
        for &rule in &record.matches {
            if !self.rules[rule].is_ordered {
                self.count_match(rule, record);
            }
        }
        if !self.is_sequence_broken {
            self.take_in_sequence(record);
        }
    }

    fn take_in_sequence(&mut self, record: &Rc<Candidate>) {
        let due = self.due();
        if let Some(due) = due {
            self.note_matches_ahead(due, record);
        }
        if let Some(rule) = self.rule_that_takes(record, due) {
            self.count_match(rule, record);
            self.is_sequence_broken = self.is_over(rule);
            if Some(rule) == due {
                self.current = rule;
                self.last_in_sequence = Some(record.clone());
                self.first_ahead = None;
                self.progress[rule].near_miss = None;
            }
        } else if let Some(due) = due
            && record.near_miss_of(due).is_some()
        {
            let near_miss = &mut self.progress[due].near_miss;
            near_miss.get_or_insert_with(|| record.clone());
        }
    }

    /// A record counts for one rule of the sequence at most.
    ///
    /// The rule that is due goes first, so that `a`, `a` takes two records and `not *`, `a` allows
    /// the `a`. Next comes a `not`, and then the last rule that is open.
    fn rule_that_takes(&self, record: &Candidate, due: Option<usize>) -> Option<usize> {
        if due.is_some_and(|due| record.matches.contains(&due)) {
            return due;
        }
        let open = self.current..due.unwrap_or(self.rules.len());
        let is_open = |rule: &usize| self.rules[*rule].is_ordered && open.contains(rule);
        let open_matches = || record.matches.iter().copied().filter(is_open);
        let forbidden = open_matches().find(|&rule| self.rules[rule].count.most == Some(0));
        forbidden.or_else(|| open_matches().next_back())
    }

    fn note_matches_ahead(&mut self, due: usize, record: &Rc<Candidate>) {
        for &rule in &record.matches {
            let is_required = self.rules[rule].is_ordered && self.rules[rule].count.least > 0;
            if rule > due && is_required {
                self.progress[rule].too_early = Some(record.clone());
                self.first_ahead.get_or_insert_with(|| record.clone());
            }
        }
    }

    fn count_match(&mut self, rule: usize, record: &Rc<Candidate>) {
        self.progress[rule].count += 1;
        if self.first_excess.is_none() && self.is_over(rule) {
            self.first_excess = Some(Excess {
                rule,
                record: record.clone(),
                after: self.last_in_sequence.clone(),
            });
        }
    }

    fn due(&self) -> Option<usize> {
        (self.current..self.rules.len())
            .find(|&rule| self.rules[rule].is_ordered && self.is_short(rule))
    }

    fn is_short(&self, rule: usize) -> bool {
        self.progress[rule].count < self.rules[rule].count.least
    }

    fn is_over(&self, rule: usize) -> bool {
        let most = self.rules[rule].count.most;
        most.is_some_and(|most| self.progress[rule].count > most)
    }
}
