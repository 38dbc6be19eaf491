fn main() {
    let path = std::env::args_os().nth(1).expect("usage: subject FILE");
    let bytes = std::fs::read(path).expect("cannot read the file");
    let mut decoder = snap::read::FrameDecoder::new(bytes.as_slice());
    let _ = std::io::copy(&mut decoder, &mut std::io::sink());
}
