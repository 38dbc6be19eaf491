//! What `check` found: snippets like rustc's, or annotations for GitHub.

use std::collections::HashSet;
use std::fmt::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde::Serialize;

use crate::host::console::Message;
use crate::leftovers::survey::{Kind, Leftover, Shown, Survey};
use crate::text::limit::Limit;
use crate::text::style::{BAD, GOOD, NOTE};
use crate::text::{count, inert};

/// GitHub shows no more than this many for a job.
const ANNOTATIONS: usize = 50;

pub enum Place {
    WorkTree,
    Index,
    Commits { base: String },
}

#[derive(Serialize)]
pub struct Checked {
    #[serde(skip)]
    place: Place,
    /// How many snippets to print.
    #[serde(skip)]
    limit: Limit,
    pub leftovers: Vec<Leftover>,
    /// New `.jsonl` files that are not provably logs, and so are no leftovers.
    other_jsonl: Vec<String>,
}

impl Checked {
    pub fn new(place: Place, limit: Limit, surveys: &[Survey], shown: Shown) -> Self {
        let leftovers = surveys
            .iter()
            .flat_map(|survey| survey.leftovers(shown))
            .collect();
        let other_jsonl = surveys
            .iter()
            .flat_map(|survey| &survey.other_jsonl)
            .map(|path| shown(path))
            .collect();
        Self {
            place,
            limit,
            leftovers,
            other_jsonl,
        }
    }

    pub fn next_step(&self) -> Option<&'static str> {
        (self.leftovers.is_empty() && matches!(self.place, Place::WorkTree))
            .then_some("commit the fix")
    }

    /// Workflow commands, which GitHub shows on the lines of a pull request.
    pub fn annotations(&self) -> String {
        let data = |text: &str| {
            text.replace('%', "%25")
                .replace('\r', "%0D")
                .replace('\n', "%0A")
        };
        let mut out = String::new();
        for leftover in self.leftovers.iter().take(ANNOTATIONS) {
            let file = data(&leftover.path).replace(':', "%3A").replace(',', "%2C");
            let message = data(&format!("{}; {}", title(leftover), self.remedy(leftover)));
            let _ = writeln!(
                out,
                "::error file={file},line={},title=debug-probe::{message}",
                leftover.line
            );
        }
        out
    }

    fn remedy(&self, leftover: &Leftover) -> String {
        let all = if self.leftovers.iter().any(|it| it.kind == Kind::Jsonl) {
            " --all-jsonl"
        } else {
            ""
        };
        match (&self.place, leftover.kind) {
            (Place::WorkTree, _) => format!("run `cargo debug-probe strip{all}`"),
            (Place::Index, _) => format!(
                "run `cargo debug-probe strip --staged{all}` to clean the commit and keep probing, \
                 or `cargo debug-probe strip{all}` and stage the files again"
            ),
            (Place::Commits { base }, Kind::Log | Kind::Jsonl | Kind::State) => format!(
                "a file is pushed with every commit that holds it: take it out of them with `git rebase -i {base}`"
            ),
            (Place::Commits { .. }, _) => {
                "run `cargo debug-probe strip` and commit the result".to_owned()
            }
        }
    }
}

impl Message for Checked {
    fn human(&self, out: &mut String) -> fmt::Result {
        let place = match &self.place {
            Place::WorkTree => "the work tree".to_owned(),
            Place::Index => "the staged changes".to_owned(),
            Place::Commits { base } => format!("the commits since {}", inert(base)),
        };
        if self.leftovers.is_empty() {
            return writeln!(out, "{GOOD}clean{GOOD:#}: no leftovers in {place}");
        }
        // Every kind gets its turn before any gets a second snippet, so that a log is not lost
        // among 500 probes.
        let mut kinds = HashSet::new();
        let is_first = |(_, leftover): &(usize, &Leftover)| kinds.insert(leftover.kind);
        let (firsts, others): (Vec<_>, Vec<_>) =
            self.leftovers.iter().enumerate().partition(is_first);
        let mut chosen: Vec<_> = firsts
            .into_iter()
            .chain(others)
            .take(self.limit.most())
            .collect();
        chosen.sort_by_key(|(i, _)| *i);
        for (_, leftover) in &chosen {
            writeln!(
                out,
                "{}\n",
                snippet(leftover, Level::ERROR, &title(leftover))
            )?;
        }
        write!(
            out,
            "{BAD}error{BAD:#}: {} in {place}",
            count(self.leftovers.len(), "leftover")
        )?;
        if self.leftovers.len() > self.limit.most() {
            write!(out, " ({} shown; `--limit 0` shows all)", self.limit.most())?;
        }
        writeln!(out)?;
        let mut remedies: Vec<_> = chosen
            .iter()
            .map(|(_, leftover)| self.remedy(leftover))
            .collect();
        remedies.dedup();
        for remedy in remedies {
            writeln!(out, "{NOTE}help{NOTE:#}: {}", inert(&remedy))?;
        }
        writeln!(
            out,
            "{NOTE}help{NOTE:#}: to keep one on purpose, add its path to `allow` in `[workspace.metadata.debug-probe]`"
        )
    }
}

fn title(leftover: &Leftover) -> String {
    let what = match leftover.kind {
        Kind::Attribute => "probe attribute",
        Kind::Macro => "`probe!`",
        Kind::Import => "import for probes",
        Kind::Helper => "`debug_bug` helper",
        Kind::HelperCall => "call to `debug_bug`",
        Kind::Dependency => "dependency on debug-probe",
        Kind::Lock => "lock entry for debug-probe",
        Kind::Log => "debug log",
        Kind::Jsonl => "new `.jsonl` file",
        Kind::State => "folder of debug-probe",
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
        Some((line, span)) => {
            let source = Snippet::source(line).line_start(leftover.line).path(path);
            group.element(source.annotation(AnnotationKind::Primary.span(span.clone())))
        }
        None => group.element(Origin::path(path)),
    };
    Renderer::styled().render(&[group])
}
