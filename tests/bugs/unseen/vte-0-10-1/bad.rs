use vte::{Parser, Perform};

struct Escapes(Vec<(Vec<u8>, u8)>);

impl Perform for Escapes {
    fn esc_dispatch(&mut self, intermediates: &[u8], _: bool, byte: u8) {
        self.0.push((intermediates.to_vec(), byte));
    }
}

#[test]
fn bad() {
    let mut parser = Parser::new();
    let mut escapes = Escapes(Vec::new());
    for byte in b"\x1bP$qm\x1b(B" {
        parser.advance(&mut escapes, *byte);
    }
    assert_eq!(escapes.0, vec![(b"(".to_vec(), b'B')]);
}
