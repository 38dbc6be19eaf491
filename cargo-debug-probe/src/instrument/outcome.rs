//! What became of each function that a plan selected.

use std::collections::BTreeMap;

use super::draft::Draft;
use super::select::Selected;
use super::settle::Settled;
use super::skip::SkipReason;
use crate::builds::wrapper::DroppedPart;
use crate::host::workspace::Workspace;
use crate::source::edit::Change;

/// Functions go by the names that their records have, and each list is in source order.
#[derive(Default)]
pub struct Outcome {
    /// The functions whose probe is new or has changed.
    pub probed: Vec<String>,
    /// The probes that record less than was asked.
    pub weakened: Vec<Setback>,
    /// The probes that compile in no form.
    pub withdrawn: Vec<Setback>,
    pub dropped: Vec<DroppedPart>,
    pub left_out: Vec<LeftOut>,
    /// The errors that the build has without our probes, sorted.
    pub earlier_errors: Vec<String>,
    /// In a dry run, the changes that were not made.
    pub preview: Vec<Change>,
}

/// A probe that broke the build.
pub struct Setback {
    pub function: String,
    /// What it does not record as a result.
    pub lacks: String,
    /// The first error that it caused.
    pub cause: String,
}

pub struct LeftOut {
    pub function: String,
    pub reason: SkipReason,
}

impl Outcome {
    pub(super) fn new(
        selected: &[Selected],
        draft: &Draft,
        settled: &Settled,
        workspace: &Workspace,
    ) -> Self {
        let mut outcome = Self::default();
        let mut left_out = BTreeMap::new();
        for function in selected {
            left_out.extend(function.skip.map(|reason| (function.id, reason)));
        }
        left_out.extend(draft.passed_over.iter().copied());

        for (index, (probe, &form)) in draft.probes.iter().zip(&settled.forms).enumerate() {
            let function = probe.id.name(draft.files);
            let setback = || Setback {
                function: function.clone(),
                lacks: probe.slot.forms[form].lacks.clone(),
                cause: settled.cause(index).to_owned(),
            };
            if !probe.slot.forms[form].is_probe() {
                outcome.withdrawn.push(setback());
                continue;
            }
            if form > 0 {
                outcome.weakened.push(setback());
            }
            if probe
                .slot
                .is_unchanged(&probe.id.file(draft.files).text, form)
            {
                left_out.insert(probe.id, SkipReason::AlreadyProbed);
            } else {
                outcome.probed.push(function);
            }
        }

        for (index, part) in draft.dropped_parts(&settled.forms) {
            let path = workspace.relative(&draft.files[part.file].path);
            outcome
                .dropped
                .push(part.dropped(&path, settled.cause(index)));
        }
        for (id, reason) in left_out {
            let function = id.name(draft.files);
            outcome.left_out.push(LeftOut { function, reason });
        }
        for fault in &settled.earlier {
            outcome.earlier_errors.push(fault.message.clone());
        }
        outcome.earlier_errors.sort();
        outcome.earlier_errors.dedup();
        outcome
    }

    /// Whether any selected function has a probe, new or old.
    pub fn has_probes(&self) -> bool {
        !self.probed.is_empty() || self.left_out.iter().any(|left| left.reason.is_probed())
    }
}
