//! The macros' own code for finding decisions and locals, so that both give each the same number.

debug_probe::__private::__shared_modules!();
