//! Runs the compiler: on a crate of our own, or in place of a cargo that has called us as its
//! wrapper.

mod errors;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

pub use self::errors::{BuildError, SourcePlace};
use super::process::{Status, status_of};

const REMAP: &str = "--remap-path-prefix";

/// One toolchain's `rustc`.
#[derive(Clone)]
pub struct Compiler {
    program: OsString,
}

impl Compiler {
    /// The one that cargo would use here.
    pub fn usual() -> Self {
        Self {
            program: std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()),
        }
    }

    /// Its release, commit and host, which together identify it.
    pub fn identity(&self) -> Result<String> {
        self.run(["-vV"])
    }

    /// A path that means this compiler in any folder. rustup's `rustc` goes by the folder.
    pub fn path(&self) -> OsString {
        let name = format!("bin/rustc{}", std::env::consts::EXE_SUFFIX);
        let sysroot = self.run(["--print", "sysroot"]);
        match sysroot.map(|sysroot| Path::new(sysroot.trim()).join(name)) {
            Ok(real) if real.is_file() => real.into(),
            _ => self.program.clone(),
        }
    }

    /// What it prints on stdout. A failure is an error that quotes the start of its complaint.
    pub fn run(&self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Result<String> {
        self.finish(Command::new(&self.program).args(args.into_iter().map(Into::into)))
    }

    /// The same, for a crate that may use unstable features. No other process sees the permission,
    /// to which build scripts would react.
    pub fn run_unstable(&self, crate_name: &str, args: Vec<OsString>) -> Result<String> {
        let mut command = Command::new(&self.program);
        self.finish(command.args(args).env("RUSTC_BOOTSTRAP", crate_name))
    }

    fn finish(&self, command: &mut Command) -> Result<String> {
        let output = command
            .stdin(Stdio::null())
            .output()
            .with_context(|| format!("cannot run `{}`", self.program.display()))?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            let first_error = complaint.lines().find(|line| line.starts_with("error"));
            bail!("{}", first_error.unwrap_or(complaint.trim()));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

/// A call of the compiler, as cargo hands it to a wrapper.
#[derive(Clone)]
pub struct Invocation {
    /// Any further wrappers, and then the compiler. Never empty.
    programs: Vec<OsString>,
    args: Vec<OsString>,
    /// Cargo put the arguments in a file, since they are too long for a command line.
    needs_argument_file: bool,
}

/// What a compiler printed. It is held back until we know that this attempt is the one to keep.
pub struct Compiled {
    pub status: Status,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Invocation {
    pub fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Self> {
        let mut programs: Vec<_> = words.into_iter().collect();
        let is_argument =
            |word: &OsString| matches!(word.as_encoded_bytes().first(), Some(b'-' | b'@'));
        let first_argument = programs.iter().position(is_argument);
        let mut args = programs.split_off(first_argument.unwrap_or(programs.len()));
        if programs.is_empty() {
            bail!("cargo calls this program, with the compiler as its first argument");
        }
        let file = match &args[..] {
            [only] => only.to_str().and_then(|word| word.strip_prefix('@')),
            _ => None,
        };
        let listed = file.map(fs_err::read_to_string).transpose()?;
        if let Some(listed) = &listed {
            args = listed.lines().map(OsString::from).collect();
        }
        Ok(Self {
            programs,
            args,
            needs_argument_file: listed.is_some(),
        })
    }

    pub fn compiler(&self) -> Compiler {
        Compiler {
            program: self.programs[self.programs.len() - 1].clone(),
        }
    }

    /// The values of an option such as `--extern` or `-C`, however each is attached to it.
    pub fn values<'a>(&'a self, option: &'a str) -> impl Iterator<Item = &'a str> {
        let word = |index: usize| self.args.get(index)?.to_str();
        (0..self.args.len()).filter_map(move |index| match word(index)?.strip_prefix(option)? {
            "" => word(index + 1),
            rest if option.starts_with("--") => rest.strip_prefix('='),
            rest => Some(rest),
        })
    }

    /// The crate's root file as cargo spells it. `None` where this call compiles no crate for
    /// cargo: it may be a question about the compiler, or an experiment of a build script.
    pub fn root(&self) -> Option<&Path> {
        let is_for_cargo = self.emits("dep-info") && self.values("--json").next().is_some();
        let index = self.root_index().filter(|_| is_for_cargo)?;
        Some(Path::new(&self.args[index]))
    }

    pub fn emits(&self, kind: &str) -> bool {
        let mut kinds = self.values("--emit").flat_map(|list| list.split(','));
        kinds.any(|emitted| emitted == kind)
    }

    pub fn out_dir(&self) -> &Path {
        Path::new(self.values("--out-dir").next().unwrap_or_default())
    }

    /// The path of one of this call's outputs, such as the one between `lib` and `.rlib`.
    pub fn output(&self, prefix: &str, suffix: &str) -> PathBuf {
        let name = self.values("--crate-name").next().unwrap_or_default();
        let mut options = self.values("-C");
        let extra = options.find_map(|option| option.strip_prefix("extra-filename="));
        let extra = extra.unwrap_or_default();
        self.out_dir()
            .join(format!("{prefix}{name}{extra}{suffix}"))
    }

    pub fn set_root(&mut self, root: &Path) {
        if let Some(index) = self.root_index() {
            self.args[index] = root.into();
        }
    }

    /// How the compiler names a path in messages, panics and `file!()`.
    pub fn shown(&self, path: &Path) -> PathBuf {
        let remap = |rule: &str| {
            let (from, to) = rule.rsplit_once('=')?;
            Some(Path::new(to).join(path.strip_prefix(from).ok()?))
        };
        // The last rule that fits is the only one that applies.
        let remapped = self.values(REMAP).filter_map(remap).last();
        remapped.unwrap_or_else(|| path.to_owned())
    }

    pub fn show_folder_as(&mut self, folder: &Path, shown: &Path) {
        self.push(
            REMAP,
            [folder, shown].map(Path::as_os_str).join("=".as_ref()),
        );
    }

    /// Takes out each `-C NAME=…`, as cargo spells it.
    pub fn remove_setting(&mut self, name: &str) {
        let prefix = format!("{name}=");
        let is_it =
            |pair: &[OsString]| pair[0] == "-C" && pair[1].to_string_lossy().starts_with(&prefix);
        while let Some(index) = self.args.windows(2).position(is_it) {
            self.args.drain(index..index + 2);
        }
    }

    pub fn push(&mut self, option: &str, value: impl Into<OsString>) {
        self.args.extend([option.into(), value.into()]);
    }

    /// Runs it on our own stdin, stdout and stderr.
    pub fn run(&self) -> Result<Status> {
        self.start(|command| command.status()).map(status_of)
    }

    pub fn run_quietly(&self) -> Result<Compiled> {
        let output = self.start(|command| command.output())?;
        Ok(Compiled {
            status: status_of(output.status),
            stdout: output.stdout,
            stderr: output.stderr,
        })
    }

    /// Cargo gives the crate's name first, and the root before any option with a separate value.
    fn root_index(&self) -> Option<usize> {
        if self.args.first()? != "--crate-name" {
            return None;
        }
        (2..self.args.len()).find(|&index| !self.args[index].as_encoded_bytes().starts_with(b"-"))
    }

    fn start<T>(&self, finish: fn(&mut Command) -> std::io::Result<T>) -> Result<T> {
        let mut command = Command::new(&self.programs[0]);
        command.args(&self.programs[1..]);
        let mut argument_file = None;
        if self.needs_argument_file {
            let file = argument_file.insert(tempfile::NamedTempFile::new()?);
            file.write_all(self.args.join("\n".as_ref()).as_encoded_bytes())?;
            command.arg(format!("@{}", file.path().display()));
        } else {
            command.args(&self.args);
        }
        finish(&mut command).with_context(|| format!("cannot run `{}`", self.programs[0].display()))
    }
}

impl Compiled {
    /// `find` gives the source file of a name that the compiler prints, if it is of interest.
    /// A compiler that failed has at least one.
    pub fn errors(&self, find: &dyn Fn(&str) -> Option<SourcePlace>) -> Vec<BuildError> {
        let lines = self.stderr.split(|&byte| byte == b'\n');
        let mut errors: Vec<_> = lines
            .filter_map(|line| serde_json::from_slice(line).ok())
            .filter_map(|diagnostic| BuildError::of(&diagnostic, find))
            .collect();
        if errors.is_empty() && !self.status.success() {
            let message = format!("the compiler ended with {}", self.status);
            errors.push(BuildError::nowhere(message));
        }
        errors
    }

    /// It is an error if the compiler failed.
    pub fn into_success(self) -> Result<Self> {
        if !self.status.success() {
            bail!("the compiler ended with {}", self.status);
        }
        Ok(self)
    }

    /// Prints it all for cargo, as if we were the compiler.
    pub fn pass_on(self) -> Result<Status> {
        std::io::stdout().write_all(&self.stdout)?;
        std::io::stderr().write_all(&self.stderr)?;
        Ok(self.status)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Invocation {
        Invocation::parse(line.split(' ').map(OsString::from)).unwrap()
    }

    #[test]
    fn reads_a_call_of_cargos() {
        let call = parse(
            "clippy-driver rustc --crate-name app --edition=2021 src/main.rs --json=artifacts \
             --emit=dep-info,link -C extra-filename=-9f -Cpanic=abort --out-dir deps \
             --target-cpu x --target wasm32",
        );
        assert_eq!(call.compiler().program, "rustc");
        assert_eq!(call.root(), Some(Path::new("src/main.rs")));
        assert_eq!(call.output("", ".d"), Path::new("deps/app-9f.d"));
        assert_eq!(call.values("--target").collect::<Vec<_>>(), ["wasm32"]);
        assert_eq!(call.values("-C").last(), Some("panic=abort"));
    }

    #[test]
    fn a_question_or_an_experiment_compiles_no_crate() {
        for line in [
            "rustc -vV",
            "rustc - --crate-name ___ --print=file-names",
            "rustc --crate-name probe --emit=dep-info,metadata build/probe.rs",
        ] {
            assert_eq!(parse(line).root(), None, "{line}");
        }
    }
}
