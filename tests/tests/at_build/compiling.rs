//! What the compiler sees and says is as it would be without probes.

use std::os::unix::fs::symlink;

use debug_probe_tests::{Outcome, Project, binary, listed};
use serde_json::json;

use crate::{fired, probe, shop, words};

/// The part of cargo's output that the compiler wrote.
fn diagnostics(outcome: &Outcome) -> &str {
    let start = outcome.stderr.find("error").unwrap();
    let end = outcome.stderr.find("error: could not compile").unwrap();
    &outcome.stderr[start..end]
}

#[test]
fn the_users_own_errors_are_word_for_word_those_of_a_plain_build() {
    let project = shop();
    project.edit("src/price.rs", "u32 {", "u32 { let _: bool = gross;");
    let plain = project.cargo(&["build"]).code(101);
    let probed = probe(&project, "run --probe src --branches -- cargo build").code(101);
    assert_eq!(diagnostics(&probed), diagnostics(&plain));
    probed
        .says("the build failed")
        .never_says("does not record");
}

#[test]
fn a_panic_and_its_backtrace_name_the_users_files() {
    let project = shop()
        .with_env("RUST_BACKTRACE", "1")
        .with_env("CARGO_PROFILE_DEV_DEBUG", "true");
    project.edit(
        "src/price.rs",
        "return gross - 10;",
        "panic!(\"too dear\");",
    );
    probe(&project, "run --probe src -- cargo run -q -- 200")
        .code(101)
        .says("panicked at src/price.rs:3:9")
        .says("at ./src/price.rs:3:9")
        .never_says("wrapper/work");
}

