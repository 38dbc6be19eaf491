//! Dependencies are selected by name, wherever they come from.

use std::path::Path;

use debug_probe_tests::{Outcome, Project};
use serde_json::json;

use crate::{assert_clean, fired, probe, shop, with_own_home, words};

fn depend_on(project: &Project, entries: &str) {
    let manifest = project.read("Cargo.toml") + "\n[dependencies]\n" + entries + "\n";
    project.write("Cargo.toml", manifest);
}

/// A library beside the project, with one function `twice`.
fn write_library(project: &Project, package: &str, more: &str) {
    let manifest = format!("[package]\nname = \"{package}\"\nversion = \"1.0.0\"\n{more}");
    project
        .write(format!("../{package}/Cargo.toml"), manifest)
        .write(
            format!("../{package}/src/lib.rs"),
            "pub fn twice(n: u8) -> u8 { n * 2 }\n",
        );
}

/// The name, size and time of everything below a folder.
fn listing(project: &Project, folder: &Path) -> String {
    let mut find = project.command("find");
    Outcome::of(find.arg(folder).args(["-printf", "%p %s %T@ %C@\\n"]))
        .success()
        .stdout
}

/// A registry on the disk, to which packages can be published.
struct Registry(Project);

impl Registry {
    fn new() -> Self {
        let index = Project::empty();
        let config =
            json!({"dl": format!("file://{}/{{crate}}-{{version}}.crate", index.root().display())});
        index.write("config.json", config.to_string());
        Self(index)
    }

    /// The package has no dependencies, and a name of four letters or more.
    fn publish(&self, source: &Project, name: &str, version: &str) {
        let index = &self.0;
        let file = index.path(format!("{name}-{version}.crate"));
        let rename = format!("--transform=s,^,{name}-{version}/,");
        let mut tar = source.command("tar");
        Outcome::of(
            tar.arg("czf")
                .arg(&file)
                .args([&rename, "Cargo.toml", "src"]),
        )
        .success();
        let sum = Outcome::of(index.command("sha256sum").arg(&file))
            .success()
            .stdout;
        let entry =
            json!({"name": name, "vers": version, "deps": [], "features": {}, "cksum": sum[..64]});
        let path = format!("{}/{}/{name}", &name[..2], &name[2..4]);
        let earlier = std::fs::read_to_string(index.path(&path)).unwrap_or_default();
        index
            .write(path, format!("{earlier}{entry}\n"))
            .commit_all();
    }
}

#[test]
fn a_bug_that_was_planted_in_a_registry_dependency_is_found_without_a_copy_of_it() {
    let registry = Registry::new();
    let source = Project::from_registry("strsim", "0.11.1");
    registry.publish(&source, "strsim", "0.11.1");
    source.edit("Cargo.toml", "0.11.1", "0.11.2").edit(
        "src/lib.rs",
        "usize::from(a_elem != b_elem);",
        "usize::from(a_elem != b_elem) * 2;",
    );
    registry.publish(&source, "strsim", "0.11.2");

    let (project, home) = with_own_home(shop());
    let index = format!("file://{}", registry.0.root().display());
    let project = project.with_env("CARGO_REGISTRIES_LOCAL_INDEX", index);
    depend_on(
        &project,
        "strsim = { version = \"=0.11.1\", registry = \"local\" }",
    );
    let test = "#[test]\nfn alike() {\n    \
                assert!(strsim::normalized_levenshtein(\"tea\", \"sea\") > 0.5);\n}\n";
    project.write("tests/alike.rs", test);
    let record = |name: &str| {
        project.cargo(&["build"]).success();
        project.commit_all();
        let sources = listing(&project, &home.join("registry/src"));
        let line = format!("run --name {name} --probe strsim -- cargo test --locked --test alike");
        let run = probe(&project, &line);
        assert_eq!(listing(&project, &home.join("registry/src")), sources);
        assert_clean(&project);
        run
    };
    record("good").success();
    project.edit("Cargo.toml", "0.11.1", "0.11.2");
    record("bad").code(101);

    let summary = project
        .probe_json(&words("diff good bad"))
        .code(1)
        .summary();
    assert_eq!(
        summary["suspects"][0]["function"],
        "strsim::generic_levenshtein"
    );
    probe(&project, "diff good bad").says("pub fn generic_levenshtein");
    assert!(project.cargo(&["build"]).success().compiled().is_empty());
}

