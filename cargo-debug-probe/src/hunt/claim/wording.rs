//! Findings and citations as sentences. Names and logged values stand in Markdown code spans.

use super::{
    Bisection, Check, Cited, CitedLog, ClaimKind, Divergence, Explanation, Finding, Origin,
    Purpose, Reduction,
};
use crate::failure::Failure;
use crate::prove::proof::{self, Proof};
use crate::text::markdown::{code, words};
use crate::text::{count, percent};
use crate::trials::rank::RankFinding;
use crate::trials::result::{Experiment, ExperimentVerdict, Rate, Suspect};

/// How many of the functions that a regression test enters are named.
const FUNCTIONS_NAMED: usize = 5;

impl Finding {
    /// One that is not `conclusive` has found no difference, which is less than that there is none.
    pub fn sentence(&self, conclusive: bool) -> String {
        match self {
            Self::Flow {
                file,
                departure: None,
            } if !conclusive => {
                format!(
                    "The log cannot show whether the run follows {}.",
                    code(file)
                )
            }
            Self::Divergence { first: None } if !conclusive => {
                "The logs cannot show whether the two runs diverge.".into()
            }
            Self::Probes {
                fired,
                silent,
                unmet,
            } => probes_sentence(*fired, *silent, unmet),
            Self::Flow { file, departure } => flow_sentence(file, departure.as_deref()),
            Self::Divergence { first: None } => "The two runs do not diverge.".into(),
            Self::Divergence { first: Some(first) } => first.sentence(),
            Self::Trials {
                rate,
                suspects,
                ranking,
            } => trials_sentence(rate, suspects.first(), *ranking),
            Self::Experiment(experiment) => experiment_sentence(experiment),
            Self::Proof(proof) => proof_sentence(proof),
            Self::Check(check) => check_sentence(check),
            Self::Bisection(found) => self.with_divergence(found.sentence()),
            Self::Reduction(found) => self.with_divergence(found.sentence()),
            Self::Explanation(found) => explanation_sentence(found),
        }
    }

    fn with_divergence(&self, sentence: String) -> String {
        match self.divergence() {
            Some(first) => format!("{sentence} {}", first.sentence()),
            None => sentence,
        }
    }
}

impl Bisection {
    pub fn sentence(&self) -> String {
        format!(
            "{} has failed since commit `{:.12}`, {}, with a probability of {} after {}.",
            code(&self.command),
            words(&self.commit),
            code(&self.subject),
            percent(self.probability),
            count(self.runs, "run")
        )
    }
}

impl Reduction {
    pub fn sentence(&self) -> String {
        format!(
            "{} fails in the same way on the {} of {} as on the original {}.",
            code(&self.command),
            count(self.bytes_after, "byte"),
            code(&self.output),
            self.bytes_before
        )
    }
}

impl Failure {
    /// Without its message.
    pub fn sentence(&self) -> String {
        let who = match &self.test {
            Some(test) => format!("The test {}", code(test)),
            None => "The command".into(),
        };
        match &self.at {
            Some(at) => format!("{who} {} at {}.", self.kind, code(at)),
            None => format!("{who} {}.", self.kind),
        }
    }
}

fn explanation_sentence(found: &Explanation) -> String {
    let failure = found.failure.sentence();
    let Some(first) = found.suspects.first() else {
        return format!("{failure} No probe saw why.");
    };
    let how = if found.is_guess { ", by a guess," } else { "" };
    let function = place(&first.function, Some(&first.at));
    format!("{failure} The first suspect{how} is {function}.")
}

fn probes_sentence(fired: usize, silent: usize, unmet: &[String]) -> String {
    let fired = count(fired, "probe");
    let mut sentence = format!("{fired} fired, and {silent} stayed silent.");
    for expectation in unmet {
        sentence += &format!(" Not as expected: {}.", words(expectation));
    }
    sentence
}

fn flow_sentence(file: &str, departure: Option<&str>) -> String {
    let file = code(file);
    match departure {
        None => format!("The run follows the flow in {file}."),
        Some(how) => format!("The run leaves the flow in {file}: {}.", words(how)),
    }
}

impl Divergence {
    pub fn sentence(&self) -> String {
        format!(
            "The runs part in {}, on {}: {} in the good run, {} in the bad.",
            place(&self.function, self.at.as_deref()),
            words(&self.what),
            code(&self.good),
            code(&self.bad)
        )
    }
}

