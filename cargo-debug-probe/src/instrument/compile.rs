//! Compiles the probes that `add` has written, and leaves the tree with those that build, or as it
//! was.

use anyhow::{Context, Result};
use cargo_metadata::Metadata;
use clap_cargo::Features;

use super::draft::Draft;
use super::settle::{Fault, Settled, settle};
use super::wire::Wire;
use crate::edits::Editor;
use crate::exit::problem;
use crate::host::cargo::{BuildError, Cargo};
use crate::host::console::Console;

/// What rustc says of a chain of futures that our wrappers have made too deep.
const TOO_DEEP: [&str; 3] = ["recursion limit", "overflow evaluating", "depth limit"];

pub struct Compiler<'a> {
    pub cargo: &'a Cargo<'a>,
    pub metadata: &'a Metadata,
    pub features: &'a Features,
    pub console: &'a Console,
}

/// The files on disk, which start with every probe in its strongest form.
struct Tree<'a> {
    draft: &'a Draft<'a>,
    editor: &'a Editor,
    forms: Vec<usize>,
}

impl Tree<'_> {
    fn write(&mut self, forms: &[usize]) -> Result<()> {
        self.editor
            .apply(&self.draft.changes(Some(&self.forms), Some(forms)))?;
        self.forms = forms.to_vec();
        Ok(())
    }
}

/// With no compiler, this only brings an existing lockfile up to date.
pub fn settle_or_undo(
    draft: &Draft,
    wire: &Wire,
    editor: &Editor,
    compiler: Option<Compiler>,
) -> Result<Settled> {
    let mut tree = Tree {
        draft,
        editor,
        forms: draft.strongest(),
    };
    let settled = match compiler {
        Some(compiler) => wire.lock(editor).and_then(|()| compiler.settle(&mut tree)),
        None => {
            let locked = if wire.has_lockfile() {
                wire.lock(editor)
            } else {
                Ok(())
            };
            locked.map(|()| Settled {
                forms: draft.strongest(),
                ..Settled::default()
            })
        }
    };
    let undo = || wire.undo(editor, draft.changes(Some(&tree.forms), None));
    match settled {
        Ok(settled) if !wire.manifests.is_empty() && draft.is_empty_in(&settled.forms) => {
            undo().map(|()| settled)
        }
        Ok(settled) => Ok(settled),
        Err(error) if undo().is_ok() => Err(error),
        Err(error) => {
            Err(error).context("probes were added but not checked (run `add` again, or `strip`)")
        }
    }
}

impl Compiler<'_> {
    fn settle(&self, tree: &mut Tree) -> Result<Settled> {
        let (draft, packages, weakest) = (tree.draft, tree.draft.packages(), tree.draft.weakest());
        let mut round = 0;
        let settled = settle(&weakest, |forms| {
            round += 1;
            let purpose = match round {
                1 => "with the probes",
                2 => "without them, to tell whose errors these are",
                _ => "with weaker probes",
            };
            self.console.status(
                "Checking",
                format_args!("{} {purpose}", packages.join(", ")),
            );
            tree.write(forms)?;
            let errors = self.cargo.check(self.metadata, &packages, self.features)?;
            if round == 1 {
                errors.iter().try_for_each(refuse_misfit)?;
            }
            Ok(errors
                .into_iter()
                .map(|error| fault(error, draft, forms))
                .collect())
        })?;
        tree.write(&settled.forms)?;
        Ok(settled)
    }
}

/// Errors that the dependency itself causes, which no weaker probe would mend.
fn refuse_misfit(error: &BuildError) -> Result<()> {
    match error.code.as_deref() {
        Some("unused_crate_dependencies") if error.message.contains("debug_probe") => Err(problem(
            format!(
                "this package denies `unused_crate_dependencies`, and a target has no probe: {}",
                error.message
            ),
            "select a function in that target too, or allow the lint while you debug",
        )),
        Some("E0152") => Err(problem(
            format!(
                "probes link `std`, and this crate replaces a part of it: {}",
                error.message
            ),
            "probe a library that it uses instead, and reproduce the bug in that library's tests on the host",
        )),
        _ => Ok(()),
    }
}

fn fault(error: BuildError, draft: &Draft, forms: &[usize]) -> Fault {
    let is_shared = TOO_DEEP.iter().any(|words| error.message.contains(words));
    let suspects = match is_shared {
        true => draft.async_probes(),
        false => error
            .places
            .iter()
            .filter_map(|place| draft.probe_at(place, forms))
            .collect(),
    };
    let at = error.at.map(|at| at + ": ").unwrap_or_default();
    // A message may spell out a type that a probe changes, so a code is the steadier name.
    let key = format!("{at}{}", error.code.as_ref().unwrap_or(&error.message));
    Fault {
        key,
        message: format!("{at}{}", error.message),
        suspects,
        is_shared,
    }
}
