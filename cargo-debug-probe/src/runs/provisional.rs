//! A run that one of our commands makes on its own, and may not keep.

use anyhow::Result;

use super::recorder::Recorder;
use super::store::{Runs, StoredRun};
use crate::host::files;
use crate::host::process::Launch;

/// One that does not fit into this is repeated with fewer probes.
const LOG_BYTES: u64 = 32 << 20;

/// Its folder is deleted when it is dropped. Most such runs go again, so they take no name of the
/// form `run-7`, which would push out the oldest of the user's.
pub struct Provisional(pub StoredRun);

impl Provisional {
    pub fn record(recorder: Recorder<'_>, runs: &Runs, mut launch: Launch) -> Result<Self> {
        launch.spares_build = true;
        let name = format!("try-{:08x}", fastrand::u32(..));
        let recorder = recorder.with_log_limit(LOG_BYTES);
        let stored = recorder.record(runs.dir_for(&name)?, &name, launch, None, None)?;
        Ok(Self(stored))
    }

    /// With no name, it gets the next of the form `run-7`.
    pub fn keep(self, runs: &Runs, name: Option<&str>) -> Result<StoredRun> {
        match name {
            Some(name) => runs.adopt(self.0.clone(), name),
            None => runs.adopt_unnamed(self.0.clone()),
        }
    }
}

impl Drop for Provisional {
    fn drop(&mut self) {
        let _ = files::delete(&self.0.dir);
    }
}
