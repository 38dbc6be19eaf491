use typed_path::Utf8TypedPathBuf;

#[test]
fn good() {
    let mut path = Utf8TypedPathBuf::unix();
    path.push("reports");
    path.push("june.txt");
    assert_eq!(path.as_str(), "reports/june.txt");
}
