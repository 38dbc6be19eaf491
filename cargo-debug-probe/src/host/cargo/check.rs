//! Runs `cargo check`, and reads where each error points.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use cargo_metadata::diagnostic::Diagnostic;
use cargo_metadata::semver::Version;
use cargo_metadata::{Message, Metadata};
use clap_cargo::Features;

use super::{Cargo, complaint, run};
use crate::exit::problem;
use crate::host::rustc::{BuildError, SourcePlace};

impl Cargo<'_> {
    /// The errors in these packages' targets. It is an error itself if cargo cannot start, or
    /// cannot build the runtime. `env` says where to build.
    pub fn check(
        &self,
        metadata: &Metadata,
        packages: &[String],
        features: &Features,
        env: Vec<(OsString, OsString)>,
    ) -> Result<Vec<BuildError>> {
        let mut command = self.command("check")?;
        command
            .args(["--all-targets", "--message-format", "json"])
            .envs(env);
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
                Message::CompilerMessage(found) => {
                    let Some(error) = BuildError::of(&found.message, &|name| self.own_file(name))
                    else {
                        continue;
                    };
                    // An older cargo spells a library's name as its package's.
                    let name = found.target.name.replace('_', "-");
                    if name.starts_with("debug-probe") && !packages.contains(&name) {
                        return Err(problem(
                            format!("the probes' runtime does not build here: {}", error.message),
                            "probes need a target that has `std`, a toolchain as new as the \
                             runtime's `rust-version`, and no `-F` among the `RUSTFLAGS`",
                        ));
                    }
                    errors.push(error);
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
            errors.push(BuildError::nowhere(message));
        }
        Ok(errors)
    }

    /// The file that the compiler means by this name, if it is the user's.
    fn own_file(&self, name: &str) -> Option<SourcePlace> {
        let path = dunce::canonicalize(self.workspace.root.join(name)).ok()?;
        let is_theirs = path.starts_with(&self.workspace.root) || Path::new(name).is_relative();
        is_theirs.then(|| SourcePlace {
            shown: self.workspace.relative(&path),
            path,
        })
    }
}

fn needs_nightly(diagnostic: &Diagnostic) -> bool {
    diagnostic
        .code
        .as_ref()
        .is_some_and(|code| code.code == "E0554")
}
