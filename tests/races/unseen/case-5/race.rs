//! One member posts while another joins the room, and all messages must be delivered.

use race::Hub;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

fn scenario() {
    let hub = Hub::default();
    let ada = hub.join("general", "ada");
    let ben = hub.join("general", "ben");
    thread::scope(|scope| {
        scope.spawn(|| {
            for text in ["good morning", "the build is green", "@ben can you review?"] {
                assert!(hub.post("general", "ada", text) >= 1);
            }
        });
        scope.spawn(|| {
            let token = hub.log_in("cy", "correct horse");
            assert_eq!(hub.user_of(token).as_deref(), Some("cy"));
            let _inbox = hub.join("general", "cy");
            assert_eq!(hub.members("general").len(), 3);
            hub.leave("general", "cy");
        });
    });
    assert_eq!(ada.try_iter().count(), 0);
    assert_eq!(ben.try_iter().count(), 3);
    assert_eq!(hub.mentions_of("ben"), 1);
    assert_eq!(hub.history_len(), 3);
}

#[test]
fn every_message_is_delivered() {
    let (done, finished) = mpsc::channel();
    thread::spawn(move || {
        scenario();
        done.send(()).unwrap();
    });
    finished
        .recv_timeout(Duration::from_secs(3))
        .expect("the scenario hung or panicked");
}
