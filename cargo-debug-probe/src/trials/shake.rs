//! `trials --shake`: looks for delays that make a rare race common, and tests what they force.
//!
//! It tries delays until a run fails, and shrinks those to the few that matter. One of them
//! holds open the *window*: the stretch of one thread or task in which another must not run. The
//! rest of the trials force that order, and some more prevent it.

mod blame;
mod choice;
mod stops;
mod window;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use anyhow::Result;
use debug_probe::__cli::{Delay, Schedule};
use serde::{Deserialize, Serialize};

pub use self::blame::Blamed;
use self::choice::Choice;
use self::window::{Shown, Window};
use super::fisher::fails_more_by_chance;
use super::rank::{RankedSuspect, SuspectKind};
use super::result::Suspect;
use super::{Tally, Trial};
use crate::trace::tree::Tree;

/// Shrinking one schedule stops after this many runs.
const SHRINKING_RUNS: usize = 20;
/// A delay that must outlast something is made this many times as long.
const MARGIN: u32 = 4;
/// In microseconds.
const WINDOW_LENGTHS: RangeInclusive<u32> = 30_000..=500_000;
/// No other delay is lengthened beyond this.
const LONGEST_OTHER: u32 = 20_000;
const WINDOWS_TRIED: usize = 3;
/// The search goes on once a schedule has passed this many more runs than it has failed.
const PROBATION: u64 = 2;
/// An order is forced at least this often, beyond the trials if need be.
const FEWEST_FORCED: u64 = 10;
const PREVENTED_RUNS: u64 = 20;

/// What shaking has found.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Shaken {
    /// The number of the first trial that failed, other than by a delay that was merely too long.
    pub first_failure: Option<usize>,
    /// How many points the runs came to.
    pub points: usize,
    pub order: Option<Order>,
    /// They count in no arm.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extra_runs: Vec<Trial>,
}

/// The best schedule, and what it does.
#[derive(Clone, Serialize, Deserialize)]
pub struct Order {
    pub schedule: String,
    /// A command that runs it once.
    pub repeat: String,
    /// How many trials came before it was settled on.
    pub searched: usize,
    pub forced: Tally,
    /// The function with the window, and then those that ran in it. It is empty if no probed code
    /// ran during the delays, so that only their length can have mattered.
    pub blamed: Vec<Blamed>,
    pub prevented: Option<Prevented>,
    /// A trial that it made fail.
    pub failing_trial: Option<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Prevented {
    pub schedule: String,
    /// The window stayed open, and what ran in it was delayed until it had closed. Otherwise the
    /// window's delay was left out.
    pub holds_back: bool,
    #[serde(flatten)]
    pub tally: Tally,
}

impl Order {
    /// The chance that forcing it would have failed this much more often than preventing it, if
    /// the order made no difference.
    pub fn p_value(&self) -> Option<f64> {
        Some(fails_more_by_chance(
            self.forced,
            self.prevented.as_ref()?.tally,
        ))
    }

    /// There are none unless the order is shown to matter, at this confidence.
    pub fn suspects(&self, level: f64) -> Vec<RankedSuspect> {
        let p_value = self.p_value().filter(|&p_value| p_value <= 1.0 - level);
        let (Some(p_value), Some(Prevented { tally, .. })) = (p_value, &self.prevented) else {
            return Vec::new();
        };
        let forced = self.forced;
        let suspect = |blamed: &Blamed| RankedSuspect {
            seen: Suspect {
                function: blamed.function.clone(),
                at: blamed.at.clone(),
                what: blamed.what.clone(),
                failing: [forced.failures, forced.failures + tally.failures],
                passing: [forced.passes(), forced.passes() + tally.passes()],
            },
            kind: SuspectKind::Ordering,
            effect: false,
            p_value,
        };
        self.blamed.iter().map(suspect).collect()
    }
}

/// Makes the runs.
pub trait Trier {
    /// `None` once the trials are complete, or were interrupted. An `extra` run is none of them.
    fn run(&mut self, schedule: &Schedule, is_extra: bool) -> Result<Option<Ran>>;
    /// Notes that the last run failed only because a delay outlasted a time limit of the program's.
    fn mark_as_outlasted(&mut self);
    fn trials_done(&self) -> usize;
    fn is_test(&self, function: &str) -> bool;
}

pub struct Ran {
    pub failed: bool,
    pub tree: Tree,
}

/// Why no more runs are made.
enum Halt {
    Over,
    Error(anyhow::Error),
}

type IsTest<'a> = &'a dyn Fn(&str) -> bool;

type Going<T> = Result<T, Halt>;

/// Some delays, and a run that failed with them.
struct Lead {
    delays: Vec<Delay>,
    shown: Shown,
    /// The point of the window's delay, once a longer one has failed too.
    window: Option<u32>,
    was_luck: bool,
    /// The number of trials before it was settled, if they did not run out first.
    searched: Option<usize>,
    forced: Tally,
    failing_trial: Option<usize>,
}

struct Search<'a> {
    trier: &'a mut dyn Trier,
    choice: Choice,
    /// The places of the time limits that run out in passing runs too.
    routine_timeouts: BTreeSet<String>,
    first_failure: Option<usize>,
    /// The one that is being worked on is last.
    leads: Vec<Lead>,
}

