//! An async client that matches the replies of a device, which runs on a thread, to its requests.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use tokio::sync::{mpsc, oneshot};

struct Request {
    id: u32,
    block: u32,
}

enum Frame {
    Reply { id: u32, digest: u32 },
    Temperature(u32),
}

pub fn digest(block: u32) -> u32 {
    (0..20_000).fold(block, |sum, byte| sum.rotate_left(5) ^ byte)
}

fn serve(mut requests: mpsc::Receiver<Request>, frames: mpsc::UnboundedSender<Frame>) {
    let self_test = (0..10).map(digest).fold(0, u32::wrapping_add);
    let _ = frames.send(Frame::Temperature(self_test % 30));
    while let Some(Request { id, block }) = requests.blocking_recv() {
        let digest = digest(block);
        let _ = frames.send(Frame::Temperature(40 + block));
        let _ = frames.send(Frame::Reply { id, digest });
    }
}

#[derive(Default)]
struct Inbox {
    pending: Mutex<HashMap<u32, oneshot::Sender<u32>>>,
    hottest: AtomicU32,
    frames: AtomicUsize,
}

impl Inbox {
    async fn listen(&self, mut frames: mpsc::UnboundedReceiver<Frame>) {
        while let Some(frame) = frames.recv().await {
            self.frames.fetch_add(1, Ordering::SeqCst);
            match frame {
                Frame::Reply { id, digest } => self.deliver(id, digest),
                Frame::Temperature(degrees) => self.record(degrees),
            }
        }
    }

    fn deliver(&self, id: u32, digest: u32) {
        let waiter = self.pending.lock().unwrap().remove(&id);
        if let Some(waiter) = waiter {
            let _ = waiter.send(digest);
        }
    }

    fn record(&self, degrees: u32) {
        self.hottest.fetch_max(degrees, Ordering::SeqCst);
    }
}

pub struct Client {
    requests: mpsc::Sender<Request>,
    inbox: Arc<Inbox>,
    known: tokio::sync::RwLock<HashMap<u32, u32>>,
    last_id: AtomicU32,
}

impl Client {
    pub fn connect() -> Arc<Self> {
        let (requests, incoming) = mpsc::channel(8);
        let (outgoing, frames) = mpsc::unbounded_channel();
        thread::spawn(move || serve(incoming, outgoing));
        let inbox = Arc::new(Inbox::default());
        let listener = inbox.clone();
        tokio::spawn(async move { listener.listen(frames).await });
        Arc::new(Client {
            requests,
            inbox,
            known: Default::default(),
            last_id: AtomicU32::new(0),
        })
    }

    pub async fn verify(&self, block: u32) -> Option<u32> {
        if let Some(digest) = self.recall(block).await {
            return Some(digest);
        }
        let digest = self.call(block).await?;
        self.remember(block, digest).await;
        Some(digest)
    }

    pub fn hottest(&self) -> u32 {
        self.inbox.hottest.load(Ordering::SeqCst)
    }

    pub fn frames(&self) -> usize {
        self.inbox.frames.load(Ordering::SeqCst)
    }

    async fn call(&self, block: u32) -> Option<u32> {
        let id = self.last_id.fetch_add(1, Ordering::SeqCst);
        let (waiter, reply) = oneshot::channel();
        self.requests.send(Request { id, block }).await.ok()?;
        self.inbox.pending.lock().unwrap().insert(id, waiter);
        reply.await.ok()
    }

    async fn recall(&self, block: u32) -> Option<u32> {
        self.known.read().await.get(&block).copied()
    }

    async fn remember(&self, block: u32, digest: u32) {
        self.known.write().await.insert(block, digest);
    }
}
