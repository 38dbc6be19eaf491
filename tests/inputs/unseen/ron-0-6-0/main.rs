fn main() {
    let path = std::env::args_os().nth(1).expect("usage: subject FILE");
    let bytes = std::fs::read(path).expect("cannot read the file");
    let Ok(text) = String::from_utf8(bytes) else {
        return;
    };
    let _ = ron::de::from_str::<ron::value::Value>(&text);
}
