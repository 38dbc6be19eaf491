use bytesize::ByteSize;

#[test]
fn bad() {
    assert_eq!(format!("{:.2}", ByteSize::kib(3328)), "3.25 MiB");
}
