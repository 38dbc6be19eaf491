use diffy::merge;

#[test]
fn bad() {
    let base = "host = a\nport = 80\nuser = me\n";
    let ours = "host = a\nuser = me\n";
    let theirs = "host = a\nport = 80\ntls = on\nuser = me\n";
    let merged = merge(base, ours, theirs);
    assert!(merged.is_err(), "expected a conflict, got {:?}", merged);
}
