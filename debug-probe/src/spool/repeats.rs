//! Counts the turns of a loop that writes the same records over and over, instead of logging them.
//!
//! The first turns are logged, and so is the last. A turn is left out only if every call that
//! begins in it also ends in it, so that the rest of the log is whole.

use std::collections::hash_map::DefaultHasher;
use std::collections::VecDeque;
use std::hash::{Hash, Hasher};

use crate::clock::MILLISECOND;
use crate::format::Kind;
use crate::packed::wire::{Head, Input};
use crate::packed::Record;

/// A turn with more records is not noticed.
const LONGEST_TURN: usize = 128;
const TURNS_LOGGED: usize = 128;
/// No record waits longer than this for its turn to be judged.
const PATIENCE: u64 = 250 * MILLISECOND;

/// What one thread has written lately.
#[derive(Default)]
pub struct Repeats {
    /// The newest is first.
    recent: VecDeque<Outline>,
    /// The length of the turn that seems to repeat.
    period: usize,
    /// For how many records it has done so.
    matched: usize,
    /// Up to two turns that are not yet logged.
    waiting: VecDeque<Waiting>,
    /// How many turns were left out before those.
    turns: u64,
    /// The time of the first record that has waited.
    since: u64,
}

/// A record without its time and the numbers of its calls.
#[derive(Clone, Copy)]
struct Outline {
    hash: u64,
    /// How many records back the call that it belongs to began, or 0 if that is long ago.
    reach: usize,
    /// The call that it begins.
    opens: Option<u64>,
    is_exit: bool,
}

/// A record that was taken from the spool.
pub struct Waiting {
    pub time: u64,
    pub seq: u64,
    pub test: Vec<u8>,
    pub body: Vec<u8>,
}

/// What is to be logged now: a count if `turns` is not 0, and then the records.
pub struct Due {
    pub turns: u64,
    pub period: usize,
    pub records: VecDeque<Waiting>,
}

/// What becomes of a record.
pub enum Judged {
    Waits,
    /// It is to be logged, after those that were waiting.
    Logged(Option<Due>),
}

impl Repeats {
    pub fn judge(&mut self, record: Record<'_>, seq: u64, test: &[u8]) -> Judged {
        let Some(outline) = self.outline(record, test) else {
            self.recent.clear();
            return Judged::Logged(self.take());
        };
        let is_equal = |earlier: &Outline| earlier.hash == outline.hash;
        let repeats = self.period > 0 && self.recent.get(self.period - 1).is_some_and(is_equal);
        let mut judged = Judged::Logged(None);
        if !repeats {
            judged = Judged::Logged(self.take());
            self.period = self.recent.iter().position(is_equal).map_or(0, |at| at + 1);
            self.matched = 0;
        } else if !self.waiting.is_empty() || self.begins_a_turn() {
            self.wait(record, seq, test);
            judged = Judged::Waits;
        }
        self.matched = self.matched.saturating_add(1);
        self.recent.truncate(LONGEST_TURN - 1);
        self.recent.push_front(outline);
        judged
    }

    /// Gives what has waited too long by this time.
    pub fn overdue(&mut self, now: u64) -> Option<Due> {
        if now.saturating_sub(self.since) < PATIENCE {
            return None;
        }
        self.take()
    }

    fn take(&mut self) -> Option<Due> {
        (!self.waiting.is_empty()).then(|| Due {
            turns: std::mem::take(&mut self.turns),
            period: self.period,
            records: std::mem::take(&mut self.waiting),
        })
    }

    fn wait(&mut self, record: Record<'_>, seq: u64, test: &[u8]) {
        if self.waiting.is_empty() {
            self.since = record.time;
        } else if self.waiting.len() == 2 * self.period {
            self.waiting.drain(..self.period);
            self.turns += 1;
        }
        self.waiting.push_back(Waiting {
            time: record.time,
            seq,
            test: test.into(),
            body: record.body.into(),
        });
    }

    /// Whether enough turns are logged, and the last `period` records are one that stands alone.
    fn begins_a_turn(&self) -> bool {
        let turn = || self.recent.iter().take(self.period);
        let enters = || turn().filter(|it| it.opens.is_some()).count();
        self.matched >= TURNS_LOGGED * self.period
            && turn()
                .zip(1..)
                .all(|(it, age)| age + it.reach <= self.period)
            && enters() == turn().filter(|it| it.is_exit).count()
    }

    /// `None` for a record that must be logged in any case.
    fn outline(&self, record: Record<'_>, test: &[u8]) -> Option<Outline> {
        let mut values = Input(record.body);
        let site = Input(record.body).number()?;
        let head = Head::unpack(&mut values)?;
        let form = record.shape.forms.get(head.form);
        let form = form.filter(|_| record.shape.log.is_none())?;
        let opens = (form.kind == Kind::Enter).then_some(head.call);
        let owner = opens.map_or(head.call, |_| head.parent);
        let began = self.recent.iter().position(|it| it.opens == Some(owner));

        let mut hasher = DefaultHasher::new();
        let outcome = head.exit.map(|exit| exit.outcome);
        (site, head.form, outcome, began.ok_or(owner), test).hash(&mut hasher);
        // The number of a turn is no value of the program's.
        if !form.is_turn() {
            values.0.hash(&mut hasher);
        }
        Some(Outline {
            hash: hasher.finish(),
            reach: began.map_or(0, |at| at + 1),
            opens,
            is_exit: head.exit.is_some(),
        })
    }
}
