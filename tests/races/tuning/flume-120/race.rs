//! A task follows a job's progress while it awaits the result, which must arrive.

use futures_lite::future::{block_on, zip};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

fn step(number: u64) -> u64 {
    (0..20_000).map(|term| term % number).sum()
}

fn scenario() {
    let (report, progress) = flume::unbounded();
    let (finish, result) = flume::bounded(1);
    let job = thread::spawn(move || {
        let mut total = step(1);
        for number in 2..=3 {
            report.send(number).unwrap();
            total += step(number);
        }
        finish.send(total).unwrap();
        total
    });
    let follow = async {
        let mut reports = 0;
        while reports < 2 && progress.recv_async().await.is_ok() {
            reports += 1;
        }
    };
    let (received, ()) = block_on(zip(result.recv_async(), follow));
    assert_eq!(received, Ok(job.join().unwrap()));
}

#[test]
fn the_result_arrives() {
    let (done, finished) = mpsc::channel();
    thread::spawn(move || {
        scenario();
        done.send(()).unwrap();
    });
    finished
        .recv_timeout(Duration::from_secs(3))
        .expect("the scenario hung or panicked");
}
