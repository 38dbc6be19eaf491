use csv::{ReaderBuilder, Trim};

#[test]
fn bad() {
    let mut reader = ReaderBuilder::new()
        .has_headers(false)
        .trim(Trim::Fields)
        .from_reader("pear , 3\nplum , 7\n".as_bytes());
    let rows: Vec<_> = reader.byte_records().map(Result::unwrap).collect();
    assert_eq!(rows[0], vec!["pear", "3"]);
    assert_eq!(rows[1], vec!["plum", "7"]);
}
