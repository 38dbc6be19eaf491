//! A worker renders exports while a mailer announces them and a customer downloads them.

use race::Exports;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

fn scenario() {
    let exports = &Exports::default();
    let ids =
        [("orders", 1_500), ("refunds", 400)].map(|(table, rows)| exports.request(table, rows));
    let (mail, inbox) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(|| while exports.work() {});
        scope.spawn(move || {
            for id in ids {
                mail.send(exports.announce(id)).unwrap();
            }
        });
        scope.spawn(move || {
            for link in inbox {
                let file = exports.download(&link).expect("the link is dead");
                assert!(file.starts_with("id,table\n"));
            }
        });
    });
    assert_eq!(exports.bytes_served(), exports.bytes_stored());
    assert_eq!(exports.events(), 6);
}

#[test]
fn every_link_works() {
    let (done, finished) = mpsc::channel();
    thread::spawn(move || {
        scenario();
        done.send(()).unwrap();
    });
    finished
        .recv_timeout(Duration::from_secs(3))
        .expect("the scenario hung or panicked");
}
