//! The plan of a set of trials, and its result.

use std::fmt::{self, Write};

use serde::Serialize;

use crate::host::console::Message;
use crate::host::process::Status;
use crate::text::limit::Limit;
use crate::text::style::{BAD, BOLD, DIM, GOOD, WARN};
use crate::text::{count, inert, percent};
use crate::trials::experiment::{Advice, Conclusion, Hypothesis, MOST_TRIALS, POWER, Stop};
use crate::trials::rank::{Finding, Ranking, Suspect};
use crate::trials::result::{Rate, Verdict};
use crate::trials::{Plan, Trials};

/// What was written down before the first run.
#[derive(Serialize)]
pub struct Registered<'a> {
    pub name: Option<&'a str>,
    #[serde(flatten)]
    pub plan: &'a Plan,
}

impl Message for Registered<'_> {
    const REASON: &'static str = "plan";

    fn human(&self, out: &mut String) -> fmt::Result {
        let plan = self.plan;
        let mut line =
            |label: &str, text: &str| writeln!(out, "{BOLD}{label:<11}{BOLD:#} {}", inert(text));
        for arm in &plan.arms {
            line(&format!("{}:", arm.name), &arm.command)?;
        }
        if let Some(reset) = &plan.reset {
            line("reset:", reset)?;
        }
        let size = match &plan.hypothesis {
            Some(Hypothesis {
                stop: Stop::Fixed,
                seed,
                ..
            }) => {
                format!("{} in each arm, in the order of seed {seed}", plan.trials)
            }
            Some(Hypothesis {
                stop: Stop::Early,
                seed,
                ..
            }) => {
                format!(
                    "up to {} in each arm, with a look after each fifth, in the order of seed {seed}",
                    plan.trials
                )
            }
            None if plan.until_fail => format!("up to {}, until one fails", plan.trials),
            None => plan.trials.to_string(),
        };
        line(
            "trials:",
            &format!("{size}; at most {} s each", plan.timeout_ms as f64 / 1e3),
        )?;
        if let Some(
            hypothesis @ Hypothesis {
                statement,
                direction,
                ..
            },
        ) = &plan.hypothesis
        {
            let prediction = direction.prediction(&plan.arms[0].name, &plan.arms[1].name);
            if *statement != prediction {
                line("hypothesis:", statement)?;
            }
            let level = percent(plan.level);
            line(
                "prediction:",
                &format!(
                    "{prediction}{}, at {level} confidence",
                    margin(hypothesis.min_effect)
                ),
            )?;
        }
        writeln!(out)
    }
}

/// A plan that is not run.
#[derive(Serialize)]
pub struct DryRun<'a>(pub Registered<'a>);

impl Message for DryRun<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        self.0.human(out)?;
        writeln!(out, "Nothing was run.")
    }
}

#[derive(Serialize)]
pub struct Summary<'a> {
    #[serde(skip)]
    trials: &'a Trials,
    /// The folder that the runs' paths start from.
    #[serde(skip)]
    hunt: String,
    name: &'a str,
    /// The path of the file that lists every run.
    record: String,
    arms: Vec<Rate>,
    timeouts: usize,
    /// Whether the stopping rule was met.
    complete: bool,
    passing_run: Option<&'a str>,
    failing_run: Option<&'a str>,
    #[serde(flatten)]
    ranking: Option<Ranking>,
    #[serde(skip_serializing_if = "Option::is_none")]
    more_suspects: Option<usize>,
    #[serde(flatten)]
    conclusion: Option<Conclusion>,
}

impl<'a> Summary<'a> {
    pub fn new(trials: &'a Trials, hunt: String, record: String, limit: Limit) -> Self {
        let mut ranking = trials.ranking.clone();
        let more_suspects = ranking
            .as_mut()
            .map(|Ranking { suspects, .. }| suspects.drain(limit.shown(suspects.len())..).count());
        Self {
            trials,
            hunt,
            name: &trials.name,
            record,
            arms: trials.rates(),
            timeouts: trials
                .runs
                .iter()
                .filter(|trial| trial.status == Status::TimedOut)
                .count(),
            complete: trials.is_complete(),
            passing_run: trials.passing_run.as_deref(),
            failing_run: trials.failing_run.as_deref(),
            ranking,
            more_suspects,
            conclusion: trials.conclusion(),
        }
    }

