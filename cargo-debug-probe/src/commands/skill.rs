//! `skill`: print or install instructions for coding agents.

use std::path::PathBuf;

use anyhow::Result;

use super::Context;
use crate::edits::Editor;
use crate::exit::{Exit, problem};
use crate::host::files;
use crate::host::git::Repo;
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
    let dir = match dir {
        Some(dir) => std::path::absolute(dir)?,
        None => Repo::find(&workspace.root)?
            .map_or(workspace.root.clone(), |repo| repo.root)
            .join(".agents/skills"),
    };
    let path = dir.join("debug-probe/SKILL.md");
    let shown = workspace.relative(&path);
    let before = files::exists(&path)
        .then(|| files::read_text(&path))
        .transpose()?;
    let changed = before.as_deref() != Some(SKILL);
    if changed && before.is_some() && !args.force {
        return Err(problem(
            format!("`{shown}` exists and differs from this version's"),
            "`--force` replaces it",
        ));
    }

    let plan = Vec::from_iter(changed.then(|| Change {
        path,
        before,
        after: Some(SKILL.into()),
    }));
    if args.dry_run {
        preview(&workspace, console, &plan);
    } else {
        Editor::open(&workspace, console)?.apply(&plan)?;
        console.hint("commit it, so that every agent that works here reads it");
    }
    console.emit(&Installed {
        path: shown,
        changed,
        dry_run: args.dry_run,
    });
    Ok(Exit::Yes)
}
