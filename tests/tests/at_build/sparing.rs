//! The user's own build is drawn on, and never changed.

use std::os::unix::process::CommandExt;
use std::process::Stdio;

use debug_probe_tests::{Outcome, Project};

use crate::{calls, fired, has_probes, probe, shop, start, wait_for};

const NOTHING: [&str; 0] = [];

/// The shop, with a second member and dependencies that have a build script.
fn built_workspace() -> Project {
    let project = shop();
    let more = "\n[workspace]\n\n[dependencies]\ntax = { path = \"tax\" }\n\
                anyhow = \"1\"\nstrsim = \"0.11\"\n";
    project
        .write("Cargo.toml", project.read("Cargo.toml") + more)
        .write(
            "tax/Cargo.toml",
            "[package]\nname = \"tax\"\nedition = \"2021\"\n",
        )
        .write("tax/src/lib.rs", "pub fn rate() -> u32 { 0 }\n")
        .edit("src/price.rs", "    gross\n", "    gross + tax::rate()\n");
    project.cargo(&["build"]).success();
    project.commit_all();
    project
}

/// The size and the time of every file that the user's cargo built.
fn usual_files(project: &Project) -> Vec<String> {
    let mut find = project.command("find");
    find.args(["target/debug", "-type", "f", "-printf", "%p %s %T@\\n"]);
    let listing = Outcome::of(&mut find).success().stdout;
    let mut lines: Vec<_> = listing.lines().map(String::from).collect();
    lines.sort();
    lines
}

#[test]
fn only_what_a_change_needs_is_compiled_and_the_usual_build_stays_as_it_is() {
    let project = built_workspace();
    let before = usual_files(&project);
    let run = |flags: &str| probe(&project, &format!("run {flags} -- cargo run -- 1")).success();

    assert_eq!(run("--probe net").compiled(), ["shop"]);
    assert_eq!(run("--probe net").compiled(), NOTHING);
    assert_eq!(run("--probe net --branches").compiled(), ["shop"]);
    assert_eq!(run("--probe rate").compiled(), ["shop", "tax"]);
    assert_eq!(fired(&project), ["tax::rate"]);
    assert_eq!(run("--probe rate --probe net").compiled(), ["shop"]);
    assert_eq!(
        run("--probe strsim --probe net").compiled(),
        ["shop", "strsim"]
    );
    assert_eq!(run("--name last --probe net").compiled(), ["shop"]);
    assert_eq!(calls(&project, "last"), ["shop::price::net"]);

    assert_eq!(usual_files(&project), before);
    assert_eq!(project.cargo(&["build"]).success().compiled(), NOTHING);
    assert!(!has_probes(
        &std::fs::read(project.path("target/debug/shop")).unwrap()
    ));

    project.edit("src/price.rs", "gross + tax", "gross + 5 + tax");
    assert_eq!(run("--probe net").says("total 6").compiled(), ["shop"]);
    project.edit("tax/src/lib.rs", "{ 0 }", "{ 2 }");
    assert_eq!(
        run("--probe net").says("total 8").compiled(),
        ["shop", "tax"]
    );
    // The user builds in between, and we take nothing that does not fit with our own.
    project.edit("tax/src/lib.rs", "{ 2 }", "{ 3 }");
    project.cargo(&["build"]).success();
    run("--probe net").says("total 9");
}

#[test]
fn add_and_prove_compile_neither_the_dependencies_nor_syn() {
    let project = built_workspace();
    let log = project.root().with_file_name("compiled");
    let noting = format!("#!/bin/sh\necho \"$*\" >> {}\nexec \"$@\"\n", log.display());
    project.write_script("../noting.sh", &noting);
    let wrapper = project.root().with_file_name("noting.sh");
    let project = project.with_env("RUSTC_WRAPPER", wrapper);
    let test = "\n#[test]\nfn dear() {\n    assert_eq!(total(&[200]), 180);\n}\n";
    project.cargo(&["check", "--all-targets"]).success();
    std::fs::remove_file(&log).unwrap();

    probe(&project, "add net").success();
    probe(&project, "run -- cargo run -- 1").success();
    assert_eq!(fired(&project), ["shop::price::net"]);
    project
        .edit("src/price.rs", "- 10", "- 20")
        .write("src/lib.rs", project.read("src/lib.rs") + test);
    probe(&project, "prove --reaches net -- cargo test --lib dear").success();

    let calls = std::fs::read_to_string(log).unwrap();
    assert!(calls.contains("--crate-name shop"), "{calls}");
    for package in ["anyhow", "strsim", "syn"] {
        assert!(
            !compiles(&calls, package),
            "{package} was compiled: {calls}"
        );
    }
}

