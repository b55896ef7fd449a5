//! A YAML tree that keeps what serde's model drops: positions, tags, and how each scalar was spelt.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use serde_saphyr::granit_parser::{Event, Marker, Parser, ScalarStyle, ScanError, Span, StrInput};

use super::scalar::{self, Word};
use crate::base::findings::{Refusal, unless_secret};

/// Counted with aliases expanded, and before they are, so an alias bomb costs no time.
const MAX_VALUES: usize = 2_000_000;
const MAX_TEXT: usize = 64 << 20;
const MAX_DEPTH: usize = 64;

#[derive(Debug)]
pub struct Node {
    pub line: u32,
    pub column: u32,
    pub value: Value,
    rejected: AtomicBool,
}

/// Aliases share their anchor's children.
#[derive(Clone, Debug)]
pub enum Value {
    /// Unquoted, so its type depends on the reader.
    Plain(Arc<str>),
    Text(Arc<str>),
    /// A scalar with a tag such as `!vault` or `!!binary`: the tag, then the text.
    Tagged(Arc<(String, String)>),
    List(Arc<[Node]>),
    /// Merge keys are resolved, and every key is a scalar.
    Map(Arc<[(Node, Node)]>),
}

/// It does not quote the tag, which may be a password that starts with `!`.
pub fn tag_refusal() -> Refusal {
    Refusal::new(
        "YAML reads this as a tag, and none is understood",
        "write the value itself, in quotes if it starts with `!`",
    )
}

const NO_BREAK_SPACE_HINT: &str =
    "replace the no-break space here or just above, which comes with text copied from a web page";

impl Clone for Node {
    fn clone(&self) -> Self {
        Self::new((self.line, self.column), self.value.clone())
    }
}

impl Node {
    fn new((line, column): Position, value: Value) -> Self {
        Self {
            line,
            column,
            value,
            rejected: AtomicBool::new(false),
        }
    }

    pub(super) fn empty() -> Self {
        Self::new((1, 1), Value::Map(Arc::new([])))
    }

    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Plain(text) | Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.value, Value::Plain(text) if Word::is_null(text))
    }

    /// YAML takes one for a letter, so it turns indentation into part of a key, and `key: value`
    /// into one word.
    pub fn no_break_space(&self) -> Option<Refusal> {
        match &self.value {
            Value::Plain(text) if text.starts_with('\u{a0}') || text.contains(":\u{a0}") => Some(
                Refusal::new("YAML does not read this as it looks", NO_BREAK_SPACE_HINT),
            ),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Node] {
        if let Value::List(items) = &self.value {
            items
        } else {
            &[]
        }
    }

    pub fn entries(&self) -> &[(Node, Node)] {
        if let Value::Map(entries) = &self.value {
            entries
        } else {
            &[]
        }
    }

    pub fn text_unless_null(&self) -> Option<&str> {
        if self.is_null() { None } else { self.text() }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries()
            .iter()
            .find(|(name, _)| name.text() == Some(key))
            .map(|(_, value)| value)
    }

    /// The node at a dotted path, or its nearest ancestor. Keys may hold dots; indexes skip
    /// rejected items.
    pub fn find(&self, path: &str) -> &Node {
        let under = |key: &Node| {
            let rest = path.strip_prefix(key.text()?)?;
            if rest.is_empty() {
                Some(rest)
            } else {
                rest.strip_prefix('.')
            }
        };
        let by_key = self
            .entries()
            .iter()
            .filter_map(|(key, value)| Some((value, under(key)?)));
        let (index, rest) = path.split_once('.').unwrap_or((path, ""));
        let by_index = || {
            Some((
                self.items()
                    .iter()
                    .filter(|item| !item.is_rejected())
                    .nth(index.parse().ok()?)?,
                rest,
            ))
        };
        match by_key.min_by_key(|(_, rest)| rest.len()).or_else(by_index) {
            Some((child, rest)) if !path.is_empty() && !self.is_rejected() => child.find(rest),
            _ => self,
        }
    }

    /// The node at a dotted path whose keys hold no dots.
    pub fn at(&self, path: &str) -> Option<&Node> {
        let mut names = path.split('.').filter(|name| !name.is_empty());
        names.try_fold(self, |node, name| {
            node.get(name)
                .or_else(|| node.items().get(name.parse::<usize>().ok()?))
        })
    }

    /// These entries laid over those of `base`: maps merge, anything else replaces.
    pub fn over(&self, base: &Node) -> Node {
        let (Value::Map(ours), Value::Map(theirs)) = (&self.value, &base.value) else {
            return self.clone();
        };
        let merged =
            ours.iter().map(
                |(key, value)| match key.text().and_then(|key| base.get(key)) {
                    Some(inherited) => (key.clone(), value.over(inherited)),
                    None => (key.clone(), value.clone()),
                },
            );
        let inherited = theirs
            .iter()
            .filter(|(key, _)| key.text().and_then(|key| self.get(key)).is_none());
        Node::new(
            (self.line, self.column),
            Value::Map(merged.chain(inherited.cloned()).collect()),
        )
    }

    /// With a JSON merge patch, in which a list of maps patches this one's items in turn. What is
    /// new stands where its parent does.
    pub fn patched(&self, patch: &serde_json::Value) -> Node {
        use serde_json::Value as Json;
        let here = |value| Node::new((self.line, self.column), value);
        let blank = here(Value::Map(Arc::new([])));
        here(match patch {
            Json::Object(changes) => {
                let mut entries = self.entries().to_vec();
                entries.retain(|(key, _)| key.text().is_none_or(|key| !changes.contains_key(key)));
                for (key, change) in changes.iter().filter(|(_, change)| !change.is_null()) {
                    let value = self.get(key).unwrap_or(&blank).patched(change);
                    if !change.is_object() || !value.entries().is_empty() {
                        entries.push((here(Value::Text(key.as_str().into())), value));
                    }
                }
                Value::Map(entries.into())
            }
            Json::Array(changes) => {
                let items = self.items().iter().chain(std::iter::repeat(&blank));
                let patched = items
                    .zip(changes)
                    .map(|(item, change)| item.patched(change));
                Value::List(patched.collect())
            }
            Json::String(text) => Value::Text(text.as_str().into()),
            other => Value::Plain(other.to_string().into()),
        })
    }

    pub(super) fn reject(&self) {
        self.rejected.store(true, Relaxed);
    }

    pub(super) fn is_rejected(&self) -> bool {
        self.rejected.load(Relaxed)
    }
}

