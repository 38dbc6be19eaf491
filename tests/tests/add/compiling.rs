//! `cargo check` after `add`: what builds, what is weakened, and whose errors they are.

use super::*;

#[test]
fn every_edition_and_kind_of_crate_builds_with_nothing_weakened() {
    let project = Project::empty();
    let plain = "#![deny(warnings)]\n\
                 pub fn f(n: u8) -> Option<u8> { if n > 1 { n.checked_add(1)?; } None }\n";
    let in_2015 = "mod inner { pub fn tries(n: u8) -> Result<u8, ()> { Ok(try!(Ok(n))) } }\n\
                   pub struct Names { pub async: u8 }\npub trait Old { fn anonymous(u8); }\n\
                   pub type Call = Box<Fn(u8) -> u8>;\n\
                   pub fn f() -> Result<u8, ()> { inner::tries(1) }\n";
    let own_macro = "#[macro_use] mod macros;\npub fn f() -> u8 { probe!(\"mine\") }\n";
    let derive = "use proc_macro::TokenStream;\n\
                  #[proc_macro] pub fn echo(input: TokenStream) -> TokenStream { input }\n";
    let members = [
        ("e2015", "2015", plain, ""),
        ("old2015", "2015", in_2015, ""),
        ("e2018", "2018", plain, ""),
        ("e2024", "2024", plain, ""),
        ("nostd", "2021", &format!("#![no_std]\n{plain}"), ""),
        (
            "shadow",
            "2021",
            &format!("{plain}pub mod debug_probe {{}}\n"),
            "",
        ),
        ("own", "2021", own_macro, ""),
        (
            "adopt",
            "2021",
            "pub fn f(n: u8) { probe!(\"by.hand\", n); }\n",
            "",
        ),
        ("derive", "2021", derive, "[lib]\nproc-macro = true\n"),
    ];
    for (name, edition, text, rest) in members {
        project.write(
            format!("{name}/Cargo.toml"),
            manifest(&format!("add-{name}"), rest).replace("2021", edition),
        );
        project.write(format!("{name}/src/lib.rs"), text);
    }
    project.write(
        "own/src/macros.rs",
        "macro_rules! probe { ($name:expr) => { 7 }; }\n",
    );
    project.write(
        "Cargo.toml",
        format!(
            "[workspace]\nresolver = \"2\"\nmembers = {:?}\n",
            members.map(|member| member.0)
        ),
    );
    let before = project.snapshot();

    let summary = project
        .probe_json(&["add", "--workspace", "--branches", "--state"])
        .success()
        .summary();
    assert_eq!(strings(&summary, "earlier_errors"), [""; 0]);
    assert_eq!(listed(&summary, "weakened", "why"), [""; 0]);
    assert_eq!(listed(&summary, "skipped", "why"), [""; 0]);
    assert_eq!(strings(&summary, "probed").len(), members.len() + 1);
    assert!(project.read("own/src/lib.rs").contains("no_import"));
    assert!(
        project
            .read("shadow/src/lib.rs")
            .contains("#[::debug_probe::probe")
    );
    project.probe(&["strip"]).success();
    assert_eq!(
        project.changed_since(&before),
        [std::path::Path::new("adopt/src/lib.rs")]
    );
}

#[test]
fn async_probes_are_thinned_until_a_deep_chain_fits_the_recursion_limit() {
    let chain: String = (0..25)
        .map(|n| format!("pub async fn step{n}() {{ step{}().await }}\n", n + 1))
        .collect();
    let text =
        format!("{chain}async fn step25() {{}}\npub fn spawn() -> impl Send {{ step0() }}\n");
    let project = library("add-chain", &text);
    let summary = project.probe_json(&["add", "."]).success().summary();
    assert_eq!(strings(&summary, "earlier_errors"), [""; 0]);
    assert!(strings(&summary, "probed").len() > 5, "{summary}");
    project.cargo(&["build"]).success();
}

