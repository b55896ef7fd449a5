//! How far transfers have come: a bar on a terminal, and a few lines in a log.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressStyle};

const BETWEEN_LINES: Duration = Duration::from_secs(10);

pub(super) fn bar(name: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(
        "{msg} {wide_bar} {bytes}/{total_bytes} {bytes_per_sec} {eta}",
    );
    ProgressBar::no_length()
        .with_style(style.expect("the template is valid"))
        .with_message(name.to_owned())
        .with_finish(ProgressFinish::Abandon)
}

/// Of many files together.
pub struct Total {
    bar: ProgressBar,
    last_line: Mutex<Instant>,
}

/// One file's part in a total. A transfer that starts over is not counted twice.
pub struct Share<'a> {
    total: &'a Total,
    furthest: u64,
}

impl Total {
    pub fn new(doing: &str, bytes: u64) -> Self {
        let bar = bar(doing);
        bar.set_length(bytes);
        if bar.is_hidden() {
            say_line!("{doing}, {}", HumanBytes(bytes));
        }
        Self {
            bar,
            last_line: Mutex::new(Instant::now()),
        }
    }

    pub fn share(&self) -> Share<'_> {
        Share {
            total: self,
            furthest: 0,
        }
    }

    fn add(&self, bytes: u64) {
        self.bar.inc(bytes);
        let mut last_line = self.last_line.lock().expect("no panic while it is held");
        if self.bar.is_hidden() && last_line.elapsed() >= BETWEEN_LINES {
            *last_line = Instant::now();
            let (done, all) = (self.bar.position(), self.bar.length().unwrap_or(0));
            say_line!("  {} of {}", HumanBytes(done), HumanBytes(all));
        }
    }
}

impl Share<'_> {
    pub fn reach(&mut self, position: u64) {
        if position > self.furthest {
            self.total.add(position - self.furthest);
            self.furthest = position;
        }
    }
}
