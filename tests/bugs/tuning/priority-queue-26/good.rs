use priority_queue::PriorityQueue;

#[test]
fn good() {
    let mut jobs = PriorityQueue::new();
    jobs.push("build", 40);
    jobs.push("test", 30);
    jobs.push("lint", 20);
    jobs.push("deploy", 10);
    for (name, priority) in jobs.iter_mut() {
        if *name == "lint" {
            *priority = 99;
        }
    }
    assert_eq!(jobs.pop(), Some(("lint", 99)));
}
