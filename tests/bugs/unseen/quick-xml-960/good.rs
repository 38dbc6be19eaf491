use quick_xml::Reader;
use std::io::BufReader;

#[test]
fn good() {
    let xml = "<!DOCTYPE memo [<!ELEMENT memo (sender, subject, body)>]><memo/>";
    let mut reader = Reader::from_reader(BufReader::with_capacity(32, xml.as_bytes()));
    let mut buf = Vec::new();
    assert!(reader.read_event_into(&mut buf).is_ok());
}