fn trials_sentence(rate: &Rate, top: Option<&Suspect>, ranking: Option<RankFinding>) -> String {
    let [low, high] = rate.interval.map(percent);
    let measured = format!(
        "{} failed {} of {} runs ({} interval {low} to {high}).",
        code(&rate.command),
        rate.failures,
        rate.trials,
        percent(rate.level)
    );
    match top {
        Some(top) => format!("{measured} Top suspect: {}", top.sentence()),
        None if rate.failures == 0 => format!("{measured} That does not show that it cannot fail."),
        None if rate.failures == rate.trials => measured,
        None => {
            let why = match ranking {
                Some(RankFinding::Chance) => {
                    "Nothing that was recorded separates the failures from chance."
                }
                Some(RankFinding::TooFewRuns) => {
                    "Too few runs failed, or passed, to rank any suspect."
                }
                Some(RankFinding::NoProbes) => "No probe fired, so nothing was ranked.",
                _ => "No suspect was named.",
            };
            format!("{measured} {why}")
        }
    }
}

impl Suspect {
    pub fn sentence(&self) -> String {
        let [failing, failures] = self.failing;
        let [passing, passes] = self.passing;
        format!(
            "{}: {}, in {failing} of {failures} failing runs \
             and {passing} of {passes} passing runs.",
            place(&self.function, self.at.as_deref()),
            words(&self.what)
        )
    }
}

/// The trials test a difference between the arms, and not the words that it was given.
fn experiment_sentence(experiment: &Experiment) -> String {
    let hypothesis = words(&experiment.hypothesis);
    let verdict = match experiment.verdict {
        ExperimentVerdict::Supported => "supported",
        ExperimentVerdict::Contradicted => "contradicted",
        ExperimentVerdict::Inconclusive => "inconclusive",
    };
    let [first, second] = experiment.arms.each_ref().map(|arm| {
        let name = code(&arm.name);
        format!("{name} failed {} of {}", arm.failures, arm.trials)
    });
    let effect = experiment.effect * 100.0;
    let [low, high] = experiment.interval.map(|share| share * 100.0);
    format!(
        "The predicted difference is {verdict}: {first} and {second}, an effect of {effect:.1} \
         points ({low:.1} to {high:.1}). Its author's hypothesis was \"{hypothesis}\"."
    )
}

fn proof_sentence(proof: &Proof) -> String {
    let verdict = proof.verdict();
    let reason = proof.reason();
    let proves = if verdict == proof::ProofVerdict::Proven {
        "proves"
    } else {
        "does not prove"
    };
    let mut sentence = format!("{} {proves} the fix: {reason}.", code(&proof.command));
    let entered: Vec<_> = proof
        .reaches
        .iter()
        .flat_map(|reach| reach.entered.iter().flatten())
        .take(FUNCTIONS_NAMED)
        .map(|function| code(function))
        .collect();
    if !entered.is_empty() {
        sentence += &format!(" It runs through {}.", entered.join(", "));
    }
    sentence
}

fn check_sentence(check: &Check) -> String {
    let what = match check.purpose {
        Purpose::Reproduction => "The reproduction",
        Purpose::Project => "The project's check",
    };
    let how = match (check.status.success(), check.runs) {
        (true, 1) => "passes".into(),
        (true, runs) => format!("passes {runs} times in a row"),
        (false, 1) => format!("fails ({})", check.status),
        (false, runs) => format!("fails on run {runs} ({})", check.status),
    };
    format!("{what}, {}, {how}.", code(&check.command))
}

pub fn place(function: &str, at: Option<&str>) -> String {
    match at {
        Some(at) => format!("{} ({})", code(function), code(at)),
        None => code(function),
    }
}

impl Cited {
    pub fn phrase(&self) -> String {
        match self {
            Self::Log(log) => log.phrase(),
            Self::Event {
                log,
                event,
                count: records,
                first,
            } => format!(
                "{} of {} in {}, the first {}",
                count(*records as usize, "record"),
                code(event),
                log.phrase(),
                code(first)
            ),
            Self::Line { path, line, text } => {
                format!("{}, {}", code(&format!("{path}:{line}")), code(text))
            }
            Self::Command { command } => format!("running {}", code(command)),
        }
    }
}

impl CitedLog {
    fn phrase(&self) -> String {
        match self {
            Self::Run(run) => match run.status() {
                Some(status) => format!("run {} ({status})", code(&run.name)),
                None => format!("run {} (unfinished)", code(&run.name)),
            },
            Self::File { path, .. } => format!("log {}", code(path)),
        }
    }
}

impl ClaimKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Runtime => "runtime observation",
            Self::Source => "source observation",
            Self::Requirement => "requirement",
            Self::Hypothesis => "hypothesis",
        }
    }
}

impl Origin {
    pub fn command(self) -> &'static str {
        match self {
            Self::Claim => "claim",
            Self::Verify => "verify",
            Self::Diff => "diff",
            Self::Trials => "trials",
            Self::Prove => "prove",
            Self::Report => "report",
            Self::Bisect => "bisect",
            Self::Reduce => "reduce",
            Self::Why => "why",
        }
    }
}
