//! Fills serde types from the tree, and finds every wrong value where serde stops at the first:
//! a value that fails is reported and marked, and the document is read again without it.

use std::cell::RefCell;
use std::fmt::{self, Display};

use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};

use super::{Document, Node, Value, scalar};
use crate::base::findings::{Findings, Refusal, nearest};

pub(super) fn leniently<T: DeserializeOwned>(
    document: &Document,
    findings: &mut Findings,
) -> Option<T> {
    let findings = RefCell::new(findings);
    let root = Reader {
        document,
        findings: &findings,
        node: &document.root,
    };
    // Bounded, since a fault behind an alias is one finding however often it is rejected.
    for _ in (0..2 * Findings::MAX_EACH)
        .take_while(|_| !document.root.is_rejected() && !findings.borrow().is_full(true))
    {
        if let Ok(value) = root.read(std::marker::PhantomData) {
            return Some(value);
        }
    }
    None
}

#[derive(Debug)]
enum Error {
    New(Refusal),
    Missing(&'static str),
    Reported,
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{self:?}")
    }
}

impl std::error::Error for Error {}

impl de::Error for Error {
    fn custom<T: Display>(text: T) -> Self {
        Self::New(Refusal::from_text(&text.to_string()))
    }

    // serde's own messages would quote the value, which may be a secret.
    fn invalid_type(_: de::Unexpected, expected: &dyn de::Expected) -> Self {
        Self::custom(format!("expected {expected}"))
    }

    fn invalid_value(_: de::Unexpected, expected: &dyn de::Expected) -> Self {
        Self::New(Refusal::new(
            format!("this value is out of range for {expected}"),
            "use a smaller one",
        ))
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        Self::New(Refusal::unknown("key", key, known))
    }

    fn missing_field(field: &'static str) -> Self {
        Self::Missing(field)
    }
}

#[derive(Clone, Copy)]
struct Reader<'a, 'f> {
    document: &'a Document,
    findings: &'a RefCell<&'f mut Findings>,
    node: &'a Node,
}

impl<'a, 'f> Reader<'a, 'f> {
    fn at(self, node: &'a Node) -> Self {
        Self { node, ..self }
    }

    fn report(self, refusal: Refusal) {
        self.node.reject();
        self.findings
            .borrow_mut()
            .error(self.document.place_of(self.node), refusal);
    }

    fn read<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self).map_err(|error| {
            let has_rejected = || {
                self.node
                    .entries()
                    .iter()
                    .any(|(key, value)| key.is_rejected() || value.is_rejected())
            };
            match error {
                Error::New(refusal) => self.report(refusal),
                Error::Missing(_) if has_rejected() => self.node.reject(),
                Error::Missing(key) => self.report(Refusal::new(
                    format!("`{key}` is missing"),
                    format!("add `{key}:` here"),
                )),
                Error::Reported => {}
            }
            Error::Reported
        })
    }

    fn expected(self, what: &str, hint: &str) -> Error {
        let found = match &self.node.value {
            Value::Tagged(_) => return Error::New(super::tree::tag_refusal()),
            _ if self.node.is_null() => {
                return Error::New(Refusal::new(
                    "the value is missing",
                    "give one, or write `''` for empty text",
                ));
            }
            Value::List(_) => "a list",
            Value::Map(_) => "a map",
            _ => "other text",
        };
        Error::New(Refusal::new(
            format!("expected {what}, found {found}"),
            hint,
        ))
    }

    fn text(self) -> Result<&'a str, Error> {
        let text = self.node.text_unless_null();
        text.ok_or_else(|| {
            self.expected(
                "text",
                "quote text that starts with a bracket or holds `: `",
            )
        })
    }

    fn visit_entries<'de, V: Visitor<'de>>(
        self,
        visitor: V,
        keep: impl FnMut(&&'a (Node, Node)) -> bool,
    ) -> Result<V::Value, Error> {
        if !matches!(self.node.value, Value::Map(_)) && !self.node.is_null() {
            return Err(self.expected(
                "a map",
                "write `key: value` lines under it, with a space after each colon",
            ));
        }
        let entries = self
            .node
            .entries()
            .iter()
            .filter(|(key, value)| !key.is_rejected() && !value.is_rejected());
        visitor.visit_map(Children {
            value: self,
            rest: entries.filter(keep),
        })
    }
}

