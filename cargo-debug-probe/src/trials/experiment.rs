//! An experiment with two arms: its hypothesis, when it may stop, and what its tallies say.

use serde::{Deserialize, Serialize};

use super::plan::{FIRST_ARM, SECOND_ARM};
use super::result::ExperimentVerdict;
use super::stats::{Tally, difference_interval, likely_tallies};

/// How often an experiment that may stop early looks at its tallies.
const LOOKS: u64 = 5;
/// The probability with which the advised number of trials gives a verdict.
pub const POWER: f64 = 0.8;
/// No more trials than this are run in an arm, or advised.
pub const MOST_TRIALS: u64 = 1_000_000;
/// Where the arms look too alike for the hypothesis ever to be settled, the advice is to rule out
/// an effect that is this much larger.
const SMALL_EFFECT: f64 = 0.05;
/// Two effects within this of each other differ only by rounding.
const ROUNDING: f64 = 1e-9;

#[derive(Serialize, Deserialize)]
pub struct Hypothesis {
    pub statement: String,
    pub direction: Direction,
    /// The smallest difference between the failure rates that matters, from 0 to 1.
    pub min_effect: f64,
    pub stop: Stop,
    /// Decides the order of the runs.
    pub seed: u64,
}

/// What the second arm is expected to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// The second arm fails less often than the first
    #[default]
    Less,
    /// The second arm fails more often than the first
    More,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// Run every trial
    #[default]
    Fixed,
    /// Look after each fifth of the trials and stop at a verdict; the intervals are wider to pay
    /// for the looks
    Early,
}

/// A hypothesis, with the size and the confidence that were planned for it.
#[derive(Clone, Copy)]
pub struct Design<'a> {
    pub hypothesis: &'a Hypothesis,
    /// In each arm.
    pub trials: u64,
    pub level: f64,
}

#[derive(Clone, Copy, Serialize)]
pub struct Conclusion {
    pub verdict: ExperimentVerdict,
    /// The difference between the failure rates; positive is the direction of the hypothesis.
    pub effect: f64,
    pub interval: [f64; 2],
    /// For an inconclusive result.
    pub settled_by: Option<Advice>,
}

/// A new experiment that would probably reach a verdict, if the true rates are the observed ones.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Advice {
    /// In each arm.
    pub trials: u64,
    pub min_effect: f64,
}

impl Direction {
    /// In words, given the names of the arms.
    pub fn prediction(self, first: &str, second: &str) -> String {
        match self {
            Self::Less => format!("`{second}` fails less often than `{first}`"),
            Self::More => format!("`{second}` fails more often than `{first}`"),
        }
    }
}

impl Hypothesis {
    /// The arm of each run. Each pair of runs has both arms, so that drift in the machine falls on
    /// them alike.
    pub fn order(&self) -> impl Iterator<Item = usize> + use<> {
        let mut random = fastrand::Rng::with_seed(self.seed);
        let next_pair = move || {
            if random.bool() {
                [FIRST_ARM, SECOND_ARM]
            } else {
                [SECOND_ARM, FIRST_ARM]
            }
        };
        std::iter::repeat_with(next_pair).flatten()
    }
}

