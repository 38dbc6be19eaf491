//! Seeded properties of the recogniser and the removal, over generated files.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// The user's own statements, chosen to look like probes or to upset a lexer.
const STATEMENTS: &[&str] = &[
    "work();",
    "let größe = \"大 probe!(\\\"x\\\");\";",
    "// probe!(\"x\"); \"",
    "/* #[debug_probe::probe] /* ' */ */",
    "let raw = r#\"\" debug_bug(\"a\", 1); \"#;",
    "let (open, quote) = ('{', b'\"');",
    "'outer: loop { break 'outer; }",
    "other::probe!(\"theirs\");",
    "if probe != 0 { probe(1) }",
];
const PROBES: &[&str] = &[
    "probe!(\"a\");",
    "probe!(\n\"b)\",\nn = v.len(), // why\n?state,\n);",
    "#[cfg(test)] probe!(file: \"debug-x.jsonl\", \"c\");",
    "::debug_probe::prelude::probe! { \"d\" }",
    "crate::debug_bug(\"e\", json!({ \"é\": [1, 2] }));",
];
const ATTRIBUTES: &[&str] = &[
    "#[debug_probe::probe]",
    "#[::debug_probe::probe(branches, skip(a))]",
    "#[cfg_attr(test, debug_probe::probe)]",
];
const HALF_TYPED: &[&str] = &[
    "\"",
    "let s = \"abc;",
    "r#\"",
    "/*",
    "'",
    "f(",
    "{",
    "}",
    ")",
    "x[",
    "#[cfg(",
    "use a::{",
];

/// The same stretch of a file without probes and with them.
type Pair = (String, String);

fn line_end() -> impl Strategy<Value = &'static str> {
    select(&["\n", "\r\n"][..])
}

fn indent() -> impl Strategy<Value = &'static str> {
    select(&["", "    ", "\t"][..])
}

fn statement() -> impl Strategy<Value = Pair> {
    (
        select(STATEMENTS),
        select(PROBES),
        indent(),
        line_end(),
        0..4,
    )
        .prop_map(|(own, probe, indent, end, place)| {
            let probed = match place {
                0 => format!("{indent}{probe}{end}{indent}{own}{end}"),
                1 => format!("{indent}{probe} {own}{end}"),
                2 if !own.starts_with("//") => format!("{indent}{own} {probe}{end}"),
                _ => format!("{indent}{own}{end}"),
            };
            (format!("{indent}{own}{end}"), probed)
        })
}

fn function() -> impl Strategy<Value = Pair> {
    let lead = select(&["", "/* größe 大 */ ", "#[inline] ", "/// Docs.\n", "\n"][..]);
    let body = prop::collection::vec(statement(), 0..5);
    (
        lead,
        select(ATTRIBUTES),
        any::<bool>(),
        indent(),
        line_end(),
        body,
    )
        .prop_map(|(lead, attribute, own_line, indent, end, body)| {
            let (plain, probed): Pair = body.into_iter().unzip();
            let own_line = own_line && !lead.ends_with(' ');
            let attribute = if own_line {
                format!("{attribute}{end}{indent}")
            } else {
                format!("{attribute} ")
            };
            let whole = |attribute: &str, body| {
                format!("{lead}{indent}{attribute}pub fn f() {{{end}{body}}}{end}")
            };
            (whole("", plain), whole(&attribute, probed))
        })
}

fn file() -> impl Strategy<Value = Pair> {
    let start = select(
        &[
            "",
            "\u{feff}",
            "#!/usr/bin/env run\n",
            "#![deny(warnings)]\r\n",
        ][..],
    );
    (
        start,
        prop::collection::vec(function(), 1..4),
        select(&["", "// no final newline"][..]),
    )
        .prop_map(|(start, all, end)| {
            let (plain, probed): Pair = all.into_iter().unzip();
            (
                format!("{start}{plain}{end}"),
                format!("{start}{probed}{end}"),
            )
        })
}

fn lines_of_attributes(text: &str) -> Vec<usize> {
    let probes = find::find(text, &Names::default()).probes;
    probes
        .iter()
        .filter(|probe| probe.kind == ProbeKind::Attribute)
        .map(|probe| probe.line)
        .collect()
}

proptest! {
    #![proptest_config(Config {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn stripping_gives_back_the_bytes_without_probes((plain, probed) in file()) {
        prop_assert_eq!(stripped(&probed), plain.as_str());
        prop_assert!(find::find(&plain, &Names::default()).probes.is_empty());
    }

    #[test]
    fn a_half_typed_line_hides_no_attribute(
        (_, probed) in file(),
        typed in select(HALF_TYPED),
        place: prop::sample::Index,
    ) {
        let starts: Vec<_> = probed.match_indices('\n').map(|(at, _)| at + 1).collect();
        let at = *place.get(&starts);
        let line = probed[..at].matches('\n').count() + 1;
        let broken = format!("{}{typed}\n{}", &probed[..at], &probed[at..]);
        // With a later comment or raw string to close it, this is valid Rust in which the probe is
        // only text.
        let closes_raw_string = typed == "r#\"" && probed[at..].contains("\"#");
        let is_damaged = find::find(&broken, &Names::default()).damage.is_some();
        prop_assume!(is_damaged && !closes_raw_string);
        let found = lines_of_attributes(&broken);
        for expected in lines_of_attributes(&probed) {
            let moved = if expected >= line { expected + 1 } else { expected };
            prop_assert!(found.contains(&moved), "line {} of\n{}", expected, broken);
        }
    }

    #[test]
    fn any_cut_of_a_file_is_read_without_a_panic(
        (_, probed) in file(),
        from: prop::sample::Index,
        to: prop::sample::Index,
    ) {
        let chars: Vec<_> = probed.chars().collect();
        let from = from.index(chars.len());
        let to = to.index(chars.len());
        let text: String = chars[..from].iter().chain(&chars[to..]).collect();
        prop_assert!(stripped(&text).len() <= text.len());
    }
}
