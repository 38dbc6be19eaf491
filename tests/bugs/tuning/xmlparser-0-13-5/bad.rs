extern crate xmlparser;

use xmlparser::Tokenizer;

#[test]
fn bad() {
    let mut xml = String::from("<!DOCTYPE list [\n");
    for n in 0..50_000 {
        xml.push_str(&format!("<!ELEMENT e{} EMPTY>\n", n));
    }
    xml.push_str("]><list/>");
    let tokens: Result<Vec<_>, _> = Tokenizer::from(xml.as_str()).collect();
    assert_eq!(tokens.unwrap().len(), 4);
}
