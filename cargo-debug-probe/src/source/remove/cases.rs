//! Hand-written probes in every position. `«…»` marks the bytes that go, and `‹…›` those that
//! become `()`.

use super::*;
use crate::source::find::Package;

const PRELUDE: &str = "«use debug_probe::prelude::*;\n»";

/// The text before and after.
fn sides(marked: &str) -> (String, String) {
    let mut after = String::new();
    let mut inside = false;
    for c in marked.chars() {
        match c {
            '«' | '‹' => inside = true,
            '»' => inside = false,
            '›' => {
                inside = false;
                after.push_str("()");
            }
            c if !inside => after.push(c),
            _ => {}
        }
    }
    (marked.replace(['«', '»', '‹', '›'], ""), after)
}

/// Strips each file as one package, without `--force`.
#[track_caller]
fn package(files: &[&str]) {
    let mut facts = Package::default();
    for file in files {
        facts.learn(&sides(file).0, &Names::default());
    }
    let names = Names {
        renames: vec!["renamed".to_owned()],
        package: Some(facts),
    };
    for line_end in ["\n", "\r\n"] {
        for file in files {
            let (before, after) = sides(&file.replace('\n', line_end));
            let found = find::find(&before, &names);
            assert_eq!(found.damage, None, "{before}");
            assert_eq!(
                remove(&before, &found, Staying::default()),
                after,
                "from:\n{before}"
            );
        }
    }
}

#[track_caller]
fn each(cases: &[&str]) {
    cases.iter().for_each(|case| package(&[case]));
}

#[track_caller]
fn in_body(bodies: &[&str]) {
    bodies
        .iter()
        .for_each(|body| package(&[&format!("{PRELUDE}fn f() {{\n    {body}\n}}\n")]));
}

#[track_caller]
fn nothing_found(texts: &[&str]) {
    for text in texts {
        let mut facts = Package::default();
        facts.learn(text, &Names::default());
        let found = find::find(
            text,
            &Names {
                package: Some(facts),
                ..Names::default()
            },
        );
        assert!(found.probes.is_empty(), "{:?} in:\n{text}", found.probes);
    }
}

#[test]
fn attributes_go_with_their_own_space() {
    each(&[
        "/* größe 大 */ «#[debug_probe::probe] »fn f() {}",
        "\u{feff}«#[::debug_probe::probe(skip(a), name = \"x]\")] »pub fn f(a: u8) {}",
        "\u{feff}«#[debug_probe::probe]\n»fn f() {}\n",
        "#!/usr/bin/env run \"\n«#[debug_probe::probe] »fn f() {}",
        "impl A {«#[debug_probe::probe] »fn f() {}}",
        "/// Docs.\n#[inline]\n«\t#[debug_probe::probe(\n\t\tskip_all,\n\t)]\n»\tfn f() {}\n",
        "#[inline]« #[debug_probe::probe]»\nfn f() {}\n",
        "«#[debug_probe::probe] »// why\nimpl A {}\n",
        "«# [ r#debug_probe :: probe ] »trait T {}",
        "«#[renamed::probe(crate = renamed)] »mod m {}",
    ]);
}

#[test]
fn cfg_attr_keeps_the_users_attributes() {
    each(&[
        "«#[cfg_attr(test, debug_probe::probe)]\n»fn f() {}",
        "«#[cfg_attr(a, cfg_attr(b, debug_probe::probe(skip_all),))] »fn f() {}",
        "#[cfg_attr(test, «debug_probe::probe, »inline)] fn f() {}",
        "#[cfg_attr(test, inline«, debug_probe::probe(skip(a, b))»)] fn f() {}",
        "#[cfg_attr(a, cold, cfg_attr(b, inline«, debug_probe::probe»))] fn f() {}",
        "#[cfg_attr(\n    test,\n    inline, // fast\n«    debug_probe::probe,\n»)]\nfn f() {}",
    ]);
}

#[test]
fn imports_are_followed_through_groups_and_new_names() {
    each(&[
        "«use debug_probe::probe;\n\n#[probe]\n»fn f() {}\n",
        "«use debug_probe::{prelude::*, probe};\n#[probe] »fn f() { «probe!(\"a\"); »g() }\n",
        "«use debug_probe::{prelude::probe as p, probe as traced};\n#[traced] »fn f() { «p!(\"a\"); »}\n",
        "«use p::*;\nuse dp::prelude as p;\nuse debug_probe as dp;\n»fn f() { «probe!(NAME); »}\n",
        "«use debug_probe::prelude::{self};\n»fn f() { «prelude::probe!(\"a\"); »}\n",
        "«#[macro_use]\nextern crate debug_probe;\n#[probe] »fn f() {}\n",
        "use {«debug_probe::probe, »std::fmt, std::io};\n",
        "use «{debug_probe::probe, »std::fmt«}»;\n",
        "use {\n«    debug_probe::probe,\n»    std::fmt, // for Display\n};\n",
        "use a;\n\n«/// For now.\n#[allow(unused)]\npub(crate) use debug_probe::prelude::*;\n\n»fn f() {}\n",
        "// Mine.\n«use debug_probe::prelude::*; »// also mine\n",
        "mod m {\n«    use debug_probe::prelude::*;\n\n»    mod n { use super::*; fn f() { «probe!(A); »} }\n}\n",
    ]);
}

