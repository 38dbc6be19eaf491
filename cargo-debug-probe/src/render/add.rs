//! What `add` and `init` did.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

use serde::Serialize;

use crate::host::console::Message;
use crate::instrument::draft::{Draft, LeftOut};
use crate::instrument::insert::ALREADY_PROBED;
use crate::instrument::settle::Settled;
use crate::text::limit::Limit;
use crate::text::style::{BOLD, DIM, GOOD, WARN};
use crate::text::{count, inert};

const APPLY: &str = "run it again without `--dry-run` to make the change";

#[derive(Serialize)]
pub struct Added {
    /// The functions whose probe is new or records more than it did.
    probed: Vec<String>,
    skipped: Vec<Reasoned>,
    /// Those that record less than was asked.
    weakened: Vec<Reasoned>,
    /// The build's errors without our probes.
    earlier_errors: Vec<String>,
    dry_run: bool,
    #[serde(skip)]
    withdrawn: usize,
    #[serde(skip)]
    has_probes: bool,
    #[serde(skip)]
    limit: Limit,
}

#[derive(Serialize)]
struct Reasoned {
    function: String,
    why: String,
}

impl Added {
    pub fn new(
        draft: &Draft,
        settled: &Settled,
        left_out: Vec<LeftOut>,
        dry_run: bool,
        limit: Limit,
    ) -> Self {
        let (mut probed, mut weakened, mut withdrawn) = (Vec::new(), Vec::new(), Vec::new());
        let mut left_out = [left_out, draft.passed_over.clone()].concat();
        for (index, ((id, slot), &form)) in draft.probes.iter().zip(&settled.forms).enumerate() {
            let (file, function) = id.in_files(draft.files);
            let function = file.path_of(function);
            let cause = settled.causes.get(&index).map_or("", String::as_str);
            if !slot.forms[form].is_probe() {
                withdrawn.push(Reasoned {
                    function,
                    why: format!("withdrawn, because it broke the build: {cause}"),
                });
                continue;
            }
            if form > 0 {
                let why = format!(
                    "does not record {}, which broke the build: {cause}",
                    slot.forms[form].lacks
                );
                weakened.push(Reasoned {
                    function: function.clone(),
                    why,
                });
            }
            if slot.is_unchanged(&file.text, form) {
                left_out.push((*id, ALREADY_PROBED));
            } else {
                probed.push(function);
            }
        }
        left_out.sort_unstable();
        let has_probes = !probed.is_empty()
            || left_out
                .iter()
                .any(|(_, why)| why.starts_with(ALREADY_PROBED));
        let left_out = left_out.into_iter().map(|(id, why)| {
            let (file, function) = id.in_files(draft.files);
            Reasoned {
                function: file.path_of(function),
                why: why.to_owned(),
            }
        });
        let earlier: BTreeSet<_> = settled
            .earlier
            .iter()
            .map(|fault| fault.message.clone())
            .collect();
        Self {
            probed,
            withdrawn: withdrawn.len(),
            skipped: withdrawn.into_iter().chain(left_out).collect(),
            weakened,
            earlier_errors: earlier.into_iter().collect(),
            dry_run,
            has_probes,
            limit,
        }
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let earlier = self.earlier_errors.first().map(|first| {
            format!(
                "the build has {} without the probes too, so they are not fully checked; run `add` again once it builds\n  {}",
                count(self.earlier_errors.len(), "error"),
                inert(first)
            )
        });
        earlier
            .into_iter()
            .chain((!self.has_probes).then(|| "every selected function was left out".to_owned()))
    }

    pub fn next_step(&self) -> &'static str {
        match (self.has_probes, self.dry_run) {
            (false, _) => {
                "select other functions, or see `--include` in `cargo debug-probe add --help`"
            }
            (true, true) => APPLY,
            (true, false) => {
                "reproduce the bug with `cargo debug-probe run -- cargo test`, or any other command"
            }
        }
    }
}

impl Message for Added {
    fn human(&self, out: &mut String) -> fmt::Result {
        let (shown, mut is_cut) = (self.limit.most(), false);
        let mut list = |out: &mut String, lines: Vec<String>| {
            lines
                .iter()
                .take(shown)
                .try_for_each(|line| writeln!(out, "  {}", inert(line)))?;
            is_cut |= lines.len() > shown;
            if lines.len() > shown {
                writeln!(out, "  {DIM}and {} more{DIM:#}", lines.len() - shown)
            } else {
                Ok(())
            }
        };
        let verb = if self.dry_run {
            "Would probe"
        } else {
            "Probed"
        };
        writeln!(
            out,
            "{GOOD}{verb}{GOOD:#} {}",
            count(self.probed.len(), "function")
        )?;
        list(out, self.probed.clone())?;
        let (withdrawn, left_out) = self.skipped.split_at(self.withdrawn);
        for (verb, probes) in [("Weakened", &self.weakened[..]), ("Withdrew", withdrawn)] {
            if !probes.is_empty() {
                writeln!(out, "{WARN}{verb}{WARN:#} {}", count(probes.len(), "probe"))?;
                list(
                    out,
                    probes
                        .iter()
                        .map(|probe| format!("{}: {}", probe.function, probe.why))
                        .collect(),
                )?;
            }
        }
        let mut by_reason = BTreeMap::<_, Vec<_>>::new();
        left_out.iter().for_each(|left| {
            by_reason
                .entry(&left.why)
                .or_default()
                .push(left.function.clone())
        });
        for (why, functions) in by_reason {
            writeln!(
                out,
                "{BOLD}Left out{BOLD:#} {}: {why}",
                count(functions.len(), "function")
            )?;
            list(out, functions)?;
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

#[derive(Serialize)]
pub struct Wired {
    /// Those that can now use the runtime.
    pub packages: Vec<String>,
    /// The manifests that this took a change to.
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
        let verb = match (self.manifests.is_empty(), self.dry_run) {
            (true, _) => "Already wired",
            (false, true) => "Would wire",
            (false, false) => "Wired",
        };
        writeln!(
            out,
            "{GOOD}{verb}{GOOD:#} debug-probe into {}",
            self.packages.join(", ")
        )
    }
}
