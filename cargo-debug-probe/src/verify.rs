//! Judges whether a run did what the user expected: which probes fired, and in what order.

pub mod coverage;
pub mod expectations;
pub mod flow;
pub mod outdated;
pub mod probes;

use std::path::PathBuf;

use self::coverage::Coverage;
use self::flow::{FlowAnswer, FlowVerdict};
use crate::exit::Exit;
use crate::host::workspace::Workspace;
use crate::instrument::inventory;
use crate::logs::Log;
use crate::runs::run::Flaw;
use crate::source::sites::Site;
use crate::trace::read::Reading;

/// All that `verify` finds out about one run.
pub struct Verification {
    /// As messages name it.
    pub log: String,
    pub coverage: Coverage,
    /// What came of `--expect`, `--never` and `--all`.
    pub of_probes: Conclusion,
    pub flow: Option<CheckedFlow>,
    pub flaw: Option<Flaw>,
}

pub struct CheckedFlow {
    /// Relative to the workspace root.
    pub file: String,
    pub verdict: FlowVerdict,
}

/// What stands in the way of a yes, in sentences.
#[derive(Clone, Default)]
pub struct Conclusion {
    /// What did not hold.
    pub unmet: Vec<String>,
    /// What the evidence cannot tell.
    pub unknown: Vec<String>,
}

impl Verification {
    pub fn conclusion(&self) -> Conclusion {
        if let Some(why) = self.why_no_evidence() {
            return Conclusion {
                unmet: Vec::new(),
                unknown: vec![why],
            };
        }
        let mut conclusion = self.of_probes.clone();
        if let Some(flow) = &self.flow {
            if flow.verdict.answer == FlowAnswer::Departed {
                let unmet = format!("the run departs from {}", flow.file);
                conclusion.unmet.push(unmet);
            }
            conclusion.unknown.extend(flow.why_inconclusive());
        }
        conclusion
    }

    /// Why a claim about which probes fired would not be conclusive.
    pub fn gap_in_probes(&self) -> Option<String> {
        let first_unknown = self.of_probes.unknown.first();
        self.why_no_evidence().or_else(|| first_unknown.cloned())
    }

    /// Why a claim about the flow would not be conclusive.
    pub fn gap_in_flow(&self) -> Option<String> {
        self.why_no_evidence()
            .or_else(|| self.flow.as_ref()?.why_inconclusive())
    }

    fn why_no_evidence(&self) -> Option<String> {
        let flaw = self.flaw.as_ref()?;
        Some(format!("{} is not evidence: {flaw}", self.log))
    }
}

impl CheckedFlow {
    /// Where the run departs from the flow, in words.
    pub fn departure(&self) -> Option<String> {
        (self.verdict.answer == FlowAnswer::Departed).then(|| self.verdict.to_string())
    }

    fn why_inconclusive(&self) -> Option<String> {
        (self.verdict.answer == FlowAnswer::Inconclusive)
            .then(|| format!("the log cannot show whether it follows {}", self.file))
    }
}

impl Conclusion {
    pub fn is_verified(&self) -> bool {
        self.exit() == Exit::Yes
    }

    pub fn exit(&self) -> Exit {
        if !self.unmet.is_empty() {
            Exit::No
        } else if !self.unknown.is_empty() {
            Exit::Inconclusive
        } else {
            Exit::Yes
        }
    }
}

/// Why a log can say nothing about its probes, if it cannot. `sites` are those of today's source
/// that it is held to.
pub fn flaw(workspace: &Workspace, log: &Log, sites: &[Site], reading: &Reading) -> Option<Flaw> {
    let run = log.stored.as_ref().map(|stored| &stored.run);
    if let Some(flaw) = run.and_then(|run| run.flaw()) {
        return Some(flaw);
    }
    // A stored run knows which probes it had. For any other log, only the times can tell.
    let newer = match run.and_then(|run| run.setting.probes.as_ref()) {
        Some(had) => sites
            .iter()
            .flat_map(Site::inventory)
            .find(|probe| !had.contains(probe)),
        None => {
            let (_, last_record) = reading.span()?;
            inventory::newer_than(workspace, sites, last_record.to_utc(), &log_paths(log))
        }
    };
    newer.map(Flaw::OlderThan)
}

/// A program without probes that the run started, if a probe's silence may be due to it.
pub fn stale_program<'a>(log: &'a Log, verification: &Verification) -> Option<&'a str> {
    let end = log.stored.as_ref()?.run.end.as_ref()?;
    let is_any_silent = !verification.coverage.silent.is_empty();
    end.stale_program.as_deref().filter(|_| is_any_silent)
}

pub fn log_paths(log: &Log) -> Vec<PathBuf> {
    log.files.iter().map(|file| file.path.clone()).collect()
}
