extern crate regex;

// Ends the process if the test has not finished in a second.
fn watchdog() {
    std::thread::spawn(|| {
        std::thread::sleep(std::time::Duration::from_secs(1));
        eprintln!("still running after a second");
        std::process::exit(101);
    });
}

#[test]
fn bad() {
    let pattern = regex::bytes::Regex::new(r"\bcaf[0-9]").unwrap();
    watchdog();
    // The text is Latin-1.
    assert!(pattern.find(b"un caf\xE9").is_none());
}
