//! The evidence chain on the terminal, and the report that is made from it.

mod markdown;
pub mod trace;

use std::fmt::{self, Write};
use std::path::Path;

use serde::Serialize;

pub use self::markdown::markdown;
use crate::host::console::Message;
use crate::hunt::chain::Link;
use crate::hunt::claim::Id;
use crate::report::Report;
use crate::report::checklist::Topic;
use crate::text::limit::Limit;
use crate::text::style::{BOLD, GOOD, WARN};
use crate::text::{count, inert};

const FILES_SHOWN: usize = 3;

#[derive(Serialize)]
pub struct Chain<'a> {
    pub claims: &'a [Link],
    #[serde(skip)]
    pub limit: Limit,
}

/// What `claim` did.
#[derive(Serialize)]
pub struct Recorded<'a> {
    pub id: Id,
    /// `None` for one that is no link of the chain.
    pub claim: Option<&'a Link>,
    pub removed: bool,
    pub dry_run: bool,
}

#[derive(Serialize)]
pub struct Written<'a> {
    #[serde(flatten)]
    pub report: &'a Report,
    pub markdown: &'a str,
    pub file: Option<&'a Path>,
    pub dry_run: bool,
}

impl Message for Chain<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        let hidden = self.limit.hidden(self.claims.len());
        if hidden > 0 {
            writeln!(
                out,
                "{} not shown; `--limit 0` lists them",
                count(hidden, "older claim")
            )?;
        } else if self.claims.is_empty() {
            writeln!(out, "The evidence chain is empty.")?;
        }
        self.claims[hidden..]
            .iter()
            .try_for_each(|link| entry(out, link))
    }
}

impl Message for Recorded<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        let verb = match (self.removed, self.dry_run) {
            (true, true) => "Would remove",
            (true, false) => "Removed",
            (false, true) => "Would record",
            (false, false) => "Recorded",
        };
        match self.claim {
            Some(link) => entry(out, link),
            None => writeln!(out, "{verb} {}.", self.id),
        }
    }
}

impl Message for Written<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        let Some(file) = self.file else {
            return out.write_str(self.markdown);
        };
        let Report {
            checklist,
            claims,
            unverified,
            ..
        } = self.report;
        let verb = if self.dry_run { "Would write" } else { "Wrote" };
        let passed = checklist.iter().filter(|item| item.passed()).count();
        let claims = format!(
            "{}, {} unverified",
            count(claims.len(), "claim"),
            unverified.len()
        );
        writeln!(
            out,
            "{verb} {}: {claims}; {passed} of {} closing checks passed.",
            file.display(),
            checklist.len()
        )
    }
}

fn entry(out: &mut String, link: &Link) -> fmt::Result {
    let style = if link.verified { GOOD } else { WARN };
    writeln!(out, "{BOLD}{}{BOLD:#} {}", link.id, inert(&link.statement))?;
    writeln!(
        out,
        "    {}, {style}{}{style:#}",
        link.kind.name(),
        inert(&standing(link))
    )?;
    details(link).try_for_each(|(title, text)| {
        writeln!(out, "    {}: {}", title.to_lowercase(), inert(&text))
    })
}

/// Such as "verified, stale (`src/db.rs` edited since)".
fn standing(link: &Link) -> String {
    let mut words = String::from(if link.verified {
        "verified"
    } else {
        "unverified"
    });
    if link.reported {
        words += ", reported, not reproduced";
    }
    if link.stale {
        let mut files: Vec<_> = link
            .edited_since
            .iter()
            .take(FILES_SHOWN)
            .map(|file| format!("`{file}`"))
            .collect();
        files.extend((link.edited_since.len() > FILES_SHOWN).then(|| "more".into()));
        words += &format!(
            ", stale ({} edited since)",
            if files.is_empty() {
                "the code".into()
            } else {
                files.join(", ")
            }
        );
    } else if !link.current && !link.reported {
        words += ", perhaps stale (the source was written to after its log)";
    }
    words
}

fn details(link: &Link) -> impl Iterator<Item = (&'static str, String)> {
    let grounds: Vec<_> = link.depends_on.iter().map(Id::to_string).collect();
    let details = [
        ("Evidence", link.evidence.join("; ")),
        ("Depends on", grounds.join(", ")),
        ("Missing", link.missing.join("; ")),
    ];
    details.into_iter().filter(|(_, text)| !text.is_empty())
}

pub fn next_step(report: &Report) -> &'static str {
    let open = |topic| {
        report
            .checklist
            .iter()
            .any(|item| item.item == topic && !item.passed())
    };
    if open(Topic::TestProven) {
        "prove the regression test: `cargo debug-probe prove -- cargo test NAME`"
    } else if open(Topic::NoProbeLeft) {
        "`cargo debug-probe strip`, then `cargo debug-probe report --run-checks`"
    } else if open(Topic::ProjectCheck)
        || (open(Topic::ReproductionClean) && report.reproduction.is_some())
    {
        "`cargo debug-probe report --run-checks` runs the reproduction and the project's check"
    } else if !report.root_cause.established {
        "state the cause with `cargo debug-probe claim --as trigger` and `--as mechanism`"
    } else {
        "read the report, which quotes logged values, and paste it into the pull request"
    }
}
