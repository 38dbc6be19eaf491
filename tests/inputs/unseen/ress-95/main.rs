fn main() {
    let path = std::env::args_os().nth(1).expect("usage: subject FILE");
    let bytes = std::fs::read(path).expect("cannot read the file");
    let Ok(text) = String::from_utf8(bytes) else {
        return;
    };
    for item in ress::Scanner::new(&text) {
        if item.is_err() {
            return;
        }
    }
}