/// Whether one of these calls of the compiler has a source file of this registry package.
fn compiles(calls: &str, package: &str) -> bool {
    let mut sources = calls
        .split_whitespace()
        .filter(|word| word.ends_with(".rs"));
    sources.any(|path| path.contains(&format!("/{package}-")))
}

#[test]
fn the_users_wrapper_and_flags_still_apply() {
    let project = shop();
    let config =
        "[build]\nrustc-wrapper = \"tools/wrap.sh\"\nrustflags = [\"--cfg\", \"flagged\"]\n";
    let main = "fn main() {
        println!(\"{} {}\", cfg!(wrapped), cfg!(flagged));
    }";
    project
        .write(".cargo/config.toml", config)
        .write_script("tools/wrap.sh", "#!/bin/sh\nexec \"$@\" --cfg wrapped\n")
        .write("src/main.rs", main);
    probe(&project, "run --probe main -- cargo run")
        .success()
        .says("true true");
    assert_eq!(fired(&project), ["shop::main"]);
}

#[test]
fn a_build_directory_of_the_users_gets_no_probe() {
    let project = shop();
    project.write(".cargo/config.toml", "[build]\nbuild-dir = \"../theirs\"\n");
    project.cargo(&["build"]).success();
    probe(&project, "run --probe net -- cargo run -- 1").success();
    assert_eq!(fired(&project), ["shop::price::net"]);
    assert_eq!(project.cargo(&["build"]).success().compiled(), NOTHING);
    assert!(!has_probes(
        &std::fs::read(project.path("target/debug/shop")).unwrap()
    ));
}

#[test]
fn a_kill_in_the_middle_of_a_build_leaves_nothing_for_a_later_one_to_pick_up() {
    let project = shop();
    // It lets the probed library be written, and then holds the build still.
    let stalling = "#!/bin/sh\n\"$@\" || exit\n\
                    case \"$*\" in *remap-path*) [ -e ../stalled ] || { touch ../stalled; sleep 120; };; esac\n";
    project.write_script("../stall.sh", stalling);
    let wrapper = project.root().with_file_name("stall.sh");
    let project = project.with_env("RUSTC_WRAPPER", wrapper);
    project.cargo(&["build"]).success();
    let mut run = start(&project, "run --probe net -- cargo run -- 1");
    let mut child = run.process_group(0).stderr(Stdio::null()).spawn().unwrap();
    wait_for(&project, "../stalled");
    let group = format!("kill -9 -{}", child.id());
    Outcome::of(project.command("sh").args(["-c", &group])).success();
    child.wait().unwrap();

    assert_eq!(project.cargo(&["build"]).success().compiled(), NOTHING);
    probe(&project, "run --name other --probe main -- cargo run -- 1").success();
    assert_eq!(calls(&project, "other"), ["shop::main"]);

    // Even a plain build that is sent to our folder keeps no probe.
    let ours = "target/debug-probe/probed-1";
    probe(&project, "run --probe net -- cargo build").success();
    assert!(has_probes(
        &std::fs::read(project.path(ours).join("debug/shop")).unwrap()
    ));
    project.cargo(&["build", "--target-dir", ours]).success();
    assert!(!has_probes(
        &std::fs::read(project.path(ours).join("debug/shop")).unwrap()
    ));
}

#[test]
fn a_build_in_an_unknown_layout_is_done_again_and_that_is_said_once() {
    let project = built_workspace();
    let notes = project.path("target/debug/.fingerprint");
    std::fs::rename(&notes, notes.with_file_name("kept-in-a-new-way")).unwrap();
    let warning = "the dependencies are compiled once more";

    let first = probe(&project, "run --probe net -- cargo run -- 1").success();
    assert!(first.says(warning).compiled().contains(&"strsim"));
    let second = probe(&project, "run --probe total -- cargo run -- 1").success();
    assert_eq!(second.never_says(warning).compiled(), ["shop"]);
    assert_eq!(fired(&project), ["shop::total"]);
}