/// One without a value may be part of a password, in `{password:abc}` or `{password: abc,def}`.
fn unknown_key(name: &str, value: &Node, known: &[&str]) -> Refusal {
    if value.is_null() && (name.contains(':') || nearest(name, known).is_none()) {
        return Refusal::new(
            "unknown key, with no value",
            "put a space after each colon, and quote a value that holds a comma",
        );
    }
    Refusal::unknown("key", name, known)
}

macro_rules! integers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            let number = self.node.text().and_then(|text| text.parse().ok());
            visitor.visit_i64(number.ok_or_else(|| self.expected("a whole number", "write digits only"))?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_, '_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.node.value {
            Value::List(_) => self.deserialize_seq(visitor),
            Value::Map(_) => self.deserialize_map(visitor),
            Value::Plain(_) if self.node.is_null() => visitor.visit_unit(),
            Value::Plain(text) => match (scalar::as_bool(text), scalar::as_exact_number(text)) {
                (Some(value), _) => visitor.visit_bool(value),
                (_, Some(number)) => number.deserialize_any(visitor).map_err(de::Error::custom),
                _ => visitor.visit_str(text),
            },
            _ => self.deserialize_str(visitor),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(self.text()?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_str(visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_str(visitor)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let value = self
            .node
            .text()
            .and_then(|text| scalar::as_bool(&text.to_lowercase()));
        visitor.visit_bool(
            value.ok_or_else(|| self.expected("true or false", "write `true` or `false`"))?,
        )
    }

    integers!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_i32 deserialize_i64);

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.node.is_null() {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    /// One value stands for a list of one.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let items = match &self.node.value {
            Value::Map(_) => return Err(self.expected("a list", "start each item with `- `")),
            Value::List(items) => items,
            _ if self.node.is_null() => &[][..],
            _ => std::slice::from_ref(self.node),
        };
        visitor.visit_seq(Children {
            value: self,
            rest: items.iter().filter(|item| !item.is_rejected()),
        })
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.visit_entries(visitor, |_| true)
    }

    /// A key with no value counts as absent, and one that starts with `x-` is a place for anchors.
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.visit_entries(visitor, |(key, value)| {
            let name = key.text().unwrap_or_default();
            let is_known = fields.contains(&name);
            if !is_known && !name.starts_with("x-") {
                self.at(key).report(unknown_key(name, value, fields));
            }
            is_known && !value.is_null()
        })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &'static [&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let text = self.text()?.to_lowercase();
        let as_bool = scalar::as_bool(&text).map(|value| value.to_string());
        match variants
            .iter()
            .find(|name| name.eq_ignore_ascii_case(&text) || Some(**name) == as_bool.as_deref())
        {
            Some(name) => visitor.visit_enum(name.into_deserializer()),
            None => Err(Error::New(Refusal::unknown("value", &text, variants))),
        }
    }

    serde::forward_to_deserialize_any!(i8 i16 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct ignored_any);
}

struct Children<'a, 'f, I> {
    value: Reader<'a, 'f>,
    rest: I,
}

impl<'de, 'a, I: Iterator<Item = &'a Node>> de::SeqAccess<'de> for Children<'a, '_, I> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        self.rest
            .next()
            .map(|item| self.value.at(item).read(seed))
            .transpose()
    }
}

impl<'de, 'a, I: Iterator<Item = &'a (Node, Node)>> de::MapAccess<'de> for Children<'a, '_, I> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let Some((key, value)) = self.rest.next() else {
            return Ok(None);
        };
        self.value = self.value.at(value);
        if key.is_null() {
            self.value.at(key).report(Refusal::new(
                "YAML reads this key as null",
                "put it in quotes",
            ));
            return Err(Error::Reported);
        }
        self.value.at(key).read(seed).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.value.read(seed)
    }
}
