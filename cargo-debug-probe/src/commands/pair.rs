//! What `bisect` and `reduce` do with the two runs that they end with.

use anyhow::Result;

use super::Context;
use super::diff::default_limit;
use crate::compare::{Divergence, LoadedRuns, Pair};
use crate::host::workspace::Workspace;
use crate::hunt::Hunt;
use crate::hunt::claim::{Cited, Claim, Evidence, Finding};
use crate::hunt::claims;
use crate::render::pair::Compared;
use crate::runs::provisional::Provisional;
use crate::runs::store::{Runs, StoredRun};

/// A good run and a bad one, kept among the user's.
pub struct KeptPair {
    stored: Pair<StoredRun>,
    loaded: LoadedRuns,
}

impl KeptPair {
    pub fn keep(recordings: Pair<Provisional>, workspace: &Workspace) -> Result<Self> {
        let runs = Runs::of(&workspace.state_dir());
        let good = recordings.good.keep(&runs, None)?;
        let stored = Pair::new(good, recordings.bad.keep(&runs, None)?);
        Ok(Self {
            loaded: LoadedRuns::of_stored(stored.as_ref(), workspace)?,
            stored,
        })
    }

    pub fn compare(&self, context: &Context) -> Compared<'_> {
        let limit = default_limit(&context.console);
        Compared {
            comparison: self.loaded.compare(limit),
            runs: self.stored.as_ref().map(|it| &*it.run.name),
            limit,
        }
    }
}

pub fn first_divergence(compared: Option<&Compared<'_>>) -> Option<Divergence> {
    compared?.comparison.first_divergence().map(Divergence::of)
}

/// The claim cites the two runs, or with none the command. Failing to record it is only a warning.
pub fn record_claim(
    finding: Finding,
    command: String,
    pair: Option<&KeptPair>,
    workspace: &Workspace,
    context: &Context,
) {
    let console = &context.console;
    if let Some(KeptPair { stored, .. }) = pair {
        let logs = [stored.good.log_path(), stored.bad.log_path()];
        return claims::record(console, workspace, finding, &logs, None);
    }
    let add = |hunt: Hunt| {
        let evidence = Evidence {
            cited: Cited::Command { command },
            sources: hunt.fingerprint(),
        };
        hunt.add(Claim::found(finding, vec![evidence])).map(Some)
    };
    claims::announce(console, Hunt::current_or_live(workspace).and_then(add));
}
