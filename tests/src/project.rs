//! A scratch project outside this repository, with the real binary on its `PATH`.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

use crate::{Outcome, binary, registry, repository, target_dir};

/// Each file's bytes and permissions, by relative path.
pub type Snapshot = BTreeMap<PathBuf, (Vec<u8>, fs::Permissions)>;

/// The prefixes of the environment variables that a project's commands do not inherit.
const WITHHELD_VARIABLES: [&str; 7] = [
    "GIT_",
    "DEBUG_PROBE_",
    "NEXTEST",
    "CARGO_PKG_",
    "CARGO_MANIFEST_",
    "CARGO_TERM_",
    "CLICOLOR",
];

/// A temporary folder to run commands in.
///
/// Projects share one cargo build directory, so that dependencies compile once. Cargo tells the
/// packages in it apart by name, not by folder: give each test's packages names of their own, or
/// call [`Project::build_in`].
pub struct Project {
    _dir: TempDir,
    root: PathBuf,
    /// `None` leaves cargo to build in the project's `target`.
    build_dir: Option<PathBuf>,
    /// Set for every command.
    env: Vec<(String, OsString)>,
    binary: Option<PathBuf>,
}

impl Project {
    /// An empty folder.
    pub fn empty() -> Self {
        let dir = tempfile::Builder::new()
            .prefix("probe-test-")
            .tempdir()
            .expect("a temporary folder");
        let root = dir
            .path()
            .canonicalize()
            .expect("the folder exists")
            .join("project");
        fs::create_dir(&root).expect("the folder is writable");
        Self {
            _dir: dir,
            root,
            build_dir: Some(target_dir().join("tmp/build")),
            env: Vec::new(),
            binary: None,
        }
    }

    /// A package with no dependencies and no source yet.
    pub fn package(name: &str) -> Self {
        let project = Self::empty();
        project.write(
            "Cargo.toml",
            format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
        );
        project.write(".gitignore", "/target\n");
        project
    }

    /// A package that depends on the runtime in this repository, with no source yet.
    pub fn with_runtime(name: &str) -> Self {
        let project = Self::package(name);
        let runtime = repository().join("debug-probe");
        let dependency = format!(
            "\n[dependencies]\ndebug-probe = {{ path = '{}' }}\n",
            runtime.display()
        );
        project.write("Cargo.toml", project.read("Cargo.toml") + &dependency);
        project
    }

    /// A copy of a folder of this repository.
    pub fn copy_of(folder: &str) -> Self {
        Self::copied_from(&repository().join(folder))
    }

    /// A copy of a crate from the registry.
    pub fn from_registry(name: &str, version: &str) -> Self {
        Self::copied_from(&registry::source(name, version))
    }

    fn copied_from(source: &Path) -> Self {
        let project = Self::empty();
        for (path, (bytes, permissions)) in snapshot(source) {
            project.write(&path, bytes);
            fs::set_permissions(project.path(path), permissions).expect("the copy is ours");
        }
        if !project.path(".gitignore").exists() {
            project.write(".gitignore", "/target\n");
        }
        project
    }

    /// Uses a build directory of this name instead of the shared one. It is kept between runs.
    pub fn build_in(mut self, name: &str) -> Self {
        self.build_dir = Some(target_dir().join("tmp").join(name));
        self
    }

    /// Builds in its own `target`, as most users' projects do, and so shares nothing.
    pub fn build_alone(mut self) -> Self {
        self.build_dir = None;
        self
    }