#[test]
fn git_path_patched_and_renamed_dependencies_answer_to_their_names() {
    let (project, home) = with_own_home(shop());
    let upstream = Project::package("from-git");
    upstream
        .write("src/lib.rs", "pub fn twice(n: u8) -> u8 { n * 2 }\n")
        .commit_all();
    let replaced = Project::package("patched");
    replaced.write("src/lib.rs", "").commit_all();
    write_library(
        &project,
        "at-path",
        "[lib]\nname = \"own_name\"\n[dependencies]\nbelow = { path = \"../below\" }\n",
    );
    write_library(&project, "below", "");
    write_library(&project, "patched", "");
    write_library(&project, "original", "");
    project.write(
        "../at-path/src/lib.rs",
        "extern crate below;\npub fn twice(n: u8) -> u8 { below::twice(n) }\n",
    );
    let [upstream_url, replaced_url] =
        [&upstream, &replaced].map(|it| format!("file://{}", it.root().display()));
    let entries = format!(
        "from-git = {{ git = \"{upstream_url}\" }}\n\
         at-path = {{ path = \"../at-path\" }}\n\
         patched = {{ git = \"{replaced_url}\" }}\n\
         alias = {{ path = \"../original\", package = \"original\" }}\n\
         [patch.\"{replaced_url}\"]\npatched = {{ path = \"../patched\" }}"
    );
    depend_on(&project, &entries);
    let main = "fn main() { from_git::twice(own_name::twice(patched::twice(alias::twice(1)))); }";
    project
        .write("src/main.rs", main)
        .cargo(&["build"])
        .success();
    project.commit_all();
    let folders = [home.join("git/checkouts"), project.path("../at-path")];
    let sources = || folders.each_ref().map(|folder| listing(&project, folder));
    let before = sources();

    for (selector, function) in [
        ("from-git", "from_git::twice"),
        ("at-path::twice", "own_name::twice"),
        ("own_name::*", "own_name::twice"),
        ("below", "below::twice"),
        ("patched", "patched::twice"),
        ("alias", "original::twice"),
        ("../original/src/lib.rs:1", "original::twice"),
    ] {
        probe(
            &project,
            &format!("run --probe {selector} -- cargo run --locked"),
        )
        .success();
        assert_eq!(fired(&project), [function], "{selector}");
    }
    assert_eq!(sources(), before);
    assert_clean(&project);
    probe(&project, "run --probe below::twise -- true")
        .code(2)
        .says("did you mean `below::twice`");
}

#[test]
fn the_users_own_module_wins_over_a_dependency_of_its_name() {
    let project = shop();
    write_library(&project, "price", "");
    depend_on(&project, "price = { path = \"../price\" }");
    project.write(
        "src/main.rs",
        "fn main() { shop::total(&[price::twice(1).into()]); }",
    );
    probe(&project, "run --probe price -- cargo run")
        .success()
        .says("`::price` selects the dependency");
    assert_eq!(fired(&project), ["shop::price::net"]);
    probe(&project, "run --probe ::price -- cargo run").success();
    assert_eq!(fired(&project), ["price::twice"]);
}

#[test]
fn an_optional_dependency_is_found_and_a_stale_lockfile_is_left_to_the_user() {
    let project = shop();
    write_library(&project, "extra", "");
    depend_on(&project, "extra = { path = \"../extra\", optional = true }");
    project
        .write("src/main.rs", "fn main() { extra::twice(1); }")
        .commit_all();
    let line = "run --probe extra -- cargo run --features extra";
    probe(&project, line).code(2).says("cargo fetch");
    assert_clean(&project);

    project.cargo(&["fetch"]).success();
    probe(&project, line).success();
    assert_eq!(fired(&project), ["extra::twice"]);
}

#[test]
fn a_probe_that_fires_in_a_build_script_writes_no_log_beside_it() {
    let project = shop();
    write_library(&project, "helper", "");
    let entries = "helper = { path = \"../helper\" }";
    depend_on(
        &project,
        &format!("{entries}\n[build-dependencies]\n{entries}"),
    );
    project.write("build.rs", "fn main() { helper::twice(1); }");
    project.cargo(&["fetch"]).success();
    project.commit_all();
    probe(&project, "trials -n 1 --probe helper -- cargo run")
        .success()
        .never_says("cannot write");
    assert_clean(&project);
}

#[test]
fn a_file_that_a_build_script_puts_beside_the_programs_is_there() {
    let project = shop();
    write_library(&project, "assets", "");
    let script = r#"fn main() {
        let out = std::path::PathBuf::from(std::env::var("OUT_DIR").unwrap());
        std::fs::write(out.ancestors().nth(3).unwrap().join("data.txt"), "beside").unwrap();
        println!("cargo:rerun-if-changed=build.rs");
    }"#;
    let program = r#"fn main() {
        let file = std::env::current_exe().unwrap().with_file_name("data.txt");
        println!("{}", std::fs::read_to_string(file).unwrap());
    }"#;
    project
        .write("../assets/build.rs", script)
        .write("src/main.rs", program)
        .write("src/bin/other.rs", "fn main() {}");
    depend_on(&project, "assets = { path = \"../assets\" }");
    project.cargo(&["build"]).success();

    let run = probe(&project, "run --probe main -- cargo run --bin shop").success();
    assert_eq!(run.says("beside").compiled(), ["shop"]);
    assert!(
        !project
            .path("target/debug-probe/probed-1/debug/other")
            .exists()
    );
}
