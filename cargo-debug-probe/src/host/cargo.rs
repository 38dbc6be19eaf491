//! Runs cargo in a workspace, with the flags that the user gave us.

mod check;
pub mod config;
pub mod macros;
pub mod modules;

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::Result;
use cargo_metadata::semver::Version;
use cargo_metadata::{Metadata, MetadataCommand};

use super::files;
use super::process::Surroundings;
use super::rustc::Compiler;
use super::state::{IGNORE_FILE, create_private_dir};
use super::workspace::{Workspace, here};
use crate::exit::problem;
use crate::text::shell;

/// Our folder in the target directory.
const OURS: &str = "debug-probe";
/// Tells backup programs to pass a folder over, and `cargo clean` that it may delete it.
const CACHE_TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n\
                         # This is cargo's target directory. See https://bford.info/cachedir/\n";

/// Which workspace to work in, and what cargo may do there.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Manifest options")]
pub struct ProjectFlags {
    /// Path to Cargo.toml
    #[arg(long, global = true, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
    /// Run cargo without the network
    #[arg(long, global = true)]
    pub offline: bool,
    /// Refuse to change Cargo.lock
    #[arg(long, global = true)]
    pub locked: bool,
}

/// How much of the dependency graph to ask cargo for. It downloads all that it lists.
#[derive(Clone, Copy)]
pub enum Breadth {
    /// What the default features need on this machine.
    Usual,
    /// What any feature needs on any platform.
    Everything,
}

pub struct Cargo<'a> {
    workspace: &'a Workspace,
    flags: &'a ProjectFlags,
    surroundings: Option<Surroundings>,
}

impl<'a> Cargo<'a> {
    pub fn new(workspace: &'a Workspace, flags: &'a ProjectFlags) -> Self {
        Self {
            workspace,
            flags,
            surroundings: None,
        }
    }

    /// The same cargo, started somewhere else than where the user is.
    pub fn within(mut self, surroundings: Surroundings) -> Self {
        self.surroundings = Some(surroundings);
        self
    }

    /// The release of the compiler that this cargo uses, with any `-nightly` left off.
    pub fn rustc_version(&self) -> Option<Version> {
        let description = describe(self.program("RUSTC", "rustc"))?;
        Version::parse(description.split([' ', '-']).nth(1)?).ok()
    }

    /// The members and their targets. It resolves nothing, so it needs no network and writes no
    /// `Cargo.lock`.
    pub fn metadata(&self) -> Result<Metadata> {
        let output = run(self
            .command("metadata")?
            .args(["--format-version", "1", "--no-deps"]))?;
        if !output.status.success() {
            return Err(problem(
                format!("cargo cannot read this workspace:\n{}", complaint(&output)),
                "mend the manifest, so that `cargo metadata --no-deps` works",
            ));
        }
        Ok(MetadataCommand::parse(String::from_utf8_lossy(
            &output.stdout,
        ))?)
    }

    /// The members and what they depend on. Without `may_lock`, it is an error if `Cargo.lock` is
    /// missing or out of date.
    pub fn dependencies(&self, breadth: Breadth, may_lock: bool) -> Result<Metadata> {
        let mut command = self.command("metadata")?;
        command.args(["--format-version", "1"]);
        command.args((!may_lock && !self.flags.locked).then_some("--locked"));
        match breadth {
            Breadth::Usual => {
                let identity = Compiler::usual().identity()?;
                let host = identity.lines().find_map(|it| it.strip_prefix("host: "));
                command.args(host.map(|host| format!("--filter-platform={host}")))
            }
            Breadth::Everything => command.arg("--all-features"),
        };
        let output = run(&mut command)?;
        if !output.status.success() {
            return Err(problem(
                format!(
                    "cargo cannot list the dependencies:\n{}",
                    complaint(&output)
                ),
                "run `cargo fetch` once, and try again",
            ));
        }
        Ok(MetadataCommand::parse(String::from_utf8_lossy(
            &output.stdout,
        ))?)
    }

    /// Cargo's target directory. With a manifest that cargo cannot read, it is the one that cargo
    /// would most likely use.
    pub fn target_dir(&self) -> PathBuf {
        self.metadata()
            .map(|metadata| metadata.target_directory.into())
            .unwrap_or_else(|_| likely_target_dir(self.workspace))
    }