    /// Sets a variable for each later command.
    pub fn with_env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.env.push((name.to_owned(), value.into()));
        self
    }

    /// Uses this build of `cargo-debug-probe` instead of [`binary`].
    pub fn using(mut self, binary: &Path) -> Self {
        self.binary = Some(binary.into());
        self
    }

    fn binary(&self) -> &Path {
        self.binary.as_deref().unwrap_or_else(|| binary())
    }

    /// The project's folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A path inside the project.
    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// Writes a file, and the folders above it.
    #[track_caller]
    pub fn write(&self, relative: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.path(relative);
        fs::create_dir_all(path.with_file_name("")).expect("the folder can be made");
        fs::write(path, bytes).expect("the file can be written");
        self
    }

    /// Writes a file that can be run.
    #[track_caller]
    pub fn write_script(&self, relative: &str, text: &str) -> &Self {
        self.write(relative, text);
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            let permissions = fs::Permissions::from_mode(0o750);
            fs::set_permissions(self.path(relative), permissions).expect("the file is ours");
        }
        self
    }

    /// Reads a text file.
    #[track_caller]
    pub fn read(&self, relative: impl AsRef<Path>) -> String {
        let path = self.path(relative);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// Replaces the first `from` in a file, which must hold one.
    #[track_caller]
    pub fn edit(&self, relative: &str, from: &str, to: &str) -> &Self {
        let text = self.read(relative);
        assert!(
            text.contains(from),
            "{relative} does not hold {from:?}:\n{text}"
        );
        self.write(relative, text.replacen(from, to, 1))
    }

    /// Every file outside `.git` and `target`.
    pub fn snapshot(&self) -> Snapshot {
        snapshot(&self.root)
    }

    /// The files that were added, removed or changed since a snapshot.
    pub fn changed_since(&self, before: &Snapshot) -> Vec<PathBuf> {
        let after = self.snapshot();
        let added = after.keys().filter(|path| !before.contains_key(*path));
        before
            .keys()
            .filter(|path| before.get(*path) != after.get(*path))
            .chain(added)
            .cloned()
            .collect()
    }

    /// Asserts that no file was added, removed or changed since a snapshot.
    #[track_caller]
    pub fn assert_unchanged(&self, before: &Snapshot) {
        let changed = self.changed_since(before);
        let texts: Vec<_> = changed
            .iter()
            .map(|path| fs::read_to_string(self.path(path)).ok())
            .collect();
        assert!(changed.is_empty(), "{changed:?} changed: {texts:#?}");
    }

    /// A command that runs in this project. It inherits neither the user's git settings nor the
    /// variables of the cargo that runs the tests.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in env::vars_os() {
            let is_withheld = |prefix: &&str| name.to_string_lossy().starts_with(prefix);
            if WITHHELD_VARIABLES.iter().any(is_withheld) {
                command.env_remove(name);
            }
        }
        let path = env::var_os("PATH").unwrap_or_default();
        let path = [self.binary().with_file_name("")]
            .into_iter()
            .chain(env::split_paths(&path));
        command
            .current_dir(&self.root)
            .stdin(Stdio::null())
            .env("PATH", env::join_paths(path).expect("a valid PATH"))
            .env_remove("CARGO_TARGET_DIR")
            .env_remove("RUST_BACKTRACE")
            .env_remove("CARGO_BUILD_BUILD_DIR")
            .envs(
                self.build_dir
                    .iter()
                    .map(|dir| ("CARGO_BUILD_BUILD_DIR", dir)),
            )
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .env("GIT_CONFIG_GLOBAL", self.root.with_file_name("gitconfig"))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .envs(self.env.iter().cloned());
        #[cfg(unix)]
        stop_ignoring_signals();
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "Test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command
    }

    /// Runs `cargo debug-probe` with these arguments.
    #[track_caller]
    pub fn probe(&self, args: &[&str]) -> Outcome {
        Outcome::of(self.command(self.binary()).arg("debug-probe").args(args))
    }

    /// Runs `cargo debug-probe --message-format json` with these arguments.
    #[track_caller]
    pub fn probe_json(&self, args: &[&str]) -> Outcome {
        self.probe(&[&["--message-format", "json"], args].concat())
    }

    /// Runs the binary in a folder of the project.
    #[track_caller]
    pub fn probe_in(&self, folder: &str, args: &[&str]) -> Outcome {
        let mut command = self.command(self.binary());
        Outcome::of(command.current_dir(self.path(folder)).args(args))
    }

    /// Runs the binary with `--message-format json` in a folder of the project.
    #[track_caller]
    pub fn probe_json_in(&self, folder: &str, args: &[&str]) -> Outcome {
        self.probe_in(folder, &[&["--message-format", "json"], args].concat())
    }

    /// Runs cargo.
    #[track_caller]
    pub fn cargo(&self, args: &[&str]) -> Outcome {
        Outcome::of(self.command("cargo").args(args))
    }

    /// Runs git.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> Outcome {
        Outcome::of(self.command("git").args(args))
    }

    /// Adds a local repository as a submodule in this folder.
    #[track_caller]
    pub fn add_submodule(&self, upstream: &Path, folder: &str) -> &Self {
        let mut git = self.command("git");
        git.args(["-c", "protocol.file.allow=always", "submodule", "add"]);
        Outcome::of(git.arg(upstream).arg(folder)).success();
        self
    }

    /// Commits everything, in a new repository if there is none.
    #[track_caller]
    pub fn commit_all(&self) -> &Self {
        if !self.path(".git").exists() {
            self.git(&["init", "-q", "-b", "main"]).success();
        }
        self.git(&["add", "-A"]).success();
        self.git(&["commit", "-q", "--allow-empty", "-m", "Commit everything"])
            .success();
        self
    }
}

fn snapshot(root: &Path) -> Snapshot {
    let mut files = Snapshot::new();
    let mut folders = vec![root.to_path_buf()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).expect("the folder is readable") {
            let path = entry.expect("the entry is readable").path();
            let relative = path.strip_prefix(root).expect("it is inside").to_path_buf();
            if path.ends_with(".git") || relative == Path::new("target") {
                continue;
            } else if path.is_dir() {
                folders.push(path);
            } else if let (Ok(bytes), Ok(metadata)) = (fs::read(&path), path.metadata()) {
                files.insert(relative, (bytes, metadata.permissions()));
            }
        }
    }
    files
}

/// A shell starts a background job with Ctrl-C ignored, and our commands would inherit that.
#[cfg(unix)]
#[expect(unsafe_code, reason = "`std` has no way to set a signal's action")]
fn stop_ignoring_signals() {
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT] {
        // SAFETY: the default action runs no code of ours.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}