#[test]
fn statements_go_and_expressions_become_unit() {
    in_body(&[
        "a();\n«    probe!(\n        \"multi\", // part of the probe\n        n = v.len(),\n    );\n»    b();",
        "a();\n\n«    probe!(\"x\");\n\n»    b();",
        "a();\n«    probe!(\"x\");\n»\n«    probe!(\"y\"); probe!(\"z\");\n»    b();",
        "a();« probe!(\"x\");»",
        "«probe!(\"x\"); »// the user's note",
        "/* before */ «probe!(\"x\") »/* between */« ;»",
        "a();\n«    #[cfg(test)]\n»    // why\n«    probe!(\"x\");\n»    b();",
        "#![allow(unused)]« probe!(\"x\");»",
        "if a { b() }« probe!(\"tail\")»",
        "«probe! { \"x\" } »(a, b).run();",
        "match n { 0 => ‹probe!(\"zero\")›, _ => work() }",
        "match n { 0 => { «probe!(\"zero\") »} _ => work() }",
        "v.iter().for_each(|x| ‹probe!(\"each\", x)›);",
        "let unit = ‹debug_probe::prelude::probe![\"x\"]›;",
        "return ‹::debug_probe::prelude::probe!(\"x\")›;",
        "let units = [‹probe!(\"x\")›; 3];",
        "select! { v = rx => { «probe!(\"got\", ?v); »use_it(v) } _ = stop => ‹probe!(\"stop\")›, }",
        "let quote = '\"'; «probe!(\"x\", c = ')', s = r#\"\")\"#); »let label: &'static str = \"\\\"\";",
    ]);
}

#[test]
fn a_macros_rule_still_expands_afterwards() {
    in_body(&[
        "macro_rules! m { ($e:expr) => { ‹probe!(\"m\", v = $e)› }; }",
        "macro_rules! m { ($e:expr) => {{ «probe!(\"m\", v = $e); »$e }}; }",
        "macro_rules! m { ($($e:expr),*) => { «$(probe!(\"m\", v = $e);)* »go(); }; }",
        "macro_rules! m { ($($e:expr),*) => { $( «probe!(\"m\", v = $e); »go($e); )* }; }",
    ]);
    each(&[
        "macro_rules! m { ($($e:expr),*) => { [$(debug_probe::prelude::probe!(\"m\", v = $e)),*] }; }",
    ]);
}

#[test]
fn the_helper_goes_with_its_calls_and_imports() {
    each(&[
        "fn a() {}\n\n«/// Logs.\n#[allow(dead_code)]\npub(crate) fn debug_bug(event: &str, data: Value) {\n    // inside\n}\n\n»fn b() {}\n",
        "fn a() {}\n«\n#[debug_probe::probe] pub async fn debug_bug<T: Into<u8>>(event: T) {}\n»",
        "// A note.\n«macro_rules! debug_bug { ($($t:tt)*) => {} }\npub(crate) use debug_bug;\n»fn f() { «debug_bug!(\"a\"); »}",
        "use crate::«{debug_bug, »Db«}»;\nfn f() { «debug_bug(\"a\", json!({\"n\": n})); »}",
        "«use log::debug_bug as d;\n»fn f() { «d(\"a\", 1); let _ = crate::debug_bug(\"b\", 2); debug_bug(\"c\", 3).await?; »}",
        "fn f() { match n { 0 => ‹debug_bug(\"zero\", n)›, _ => {} } }",
        "fn debug_bug(e: &str) -> bool { true }\nfn f() { if debug_bug(\"used\") { g() } }",
        "fn debug_bug(e: &str) {}\nfn f() { names.for_each(debug_bug); }",
    ]);
}

#[test]
fn a_helper_call_whose_result_is_handed_on_stays() {
    each(&[
        "fn f() -> Result<(), E> { «debug_bug(\"a\")?; »work()?; debug_bug(\"b\") }",
        "fn f() -> Result<(), E> { match n { 0 => debug_bug(\"a\"), 1 => { debug_bug(\"b\") } _ => work() } }",
        "fn f() -> Result<(), E> { if a { debug_bug(\"a\") } else if b { work() } else { debug_bug(\"b\") } }",
        "fn f() { let logged = if a { debug_bug(\"a\") } else { Ok(()) }; }",
        "fn f() -> u8 { if a { «debug_bug(\"a\") »} match n { 0 => ‹debug_bug(\"b\")›, _ => {} } 1 }",
        "fn f() -> u8 { loop { «debug_bug(\"a\") »} }",
        "fn f() -> () { «debug_bug(\"a\") »}",
        "fn f(g: fn() -> u8) { let h = || { «debug_bug(\"a\") »}; «debug_bug(\"b\") »}",
    ]);
}

