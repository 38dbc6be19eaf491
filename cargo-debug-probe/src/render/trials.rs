//! The plan of a set of trials, and its result.

use std::fmt::{self, Display, Write};

use serde::Serialize;

mod shake;

use super::failure::short_place;
use crate::host::console::Message;
use crate::text::style::{BAD, BOLD, DIM, GOOD, WARN};
use crate::text::{count, inert, percent};
use crate::trials::experiment::{Advice, Conclusion, Hypothesis, MOST_TRIALS, POWER, Stop};
use crate::trials::plan::Plan;
use crate::trials::rank::{RankFinding, RankedSuspect, Ranking};
use crate::trials::result::{ExperimentVerdict, Rate};
use crate::trials::summary::{NextStep, Outlook, Summary};

const SMALLEST_P_VALUE_SHOWN: f64 = 0.001;

/// What was written down before the first run.
#[derive(Serialize)]
pub struct Registered<'a> {
    pub name: Option<&'a str>,
    #[serde(flatten)]
    pub plan: &'a Plan,
}

/// A plan that is not run.
#[derive(Serialize)]
pub struct DryRun<'a>(pub Registered<'a>);

impl Message for Registered<'_> {
    const REASON: &'static str = "plan";

    fn human(&self, out: &mut String) -> fmt::Result {
        let plan = self.plan;
        for arm in &plan.arms {
            labelled(out, &arm.name, &arm.command)?;
        }
        if let Some(reset) = &plan.reset {
            labelled(out, "reset", reset)?;
        }
        let seconds = plan.timeout_ms as f64 / 1e3;
        let trials = format!("{}; at most {seconds} s each", size(plan));
        labelled(out, "trials", &trials)?;
        if let Some(seed) = plan.shake {
            labelled(out, "delays", &format!("searched for, from seed {seed}"))?;
        }
        if let Some(schedule) = &plan.schedule {
            labelled(out, "delays", schedule)?;
        }

        if let Some(hypothesis) = &plan.hypothesis
            && let [first, second] = plan.arms.as_slice()
        {
            let prediction = hypothesis.direction.prediction(&first.name, &second.name);
            if hypothesis.statement != prediction {
                labelled(out, "hypothesis", &hypothesis.statement)?;
            }
            let margin = margin(hypothesis);
            let level = percent(plan.level);
            let prediction = format!("{prediction}{margin}, at {level} confidence");
            labelled(out, "prediction", &prediction)?;
        }
        writeln!(out)
    }
}

impl Message for DryRun<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        self.0.human(out)?;
        writeln!(out, "Nothing was run.")
    }
}

impl Message for Summary<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        for arm in &self.arms {
            if self.conclusion.is_some() {
                write!(out, "{BOLD}{}{BOLD:#}: ", inert(&arm.name))?;
            }
            rate(out, arm)?;
        }
        caveats(out, self)?;
        shake::write(out, self)?;
        if let Some(ranking) = &self.ranking {
            if self.shake.as_ref().is_none_or(|it| it.order.is_none()) {
                finding(out, ranking)?;
            }
            suspects(out, self, ranking)?;
        }
        if let Some(conclusion) = self.conclusion
            && let Some(hypothesis) = &self.trials.plan.hypothesis
        {
            effect(out, conclusion, self.trials.plan.level)?;
            verdict(out, conclusion.verdict, hypothesis)?;
        }
        if let Some(found) = self.outlook() {
            outlook(out, found)?;
        }

        writeln!(out)?;
        let kept = self.passing_run.into_iter().chain(self.failing_run);
        let kept: Vec<_> = kept.map(inert).collect();
        if !kept.is_empty() {
            write!(out, "Kept `{}`. ", kept.join("` and `"))?;
        }
        writeln!(out, "Every run is listed in {}.", inert(&self.record))
    }
}

