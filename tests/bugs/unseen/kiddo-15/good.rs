use kiddo::KdTree;

// Ends the process if the test has not finished in a second.
fn watchdog() {
    std::thread::spawn(|| {
        std::thread::sleep(std::time::Duration::from_secs(1));
        eprintln!("still running after a second");
        std::process::exit(101);
    });
}

#[test]
fn good() {
    watchdog();
    let mut shops: KdTree<f64, &str, 2> = KdTree::new();
    shops.add(&[3.0, 8.0], "baker").unwrap();
    shops.add(&[3.0, 9.0], "florist").unwrap();
    assert_eq!(shops.remove(&[3.0, 9.0], &"florist").unwrap(), 1);
    assert_eq!(shops.size(), 1);
}
