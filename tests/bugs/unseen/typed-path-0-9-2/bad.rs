use typed_path::Utf8TypedPathBuf;

#[test]
fn bad() {
    let mut path = Utf8TypedPathBuf::windows();
    path.push("reports");
    path.push("june.txt");
    assert_eq!(path.as_str(), r"reports\june.txt");
}