impl Display for NextStep<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Prove => {
                f.write_str("write a regression test, then `cargo debug-probe prove -- cargo test`")
            }
            Self::ProveWith(repeat) => {
                let command = inert(repeat);
                write!(
                    f,
                    "fix it, then `cargo debug-probe prove -n 5 -- {command}`"
                )
            }
            Self::RelaxTimeLimit => {
                f.write_str("give the program's own time limits more room, then shake it again")
            }
            Self::NewExperiment(Advice { trials, min_effect }) => {
                let mut flags = format!("-n {trials}");
                if min_effect > 0.0 {
                    write!(flags, " --min-effect {}", percent(min_effect))?;
                }
                write!(f, "start a new experiment with `{flags}`")
            }
            Self::RankOtherSuspects => {
                f.write_str("trials of one command, with probes, rank other suspects")
            }
            Self::RaiseTimeout => {
                f.write_str("every run timed out: if the command is only slow, raise `--timeout`")
            }
            Self::AddProbes => f.write_str("run the trials again with probes, as by `--probe .`"),
            Self::ProbeMore => {
                f.write_str("try again with more probes, as by `--probe . --branches --state`")
            }
            Self::Diff {
                passing: good,
                failing: bad,
            } => write!(
                f,
                "`cargo debug-probe diff {good} {bad}` shows where two runs part"
            ),
            Self::Show { failing: run } => {
                write!(f, "`cargo debug-probe show {run}` shows a failing run")
            }
            Self::MoreTrials => f.write_str("try more trials with `-n`, or `--until-fail`"),
        }
    }
}

/// One line of the plan.
fn labelled(out: &mut String, label: &str, text: &str) -> fmt::Result {
    let label = format!("{label}:");
    writeln!(out, "{BOLD}{label:<11}{BOLD:#} {}", inert(text))
}

/// How many trials a plan runs, and when it stops.
fn size(plan: &Plan) -> String {
    let trials = plan.trials;
    match &plan.hypothesis {
        Some(Hypothesis { stop, seed, .. }) => match stop {
            Stop::Fixed => format!("{trials} in each arm, in the order of seed {seed}"),
            Stop::Early => format!(
                "up to {trials} in each arm, with a look after each fifth, \
                 in the order of seed {seed}"
            ),
        },
        None if plan.until_fail => format!("up to {trials}, until one fails"),
        None => trials.to_string(),
    }
}

fn rate(out: &mut String, arm: &Rate) -> fmt::Result {
    let failures = arm.failures;
    let style = if failures == 0 { GOOD } else { BAD };
    let runs = count(arm.trials as usize, "run");
    let rate = percent(arm.tally().rate());
    let level = percent(arm.level);
    let [low, high] = arm.interval.map(percent);
    writeln!(
        out,
        "{style}{failures} of {runs} failed{style:#}: {rate} ({level} interval {low} to {high})"
    )
}

/// What the rates alone do not say.
fn caveats(out: &mut String, summary: &Summary<'_>) -> fmt::Result {
    if let Some(dir) = summary.first_timeout {
        let runs = count(summary.timeouts, "run");
        let dir = format!("{}/{}", summary.hunt, inert(dir));
        writeln!(
            out,
            "{runs} timed out, which counts as failing. The first one's log is in {dir}."
        )?;
    }
    if let Some(rate) = summary.possible_rate() {
        let rate = percent(rate);
        writeln!(
            out,
            "That does not show that it cannot fail: it may still fail in up to {rate} of runs."
        )?;
    }
    if !summary.complete {
        let done = summary.trials.runs.len();
        let most = summary.trials.plan.most_runs();
        writeln!(
            out,
            "{WARN}Interrupted{WARN:#} after {done} of {most} runs."
        )?;
    }
    Ok(())
}

fn finding(out: &mut String, ranking: &Ranking) -> fmt::Result {
    let tried = count(ranking.predicates, "predicate");
    let sentence = match ranking.finding {
        RankFinding::NoFailures => return Ok(()),
        RankFinding::NoPasses => "No run passed, so there is nothing to compare with.",
        RankFinding::NoProbes => "No probe fired, so nothing can be ranked.",
        RankFinding::TooFewRuns => "Too few runs failed, or passed, to tell a suspect from chance.",
        RankFinding::Chance => &format!(
            "\nNo suspect: as far as these probes can see, the failure is chance.\n\
             Nothing before it separates failing from passing runs \
             by more than luck would ({tried} tried)."
        ),
        RankFinding::Suspects => {
            &format!("\nWhat separates failing from passing runs ({tried} tried):")
        }
    };
    writeln!(out, "{sentence}")
}

