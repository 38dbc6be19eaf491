//! The message for someone who reproduces the bug by hand, and the review of a log.

use std::fmt::{self, Write};

use debug_probe::__cli::{DEFAULT_LOG, env};
use serde::Serialize;

use super::prove::some_of;
use crate::handoff::patch::Attachment;
use crate::handoff::request::Request;
use crate::handoff::review::Review;
use crate::handoff::sensitive::Hit;
use crate::host::console::Message;
use crate::runs::run::command_line;
use crate::text::limit::Limit;
use crate::text::style::{BOLD, WARN};
use crate::text::{count, inert};

/// Makes a line a block of code inside a numbered step.
const CODE_INDENT: &str = "       ";

/// A request, in words that can be sent as they are.
#[derive(Serialize)]
pub struct Letter<'a> {
    message: String,
    /// The line for a POSIX shell.
    command: String,
    send_back: Vec<&'a str>,
    patch: Option<&'a Attachment>,
}

impl<'a> Letter<'a> {
    pub fn of(request: &'a Request) -> Self {
        let mut message = String::from(
            "Could you reproduce the problem once more, with logging? \
             Nothing is sent anywhere by itself.\n",
        );
        for (number, step) in (1..).zip(steps(request)) {
            message += &format!("\n{number}. {step}\n");
        }
        let mut send_back = vec![DEFAULT_LOG];
        send_back.extend(request.run.named_logs.iter().map(String::as_str));
        Self {
            message,
            command: posix_line(request),
            send_back,
            patch: request.patch.as_ref(),
        }
    }

    pub fn hint(&self) -> &'static str {
        if self.patch.is_some() {
            "read the patch, send it with this message, \
             and give the log that comes back to `verify` and `show`"
        } else {
            "send this with a build that has the probes, \
             or pass `--patch` so that they can build it themselves"
        }
    }
}

impl Message for Letter<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        for line in self.message.lines() {
            writeln!(out, "{}", inert(line))?;
        }
        Ok(())
    }
}

fn steps(request: &Request) -> Vec<String> {
    let mut steps = vec![setup_step(request.patch.as_ref()), run_step(request)];
    steps.extend(request.steps.iter().cloned());
    steps.push(
        "Once the problem has shown, stop the program. Note what you saw, and at about what time."
            .into(),
    );
    steps.push(format!(
        "Read `{DEFAULT_LOG}` in that folder before you share it. It is plain text, and holds \
         values that the program worked with and paths on your machine. Secrets are masked where \
         they are recognised, which is not always. Replace whatever should stay private."
    ));
    steps.push(send_step(request));
    if let Some(patch) = &request.patch {
        steps.push(format!(
            "To undo it all, delete the log and run this at the top:\n\n\
             {CODE_INDENT}git apply -R {}",
            quoted_name(patch)
        ));
    }
    steps
}

fn setup_step(patch: Option<&Attachment>) -> String {
    let Some(patch) = patch else {
        return "Use the build that I sent you. It has temporary logging in it.".into();
    };
    format!(
        "Save the attached patch at the top of a clean checkout, and apply it there. \
         It adds temporary logging, and needs only cargo.\n\n\
         {CODE_INDENT}git checkout {}\n\
         {CODE_INDENT}git apply {}",
        patch.base,
        quoted_name(patch)
    )
}

fn run_step(request: &Request) -> String {
    let place = match request.folder().as_str() {
        "" => "the project's top folder".into(),
        folder => format!("the project's `{folder}` folder"),
    };
    format!(
        "In {place}, delete `{DEFAULT_LOG}` if it is there, and run:\n\n\
         {CODE_INDENT}{}\n\n   In PowerShell:\n\n\
         {CODE_INDENT}{}",
        posix_line(request),
        powershell_line(request)
    )
}

fn send_step(request: &Request) -> String {
    let mut step = format!("Send back that file, `{DEFAULT_LOG}`, with your note.");
    let named_logs = &request.run.named_logs;
    if !named_logs.is_empty() {
        let names: Vec<_> = named_logs.iter().map(|name| format!("`{name}`")).collect();
        let names = names.join(" and ");
        step += &format!(" Do the same with {names}, from the folder that the program ran in.");
    }
    step
}

/// The patch's file name, as one word of a shell line.
fn quoted_name(patch: &Attachment) -> String {
    let name = patch.file.file_name().unwrap_or_default().to_string_lossy();
    command_line(&[name.into_owned()])
}

fn posix_line(request: &Request) -> String {
    let mut line = String::new();
    for (name, value) in variables(request) {
        line += &format!("{name}={value} ");
    }
    line + &request.run.command
}

fn powershell_line(request: &Request) -> String {
    let mut line = String::new();
    for (name, value) in variables(request) {
        line += &format!("$env:{name} = {value}; ");
    }
    line + &request.run.command
}

/// The environment of their run. Each value is quoted in a way that both shells read alike.
fn variables(request: &Request) -> Vec<(&'static str, String)> {
    // One absolute path gathers every process, whichever folder it runs in.
    let mut variables = vec![(env::LOG, format!("\"$PWD/{DEFAULT_LOG}\""))];
    if !request.redact.is_empty() {
        let names = request.redact.join(",").replace('\'', "");
        variables.push((env::REDACT, format!("'{names}'")));
    }
    variables
}

/// What the user should know before they send the patch.
pub fn patch_warnings(patch: &Attachment) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(names) = some_of(patch.other_changes.clone()) {
        warnings.push(format!(
            "besides probes, the patch holds your changes to {names}"
        ));
    }
    if let Some(names) = some_of(patch.left_out.clone()) {
        warnings.push(format!(
            "the patch leaves out {names}; `git add -N` a file that the build needs"
        ));
    }
    warnings
}

#[derive(Serialize)]
#[serde(transparent)]
pub struct Reviewed<'a> {
    pub review: &'a Review,
    /// For each kind of value.
    #[serde(skip)]
    pub limit: Limit,
}

impl Message for Reviewed<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        let review = self.review;
        for hits in review.findings.chunk_by(|a, b| a.kind == b.kind) {
            for hit in hits.iter().take(self.limit.most()) {
                write_hit(out, hit)?;
            }
            let hidden = self.limit.hidden(hits.len());
            if hidden > 0 {
                writeln!(out, "{:8}  and {hidden} more; `--limit 0` lists them", "")?;
            }
        }
        let values = count(review.findings.len(), "sensitive-looking value");
        let lines = count(review.lines as usize, "line");
        let log = inert(&review.log);
        writeln!(out, "{BOLD}{values}{BOLD:#} in {lines} of {log}")?;
        if let Some(path) = &review.scrubbed {
            writeln!(out, "Scrubbed copy: {}", path.display())?;
        }
        Ok(())
    }
}

fn write_hit(out: &mut String, hit: &Hit) -> fmt::Result {
    let kind = hit.kind.name();
    write!(out, "{WARN}{kind:>8}{WARN:#}  line {}", hit.line)?;
    if !hit.field.is_empty() {
        write!(out, ", `{}`", inert(&hit.field))?;
    }
    let value = match hit.sample.as_str() {
        "" => "(not shown)".into(),
        sample => inert(sample),
    };
    let times = count(hit.count as usize, "time");
    writeln!(out, ": {value} -> {}, {times}", hit.replaced_by)
}
