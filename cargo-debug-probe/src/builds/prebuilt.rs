//! The runtime and its macros, built once for each compiler and target, and kept for all projects.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::runtime;
use crate::exit::problem;
use crate::fingerprint::digest::digest;
use crate::host::console::Console;
use crate::host::files::{self, lock::Turn};
use crate::host::rustc::{Compiler, Invocation};
use crate::host::{cargo, home};
use crate::source::manifest::{MACROS, PACKAGE};
use crate::source::outline::RUNTIME;

/// Keeps cargo from looking for a workspace above the cache.
const OWN_WORKSPACE: &str = "\n[workspace]\n";

/// The options of `-C` and `-Z` that all crates of a program must agree on, or that change what
/// the runtime does.
const SHARED_OPTIONS: [&str; 5] = [
    "code-model",
    "panic",
    "relocation-model",
    "sanitizer",
    "target-feature",
];

/// What is kept for one compiler.
pub struct Cache<'a> {
    folder: PathBuf,
    compiler: Compiler,
    offline: bool,
    console: &'a Console,
}

/// Which values a runtime can record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sight {
    /// Those that have `Debug` where the probe stands, as in a plain build.
    Shallow,
    /// Also those behind a type parameter, and the fields of types without `Debug`. This takes an
    /// unstable feature of the compiler.
    Deep,
}

/// The two libraries in the cache.
pub struct Prebuilt {
    pub macros: PathBuf,
    pub runtime: PathBuf,
}

impl<'a> Cache<'a> {
    /// The console hears of each build, and of a wait for another process's.
    pub fn open(compiler: Compiler, offline: bool, console: &'a Console) -> Result<Self> {
        let name = Path::new("built")
            .join(runtime::id())
            .join(digest(compiler.identity()?.as_bytes()));
        let folder = home::places(&name).next().ok_or_else(|| {
            problem(
                "there is no writable folder to keep the built runtime in",
                "set `CARGO_HOME` or `HOME` to a writable folder",
            )
        })?;
        Ok(Self {
            folder,
            compiler,
            offline,
            console,
        })
    }

    /// For the wrapper, whose output is the compiler's. `--offline` reaches it as a variable, which
    /// cargo reads.
    pub fn for_call(call: &Invocation) -> Result<Self> {
        static HIDDEN: LazyLock<Console> = LazyLock::new(Console::hidden);
        Self::open(call.compiler(), false, &HIDDEN)
    }

    pub fn macros(&self) -> Result<PathBuf> {
        let library = Library {
            what: "the probes' macros, once for this toolchain",
            folder: self.folder.join("macros"),
            prefix: format!("{DLL_PREFIX}{RUNTIME}_macros"),
            suffix: DLL_SUFFIX,
        };
        library.find_or_build(self.console, &|source| self.build_macros(source))
    }

    /// The runtime that a call can link. It is shallow if this compiler refuses a deep one.
    pub fn runtime_for(&self, call: &Invocation, sight: Sight) -> Result<Prebuilt> {
        let flags = flags_of(call);
        self.runtime(&flags, sight).or_else(|error| match sight {
            Sight::Deep => self.runtime(&flags, Sight::Shallow),
            Sight::Shallow => Err(error),
        })
    }

    /// `flags` are those that `flags_of` gives.
    pub fn runtime(&self, flags: &[String], sight: Sight) -> Result<Prebuilt> {
        let macros = self.macros()?;
        let key = digest(format!("{flags:?} {sight:?} {:?}", macros.file_name()).as_bytes());
        let library = Library {
            what: "the probes' runtime, once for this toolchain and target",
            folder: self.folder.join(&key),
            prefix: format!("lib{RUNTIME}"),
            suffix: ".rlib",
        };
        let build = |source: &Path| self.build_runtime(source, &macros, flags, sight, &key);
        let runtime = library.find_or_build(self.console, &build)?;
        Ok(Prebuilt { macros, runtime })
    }

    /// Unlike the runtime, they are not optimised. That would double the wait for this build, and
    /// save a tenth of a millisecond for each probe.
    fn build_macros(&self, source: &Path) -> Result<PathBuf> {
        let package = source.join(MACROS);
        let manifest = package.join("Cargo.toml");
        let text = files::read_text(&manifest)? + OWN_WORKSPACE;
        files::write(&manifest, text.as_bytes())?;
        cargo::macros::build(&package, &self.compiler, self.offline).map_err(|error| {
            problem(
                format!("cannot build the probes' macros:{error}"),
                "they need `syn` 3, `quote` and `proc-macro2` from the registry, once: run this \
                 command with the network",
            )
        })
    }