type Position = (u32, u32);
type Parsed<T> = Result<T, (Position, Refusal)>;

fn position(marker: &Marker) -> Position {
    (marker.line() as u32, marker.col() as u32 + 1)
}

#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    text: usize,
}

struct Builder<'a> {
    text: &'a str,
    events: Parser<'a, StrInput<'a>>,
    /// Each with the size and depth that it expands to.
    anchors: HashMap<usize, (Value, Size, usize)>,
    size: Size,
    deepest: usize,
}

pub(super) fn parse(text: &str) -> Parsed<Vec<Node>> {
    let events = Parser::new_from_str(text.trim_start_matches('\u{feff}'));
    let mut builder = Builder {
        text,
        events,
        anchors: HashMap::new(),
        size: Size::default(),
        deepest: 0,
    };
    let mut roots = builder.children(0)?;
    roots.retain(|root| !root.is_null());
    Ok(roots)
}

/// The parser notices a line or two late, and the usual causes cannot be seen in an editor.
fn syntax_error(text: &str, error: &ScanError) -> (Position, Refusal) {
    let at = position(error.marker());
    let near = |sign: fn(&str) -> bool| {
        text.lines()
            .take(at.0 as usize)
            .skip((at.0 as usize).saturating_sub(3))
            .any(sign)
    };
    let hint = if near(|line| line.starts_with("```")) {
        "remove the Markdown fence, the lines of ```"
    } else if near(|line| line.contains('\u{a0}')) {
        NO_BREAK_SPACE_HINT
    } else if near(|line| line.trim_start_matches(' ').starts_with('\t')) {
        "indent with spaces, not tabs"
    } else {
        "check the indentation, close every bracket and quote, and quote text that holds `: ` or ` #`"
    };
    (
        at,
        Refusal::new(format!("not valid YAML: {}", error.info()), hint),
    )
}

