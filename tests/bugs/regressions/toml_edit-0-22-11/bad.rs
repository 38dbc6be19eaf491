#[test]
fn bad() {
    let text = "name = 'demo'\nport =";
    let error = text.parse::<toml_edit::DocumentMut>().unwrap_err();
    let span = error.span().unwrap();
    assert!(span.end <= text.len() + 1, "{:?} in {} bytes", span, text.len());
}
