//! The message for someone who reproduces the bug by hand, and the review of a log.

use std::collections::BTreeSet;
use std::fmt::{self, Write};
use std::path::{Path, PathBuf};

use debug_probe::__cli::{DEFAULT_LOG, env};
use serde::Serialize;

use crate::handoff::sensitive::Hit;
use crate::host::console::Message;
use crate::runs::run::command_line;
use crate::text::limit::Limit;
use crate::text::style::{BOLD, WARN};
use crate::text::{count, inert};

#[derive(Serialize)]
pub struct Attachment {
    pub file: PathBuf,
    pub base: String,
    /// The workspace, from the top of the repository.
    #[serde(skip)]
    pub folder: String,
    pub other_changes: Vec<String>,
    pub left_out: Vec<String>,
}

#[derive(Serialize)]
pub struct Request {
    message: String,
    /// The line for a POSIX shell.
    command: String,
    send_back: Vec<String>,
    patch: Option<Attachment>,
}

impl Request {
    /// `cwd` is from the workspace root, and `redact` holds the project's own names for secrets.
    pub fn new(
        command: &str,
        cwd: &str,
        steps: &[String],
        named_logs: &BTreeSet<String>,
        redact: &[String],
        patch: Option<Attachment>,
    ) -> Self {
        let quoted = |word: &str| command_line(&[word.into()]);
        // One absolute path gathers every process, whichever folder it runs in.
        let mut settings = vec![(env::LOG, format!("\"$PWD/{DEFAULT_LOG}\""))];
        settings.extend((!redact.is_empty()).then(|| {
            (
                env::REDACT,
                format!("'{}'", redact.join(",").replace('\'', "")),
            )
        }));
        let posix = settings
            .iter()
            .map(|(name, value)| format!("{name}={value} "))
            .collect::<String>()
            + command;
        let powershell = settings
            .iter()
            .map(|(name, value)| format!("$env:{name} = {value}; "))
            .collect::<String>()
            + command;
        let folder: Vec<_> = [patch.as_ref().map_or("", |patch| &patch.folder), cwd]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect();
        let place = if folder.is_empty() {
            "the project's top folder".into()
        } else {
            format!("the project's `{}` folder", folder.join("/"))
        };
        let patch_name = patch
            .as_ref()
            .map(|patch| quoted(&patch.file.file_name().unwrap_or_default().to_string_lossy()));

        let mut list = vec![match patch.as_ref().zip(patch_name.as_ref()) {
            Some((patch, name)) => format!(
                "Save the attached patch at the top of a clean checkout, and apply it there. It adds temporary logging, \
                 and needs only cargo.\n\n       git checkout {}\n       git apply {name}",
                patch.base
            ),
            None => "Use the build that I sent you. It has temporary logging in it.".into(),
        }];
        list.push(format!(
            "In {place}, delete `{DEFAULT_LOG}` if it is there, and run:\n\n       {posix}\n\n   In PowerShell:\n\n       {powershell}"
        ));
        list.extend(steps.iter().cloned());
        list.push("Once the problem has shown, stop the program. Note what you saw, and at about what time.".into());
        let others: Vec<_> = named_logs.iter().map(|name| format!("`{name}`")).collect();
        let others = match others.is_empty() {
            true => String::new(),
            false => format!(
                " Do the same with {}, from the folder that the program ran in.",
                others.join(" and ")
            ),
        };
        list.push(format!(
            "Read `{DEFAULT_LOG}` in that folder before you share it. It is plain text, and holds values that the program \
             worked with and paths on your machine. Secrets are masked where they are recognised, which is not always. \
             Replace whatever should stay private."
        ));
        list.push(format!(
            "Send back that file, `{DEFAULT_LOG}`, with your note.{others}"
        ));
        list.extend(patch_name.map(|name| {
            format!("To undo it all, delete the log and run this at the top:\n\n       git apply -R {name}")
        }));

        let steps: String = (1..)
            .zip(list)
            .map(|(number, step)| format!("\n{number}. {step}\n"))
            .collect();
        Self {
            message: format!(
                "Could you reproduce the problem once more, with logging? Nothing is sent anywhere by itself.\n{steps}"
            ),
            command: posix,
            send_back: [DEFAULT_LOG.into()]
                .into_iter()
                .chain(named_logs.iter().cloned())
                .collect(),
            patch,
        }
    }
}

impl Message for Request {
    fn human(&self, out: &mut String) -> fmt::Result {
        self.message
            .lines()
            .try_for_each(|line| writeln!(out, "{}", inert(line)))
    }
}

#[derive(Serialize)]
pub struct Review<'a> {
    pub log: &'a str,
    pub lines: u64,
    pub findings: Vec<Hit>,
    pub scrubbed: Option<&'a Path>,
    #[serde(skip)]
    pub limit: Limit,
}

impl Message for Review<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        for kind in self.findings.chunk_by(|a, b| a.kind == b.kind) {
            let shown = self.limit.shown(kind.len());
            for hit in &kind[..shown] {
                let field = if hit.field.is_empty() {
                    String::new()
                } else {
                    format!(", `{}`", inert(&hit.field))
                };
                let value = if hit.sample.is_empty() {
                    "(not shown)".into()
                } else {
                    inert(&hit.sample)
                };
                let (name, times) = (hit.kind.name(), count(hit.count as usize, "time"));
                writeln!(
                    out,
                    "{WARN}{name:>8}{WARN:#}  line {}{field}: {value} -> {}, {times}",
                    hit.line, hit.replaced_by
                )?;
            }
            if shown < kind.len() {
                writeln!(
                    out,
                    "{:8}  and {} more; `--limit 0` lists them",
                    "",
                    kind.len() - shown
                )?;
            }
        }
        let (values, lines) = (
            count(self.findings.len(), "sensitive-looking value"),
            count(self.lines as usize, "line"),
        );
        writeln!(
            out,
            "{BOLD}{values}{BOLD:#} in {lines} of {}",
            inert(self.log)
        )?;
        self.scrubbed
            .iter()
            .try_for_each(|path| writeln!(out, "Scrubbed copy: {}", path.display()))
    }
}