    fn build_runtime(
        &self,
        source: &Path,
        macros: &Path,
        flags: &[String],
        sight: Sight,
        key: &str,
    ) -> Result<PathBuf> {
        let library = source.join(format!("lib{RUNTIME}.rlib"));
        let mut args = vec![source.join(PACKAGE).join("src/lib.rs").into()];
        args.extend(["-o".into(), OsString::from(&library)]);
        args.extend([
            "--extern".into(),
            named(&format!("{RUNTIME}_macros"), macros),
        ]);
        let fixed = format!(
            "--crate-name {RUNTIME} --crate-type rlib --edition 2021 --cap-lints allow \
             -C opt-level=3 -C metadata={key}"
        );
        args.extend(fixed.split(' ').map(OsString::from));
        args.extend(flags.iter().map(OsString::from));
        let built = match sight {
            Sight::Shallow => self.compiler.run(args),
            Sight::Deep => {
                args.push("--cfg=see_all".into());
                self.compiler.run_unstable(RUNTIME, args)
            }
        };
        built.map_err(|error| {
            problem(
                format!("the probes' runtime does not build here: {error}"),
                "probes need a target that has `std`",
            )
        })?;
        Ok(library)
    }
}

impl Prebuilt {
    /// Lets this call use the runtime under a name.
    ///
    /// Both libraries are copied beside its output. Cargo has rustc and rustdoc search there for
    /// what this crate needs, so the crates above it need no flag of ours.
    pub fn link_into(&self, call: &mut Invocation, name: &str) -> Result<()> {
        let out_dir = call.out_dir().to_owned();
        let beside = |library: &Path| out_dir.join(library.file_name().unwrap_or_default());
        for library in [&self.macros, &self.runtime] {
            if !is_intact(&beside(library)) {
                files::write_private(&beside(library), &fs_err::read(library)?)?;
            }
        }
        call.push("--extern", named(name, &beside(&self.runtime)));
        call.push("-L", named("dependency", &out_dir));
        Ok(())
    }
}

/// The flags of a call that the runtime must be built with too.
fn flags_of(call: &Invocation) -> Vec<String> {
    let mut flags = Vec::new();
    for option in ["--target", "--sysroot"] {
        flags.extend(call.values(option).map(|value| format!("{option}={value}")));
    }
    let is_shared = |value: &&str| SHARED_OPTIONS.iter().any(|name| value.starts_with(name));
    for option in ["-C", "-Z"] {
        let shared = call.values(option).filter(is_shared);
        flags.extend(shared.map(|value| format!("{option}{value}")));
    }
    flags
}

/// One library of the cache. Its checksum stands in its name, between the prefix and the suffix.
struct Library {
    what: &'static str,
    folder: PathBuf,
    prefix: String,
    suffix: &'static str,
}

impl Library {
    /// `build` gets a folder with the runtime's source, and gives the file that it built.
    fn find_or_build(
        &self,
        console: &Console,
        build: &dyn Fn(&Path) -> Result<PathBuf>,
    ) -> Result<PathBuf> {
        if let Some(found) = self.find() {
            return Ok(found);
        }
        files::create_folder(&self.folder)?;
        let _turn = Turn::wait(&self.folder.with_extension("lock"), &|| {
            let what = self.what;
            console.status("Blocking", format!("waiting for another build of {what}"));
        })?;
        if let Some(found) = self.find() {
            return Ok(found);
        }
        console.status("Building", self.what);
        files::delete(&self.folder)?;
        let source = self.folder.join("source");
        runtime::unpack_into(&source)?;
        let kept = build(&source).and_then(|built| {
            let bytes = fs_err::read(built)?;
            let name = format!("{}-{}{}", self.prefix, checksum(&bytes), self.suffix);
            files::write_private(&self.folder.join(&name), &bytes)?;
            Ok(self.folder.join(name))
        });
        files::delete(&source)?;
        kept
    }

    fn find(&self) -> Option<PathBuf> {
        let mut entries = files::entries(&self.folder).into_iter();
        entries.find(|path| is_intact(path))
    }
}

fn is_intact(library: &Path) -> bool {
    let stem = library.file_stem().unwrap_or_default().to_string_lossy();
    fs_err::read(library).is_ok_and(|bytes| stem.ends_with(&checksum(&bytes)))
}

fn checksum(bytes: &[u8]) -> String {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    format!("{:08x}", crc.sum())
}

/// `name=path`
fn named(name: &str, path: &Path) -> OsString {
    let mut text = OsString::from(format!("{name}="));
    text.push(path);
    text
}
