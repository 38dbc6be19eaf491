//! What `add` and `init` did.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use serde::Serialize;

use super::run::dropped_warnings;
use crate::builds::wrapper::DroppedPart;
use crate::host::console::Message;
use crate::instrument::Outcome;
use crate::text::limit::Limit;
use crate::text::style::{BOLD, DIM, GOOD, WARN};
use crate::text::{count, inert};

const APPLY: &str = "run it again without `--dry-run` to make the change";

#[derive(Serialize)]
pub struct Added<'a> {
    probed: &'a [String],
    /// The withdrawn probes, then the functions that were left out.
    skipped: Vec<Explained<'a>>,
    weakened: Vec<Explained<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    dropped: &'a [DroppedPart],
    earlier_errors: &'a [String],
    dry_run: bool,
    #[serde(skip)]
    outcome: &'a Outcome,
    #[serde(skip)]
    limit: Limit,
}

#[derive(Serialize)]
struct Explained<'a> {
    function: &'a str,
    why: String,
}

impl<'a> Added<'a> {
    pub fn new(outcome: &'a Outcome, dry_run: bool, limit: Limit) -> Self {
        let withdrawn = outcome.withdrawn.iter().map(|probe| Explained {
            function: &probe.function,
            why: format!("withdrawn, because it broke the build: {}", probe.cause),
        });
        let left_out = outcome.left_out.iter().map(|left| Explained {
            function: &left.function,
            why: left.reason.to_string(),
        });
        let weakened = outcome.weakened.iter().map(|probe| Explained {
            function: &probe.function,
            why: format!(
                "does not record {}, which broke the build: {}",
                probe.lacks, probe.cause
            ),
        });
        Self {
            probed: &outcome.probed,
            skipped: withdrawn.chain(left_out).collect(),
            weakened: weakened.collect(),
            dropped: &outcome.dropped,
            earlier_errors: &outcome.earlier_errors,
            dry_run,
            outcome,
            limit,
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = dropped_warnings(self.dropped, "`--message-format json`");
        if let Some(first) = self.earlier_errors.first() {
            warnings.push(format!(
                "the build has {} without the probes too, so they are not fully checked; run \
                 `add` again once it builds\n  {}",
                count(self.earlier_errors.len(), "error"),
                inert(first)
            ));
        }
        if !self.outcome.has_probes() {
            warnings.push("every selected function was left out".to_owned());
        }
        warnings
    }

    pub fn next_step(&self) -> &'static str {
        if !self.outcome.has_probes() {
            "select other functions, or see `--include` in `cargo debug-probe add --help`"
        } else if self.dry_run {
            APPLY
        } else {
            "reproduce the bug with `cargo debug-probe run -- cargo test`, or any other command"
        }
    }

    /// The lists that the text shows, in order.
    fn sections(&self) -> Vec<Section> {
        let verb = if self.dry_run {
            "Would probe"
        } else {
            "Probed"
        };
        let mut sections = vec![Section {
            heading: format!(
                "{GOOD}{verb}{GOOD:#} {}",
                count(self.probed.len(), "function")
            ),
            lines: self.probed.to_vec(),
        }];

        let (withdrawn, left_out) = self.skipped.split_at(self.outcome.withdrawn.len());
        for (verb, probes) in [("Weakened", &self.weakened[..]), ("Withdrew", withdrawn)] {
            if !probes.is_empty() {
                let line = |probe: &Explained| format!("{}: {}", probe.function, probe.why);
                sections.push(Section {
                    heading: format!("{WARN}{verb}{WARN:#} {}", count(probes.len(), "probe")),
                    lines: probes.iter().map(line).collect(),
                });
            }
        }

        let mut by_reason = BTreeMap::<&str, Vec<String>>::new();
        for left in left_out {
            by_reason
                .entry(&left.why)
                .or_default()
                .push(left.function.to_owned());
        }
        for (why, functions) in by_reason {
            let how_many = count(functions.len(), "function");
            sections.push(Section {
                heading: format!("{BOLD}Left out{BOLD:#} {how_many}: {why}"),
                lines: functions,
            });
        }
        sections
    }
}

struct Section {
    heading: String,
    lines: Vec<String>,
}

impl Message for Added<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        let most = self.limit.most();
        let mut is_cut = false;
        for Section { heading, lines } in self.sections() {
            writeln!(out, "{heading}")?;
            for line in lines.iter().take(most) {
                writeln!(out, "  {}", inert(line))?;
            }
            if lines.len() > most {
                writeln!(out, "  {DIM}and {} more{DIM:#}", lines.len() - most)?;
                is_cut = true;
            }
        }
        if is_cut {
            writeln!(
                out,
                "{DIM}`--limit 0` or `--message-format json` lists them all{DIM:#}"
            )?;
        }
        Ok(())
    }
}

/// What `--probe` selects, in the dry run of another command.
#[derive(Serialize)]
pub struct WouldProbe<'a>(Added<'a>);

impl<'a> WouldProbe<'a> {
    pub fn new(outcome: &'a Outcome) -> Self {
        Self(Added::new(outcome, true, Limit::new(0)))
    }
}

impl Message for WouldProbe<'_> {
    const REASON: &'static str = "probes";

    fn human(&self, out: &mut String) -> fmt::Result {
        self.0.human(out)
    }
}

#[derive(Serialize)]
pub struct Wired {
    /// The packages that can use the runtime.
    pub packages: Vec<String>,
    /// The manifests that had to change.
    pub manifests: Vec<String>,
    pub dry_run: bool,
}

impl Wired {
    pub fn next_step(&self) -> &'static str {
        if self.dry_run {
            return APPLY;
        }
        "write `#[debug_probe::probe]` on a function, and `probe!(\"name\", value)` inside it"
    }
}

impl Message for Wired {
    fn human(&self, out: &mut String) -> fmt::Result {
        let verb = if self.manifests.is_empty() {
            "Already wired"
        } else if self.dry_run {
            "Would wire"
        } else {
            "Wired"
        };
        writeln!(
            out,
            "{GOOD}{verb}{GOOD:#} debug-probe into {}",
            self.packages.join(", ")
        )
    }
}
