//! What `strip` removed, and what it left for the user to decide.

use std::fmt::{self, Write};

use annotate_snippets::Level;

use super::check::snippet;
use crate::host::console::Message;
use crate::leftovers::strip::{LeftLogs, LeftProbe, Stripped, Unused};
use crate::text::style::{GOOD, NOTE, WARN};
use crate::text::{count, inert};

/// How many items of each list are printed.
const SHOWN: usize = 10;
const JSON_LISTS_ALL: &str = "(`--message-format json` lists all)";

impl Stripped {
    pub fn next_step(&self) -> &'static str {
        if !self.left.is_empty() {
            "move what the program needs out of those probes and strip again; \
             `--force` removes a probe with its effect"
        } else if !self.left_logs.is_empty() {
            "see to that, and strip again for the logs"
        } else if self.dry_run {
            "run this again without `--dry-run`"
        } else if self.is_partial {
            "reproduce again; `cargo debug-probe strip` with no selector ends the hunt"
        } else if self.staged {
            "`git commit`; the probes are still in the work tree"
        } else if self.index_has_probes {
            "the index still holds probes: stage the files again, \
             or run `cargo debug-probe strip --staged`"
        } else {
            "look over the diff, and commit the fix"
        }
    }

    fn write_removed(&self, out: &mut String) -> fmt::Result {
        let place = if self.staged { " from the index" } else { "" };
        let verb = if self.dry_run {
            "would remove"
        } else {
            "removed"
        };
        if !self.files.is_empty() {
            let probes = count(self.probes, "probe");
            let files = count(self.files.len(), "file");
            writeln!(
                out,
                "{GOOD}{verb}{GOOD:#} {probes}{place}, changing {files}"
            )?;
        }
        for (paths, noun) in [(&self.logs, "log"), (&self.folders, "folder")] {
            if !paths.is_empty() {
                let what = count(paths.len(), noun);
                writeln!(
                    out,
                    "{GOOD}{verb}{GOOD:#} {what}{place}: {}",
                    some_of(paths)
                )?;
            }
        }
        if self.found_nothing() {
            writeln!(out, "{GOOD}clean{GOOD:#}: nothing to remove{place}")?;
        }
        Ok(())
    }

    fn write_notes(&self, out: &mut String) -> fmt::Result {
        if !self.archives.is_empty() {
            writeln!(
                out,
                "{NOTE}note{NOTE:#}: logs, runs and hand-written probes are kept in {}",
                some_of(&self.archives)
            )?;
        }
        if !self.other_jsonl.is_empty() {
            writeln!(
                out,
                "{NOTE}note{NOTE:#}: new, not provably a debug log, \
                 and left (`--all-jsonl` takes it): {}",
                some_of(&self.other_jsonl)
            )?;
        }
        write_unused(out, "items", &self.unused_items)?;
        write_unused(out, "imports", &self.unused_imports)?;
        write_unused(out, "dependencies", &self.unused_dependencies)
    }
}

impl Message for Stripped {
    fn human(&self, out: &mut String) -> fmt::Result {
        for LeftProbe { probe, why } in self.left.iter().take(SHOWN) {
            let title = format!("this probe stays: {why}");
            writeln!(out, "{}\n", snippet(probe, Level::WARNING, &title))?;
        }
        self.write_removed(out)?;
        self.write_notes(out)?;
        for LeftLogs { paths, why } in &self.left_logs {
            writeln!(out, "{WARN}left{WARN:#} {}: {}", some_of(paths), inert(why))?;
        }
        if !self.left.is_empty() {
            let probes = count(self.left.len(), "probe");
            write!(
                out,
                "{WARN}left{WARN:#} {probes}, and whatever is needed to compile"
            )?;
            if self.left.len() > SHOWN {
                write!(out, " {JSON_LISTS_ALL}")?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

fn write_unused(out: &mut String, what: &str, unused: &[Unused]) -> fmt::Result {
    if unused.is_empty() {
        return Ok(());
    }
    let names: Vec<_> = unused
        .iter()
        .map(|Unused { path, name }| format!("`{name}` in {path}"))
        .collect();
    writeln!(
        out,
        "{WARN}warning{WARN:#}: only the removed code used these {what}: {}",
        some_of(&names)
    )
}

/// The first few items, and how many more there are.
fn some_of(items: &[String]) -> String {
    let shown: Vec<_> = items.iter().take(SHOWN).map(|item| inert(item)).collect();
    let list = shown.join(", ");
    match items.len() - shown.len() {
        0 => list,
        more => format!("{list}, and {more} more {JSON_LISTS_ALL}"),
    }
}
