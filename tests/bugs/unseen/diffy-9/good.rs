use diffy::merge;

#[test]
fn good() {
    let base = "milk\neggs\nrice\n";
    let ours = "milk\neggs\npasta\n";
    let theirs = "milk\neggs\npasta\n";
    assert_eq!(merge(base, ours, theirs).unwrap(), ours);
}