impl Design<'_> {
    /// Whether the stopping rule ends the experiment at these tallies.
    pub fn stops_at(self, arms: [Tally; 2]) -> bool {
        let [first, second] = arms;
        let done = first.trials;
        if done != second.trials {
            return false;
        }
        if done >= self.trials {
            return true;
        }
        let is_a_look = (1..self.looks()).any(|look| done == (self.trials * look).div_ceil(LOOKS));
        is_a_look && self.verdict(arms) != ExperimentVerdict::Inconclusive
    }

    /// An experiment that ended against its stopping rule has no verdict: the moment may have been
    /// chosen.
    pub fn conclude(self, arms: [Tally; 2]) -> Conclusion {
        let verdict = if self.stops_at(arms) {
            self.verdict(arms)
        } else {
            ExperimentVerdict::Inconclusive
        };
        let settled_by = match verdict {
            ExperimentVerdict::Inconclusive => self.advise(arms),
            ExperimentVerdict::Supported | ExperimentVerdict::Contradicted => None,
        };
        Conclusion {
            verdict,
            effect: self.effect(arms),
            interval: self.interval(arms),
            settled_by,
        }
    }

    fn looks(self) -> u64 {
        match self.hypothesis.stop {
            Stop::Fixed => 1,
            Stop::Early => LOOKS,
        }
    }

    /// First the arm that is expected to fail more.
    fn as_expected(self, [first, second]: [Tally; 2]) -> [Tally; 2] {
        match self.hypothesis.direction {
            Direction::Less => [first, second],
            Direction::More => [second, first],
        }
    }

    fn effect(self, arms: [Tally; 2]) -> f64 {
        let [high, low] = self.as_expected(arms);
        high.rate() - low.rate()
    }

    /// The looks share the allowed error, so the interval holds at whichever of them the experiment
    /// stops.
    fn interval(self, arms: [Tally; 2]) -> [f64; 2] {
        let [high, low] = self.as_expected(arms);
        let error_of_each_look = (1.0 - self.level) / self.looks() as f64;
        difference_interval(high, low, 1.0 - error_of_each_look)
    }

    fn verdict(self, arms: [Tally; 2]) -> ExperimentVerdict {
        judge(self.interval(arms), self.hypothesis.min_effect)
    }

    fn advise(self, arms: [Tally; 2]) -> Option<Advice> {
        if arms.iter().any(|arm| arm.trials == 0) {
            return None;
        }
        let asked = self.hypothesis.min_effect;
        self.advise_for(arms, asked)
            .or_else(|| self.advise_for(arms, asked + SMALL_EFFECT))
    }

    /// The smallest larger experiment that would probably tell the effect from `min_effect`.
    fn advise_for(self, arms: [Tally; 2], min_effect: f64) -> Option<Advice> {
        // No number of trials tells an effect from itself.
        if (self.effect(arms) - min_effect).abs() < ROUNDING {
            return None;
        }
        let [high, _] = self.as_expected(arms);
        let mut trials = next_round_number(high.trials);
        while trials <= MOST_TRIALS {
            if self.power(arms, trials, min_effect) >= POWER {
                return Some(Advice { trials, min_effect });
            }
            trials = next_round_number(trials);
        }
        None
    }

    /// The probability of a verdict from `trials` in each arm, at the observed rates.
    fn power(self, arms: [Tally; 2], trials: u64, min_effect: f64) -> f64 {
        let [firsts, seconds] = arms.map(|arm| likely_tallies(arm.rate(), trials));
        let mut power = 0.0;
        for first in &firsts {
            for second in &seconds {
                let interval = self.interval([first.tally, second.tally]);
                if judge(interval, min_effect) != ExperimentVerdict::Inconclusive {
                    power += first.probability * second.probability;
                }
            }
        }
        power
    }
}

fn judge([low, high]: [f64; 2], min_effect: f64) -> ExperimentVerdict {
    if low > min_effect {
        ExperimentVerdict::Supported
    } else if high < min_effect {
        ExperimentVerdict::Contradicted
    } else {
        ExperimentVerdict::Inconclusive
    }
}