/// A package below the top of its repository, whose source is reached in every way that Rust has.
fn winding() -> Project {
    let project = Project::empty().build_alone();
    let script = "fn main() {
        let out = std::env::var(\"OUT_DIR\").unwrap();
        let text = std::fs::read_to_string(\"src/data/word.txt\").unwrap();
        std::fs::write(out + \"/made.rs\", format!(\"const MADE: &str = {text:?};\")).unwrap();
    }";
    let main = r#"
        #[path = "../../common/far.rs"]
        mod far;
        mod linked;
        include!("part.in");
        include!(concat!(env!("OUT_DIR"), "/made.rs"));
        fn main() {
            println!("{} {} {}", far::far(), linked::linked(), part());
            println!("{MADE} {}", include_str!("data/word.txt"));
            println!("{} {}", include_str!("../../NOTE"), env!("CARGO_MANIFEST_DIR"));
            println!("{}:{} {}", file!(), line!(), module_path!());
        }"#;
    let says_file = |name: &str| format!("pub fn {name}() -> &'static str {{ file!() }}");
    project
        .write(
            "app/Cargo.toml",
            "[package]\nname = \"app\"\nedition = \"2021\"\n",
        )
        .write("app/build.rs", script)
        .write("app/src/main.rs", main)
        .write("app/src/part.in", says_file("part"))
        .write("app/src/data/word.txt", "word")
        .write("common/far.rs", says_file("far"))
        .write("elsewhere/real.rs", says_file("linked"))
        .write("NOTE", "note");
    symlink("../../elsewhere/real.rs", project.path("app/src/linked.rs")).unwrap();
    project
}

#[test]
fn build_scripts_includes_paths_and_links_behave_as_before() {
    let project = winding();
    let run = |line: &str| project.probe_in("app", &words(line)).success();
    let mut cargo = project.command("cargo");
    let plain = Outcome::of(cargo.current_dir(project.path("app")).arg("run")).success();

    let probed = run("run --probe * -- cargo run").never_says("warning");
    assert_eq!(probed.stdout, plain.stdout);
    run("verify --all").says("4 of 4");

    assert!(run("run --probe * -- cargo run").compiled().is_empty());
    project.write("NOTE", "another");
    run("run --probe * -- cargo run").says("another");
    project.edit("elsewhere/real.rs", "file!()", "\"edited\"");
    run("run --probe * -- cargo run").says("edited");
}

#[test]
fn the_users_own_remapping_of_paths_still_applies() {
    let project = shop().with_env("RUSTFLAGS", "--remap-path-prefix=src=/hidden");
    project.write("src/main.rs", "fn main() { println!(\"<{}>\", file!()); }");
    probe(&project, "run --probe main -- cargo run")
        .success()
        .says("</hidden/main.rs>");
}

#[test]
#[ignore = "needs strace"]
fn without_symlinks_the_package_is_copied_and_that_is_said_once() {
    let project = shop();
    project.write("data/word.txt", "word").edit(
        "src/lib.rs",
        "pub mod",
        "const _: &str = include_str!(\"../data/word.txt\");\npub mod",
    );
    let run = |selector: &str| {
        let mut command = project.command("strace");
        let refuse = "-f --seccomp-bpf -o /dev/null -e trace=symlink,symlinkat \
                      -e inject=symlink,symlinkat:error=EPERM";
        command.args(refuse.split_whitespace()).arg(binary());
        Outcome::of(command.args(["run", "--probe", selector, "--", "cargo", "run", "1"])).success()
    };
    run("net").says("symlinks cannot be made here");
    assert_eq!(fired(&project), ["shop::price::net"]);
    run("total").never_says("warning");
    assert_eq!(fired(&project), ["shop::total"]);
}

#[test]
fn a_probe_that_does_not_compile_is_weakened_and_named_in_every_run() {
    let project = shop();
    // `Debug` for one lifetime alone fails to borrow-check, and the macro takes no attributes.
    let awkward = "\
struct View<'a>(&'a str);
impl std::fmt::Debug for View<'static> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { f.write_str(self.0) }
}
fn size(view: View<'_>) -> usize { if view.0.is_empty() { 1 } else { 2 } }
macro_rules! cfg_strict { (fn $name:ident() {}) => { fn $name() {} }; }
cfg_strict! { fn strict() {} }
fn main() { strict(); size(View(\"a\")); }
";
    project.write("src/main.rs", awkward);
    for packages in [&["shop"][..], &[]] {
        let line = "run --probe src/main.rs --branches --shallow -- cargo run";
        let run = project.probe_json(&words(line)).success();
        assert_eq!(run.compiled(), packages);
        let end = &run.summary()["run"]["end"];
        assert_eq!(listed(end, "weakened", "records"), ["calls", "nothing"]);
        run.says("`shop::size` (src/main.rs:5) does not record values: src/main.rs:5")
            .says("`shop::strict` (src/main.rs:7) does not record anything")
            .never_says("error");
    }
    // What was not recorded is not reported as never run.
    let verified = project.probe_json(&["verify", "--all"]).success().summary();
    assert_eq!(verified["fired"], json!(["shop::main", "shop::size"]));
    assert_eq!(verified["probes"][0]["never_taken"], json!([]));

    project.edit("src/main.rs", "View<'static>", "View<'_>");
    probe(&project, "run --probe size --shallow -- cargo run")
        .success()
        .never_says("does not record");
}

#[test]
fn a_file_that_is_named_by_an_absolute_path_is_said_to_have_no_probes() {
    let project = shop();
    let absolute = format!(
        "#[path = {:?}]\npub mod price;",
        project.path("src/price.rs")
    );
    project.edit("src/lib.rs", "pub mod price;", &absolute);
    probe(&project, "run --probe src -- cargo run -- 1")
        .success()
        .says("`shop::price::net` (src/price.rs:1) does not record anything");
    // Its silence is no evidence.
    probe(&project, "verify --never *::net").code(3);
}

#[test]
fn a_crate_that_cannot_be_mirrored_is_built_without_probes_and_says_why() {
    let project = shop();
    // No string in the source shows that this leads out of the package.
    let hidden =
        "const _: &str = include_str!(concat!(\"..\", \"/..\", \"/outside.txt\"));\npub mod";
    project
        .write("../outside.txt", "")
        .edit("src/lib.rs", "pub mod", hidden);
    probe(&project, "run --probe src -- cargo run -- 1")
        .success()
        .says("total 1")
        .says("`shop::total` (src/lib.rs:7) does not record anything")
        .says("outside.txt");
    probe(&project, "verify --all").success().says("1 of 1");
}

#[test]
fn strict_lints_and_a_library_without_std_take_probes() {
    let project = shop();
    let strict =
        "#![no_std]\n#![forbid(unsafe_code, unused_crate_dependencies)]\n#![deny(warnings)]\n";
    project.write(
        "src/lib.rs",
        strict.to_owned() + &project.read("src/lib.rs"),
    );
    probe(&project, "run --probe net -- cargo run -- 1")
        .success()
        .never_says("warning");
    assert_eq!(fired(&project), ["shop::price::net"]);

    // The library is also built without its tests, and then uses no probe.
    let line = "run --probe unit --include tests -- cargo test --lib --bins";
    probe(&project, line).success().never_says("warning");
    assert_eq!(fired(&project), ["shop::unit"]);
}

#[test]
fn a_file_that_the_command_edits_keeps_its_probes() {
    let project = shop();
    let script = "sed -i '1i fn first() {}' src/price.rs && cargo run -- 1";
    crate::run_script(&project, "--probe net", script).success();
    assert_eq!(fired(&project), ["shop::price::net"]);
}