#[test]
fn a_module_named_like_the_helper_stays_imported_while_it_is_used() {
    each(&[
        "use crate::debug_bug;\nfn f() { debug_bug::reset(); «debug_bug::debug_bug(\"a\"); »}",
        "«use crate::debug_bug;\n»fn f() { «debug_bug::debug_bug(\"a\"); »}",
        "mod debug_bug;\n«use debug_bug::debug_bug;\n»fn f() { debug_bug::reset(); }",
    ]);
}

#[test]
fn words_and_other_peoples_names_are_not_probes() {
    nothing_found(&[
        "// #[debug_probe::probe]\n/* /* nested */ debug_probe::prelude::probe!(\"x\"); */\n/// debug_bug(\"a\", 1)\nfn f() {}",
        "const A: &str = \"\n#[debug_probe::probe]\n\\\" debug_bug(1)\"; const B: &CStr = cr##\"\"# use debug_probe::probe;\"##;",
        "macro_rules! probe { ($e:expr) => {} }\nfn f() { probe!(\"x\"); }",
        "#[macro_use] mod m { macro_rules! probe { () => {} } }\nfn f() { probe!(\"x\"); }",
        "use usdt::probe;\n#[probe] fn f() { probe!(\"x\"); }",
        "use usdt::*;\nfn f() { probe!(\"x\"); }",
        "#[macro_use] extern crate usdt;\nfn f() { probe!(\"x\"); }",
        "fn f() { probe::probe!(a, b); other::prelude::probe!(\"x\"); probe!(provider, name); probe != 1; probe(1); }",
        "mod debug_probe;\nuse debug_probe::probe;\nfn f() { debug_probe::probe(); }",
        "use probe_rs::debug_probe::probe;\nfn f(debug_probe: u8, debug_bug: bool) { g(debug_bug); x.debug_bug(1); }",
        "#[test] fn debug_bug() {}\nimpl A { fn debug_bug(&self, n: u8) {} }\nfn g() { debug_bug(); }",
        "fn f<'a>() -> impl Sized + use<'a> { my_probe!(\"x\") }",
    ]);
}

#[test]
fn ours_and_theirs_can_share_a_file() {
    each(&[
        "macro_rules! probe { ($e:expr) => {} }\n«#[debug_probe::probe(no_import)] »fn f() { probe!(\"x\"); «debug_probe::prelude::probe!(\"y\"); »}",
        "use usdt::probe;\n«#[debug_probe::probe] »fn f() { probe!(\"x\"); }",
        "mod a { use usdt::probe; fn f() { probe!(\"x\"); } }\nmod b { «use debug_probe::prelude::*; »fn f() { «probe!(\"x\"); »} }",
        "«use debug_probe::prelude::*;\n»fn f() { macro_rules! probe { ($e:expr) => {} } probe!(\"x\"); }\nfn g() { «probe!(\"x\"); »}",
        "«use debug_probe::probe;\n»#[derive(Scan)] struct S { #[probe(skip)] a: u8 }",
    ]);
}

#[test]
fn the_rest_of_the_package_explains_a_bare_name() {
    let child = "use super::*;\nfn f() { «probe!(\"x\"); »}";
    package(&[
        "«pub use debug_probe::prelude::*;\n»use serde::*;\nmod child;",
        child,
    ]);
    package(&[
        "«pub(crate) use debug_probe::prelude::probe;\n»mod child;",
        "«use crate::probe;\n»fn f() { «probe!(A); »}",
    ]);
    package(&["fn lost_its_attribute() { «probe!(\"x\"); »}"]);
    package(&[
        "mod probe;",
        "use crate::probe;\n«#[debug_probe::probe] »fn f() { «probe!(\"x\"); »probe::run() }",
    ]);
    let theirs = "#[macro_export] macro_rules! probe { ($e:expr) => {} }";
    package(&[
        theirs,
        "fn f() { probe!(\"x\"); }",
        "use crate::probe;\nfn f() { crate::probe!(\"x\"); probe!(\"y\"); }",
    ]);
    package(&[
        "macro_rules! probe { ($e:expr) => {} }",
        "«#[debug_probe::probe] »fn f() { «probe!(\"x\"); »}",
    ]);
}

