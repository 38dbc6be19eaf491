//! Walks a run along a flow, keeping only the records that some line of it names.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::verdict::{Answer, Departure, Found, Verdict};
use super::{Rule, Stage};
use crate::text::{clip, count};
use crate::trace::condition::Condition;
use crate::trace::read::{InOrder, Reading};
use crate::trace::record::{Enter, Json, Kind, Payload, Place, Record, Time};

/// A hand-written helper may put an id in each event's name.
const NAMES_REMEMBERED: usize = 50_000;
/// How much of a record's data is kept, to show it.
const SHOWN: usize = 200;

pub struct Checker<'f> {
    /// The rules whose glob matches each event.
    named: FxHashMap<Box<str>, Rc<[usize]>>,
    /// The arguments of open calls whose return a rule is about.
    arguments: FxHashMap<(usize, Option<u64>), String>,
    queue: InOrder<Rc<Sighting>>,
    walk: Walk<'f>,
}

/// A record that has the name and stage of some rule.
struct Sighting {
    ts: Time,
    place: Place,
    process: usize,
    event: String,
    at: Option<String>,
    data: String,
    matches: Vec<usize>,
    /// The rules that it would match but for a value, and which value.
    misses: Vec<(usize, String)>,
}

struct Walk<'f> {
    rules: &'f [Rule],
    progress: Vec<Progress>,
    /// The ordered rule that matched last. The rules after it, up to one that must still happen,
    /// are open too.
    turn: usize,
    last: Option<Rc<Sighting>>,
    /// The first record that matches a later line than the one that is due.
    overtaken: Option<Rc<Sighting>>,
    /// The first rule that happened too often, where, and after what.
    broken: Option<(usize, Rc<Sighting>, Option<Rc<Sighting>>)>,
    /// Set once the sequence itself is broken, after which there is no telling whose turn it is.
    stopped: bool,
}

#[derive(Clone, Default)]
struct Progress {
    count: u64,
    near_miss: Option<Rc<Sighting>>,
    early: Option<Rc<Sighting>>,
}

impl<'f> Checker<'f> {
    pub(super) fn new(rules: &'f [Rule]) -> Self {
        let progress = vec![Progress::default(); rules.len()];
        let walk = Walk {
            rules,
            progress,
            turn: 0,
            last: None,
            overtaken: None,
            broken: None,
            stopped: false,
        };
        Self {
            named: FxHashMap::default(),
            arguments: FxHashMap::default(),
            queue: InOrder::default(),
            walk,
        }
    }

    pub fn see(&mut self, record: &Record<'_>) {
        let (rules, named) = (self.walk.rules, self.rules_naming(record.event));
        let call = (record.process, record.call());
        let live = || {
            named
                .iter()
                .copied()
                .filter(|&index| !rules[index].ordered || index >= self.walk.turn)
        };
        let returns =
            record.kind() == Kind::Enter && live().any(|index| rules[index].reads_arguments);
        let (stage, arguments) = match record.kind() {
            _ if named.is_empty() => return,
            Kind::Enter if returns => (
                Some(Stage::Start),
                self.arguments.insert(call, record.data().raw().into()),
            ),
            Kind::Enter => (Some(Stage::Start), None),
            Kind::Exit => (Some(Stage::Return), self.arguments.remove(&call)),
            Kind::Branch => (Some(Stage::Branch), None),
            _ => (None, None),
        };
        let entry = arguments.as_deref().map(|data| Record {
            payload: Payload::Enter(Enter {
                call: None,
                parent: None,
                arguments: Json::from_raw(data),
            }),
            ..*record
        });
        let (mut matches, mut misses) = (Vec::new(), Vec::new());
        for index in live().filter(|&index| stage.is_none_or(|stage| stage == rules[index].stage)) {
            let holds = |test: &Condition| {
                test.judge(record).or_else(|| test.judge(entry.as_ref()?)) == Some(true)
            };
            match rules[index].conditions.iter().find(|test| !holds(test)) {
                None => matches.push(index),
                Some(failed) if self.walk.wants_near_miss(index) => {
                    misses.push((index, mismatch(failed, record, entry.as_ref())))
                }
                Some(_) => {}
            }
        }
        if !matches.is_empty() || !misses.is_empty() {
            let Record {
                ts, place, process, ..
            } = *record;
            let (event, at, data) = (
                record.event.into(),
                record.at.map(String::from),
                clip(record.data().raw(), SHOWN).into(),
            );
            let sighting = Rc::new(Sighting {
                ts,
                place,
                process,
                event,
                at,
                data,
                matches,
                misses,
            });
            self.queue
                .push(ts, sighting)
                .for_each(|(_, sighting)| self.walk.take(&sighting));
        }
    }

