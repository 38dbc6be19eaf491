//! Two threads sum a part each while the caller sums a larger one, and its wait for them must end.

use awaitgroup::WaitGroup;
use futures_lite::future::block_on;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{mpsc, Arc};
use std::thread;
use std::time::Duration;

fn scenario() {
    let group = WaitGroup::new();
    let total = Arc::new(AtomicU64::new(0));
    for part in [0..1_000, 1_000..2_000] {
        let worker = group.worker();
        let total = total.clone();
        thread::spawn(move || {
            total.fetch_add(part.sum(), Ordering::SeqCst);
            worker.done();
        });
    }
    total.fetch_add((2_000..200_000).sum(), Ordering::SeqCst);
    block_on(group.wait());
    assert_eq!(total.load(Ordering::SeqCst), (0..200_000).sum());
}

#[test]
fn the_wait_ends() {
    let (done, finished) = mpsc::channel();
    thread::spawn(move || {
        scenario();
        done.send(()).unwrap();
    });
    finished
        .recv_timeout(Duration::from_secs(3))
        .expect("the scenario hung or panicked");
}
