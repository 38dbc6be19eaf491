//! The cost of one record, and of building with probes. Takes `records` or `builds` to run only
//! that part.

mod builds;
mod records;

fn main() {
    let only = |part: &str| std::env::args().any(|arg| arg == part);
    if !only("builds") {
        records::measure();
    }
    if !only("records") {
        builds::measure();
    }
}
