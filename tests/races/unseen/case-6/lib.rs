//! An export service: workers render files, and customers get a signed link to each.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, RwLock};

struct Job {
    id: u32,
    table: String,
    rows: u32,
}

pub struct Link {
    path: String,
    signature: u64,
}

fn render(job: &Job) -> String {
    let mut file = String::from("id,table\n");
    for row in 0..job.rows {
        file += &format!("{row},{}\n", job.table);
    }
    file
}

fn path_of(id: u32) -> String {
    format!("exports/{id}.csv")
}

fn sign(path: &str) -> u64 {
    path.bytes()
        .cycle()
        .take(10_000)
        .fold(7, |hash: u64, byte| hash.rotate_left(7) ^ u64::from(byte))
}

#[derive(Default)]
pub struct Exports {
    queue: Mutex<VecDeque<Job>>,
    ready: Mutex<HashSet<u32>>,
    progress: Condvar,
    files: RwLock<HashMap<String, String>>,
    events: Mutex<Vec<String>>,
    last_id: AtomicU32,
    served: AtomicUsize,
}

impl Exports {
    pub fn request(&self, table: &str, rows: u32) -> u32 {
        let id = self.last_id.fetch_add(1, Ordering::SeqCst);
        let table = table.to_owned();
        self.record(format!("export {id} of {table} requested"));
        self.queue
            .lock()
            .unwrap()
            .push_back(Job { id, table, rows });
        id
    }

    /// Renders the next export. Returns false if there is none.
    pub fn work(&self) -> bool {
        let Some(job) = self.next_job() else {
            return false;
        };
        let file = render(&job);
        self.finish(job.id, file);
        true
    }

    /// Waits for an export, and returns the link to mail.
    pub fn announce(&self, id: u32) -> Link {
        self.wait_until_ready(id);
        let path = path_of(id);
        let signature = sign(&path);
        self.record(format!("export {id} announced"));
        Link { path, signature }
    }

    pub fn download(&self, link: &Link) -> Option<String> {
        if sign(&link.path) != link.signature {
            return None;
        }
        let file = self.files.read().unwrap().get(&link.path)?.clone();
        self.served.fetch_add(file.len(), Ordering::SeqCst);
        Some(file)
    }

    pub fn bytes_served(&self) -> usize {
        self.served.load(Ordering::SeqCst)
    }

    pub fn bytes_stored(&self) -> usize {
        self.files.read().unwrap().values().map(String::len).sum()
    }

    pub fn events(&self) -> usize {
        self.events.lock().unwrap().len()
    }

    fn next_job(&self) -> Option<Job> {
        self.queue.lock().unwrap().pop_front()
    }

    fn finish(&self, id: u32, file: String) {
        self.record(format!("export {id} has {} bytes", file.len()));
        self.mark_ready(id);
        self.store(path_of(id), file);
    }

    fn store(&self, path: String, file: String) {
        self.files.write().unwrap().insert(path, file);
    }

    fn mark_ready(&self, id: u32) {
        self.ready.lock().unwrap().insert(id);
        self.progress.notify_all();
    }

    fn wait_until_ready(&self, id: u32) {
        let mut ready = self.ready.lock().unwrap();
        while !ready.contains(&id) {
            ready = self.progress.wait(ready).unwrap();
        }
    }

    fn record(&self, event: String) {
        self.events.lock().unwrap().push(event);
    }
}