/// `Debug` for one lifetime alone fails to borrow-check under a probe, and `cfg_strict!` takes no
/// attributes.
const AWKWARD: &str = "pub struct View<'a>(pub &'a str);
impl std::fmt::Debug for View<'static> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { f.write_str(self.0) }
}
/* größe 大 */ pub fn fine(n: u8) -> u8 { n } \
    pub fn size(view: View<'_>) -> usize { view.0.len() } pub fn after() {}\r
macro_rules! cfg_strict { (pub fn $name:ident() {}) => { pub fn $name() {} }; }
cfg_strict! { pub fn strict() {} }
";

#[test]
fn a_probe_that_breaks_the_build_is_weakened_or_withdrawn_and_named() {
    let project = library("add-awkward", AWKWARD);
    let before = project.snapshot();
    let summary = project.probe_json(&["add", "."]).success().summary();
    assert_eq!(
        strings(&summary, "probed"),
        [
            "add_awkward::fine",
            "add_awkward::size",
            "add_awkward::after"
        ]
    );
    assert_eq!(
        listed(&summary, "weakened", "function"),
        ["add_awkward::size"]
    );
    assert_eq!(summary["skipped"][0]["function"], "add_awkward::strict");
    assert!(
        listed(&summary, "skipped", "why")[0]
            .starts_with("withdrawn, because it broke the build: src/lib.rs:7")
    );
    let probed = project.read(LIB);
    assert!(
        probed.contains("#[debug_probe::probe(skip_all, skip_ret)] pub fn size"),
        "{probed}"
    );
    project.cargo(&["check", "--locked"]).success();
    assert_strips_to(&project, &before);

    project.probe(&["add", "--no-check", "."]).success();
    project
        .probe(&["add", "."])
        .success()
        .says("Weakened 1 probe")
        .says("Withdrew 1 probe");
    assert_eq!(
        project.read(LIB),
        probed,
        "a later `add` finishes the check that an earlier one did not make"
    );
    assert_strips_to(&project, &before);

    project
        .probe(&["add", "strict"])
        .success()
        .says("Withdrew 1 probe");
    assert_no_trace(&project, &before);
}

#[test]
fn errors_that_were_there_before_are_not_blamed_on_probes() {
    let project = library(
        "add-broken",
        &format!("{ONE_FUNCTION}pub fn wrong() -> u8 {{\n    \"text\"\n}}\n"),
    );
    let outcome = project
        .probe_json(&["add", "."])
        .success()
        .says("1 error without the probes too");
    assert_eq!(
        strings(&outcome.summary(), "earlier_errors"),
        ["src/lib.rs:5: mismatched types"]
    );
    assert_eq!(
        project.read(LIB).matches("#[debug_probe::probe] ").count(),
        2
    );
}

#[test]
fn features_decide_what_is_checked() {
    let project = library("add-features", "#[cfg(feature = \"extra\")]\nmod extra;\n");
    project
        .write(
            "Cargo.toml",
            manifest("add-features", "[features]\nextra = []\n"),
        )
        .write("src/extra.rs", AWKWARD);
    refused(&project, &["add", "size", "--features", "absent"]).says("absent");
    project
        .probe(&["add", "size", "--features", "extra"])
        .success()
        .says("Weakened 1 probe");
}

#[test]
fn a_crate_that_cannot_take_the_dependency_is_told_why() {
    let handler =
        "#![no_std]\n#[panic_handler]\nfn halt(_: &core::panic::PanicInfo) -> ! { loop {} }\n";
    refused(
        &library("add-bare", &format!("{handler}{ONE_FUNCTION}")),
        &["add", "."],
    )
    .says("probes link `std`");

    let project = library("add-unused", "#![deny(unused_crate_dependencies)]\n");
    project.write("src/main.rs", "fn main() {}\n");
    refused(&project, &["add", "main"]).says("denies `unused_crate_dependencies`");
}
