//! `add`: insert probes.

mod choose;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use cargo_metadata::{Edition, Metadata};

use super::Context;
use crate::edits::Editor;
use crate::exit::{Exit, problem};
use crate::host::cargo::{Cargo, modules};
use crate::instrument::compile::Compiler;
use crate::instrument::draft::{Draft, Link};
use crate::instrument::insert::Detail;
use crate::instrument::select::Include;
use crate::instrument::settle::Settled;
use crate::instrument::wire::Wire;
use crate::instrument::wire::crate_name;
use crate::instrument::{compile, packages};
use crate::render::add::Added;
use crate::render::plan::preview;
use crate::text::limit::Limit;

/// Insert probes
///
/// Puts `#[debug_probe::probe]` on each selected function, on the function's own line, and adds the
/// dependency. Then it runs `cargo check`, and weakens or withdraws any probe that breaks the
/// build.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  cargo debug-probe add src/db.rs server::Handler
  cargo debug-probe add --branches --state '*::Db::*' --skip '*::len'
  cargo debug-probe add --changed main
  cargo debug-probe add --from-backtrace panic.txt")]
pub struct Args {
    /// A file, a folder, a module path, a type, a function, or a glob over paths
    #[arg(value_name = "SELECTOR")]
    selectors: Vec<String>,
    /// Take the functions that differ from the last commit, or from where this branch left REV
    #[arg(long, value_name = "REV")]
    changed: Option<Option<String>>,
    /// Take the functions in a panic's backtrace; `-` reads it from stdin
    #[arg(long, value_name = "FILE")]
    from_backtrace: Option<PathBuf>,
    /// Leave out what this selector matches
    #[arg(long, value_name = "GLOB")]
    skip: Vec<String>,
    /// Take code that is left out by default
    #[arg(long, value_name = "WHAT", value_enum, value_delimiter = ',')]
    include: Vec<Include>,
    /// Also record each `if`, `match`, `let else` and early `?`
    #[arg(long)]
    branches: bool,
    /// Also record `self` and `&mut` arguments, on entry and on exit
    #[arg(long)]
    state: bool,
    /// Do not run `cargo check` afterwards
    #[arg(long)]
    no_check: bool,
    /// Print the change as a diff, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// How many functions each list shows; 0 shows all
    #[arg(long, value_name = "N", default_value = "10")]
    limit: Limit,
    #[command(flatten, next_help_heading = "Package selection")]
    packages: clap_cargo::Workspace,
    #[command(flatten, next_help_heading = "Feature selection")]
    features: clap_cargo::Features,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (workspace, console) = (context.workspace()?, &context.console);
    let editor = (!args.dry_run)
        .then(|| Editor::open(&workspace, console))
        .transpose()?;
    let cargo = Cargo::new(&workspace, &context.project);
    let metadata = cargo.metadata()?;
    let files = modules::walk(&metadata)?;

    let packages = packages::select(&args.packages, &metadata)?;
    let (chosen, left_out) = choose::functions(&args, &files, &packages, &workspace, console)?;
    let draft = Draft::new(
        &files,
        &chosen,
        &links(&metadata),
        Detail {
            branches: args.branches,
            state: args.state,
        },
    );
    if let Some(file) = draft.unsafe_file() {
        let file = workspace.relative(&file.path);
        return Err(problem(
            format!(
                "`strip` could not take probes out of `{file}` again exactly, so none was added"
            ),
            format!("pass `--skip {file}`, and please report this as a bug"),
        ));
    }
    let wire = Wire::plan(&workspace, &cargo, &metadata, &draft.packages())?;

    let mut settled = Settled {
        forms: draft.strongest(),
        ..Settled::default()
    };
    let sources = draft.changes(None, Some(&settled.forms));
    match &editor {
        None => preview(
            &workspace,
            console,
            &[wire.manifests.clone(), sources].concat(),
        ),
        Some(_) if chosen.is_empty() => {}
        Some(editor) => {
            wire.apply(editor, sources)?;
            let compiler = Compiler {
                cargo: &cargo,
                metadata: &metadata,
                features: &args.features,
                console,
            };
            settled = compile::settle_or_undo(
                &draft,
                &wire,
                editor,
                (!args.no_check).then_some(compiler),
            )?;
        }
    }

    let added = Added::new(&draft, &settled, left_out, args.dry_run, args.limit);
    console.emit(&added);
    added.warnings().for_each(|warning| console.warn(warning));
    console.hint(added.next_step());
    Ok(Exit::Yes)
}

fn links(metadata: &Metadata) -> BTreeMap<String, Link> {
    let links = metadata.packages.iter().map(|package| {
        let link = Link {
            krate: crate_name(package),
            is_2015: package.edition == Edition::E2015,
            has_probe_dependency: package
                .dependencies
                .iter()
                .any(|dependency| dependency.name == "probe"),
        };
        (package.name.to_string(), link)
    });
    links.collect()
}