/// A number of two significant digits, about a twentieth more than `n`.
fn next_round_number(n: u64) -> u64 {
    let at_least = n + n / 20 + 1;
    let second_digit = 10_u64.pow(at_least.ilog10().saturating_sub(1));
    at_least.next_multiple_of(second_digit)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hypothesis(stop: Stop, min_effect: f64) -> Hypothesis {
        Hypothesis {
            statement: String::new(),
            direction: Direction::Less,
            min_effect,
            stop,
            seed: 1,
        }
    }

    fn arms(failures: [u64; 2], trials: u64) -> [Tally; 2] {
        failures.map(|failures| Tally { failures, trials })
    }

    /// The shares of simulated experiments that end supported, and contradicted.
    fn simulate(design: Design, rates: [f64; 2]) -> [f64; 2] {
        const EXPERIMENTS: usize = 2000;
        let mut random = fastrand::Rng::with_seed(7);
        let mut experiment = || {
            let mut arms = [Tally::default(); 2];
            for arm in design.hypothesis.order() {
                arms[arm].trials += 1;
                arms[arm].failures += u64::from(random.f64() < rates[arm]);
                if design.stops_at(arms) {
                    break;
                }
            }
            design.verdict(arms)
        };
        let verdicts: Vec<_> = (0..EXPERIMENTS).map(|_| experiment()).collect();
        let share = |wanted| {
            verdicts
                .iter()
                .filter(|&&verdict| verdict == wanted)
                .count() as f64
                / EXPERIMENTS as f64
        };
        [
            share(ExperimentVerdict::Supported),
            share(ExperimentVerdict::Contradicted),
        ]
    }

    #[test]
    fn simulated_equal_arms_are_supported_no_more_often_than_the_level_allows() {
        for stop in [Stop::Fixed, Stop::Early] {
            let mut worst: f64 = 0.0;
            for (trials, rate) in [(2, 0.5), (10, 0.5), (30, 0.2), (100, 0.05), (100, 0.5)] {
                let design = Design {
                    hypothesis: &hypothesis(stop, 0.0),
                    trials,
                    level: 0.95,
                };
                let [supported, contradicted] = simulate(design, [rate; 2]);
                assert!(
                    supported + contradicted <= 0.05,
                    "{supported}, {contradicted}: {trials} at {rate}, {stop:?}"
                );
                worst = worst.max(supported);
            }
            println!("equal arms, {stop:?}: supported in at most {worst}");
        }
    }

    #[test]
    fn summed_over_all_tallies_equal_arms_keep_within_each_level() {
        for level in [0.8, 0.95, 0.99] {
            let mut worst: f64 = 0.0;
            for trials in (1..=20).chain([50, 100]) {
                for rate in [0.01, 0.05, 0.1, 0.3, 0.5, 0.9] {
                    let design = Design {
                        hypothesis: &hypothesis(Stop::Fixed, 0.0),
                        trials,
                        level,
                    };
                    // By symmetry, half of the verdicts are `supported`.
                    worst = worst.max(
                        design.power(arms([(rate * 100.0) as u64; 2], 100), trials, 0.0) / 2.0,
                    );
                }
            }
            println!("equal arms, level {level}: supported in at most {worst}");
            assert!(
                worst > 0.0 && worst <= (1.0 - level) / 2.0,
                "{worst} at {level}"
            );
        }
    }

    #[test]
    fn the_advised_number_of_trials_settles_four_in_five_simulated_experiments() {
        let hypothesis = &hypothesis(Stop::Fixed, 0.0);
        for failures in [[4, 0], [8, 4]] {
            let conclusion = Design {
                hypothesis,
                trials: 20,
                level: 0.95,
            }
            .conclude(arms(failures, 20));
            let trials = conclusion.settled_by.unwrap().trials;
            let [supported, _] = simulate(
                Design {
                    hypothesis,
                    trials,
                    level: 0.95,
                },
                failures.map(|n| n as f64 / 20.0),
            );
            println!("{failures:?} of 20: {trials} trials advised, supported in {supported}");
            assert!(
                (0.77..0.88).contains(&supported),
                "{supported} with {trials}"
            );
        }
    }

    #[test]
    fn for_identical_tallies_the_advice_is_to_rule_out_a_small_effect() {
        let design = Design {
            hypothesis: &hypothesis(Stop::Fixed, 0.0),
            trials: 20,
            level: 0.95,
        };
        let advice = design.conclude(arms([0, 0], 20)).settled_by.unwrap();
        let advised = Design {
            hypothesis: &hypothesis(Stop::Fixed, advice.min_effect),
            trials: advice.trials,
            ..design
        };
        assert_eq!(
            advised.conclude(arms([0, 0], advice.trials)).verdict,
            ExperimentVerdict::Contradicted
        );
    }

    #[test]
    fn the_verdict_follows_the_direction_and_the_smallest_effect() {
        let verdict = |direction, min_effect| {
            let hypothesis = &Hypothesis {
                direction,
                ..hypothesis(Stop::Fixed, min_effect)
            };
            Design {
                hypothesis,
                trials: 100,
                level: 0.95,
            }
            .conclude(arms([30, 5], 100))
            .verdict
        };
        assert_eq!(verdict(Direction::Less, 0.0), ExperimentVerdict::Supported);
        assert_eq!(
            verdict(Direction::Less, 0.2),
            ExperimentVerdict::Inconclusive
        );
        assert_eq!(
            verdict(Direction::Less, 0.5),
            ExperimentVerdict::Contradicted
        );
        assert_eq!(
            verdict(Direction::More, 0.0),
            ExperimentVerdict::Contradicted
        );
    }

    #[test]
    fn only_a_planned_look_can_give_a_verdict() {
        let verdict = |stop, done| {
            Design {
                hypothesis: &hypothesis(stop, 0.0),
                trials: 100,
                level: 0.95,
            }
            .conclude(arms([done, 0], done))
            .verdict
        };
        assert_eq!(verdict(Stop::Fixed, 20), ExperimentVerdict::Inconclusive);
        assert_eq!(verdict(Stop::Early, 20), ExperimentVerdict::Supported);
        assert_eq!(verdict(Stop::Early, 21), ExperimentVerdict::Inconclusive);
    }
}