fn obstacle(arguments: &str) -> Option<Obstacle> {
    let text = format!(
        "impl A {{ fn bump(&mut self) {{ debug_probe::prelude::probe!(\"x\", {arguments}); }} }}"
    );
    find::find(&text, &Names::default()).probes[0]
        .obstacle
        .clone()
}

#[test]
fn plain_effects_are_told_from_reads() {
    for acts in [
        "v = queue.pop()",
        "v = ?self.items.pop_front()",
        "v = it.next()",
        "v = slot.take()",
        "v = N.fetch_add(1, SeqCst)",
        "v = mem::take(&mut s)",
        "v = { n += 1; n }",
        "v = { n = 2; n }",
        "v = parse(s)?",
        "v = rx.try_recv()",
        "v = f().await",
        "v = q.lock().unwrap().pop()",
        "v = self.bump()",
        "v = writeln!(out)",
        "v = map.remove::<str>(k)",
        "v = std::mem::take(slot)",
        "v = mem::replace(slot, 1)",
        "v = ?socket.read(buf)",
        "v = ?input.read_line(line)",
        "v = ?handle.join()",
        "v = ?child.wait_with_output()",
        "v = buf.get_u16_le()",
        "v = ?buf.split_to(4)",
        "v = ?db.execute(sql, [])",
        "v = ?N.compare_exchange_weak(1, 2, SeqCst, SeqCst)",
        "v = v.sort_by_key(|x| x.0)",
        "v = v.iter_mut().for_each(|x| *x = 0)",
    ] {
        assert_eq!(
            obstacle(&format!("a, {acts}, b")),
            Some(Obstacle::Effect(acts.to_owned()))
        );
    }
    for reads in [
        "?state, %addr, v = ?self.state, w = %a.b",
        "v = queue.len() >= 2 && a == b",
        "v = s.chars().next()",
        "v = v.iter().take(3).count()",
        "v = s.replace(\"a\", \"b\")",
        "v = q.clone().pop()",
        "v = ?lock.read(), w = parts.join(\",\"), x = ?fs::read_to_string(path), y = map.get_key_value(k)",
        "v = a | b, w = a || b, x = v.iter().any(|x| if let Some(y) = x { *y } else { false })",
        "v = self.next, w = self.store().len()",
        "v = { let n = 2; n }",
        "v = format!(\"{a}\", a = 1)",
        "v = \"queue.pop()\"",
    ] {
        assert_eq!(obstacle(reads), None, "{reads}");
    }
}

#[test]
fn a_probe_with_an_effect_keeps_what_it_needs_until_forced() {
    let marked = "use debug_probe::probe;\n#[probe] fn f() { «probe!(\"a\"); »probe!(\"b\", v = q.pop()); }\n«#[probe] »fn g() {}\n\
                  #[probe(fields(v = q.pop()))] fn h() {}\n";
    each(&[
        marked,
        "fn debug_bug(e: u8) {}\nfn f() { debug_bug(q.pop()); «debug_bug(1); »}",
    ]);
    assert_eq!(
        stripped(&sides(marked).0),
        "fn f() { }\nfn g() {}\nfn h() {}\n"
    );
}

#[test]
fn a_file_that_is_mid_edit_is_searched_and_never_cut() {
    for broken in [
        "fn a( {",
        "fn a() { \"open }",
        "fn a() { b\"open }",
        "fn a() { r#\"open }",
        "/* open",
        "}",
        "fn a() { x = \"a; } // \"b",
    ] {
        let text = format!(
            "{broken}\n#[debug_probe::probe] fn f() {{\n    probe!(\"x\", s = \"y\"); // probe!(\"no\")\n}}\n"
        );
        let found = find::find(&text, &Names::default());
        assert_eq!(
            found
                .probes
                .iter()
                .map(|probe| probe.line)
                .collect::<Vec<_>>(),
            [2, 3],
            "{text}"
        );
        assert_eq!(found.damage, Some(1), "{text}");
        assert_eq!(stripped(&text), text);
    }
}

#[test]
fn a_string_with_a_suffix_is_no_damage_where_rust_accepts_it() {
    each(&["compile_error!(\"set `x = \"avx512\"`\");\n«#[debug_probe::probe] »fn f() {}"]);
}

#[test]
fn a_probe_tells_its_event_and_its_log() {
    let text = "#[debug_probe::probe(name = \"a.b\", file = r\"x.jsonl\")] fn f() { probe!(file: \"y\\u{2e}jsonl\", \"c\", n); }";
    let told: Vec<_> = find::find(text, &Names::default())
        .probes
        .into_iter()
        .map(|it| it.name.zip(it.file))
        .collect();
    assert_eq!(
        told,
        [("a.b", "x.jsonl"), ("c", "y.jsonl")]
            .map(|(name, file)| Some((name.to_owned(), file.to_owned())))
    );
}
