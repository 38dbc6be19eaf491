//! A task follows the progress of an import, and must see it reach the end.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;
use tokio::sync::watch;

const BATCHES: u32 = 4;

fn import(batch: u32) -> usize {
    (0..3_000).map(|row| format!("{batch},{row}").len()).sum()
}

fn scenario() {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .build()
        .unwrap();
    let (report, mut progress) = watch::channel(0);
    let display = runtime.spawn(async move {
        let mut shown = Vec::new();
        while progress.changed().await.is_ok() {
            let batches = *progress.borrow();
            shown.push(format!("{}%", 100 * batches / BATCHES));
        }
        shown
    });
    for batch in 1..=BATCHES {
        assert!(import(batch) > 0);
        report.send(batch).unwrap();
    }
    drop(report);
    let shown = runtime.block_on(display).unwrap();
    assert_eq!(shown.last().unwrap(), "100%");
}

#[test]
fn the_display_reaches_the_end() {
    let (done, finished) = mpsc::channel();
    thread::spawn(move || {
        scenario();
        done.send(()).unwrap();
    });
    finished
        .recv_timeout(Duration::from_secs(3))
        .expect("the scenario hung or panicked");
}
