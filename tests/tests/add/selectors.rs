//! Which functions each selector and flag takes.

use super::*;

fn shop() -> Project {
    let project = library("shop", "pub mod db;\npub mod net;\npub fn start() {}\n");
    project.write(
        "src/db.rs",
        "pub struct Db<T>(T);
impl<T> Db<T> {
    pub fn get(&self) {}
    pub fn set(&self) {
        panic!();
    }
}
impl<T> Drop for Db<T> {
    fn drop(&mut self) {}
}
",
    );
    project.write("src/net/mod.rs", "mod server;\npub fn get() {}\n");
    project.write(
        "src/net/server.rs",
        "struct Handler;\nimpl Handler {\n    fn run() {}\n}\n",
    );
    project
        .write("src/bin/shop-cli.rs", "fn main() {}\n")
        .write("examples/tour.rs", "fn main() {}\n");
    project
}

#[track_caller]
fn selected(project: &Project, args: &[&str]) -> String {
    probed(project.probe_json(&[&["add", "--dry-run"], args].concat()))
        .join(" ")
        .replace("shop::", "")
}

#[test]
fn every_kind_of_selector_takes_its_functions() {
    let project = shop();
    let db = "db::Db::drop db::Db::get db::Db::set";
    for (selector, expected) in [
        ("src/db.rs", db),
        ("src/net", "net::get net::server::Handler::run"),
        ("src/db.rs:5", "db::Db::set"),
        ("src/**/s*r.rs", "net::server::Handler::run"),
        ("examples", "tour::main"),
        ("db", db),
        ("Db", db),
        ("Db<T>::set", "db::Db::set"),
        ("server::Handler", "net::server::Handler::run"),
        ("shop::net", "net::get net::server::Handler::run"),
        ("crate::start", "start"),
        ("get", "db::Db::get net::get"),
        ("Drop", "db::Db::drop"),
        ("shop-cli::main", "shop_cli::main"),
        ("*::Db::?et", "db::Db::get db::Db::set"),
        ("Handler::*", "net::server::Handler::run"),
    ] {
        assert_eq!(selected(&project, &[selector]), expected, "{selector}");
    }
    assert_eq!(
        selected(
            &project,
            &["src", "--skip", "*::Db::*", "--skip", "src/net"]
        ),
        "start shop_cli::main"
    );
}

#[test]
fn a_selector_that_matches_nothing_suggests_near_names() {
    let project = shop();
    refused(&project, &["add", "db", "Hanlder"]).says("did you mean `shop::net::server::Handler`");
    refused(&project, &["add", "Db::ste"]).says("did you mean `shop::db::Db::set`");
    refused(&project, &["add", "src/net/sever.rs"]).says("did you mean `src/net/server.rs`");
    project.write("src/orphan.rs", ONE_FUNCTION);
    refused(&project, &["add", "src/orphan.rs"])
        .says("no target of this workspace compiles such a file");
    refused(&project, &["add"]).says("nothing is selected");
}

