use priority_queue::DoublePriorityQueue;

#[test]
fn good() {
    let mut bids = DoublePriorityQueue::new();
    for (name, price) in vec![
        ("ann", 10),
        ("bob", 90),
        ("cy", 80),
        ("dee", 20),
        ("eve", 30),
        ("fay", 40),
        ("gus", 50),
        ("hal", 25),
    ] {
        bids.push(name, price);
    }
    bids.change_priority("dee", 100);
    assert_eq!(bids.peek_max(), Some((&"dee", &100)));
}