    pub fn finish(mut self, reading: &Reading) -> Verdict {
        self.queue
            .rest()
            .for_each(|(_, sighting)| self.walk.take(&sighting));
        let verdict = self.walk.verdict(reading);
        match self
            .queue
            .failure()
            .filter(|_| self.walk.rules.iter().any(|rule| rule.ordered))
        {
            Some(why) => Verdict {
                answer: Answer::Inconclusive,
                departure: None,
                incomplete: Some(why),
                ..verdict
            },
            None => verdict,
        }
    }

    fn rules_naming(&mut self, event: &str) -> Rc<[usize]> {
        self.named.get(event).cloned().unwrap_or_else(|| {
            let rules = self.walk.rules;
            let named: Rc<[usize]> = (0..rules.len())
                .filter(|&index| rules[index].event.matches(event))
                .collect();
            if self.named.len() < NAMES_REMEMBERED {
                self.named.insert(event.into(), named.clone());
            }
            named
        })
    }
}

/// How a condition fails, in words. A field that an `exit` lacks is looked for on its `enter`.
fn mismatch(failed: &Condition, record: &Record<'_>, entry: Option<&Record<'_>>) -> String {
    let mut actual = None;
    for record in [record].into_iter().chain(entry) {
        failed.each_value(record, |path, text| {
            actual.get_or_insert_with(|| format!("{path} is {}, not {failed}", clip(text, SHOWN)));
        });
    }
    actual.unwrap_or_else(|| format!("it has no field `{}`", failed.field))
}

