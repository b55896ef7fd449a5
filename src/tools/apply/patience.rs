//! Waiting for the cluster, and saying for what.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::client::Rejection;

const PAUSE: Duration = Duration::from_secs(2);

/// While there is one, a first signal only ends the wait, so that nothing is left half done.
pub struct Patience {
    deadline: Instant,
    is_interrupted: Arc<AtomicBool>,
}

impl Patience {
    pub fn new(timeout: Duration) -> Result<Self> {
        let is_interrupted = Arc::<AtomicBool>::default();
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register_conditional_default(signal, is_interrupted.clone())?;
            signal_hook::flag::register(signal, is_interrupted.clone())?;
        }
        Ok(Self {
            deadline: Instant::now() + timeout,
            is_interrupted,
        })
    }

    pub fn go_on(&self) -> Result<()> {
        ensure!(!self.is_interrupted.load(SeqCst), "interrupted");
        Ok(())
    }

    /// Repeats `attempt`, whose error says what it waits for.
    pub fn until(&self, mut attempt: impl FnMut() -> Result<()>) -> Result<()> {
        let mut said = String::new();
        loop {
            self.go_on()?;
            let error = match attempt() {
                Err(error) if !error.is::<Rejection>() => error,
                result => return result,
            };
            self.go_on()?;
            if Instant::now() >= self.deadline {
                return Err(error.context("the time is up"));
            }
            let news = format!("{error:#}");
            if news != said {
                say_line!("waiting: {news}");
                said = news;
            }
            thread::sleep(PAUSE);
        }
    }
}

/// For what must be done even after a signal or the timeout.
pub fn insist(mut attempt: impl FnMut() -> Result<()>) -> Result<()> {
    for _ in 0..15 {
        match attempt() {
            Err(error) if !error.is::<Rejection>() => thread::sleep(PAUSE),
            result => return result,
        }
    }
    attempt()
}
