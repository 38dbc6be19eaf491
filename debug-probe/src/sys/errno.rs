//! The thread's last error, which the program may be about to read.

/// Puts `errno` back when dropped, or on Windows what `GetLastError` gives.
pub struct KeepErrno(i32);

impl KeepErrno {
    #[inline]
    pub fn new() -> Self {
        Self(std::io::Error::last_os_error().raw_os_error().unwrap_or(0))
    }
}

impl Drop for KeepErrno {
    #[inline]
    fn drop(&mut self) {
        set(self.0);
    }
}

#[cfg(unix)]
#[inline]
fn set(error: i32) {
    /// Each C library has its own name for the function that finds `errno`.
    macro_rules! set_through {
        ($($function:ident: $($system:literal)+;)*) => {$(
            #[cfg(any($(target_os = $system),+))]
            {
                extern "C" {
                    fn $function() -> *mut std::ffi::c_int;
                }
                // SAFETY: the C library returns the address of this thread's `errno`.
                unsafe { *$function() = error };
            }
        )*};
    }
    set_through! {
        __errno_location: "linux" "dragonfly" "fuchsia" "redox" "emscripten";
        __error: "macos" "ios" "tvos" "watchos" "freebsd";
        __errno: "android" "netbsd" "openbsd";
        ___errno: "solaris" "illumos";
        _errnop: "haiku";
    }
    let _ = error;
}

#[cfg(windows)]
#[inline]
fn set(error: i32) {
    #[link(name = "kernel32")]
    extern "system" {
        fn SetLastError(error: u32);
    }
    // SAFETY: it only stores a number for this thread.
    unsafe { SetLastError(error as u32) };
}

#[cfg(not(any(unix, windows)))]
fn set(_: i32) {}
