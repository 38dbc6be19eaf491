use bytes::{Buf, BufMut, BytesMut};

#[test]
fn bad() {
    let mut frame = BytesMut::new();
    frame.put_int(-1200, 3);
    assert_eq!(frame.freeze().get_int(3), -1200);
}
