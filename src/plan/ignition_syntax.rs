//! What both the reader and the writer of Ignition configs must know of their syntax.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use serde::Serialize;
use serde_json::Value;

/// Only what Ignition's parser of data URLs refuses: such text compresses far better than base64.
pub const ESCAPED: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

const UNIT_KINDS: [&str; 11] = [
    "service",
    "socket",
    "device",
    "mount",
    "automount",
    "swap",
    "target",
    "path",
    "timer",
    "slice",
    "scope",
];

/// On one line, and without the nulls that the crate writes for unset fields.
pub fn to_json(config: &impl Serialize) -> Vec<u8> {
    fn prune(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(prune),
            Value::Object(entries) => entries.retain(|_, value| {
                prune(value);
                !value.is_null()
            }),
            _ => {}
        }
    }
    let mut value = serde_json::to_value(config).expect("configs have only text keys");
    prune(&mut value);
    format!("{value}\n").into_bytes()
}

pub fn is_unit_name(name: &str) -> bool {
    !name.contains('/')
        && name
            .rsplit_once('.')
            .is_some_and(|(_, kind)| UNIT_KINDS.contains(&kind))
}

/// The bytes of a data URL, if Ignition would accept it.
pub fn read_data_url(url: &str) -> Option<Vec<u8>> {
    let (header, data) = url.strip_prefix("data:")?.split_once(',')?;
    if header.ends_with(";base64") {
        return BASE64_STANDARD.decode(data).ok();
    }
    let is_escaped =
        |part: &str| percent_encode(part.as_bytes(), ESCAPED).all(|piece| !piece.starts_with('%'));
    let starts_in_hex = |part: &str| part.get(..2).is_some_and(|pair| hex::decode(pair).is_ok());
    let is_valid = data.split('%').all(is_escaped) && data.split('%').skip(1).all(starts_in_hex);
    if is_valid {
        Some(percent_decode_str(data).collect())
    } else {
        None
    }
}
