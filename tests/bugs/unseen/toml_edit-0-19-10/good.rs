use toml_edit::{value, Document, Key};

#[test]
fn good() {
    let mut doc: Document = "title = 'notes'\n".parse().unwrap();
    let key: Key = Key::new("pages");
    doc.insert_formatted(&key, value(12));
    assert_eq!(doc.to_string(), "title = 'notes'\npages = 12\n");
}
