//! Reads the reproduction's log, and chooses the records that a report quotes.

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::hunt::Hunt;
use crate::logs::Log;
use crate::runs::run::Run;
use crate::stats::{Stats, Tally};
use crate::trace::read::Reading;
use crate::trace::record::{Payload, Record};
use crate::trace::tree::{Node, Tree};

/// A report reads its log whole, and stays quick by leaving a larger one to `show` and `stats`.
const LARGEST_LOG: u64 = 256 << 20;
const STEPS_QUOTED: usize = 20;

pub struct Trace<'a> {
    pub tree: Tree,
    pub reading: Reading,
    /// The function that the hunt suspects.
    suspect: Option<&'a str>,
}

/// Some consecutive steps of the suspect, in time order. A step is a record of one of its calls,
/// or of something that such a call did directly.
pub struct Excerpt<'t> {
    pub steps: Vec<Record<'t>>,
    /// How many steps come before these.
    pub skipped: usize,
    pub total: usize,
}

impl Excerpt<'_> {
    /// Whether there are more steps than an excerpt has room for.
    pub fn is_partial(&self) -> bool {
        self.total > STEPS_QUOTED
    }
}

impl<'a> Trace<'a> {
    /// `None` where the run's log is gone, empty or too large.
    pub(super) fn read(hunt: &Hunt, run: &Run, suspect: Option<&'a str>) -> Result<Option<Self>> {
        // A newer run may have taken its name, so it is found by its start.
        let mut runs = hunt.runs()?.into_iter();
        let Some(stored) = runs.find(|stored| stored.run.started == run.started) else {
            return Ok(None);
        };
        let file = stored.log_path().metadata();
        if !file.is_ok_and(|file| file.len() <= LARGEST_LOG) {
            return Ok(None);
        }
        let (tree, reading) = Log::of_run(stored)?.tree(None)?;
        if tree.roots().next().is_none() {
            return Ok(None);
        }
        Ok(Some(Self {
            tree,
            reading,
            suspect,
        }))
    }

    pub fn stats(&self) -> Stats {
        let mut tally = Tally::default();
        for (record, _) in self.tree.records() {
            tally.see(&record);
        }
        tally.finish(&self.reading)
    }

    /// The steps from where two calls of the suspect first overlap, or else its last steps. With no
    /// suspect, every record is a step.
    pub fn excerpt(&self) -> Excerpt<'_> {
        let steps: Vec<_> = self
            .tree
            .records()
            .filter(|(_, node)| self.is_step(*node))
            .collect();
        let last_steps = steps.len().saturating_sub(STEPS_QUOTED);
        let skipped = self.start_of_overlap(&steps).unwrap_or(last_steps);
        let quoted = steps[skipped..].iter().take(STEPS_QUOTED);
        Excerpt {
            steps: quoted.map(|(record, _)| *record).collect(),
            skipped,
            total: steps.len(),
        }
    }

    fn is_suspect(&self, node: Node<'_>) -> bool {
        self.suspect == Some(node.event())
    }

    fn is_step(&self, node: Node<'_>) -> bool {
        self.suspect.is_none()
            || self.is_suspect(node)
            || node.parent().is_some_and(|parent| self.is_suspect(parent))
    }

    /// The step to start from, to show the first call of the suspect that begins while another is
    /// open. That is the start of the open call, unless it lies too far back.
    fn start_of_overlap(&self, steps: &[(Record<'_>, Node<'_>)]) -> Option<usize> {
        let mut open_calls = FxHashSet::default();
        let mut first_opened = 0;
        for (index, (record, node)) in steps.iter().enumerate() {
            if !self.is_suspect(*node) {
                continue;
            }
            match record.payload {
                Payload::Enter(_) => {
                    let is_recursive = || node.ancestors().any(|caller| self.is_suspect(caller));
                    if open_calls.is_empty() {
                        first_opened = index;
                    } else if !is_recursive() {
                        return Some(first_opened.max(index.saturating_sub(STEPS_QUOTED / 2)));
                    }
                    open_calls.insert(node.id());
                }
                Payload::Exit(_) => {
                    open_calls.remove(&node.id());
                }
                Payload::Event(_) | Payload::Branch(_) | Payload::Local(_) | Payload::Wait(_) => {}
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// A log of calls of `f`. A positive number starts the call of that number, and a negative one
    /// ends it. Calls that start after `parent` are made by it.
    fn trace(calls: &[i64], parent: Option<u64>) -> Trace<'static> {
        let mut log = String::new();
        for (seq, call) in calls.iter().enumerate() {
            let line = json!({
                "ts": format!("2026-01-01T00:00:00.{seq:06}Z"),
                "event": "f",
                "kind": if *call > 0 { "enter" } else { "exit" },
                "pid": 1,
                "thread": 1,
                "seq": seq,
                "call": call.abs(),
                "parent": parent,
                "data": {},
            });
            log += &format!("{line}\n");
        }
        let (tree, reading) = Tree::of_text(&log);
        let suspect = Some("f");
        Trace {
            tree,
            reading,
            suspect,
        }
    }

    /// Call 1, then calls 2 and 3 open at once, then 20 calls one after another.
    fn calls_with_two_open() -> Vec<i64> {
        let mut calls = vec![1, -1, 2, 3, -3, -2];
        calls.extend((4..24).flat_map(|call| [call, -call]));
        calls
    }

    #[test]
    fn the_excerpt_starts_where_two_calls_overlap() {
        let trace = trace(&calls_with_two_open(), None);
        let excerpt = trace.excerpt();
        assert_eq!(excerpt.skipped, 2);
        assert_eq!(excerpt.steps.len(), STEPS_QUOTED);
        assert_eq!(excerpt.total, 46);
    }

    #[test]
    fn recursion_is_no_overlap_so_the_last_steps_are_quoted() {
        let trace = trace(&calls_with_two_open(), Some(2));
        assert_eq!(trace.excerpt().skipped, 46 - STEPS_QUOTED);
    }
}