fn suspects(out: &mut String, summary: &Summary<'_>, ranking: &Ranking) -> fmt::Result {
    for (place, found) in (1..).zip(&ranking.suspects) {
        let note = if found.effect { "  (effect)" } else { "" };
        suspect(out, &format!("{place}."), found, note)?;
    }
    if let Some(more @ 1..) = summary.more_suspects {
        let name = inert(summary.name);
        writeln!(
            out,
            "    and {more} more: `cargo debug-probe trials --show {name} --limit 0`"
        )?;
    }
    if !ranking.symptoms.is_empty() {
        writeln!(out, "\nWhere the failure shows:")?;
    }
    for symptom in &ranking.symptoms {
        suspect(out, "", symptom, "")?;
    }
    if ranking.partial_logs > 0 {
        let logs = count(ranking.partial_logs, "log");
        writeln!(
            out,
            "\nOf {logs}, only a part could be used: probe fewer functions."
        )?;
    }
    Ok(())
}

fn suspect(out: &mut String, label: &str, suspect: &RankedSuspect, note: &str) -> fmt::Result {
    let seen = &suspect.seen;
    let function = inert(&seen.function);
    let at = match &seen.at {
        Some(at) => format!("  {}", inert(short_place(at))),
        None => String::new(),
    };
    writeln!(
        out,
        "{label:>3} {BOLD}{function}{BOLD:#}{DIM}{at}{DIM:#}{note}"
    )?;
    writeln!(out, "    {}", inert(&seen.what))?;

    let [failing, failures] = seen.failing;
    let [passing, passes] = seen.passing;
    let p_value = if suspect.p_value < SMALLEST_P_VALUE_SHOWN {
        format!("< {SMALLEST_P_VALUE_SHOWN}")
    } else {
        format!("= {:.3}", suspect.p_value)
    };
    writeln!(
        out,
        "    {DIM}in {failing} of {failures} failing runs, \
         {passing} of {passes} passing (p {p_value}){DIM:#}"
    )
}

fn effect(out: &mut String, conclusion: Conclusion, level: f64) -> fmt::Result {
    let effect = conclusion.effect * 100.0;
    let [low, high] = conclusion.interval.map(|share| share * 100.0);
    let level = percent(level);
    writeln!(
        out,
        "effect: {effect:.1} points in the predicted direction \
         ({level} interval {low:.1} to {high:.1})"
    )
}

fn verdict(out: &mut String, verdict: ExperimentVerdict, hypothesis: &Hypothesis) -> fmt::Result {
    let (style, word) = match verdict {
        ExperimentVerdict::Supported => (GOOD, "supported"),
        ExperimentVerdict::Contradicted => (BAD, "contradicted"),
        ExperimentVerdict::Inconclusive => (WARN, "inconclusive"),
    };
    let statement = inert(&hypothesis.statement);
    let margin = margin(hypothesis);
    writeln!(out, "\n{style}{word}{style:#}: {statement}{margin}")
}

fn outlook(out: &mut String, outlook: Outlook) -> fmt::Result {
    let power = percent(POWER);
    match outlook {
        Outlook::Settles { trials } => writeln!(
            out,
            "At these rates, {trials} trials in each arm would settle it, with {power} probability."
        ),
        Outlook::RulesOut(Advice { trials, min_effect }) => writeln!(
            out,
            "The effect is too near the threshold to be told from it. At these rates, \
             {trials} trials in each arm would rule out one of {}, with {power} probability.",
            points(min_effect)
        ),
        Outlook::OutOfReach => writeln!(
            out,
            "At these rates, not even {MOST_TRIALS} trials in each arm would settle it."
        ),
    }
}

/// The end of a prediction that names a smallest effect.
fn margin(hypothesis: &Hypothesis) -> String {
    if hypothesis.min_effect > 0.0 {
        format!(", by more than {}", points(hypothesis.min_effect))
    } else {
        String::new()
    }
}

/// A difference between two rates, such as 0.05, as `5 points`.
fn points(share: f64) -> String {
    percent(share).replace('%', " points")
}
