extern crate regex;

#[test]
fn bad() {
    let pattern = regex::Regex::new(r"[a-z]+ing").unwrap();
    let text = "we are singing, walking and talking";
    let words: Vec<_> = pattern.find_iter(text).map(|it| it.as_str()).collect();
    assert_eq!(words, ["singing", "walking", "talking"]);
}
