use vte::{Params, Parser, Perform};

// Ends the process if the test has not finished in a second.
fn watchdog() {
    std::thread::spawn(|| {
        std::thread::sleep(std::time::Duration::from_secs(1));
        eprintln!("still running after a second");
        std::process::exit(101);
    });
}

struct Counter(usize);

impl Perform for Counter {
    fn csi_dispatch(&mut self, params: &Params, _: &[u8], _: bool, _: char) {
        for group in params.iter() {
            self.0 += group.len();
        }
    }
}

#[test]
fn bad() {
    watchdog();
    let input = format!("\x1b[{}4:3m", "1;".repeat(31));
    let mut parser = Parser::new();
    let mut counter = Counter(0);
    for byte in input.bytes() {
        parser.advance(&mut counter, byte);
    }
    assert_eq!(counter.0, 32);
}
