fn main() {
    let path = std::env::args_os().nth(1).expect("usage: subject FILE");
    let bytes = std::fs::read(path).expect("cannot read the file");
    let mut reader = quick_xml::Reader::from_reader(bytes.as_slice());
    let mut buffer = Vec::new();
    while !matches!(
        reader.read_event_into(&mut buffer),
        Ok(quick_xml::events::Event::Eof) | Err(_)
    ) {
        buffer.clear();
    }
}
