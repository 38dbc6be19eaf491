//! Runs `cargo check`, and reads where each error points.

use std::path::PathBuf;

use anyhow::Result;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use cargo_metadata::semver::Version;
use cargo_metadata::{Message, Metadata};
use clap_cargo::Features;

use super::{Cargo, build_dir, complaint, run};
use crate::exit::problem;

pub struct BuildError {
    pub code: Option<String>,
    pub message: String,
    /// `path:line` in the user's source, where there is one.
    pub at: Option<String>,
    /// Each file and offset that it mentions, the main one first.
    pub places: Vec<(PathBuf, usize)>,
}

impl Cargo<'_> {
    /// The errors in these packages' targets. It is an error itself if cargo cannot start, or
    /// cannot build the runtime.
    pub fn check(
        &self,
        metadata: &Metadata,
        packages: &[String],
        features: &Features,
    ) -> Result<Vec<BuildError>> {
        let mut command = self.command("check")?;
        command
            .args(["--all-targets", "--message-format", "json", "--target-dir"])
            .arg(build_dir(metadata.target_directory.as_ref())?);
        command.args(
            self.rustc_version()
                .is_none_or(|found| found >= Version::new(1, 74, 0))
                .then_some("--keep-going"),
        );
        // By id, since a dependency may have the same name as a member.
        for package in metadata
            .packages
            .iter()
            .filter(|package| packages.contains(&package.name))
        {
            let is_spec = !package.id.repr.contains(' ');
            command.arg("--package").arg(if is_spec {
                &package.id.repr
            } else {
                &*package.name
            });
        }
        command.args(features.all_features.then_some("--all-features"));
        command.args(
            features
                .no_default_features
                .then_some("--no-default-features"),
        );
        command.args(
            features
                .features
                .iter()
                .map(|feature| format!("--features={feature}")),
        );
        let output = run(&mut command)?;

        let mut errors = Vec::new();
        let mut started = false;
        let mut excused = false;
        for message in Message::parse_stream(output.stdout.as_slice()) {
            match message? {
                Message::BuildFinished(_) => started = true,
                // Benchmarks that need nightly never build here, and say nothing about the probes.
                Message::CompilerMessage(found)
                    if found.target.is_bench() && needs_nightly(&found.message) =>
                {
                    excused = true
                }
                Message::CompilerMessage(found) if is_error(&found.message) => {
                    // An older cargo spells a library's name as its package's.
                    let name = found.target.name.replace('_', "-");
                    if name.starts_with("debug-probe") && !packages.contains(&name) {
                        return Err(problem(
                            format!(
                                "the probes' runtime does not build here: {}",
                                found.message.message
                            ),
                            "probes need a target that has `std`, a toolchain as new as the \
                             runtime's `rust-version`, and no `-F` among the `RUSTFLAGS`",
                        ));
                    }
                    errors.push(self.locate(&found.message));
                }
                _ => {}
            }
        }
        if !started {
            return Err(problem(
                format!("`cargo check` could not start:\n{}", complaint(&output)),
                "mend that, or pass `--no-check` to add the probes without compiling them",
            ));
        }
        if errors.is_empty() && !excused && !output.status.success() {
            let message = complaint(&output)
                .lines()
                .next()
                .unwrap_or_default()
                .trim()
                .trim_start_matches("error: ")
                .to_owned();
            errors.push(BuildError {
                code: None,
                message,
                at: None,
                places: Vec::new(),
            });
        }
        Ok(errors)
    }

    fn locate(&self, error: &Diagnostic) -> BuildError {
        let mut spans: Vec<_> = error.spans.iter().collect();
        spans.sort_by_key(|span| !span.is_primary);
        spans.extend(error.children.iter().flat_map(|note| &note.spans));
        let in_workspace = |span: &DiagnosticSpan| {
            let path = dunce::canonicalize(self.workspace.root.join(&span.file_name)).ok()?;
            let is_theirs = path.starts_with(&self.workspace.root)
                || std::path::Path::new(&span.file_name).is_relative();
            is_theirs.then(|| {
                (
                    format!("{}:{}", self.workspace.relative(&path), span.line_start),
                    (path, span.byte_start as usize),
                )
            })
        };
        // Code that a macro wrote is traced back to where the macro was used.
        let outward = |span| {
            std::iter::successors(Some(span), |span: &&DiagnosticSpan| {
                Some(&span.expansion.as_ref()?.span)
            })
        };
        let (lines, places): (Vec<_>, Vec<_>) = spans
            .into_iter()
            .flat_map(outward)
            .filter_map(in_workspace)
            .unzip();
        let code = error.code.as_ref().map(|code| code.code.clone());
        BuildError {
            code,
            message: error.message.clone(),
            at: lines.into_iter().next(),
            places,
        }
    }
}

fn needs_nightly(diagnostic: &Diagnostic) -> bool {
    diagnostic
        .code
        .as_ref()
        .is_some_and(|code| code.code == "E0554")
}

fn is_error(diagnostic: &Diagnostic) -> bool {
    matches!(
        diagnostic.level,
        DiagnosticLevel::Error | DiagnosticLevel::Ice
    ) && !diagnostic.message.starts_with("aborting due to")
}
