use toml_edit::{value, Document, Key};

#[test]
fn bad() {
    let mut doc: Document = "title = 'notes'\n".parse().unwrap();
    let key: Key = "'page count'".parse().unwrap();
    doc.insert_formatted(&key, value(12));
    assert_eq!(doc.to_string(), "title = 'notes'\n'page count' = 12\n");
}
