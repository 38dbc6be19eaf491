//! Stands in for the spool's `platform`: loom's atomics, a folder in memory, and a clock that moves
//! only when a scenario allows it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::atomic::Ordering::{self, SeqCst};
use std::sync::Arc;
use std::time::Duration;

pub use loom::sync::atomic::AtomicBool;
pub use loom::sync::{Mutex, MutexGuard};

/// Who holds the collector's lock.
#[derive(PartialEq)]
enum Holders {
    Collector,
    Writers(usize),
}

/// The machine that a scenario runs on.
pub struct World {
    /// The size in words of each file that may yet be created, whatever size is asked for. Small
    /// segments keep a model quick, and fill up after a few records.
    pub room: RefCell<Vec<usize>>,
    /// The file system has locks.
    pub has_locks: Cell<bool>,
    lock: Mutex<Holders>,
    /// How far each sleep moves the clock. At zero, a wait that only time can end never ends, and
    /// loom fails the model.
    pub time_per_sleep: Cell<Duration>,
    pub now: Cell<Duration>,
    files: Mutex<BTreeMap<PathBuf, Mapping>>,
}

thread_local! {
    // Loom runs all threads of a model on one real thread, so they share this.
    static WORLD: RefCell<Option<Rc<World>>> = const { RefCell::new(None) };
}

impl World {
    /// Replaces the world of the last execution.
    pub fn start(room: &[usize]) -> Rc<Self> {
        let world = Rc::new(Self {
            room: RefCell::new(room.to_vec()),
            has_locks: Cell::new(true),
            lock: Mutex::new(Holders::Collector),
            time_per_sleep: Cell::default(),
            now: Cell::default(),
            files: Mutex::default(),
        });
        WORLD.with(|current| current.replace(Some(world.clone())));
        world
    }

    /// The collector ends, or is killed.
    pub fn release_lock(&self) {
        *self.lock.lock().unwrap() = Holders::Writers(0);
    }

    /// A new collector takes the lock, if it is free.
    pub fn try_lock(&self) -> bool {
        let mut holders = self.lock.lock().unwrap();
        let is_free = *holders == Holders::Writers(0);
        if is_free {
            *holders = Holders::Collector;
        }
        is_free
    }

    pub fn create_empty(&self, path: PathBuf) {
        self.files.lock().unwrap().insert(path, Mapping::zeros(0));
    }
}

pub fn world() -> Rc<World> {
    WORLD.with(|world| world.borrow().clone()).unwrap()
}

/// Loom's atomic, with `SeqCst` made to work.
///
/// Loom treats a `SeqCst` access as acquire or release, and supports `SeqCst` only on a fence. What
/// that leaves out is the order between a `SeqCst` store and a later `SeqCst` load. So a fence goes
/// between those two, and nowhere else: weakening either of them takes the fence away.
pub struct AtomicU64(loom::sync::atomic::AtomicU64);

loom::thread_local! {
    static HAS_UNFENCED_STORE: Cell<bool> = Cell::new(false);
}

fn before_load(order: Ordering) {
    if order == SeqCst && HAS_UNFENCED_STORE.with(Cell::take) {
        loom::sync::atomic::fence(SeqCst);
    }
}

fn after_store(order: Ordering) {
    if order == SeqCst {
        HAS_UNFENCED_STORE.with(|has| has.set(true));
    }
}

impl AtomicU64 {
    pub fn new(value: u64) -> Self {
        Self(loom::sync::atomic::AtomicU64::new(value))
    }

    pub fn load(&self, order: Ordering) -> u64 {
        before_load(order);
        self.0.load(order)
    }

    pub fn store(&self, value: u64, order: Ordering) {
        self.0.store(value, order);
        after_store(order);
    }

    pub fn fetch_add(&self, value: u64, order: Ordering) -> u64 {
        self.update(order, || self.0.fetch_add(value, order))
    }

    pub fn fetch_or(&self, value: u64, order: Ordering) -> u64 {
        self.update(order, || self.0.fetch_or(value, order))
    }

    pub fn compare_exchange(
        &self,
        old: u64,
        new: u64,
        success: Ordering,
        failure: Ordering,
    ) -> Result<u64, u64> {
        self.update(success, || {
            self.0.compare_exchange(old, new, success, failure)
        })
    }

    fn update<T>(&self, order: Ordering, update: impl FnOnce() -> T) -> T {
        before_load(order);
        let result = update();
        after_store(order);
        result
    }
}

#[derive(Clone)]
pub struct Mapping(Arc<[AtomicU64]>);

impl Mapping {
    pub const AVAILABLE: bool = true;

    fn zeros(words: usize) -> Self {
        Self((0..words).map(|_| AtomicU64::new(0)).collect())
    }
}

impl Deref for Mapping {
    type Target = [AtomicU64];

    fn deref(&self) -> &[AtomicU64] {
        &self.0
    }
}

pub fn create_mapped(path: &Path, _words: usize) -> io::Result<Mapping> {
    let world = world();
    if world.room.borrow().is_empty() {
        return Err(io::ErrorKind::Other.into());
    }
    let mapping = Mapping::zeros(world.room.borrow_mut().remove(0));
    world
        .files
        .lock()
        .unwrap()
        .insert(path.into(), mapping.clone());
    Ok(mapping)
}

pub fn open_mapped(path: &Path) -> Option<Mapping> {
    world().files.lock().unwrap().get(path).cloned()
}

pub fn exists(path: &Path) -> bool {
    open_mapped(path).is_some()
}

pub fn file_names(_dir: &Path) -> Vec<String> {
    let name = |path: &PathBuf| path.file_name().unwrap().to_str().unwrap().to_owned();
    world().files.lock().unwrap().keys().map(name).collect()
}

pub fn remove_file(path: &Path) -> io::Result<()> {
    let removed = world().files.lock().unwrap().remove(path);
    removed.map(drop).ok_or(io::ErrorKind::NotFound.into())
}

pub struct SharedLock;

impl Drop for SharedLock {
    fn drop(&mut self) {
        if let Holders::Writers(count) = &mut *world().lock.lock().unwrap() {
            *count -= 1;
        }
    }
}

pub fn lock_shared(_path: &Path) -> io::Result<Option<SharedLock>> {
    let world = world();
    if !world.has_locks.get() {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let mut holders = world.lock.lock().unwrap();
    let Holders::Writers(count) = &mut *holders else {
        return Ok(None);
    };
    *count += 1;
    Ok(Some(SharedLock))
}

pub struct Instant(Duration);

impl Instant {
    pub fn now() -> Self {
        Self(world().now.get())
    }

    pub fn elapsed(&self) -> Duration {
        world().now.get() - self.0
    }
}

pub fn sleep(_: Duration) {
    let world = world();
    world.now.set(world.now.get() + world.time_per_sleep.get());
    loom::thread::yield_now();
}

pub fn wait_a_moment(_tries: &mut u32) {
    loom::thread::yield_now();
}
