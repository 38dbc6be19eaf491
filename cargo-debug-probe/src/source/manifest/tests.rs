//! Manifests through `wire` and `unwire`.

use super::*;

const PACKAGE_TABLE: &str = "[package]\nname = \"größe\"\n";

#[test]
fn every_layout_comes_back_byte_for_byte() {
    let layouts = [
        PACKAGE_TABLE.to_owned(),
        format!("{PACKAGE_TABLE}\n[dependencies]\n"),
        format!(
            "{PACKAGE_TABLE}\n\n# ours\n[dependencies] # all\nanyhow = \"1\" # why\n\n# next\nz.workspace = true\n"
        ),
        format!(
            "{PACKAGE_TABLE}[dependencies]\nbytes = {{ version = \"1\", features = [\n  \"std\",\n] }}\n"
        ),
        format!("{PACKAGE_TABLE}[dependencies.a]\nversion = \"1\"\n[[bin]]\nname = \"b\"\n"),
        format!(
            "{PACKAGE_TABLE}description = \"\"\"\n[dependencies]\n\"\"\"\n[profile.dev]\nopt-level = 1\n"
        ),
        format!("[[bin]]\nname = \"b\"\n{PACKAGE_TABLE}[workspace]\nexclude = []\n"),
        format!("[workspace]\nexclude = [\n  \"a\",\n]\n{PACKAGE_TABLE}"),
        format!("{PACKAGE_TABLE}[workspace]\n"),
        format!("dependencies = {{ a = \"1\" }}\n{PACKAGE_TABLE}"),
        format!("dependencies = {{}}\n{PACKAGE_TABLE}"),
        "package.name = \"x\"\ndependencies.a = \"1\"\n".to_owned(),
    ];
    for layout in layouts {
        let spellings = [
            layout.replace('\n', "\r\n"),
            layout.replacen('\n', "\r\n", 2),
            layout,
        ];
        let spellings = spellings
            .iter()
            .flat_map(|text| [text.clone(), text.trim_end().to_owned()]);
        for text in spellings.flat_map(|text| [format!("\u{feff}{text}"), text]) {
            let wired =
                add_dependency(&text, "C:\\a b\\\"大", true).and_then(|text| add_profile(&text));
            let wired = wired
                .and_then(|text| exclude_vendored(&text))
                .unwrap_or_else(|e| panic!("{e}: {text:?}"));
            let document = parse(&wired).unwrap();
            assert_eq!(
                document["dependencies"][PACKAGE]["path"].as_str(),
                Some("C:\\a b\\\"大")
            );
            assert_eq!(
                document["profile"]["dev"]["package"][PACKAGE]["opt-level"].as_integer(),
                Some(3)
            );
            assert_eq!(unwire(&wired, &[]).unwrap(), text);
        }
    }
}

#[test]
fn a_line_appended_later_stays_in_the_users_table() {
    let text = format!("{PACKAGE_TABLE}\n[dependencies]\n");
    let wired =
        add_profile(&add_dependency(&text, "/runtime", false).unwrap()).unwrap() + "itoa = \"1\"\n";
    assert_eq!(unwire(&wired, &[]).unwrap(), text + "itoa = \"1\"\n");
}

#[test]
fn entries_written_by_hand_go_too() {
    let cases = [
        (
            "[dependencies]\ndebug-probe = \"0.1\"\na = \"1\"\n",
            "[dependencies]\na = \"1\"\n",
        ),
        (
            "[dev-dependencies]\n\"debug-probe\".path = 'x'\n# kept\n",
            "[dev-dependencies]\n# kept\n",
        ),
        (
            "[target.'cfg(unix)'.dependencies.dp]\npackage = \"debug-probe\"\npath = 'x'\n",
            "",
        ),
        (
            "[workspace.dependencies]\ndp = { package = \"debug-probe\" }\n",
            "[workspace.dependencies]\n",
        ),
        (
            "[dependencies]\nalias.workspace = true\n",
            "[dependencies]\n",
        ),
        (
            "[patch.crates-io]\ndebug-probe = { path = 'x' }\n",
            "[patch.crates-io]\n",
        ),
        (
            "dependencies = { a = '1', debug-probe = '1' }\n",
            "dependencies = { a = '1' }\n",
        ),
        (
            "[features]\nd = [\"a\", \"dep:debug-probe\", \"debug-probe?/x\"]\n[dependencies]\ndebug-probe = '1'\n",
            "[features]\nd = [\"a\"]\n[dependencies]\n",
        ),
    ];
    for (text, rest) in cases {
        assert_eq!(unwire(text, &["alias".to_owned()]).unwrap(), rest);
    }
}

#[test]
fn settings_comments_and_namesakes_are_not_entries() {
    let text = "# debug-probe = '1'\n[workspace.metadata.debug-probe]\nallow = []\n\
                [dependencies]\ndebug-probe = { package = 'other' }\ndebug-probes = '1'\n";
    assert_eq!(find(text, &[]), []);
}

#[test]
fn a_broken_manifest_is_searched_but_never_edited() {
    let text =
        "[package\n# debug-probe = '1'\n[workspace.metadata.debug-probe]\ndebug-probe = '1'\n";
    assert_eq!(
        find(text, &[])
            .iter()
            .map(|entry| entry.line)
            .collect::<Vec<_>>(),
        [4]
    );
    assert!(
        unwire(text, &[])
            .unwrap_err()
            .to_string()
            .contains("line 1")
    );
}
