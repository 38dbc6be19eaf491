//! What the end-to-end tests and the benchmarks share: the real binary, scratch projects, and
//! registry crates.

mod browser;
pub mod bugs;
mod cost;
pub mod disk_faults;
mod outcome;
mod project;
pub mod races;
pub mod registry;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

pub use browser::Browser;
pub use cost::Cost;
pub use outcome::{Outcome, listed, records};
pub use project::{Project, Snapshot};
pub use registry::cargo_home;

/// The root of this repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("`tests` is inside the repository")
}

/// The target directory that the running test or benchmark was built in.
pub fn target_dir() -> PathBuf {
    let exe = std::env::current_exe().expect("the running test has a path");
    exe.ancestors()
        .nth(3)
        .expect("tests run from <target>/<profile>/deps")
        .to_path_buf()
}

/// The middle one of a benchmark's samples, or the larger of the middle two.
pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// `cargo-debug-probe`, freshly built: optimised for a benchmark, unoptimised for a test.
///
/// `DEBUG_PROBE_TEST_BINARY` names another build to use instead.
pub fn binary() -> &'static Path {
    static BINARY: OnceLock<PathBuf> = OnceLock::new();
    BINARY.get_or_init(|| {
        if let Some(path) = std::env::var_os("DEBUG_PROBE_TEST_BINARY") {
            return path.into();
        }
        let (profile, folder) = if cfg!(debug_assertions) {
            ("dev", "debug")
        } else {
            ("release", "release")
        };
        let mut build = Command::new("cargo");
        build.args(["build", "-p", "cargo-debug-probe", "--profile", profile]);
        build.arg("--target-dir").arg(target_dir());
        Outcome::of(build.current_dir(repository())).success();
        target_dir()
            .join(folder)
            .join(format!("cargo-debug-probe{}", std::env::consts::EXE_SUFFIX))
    })
}
