//! The evidence chain on the terminal, and the words for how a claim stands.

use std::fmt::{self, Write};

use anstyle::Style;
use serde::Serialize;

use crate::host::console::Message;
use crate::hunt::chain::Link;
use crate::hunt::claim::{ClaimRole, Id, Origin};
use crate::text::limit::Limit;
use crate::text::markdown::shortened;
use crate::text::style::{BOLD, GOOD, WARN};
use crate::text::{clip, count, inert};

const FILES_SHOWN: usize = 3;

#[derive(Serialize)]
pub struct Chain<'a> {
    pub claims: &'a [Link],
    #[serde(skip)]
    pub limit: Limit,
}

/// A claim that was added or removed.
#[derive(Serialize)]
pub struct ClaimChanged<'a> {
    pub id: Id,
    /// `None` for one that is no link of the chain.
    pub claim: Option<&'a Link>,
    pub removed: bool,
    pub dry_run: bool,
}

impl Message for Chain<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        if self.claims.is_empty() {
            return writeln!(out, "The evidence chain is empty.");
        }
        let hidden = self.limit.hidden(self.claims.len());
        if hidden > 0 {
            let older = count(hidden, "older claim");
            writeln!(out, "{older} not shown; `--limit 0` lists them")?;
        }
        for link in &self.claims[hidden..] {
            write_link(out, link)?;
        }
        Ok(())
    }
}

impl Message for ClaimChanged<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        if let Some(link) = self.claim {
            return write_link(out, link);
        }
        let verb = match (self.removed, self.dry_run) {
            (true, true) => "Would remove",
            (true, false) => "Removed",
            (false, true) => "Would record",
            (false, false) => "Recorded",
        };
        writeln!(out, "{verb} {}.", self.id)
    }
}

fn write_link(out: &mut String, link: &Link) -> fmt::Result {
    writeln!(out, "{BOLD}{}{BOLD:#} {}", link.id, inert(&link.statement))?;
    let kind = link.kind.name();
    let style = match (link.origin, link.verified) {
        (_, false) => WARN,
        (Origin::Claim, true) => Style::new(),
        (_, true) => GOOD,
    };
    writeln!(
        out,
        "    {kind}, {style}{}{style:#}",
        inert(&standing(link))
    )?;
    for (title, text) in details(link) {
        writeln!(out, "    {}: {}", title.to_lowercase(), inert(&text))?;
    }
    Ok(())
}

/// A person's claim as theirs, with what it cites. Each of the two gets `width` characters.
pub(super) fn in_their_words(link: &Link, width: usize) -> String {
    let role = match link.role {
        Some(ClaimRole::Criterion) => "A criterion",
        Some(ClaimRole::Contract) => "The contract",
        Some(ClaimRole::Trigger) => "The trigger",
        Some(ClaimRole::Mechanism) => "The mechanism",
        Some(ClaimRole::Contributor) => "A contributor",
        Some(ClaimRole::Correction) => "The correction",
        Some(ClaimRole::Question | ClaimRole::Scope | ClaimRole::Handoff) | None => "A claim",
    };
    let grounds = link.depends_on.iter().map(|id| format!("claim {id}"));
    let cited = Vec::from_iter(link.evidence.iter().cloned().chain(grounds)).join("; ");
    let cited = match cited.is_empty() {
        true => "nothing".into(),
        false => shortened(&cited, width),
    };
    let statement = clip(&link.statement, width);
    format!("{role}, says the author: \"{statement}\" It cites {cited}.")
}

/// Such as "verified, stale (`src/db.rs` edited since)". No command can tell whether a person's
/// sentence follows from what it cites, so that is never called verified.
pub(super) fn standing(link: &Link) -> String {
    let verdict = match (link.origin, link.verified) {
        (Origin::Claim, true) => "in the author's words",
        (Origin::Claim, false) => "in the author's words, and lacking support",
        (_, true) => "verified",
        (_, false) => "unverified",
    };
    let mut words = verdict.to_owned();
    if link.reported {
        words += ", reported, not reproduced";
    }
    if link.stale {
        words += &format!(", stale ({} edited since)", edited_files(link));
    }
    if link.may_be_stale() {
        words += ", perhaps stale (the source was written to after its log)";
    }
    words
}

fn edited_files(link: &Link) -> String {
    if link.edited_since.is_empty() {
        return "the code".into();
    }
    let shown = link.edited_since.iter().take(FILES_SHOWN);
    let mut files: Vec<_> = shown.map(|file| format!("`{file}`")).collect();
    if link.edited_since.len() > FILES_SHOWN {
        files.push("more".into());
    }
    files.join(", ")
}

/// The title and the text of each line that follows a claim.
pub(super) fn details(link: &Link) -> Vec<(&'static str, String)> {
    let grounds: Vec<_> = link.depends_on.iter().map(Id::to_string).collect();
    let mut details = vec![
        ("Evidence", link.evidence.join("; ")),
        ("Depends on", grounds.join(", ")),
        ("Missing", link.missing.join("; ")),
    ];
    details.retain(|(_, text)| !text.is_empty());
    details
}
