//! What `check` found: snippets like rustc's, or annotations for GitHub.

use std::fmt::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde::Serialize;

use crate::host::console::Message;
use crate::leftovers::check::{Checked, Place};
use crate::leftovers::survey::{Excerpt, Leftover, LeftoverKind};
use crate::text::limit::Limit;
use crate::text::style::{BAD, GOOD, NOTE};
use crate::text::{count, inert, shell};

/// GitHub shows no more errors than this for a step.
const MOST_ANNOTATIONS: Limit = Limit::new(10);

#[derive(Serialize)]
#[serde(transparent)]
pub struct CheckMessage<'a> {
    pub checked: &'a Checked,
    /// How many snippets to print.
    #[serde(skip)]
    pub limit: Limit,
}

impl CheckMessage<'_> {
    pub fn next_step(&self) -> Option<&'static str> {
        match self.checked.place {
            Place::WorkTree if self.checked.is_clean() => {
                Some("commit the fix, if you have not yet")
            }
            _ => None,
        }
    }

    /// Workflow commands, which GitHub shows on the lines of a pull request.
    pub fn annotations(&self) -> String {
        let escape = |text: &str| {
            text.replace('%', "%25")
                .replace('\r', "%0D")
                .replace('\n', "%0A")
        };
        let mut out = String::new();
        for leftover in self.shown(MOST_ANNOTATIONS) {
            let file = escape(&leftover.path)
                .replace(':', "%3A")
                .replace(',', "%2C");
            let line = leftover.line;
            let message = escape(&format!("{}; {}", title(leftover), self.remedy(leftover)));
            out += &format!("::error file={file},line={line},title=debug-probe::{message}\n");
        }
        let more = MOST_ANNOTATIONS.hidden(self.checked.leftovers.len());
        if more > 0 {
            out += &format!("::warning title=debug-probe::and {more} more leftovers\n");
        }
        out
    }

    fn remedy(&self, leftover: &Leftover) -> String {
        let Checked {
            place, leftovers, ..
        } = self.checked;
        let has_jsonl = leftovers
            .iter()
            .any(|other| other.kind == LeftoverKind::Jsonl);
        let flag = if has_jsonl { " --all-jsonl" } else { "" };
        let is_whole_file = matches!(
            leftover.kind,
            LeftoverKind::Log | LeftoverKind::Jsonl | LeftoverKind::State
        );
        match place {
            Place::WorkTree => format!("run `cargo debug-probe strip{flag}`"),
            Place::Index => format!(
                "run `cargo debug-probe strip --staged{flag}` to clean the commit and keep \
                 probing, or `cargo debug-probe strip{flag}` and stage the files again"
            ),
            Place::Commits { base } if is_whole_file => format!(
                "a file is pushed with every commit that holds it: \
                 take it out of them with `git rebase -i {}`",
                shell::quoted(base)
            ),
            Place::Commits { .. } => {
                "run `cargo debug-probe strip` and commit the result".to_owned()
            }
        }
    }

    /// The leftovers to show, in their order. The first of each kind is chosen before any second
    /// one, so that a log is not lost among 500 probes.
    fn shown(&self, limit: Limit) -> Vec<&Leftover> {
        let leftovers = &self.checked.leftovers;
        let mut kinds = Vec::new();
        let mut chosen = Vec::new();
        let mut repeats = Vec::new();
        for (index, leftover) in leftovers.iter().enumerate() {
            if kinds.contains(&leftover.kind) {
                repeats.push(index);
            } else {
                kinds.push(leftover.kind);
                chosen.push(index);
            }
        }
        chosen.extend(repeats);
        chosen.truncate(limit.most());
        chosen.sort_unstable();
        chosen.into_iter().map(|index| &leftovers[index]).collect()
    }
}

impl Message for CheckMessage<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        let place = match &self.checked.place {
            Place::WorkTree => "the work tree".to_owned(),
            Place::Index => "the staged changes".to_owned(),
            Place::Commits { base } => format!("the commits since {}", inert(base)),
        };
        if self.checked.is_clean() {
            return writeln!(out, "{GOOD}clean{GOOD:#}: no leftovers in {place}");
        }
        let shown = self.shown(self.limit);
        for leftover in &shown {
            writeln!(
                out,
                "{}\n",
                snippet(leftover, Level::ERROR, &title(leftover))
            )?;
        }
        let total = self.checked.leftovers.len();
        write!(
            out,
            "{BAD}error{BAD:#}: {} in {place}",
            count(total, "leftover")
        )?;
        if shown.len() < total {
            write!(out, " ({} shown; `--limit 0` shows all)", shown.len())?;
        }
        writeln!(out)?;
        let mut remedies: Vec<_> = shown.iter().map(|leftover| self.remedy(leftover)).collect();
        remedies.dedup();
        for remedy in remedies {
            writeln!(out, "{NOTE}help{NOTE:#}: {}", inert(&remedy))?;
        }
        writeln!(
            out,
            "{NOTE}help{NOTE:#}: to keep one on purpose, \
             add its path to `allow` in `[workspace.metadata.debug-probe]`"
        )
    }
}

fn title(leftover: &Leftover) -> String {
    let what = match leftover.kind {
        LeftoverKind::Attribute => "probe attribute",
        LeftoverKind::Macro => "`probe!`",
        LeftoverKind::Import => "import for probes",
        LeftoverKind::Helper => "`debug_bug` helper",
        LeftoverKind::HelperCall => "call to `debug_bug`",
        LeftoverKind::Dependency => "dependency on debug-probe",
        LeftoverKind::Lock => "lock entry for debug-probe",
        LeftoverKind::Log => "debug log",
        LeftoverKind::Jsonl => "new `.jsonl` file",
        LeftoverKind::State => "folder of debug-probe",
    };
    match &leftover.commit {
        Some(commit) => format!("leftover {what} in commit {commit:.10}"),
        None => format!("leftover {what}"),
    }
}

/// A leftover in its line, under a title.
pub fn snippet(leftover: &Leftover, level: Level<'_>, title: &str) -> String {
    let path = inert(&leftover.path);
    let group = Group::with_title(level.primary_title(title));
    let group = match &leftover.excerpt {
        Some(Excerpt { line, span }) => {
            let source = Snippet::source(line).line_start(leftover.line).path(path);
            group.element(source.annotation(AnnotationKind::Primary.span(span.clone())))
        }
        None => group.element(Origin::path(path)),
    };
    Renderer::styled().render(&[group])
}
