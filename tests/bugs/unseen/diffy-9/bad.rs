use diffy::merge;

#[test]
fn bad() {
    let base = "milk\neggs\nrice\n";
    let ours = "tea\njam\nmilk\neggs\npasta\n";
    let theirs = "milk\neggs\npasta\n";
    assert_eq!(merge(base, ours, theirs).unwrap(), ours);
}
