//! Plants small faults in registry crates, and counts how often `diff` names the faulty function.
//!
//! `cargo bench -p debug-probe-tests --bench faults [-- CRATE… | tuning | speed]`. The runs are
//! recorded once, under `target/tmp/faults`; delete that folder to record them afresh. It needs the
//! `timeout` command.

mod mutate;
mod record;
mod score;
mod speed;
mod subjects;

use score::Scores;
use subjects::SUBJECTS;

fn main() {
    let words: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let asked = |word: &str| words.iter().any(|given| given == word);
    if asked("speed") {
        return speed::measure();
    }
    let all = !SUBJECTS.iter().any(|subject| asked(subject.name));
    let mut scores = Scores::default();
    for subject in SUBJECTS.iter().filter(|subject| all || asked(subject.name)) {
        let mut recording = record::recording(subject);
        if asked("tuning") {
            recording.cases.retain(|case| !case.unseen);
        }
        if !recording.cases.is_empty() {
            scores.add(subject, &recording);
        }
    }
    scores.print();
}
