//! A caller gives up on a ticket while it is being sent. Exactly one side must end up with it.

use futures::sync::oneshot;
use futures::Future;
use std::thread;

#[test]
fn the_ticket_has_one_owner() {
    let (sender, mut receiver) = oneshot::channel();
    let issuer = thread::spawn(move || sender.send(7).err());
    let caller = thread::spawn(move || {
        receiver.close();
        receiver.wait().ok()
    });
    let returned = issuer.join().unwrap();
    let received = caller.join().unwrap();
    assert_eq!(returned.xor(received), Some(7));
}