    pub fn next_step(&self) -> String {
        let tool = "cargo debug-probe";
        let finding = self.ranking.as_ref().map(|ranking| ranking.finding);
        match (self.conclusion, finding, self.passing_run, self.failing_run) {
            (
                Some(Conclusion {
                    verdict: Verdict::Supported,
                    ..
                }),
                ..,
            ) => {
                format!("write a regression test, then `{tool} prove -- COMMAND`")
            }
            (
                Some(Conclusion {
                    settled_by: Some(Advice { trials, min_effect }),
                    ..
                }),
                ..,
            ) => {
                let margin = if min_effect > 0.0 {
                    format!(" --min-effect {}", percent(min_effect))
                } else {
                    String::new()
                };
                format!("start a new experiment with `-n {trials}{margin}`")
            }
            (Some(_), ..) => format!("`{tool} trials -- COMMAND` ranks other suspects"),
            (_, _, None, Some(_))
                if self.timeouts == self.trials.runs.len() && self.timeouts > 1 =>
            {
                "every run timed out: if the command is only slow, raise `--timeout`".into()
            }
            (_, Some(Finding::NoProbes), ..) => {
                format!("`{tool} add SELECTOR` inserts probes; then run the trials again")
            }
            (_, Some(Finding::Chance), ..) => {
                format!("probe more with `{tool} add --branches --state`, then try again")
            }
            (_, _, Some(passing), Some(failing)) => {
                format!("`{tool} diff {passing} {failing}` shows where two runs part")
            }
            (_, _, None, Some(failing)) => format!("`{tool} show {failing}` shows a failing run"),
            _ => "try more trials with `-n`, or `--until-fail`".into(),
        }
    }

    fn rates(&self, out: &mut String) -> fmt::Result {
        for Rate {
            name,
            failures,
            trials,
            interval: [low, high],
            level,
            ..
        } in &self.arms
        {
            if self.conclusion.is_some() {
                write!(out, "{BOLD}{}{BOLD:#}: ", inert(name))?;
            }
            let style = if *failures == 0 { GOOD } else { BAD };
            let rate = *failures as f64 / (*trials).max(1) as f64;
            let [rate, level, low, high] = [rate, *level, *low, *high].map(percent);
            let runs = count(*trials as usize, "run");
            writeln!(
                out,
                "{style}{failures} of {runs} failed{style:#}: {rate} ({level} interval {low} to {high})"
            )?;
        }
        if let Some(hung) = self
            .trials
            .runs
            .iter()
            .find(|trial| trial.status == Status::TimedOut)
        {
            let (timeouts, dir) = (
                count(self.timeouts, "run"),
                format!("{}/{}", self.hunt, inert(&hung.dir)),
            );
            writeln!(
                out,
                "{timeouts} timed out, which counts as failing. The first one's log is in {dir}."
            )?;
        }
        if let [
            Rate {
                failures: 0,
                trials: 1..,
                interval: [_, high],
                ..
            },
        ] = self.arms.as_slice()
        {
            writeln!(
                out,
                "That does not show that it cannot fail: it may still fail in up to {} of runs.",
                percent(*high)
            )?;
        }
        if !self.complete {
            writeln!(
                out,
                "{WARN}Interrupted{WARN:#} after {} of {} runs.",
                self.trials.runs.len(),
                self.trials.plan.most_runs()
            )?;
        }
        Ok(())
    }

    fn suspects(&self, ranking: &Ranking, out: &mut String) -> fmt::Result {
        let tried = count(ranking.predicates, "predicate");
        match ranking.finding {
            Finding::NoFailures => {}
            Finding::NoPasses => {
                writeln!(out, "No run passed, so there is nothing to compare with.")?
            }
            Finding::NoProbes => writeln!(out, "No probe fired, so nothing can be ranked.")?,
            Finding::TooFewRuns => writeln!(
                out,
                "Too few runs failed, or passed, to tell a suspect from chance."
            )?,
            Finding::Chance => writeln!(
                out,
                "\nNo suspect: as far as these probes can see, the failure is chance.\n\
                 Nothing before it separates failing from passing runs by more than luck would ({tried} tried)."
            )?,
            Finding::Suspects => writeln!(
                out,
                "\nWhat separates failing from passing runs ({tried} tried):"
            )?,
        }
        for (place, suspect) in (1..).zip(&ranking.suspects) {
            entry(
                out,
                &format!("{place}."),
                suspect,
                if suspect.effect { "  (effect)" } else { "" },
            )?;
        }
        if let Some(more @ 1..) = self.more_suspects {
            writeln!(
                out,
                "    and {more} more: `cargo debug-probe trials --show {} --limit 0`",
                inert(self.name)
            )?;
        }
        if !ranking.symptoms.is_empty() {
            writeln!(out, "\nWhere the failure shows:")?;
            ranking
                .symptoms
                .iter()
                .try_for_each(|symptom| entry(out, "", symptom, ""))?;
        }
        if ranking.partial_logs > 0 {
            writeln!(
                out,
                "\nOf {}, only a part could be used: probe fewer functions.",
                count(ranking.partial_logs, "log")
            )?;
        }
        Ok(())
    }

