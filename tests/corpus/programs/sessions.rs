//! A store of sessions that three threads share. Clocks, a port, a pointer, a pid, hash order and
//! the order of the threads differ from run to run.

use std::collections::HashMap;
use std::net::{SocketAddr, TcpListener};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

const USERS: [&str; 3] = ["ada", "bob", "cy"];
const QUOTA: u32 = 10;

#[derive(Debug)]
struct Server {
    address: SocketAddr,
    buffer: *const u8,
    pid: u32,
    started: SystemTime,
}

fn start() -> Server {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    Server {
        address: listener.local_addr().unwrap(),
        buffer: vec![0; 64].leak().as_ptr(),
        pid: std::process::id(),
        started: SystemTime::now(),
    }
}

#[derive(Debug)]
struct Session {
    spent: u32,
    expires: Instant,
}

#[derive(Debug, Default)]
struct Store {
    sessions: HashMap<&'static str, Session>,
    refusals: u32,
}

impl Store {
    fn open(&mut self, user: &'static str) {
        let expires = Instant::now() + Duration::from_secs(600);
        self.sessions.insert(user, Session { spent: 0, expires });
    }

    fn charge(&mut self, user: &str, cost: u32) -> bool {
        let Some(session) = self.sessions.get_mut(user) else {
            return false;
        };
        if session.spent + cost > QUOTA {
            self.refusals += 1;
            return false;
        }
        session.spent += cost;
        true
    }

    fn sweep(&mut self) {
        let now = Instant::now();
        self.sessions.retain(|_, session| session.expires > now);
    }

    fn close(&mut self, user: &str) -> Option<u32> {
        let session = self.sessions.remove(user)?;
        Some(session.spent)
    }
}

fn cost(request: &str) -> u32 {
    match request {
        "read" => 2,
        "write" => 4,
        _ => 1,
    }
}

fn serve(store: &Mutex<Store>, user: &'static str) -> usize {
    store.lock().unwrap().open(user);
    let mut served = 0;
    for request in ["read", "write", "write", "ping"] {
        thread::sleep(Duration::from_millis(1));
        let cost = cost(request);
        if store.lock().unwrap().charge(user, cost) {
            served += 1;
        }
    }
    served
}

fn main() {
    let _server = start();
    let store = &Mutex::new(Store::default());
    let served = thread::scope(|scope| {
        let clients = USERS.map(|user| scope.spawn(move || serve(store, user)));
        clients.map(|client| client.join().unwrap())
    });
    let mut store = store.lock().unwrap();
    store.sweep();
    let bills = USERS.map(|user| store.close(user));
    assert_eq!(served, [3; 3]);
    assert_eq!(bills, [Some(QUOTA); 3]);
    assert_eq!(store.refusals, 3);
}
