//! What `strip` removed, and what it left for the user to decide.

use std::fmt::{self, Write};

use annotate_snippets::Level;
use serde::Serialize;

use super::check::snippet;
use crate::host::console::Message;
use crate::leftovers::plan::Plan;
use crate::leftovers::survey::{Leftover, Shown, Survey};
use crate::source::edit::Change;
use crate::source::find::Obstacle;
use crate::text::style::{GOOD, NOTE, WARN};
use crate::text::{count, inert};

/// How many items of each list are printed.
const SHOWN: usize = 10;

#[derive(Default, Serialize)]
pub struct Stripped {
    pub dry_run: bool,
    pub staged: bool,
    /// How many attributes and calls were removed.
    pub probes: usize,
    /// The sources, manifests and lockfiles that changed.
    pub files: Vec<String>,
    pub logs: Vec<String>,
    /// Our own folders.
    pub folders: Vec<String>,
    pub left: Vec<Left>,
    /// New `.jsonl` files that are not provably logs, and stay.
    pub other_jsonl: Vec<String>,
    pub unused_items: Vec<Unused>,
    pub unused_imports: Vec<Unused>,
    pub unused_dependencies: Vec<Unused>,
    /// Where the logs, runs and hand-written probes are now.
    pub archives: Vec<String>,
    pub index_has_probes: bool,
}

/// A probe that had to stay.
#[derive(Serialize)]
pub struct Left {
    #[serde(flatten)]
    probe: Leftover,
    why: String,
}

/// Something of the user's that only the removed code used.
#[derive(Serialize)]
pub struct Unused {
    pub path: String,
    pub name: String,
}

impl Stripped {
    /// Counts in the plan for one tree, which `changes` carry out.
    pub fn add(&mut self, survey: &Survey, plan: &Plan, changes: &[Change], shown: Shown) {
        self.probes += plan.probes;
        self.files
            .extend(changes.iter().map(|change| shown(&change.path)));
        self.logs
            .extend(survey.logs.iter().map(|log| shown(&log.path)));
        self.folders.extend(
            survey
                .folders
                .iter()
                .filter(|_| plan.left.is_empty())
                .map(|path| shown(path)),
        );
        self.other_jsonl
            .extend(survey.other_jsonl.iter().map(|path| shown(path)));
        self.left
            .extend(plan.left.iter().map(|(probe, obstacle)| Left {
                probe: probe.clone(),
                why: why(obstacle),
            }));
    }

    pub fn found_nothing(&self) -> bool {
        self.files.is_empty()
            && self.logs.is_empty()
            && self.folders.is_empty()
            && self.left.is_empty()
    }

    pub fn next_step(&self) -> &'static str {
        if !self.left.is_empty() {
            "move what the program needs out of those probes and strip again; `--force` removes a probe with its effect"
        } else if self.dry_run {
            "run this again without `--dry-run`"
        } else if self.staged {
            "`git commit`; the probes are still in the work tree"
        } else if self.index_has_probes {
            "the index still holds probes: stage the files again, or run `cargo debug-probe strip --staged`"
        } else {
            "look over the diff, and commit the fix"
        }
    }
}

fn why(obstacle: &Obstacle) -> String {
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

impl Message for Stripped {
    fn human(&self, out: &mut String) -> fmt::Result {
        for Left { probe, why } in self.left.iter().take(SHOWN) {
            writeln!(
                out,
                "{}\n",
                snippet(probe, Level::WARNING, &format!("this probe stays: {why}"))
            )?;
        }
        let place = if self.staged { " from the index" } else { "" };
        let verb = if self.dry_run {
            "would remove"
        } else {
            "removed"
        };
        if !self.files.is_empty() {
            let (probes, files) = (count(self.probes, "probe"), count(self.files.len(), "file"));
            writeln!(
                out,
                "{GOOD}{verb}{GOOD:#} {probes}{place}, changing {files}"
            )?;
        }
        for (paths, noun) in [(&self.logs, "log"), (&self.folders, "folder")] {
            if !paths.is_empty() {
                writeln!(
                    out,
                    "{GOOD}{verb}{GOOD:#} {}{place}: {}",
                    count(paths.len(), noun),
                    some_of(paths)
                )?;
            }
        }
        if self.found_nothing() {
            writeln!(out, "{GOOD}clean{GOOD:#}: nothing to remove{place}")?;
        }
        if !self.archives.is_empty() {
            writeln!(
                out,
                "{NOTE}note{NOTE:#}: logs, runs and hand-written probes are kept in {}",
                some_of(&self.archives)
            )?;
        }
        if !self.other_jsonl.is_empty() {
            let files = some_of(&self.other_jsonl);
            writeln!(
                out,
                "{NOTE}note{NOTE:#}: new, not provably a debug log, and left (`--all-jsonl` takes it): {files}"
            )?;
        }
        let (items, imports, dependencies) = (
            &self.unused_items,
            &self.unused_imports,
            &self.unused_dependencies,
        );
        for (unused, what) in [
            (items, "items"),
            (imports, "imports"),
            (dependencies, "dependencies"),
        ] {
            let named: Vec<_> = unused
                .iter()
                .map(|Unused { path, name }| format!("`{name}` in {path}"))
                .collect();
            if !named.is_empty() {
                writeln!(
                    out,
                    "{WARN}warning{WARN:#}: only the removed code used these {what}: {}",
                    some_of(&named)
                )?;
            }
        }
        if !self.left.is_empty() {
            let more = if self.left.len() > SHOWN {
                " (`--message-format json` lists all)"
            } else {
                ""
            };
            writeln!(
                out,
                "{WARN}left{WARN:#} {}, and whatever is needed to compile{more}",
                count(self.left.len(), "probe")
            )?;
        }
        Ok(())
    }
}

fn some_of(items: &[String]) -> String {
    let listed: Vec<_> = items.iter().take(SHOWN).map(|item| inert(item)).collect();
    match items.len() - listed.len() {
        0 => listed.join(", "),
        more => format!(
            "{}, and {more} more (`--message-format json` lists all)",
            listed.join(", ")
        ),
    }
}
