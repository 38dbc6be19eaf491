//! What the threads of a process share: who it is, its spool and its appender. The child of a fork
//! starts afresh.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::clock;
use crate::json::quoted;
use crate::log::append::Appender;
use crate::log::file::is_in_force;
use crate::log::Origin;
use crate::packed::line::Line;
use crate::settings::Settings;
use crate::spool::layout::PIDS;
use crate::spool::segments::Spool;
use crate::spool::writer;
use crate::sys::{self, Slot};

/// Linux gives out lower pids only as it boots, and in a new namespace such as a container's.
const LOWEST_ORDINARY_PID: u32 = 300;

static CURRENT: Slot<Process> = Slot::new();
static STARTING: AtomicBool = AtomicBool::new(false);

pub struct Process {
    pub settings: &'static Settings,
    pub origin: Origin,
    pub spool: Option<Spool>,
    pub appender: Appender,
    is_test: bool,
}

impl Process {
    #[inline]
    pub fn current() -> &'static Self {
        CURRENT.get().unwrap_or_else(Self::start_or_wait)
    }

    /// False in a forked child, for the state that it inherited.
    pub fn is_current(&self) -> bool {
        CURRENT
            .get()
            .is_some_and(|current| std::ptr::eq(current, self))
    }

    /// The test that this thread runs, or an empty name. The test harness names each thread after
    /// its test.
    pub fn test_of_this_thread(&self) -> String {
        // A library has a `std` of its own, which does not know the program's threads.
        if !self.is_test || sys::library().is_some() {
            return String::new();
        }
        // `thread::current` panics at the very end of a thread's life.
        let thread = std::panic::catch_unwind(std::thread::current).ok();
        let is_path = |name: &&str| {
            name.chars()
                .all(|char| char.is_alphanumeric() || "_:#".contains(char))
        };
        thread
            .as_ref()
            .and_then(|thread| thread.name())
            .filter(is_path)
            .filter(|&name| name != "main")
            .unwrap_or("")
            .into()
    }

    #[cold]
    fn start_or_wait() -> &'static Self {
        static WATCHING_FORKS: AtomicBool = AtomicBool::new(false);
        if !WATCHING_FORKS.swap(true, Ordering::Relaxed) {
            sys::after_fork(forget_parent);
        }
        if !STARTING.swap(true, Ordering::Relaxed) {
            return CURRENT.fill(Self::start());
        }
        let mut tries = 0;
        loop {
            match CURRENT.get() {
                Some(process) => return process,
                None => sys::wait_a_moment(&mut tries),
            }
        }
    }

    fn start() -> Self {
        let settings = Settings::get();
        let exe = std::env::current_exe().unwrap_or_default();
        let is_test = is_test_binary(&exe);
        let pid = std::process::id();
        let started = clock::steady();
        let is_permitted = settings.permit.as_deref().map_or(true, is_in_force);
        let spool_dir = settings.spool.as_deref().filter(|_| is_permitted);
        let instance = if may_share(pid, spool_dir) {
            1 + (started % clock::SECOND) as u32
        } else {
            0
        };
        let data = describe(settings, &exe, is_test);
        let origin = Origin {
            pid,
            instance,
            started,
            record: Line::process(started, pid, instance, &data),
        };
        let spool = spool_dir.and_then(|dir| writer::join(dir, &origin, settings.log_limit));
        Self {
            settings,
            origin,
            spool,
            appender: Appender::new(settings),
            is_test,
        }
    }
}

/// Whether another writer of the log may have this pid: the program that has loaded this library,
/// or a process in another container.
fn may_share(pid: u32, spool: Option<&Path>) -> bool {
    let is_taken = |spool: &Path| {
        let pids = spool.join(PIDS);
        let _ = std::fs::create_dir(&pids);
        let mut options = std::fs::File::options();
        let claim = options
            .write(true)
            .create_new(true)
            .open(pids.join(pid.to_string()));
        matches!(claim, Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists)
    };
    sys::library().is_some()
        || (cfg!(target_os = "linux") && pid < LOWEST_ORDINARY_PID)
        || spool.is_some_and(is_taken)
}

/// Runs in the child of a fork. The locks in the parent's state may be held by threads that the
/// child does not have.
extern "C" fn forget_parent() {
    CURRENT.clear();
    STARTING.store(false, Ordering::Relaxed);
}

/// Cargo runs a test under a name that ends in its hash, and rustdoc under one fixed name.
fn is_test_binary(exe: &Path) -> bool {
    let name = exe.file_stem().unwrap_or_default().to_string_lossy();
    let hash = name.rsplit_once('-').map_or("", |(_, hash)| hash);
    name == "rust_out" || (hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// The `data` of the `process` record.
fn describe(settings: &Settings, exe: &Path, is_test: bool) -> String {
    let path = |path: &Path| quoted(&path.to_string_lossy());
    let name = exe.file_stem().unwrap_or_default().to_string_lossy();
    let name = name
        .rsplit_once('-')
        .filter(|_| is_test)
        .map_or(&*name, |(name, _hash)| name);
    let role = quoted(settings.role.as_deref().or(sys::library()).unwrap_or(name));
    let args: Vec<_> = std::env::args_os()
        .skip(1)
        .map(|arg| arg.to_string_lossy().into_owned())
        .collect();
    let args: Vec<_> = settings
        .redactor
        .command_line(&args)
        .iter()
        .map(|arg| quoted(arg))
        .collect();
    let cwd = path(&settings.working_dir);
    let exe = path(exe);
    let args = args.join(",");
    let mut data = format!(r#"{{"cwd":{cwd},"exe":{exe},"role":{role},"args":[{args}]"#);
    #[cfg(unix)]
    data.push_str(&format!(
        r#","ppid":{}"#,
        std::os::unix::process::parent_id()
    ));
    if let Some(run) = &settings.run {
        data.push_str(&format!(r#","run":{}"#, quoted(run)));
    }
    if is_test {
        data.push_str(r#","test":true"#);
    }
    data + "}"
}
