//! YAML that must reach PyYAML with the types that PyYAML would have given it.
//!
//! It is held as JSON, which has no dates and only text for keys. So such a value or key is held as
//! its word behind a NUL, which no text of a document has, and [`to_string`] gives it its type back.

use serde::{Serialize, Serializer};
use serde_json::Value as Json;
use serde_saphyr::Tagged;

use super::scalar::Word;
use super::{Map, Node, Value};

const MARK: char = '\0';

/// Absent for a value with a tag that is not understood.
pub fn scalar(node: &Node) -> Option<Json> {
    let Value::Plain(text) = &node.value else {
        return node.text().map(Json::from);
    };
    Some(match Word::of(text) {
        Word::Null => Json::Null,
        Word::Bool(value) => value.into(),
        Word::Integer(Some(value)) => value.into(),
        // In base 60, the last digit depends on the order of the sums.
        Word::Float(value) if value.is_finite() && !text.contains(':') => value.into(),
        Word::Text => (**text).into(),
        _ => format!("{MARK}{text}").into(),
    })
}

pub fn key(node: &Node) -> String {
    match scalar(node).unwrap_or_default() {
        Json::String(text) => text,
        Json::Number(number) if number.is_f64() => {
            format!("{MARK}{}", node.text().unwrap_or_default())
        }
        other => format!("{MARK}{other}"),
    }
}

/// Not a date, nor a number that JSON cannot hold.
pub fn is_text(value: &Json) -> bool {
    value.as_str().is_some_and(|text| !text.starts_with(MARK))
}

/// A dotted path of keys, as it is shown.
pub fn unmarked(path: &str) -> String {
    path.replace(MARK, "")
}

pub fn to_string(map: &Map) -> String {
    super::to_string(&Entries(map))
}

struct Entries<'a>(&'a Map);
struct Item<'a>(&'a Json);
struct Scalar<'a>(&'a str);

impl Serialize for Entries<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.0.iter().map(|(key, value)| (Scalar(key), Item(value))))
    }
}

impl Serialize for Item<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Json::Object(map) => Entries(map).serialize(to),
            Json::Array(items) => to.collect_seq(items.iter().map(Item)),
            Json::String(text) => Scalar(text).serialize(to),
            other => other.serialize(to),
        }
    }
}

impl Serialize for Scalar<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let marked = self.0.strip_prefix(MARK).map(|word| (word, Word::of(word)));
        match marked {
            None => to.serialize_str(self.0),
            Some((_, Word::Null)) => to.serialize_unit(),
            Some((_, Word::Bool(value))) => to.serialize_bool(value),
            Some((_, Word::Integer(Some(value)))) => to.serialize_i64(value),
            Some((word, kind)) => {
                Tagged(word, Some(format!("tag:yaml.org,2002:{}", kind.tag()))).serialize(to)
            }
        }
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::base::seeded(1500))]

    /// The lab asks PyYAML whether these are the right types.
    #[test]
    fn a_word_is_read_back_as_what_it_was(
        word in r"[-+]?(0x|0b|\.inf|2031-0[25]-[03]0( 1:02:03)?|9223372036854775807|on|null|e[-+]|[0-9_.]|:[0-9]){1,4}",
    ) {
        let read = |text: &str| -> Map {
            let document = super::Document::parse(None, text).unwrap();
            let entries = document.root.entries().iter();
            entries.map(|(name, value)| (key(name), scalar(value).unwrap())).collect()
        };
        let first = read(&format!("{word}: {word}"));
        proptest::prop_assert_eq!(read(&to_string(&first)), first);
    }
}