    fn verdict(
        &self,
        conclusion: Conclusion,
        hypothesis: &Hypothesis,
        out: &mut String,
    ) -> fmt::Result {
        let Conclusion {
            verdict,
            effect,
            interval: [low, high],
            settled_by,
        } = conclusion;
        let [effect, low, high] = [effect, low, high].map(|share| share * 100.0);
        let level = percent(self.trials.plan.level);
        writeln!(
            out,
            "effect: {effect:.1} points in the predicted direction ({level} interval {low:.1} to {high:.1})"
        )?;
        let (style, word) = match verdict {
            Verdict::Supported => (GOOD, "supported"),
            Verdict::Contradicted => (BAD, "contradicted"),
            Verdict::Inconclusive => (WARN, "inconclusive"),
        };
        writeln!(
            out,
            "\n{style}{word}{style:#}: {}{}",
            inert(&hypothesis.statement),
            margin(hypothesis.min_effect)
        )?;
        let power = percent(POWER);
        match settled_by {
            Some(Advice { trials, min_effect }) if min_effect == hypothesis.min_effect => {
                writeln!(
                    out,
                    "At these rates, {trials} trials in each arm would settle it, with {power} probability."
                )
            }
            Some(Advice { trials, min_effect }) => writeln!(
                out,
                "The effect is too near the threshold to be told from it. At these rates, {trials} trials in each arm \
                 would rule out one of {}, with {power} probability.",
                points(min_effect)
            ),
            None if verdict == Verdict::Inconclusive && self.complete => {
                writeln!(
                    out,
                    "At these rates, not even {MOST_TRIALS} trials in each arm would settle it."
                )
            }
            None => Ok(()),
        }
    }
}

impl Message for Summary<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        self.rates(out)?;
        if let Some(ranking) = &self.ranking {
            self.suspects(ranking, out)?;
        }
        if let Some((conclusion, hypothesis)) =
            self.conclusion.zip(self.trials.plan.hypothesis.as_ref())
        {
            self.verdict(conclusion, hypothesis, out)?;
        }
        let kept: Vec<_> = self
            .passing_run
            .into_iter()
            .chain(self.failing_run)
            .map(inert)
            .collect();
        let kept = if kept.is_empty() {
            String::new()
        } else {
            format!("Kept `{}`. ", kept.join("` and `"))
        };
        writeln!(
            out,
            "\n{kept}Every run is listed in {}.",
            inert(&self.record)
        )
    }
}

fn entry(out: &mut String, label: &str, suspect: &Suspect, note: &str) -> fmt::Result {
    let seen = &suspect.seen;
    let ([failing, failures], [passing, passes]) = (seen.failing, seen.passing);
    let at = seen
        .at
        .as_deref()
        .map(|at| format!("  {}", inert(at)))
        .unwrap_or_default();
    writeln!(
        out,
        "{label:>3} {BOLD}{}{BOLD:#}{DIM}{at}{DIM:#}{note}",
        inert(&seen.function)
    )?;
    writeln!(out, "    {}", inert(&seen.what))?;
    let p_value = if suspect.p_value < 0.001 {
        "< 0.001".into()
    } else {
        format!("= {:.3}", suspect.p_value)
    };
    writeln!(
        out,
        "    {DIM}in {failing} of {failures} failing runs, {passing} of {passes} passing (p {p_value}){DIM:#}"
    )
}

fn margin(min_effect: f64) -> String {
    if min_effect > 0.0 {
        format!(", by more than {}", points(min_effect))
    } else {
        String::new()
    }
}

fn points(share: f64) -> String {
    percent(share).replace('%', " points")
}