impl<'a> Builder<'a> {
    /// Up to the end of the collection or the stream.
    fn children(&mut self, depth: usize) -> Parsed<Vec<Node>> {
        let mut nodes = Vec::new();
        while let Some(next) = self.events.next_event() {
            let (event, span) = next.map_err(|error| syntax_error(self.text, &error))?;
            match event {
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } | Event::StreamEnd { .. } => {
                    break;
                }
                event if event.is_node() => nodes.push(self.node(event, span, depth)?),
                _ => {}
            }
        }
        Ok(nodes)
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Parsed<Node> {
        let at = position(&span.start);
        let (before, outer_deepest) = (self.size, std::mem::replace(&mut self.deepest, depth));
        let tag = event.tag();
        let standard = tag.and_then(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:"));
        self.grow(
            at,
            Size {
                values: 1,
                text: event.scalar().map_or(0, |(text, _)| text.len()),
            },
            depth,
        )?;
        let value = match (&event, standard.as_deref()) {
            (Event::Scalar { value, .. }, _) if value.contains('\0') => {
                return Err((
                    at,
                    Refusal::new("this text holds a NUL character", "remove it"),
                ));
            }
            (Event::Scalar { value, .. }, Some("str")) => Value::Text(value.as_ref().into()),
            (Event::Scalar { value, style, .. }, standard) => {
                match (
                    tag,
                    standard.and_then(|name| scalar::without_tag(name, value)),
                ) {
                    (_, Some(word)) => Value::Plain(word.into()),
                    (Some(tag), None) => {
                        Value::Tagged(Arc::new((tag.original(), value.to_string())))
                    }
                    _ if matches!(style, ScalarStyle::Plain { .. }) => {
                        Value::Plain(value.as_ref().into())
                    }
                    _ => Value::Text(value.as_ref().into()),
                }
            }
            (_, standard) if tag.is_some() && !matches!(standard, Some("seq" | "map")) => {
                return Err((at, tag_refusal()));
            }
            (Event::SequenceStart { .. }, _) => Value::List(self.children(depth + 1)?.into()),
            (Event::MappingStart { .. }, _) => {
                Value::Map(entries(self.children(depth + 1)?)?.into())
            }
            _ => {
                let anchor = event
                    .alias_id()
                    .and_then(|id| self.anchors.get(&id))
                    .cloned();
                let (value, size, height) = anchor.ok_or_else(|| {
                    (
                        at,
                        Refusal::new("this alias is inside its own anchor", "remove it"),
                    )
                })?;
                self.grow(at, size, depth + height)?;
                value
            }
        };
        if let Some(id) = event.anchor_id() {
            let size = Size {
                values: self.size.values - before.values,
                text: self.size.text - before.text,
            };
            self.anchors
                .insert(id, (value.clone(), size, self.deepest - depth));
        }
        self.deepest = self.deepest.max(outer_deepest);
        Ok(Node::new(at, value))
    }

    fn grow(&mut self, at: Position, by: Size, depth: usize) -> Parsed<()> {
        self.size = Size {
            values: self.size.values + by.values,
            text: self.size.text + by.text,
        };
        self.deepest = self.deepest.max(depth);
        if self.size.values > MAX_VALUES || self.size.text > MAX_TEXT || depth > MAX_DEPTH {
            let message = format!(
                "with its aliases expanded, the file is over {MAX_VALUES} values, 64 MiB or {MAX_DEPTH} levels"
            );
            return Err((
                at,
                Refusal::new(message, "look for aliases that repeat other aliases"),
            ));
        }
        Ok(())
    }
}

/// Pairs keys with values, then adds what `<<` brings and the map does not say itself.
fn entries(children: Vec<Node>) -> Parsed<Vec<(Node, Node)>> {
    let (mut entries, mut merged, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    let mut children = children.into_iter();
    while let (Some(key), Some(value)) = (children.next(), children.next()) {
        let refuse =
            |message: String, hint| Err(((key.line, key.column), Refusal::new(message, hint)));
        match (&key.value, &value.value) {
            (Value::Plain(name), Value::Map(_)) if &**name == "<<" => merged.push(value),
            (Value::Plain(name), Value::List(maps))
                if &**name == "<<" && maps.iter().all(|map| matches!(map.value, Value::Map(_))) =>
            {
                merged.extend(maps.iter().cloned());
            }
            (Value::Plain(name), _) if &**name == "<<" => {
                return refuse(
                    "`<<` takes a map or a list of maps".into(),
                    "write `<<: *name`",
                );
            }
            (Value::Plain(name) | Value::Text(name), _) if seen.insert(name.clone()) => {
                entries.push((key, value))
            }
            (Value::Plain(name) | Value::Text(name), _) => {
                return refuse(
                    format!("the key {} is given twice", unless_secret(name)),
                    "keep one",
                );
            }
            _ => {
                return refuse(
                    "a key must be text".into(),
                    "quote a value that starts with `{{`",
                );
            }
        }
    }
    let is_new = |(key, _): &&(Node, Node)| key.text().is_some_and(|name| seen.insert(name.into()));
    entries.extend(
        merged
            .iter()
            .flat_map(Node::entries)
            .filter(is_new)
            .cloned(),
    );
    Ok(entries)
}
