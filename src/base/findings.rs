//! What is wrong with the user's input: the one kind of error that exits with status 2.

use std::fmt::{self, Display};
use std::sync::Arc;

const HINT: &str = "\n  hint: ";

/// A broken rule and its remedy. Neither may quote text that could be a secret.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub message: String,
    pub hint: String,
}

impl Refusal {
    pub fn new(message: impl Display, hint: impl Display) -> Self {
        Self {
            message: message.to_string(),
            hint: hint.to_string(),
        }
    }

    /// For a word that is none of `known`: suggests the nearest, or else lists them.
    pub fn unknown(kind: &str, word: &str, known: &[&str]) -> Self {
        let hint = match nearest(word, known) {
            Some(near) => format!("did you mean `{near}`?"),
            None if known.len() > 40 => format!("use one of {}, ...", known[..40].join(", ")),
            None => format!("use one of {}", known.join(", ")),
        };
        Self::new(format!("unknown {kind} {}", unless_secret(word)), hint)
    }

    /// The inverse of `Display`, as serde carries errors as text.
    pub fn from_text(text: &str) -> Self {
        let (message, hint) = text
            .split_once(HINT)
            .unwrap_or((text, "see docs/cluster-file.md"));
        Self::new(message, hint)
    }
}

impl Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{HINT}{}", self.message, self.hint)
    }
}

impl std::error::Error for Refusal {}

/// Shows a word that the user typed, unless it has the look of a misplaced credential.
pub fn unless_secret(word: &str) -> String {
    let has_long_run = word
        .split(|c: char| !c.is_ascii_alphanumeric())
        .any(|run| run.len() >= 24);
    if has_long_run || word.len() > 80 || word.contains(['@', '\n']) {
        "(not shown)".into()
    } else {
        format!("`{}`", word.escape_debug())
    }
}

pub fn nearest<'a>(word: &str, known: &[&'a str]) -> Option<&'a str> {
    let word = word.get(..word.len().min(64))?.to_lowercase();
    let scored = known
        .iter()
        .map(|name| (strsim::damerau_levenshtein(&word, name), *name));
    let (distance, name) = scored.min_by_key(|(distance, _)| *distance)?;
    let tolerance = (word.len() / 3).clamp(1, 3);
    if distance <= tolerance {
        Some(name)
    } else {
        None
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: Arc<str>,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub place: Option<Place>,
    pub is_error: bool,
    pub refusal: Refusal,
}

impl Finding {
    pub fn severity(&self) -> &'static str {
        if self.is_error { "error" } else { "warning" }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Findings(Vec<Finding>);

impl Findings {
    /// Of each severity. More would bury the first, and cost time on a hopeless file.
    pub const MAX_EACH: usize = 100;

    pub fn add(&mut self, finding: Finding) {
        if !self.is_full(finding.is_error) && !self.0.contains(&finding) {
            self.0.push(finding);
        }
    }

    pub fn error(&mut self, place: Option<Place>, refusal: Refusal) {
        self.add(Finding {
            place,
            is_error: true,
            refusal,
        });
    }

    pub fn extend(&mut self, other: Findings) {
        other.0.into_iter().for_each(|finding| self.add(finding));
    }

    pub fn is_full(&self, of_errors: bool) -> bool {
        self.0
            .iter()
            .filter(|finding| finding.is_error == of_errors)
            .count()
            >= Self::MAX_EACH
    }

    pub fn errors(&self) -> impl Iterator<Item = &Refusal> {
        self.0
            .iter()
            .filter(|finding| finding.is_error)
            .map(|finding| &finding.refusal)
    }

    /// By their places.
    pub fn in_order(&self) -> Vec<&Finding> {
        let mut sorted: Vec<_> = self.0.iter().collect();
        sorted.sort_by_key(|finding| &finding.place);
        sorted
    }

    pub fn has_errors(&self) -> bool {
        self.errors().next().is_some()
    }

    /// The warnings, if there is nothing worse.
    pub fn into_result(self) -> Result<Self, Self> {
        if self.has_errors() {
            Err(self)
        } else {
            Ok(self)
        }
    }
}

impl Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for finding in self.in_order() {
            if let Some(Place { file, line, column }) = &finding.place {
                write!(f, "{file}:{line}:{column}: ")?;
            }
            writeln!(f, "{}: {}", finding.severity(), finding.refusal)?;
        }
        if self.is_full(true) {
            writeln!(f, "stopped after {} errors", Self::MAX_EACH)?;
        }
        Ok(())
    }
}

impl std::error::Error for Findings {}

impl From<Refusal> for Findings {
    fn from(refusal: Refusal) -> Self {
        Self(vec![Finding {
            place: None,
            is_error: true,
            refusal,
        }])
    }
}

/// A wrong call, or wrong input that has no line to point at.
pub fn bad_input(message: impl Display, hint: impl Display) -> anyhow::Error {
    Findings::from(Refusal::new(message, hint)).into()
}
