use bytesize::ByteSize;

#[test]
fn good() {
    assert_eq!(format!("{}", ByteSize::kib(3328)), "3.2 MiB");
}