impl Walk<'_> {
    fn take(&mut self, sighting: &Rc<Sighting>) {
        for &index in sighting
            .matches
            .iter()
            .filter(|&&index| !self.rules[index].ordered)
        {
            self.tally(index, sighting);
        }
        if self.stopped {
            return;
        }
        let due = self.due();
        let open = self.turn..=due.unwrap_or(usize::MAX);
        let ordered = sighting
            .matches
            .iter()
            .copied()
            .filter(|&index| self.rules[index].ordered);
        // The line that is due goes first, so that `a`, `a` takes two records and `not *`, `a`
        // allows the `a`.
        let taker = ordered
            .clone()
            .find(|&index| Some(index) == due)
            .or_else(|| {
                let mut optional = ordered.clone().filter(|index| open.contains(index));
                optional
                    .clone()
                    .find(|&index| self.rules[index].at_most == Some(0))
                    .or_else(|| optional.next_back())
            });
        for index in ordered.filter(|index| index > open.end() && self.rules[*index].at_least > 0) {
            self.progress[index].early = Some(sighting.clone());
            self.overtaken.get_or_insert_with(|| sighting.clone());
        }
        if let Some(index) = taker {
            self.stopped = self.tally(index, sighting);
            if Some(index) == due {
                (self.turn, self.last, self.overtaken) = (index, Some(sighting.clone()), None);
                self.progress[index].near_miss = None;
            }
        } else if let Some(due) =
            due.filter(|due| sighting.misses.iter().any(|(index, _)| index == due))
        {
            self.progress[due]
                .near_miss
                .get_or_insert_with(|| sighting.clone());
        }
    }

    /// The first line of the sequence that must still happen.
    fn due(&self) -> Option<usize> {
        (self.turn..self.rules.len())
            .find(|&index| self.rules[index].ordered && self.is_short(index))
    }

    /// Only the first near miss since a line's last match is ever shown.
    fn wants_near_miss(&self, index: usize) -> bool {
        let Progress {
            count, near_miss, ..
        } = &self.progress[index];
        let missing = self.rules[index].at_least.saturating_sub(*count);
        self.rules[index].ordered && missing > u64::from(near_miss.is_some())
    }

    fn is_short(&self, index: usize) -> bool {
        self.progress[index].count < self.rules[index].at_least
    }

    /// Counts a match, and tells whether it is one too many.
    fn tally(&mut self, index: usize, sighting: &Rc<Sighting>) -> bool {
        self.progress[index].count += 1;
        let too_many = self.rules[index]
            .at_most
            .is_some_and(|most| self.progress[index].count > most);
        if too_many {
            self.broken
                .get_or_insert_with(|| (index, sighting.clone(), self.last.clone()));
        }
        too_many
    }

    fn verdict(&self, reading: &Reading) -> Verdict {
        let found = |sighting: &Rc<Sighting>| Found {
            event: sighting.event.clone(),
            data: sighting.data.clone(),
            at: sighting.at.clone(),
            process: reading.processes[sighting.process].label(),
            ts: sighting.ts,
            log: reading.locate(sighting.place),
        };
        let departure = |index: usize,
                         why,
                         at: Option<&Rc<Sighting>>,
                         after: Option<&Rc<Sighting>>| Departure {
            line: self.rules[index].line,
            expected: self.rules[index].text.clone(),
            why,
            found: at.map(found),
            after: after.map(found),
        };
        let excess = self.broken.as_ref().map(|(index, sighting, after)| {
            let why = match self.rules[*index].at_most {
                Some(most @ 1..) => {
                    format!("it happened more than {}", count(most as usize, "time"))
                }
                _ => "it happened".into(),
            };
            departure(*index, why, Some(sighting), after.as_ref())
        });
        let short_total = || {
            (0..self.rules.len()).find(|&index| !self.rules[index].ordered && self.is_short(index))
        };
        let lack = self
            .due()
            .filter(|_| !self.stopped)
            .or_else(short_total)
            .map(|index| {
                let (why, sighting) = self.shortfall(index);
                departure(index, why, sighting, self.last.as_ref())
            });
        let incomplete = reading.incomplete();
        let time = |departure: &Departure| {
            departure
                .found
                .as_ref()
                .map_or(Time(i64::MAX), |found| found.ts)
        };
        let (answer, departure) = match (excess, lack) {
            (Some(excess), Some(lack)) if incomplete.is_none() && time(&lack) < time(&excess) => {
                (Answer::Departed, Some(lack))
            }
            (Some(excess), _) => (Answer::Departed, Some(excess)),
            (None, Some(lack)) if incomplete.is_some() => (Answer::Inconclusive, Some(lack)),
            (None, Some(lack)) => (Answer::Departed, Some(lack)),
            (None, None) if incomplete.is_some() && self.could_still_break(reading) => {
                (Answer::Inconclusive, None)
            }
            (None, None) => (Answer::Followed, None),
        };
        let incomplete = incomplete.filter(|_| answer == Answer::Inconclusive);
        Verdict {
            answer,
            lines: self.rules.len(),
            departure,
            incomplete,
        }
    }

    /// Why a line did not happen often enough, and the record that shows it best.
    fn shortfall(&self, index: usize) -> (String, Option<&Rc<Sighting>>) {
        let Progress {
            count: times,
            near_miss,
            early,
        } = &self.progress[index];
        let so_far = match times {
            0 => "it did not happen".into(),
            _ => format!("it happened only {}", count(*times as usize, "time")),
        };
        let miss = near_miss
            .as_ref()
            .and_then(|near| near.misses.iter().find(|(missed, _)| *missed == index));
        match (
            miss,
            early,
            self.overtaken
                .as_ref()
                .filter(|_| self.rules[index].ordered),
        ) {
            (Some((_, why)), ..) => (
                format!("{so_far}; in the nearest record, {why}"),
                near_miss.as_ref(),
            ),
            (_, Some(early), _) => (
                format!("{so_far} in its turn: it came too early"),
                Some(early),
            ),
            (_, _, Some(later)) => (
                format!("{so_far}; the run went on to a later line"),
                Some(later),
            ),
            _ => (format!("{so_far} before the log ends"), None),
        }
    }

    /// Whether a record that was lost could be one too many. A lost end cannot reopen a line whose
    /// turn is over.
    fn could_still_break(&self, reading: &Reading) -> bool {
        let from = if reading.damage.torn.count > 0 && reading.truncated.is_none() {
            0
        } else {
            self.turn
        };
        self.rules
            .iter()
            .enumerate()
            .any(|(index, rule)| rule.at_most.is_some() && (!rule.ordered || index >= from))
    }
}
