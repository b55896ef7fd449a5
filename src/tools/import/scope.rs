//! One host's view of the variables. Of Jinja, only `{{ name }}` is resolved: anything more may
//! depend on facts.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use serde_json::Value as Json;

use super::model::{Host, Var, Vars};

pub const VAULT_MARK: &str = "$ANSIBLE_VAULT";
/// Stands where an expression could not be resolved. It is one word, so the flags around it can
/// still be read.
pub const UNRESOLVED: &str = "{{}}";
/// Bytes that resolving one variable may visit. This also ends a variable that refers to itself.
const BUDGET: usize = 256 << 10;
const MAX_DEPTH: usize = 16;

pub struct Scope<'a> {
    pub host: &'a Host,
    inherited: &'a [&'a Vars],
    /// Every name that was looked up, set or not.
    pub asked: RefCell<HashSet<String>>,
    /// Whether any answer came from the host itself.
    pub is_personal: Cell<bool>,
}

impl<'a> Scope<'a> {
    pub fn new(host: &'a Host, inherited: &'a [&'a Vars]) -> Self {
        Self {
            host,
            inherited,
            asked: RefCell::default(),
            is_personal: Cell::new(false),
        }
    }

    pub fn raw(&self, name: &str) -> Option<&'a Var> {
        self.asked.borrow_mut().insert(name.into());
        let own = self.host.vars.iter().rev().find_map(|vars| vars.get(name));
        self.is_personal
            .set(self.is_personal.get() || own.is_some());
        own.or_else(|| self.inherited.iter().rev().find_map(|vars| vars.get(name)))
    }

    /// Nothing, if it is unset or empty. Ask `unusable` about each part before it becomes a value.
    pub fn get(&self, name: &str) -> Option<Json> {
        let value = self
            .resolve(&self.raw(name)?.value, 0, &mut { BUDGET })
            .unwrap_or(UNRESOLVED.into());
        let is_blank = value.as_str().is_some_and(|text| text.trim().is_empty());
        if value.is_null() || is_blank {
            None
        } else {
            Some(value)
        }
    }

    fn resolve(&self, value: &Json, depth: usize, budget: &mut usize) -> Option<Json> {
        if depth >= MAX_DEPTH {
            return None;
        }
        *budget = budget.checked_sub(1 + value.as_str().map_or(0, str::len))?;
        match value {
            Json::Array(items) => items
                .iter()
                .map(|item| self.resolve(item, depth + 1, budget))
                .collect(),
            Json::Object(entries) => entries
                .iter()
                .map(|(key, item)| Some((key.clone(), self.resolve(item, depth + 1, budget)?)))
                .collect(),
            Json::String(text) if text.contains("{%") || text.contains("{#") => {
                Some(UNRESOLVED.into())
            }
            Json::String(text) => self.interpolate(text, depth, budget),
            _ => Some(value.clone()),
        }
    }

    fn interpolate(&self, text: &str, depth: usize, budget: &mut usize) -> Option<Json> {
        let (mut done, mut rest) = (String::new(), text);
        while let Some((head, tail)) = rest.split_once("{{") {
            let (expression, tail) = tail.split_once("}}")?;
            let value = match expression.trim() {
                "inventory_hostname" => {
                    self.is_personal.set(true);
                    self.host.name.as_str().into()
                }
                name => match self.raw(name) {
                    Some(var) => self.resolve(&var.value, depth + 1, budget)?,
                    None => UNRESOLVED.into(),
                },
            };
            if rest.len() == text.len() && head.is_empty() && tail.is_empty() {
                return Some(value);
            }
            done.extend([head, &as_text(&value).unwrap_or(UNRESOLVED.into())]);
            rest = tail;
        }
        Some((done + rest).into())
    }
}

pub fn as_text(value: &Json) -> Option<String> {
    match value {
        Json::String(text) => Some(text.clone()),
        Json::Bool(_) | Json::Number(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Why this must not become a value.
pub fn unusable(value: &Json) -> Option<&'static str> {
    match value {
        Json::Array(items) => items.iter().find_map(unusable),
        Json::Object(entries) => entries
            .iter()
            .find_map(|(key, item)| unusable_text(key).or(unusable(item))),
        Json::String(text) => unusable_text(text),
        _ => None,
    }
}

pub fn unusable_text(text: &str) -> Option<&'static str> {
    if text.contains(VAULT_MARK) {
        Some("this is a vault value")
    } else if text.contains("{{") {
        Some("this is Jinja that only Ansible can resolve")
    } else if is_placeholder(text) {
        Some("this is a placeholder")
    } else {
        None
    }
}

fn is_placeholder(text: &str) -> bool {
    let joined = text.to_lowercase().replace(['-', '_', ' '], "");
    let is_stock_word = |word| matches!(word, "changeme" | "changeit" | "replaceme" | "fillmein");
    let is_bracketed = text
        .split('<')
        .skip(1)
        .any(|rest| rest.contains('>') && rest.starts_with(char::is_alphabetic));
    joined
        .split(|c: char| !c.is_ascii_alphabetic())
        .any(is_stock_word)
        || ["CHANGE_ME", "CHANGEME", "REPLACE_", "YOUR_"]
            .iter()
            .any(|word| text.contains(word))
        || matches!(text, "TODO" | "TBD" | "FIXME")
        || is_bracketed
}

#[test]
fn placeholders_are_told_from_values() {
    for text in [
        "CHANGE_ME",
        "changeme!",
        "change-me.example.com",
        "http://u:CHANGE_ME_NOW@proxy",
        "<your domain>",
    ] {
        assert!(is_placeholder(text), "{text}");
    }
    for text in [
        "exchange-media.example.com",
        "eviction-hard=memory.available<500Mi",
        "cozy.example.com",
        "todo.lan",
    ] {
        assert!(!is_placeholder(text), "{text}");
    }
}
