//! A claim as the user gave it, which is checked before it joins the chain.

use std::path::PathBuf;

use anyhow::Result;

use super::claim::{Claim, ClaimKind, ClaimRole, Class, Content, Evidence, Id, Statement};
use super::{Hunt, cite, claims};
use crate::exit::problem;
use crate::runs::recorder;
use crate::trace::condition::Condition;

pub struct ClaimDraft<'a> {
    pub text: &'a str,
    pub role: Option<ClaimRole>,
    /// `None` leaves it to [`Statement::default_kind`].
    pub kind: Option<ClaimKind>,
    pub class: Option<Class>,
    /// Names of runs, or paths of logs.
    pub logs: &'a [PathBuf],
    /// Someone else sent the log files.
    pub reported: bool,
    /// Globs of events to cite in each log, in place of the whole log.
    pub events: &'a [String],
    /// What the records of those events must meet.
    pub conditions: &'a [Condition],
    /// Each is a `PATH:LINE`.
    pub lines: &'a [String],
    pub depends_on: &'a [Id],
    pub missing: &'a [String],
}

impl ClaimDraft<'_> {
    /// The claim, with a copy of everything that it cites and with its secrets redacted.
    pub fn compose(&self, hunt: &Hunt, older: &[Claim]) -> Result<Claim> {
        self.validate(older)?;
        let redactor = recorder::redactor(&hunt.workspace)?;
        let redacted = |text: &str| redactor.text(text).into_owned();
        let mut evidence = self.cite_logs(hunt)?;
        for place in self.lines {
            evidence.push(cite::line::given(hunt, place)?);
        }
        let statement = Statement {
            text: redacted(self.text.trim()),
            kind: self
                .kind
                .unwrap_or(Statement::default_kind(self.role, &evidence)),
            role: self.role,
            class: self.class,
        };
        Ok(Claim {
            depends_on: self.depends_on.to_vec(),
            missing: self.missing.iter().map(|text| redacted(text)).collect(),
            ..Claim::new(Content::Stated(statement), evidence)
        })
    }

    fn validate(&self, older: &[Claim]) -> Result<()> {
        if self.text.trim().is_empty() {
            return Err(problem(
                "the claim is empty",
                "say in a sentence what you have found",
            ));
        }
        if self.class.is_some() && self.role != Some(ClaimRole::Correction) {
            return Err(problem(
                "only a correction has a class",
                "pass `--as correction`, or leave out `--class`",
            ));
        }
        for id in self.depends_on {
            if claims::find(older, *id)?.is_framing() {
                return Err(problem(
                    format!("{id} frames the report, and is no evidence"),
                    "depend on a claim of the chain",
                ));
            }
        }
        Ok(())
    }

    fn cite_logs(&self, hunt: &Hunt) -> Result<Vec<Evidence>> {
        let mut logs = Vec::new();
        for name in self.logs {
            logs.push(cite::log::open(hunt, name)?);
        }
        if logs.is_empty() && !self.events.is_empty() {
            logs.push(cite::log::open_newest(hunt)?);
        }
        let mut evidence = Vec::new();
        for log in &logs {
            let mut whole = cite::log::whole(hunt, log)?;
            if self.reported {
                whole.mark_reported();
            }
            for glob in self.events {
                evidence.push(cite::log::event(log, &whole, glob, self.conditions)?);
            }
            if self.events.is_empty() {
                evidence.push(whole);
            }
        }
        Ok(evidence)
    }
}
