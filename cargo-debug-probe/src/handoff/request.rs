//! Decides what someone else is asked to run, and which logs they are to send back.

use std::collections::BTreeSet;

use anyhow::Result;

use super::patch::Attachment;
use crate::exit::problem;
use crate::host::files;
use crate::host::workspace::{Workspace, here};
use crate::leftovers::scan;
use crate::runs::recorder;
use crate::runs::run::command_line;
use crate::runs::store::Runs;
use crate::source::config::Config;

/// The run that they are asked for.
pub struct WantedRun {
    /// As one would type it.
    pub command: String,
    /// From the workspace root.
    pub cwd: String,
    /// The files that some probes write to in place of the usual log.
    pub named_logs: BTreeSet<String>,
}

/// Everything that the message to them says.
pub struct Request {
    pub run: WantedRun,
    /// What to do by hand while the program runs.
    pub steps: Vec<String>,
    /// The project's own names for secrets.
    pub redact: Vec<String>,
    pub patch: Option<Attachment>,
}

impl WantedRun {
    /// An empty `command` stands for that of the last run, or else for `cargo run`.
    pub fn choose(workspace: &Workspace, command: &[String]) -> Result<Self> {
        let named_logs = named_logs(workspace)?;
        let last = Runs::of(&workspace.state_dir()).list()?.pop();
        let mut run = Self {
            command: "cargo run".into(),
            cwd: String::new(),
            named_logs,
        };
        if !command.is_empty() {
            run.command = command_line(&recorder::redactor(workspace)?.command_line(command));
            run.cwd = workspace.relative(&here()?);
        } else if let Some(last) = last {
            run.command = last.run.command_line();
            run.cwd = last.run.cwd;
        }
        Ok(run)
    }
}

impl Request {
    pub fn new(
        workspace: &Workspace,
        run: WantedRun,
        steps: &[String],
        patch: Option<Attachment>,
    ) -> Result<Self> {
        let config = Config::parse(&files::read_text(&workspace.manifest())?)?;
        Ok(Self {
            run,
            steps: steps.to_vec(),
            redact: config.redact,
            patch,
        })
    }

    /// The folder to run in, from the top of what they have: the repository where they get a
    /// patch, and otherwise the workspace. Empty for the top itself.
    pub fn folder(&self) -> String {
        let workspace = self.patch.as_ref().map_or("", |patch| &patch.folder);
        let mut parts = vec![workspace, &self.run.cwd];
        parts.retain(|part| !part.is_empty());
        parts.join("/")
    }
}

/// The logs that the probes name. It is an error if there is no probe at all.
fn named_logs(workspace: &Workspace) -> Result<BTreeSet<String>> {
    let survey = scan::work_tree(workspace, false)?;
    if survey.sources.is_empty() {
        return Err(problem(
            "there is no probe here, so their run would record nothing",
            "put some on the bug's path with `add`; `cargo debug-probe add .` takes everything",
        ));
    }
    let probes = survey
        .sources
        .iter()
        .flat_map(|source| &source.found.probes);
    Ok(probes.filter_map(|probe| probe.file.clone()).collect())
}
