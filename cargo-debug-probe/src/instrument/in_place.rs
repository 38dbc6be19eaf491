//! Writes probes into a tree's own files. It leaves the tree with probes that build, or as it was.

use anyhow::{Context, Result};
use clap_cargo::Features;

use super::draft::Draft;
use super::select::packages::Packages;
use super::select::{self, Selected};
use super::settle::{Settled, settle};
use super::skip::SkipReason;
use super::wire::Wire;
use super::{BuildTree, Outcome, ProbePlan, blame, spelling};
use crate::builds::{Build, Lane, Needs, Project};
use crate::edits::Editor;
use crate::exit::problem;
use crate::host::cargo::modules;
use crate::host::console::Console;
use crate::host::workspace::Workspace;
use crate::leftovers::scan;
use crate::source::edit::Change;
use crate::source::outline::SourceFile;
use crate::text::shell;

/// How far [`add`] goes.
#[derive(Clone, Copy)]
pub enum Mode<'a> {
    /// Write nothing, and give the changes in [`Outcome::preview`].
    DryRun,
    /// Write the probes, and compile nothing.
    Unchecked,
    /// Write the probes, and weaken those that `cargo check` refuses with these features.
    Checked(&'a Features),
}

/// Puts a plan's probes into a tree's sources, and the runtime into its manifests.
///
/// The console gets warnings and status lines as they arise.
pub fn add(plan: &ProbePlan, tree: &BuildTree, mode: Mode, console: &Console) -> Result<Outcome> {
    let editor = open_editor(tree, matches!(mode, Mode::DryRun), console)?;
    let metadata = tree.cargo.metadata()?;
    let files = modules::walk(&metadata.packages)?;

    let selection = select::functions(plan, tree, &metadata, &files, &[])?;
    for warning in &selection.warnings {
        console.warn(warning);
    }
    let mut selected = selection.functions;
    skip_files_out_of_reach(&mut selected, &files, tree)?;
    let spellings = spelling::of_each(&metadata.packages, &files);
    let (draft, _) = plan.draft(&files, &spellings, &selected, tree)?;
    refuse_unstrippable(&draft, tree.workspace)?;
    let wire = Wire::plan(tree, &metadata, &draft.packages())?;

    let unchecked = Settled::unchecked(draft.strongest().len());
    let Some(editor) = &editor else {
        let mut outcome = Outcome::new(&selected, &draft, &unchecked, tree.workspace);
        outcome.preview = wire.manifests;
        outcome
            .preview
            .extend(draft.changes(None, Some(&unchecked.forms)));
        return Ok(outcome);
    };
    if draft.is_empty() {
        return Ok(Outcome::new(&selected, &draft, &unchecked, tree.workspace));
    }

    let mut written = Written::start(&draft, &wire, editor)?;
    let settled = match mode {
        Mode::Checked(features) => written.check(tree, features, console),
        // A lockfile that exists must be kept up to date, but none need be made.
        _ if wire.has_lockfile() => wire.lock(editor).map(|()| unchecked),
        _ => Ok(unchecked),
    };
    let settled = written.keep_or_undo(settled)?;
    Ok(Outcome::new(&selected, &draft, &settled, tree.workspace))
}

/// What [`init`] did, or would do.
pub struct Initialised {
    /// The packages that can use the runtime.
    pub packages: Vec<String>,
    pub manifests: Vec<Change>,
}

/// Gives packages the runtime, for probes that are written by hand.
pub fn init(
    packages: &clap_cargo::Workspace,
    tree: &BuildTree,
    dry_run: bool,
    console: &Console,
) -> Result<Initialised> {
    let editor = open_editor(tree, dry_run, console)?;
    let metadata = tree.cargo.metadata()?;
    let packages = Packages::select(packages, &metadata)?.default;
    let wire = Wire::plan(tree, &metadata, &packages)?;
    if let Some(editor) = &editor {
        wire.apply(editor, Vec::new())?;
        if let Err(error) = wire.lock(editor) {
            wire.undo(editor, Vec::new())?;
            return Err(error);
        }
    }
    Ok(Initialised {
        packages,
        manifests: wire.manifests,
    })
}

