//! YAML in and out. Only this module knows serde-saphyr.

mod decode;
mod scalar;
mod tree;
pub mod typed;

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::findings::{Finding, Findings, Place, Refusal};
use super::input;

pub use scalar::as_bool;
pub use serde_saphyr::FlowMap;
pub use tree::{Node, Value, tag_refusal};

/// Free-form settings that are handed on to another program.
pub type Map = serde_json::Map<String, serde_json::Value>;

/// Text that YAML 1.1 and 1.2 read alike.
pub fn to_string(value: &impl Serialize) -> String {
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX };
    serde_saphyr::to_string_with_options(value, options).expect("our values have only text keys")
}

/// A parsed file that can say where each value stands.
pub struct Document {
    /// Absent for text that the user never saw, where a line number would not help.
    file: Option<Arc<str>>,
    pub root: Node,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self, Findings> {
        Self::parse(Some(&path.display().to_string()), &input::read_text(path)?)
    }

    pub fn parse(file: Option<&str>, text: &str) -> Result<Self, Findings> {
        let mut documents = Self::parse_all(file, text)?.into_iter();
        let first = documents.next().unwrap_or_else(|| Self {
            file: file.map(Arc::from),
            root: Node::empty(),
        });
        match documents.next() {
            Some(second) => Err(second.refuse(
                "",
                "a second document starts here",
                "keep one document in this file",
            )),
            None => Ok(first),
        }
    }

    /// Every document that is not empty.
    /// See [`Node::patched`].
    pub fn patched(&self, patch: &serde_json::Value) -> Self {
        Self {
            file: self.file.clone(),
            root: self.root.patched(patch),
        }
    }

    pub fn parse_all(file: Option<&str>, text: &str) -> Result<Vec<Self>, Findings> {
        let file = file.map(Arc::<str>::from);
        match tree::parse(text) {
            Ok(roots) => Ok(roots
                .into_iter()
                .map(|root| Self {
                    file: file.clone(),
                    root,
                })
                .collect()),
            Err(((line, column), refusal)) => {
                let mut findings = Findings::default();
                findings.error(file.map(|file| Place { file, line, column }), refusal);
                Err(findings)
            }
        }
    }

    /// Reads all that it can: each wrong value becomes a finding, and is then treated as absent.
    pub fn decode_leniently<T: DeserializeOwned>(&self, findings: &mut Findings) -> Option<T> {
        decode::leniently(self, findings)
    }

    pub fn decode<T: DeserializeOwned>(&self) -> Result<T, Findings> {
        let mut findings = Findings::default();
        match self.decode_leniently(&mut findings) {
            Some(value) if !findings.has_errors() => Ok(value),
            _ => Err(findings),
        }
    }

    pub fn place_of(&self, node: &Node) -> Option<Place> {
        self.file.clone().map(|file| Place {
            file,
            line: node.line,
            column: node.column,
        })
    }

    /// One error at a dotted path.
    pub fn refuse(&self, path: &str, message: impl Display, hint: impl Display) -> Findings {
        let mut findings = Findings::default();
        findings.error(
            self.place_of(self.root.find(path)),
            Refusal::new(message, hint),
        );
        findings
    }
}

/// Gathers findings about one document, by dotted path such as `nodes.2.ip`.
pub struct Report<'a> {
    document: &'a Document,
    pub findings: Findings,
}

impl<'a> Report<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self {
            document,
            findings: Findings::default(),
        }
    }

    pub fn error(&mut self, path: impl AsRef<str>, message: impl Display, hint: impl Display) {
        self.add(true, path.as_ref(), Refusal::new(message, hint));
    }

    pub fn warn(&mut self, path: impl AsRef<str>, message: impl Display, hint: impl Display) {
        self.add(false, path.as_ref(), Refusal::new(message, hint));
    }

    /// The value, or else its refusal is reported at `path`.
    pub fn accept<T>(&mut self, path: impl AsRef<str>, result: Result<T, Refusal>) -> Option<T> {
        result
            .map_err(|refusal| self.add(true, path.as_ref(), refusal))
            .ok()
    }

    /// The value, or else the findings, which concern another file, join these.
    pub fn include<T>(&mut self, result: Result<T, Findings>) -> Option<T> {
        result
            .map_err(|findings| self.findings.extend(findings))
            .ok()
    }

    fn add(&mut self, is_error: bool, path: &str, refusal: Refusal) {
        if self.findings.is_full(is_error) {
            return;
        }
        let node = self.document.root.find(path);
        // What follows from a value that was already refused would only mislead.
        if !node.is_rejected() {
            self.findings.add(Finding {
                place: self.document.place_of(node),
                is_error,
                refusal,
            });
        }
    }
}

/// Adds `extra` to `base`: maps merge and lists append. Returns the dotted paths where two values
/// clash.
pub fn merge(base: &mut Map, extra: &Map) -> Vec<String> {
    use serde_json::Value::{Array, Object};
    let mut clashes = Vec::new();
    for (key, value) in extra {
        match (base.get_mut(key), value) {
            (None, _) => drop(base.insert(key.clone(), value.clone())),
            (Some(Object(ours)), Object(theirs)) => {
                clashes.extend(
                    merge(ours, theirs)
                        .into_iter()
                        .map(|path| format!("{key}.{path}")),
                );
            }
            (Some(Array(ours)), Array(theirs)) => ours.extend(theirs.iter().cloned()),
            (Some(Array(ours)), one) if !one.is_null() => ours.push(one.clone()),
            (Some(ours), theirs) if ours == theirs => {}
            _ => clashes.push(key.clone()),
        }
    }
    clashes
}

/// A JSON object without the entries that say nothing: null, an empty list, or a map of only those.
pub fn map(value: serde_json::Value) -> Map {
    use serde_json::Value::{Array, Null, Object};
    let Object(entries) = value else {
        return Map::new();
    };
    let said = |(key, value)| match value {
        Null => None,
        Array(items) if items.is_empty() => None,
        Object(_) => Some(map(value))
            .filter(|inner| !inner.is_empty())
            .map(|inner| (key, Object(inner))),
        _ => Some((key, value)),
    };
    entries.into_iter().filter_map(said).collect()
}

/// For a switch that is off unless it is named: [`map`] then leaves it out.
pub fn only_if_true(is_on: bool) -> Option<bool> {
    if is_on { Some(true) } else { None }
}
