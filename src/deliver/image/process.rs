//! Child processes that end with cozybake, and signals that let it clean up first.

use std::io::{Read, Seek};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

static IS_INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on a signal becomes an error at the next wait, so that gigabytes of scratch files are
/// removed.
pub fn catch_interrupts() -> Result<()> {
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, IS_INTERRUPTED.clone())?;
    }
    Ok(())
}

pub fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(Ordering::Relaxed)
}

pub fn stop_if_interrupted() -> Result<()> {
    ensure!(!is_interrupted(), "interrupted");
    Ok(())
}

/// Killed when it is dropped.
pub struct Process {
    pub child: Child,
    name: String,
    stderr: fs::File,
}

impl Process {
    pub fn start(command: &mut Command) -> Result<Self> {
        let (name, stderr) = (
            command.get_program().display().to_string(),
            tempfile::tempfile()?,
        );
        let child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(stderr.try_clone()?)
            .spawn();
        Ok(Self {
            child: child.with_context(|| format!("starting {name}"))?,
            name,
            stderr,
        })
    }

    /// After a short wait. If it has failed, the error is what it said.
    pub fn has_ended(&mut self) -> Result<bool> {
        thread::sleep(Duration::from_millis(100));
        stop_if_interrupted()?;
        let Some(status) = self.child.try_wait()? else {
            return Ok(false);
        };
        let mut said = Vec::new();
        self.stderr
            .rewind()
            .and_then(|()| self.stderr.read_to_end(&mut said))?;
        ensure!(
            status.success(),
            "{} failed ({status}): {}",
            self.name,
            String::from_utf8_lossy(&said).trim()
        );
        Ok(true)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// What a command prints, which must fit in a pipe.
pub(super) fn run(command: &mut Command) -> Result<Vec<u8>> {
    let (mut process, mut stdout) = (Process::start(command)?, Vec::new());
    while !process.has_ended()? {}
    process
        .child
        .stdout
        .take()
        .expect("it is piped")
        .read_to_end(&mut stdout)?;
    Ok(stdout)
}
