//! The cost of one record, and of building with probes. Takes `records` or `builds` to run only
//! that part.

mod builds;
mod records;

fn main() {
    let skips = |other: &str| std::env::args().any(|arg| arg == other);
    if !skips("builds") {
        records::measure();
    }
    if !skips("records") {
        builds::measure();
    }
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
