//! Findings and citations as sentences. Names and logged values stand in Markdown code spans.

use super::{Check, Cited, Divergence, Finding, Kind, Log, Purpose};
use crate::prove::proof::{self, Proof};
use crate::text::percent;
use crate::text::{clip, count, inert};
use crate::trials::result::{Experiment, Rate, Suspect, Verdict};

/// Text of any origin as one code span, which nothing in it can close.
pub fn code(text: &str) -> String {
    const WIDTH: usize = 300;
    let short = clip(text, WIDTH);
    let ticks = "`".repeat(longest_backtick_run(&short) + 1);
    let pad = if ticks.len() > 1 || short.is_empty() {
        " "
    } else {
        ""
    };
    format!("{ticks}{pad}{}{pad}{ticks}", inert(&short))
}

/// Words of ours with names and logged values among them: its code spans stay, and nothing else is
/// markup.
fn words(text: &str) -> String {
    let plain = |part: &str| {
        inert(
            &part
                .replace('\\', "\\\\")
                .replace('[', "\\[")
                .replace('*', "\\*"),
        )
        .into_owned()
    };
    if text.matches('`').count() % 2 == 1 || text.contains("``") {
        return code(text);
    }
    text.split('`')
        .enumerate()
        .map(|(index, part)| {
            if index % 2 == 1 {
                code(part)
            } else {
                plain(part)
            }
        })
        .collect()
}

pub fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

fn place(function: &str, at: Option<&String>) -> String {
    code(function) + &at.map(|at| format!(" ({})", code(at))).unwrap_or_default()
}

impl Finding {
    /// The command that found it.
    pub fn origin(&self) -> &'static str {
        match self {
            Self::Probes { .. } | Self::Flow { .. } => "verify",
            Self::Divergence { .. } => "diff",
            Self::Trials { .. } | Self::Experiment(_) => "trials",
            Self::Proof(_) => "prove",
            Self::Check(_) => "report",
        }
    }

    pub fn sentence(&self) -> String {
        match self {
            Self::Probes {
                fired,
                silent,
                unmet,
            } => {
                let unmet: String = unmet
                    .iter()
                    .map(|what| format!(" Not as expected: {}.", words(what)))
                    .collect();
                format!(
                    "{} fired, and {silent} stayed silent.{unmet}",
                    count(*fired, "probe")
                )
            }
            Self::Flow {
                file,
                departure: None,
            } => format!("The run follows the flow in {}.", code(file)),
            Self::Flow {
                file,
                departure: Some(how),
            } => {
                format!("The run leaves the flow in {}: {}.", code(file), words(how))
            }
            Self::Divergence { first: None } => "The two runs do not diverge.".into(),
            Self::Divergence { first: Some(first) } => first.sentence(),
            Self::Trials { rate, suspects } => match suspects.first() {
                Some(top) => format!("{} Top suspect: {}", rate.sentence(), top.sentence()),
                None if rate.failures == 0 => format!(
                    "{} That does not show that it cannot fail.",
                    rate.sentence()
                ),
                None if rate.failures == rate.trials => rate.sentence(),
                None => format!(
                    "{} Nothing that was recorded separates the failures from chance.",
                    rate.sentence()
                ),
            },
            Self::Experiment(experiment) => experiment.sentence(),
            Self::Proof(proof) => proof.sentence(),
            Self::Check(check) => check.sentence(),
        }
    }
}

impl Divergence {
    pub fn sentence(&self) -> String {
        let (at, what) = (place(&self.function, self.at.as_ref()), words(&self.what));
        format!(
            "The runs part in {at}, on {what}: {} in the good run, {} in the bad.",
            code(&self.good),
            code(&self.bad)
        )
    }
}

impl Rate {
    pub fn sentence(&self) -> String {
        let Self {
            failures,
            trials,
            interval: [low, high],
            level,
            ..
        } = *self;
        let (level, low, high) = (percent(level), percent(low), percent(high));
        format!(
            "{} failed {failures} of {trials} runs ({level} interval {low} to {high}).",
            code(&self.command)
        )
    }
}

impl Suspect {
    pub fn sentence(&self) -> String {
        let ([failing, failures], [passing, passes]) = (self.failing, self.passing);
        let (at, what) = (place(&self.function, self.at.as_ref()), words(&self.what));
        format!(
            "{at}: {what}, in {failing} of {failures} failing runs and {passing} of {passes} passing runs."
        )
    }
}

impl Experiment {
    pub fn sentence(&self) -> String {
        let verdict = match self.verdict {
            Verdict::Supported => "supported",
            Verdict::Contradicted => "contradicted",
            Verdict::Inconclusive => "inconclusive",
        };
        let [a, b] = self.arms.each_ref().map(|arm| {
            format!(
                "{} failed {} of {}",
                code(&arm.name),
                arm.failures,
                arm.trials
            )
        });
        let [effect, low, high] =
            [self.effect, self.interval[0], self.interval[1]].map(|share| share * 100.0);
        format!(
            "The hypothesis \"{}\" is {verdict}: {a} and {b}, an effect of {effect:.1} points ({low:.1} to {high:.1}).",
            words(&self.hypothesis)
        )
    }
}

impl Proof {
    pub fn sentence(&self) -> String {
        let (verdict, reason) = self.verdict();
        let entered = self
            .reaches
            .iter()
            .flat_map(|reach| reach.entered.iter().flatten());
        let entered: Vec<_> = entered.take(5).map(|function| code(function)).collect();
        let reach = if entered.is_empty() {
            String::new()
        } else {
            format!(" It runs through {}.", entered.join(", "))
        };
        let word = if verdict == proof::Verdict::Proven {
            "proves"
        } else {
            "does not prove"
        };
        format!("{} {word} the fix: {reason}.{reach}", code(&self.command))
    }
}

impl Check {
    pub fn sentence(&self) -> String {
        let what = match self.purpose {
            Purpose::Reproduction => "The reproduction",
            Purpose::Project => "The project's check",
        };
        let how = match (self.status.success(), self.runs) {
            (true, 1) => "passes".into(),
            (true, runs) => format!("passes {runs} times in a row"),
            (false, 1) => format!("fails ({})", self.status),
            (false, runs) => format!("fails on run {runs} ({})", self.status),
        };
        format!("{what}, {}, {how}.", code(&self.command))
    }
}

impl Cited {
    pub fn phrase(&self) -> String {
        match self {
            Self::Log(log) => log.phrase(),
            Self::Event {
                log,
                event,
                count: times,
                first,
            } => {
                format!(
                    "{} of {} in {}, the first {}",
                    count(*times as usize, "record"),
                    code(event),
                    log.phrase(),
                    code(first)
                )
            }
            Self::Line { path, line, text } => {
                format!("{}, {}", code(&format!("{path}:{line}")), code(text))
            }
            Self::Command { command } => format!("running {}", code(command)),
        }
    }
}

impl Log {
    pub fn phrase(&self) -> String {
        match self {
            Self::Run(run) => {
                let end = run
                    .end
                    .as_ref()
                    .map_or_else(|| "unfinished".into(), |end| end.status.to_string());
                format!("run {} ({end})", code(&run.name))
            }
            Self::File { path, .. } => format!("log {}", code(path)),
        }
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Runtime => "runtime observation",
            Self::Source => "source observation",
            Self::Requirement => "requirement",
            Self::Hypothesis => "hypothesis",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_logged_value_cannot_become_a_link() {
        assert_eq!(words("`a[0]` is ![x](y)"), "`a[0]` is !\\[x](y)");
        assert_eq!(words("`a` is ` [x](y)"), "`` `a` is ` [x](y) ``");
    }
}
