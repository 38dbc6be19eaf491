fn main() {
    let path = std::env::args_os().nth(1).expect("usage: subject FILE");
    let bytes = std::fs::read(path).expect("cannot read the file");
    let _ = simple_asn1::from_der(&bytes);
}
