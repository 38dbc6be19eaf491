//! From what was found in a tree to the changes that remove it.

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::survey::{Leftover, Shown, Source, Survey};
use crate::exit::problem;
use crate::source::edit::Change;
use crate::source::find::{Kind, Obstacle, Probe};
use crate::source::manifest;
use crate::source::remove::{Staying, going, remove};

#[derive(Debug, Default)]
pub struct Plan {
    pub sources: Vec<Change>,
    pub manifests: Vec<Change>,
    /// Whether no manifest names the runtime afterwards, so that the lockfile can lose it too.
    pub unwires: bool,
    /// How many attributes and calls go.
    pub probes: usize,
    /// The changes, among `sources`, that take out something written by hand.
    pub by_hand: Vec<Change>,
    pub left: Vec<(Leftover, Obstacle)>,
}

impl Plan {
    pub fn new(survey: &Survey, force: bool, shown: Shown) -> Result<Self> {
        let mut plan = Self::default();
        let mut staying = Staying {
            force,
            ..Staying::default()
        };
        let mut needs_runtime = false;
        for source in &survey.sources {
            refuse_unsafe(source, shown)?;
            for probe in &source.found.probes {
                let Some(obstacle) = staying.obstacle(probe) else {
                    continue;
                };
                plan.left
                    .push((source.leftover(probe, shown), obstacle.clone()));
                staying.probe_elsewhere = true;
                staying.call_elsewhere |= probe.kind == Kind::HelperCall;
                needs_runtime |= probe.kind != Kind::HelperCall;
            }
        }
        let rewrite = |source: &Source| {
            Change::rewrite(
                &source.path,
                &source.text,
                remove(&source.text, &source.found, staying),
            )
        };
        let changes: Vec<_> = survey.sources.par_iter().map(rewrite).collect();
        for (source, change) in survey.sources.iter().zip(changes) {
            let gone: Vec<_> = going(&source.found, staying).collect();
            plan.probes += gone
                .iter()
                .filter(|probe| !matches!(probe.kind, Kind::Import | Kind::Helper))
                .count();
            if gone.iter().any(|probe| is_by_hand(probe, &source.text)) {
                plan.by_hand.extend(change.clone());
            }
            plan.sources.extend(change);
            // An import that stays for the sake of a helper call may name the runtime as well.
            needs_runtime |= staying.probe_elsewhere
                && source.found.probes.iter().any(|it| it.kind == Kind::Import);
        }
        for wired in survey.manifests.iter().filter(|_| !needs_runtime) {
            if !wired.is_utf8 {
                return Err(not_utf8(&shown(&wired.path)));
            }
            let unwired = manifest::unwire(&wired.text, &wired.inherited).with_context(|| {
                format!("cannot take the dependency out of `{}`", shown(&wired.path))
            })?;
            plan.manifests
                .extend(Change::rewrite(&wired.path, &wired.text, unwired));
        }
        // A member that inherits the dependency must lose it before the root does.
        plan.manifests
            .sort_by_key(|change| std::cmp::Reverse(change.path.components().count()));
        plan.unwires = !needs_runtime && !survey.dependency_is_allowed;
        Ok(plan)
    }
}

fn refuse_unsafe(source: &Source, shown: Shown) -> Result<()> {
    match source.found.damage {
        _ if !source.is_utf8 => Err(not_utf8(&shown(&source.path))),
        Some(line) => Err(problem(
            format!(
                "`{}` holds probes and does not parse: a bracket, quote or comment on line {line} has no partner",
                shown(&source.path)
            ),
            "finish that edit and try again; until then there is no telling where a probe ends",
        )),
        None => Ok(()),
    }
}

fn not_utf8(path: &str) -> anyhow::Error {
    problem(
        format!("`{path}` holds leftovers and is not UTF-8"),
        "save it as UTF-8 and try again",
    )
}

/// `add` writes attributes with bare words for arguments, and can write them again.
fn is_by_hand(probe: &Probe, source: &str) -> bool {
    let text = &source[probe.range.clone()];
    probe.kind != Kind::Attribute || text.contains('"') || text.matches('(').count() > 1
}
