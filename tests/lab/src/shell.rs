//! Running commands and waiting for conditions. Failures panic, since every caller is a test.

use std::fmt;
use std::io::Write;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

/// How long anything may take. It only ends scenarios that hang, so it allows for a busy machine.
/// `LAB_PATIENCE`, in seconds, shortens it while a scenario is being written.
pub fn patience() -> Duration {
    let seconds = std::env::var("LAB_PATIENCE")
        .map_or(600, |text| text.parse().expect("LAB_PATIENCE is a number"));
    Duration::from_secs(seconds)
}

/// Polls until `probe` gives a value. Its last error explains a timeout.
#[track_caller]
pub fn wait_for<T>(what: &str, probe: impl FnMut() -> Result<T, String>) -> T {
    wait_within(patience(), what, probe)
}

#[track_caller]
pub(crate) fn wait_within<T>(
    limit: Duration,
    what: &str,
    mut probe: impl FnMut() -> Result<T, String>,
) -> T {
    let start = Instant::now();
    loop {
        let asked = Instant::now();
        match probe() {
            Ok(value) => return value,
            Err(last) => assert!(
                start.elapsed() < limit,
                "gave up waiting for {what}: {last}"
            ),
        }
        // A costly probe rests for longer, or it would starve the guest that it watches.
        let rest = (start.elapsed() / 10).clamp(Duration::from_millis(100), Duration::from_secs(2));
        thread::sleep(rest.max(asked.elapsed() * 3).min(Duration::from_secs(15)));
    }
}

/// The answer of a probe that waits for a condition.
pub fn require(condition: bool, otherwise: impl Into<String>) -> Result<(), String> {
    if condition {
        Ok(())
    } else {
        Err(otherwise.into())
    }
}

/// A finished command.
#[derive(Debug)]
pub struct Ran {
    pub command: String,
    /// -1 if it was killed, or the guest could not be reached.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn ok(&self) -> bool {
        self.code == 0
    }

    /// Standard output without its last line break, or the whole story of the failure.
    pub fn result(self) -> Result<String, String> {
        if self.ok() {
            Ok(self.stdout.trim_end_matches('\n').into())
        } else {
            Err(self.to_string())
        }
    }

    #[track_caller]
    pub fn success(self) -> String {
        assert!(self.ok(), "{self}");
        self.result().unwrap()
    }

    pub(crate) fn unreachable(command: &str, why: impl fmt::Display) -> Self {
        Self {
            command: command.into(),
            code: -1,
            stdout: String::new(),
            stderr: why.to_string(),
        }
    }
}

impl fmt::Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "`{}` exited with {}\n{}{}",
            self.command, self.code, self.stdout, self.stderr
        )
    }
}

pub trait Run {
    /// Runs the command to its end with `input` on standard input.
    fn feed(&mut self, input: &[u8]) -> Ran;

    fn try_run(&mut self) -> Ran {
        self.feed(&[])
    }

    #[track_caller]
    fn run(&mut self) -> String {
        self.try_run().success()
    }
}

impl Run for Command {
    fn feed(&mut self, input: &[u8]) -> Ran {
        let words = [self.get_program()].into_iter().chain(self.get_args());
        let command = words
            .map(|word| word.to_string_lossy())
            .collect::<Vec<_>>()
            .join(" ");
        let child = self
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let mut child = child
            .unwrap_or_else(|error| panic!("starting `{command}` (use tests/lab/run): {error}"));
        let mut stdin = child.stdin.take().unwrap();
        let output = thread::scope(|scope| {
            // A command may exit without reading its input.
            scope.spawn(move || stdin.write_all(input).ok());
            child.wait_with_output().unwrap()
        });
        Ran {
            command,
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }
}

/// Quotes text as one shell word.
pub fn quote(text: &str) -> String {
    shlex::try_quote(text).unwrap().into()
}