pub fn shake(trier: &mut dyn Trier, seed: u64) -> Result<Shaken> {
    let mut search = Search {
        trier,
        choice: Choice::new(seed),
        routine_timeouts: BTreeSet::new(),
        first_failure: None,
        leads: Vec::new(),
    };
    ended(search.use_up_trials())?;
    let by_rate = |a: &Lead, b: &Lead| a.promise().total_cmp(&b.promise());
    let best = std::mem::take(&mut search.leads)
        .into_iter()
        .max_by(by_rate);
    Ok(Shaken {
        order: best.map(|lead| search.test(lead)).transpose()?,
        first_failure: search.first_failure,
        points: search.choice.points(),
        extra_runs: Vec::new(),
    })
}

fn ended(going: Going<()>) -> Result<()> {
    match going {
        Ok(()) | Err(Halt::Over) => Ok(()),
        Err(Halt::Error(error)) => Err(error),
    }
}

impl Search<'_> {
    fn use_up_trials(&mut self) -> Going<()> {
        loop {
            // The first run has no delay, since no point is known yet.
            let delays = self.choice.next_delays();
            let Some(shown) = self.explore(&delays)? else {
                continue;
            };
            self.first_failure.get_or_insert(self.trier.trials_done());
            if !shown.has_delays() {
                continue;
            }
            let mut lead = Lead::new(delays, shown);
            let going = self.follow(&mut lead);
            self.leads.extend(lead.is_worth_testing().then_some(lead));
            going?;
        }
    }

    /// Returns only if the lead does not fail often enough.
    fn follow(&mut self, lead: &mut Lead) -> Going<()> {
        // A failure that was luck would mislead every step of shrinking.
        if !self.distil(lead)? && !self.fails_again(lead)? {
            lead.was_luck = true;
            return Ok(());
        }
        self.shrink(lead)?;
        self.set_lengths(lead)?;
        self.force(lead)
    }

    fn fails_again(&mut self, lead: &mut Lead) -> Going<bool> {
        Ok(self.improve(lead, lead.delays.clone())? || self.improve(lead, lead.delays.clone())?)
    }

    /// Tries to get there in one step: with a window, and the delays that bring the others to it.
    /// Tells whether that failed too.
    fn distil(&mut self, lead: &mut Lead) -> Going<bool> {
        let windows = lead.shown.windows().iter().take(WINDOWS_TRIED);
        let guesses: Vec<_> = windows
            .map(|it| with_window(&it.essence, it.point, MARGIN))
            .collect();
        for guess in guesses {
            if self.improve(lead, guess)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Takes away halves of the delays, then quarters and so on, wherever the run still fails.
    fn shrink(&mut self, lead: &mut Lead) -> Going<()> {
        let end = self.trier.trials_done() + SHRINKING_RUNS;
        let mut size = lead.delays.len().div_ceil(2);
        while lead.delays.len() > 1 {
            let mut start = 0;
            while start < lead.delays.len() && size < lead.delays.len() {
                if self.trier.trials_done() >= end {
                    return Ok(());
                }
                let mut fewer = lead.delays.clone();
                fewer.drain(start..fewer.len().min(start + size));
                if !self.improve(lead, fewer)? {
                    start += size;
                }
            }
            if size == 1 {
                break;
            }
            size = size.div_ceil(2);
        }
        Ok(())
    }

    /// Finds the delay of the window, and gives each delay a length that holds under load. Any
    /// other only brings the threads into line, and has to end while the window is still open.
    fn set_lengths(&mut self, lead: &mut Lead) -> Going<()> {
        let windows = lead.shown.windows().iter().take(WINDOWS_TRIED);
        for point in Vec::from_iter(windows.map(|window| window.point)) {
            let scales = if lead.delays.len() > 1 {
                &[MARGIN, 1][..]
            } else {
                &[1]
            };
            for &scale in scales {
                if self.improve(lead, with_window(&lead.delays, point, scale))? {
                    lead.window = Some(point);
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn force(&mut self, lead: &mut Lead) -> Going<()> {
        lead.searched = Some(self.trier.trials_done());
        while lead.forced.passes() <= lead.forced.failures + PROBATION {
            if self.measure(&lead.delays, false, &mut lead.forced)? {
                lead.failing_trial = lead.failing_trial.or(Some(self.trier.trials_done() - 1));
            }
        }
        Ok(())
    }

    /// Measures both failure rates, as far as the user lets it.
    fn test(&mut self, mut lead: Lead) -> Result<Order> {
        let window = lead.shown.window(lead.window);
        let mut prevented = None;
        let mut measure = || {
            while lead.forced.trials < FEWEST_FORCED {
                self.measure(&lead.delays, true, &mut lead.forced)?;
            }
            let Some(window) = window else { return Ok(()) };
            let (delays, holds_back) = self.way_to_prevent(&lead.delays, window)?;
            let prevented = prevented.insert(Prevented {
                schedule: schedule(&delays, false).to_string(),
                holds_back,
                tally: Tally::default(),
            });
            while prevented.tally.trials < PREVENTED_RUNS {
                self.measure(&delays, true, &mut prevented.tally)?;
            }
            Ok(())
        };
        ended(measure())?;
        Ok(Order {
            schedule: schedule(&lead.delays, false).to_string(),
            repeat: String::new(),
            searched: lead.searched.unwrap_or(self.trier.trials_done()),
            forced: lead.forced,
            blamed: window.map(|it| it.blamed.clone()).unwrap_or_default(),
            prevented,
            failing_trial: lead.failing_trial,
        })
    }

    /// The first way that two runs pass with. Those runs count for nothing, since they were chosen.
    fn way_to_prevent(&mut self, forcing: &[Delay], window: &Window) -> Going<(Vec<Delay>, bool)> {
        for holds in &window.holds {
            let delays = [forcing, holds].concat();
            let mut tally = Tally::default();
            if !self.measure(&delays, true, &mut tally)?
                && !self.measure(&delays, true, &mut tally)?
            {
                return Ok((delays, true));
            }
        }
        let others = forcing.iter().filter(|delay| delay.point != window.point);
        Ok((others.copied().collect(), false))
    }

    /// Tells whether a run with these delays failed, and if so makes them the lead's.
    fn improve(&mut self, lead: &mut Lead, delays: Vec<Delay>) -> Going<bool> {
        let Some(shown) = self.explore(&delays)?.filter(Shown::has_delays) else {
            return Ok(false);
        };
        *lead = Lead::new(delays, shown);
        Ok(true)
    }

    /// A run that also lists its points. Gives what it shows, if it failed by more than a timeout.
    fn explore(&mut self, delays: &[Delay]) -> Going<Option<Shown>> {
        let Some(ran) = self.run(&schedule(delays, true), false)? else {
            return Ok(None);
        };
        let is_test = |function: &str| self.trier.is_test(function);
        self.choice.learn(&ran.tree, &is_test);
        Ok(ran.failed.then(|| Shown::of(&ran.tree, &is_test)))
    }

    /// Tells whether the run failed. One that a delay merely outlasted has not.
    fn measure(&mut self, delays: &[Delay], is_extra: bool, tally: &mut Tally) -> Going<bool> {
        let ran = self.run(&schedule(delays, false), is_extra)?;
        let failed = ran.is_some_and(|ran| ran.failed);
        tally.trials += 1;
        tally.failures += u64::from(failed);
        Ok(failed)
    }

    /// `None` for a run that failed because a delay outlasted a time limit.
    fn run(&mut self, schedule: &Schedule, is_extra: bool) -> Going<Option<Ran>> {
        let ran = self.trier.run(schedule, is_extra);
        let ran = ran.map_err(Halt::Error)?.ok_or(Halt::Over)?;
        let timeouts = window::timeouts(&ran.tree);
        if !ran.failed {
            (self.routine_timeouts).extend(timeouts.into_iter().map(|it| it.at));
        } else if (timeouts.iter())
            .any(|it| it.was_delayed && !self.routine_timeouts.contains(&it.at))
        {
            self.trier.mark_as_outlasted();
            self.choice.shorten_delays();
            return Ok(None);
        }
        Ok(Some(ran))
    }
}

impl Lead {
    /// It keeps only the delays that the run came to.
    fn new(mut delays: Vec<Delay>, shown: Shown) -> Self {
        delays.retain(|delay| shown.was_delayed_at(delay.point));
        Self {
            delays,
            shown,
            window: None,
            was_luck: false,
            searched: None,
            forced: Tally::default(),
            failing_trial: None,
        }
    }

    fn is_worth_testing(&self) -> bool {
        !self.was_luck && (self.forced.failures > 0 || self.forced.trials <= PROBATION)
    }

    /// Its failure rate, which is taken for a half before any run.
    fn promise(&self) -> f64 {
        (self.forced.failures + 1) as f64 / (self.forced.trials + 2) as f64
    }
}

/// The same delays, with the others `scale` times as long and that of `window` outlasting them.
fn with_window(delays: &[Delay], window: u32, scale: u32) -> Vec<Delay> {
    let others = delays.iter().filter(|delay| delay.point != window);
    let scaled = |delay: &Delay| (delay.micros * scale).min(LONGEST_OTHER.max(delay.micros));
    let all_others: u32 = others.map(scaled).sum();
    let length = (MARGIN * all_others).clamp(*WINDOW_LENGTHS.start(), *WINDOW_LENGTHS.end());
    let resized = |delay: &Delay| Delay {
        micros: if delay.point == window {
            length
        } else {
            scaled(delay)
        },
        ..*delay
    };
    delays.iter().map(resized).collect()
}

fn schedule(delays: &[Delay], lists_points: bool) -> Schedule {
    Schedule {
        delays: delays.to_vec(),
        lists_points,
    }
}
