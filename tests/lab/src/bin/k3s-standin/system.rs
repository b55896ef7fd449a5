//! The journal, systemd, files and child processes.

use std::fmt::Display;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixDatagram;
use std::path::Path;
use std::process::{self, Command};
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

pub const PROGRAMS: &str = "/opt/lab/bin";

/// Writes a line as logrus does.
pub fn log(level: &str, message: impl Display) {
    eprintln!(
        "time={:?} level={level} msg={:?}",
        now(),
        message.to_string()
    );
}

pub fn now() -> String {
    let now = OffsetDateTime::now_utc().truncate_to_second();
    now.format(&Rfc3339).expect("a four-digit year")
}

pub fn notify_ready() -> Result<()> {
    if let Some(socket) = std::env::var_os("NOTIFY_SOCKET") {
        UnixDatagram::unbound()?.send_to(b"READY=1", socket)?;
    }
    Ok(())
}

pub fn random_hex(bytes: usize) -> String {
    let mut buffer = vec![0; bytes];
    getrandom::fill(&mut buffer).expect("randomness");
    hex::encode(buffer)
}

pub fn read(path: &str) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("open {path}"))
}

/// A scenario holds a step by making this file on every node, and lets it go by removing it.
pub fn held(step: &str) -> bool {
    exists(&format!("/etc/lab/hold/{step}"))
}

pub fn exists(path: &str) -> bool {
    Path::new(path).exists()
}

/// Writes a private file, whole or not at all: scenarios cut the power.
pub fn write(path: &str, text: &str) -> Result<()> {
    fs::create_dir_all(Path::new(path).parent().context("a folder")?)?;
    let partial = format!("{path}.partial");
    let mut file = OpenOptions::new()
        .write(true)
        .create(true)
        .truncate(true)
        .mode(0o600)
        .open(&partial)?;
    file.write_all(text.as_bytes())?;
    file.sync_all()?;
    Ok(fs::rename(partial, path)?)
}

/// The text of a file, which is made first if it is missing.
pub fn read_or_make(path: &str, make: impl FnOnce() -> String) -> Result<String> {
    if !exists(path) {
        write(path, &make())?;
    }
    read(path)
}

/// Tries until it works, saying what is wrong as k3s does while it waits.
pub fn retry<T>(level: &str, what: &str, mut attempt: impl FnMut() -> Result<T>) -> T {
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(error) => log(level, format!("{what}: {error:#}")),
        }
        sleep(Duration::from_secs(2));
    }
}

pub fn program(name: &str) -> String {
    format!("{PROGRAMS}/{name}")
}

/// What a command prints. It has to succeed.
pub fn run(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}

/// Ends the whole program, from any thread.
pub fn exit_on_error(result: Result<()>) {
    if let Err(error) = result {
        log("fatal", format!("{error:#}"));
        process::exit(1);
    }
}