    /// Resolves what is new in the manifests into `Cargo.lock`. `runtime` is the folder of the
    /// runtime's package.
    pub fn lock(&self, runtime: &Path) -> Result<()> {
        let output = run(self.command("update")?.arg("--workspace"))?;
        if output.status.success() {
            return Ok(());
        }
        let complaint = complaint(&output);
        let needs = "the probes' macros need `syn` 3, `quote` and `proc-macro2`";
        let help = if complaint.contains("directory source") || complaint.contains("vendor") {
            let manifest = shell::in_quotes(&runtime.join("Cargo.toml").to_string_lossy());
            format!(
                "{needs} among the vendored sources: add them with `cargo vendor --sync {manifest}`"
            )
        } else if complaint.contains("offline") {
            format!("{needs}: run this command once with the network")
        } else {
            format!(
                "{needs} from the registry; see whether `cargo update --workspace --dry-run` works without them"
            )
        };
        Err(problem(
            format!(
                "cargo cannot resolve the dependencies, with the runtime among them:\n{complaint}"
            ),
            help,
        ))
    }

    /// For a command that is about to add a dependency.
    pub fn refuse_locked(&self) -> Result<()> {
        if !self.flags.locked {
            return Ok(());
        }
        Err(problem(
            "adding the dependency changes `Cargo.lock`, which `--locked` forbids",
            "run this once without `--locked`: later builds with it work, and `strip` restores the file",
        ))
    }

    /// Cargo starts where the user is, since that decides its configuration and its default
    /// packages.
    fn command(&self, subcommand: &str) -> Result<Command> {
        let mut command = self.program("CARGO", "cargo");
        let cwd = match &self.surroundings {
            Some(surroundings) => surroundings.cwd.clone(),
            None => here()?,
        };
        command
            .args([subcommand, "--color", "never"])
            .stdin(Stdio::null());
        if let Some(manifest) = &self.flags.manifest_path {
            command.arg("--manifest-path").arg(manifest);
        } else if !cwd.starts_with(&self.workspace.root) {
            command
                .arg("--manifest-path")
                .arg(self.workspace.manifest());
        }
        command
            .args(self.flags.offline.then_some("--offline"))
            .args(self.flags.locked.then_some("--locked"));
        Ok(command)
    }

    fn program(&self, variable: &str, default: &str) -> Command {
        let mut command = program(variable, default);
        if let Some(Surroundings { cwd, env }) = &self.surroundings {
            command.current_dir(cwd).envs(env.iter().cloned());
        }
        command
    }
}

/// Creates our folder in the target directory.
pub fn own_folder(target_dir: &Path) -> Result<PathBuf> {
    let ours = target_dir.join(OURS);
    create_private_dir(&ours)?;
    // Cargo tags only a target directory that it creates itself.
    if files::entries(target_dir) == [ours.as_path()] {
        files::write(&target_dir.join("CACHEDIR.TAG"), CACHE_TAG.as_bytes())?;
        let out_of_sight = format!("/CACHEDIR.TAG\n/{IGNORE_FILE}\n");
        files::write(&target_dir.join(IGNORE_FILE), out_of_sight.as_bytes())?;
    }
    Ok(ours)
}

/// The target directory, as far as it can be told without cargo.
pub fn likely_target_dir(workspace: &Workspace) -> PathBuf {
    let set = std::env::var_os("CARGO_TARGET_DIR").and_then(|dir| std::path::absolute(dir).ok());
    set.unwrap_or_else(|| workspace.root.join("target"))
}

/// What `rustc -V` says, for the compiler that cargo would use here.
pub fn toolchain() -> Option<String> {
    describe(program("RUSTC", "rustc"))
}

fn describe(mut rustc: Command) -> Option<String> {
    let output = rustc.arg("-V").output().ok()?;
    let description = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    output.status.success().then_some(description)
}

/// The program that an environment variable names, or else the default.
fn program(variable: &str, default: &str) -> Command {
    Command::new(std::env::var_os(variable).unwrap_or_else(|| default.into()))
}

fn run(command: &mut Command) -> Result<Output> {
    command.output().map_err(|error| {
        problem(
            format!("cannot run cargo: {error}"),
            "put `cargo` on the `PATH`",
        )
    })
}

/// Cargo's own error, without the progress lines before it.
fn complaint(output: &Output) -> String {
    let stderr = String::from_utf8_lossy(&output.stderr);
    let lines: Vec<_> = stderr.lines().collect();
    let first = lines
        .iter()
        .position(|line| line.starts_with("error"))
        .unwrap_or(0);
    lines[first..]
        .iter()
        .take(30)
        .map(|line| format!("  {line}"))
        .collect::<Vec<_>>()
        .join("\n")
}
