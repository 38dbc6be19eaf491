//! Two tasks verify blocks through one client, and each must get its replies.

use race::{digest, Client};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

fn scenario() {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .build()
        .unwrap();
    runtime.block_on(async {
        let client = Client::connect();
        let tasks = [1, 2].map(|block| {
            let client = client.clone();
            tokio::spawn(async move {
                let first = client.verify(block).await;
                assert_eq!(client.verify(block).await, first);
                assert_eq!(first, Some(digest(block)));
            })
        });
        for task in tasks {
            task.await.unwrap();
        }
        assert_eq!(client.hottest(), 42);
        assert_eq!(client.frames(), 5);
    });
}

#[test]
fn every_request_is_answered() {
    let (done, finished) = mpsc::channel();
    thread::spawn(move || {
        scenario();
        done.send(()).unwrap();
    });
    finished
        .recv_timeout(Duration::from_secs(3))
        .expect("the scenario hung or panicked");
}
