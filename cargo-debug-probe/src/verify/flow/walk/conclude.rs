//! From where a walk ended, to the verdict and the first departure.

use super::{Candidate, Walk};
use crate::text::count;
use crate::trace::read::Reading;
use crate::trace::record::Time;
use crate::verify::flow::verdict::{CitedRecord, Departure, FlowAnswer, FlowVerdict};

impl Walk<'_> {
    /// A record too many is a departure even in an incomplete log. A missing one may just be lost.
    pub fn verdict(&self, reading: &Reading) -> FlowVerdict {
        let incomplete = reading.incomplete().or_else(|| reading.uncountable());
        let is_whole = incomplete.is_none();
        let (answer, departure) = match (self.excess(reading), self.shortfall(reading)) {
            (Some(excess), Some(short)) if is_whole && time_of(&short) < time_of(&excess) => {
                (FlowAnswer::Departed, Some(short))
            }
            // What would have moved the sequence on may lie in the gap.
            (Some(excess), _) if reading.gap.is_some() && self.has_excess_in_sequence() => {
                (FlowAnswer::Inconclusive, Some(excess))
            }
            (Some(excess), _) => (FlowAnswer::Departed, Some(excess)),
            (None, Some(short)) if is_whole => (FlowAnswer::Departed, Some(short)),
            (None, Some(short)) => (FlowAnswer::Inconclusive, Some(short)),
            (None, None) if is_whole || !self.a_lost_record_could_be_an_excess(reading) => {
                (FlowAnswer::Followed, None)
            }
            (None, None) => (FlowAnswer::Inconclusive, None),
        };
        FlowVerdict {
            answer,
            lines: self.rules.len(),
            departure,
            incomplete: match answer {
                FlowAnswer::Inconclusive => incomplete,
                FlowAnswer::Followed | FlowAnswer::Departed => None,
            },
        }
    }

    fn has_excess_in_sequence(&self) -> bool {
        (self.first_excess.as_ref()).is_some_and(|excess| self.rules[excess.rule].is_ordered)
    }

    /// The first rule that happened too often.
    fn excess(&self, reading: &Reading) -> Option<Departure> {
        let excess = self.first_excess.as_ref()?;
        let rule = &self.rules[excess.rule];
        let why = match rule.count.most {
            Some(0) | None => "it happened".into(),
            Some(most) => format!("it happened more than {}", count(most as usize, "time")),
        };
        Some(Departure {
            line: rule.line,
            expected: rule.text.clone(),
            why,
            found: Some(cite(&excess.record, reading)),
            after: excess.after.as_ref().map(|record| cite(record, reading)),
        })
    }

    /// The rule that is still due, or else the first `total` that did not happen often enough.
    fn shortfall(&self, reading: &Reading) -> Option<Departure> {
        let is_short_total = |&rule: &usize| !self.rules[rule].is_ordered && self.is_short(rule);
        let rule = match self.due() {
            Some(due) if !self.is_sequence_broken => due,
            _ => (0..self.rules.len()).find(is_short_total)?,
        };
        let (why, found) = self.explain_shortfall(rule);
        let after = self.last_in_sequence.as_ref();
        Some(Departure {
            line: self.rules[rule].line,
            expected: self.rules[rule].text.clone(),
            why,
            found: found.map(|record| cite(record, reading)),
            after: after.map(|record| cite(record, reading)),
        })
    }

    /// Why a rule did not happen often enough, and the record that shows it best.
    fn explain_shortfall(&self, rule: usize) -> (String, Option<&Candidate>) {
        let progress = &self.progress[rule];
        let so_far = match progress.count {
            0 => "it did not happen".into(),
            times => format!("it happened only {}", count(times as usize, "time")),
        };
        if let Some(nearest) = progress.near_miss.as_deref()
            && let Some(miss) = nearest.near_miss_of(rule)
        {
            let why = format!("{so_far}; in the nearest record, {}", miss.why);
            (why, Some(nearest))
        } else if let Some(early) = progress.too_early.as_deref() {
            let why = format!("{so_far} in its turn: it came too early");
            (why, Some(early))
        } else if self.rules[rule].is_ordered
            && let Some(ahead) = self.first_ahead.as_deref()
        {
            let why = format!("{so_far}; the run went on to a later line");
            (why, Some(ahead))
        } else {
            (format!("{so_far} before the log ends"), None)
        }
    }

    /// A torn line, a gap and a repeat may be anywhere in the run, but a lost end cannot reopen a
    /// rule that the sequence has passed.
    fn a_lost_record_could_be_an_excess(&self, reading: &Reading) -> bool {
        let is_torn = reading.damage.torn.count > 0 && reading.truncated.is_none();
        let may_be_anywhere = is_torn || reading.gap.is_some() || reading.repeated.is_some();
        (0..self.rules.len())
            .filter(|&rule| may_be_anywhere || !self.has_passed(rule))
            .any(|rule| self.rules[rule].count.most.is_some())
    }
}

/// A departure that no record shows is at the end of the run.
fn time_of(departure: &Departure) -> Time {
    departure.found.as_ref().map_or(Time::MAX, |found| found.ts)
}

fn cite(record: &Candidate, reading: &Reading) -> CitedRecord {
    CitedRecord {
        event: record.event.clone(),
        data: record.data.clone(),
        at: record.at.clone(),
        process: reading.processes[record.process].label(),
        ts: record.ts,
        log: reading.locate(record.place),
    }
}
