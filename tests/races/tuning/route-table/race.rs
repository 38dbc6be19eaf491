//! Every configuration has a catch-all route, so a request finds a port during any reload.

use race::Proxy;
use std::thread;

#[test]
fn every_request_finds_a_route() {
    let proxy = Proxy::default();
    proxy.reload("/=8000 /api=8001");
    thread::scope(|scope| {
        for paths in [["/api/items", "/", "/about"], ["/img/a", "/api", "/img/b"]] {
            let proxy = &proxy;
            scope.spawn(move || {
                for path in paths {
                    assert!(proxy.forward(path).is_some(), "no route for {path}");
                }
            });
        }
        scope.spawn(|| {
            for port in 8002..8006 {
                proxy.reload(&format!("/=8000 /api=8001 /img={port}"));
            }
        });
    });
    assert_eq!(proxy.forwarded(), 6);
    assert_eq!(proxy.reloads(), 5);
}
