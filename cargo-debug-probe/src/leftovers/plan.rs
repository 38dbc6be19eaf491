//! Turns what was found in a tree into the changes that remove it.

use std::cmp::Reverse;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::strip::LeftProbe;
use super::survey::{Source, Survey, Wired};
use crate::edits::locked::restore_lockfiles;
use crate::exit::problem;
use crate::host::workspace::Workspace;
use crate::source::edit::Change;
use crate::source::find::{Obstacle, Probe, ProbeKind};
use crate::source::manifest;
use crate::source::remove::{Staying, going, remove};
use crate::source::text::opens_conflict;

#[derive(Default)]
pub struct StripPlan {
    sources: Vec<Change>,
    pub manifests: Vec<Change>,
    /// Whether no manifest names the runtime afterwards, so that the lockfile can lose it too.
    pub unwires: bool,
    /// How many attributes and calls go.
    pub probes: usize,
    /// The changes, among `sources`, that take out something written by hand.
    pub by_hand: Vec<Change>,
    pub left: Vec<LeftProbe>,
}

impl StripPlan {
    /// Messages give paths relative to `top`.
    pub fn new(survey: &Survey, force: bool, top: &Workspace) -> Result<Self> {
        let mut plan = Self::default();
        let mut staying = Staying {
            force,
            ..Staying::default()
        };
        let mut needs_runtime = false;
        for source in &survey.sources {
            refuse_damaged(source, top)?;
            for probe in &source.found.probes {
                let Some(obstacle) = staying.obstacle(probe) else {
                    continue;
                };
                plan.left.push(LeftProbe {
                    probe: source.leftover(probe, top.relative(&source.path)),
                    why: explain(obstacle),
                });
                staying.probe_elsewhere = true;
                if probe.kind == ProbeKind::HelperCall {
                    staying.call_elsewhere = true;
                } else {
                    needs_runtime = true;
                }
            }
        }
        // Imports stay with any probe, even a call to the helper, and they may name the runtime.
        needs_runtime |= staying.probe_elsewhere
            && survey
                .sources
                .iter()
                .any(|source| source.has(ProbeKind::Import));

        plan.strip_sources(&survey.sources, staying);
        if !needs_runtime {
            plan.unwire_manifests(&survey.manifests, top)?;
            plan.unwires = !survey.dependency_is_allowed;
        }
        Ok(plan)
    }

    fn strip_sources(&mut self, sources: &[Source], staying: Staying) {
        let strip = |source: &Source| {
            let stripped = remove(&source.text, &source.found, staying);
            Change::rewrite(&source.path, &source.text, stripped)
        };
        let changes: Vec<_> = sources.par_iter().map(strip).collect();
        for (source, change) in sources.iter().zip(changes) {
            let gone: Vec<_> = going(&source.found, staying).collect();
            self.probes += gone.iter().filter(|probe| probe.kind.records()).count();
            if gone.iter().any(|probe| is_by_hand(probe, &source.text)) {
                self.by_hand.extend(change.clone());
            }
            self.sources.extend(change);
        }
    }

    fn unwire_manifests(&mut self, manifests: &[Wired], top: &Workspace) -> Result<()> {
        for wired in manifests {
            let name = top.relative(&wired.path);
            if !wired.is_utf8 {
                return Err(not_utf8(&name));
            }
            let unwired = manifest::unwire(&wired.text, &wired.inherited)
                .with_context(|| format!("cannot take the dependency out of `{name}`"))?;
            self.manifests
                .extend(Change::rewrite(&wired.path, &wired.text, unwired));
        }
        // A member that inherits the dependency must lose it before the root does.
        self.manifests
            .sort_by_key(|change| Reverse(change.path.components().count()));
        Ok(())
    }

    /// The changes to sources and manifests, in an order that leaves the code building after each.
    pub fn code_changes(&self) -> Vec<Change> {
        [&self.sources[..], &self.manifests].concat()
    }

    /// A patch that puts back what was written by hand.
    pub fn undo_by_hand(&self, workspace: &Workspace) -> String {
        let undo = |change: &Change| {
            let name = workspace.relative(&change.path);
            change.clone().reversed().diff(&name)
        };
        self.by_hand.iter().map(undo).collect()
    }

    /// [`Self::code_changes`], and then the change to the workspace's lockfile on disk.
    pub fn work_tree_changes(&self, workspace: &Workspace) -> Result<Vec<Change>> {
        let mut changes = self.code_changes();
        if self.unwires {
            changes.extend(restore_lockfiles(workspace, &self.manifests)?);
        }
        Ok(changes)
    }
}

fn refuse_damaged(source: &Source, top: &Workspace) -> Result<()> {
    let name = top.relative(&source.path);
    if !source.is_utf8 {
        return Err(not_utf8(&name));
    }
    let is_conflict = |line: usize| {
        let text = source.text.lines().nth(line - 1);
        text.is_some_and(|text| opens_conflict(text, 0))
    };
    match source.found.damage {
        Some(line) if is_conflict(line) => Err(problem(
            format!("`{name}` holds probes, and a merge conflict on line {line}"),
            "resolve the conflict and try again",
        )),
        Some(line) => Err(problem(
            format!(
                "`{name}` holds probes and does not parse: \
                 a bracket, quote or comment on line {line} has no partner"
            ),
            "finish that edit and try again; until then there is no telling where a probe ends",
        )),
        None => Ok(()),
    }
}

fn not_utf8(name: &str) -> anyhow::Error {
    problem(
        format!("`{name}` holds leftovers and is not UTF-8"),
        "save it as UTF-8 and try again",
    )
}

fn explain(obstacle: &Obstacle) -> String {
    match obstacle {
        Obstacle::Effect(argument) => {
            let words: Vec<_> = argument.split_whitespace().collect();
            format!("`{:.100}` has an effect", words.join(" "))
        }
        Obstacle::ValueUsed => "the code uses its value".to_owned(),
        Obstacle::Repetition => {
            "the macro's repetition around it would have nothing to repeat over".to_owned()
        }
    }
}

/// Whether `add` could not write this probe again. It writes only attributes, and only with bare
/// words for arguments.
fn is_by_hand(probe: &Probe, source: &str) -> bool {
    let text = &source[probe.range.clone()];
    let has_rich_arguments = text.contains('"') || text.matches('(').count() > 1;
    probe.kind != ProbeKind::Attribute || has_rich_arguments
}
