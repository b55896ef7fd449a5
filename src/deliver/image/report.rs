//! What the guest says of itself: the lines that scripts/node/bake.sh writes.

use std::collections::BTreeSet;

use anyhow::{Error, anyhow};
use serde_json::Value;

/// These notes of the install stage concern the bake's own small machine.
const NOTES_ON_SIZE: &str = "Cozystack needs";

#[derive(Default)]
pub(super) struct Report {
    pub has_booted: bool,
    pub is_sealed: bool,
    pub kernel: String,
    /// Name and version.
    pub packages: BTreeSet<String>,
    /// The step, with its error and remedy.
    step: String,
    log: Vec<String>,
    failure: Option<String>,
    notes: BTreeSet<String>,
}

impl Report {
    /// Takes one line, and returns what is news to the user.
    pub fn add(&mut self, line: &str) -> Vec<String> {
        let (word, value) = line.split_once(' ').unwrap_or((line, ""));
        match word {
            "booted" => self.has_booted = true,
            "status" => return self.add_status(&serde_json::from_str(value).unwrap_or_default()),
            "containers" => return vec!["copying the container images".into()],
            "kernel" => {
                self.kernel = value.into();
                return vec!["removing the guest's identity".into()];
            }
            "package" => drop(self.packages.insert(value.into())),
            "log" => self.log.push(value.into()),
            "failed" => self.failure = Some(value.into()),
            "sealed" => self.is_sealed = true,
            _ => {}
        }
        Vec::new()
    }

    fn add_status(&mut self, status: &Value) -> Vec<String> {
        let notes = status["notes"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        let notes = notes
            .filter(|note| !note.starts_with(NOTES_ON_SIZE) && self.notes.insert((*note).into()));
        let mut news: Vec<_> = notes.map(|note| format!("warning: {note}")).collect();
        let parts = ["step", "error", "remedy"]
            .map(|key| status["stages"][0][key].as_str().unwrap_or_default());
        let step = parts
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join(": ");
        if step != self.step && !step.is_empty() {
            news.push(step.clone());
        }
        self.step = step;
        news
    }

    /// Why the guest gave up, if it did.
    pub fn failure(&self) -> Option<Error> {
        let failure = self.failure.as_ref()?;
        let step = if self.step.is_empty() {
            String::new()
        } else {
            format!(": {}", self.step)
        };
        Some(anyhow!(
            "{failure}{step}\nThe guest's log ends:{}",
            indented(&self.log)
        ))
    }
}

/// A guest's lines, without the control characters that would reach the user's terminal.
pub(super) fn indented(lines: &[impl AsRef<str>]) -> String {
    lines
        .iter()
        .map(|line| format!("\n  {}", line.as_ref().replace(char::is_control, "")))
        .collect()
}
