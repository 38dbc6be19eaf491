//! What `add` writes into source files, and that `strip` gives the same bytes back.

use super::*;

const PROBE: &str = "#[debug_probe::probe] ";

#[test]
fn the_attribute_lands_on_the_functions_own_line_in_any_encoding() {
    let files = [
        (
            "code/root.rs",
            "\u{feff}mod r#type;\r\n#[path = \"x/y.rs\"] mod z;\n/* größe 大 */ @fn f() {}\r\n",
        ),
        (
            "code/type.rs",
            "#!/usr/bin/env run\n/// Doc.\n#[inline]\n\t@pub(crate) unsafe fn g() {}",
        ),
        (
            "code/x/y.rs",
            "mod deep;\ntrait T { fn a(); @fn b() { @fn c() {} } }\n",
        ),
        ("code/x/deep.rs", "#[inline] @async fn h() {}\r\n"),
    ];
    let project = Project::empty();
    project.write(
        "Cargo.toml",
        format!(
            "\u{feff}{}",
            manifest("bytes", "[lib]\npath = \"code/root.rs\"").replace('\n', "\r\n")
        ),
    );
    for (path, text) in files {
        project.write(path, text.replace('@', ""));
    }
    let before = project.snapshot();
    let functions = ["f", "type::g", "z::T::b", "z::T::b::c", "z::deep::h"]
        .map(|path| format!("bytes::{path}"));
    assert_eq!(
        probed(project.probe_json(&["add", "--no-check", "code"])),
        functions
    );
    for (path, text) in files {
        assert_eq!(project.read(path), text.replace('@', PROBE));
    }
    assert_strips_to(&project, &before);
}

#[test]
fn a_second_add_changes_nothing_unless_it_asks_for_more() {
    let by_hand = "#[debug_probe::probe(skip(key))]\npub fn two(key: u8) {}\n\
                   #[debug_probe::probe]\nimpl T { fn three() {} }\n";
    let project = library("twice", &format!("{ONE_FUNCTION}{by_hand}"));
    assert_eq!(
        probed(project.probe_json(&["add", "--no-check", "."])),
        ["twice::one"]
    );
    let once = project.snapshot();
    let again = project
        .probe_json(&["add", "--no-check", "."])
        .success()
        .summary();
    assert_eq!(
        (
            strings(&again, "probed").len(),
            listed(&again, "skipped", "why").len()
        ),
        (0, 3)
    );
    project.assert_unchanged(&once);

    assert_eq!(
        probed(project.probe_json(&["add", "--no-check", "--branches", "."])),
        ["twice::one", "twice::two"]
    );
    project
        .probe(&["add", "--no-check", "--state", "one"])
        .success();
    let by_hand = by_hand.replace("(skip", "(branches, skip");
    assert_eq!(
        project.read(LIB),
        format!("#[debug_probe::probe(branches, state)] {ONE_FUNCTION}{by_hand}")
    );
}

#[test]
fn strip_after_rustfmt_gives_the_formatted_original() {
    let text = "/// Doc.\n#[inline] pub fn a() {}\n/* note */ fn b( ) {1;}\nimpl T {\n// Why.\n\
                fn c() {}\n\n\n\
                #[cfg(unix)] // Only here.\nasync fn d() { fn e() {} }}\ntrait U { fn f() {} }\n";
    let plain = library("plain", text);
    let project = library("formatted", text);
    project
        .probe(&["add", "--no-check", "--branches", "."])
        .success();
    for project in [&plain, &project] {
        Outcome::of(project.command("rustfmt").args(["--edition", "2021", LIB])).success();
    }
    assert!(project.read(LIB).contains("(branches)]\n"));
    project.probe(&["strip"]).success();
    assert_eq!(project.read(LIB), plain.read(LIB));
}

#[cfg(unix)]
#[test]
fn modes_and_symlinks_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = library("linked", "mod shared;\nfn f() {}\n");
    project.write("elsewhere/shared.rs", ONE_FUNCTION);
    symlink("../elsewhere/shared.rs", project.path("src/shared.rs")).unwrap();
    std::fs::set_permissions(project.path(LIB), PermissionsExt::from_mode(0o750)).unwrap();
    let before = project.snapshot();
    project
        .probe(&["add", "--no-check", "src/shared.rs", "f"])
        .success();
    assert!(
        project.path("src/shared.rs").is_symlink()
            && project.read("elsewhere/shared.rs").starts_with(PROBE)
    );
    assert_eq!(
        project.path(LIB).metadata().unwrap().permissions().mode() & 0o777,
        0o750
    );
    assert_strips_to(&project, &before);
}
