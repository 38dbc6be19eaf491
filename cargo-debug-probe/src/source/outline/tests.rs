//! Outlines of small files.

use super::*;

fn paths(text: &str) -> Vec<String> {
    of(text)
        .unwrap()
        .functions
        .into_iter()
        .map(|function| function.path)
        .collect()
}

#[test]
fn a_path_names_everything_around_the_function() {
    let text = "mod r#type {
                    impl<'a, T> Read for &'a mut deep::Pipe<T> { fn r#read() { fn inner() {} } }
                }
                trait Shape { fn sides(); fn twice() {} }
                impl dyn Shape {  fn of() { || { impl Local { fn new() {} } }; } }
                impl<T> Shape for [Vec<T>] { fn sides() {} }";
    let expected = [
        "type::Pipe::read",
        "type::Pipe::read::inner",
        "Shape::twice",
        "Shape::of",
        "Shape::of::Local::new",
    ];
    assert_eq!(paths(text), [&expected[..], &["[Vec]::sides"]].concat());
}

#[test]
fn a_function_starts_after_its_attributes_and_before_its_qualifiers() {
    for head in [
        "fn",
        "pub(crate) async fn",
        "unsafe extern \"C\" fn",
        "extern \"C\" fn",
        "async unsafe fn",
    ] {
        let text = format!("/// größe\n#[inline] /* 大 */ {head} f() {{ #![allow(unused)] }}");
        let function = &of(&text).unwrap().functions[0];
        assert_eq!(
            &text[function.attributes()],
            "/// größe\n#[inline] /* 大 */ "
        );
        assert_eq!((function.line, function.lines.clone()), (2, 1..=2));
    }
}

#[test]
fn test_code_is_what_only_a_test_build_has() {
    let text = "#[tokio::test] fn a() { fn b() {} } #[cfg(all(unix, test))] impl T { fn c() {} }
                #[cfg(not(test))] fn d() {} #[cfg(any(test, feature = \"x\"))] fn e() {}
                cfg_if! { if #[cfg(test)] { fn f() {} } else { fn g() {} } }";
    let tests: Vec<_> = of(text)
        .unwrap()
        .functions
        .iter()
        .map(|function| function.is_test)
        .collect();
    assert_eq!(tests, [true, true, true, false, false, true, false]);
}

#[test]
fn the_syntax_of_older_editions_is_read() {
    let bare_objects = "async fn a<F: Fn(u8)>(f: &mut FnMut(u8) -> u8, \
                        g: Box<::std::ops::Fn() + Send>) { f.await }";
    assert_eq!(paths(bare_objects), ["a"]);
    let in_2015 = "trait T { fn a(&self, u8, Map<a::B, C>) -> u8; } \
                   fn async(dyn: u8) { let try = try!(await(dyn)); }";
    assert_eq!(paths(in_2015), ["async"]);
}

#[test]
fn modules_are_looked_for_where_rustc_looks() {
    let files = |text: &str, place: &Place| -> Vec<Place> {
        of(text).unwrap().declarations[0].candidates(place)
    };
    let names = |places: &[Place]| {
        places
            .iter()
            .map(|place| place.file.clone())
            .collect::<Vec<_>>()
    };
    let children = files("mod r#type;", &Place::crate_root("src/root.rs".into()));
    assert_eq!(
        names(&children),
        ["src/type.rs", "src/type/mod.rs"].map(PathBuf::from)
    );
    for (text, expected) in [
        ("mod a;", "src/type/a.rs"),
        ("#[path = \"x/y.rs\"] mod a;", "src/x/y.rs"),
        (
            "mod inline { #[path = \"y.rs\"] mod a; }",
            "src/type/inline/y.rs",
        ),
        (
            "#[path = \"other\"] mod inline { mod a; }",
            "src/other/a.rs",
        ),
        (
            "#[cfg_attr(unix, path = \"unix.rs\")] mod a;",
            "src/unix.rs",
        ),
        ("mod inline { include!(\"part.rs\"); }", "src/part.rs"),
        ("cfg_rt! { pub mod a; }", "src/type/a.rs"),
    ] {
        assert_eq!(
            files(text, &children[0])[0].file,
            PathBuf::from(expected),
            "{text}"
        );
    }
}
