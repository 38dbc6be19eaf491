use toml_edit::Document;

#[test]
fn bad() {
    let text = "[server]\nlimits.open = 64\n\n[server.limits.burst]\nsize = 8\n";
    let doc: Document = text.parse().unwrap();
    assert_eq!(doc.to_string(), text);
}
