use quick_xml::name::{Namespace, QName, ResolveResult};
use quick_xml::NsReader;

#[test]
fn bad() {
    let mut reader =
        NsReader::from_str("<shop xmlns='urn:shop'><ad xmlns='urn:ads'>Buy</ad><item/></shop>");
    reader.read_event().unwrap();
    reader.read_event().unwrap();
    reader.read_to_end(QName(b"ad")).unwrap();
    let (namespace, _) = reader.read_resolved_event().unwrap();
    assert_eq!(namespace, ResolveResult::Bound(Namespace(b"urn:shop")));
}
