//! Whether this copy of the runtime is in a shared library. The program that loads one may have a
//! copy of its own.

use super::Slot;

/// The library's name, without its extension.
pub fn library() -> Option<&'static str> {
    static NAME: Slot<Option<String>> = Slot::new();
    NAME.get().unwrap_or_else(|| NAME.fill(name())).as_deref()
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn name() -> Option<String> {
    use std::ffi::{c_void, CStr};

    use super::c;

    const EXTENSIONS: [&str; 4] = ["so", "dylib", "node", "bundle"];
    let mut info = c::DlInfo {
        file: std::ptr::null(),
        rest: [std::ptr::null(); 3],
    };
    // SAFETY: `DlInfo` has the layout of `Dl_info`, and the address is only looked up.
    if unsafe { c::dladdr(name as *const c_void, &mut info) } == 0 || info.file.is_null() {
        return None;
    }
    // SAFETY: the name is a C string, which lives as long as this code is loaded.
    let path = unsafe { CStr::from_ptr(info.file) }.to_string_lossy();
    let mut parts = path.rsplit('/').next()?.split('.');
    let stem = parts.next()?;
    parts
        .any(|part| EXTENSIONS.contains(&part))
        .then(|| stem.to_owned())
}

#[cfg(windows)]
fn name() -> Option<String> {
    use std::ffi::c_void;

    #[link(name = "kernel32")]
    extern "system" {
        fn GetModuleHandleExW(flags: u32, name: *const c_void, module: *mut usize) -> i32;
    }
    const UNCHANGED_REFCOUNT: u32 = 2;
    const FROM_ADDRESS: u32 = 4;
    let module = |flags, name| {
        let mut module = 0;
        // SAFETY: `name` is null for the program, or with that flag an address to look up.
        unsafe { GetModuleHandleExW(flags | UNCHANGED_REFCOUNT, name, &mut module) };
        module
    };
    let is_library = module(FROM_ADDRESS, name as *const c_void) != module(0, std::ptr::null());
    is_library.then(|| "library".to_owned())
}

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
fn name() -> Option<String> {
    None
}
