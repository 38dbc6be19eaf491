//! `skill`: print or install instructions for coding agents.

use std::path::PathBuf;

use anyhow::Result;

use super::Context;
use crate::edits::Editor;
use crate::exit::{Exit, problem};
use crate::host::files;
use crate::host::git::Repo;
use crate::host::workspace::Workspace;
use crate::render::Document;
use crate::render::plan::preview;
use crate::render::skill::Installed;
use crate::source::edit::Change;

const SKILL: &str = include_str!("../../SKILL.md");

/// Print or install instructions for coding agents, in the Agent Skills format
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  cargo debug-probe skill --install")]
pub struct Args {
    /// Write them to DIR/debug-probe/SKILL.md [default: .agents/skills in the repository]
    #[arg(long, value_name = "DIR")]
    install: Option<Option<PathBuf>>,
    /// Replace a SKILL.md that differs from ours
    #[arg(long, requires = "install")]
    force: bool,
    /// Print the change and make none
    #[arg(long, requires = "install")]
    dry_run: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = &context.console;
    let Some(dir) = args.install else {
        console.emit(&Document { text: SKILL });
        return Ok(Exit::Yes);
    };
    let workspace = context.workspace_or_here()?;
    let path = skills_folder(dir, &workspace)?.join("debug-probe/SKILL.md");
    let shown = workspace.relative(&path);
    let plan = plan(path, &shown, args.force)?;
    if args.dry_run {
        preview(&workspace, console, &plan);
    } else {
        Editor::open(&workspace, console)?.apply(&plan)?;
        console.hint("commit it, so that every agent that works here reads it");
    }
    console.emit(&Installed {
        path: shown,
        changed: !plan.is_empty(),
        dry_run: args.dry_run,
    });
    Ok(Exit::Yes)
}

fn skills_folder(given: Option<PathBuf>, workspace: &Workspace) -> Result<PathBuf> {
    if let Some(dir) = given {
        return Ok(std::path::absolute(dir)?);
    }
    let top = match Repo::find(&workspace.root)? {
        Some(repo) => repo.root,
        None => workspace.root.clone(),
    };
    Ok(top.join(".agents/skills"))
}

/// Empty where the file is up to date.
fn plan(path: PathBuf, shown: &str, force: bool) -> Result<Vec<Change>> {
    let mut before = None;
    if path.exists() {
        let installed = files::read_text(&path)?;
        if installed == SKILL {
            return Ok(Vec::new());
        }
        if !force {
            return Err(problem(
                format!("`{shown}` exists and differs from this version's"),
                "`--force` replaces it",
            ));
        }
        before = Some(installed);
    }
    Ok(vec![Change {
        path,
        before,
        after: Some(SKILL.into()),
    }])
}