/// A dry run takes no lock, since that would write to the tree.
fn open_editor(tree: &BuildTree, dry_run: bool, console: &Console) -> Result<Option<Editor>> {
    if dry_run {
        return Ok(None);
    }
    Editor::open(tree.workspace, console).map(Some)
}

/// Leaves out what `strip` would miss.
fn skip_files_out_of_reach(
    selected: &mut [Selected],
    files: &[SourceFile],
    tree: &BuildTree,
) -> Result<()> {
    let is_allowed = scan::reach::sources(tree.workspace)?;
    for function in selected {
        let path = &function.id.file(files).path;
        let reason = match is_allowed.get(path) {
            Some(false) => None,
            Some(true) => Some(SkipReason::AllowedFile),
            None => Some(SkipReason::UnsearchedFile),
        };
        function.skip = function.skip.or(reason);
    }
    Ok(())
}

fn refuse_unstrippable(draft: &Draft, workspace: &Workspace) -> Result<()> {
    let Some(file) = draft.unstrippable_file() else {
        return Ok(());
    };
    let file = workspace.relative(&file.path);
    Err(problem(
        format!("`strip` could not take probes out of `{file}` again exactly, so none was added"),
        format!(
            "pass `--skip {}`, and please report this as a bug",
            shell::quoted(&file)
        ),
    ))
}

/// A draft that is on disk.
struct Written<'a> {
    draft: &'a Draft<'a>,
    wire: &'a Wire<'a>,
    editor: &'a Editor,
    /// The forms that the files hold.
    forms: Vec<usize>,
}

impl<'a> Written<'a> {
    /// Writes the manifests, and every probe in its strongest form.
    fn start(draft: &'a Draft<'a>, wire: &'a Wire<'a>, editor: &'a Editor) -> Result<Self> {
        let forms = draft.strongest();
        wire.apply(editor, draft.changes(None, Some(&forms)))?;
        Ok(Self {
            draft,
            wire,
            editor,
            forms,
        })
    }

    fn rewrite(&mut self, forms: &[usize]) -> Result<()> {
        let changes = self.draft.changes(Some(&self.forms), Some(forms));
        self.editor.apply(&changes)?;
        self.forms = forms.to_vec();
        Ok(())
    }

    /// Leaves each probe in the strongest form that compiles.
    fn check(
        &mut self,
        tree: &BuildTree,
        features: &Features,
        console: &Console,
    ) -> Result<Settled> {
        self.wire.lock(self.editor)?;
        // The manifests name the runtime now.
        let metadata = tree.cargo.metadata()?;
        let project = Project::new(tree.workspace, Some(&metadata), tree.flags, console);
        let env = Build::of_source(&project, Needs::default())?.env(&[], Lane::First);
        let draft = self.draft;
        let packages = draft.packages();
        let mut round = 0;
        let settled = settle(&draft.weakest(), &mut |forms| {
            round += 1;
            let purpose = match round {
                1 => "with the probes",
                2 => "without them, to tell whose errors these are",
                _ => "with weaker probes",
            };
            console.status("Checking", format!("{} {purpose}", packages.join(", ")));
            self.rewrite(forms)?;
            let mut faults = Vec::new();
            for error in tree
                .cargo
                .check(&metadata, &packages, features, env.clone())?
            {
                if round == 1 {
                    blame::refuse_if_caused_by_runtime(&error)?;
                }
                faults.push(blame::fault(&error, draft, forms));
            }
            Ok(faults)
        })?;
        self.rewrite(&settled.forms)?;
        Ok(settled)
    }

    /// Takes everything back after an error, or if the runtime was wired in for nothing.
    fn keep_or_undo(self, settled: Result<Settled>) -> Result<Settled> {
        let undo = || {
            let sources = self.draft.changes(Some(&self.forms), None);
            self.wire.undo(self.editor, sources)
        };
        match settled {
            Ok(settled) => {
                if self.wire.adds_dependency() && !self.draft.needs_runtime(&settled.forms) {
                    undo()?;
                }
                Ok(settled)
            }
            Err(error) => match undo() {
                Ok(()) => Err(error),
                Err(_) => Err(error)
                    .context("probes were added but not checked (run `add` again, or `strip`)"),
            },
        }
    }
}
