use bytes::{Buf, BytesMut};

#[test]
fn bad() {
    let mut line = BytesMut::with_capacity(64);
    line.extend_from_slice(b"GET /index.html");
    line.advance(4);
    let rest = line.freeze();
    assert_eq!(&rest[..], b"/index.html");
}
