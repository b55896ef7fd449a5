//! What an import leaves behind, and why. It names things, and never shows their values.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

const MAX_NAMED: usize = 200;

/// Subjects by reason.
#[derive(Default)]
pub struct Notes(BTreeMap<String, BTreeSet<String>>);

impl Notes {
    pub fn leave(&mut self, subject: impl Display, reason: impl Display) {
        self.0
            .entry(reason.to_string())
            .or_default()
            .insert(subject.to_string().replace(char::is_control, " "));
    }
}

impl Display for Notes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.0.is_empty() {
            writeln!(f, "Not carried over:")?;
        }
        for (reason, subjects) in &self.0 {
            let mut named: Vec<_> = subjects.iter().take(MAX_NAMED).cloned().collect();
            if subjects.len() > MAX_NAMED {
                named.push(format!("and {} more", subjects.len() - MAX_NAMED));
            }
            writeln!(f, "  {}\n    {reason}", named.join(", "))?;
        }
        Ok(())
    }
}
