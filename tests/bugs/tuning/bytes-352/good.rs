use bytes::{Buf, BytesMut};

#[test]
fn good() {
    let mut line = BytesMut::with_capacity(64);
    line.extend_from_slice(b"GET /index.html");
    line.advance(0);
    let rest = line.freeze();
    assert_eq!(&rest[..], b"GET /index.html");
}
