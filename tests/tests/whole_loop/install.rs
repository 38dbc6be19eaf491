//! However the binary was installed, it needs no checkout of ours afterwards.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use debug_probe_tests::{Outcome, Project, repository, target_dir};

const PACKAGES: [&str; 3] = ["cargo-debug-probe", "debug-probe", "debug-probe-macros"];

/// Our three crates, in a workspace of their own that is deleted with this value.
fn checkout() -> Project {
    let checkout = Project::empty();
    for folder in PACKAGES {
        for (path, (bytes, _)) in Project::copy_of(folder).snapshot() {
            checkout.write(Path::new(folder).join(path), bytes);
        }
    }
    for file in [
        "Cargo.toml",
        "Cargo.lock",
        "README.md",
        "tests/Cargo.toml",
        "tests/src/lib.rs",
    ] {
        checkout.write(file, std::fs::read(repository().join(file)).unwrap());
    }
    for bench in std::fs::read_dir(repository().join("tests/benches")).unwrap() {
        checkout.write(
            Path::new("tests/benches")
                .join(bench.unwrap().file_name())
                .join("main.rs"),
            "",
        );
    }
    checkout
}

fn install(checkout: &Project, way: &str, source: &[&str]) -> PathBuf {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let root = target_dir().join("tmp/installed").join(way);
    let mut command = checkout.command("cargo");
    command
        .args(["install", "--debug", "--force", "--no-track", "--root"])
        .arg(&root)
        .args(source);
    // Dependencies are shared with our own builds. A setting of their own keeps a copy of our
    // crates from replacing the builds under test.
    command.env("CARGO_BUILD_BUILD_DIR", target_dir());
    if checkout.path("cargo-debug-probe").exists() {
        let setting = |package| format!("--config=profile.dev.package.{package}.codegen-units=4");
        command.args(PACKAGES.map(setting));
    }
    Outcome::of(&mut command).success();
    root.join(format!(
        "bin/cargo-debug-probe{}",
        std::env::consts::EXE_SUFFIX
    ))
}

fn the_loop_runs_with(binary: &Path, name: &str) {
    let project = Project::package(name).using(binary);
    project
        .write(
            "src/main.rs",
            "fn double(n: u8) -> u8 {\n    n * 2\n}\n\nfn main() {\n    double(2);\n}\n",
        )
        .commit_all();
    let before = project.snapshot();
    project.cargo(&["debug-probe", "add", "double"]).success();
    project
        .cargo(&["debug-probe", "run", "--", "cargo", "run"])
        .success();
    project
        .cargo(&["debug-probe", "verify", "--expect", "double"])
        .success();
    project.cargo(&["debug-probe", "check"]).code(1);
    project.cargo(&["debug-probe", "strip"]).success();
    project.cargo(&["debug-probe", "check"]).success();
    assert_eq!(project.changed_since(&before), [] as [PathBuf; 0]);
}

#[test]
#[ignore = "installs the CLI"]
fn installed_from_a_path() {
    let path = repository().join("cargo-debug-probe");
    let source = ["--locked", "--path", path.to_str().unwrap()];
    the_loop_runs_with(&install(&Project::empty(), "path", &source), "from_path");
}

#[test]
#[ignore = "installs the CLI"]
fn installed_from_git() {
    let checkout = checkout();
    let url = format!("file://{}", checkout.commit_all().root().display());
    let binary = install(
        &checkout,
        "git",
        &["--locked", "--git", &url, "cargo-debug-probe"],
    );
    drop(checkout);
    the_loop_runs_with(&binary, "from_git");
}

#[test]
#[ignore = "installs the CLI"]
fn installed_from_the_output_of_cargo_package() {
    let checkout = checkout();
    let unpacked = Project::empty();
    checkout
        .cargo(&[
            "package",
            "--no-verify",
            "--workspace",
            "--exclude",
            "debug-probe-tests",
        ])
        .success();
    let mut source = ["--path", "cargo-debug-probe"].map(String::from).to_vec();
    for package in PACKAGES {
        let archives = std::fs::read_dir(checkout.path("target/package"))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let is_ours = |path: &PathBuf| {
            path.file_name()
                .unwrap()
                .to_string_lossy()
                .rsplit_once('-')
                .is_some_and(|(name, _)| name == package)
        };
        let archive = archives.into_iter().find(is_ours).unwrap();
        std::fs::create_dir(unpacked.path(package)).unwrap();
        Outcome::of(
            unpacked
                .command("tar")
                .args(["-C", package, "--strip-components=1", "-xf"])
                .arg(archive),
        )
        .success();
        // This stands in for the registry that the packages would be published to.
        if package != "cargo-debug-probe" {
            source.push(format!(
                "--config=patch.crates-io.{package}.path='{}'",
                unpacked.path(package).display()
            ));
        }
    }
    drop(checkout);
    let binary = install(
        &unpacked,
        "package",
        &source.iter().map(String::as_str).collect::<Vec<_>>(),
    );
    drop(unpacked);
    the_loop_runs_with(&binary, "from_package");
}
