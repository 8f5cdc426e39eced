//! Progress reporting and cancellation of long calls.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::{Error, Result};

/// A progress counter and a cancellation flag, shared between a long call and its caller.
#[derive(Debug, Default)]
pub struct ProgressHandle {
    completed_count: AtomicU64,
    is_cancelled: AtomicBool,
}

impl ProgressHandle {
    /// Adds `amount` units of completed work.
    pub fn add_progress(&self, amount: u64) {
        self.completed_count.fetch_add(amount, Relaxed);
    }

    /// Returns the units of work completed so far.
    pub fn get_completed(&self) -> u64 {
        self.completed_count.load(Relaxed)
    }

    /// Requests cancellation of the call.
    pub fn request_cancellation(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    /// Fails if cancellation was requested. Long loops call this several times per second.
    pub fn check_cancellation(&self) -> Result<()> {
        if self.is_cancelled.load(Relaxed) {
            return Err(Error::Interrupted);
        }
        Ok(())
    }
}
