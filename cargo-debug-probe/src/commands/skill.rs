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
/// Most agents read `skills` in the first of these, and Claude Code in the second.
const AGENT_FOLDERS: [&str; 2] = [".agents", ".claude"];

/// Print or install instructions for coding agents, in the Agent Skills format
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  cargo debug-probe skill --install")]
pub struct Args {
    /// Write them to DIR/debug-probe/SKILL.md [default: .agents/skills and .claude/skills in the
    /// repository]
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
    let mut paths = Vec::new();
    let mut plan = Vec::new();
    for folder in skills_folders(dir, &workspace)? {
        let path = folder.join("debug-probe/SKILL.md");
        let shown = workspace.relative(&path);
        plan.extend(change(path, &shown, args.force)?);
        paths.push(shown);
    }
    if args.dry_run {
        preview(&workspace, console, &plan);
    } else {
        Editor::open(&workspace, console)?.apply(&plan)?;
        console.hint("commit it, so that every agent that works here reads it");
    }
    console.emit(&Installed {
        path: paths[0].clone(),
        paths,
        changed: !plan.is_empty(),
        dry_run: args.dry_run,
    });
    Ok(Exit::Yes)
}

fn skills_folders(given: Option<PathBuf>, workspace: &Workspace) -> Result<Vec<PathBuf>> {
    if let Some(dir) = given {
        return Ok(vec![std::path::absolute(dir)?]);
    }
    let top = match Repo::find(&workspace.root)? {
        Some(repo) => repo.root,
        None => workspace.root.clone(),
    };
    let breaks_cargo = |name: &&str| !top.join(name).exists() && workspace.would_adopt(name);
    if top == workspace.root
        && let Some(name) = AGENT_FOLDERS.into_iter().find(breaks_cargo)
    {
        return Err(problem(
            format!("cargo would take the new folder `{name}` for a member of this workspace"),
            "add it to `exclude` in `[workspace]`, or name another folder",
        ));
    }
    Ok(AGENT_FOLDERS
        .map(|name| top.join(name).join("skills"))
        .into())
}

/// `None` where the file is up to date.
fn change(path: PathBuf, shown: &str, force: bool) -> Result<Option<Change>> {
    let mut before = None;
    if path.exists() {
        let installed = files::read_text(&path)?;
        if installed == SKILL {
            return Ok(None);
        }
        if !force {
            return Err(problem(
                format!("`{shown}` exists and differs from this version's"),
                "`--force` replaces it",
            ));
        }
        before = Some(installed);
    }
    Ok(Some(Change {
        path,
        before,
        after: Some(SKILL.into()),
    }))
}