#[test]
fn what_is_left_out_is_named_with_the_reason() {
    let project = library(
        "shop",
        "pub const fn size() {}
        impl std::fmt::Display for A { fn fmt() {} }
        unsafe impl std::alloc::GlobalAlloc for Heap { unsafe fn alloc() {} }
        impl Heap { fn count() {} }
        generate! { fn made() {} }
        cfg_if! { if #[cfg(unix)] { fn unix() {} } }
        #[cfg(test)] mod tests;",
    );
    project
        .write("src/tests.rs", "fn helper() {}")
        .write("tests/it.rs", "fn set_up() {}")
        .write("build.rs", "fn main() {}");
    let summary = project
        .probe_json(&["add", "--dry-run", "."])
        .success()
        .summary();
    let reasons: Vec<_> = listed(&summary, "skipped", "function")
        .into_iter()
        .zip(listed(&summary, "skipped", "why"))
        .collect();
    let expected = [
        ("build_script_build::main", "build script"),
        ("shop::size", "`const fn`"),
        ("shop::A::fmt", "`fmt` impl"),
        ("shop::Heap::alloc", "allocator"),
        ("shop::Heap::count", "allocator"),
        ("shop::made", "macro call"),
        ("shop::tests::helper", "test code"),
        ("it::set_up", "test code"),
    ];
    assert_eq!(reasons.len(), expected.len(), "{reasons:?}");
    for ((function, why), (name, words)) in reasons.iter().zip(expected) {
        assert!(function == name && why.contains(words), "{function}: {why}");
    }
    assert_eq!(
        selected(&project, &[".", "--include", "tests,fmt"]),
        "it::set_up A::fmt tests::helper unix"
    );

    let before = project.snapshot();
    project
        .probe(&["add", "size"])
        .success()
        .says("every selected function was left out");
    assert_no_trace(&project, &before);
}

#[test]
fn no_probe_goes_where_strip_would_not_remove_it() {
    let project = library("shop", "mod demo;\ninclude!(\"table.in\");\nfn open() {}\n");
    project.write(
        "Cargo.toml",
        manifest(
            "shop",
            "[package.metadata.debug-probe]\nallow = [\"src/demo.rs\"]\n",
        ),
    );
    project
        .write("src/demo.rs", "fn shown() {}")
        .write("src/table.in", "fn look_up() {}");
    assert_eq!(selected(&project, &["."]), "open");
    project
        .probe(&["add", "--dry-run", "."])
        .says("`allow` names its file")
        .says("`strip` does not search its file");
}

#[test]
fn changed_takes_the_functions_that_differ_and_ignores_probes() {
    let project = shop();
    refused(&project, &["add", "--changed"]).says("not in a git repository");
    project.git(&["init", "-q", "-b", "main"]).success();
    assert_eq!(
        probed(project.probe_json(&["add", "--dry-run", "--changed"])).len(),
        8
    );
    project.commit_all();
    refused(&project, &["add", "--changed"]).says("no function has changed since `HEAD`");
    refused(&project, &["add", "--changed", "nowhere"]).says("no commit `nowhere`");

    project.git(&["switch", "-qc", "topic"]).success();
    project
        .edit("src/db.rs", "        panic!();\n", "")
        .commit_all();
    project
        .git(&["mv", "src/net/mod.rs", "src/net.rs"])
        .success();
    project
        .edit(
            LIB,
            "pub fn start",
            "mod new;\n#[debug_probe::probe]\npub fn start",
        )
        .write("src/new.rs", ONE_FUNCTION);
    assert_eq!(selected(&project, &["--changed", "--branches"]), "new::one");
    assert_eq!(
        selected(&project, &["--changed", "main"]),
        "db::Db::set new::one"
    );
}

#[test]
fn a_real_backtrace_gives_the_functions_on_its_stack() {
    let project = Project::package("add-backtrace");
    project.write(
        "src/main.rs",
        "struct Db<T>(T);
        impl<T> Db<T> { fn set(&self) { Some(1).map(|n| Id::from(n as u8)); } }
        struct Id;
        mod convert {
            impl From<u8> for super::Id { fn from(_: u8) -> Self { panic!() } }
            impl From<u16> for super::Id { fn from(_: u16) -> Self { Self } }
        }
        fn map() {}
        fn main() { map(); Db(1).set() }",
    );
    let mut run = project.command("cargo");
    let panic = Outcome::of(
        run.arg("run")
            .env("RUST_BACKTRACE", "full")
            .env("CARGO_PROFILE_DEV_DEBUG", "1"),
    )
    .code(101);
    let utf16 = "\u{feff}"
        .encode_utf16()
        .chain(panic.stderr.encode_utf16())
        .flat_map(u16::to_le_bytes);
    project
        .write("panic.txt", &panic.stderr)
        .write("windows.txt", utf16.collect::<Vec<_>>());
    for file in ["panic.txt", "windows.txt"] {
        let functions =
            selected(&project, &["--from-backtrace", file]).replace("add_backtrace::", "");
        assert_eq!(functions, "Db::set convert::Id::from main");
    }
    refused(&project, &["add", "--from-backtrace", "Cargo.toml"]).says("RUST_BACKTRACE=1");
    refused(&project, &["add", "--from-backtrace", "missing.txt"]).says("missing.txt");
}

#[test]
fn a_dry_run_writes_nothing_and_prints_the_patch_that_add_would_apply() {
    let project = library("shop", "pub fn a() {}\r\n\tpub fn b() {}");
    let before = project.snapshot();
    let diff = project.probe(&["add", "--dry-run", "."]).success().stdout;
    assert_no_trace(&project, &before);
    project.probe(&["add", "--no-check", "."]).success();
    project
        .write("../add.patch", diff)
        .git(&["apply", "--reverse", "../add.patch"])
        .success();
    std::fs::remove_dir_all(project.path(".debug-probe")).unwrap();
    assert_no_trace(&project, &before);
}
