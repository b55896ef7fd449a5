//! What an unquoted word means.

use serde_json::Number;

/// The types that PyYAML, and so cloud-init and Ansible, give to a word.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Word {
    Null,
    Bool(bool),
    /// Absent where it needs more than 64 bits.
    Integer(Option<i64>),
    Float(f64),
    Timestamp,
    Text,
}

impl Word {
    /// `0644` is 420, `1:30` is 90 and `1e3` is text. So is a word such as `2031-02-30`, at which
    /// PyYAML would give up on the whole file.
    pub(super) fn of(text: &str) -> Self {
        if Self::is_null(text) {
            return Self::Null;
        }
        as_bool(text)
            .map(Self::Bool)
            .or_else(|| integer(text))
            .or_else(|| float(text).map(Self::Float))
            .or_else(|| timestamp(text))
            .unwrap_or(Self::Text)
    }

    pub(super) fn is_null(text: &str) -> bool {
        matches!(text, "" | "~" | "null" | "Null" | "NULL")
    }

    /// As it follows `!!`.
    pub(super) fn tag(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "bool",
            Self::Integer(_) => "int",
            Self::Float(_) => "float",
            Self::Timestamp => "timestamp",
            Self::Text => "str",
        }
    }
}

/// The unquoted word that means the same as `!!TAG TEXT`, if there is one.
pub(super) fn without_tag(tag: &str, text: &str) -> Option<String> {
    let mut spellings = vec![text.to_owned(), text.to_lowercase()];
    if let ("float", Ok(value)) = (tag, text.parse::<f64>()) {
        spellings.extend([value.to_string(), format!("{value}.0")]);
    }
    spellings
        .into_iter()
        .find(|word| Word::of(word).tag() == tag)
}

/// As in YAML 1.1, which cloud-init, Ansible, Kubernetes and Helm all read.
pub fn as_bool(text: &str) -> Option<bool> {
    match text {
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

/// A number only if it would be written back the same: the mode `0600` and the tag `1.10` stay
/// text.
pub(super) fn as_exact_number(text: &str) -> Option<Number> {
    text.parse()
        .ok()
        .filter(|number: &Number| number.to_string() == text)
}

fn without_sign(text: &str) -> &str {
    text.strip_prefix(['-', '+']).unwrap_or(text)
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// Underscores may stand anywhere among them.
fn digits(text: &str, radix: u32) -> Option<String> {
    let digits = text.replace('_', "");
    if digits.chars().all(|c| c.is_digit(radix)) {
        Some(digits)
    } else {
        None
    }
}

/// `190:20:30` is the digits `190`, and then 20 and 30 in base 60.
fn split_base_60(text: &str) -> Option<(&str, Vec<u8>)> {
    let mut parts = text.split(':');
    let first = parts.next()?;
    let place = |part| number(part, 1..=2, 60).map(|value| value as u8);
    Some((first, parts.map(place).collect::<Option<_>>()?))
}

fn number(text: &str, length: std::ops::RangeInclusive<usize>, limit: u32) -> Option<u32> {
    if !length.contains(&text.len()) || !starts_with_digit(text) {
        return None;
    }
    text.parse().ok().filter(|value| *value < limit)
}

fn integer(text: &str) -> Option<Word> {
    let unsigned = without_sign(text);
    let (radix, (first, places)) = match unsigned.as_bytes() {
        [b'0', b'x', ..] => (16, (&unsigned[2..], Vec::new())),
        [b'0', b'b', ..] => (2, (&unsigned[2..], Vec::new())),
        [b'0', ..] => (8, (unsigned, Vec::new())),
        [b'1'..=b'9', ..] => (10, split_base_60(unsigned)?),
        _ => return None,
    };
    let first = digits(first, radix).filter(|digits| !digits.is_empty())?;
    let mut value = i64::from_str_radix(&first, radix).ok();
    for place in places {
        value = value.and_then(|value| value.checked_mul(60)?.checked_add(place.into()));
    }
    if text.starts_with('-') {
        value = value.map(|value| -value);
    }
    Some(Word::Integer(value))
}

/// PyYAML wants a point, and a sign in any exponent.
fn float(text: &str) -> Option<f64> {
    let unsigned = without_sign(text);
    let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
    if matches!(unsigned, ".inf" | ".Inf" | ".INF") {
        return Some(sign * f64::INFINITY);
    }
    if matches!(text, ".nan" | ".NaN" | ".NAN") {
        return Some(f64::NAN);
    }
    if !starts_with_digit(unsigned) && !text.strip_prefix('.').is_some_and(starts_with_digit) {
        return None;
    }
    let (whole, rest) = unsigned.split_once('.')?;
    let (first, mut places) = split_base_60(whole)?;
    let first = digits(first, 10)?;
    if let Some(last) = places.pop() {
        let last: f64 = format!("{last}.{}", digits(rest, 10)?).parse().ok()?;
        let above = places
            .into_iter()
            .fold(first.parse().ok()?, |sum: f64, place| {
                sum * 60.0 + f64::from(place)
            });
        return Some(sign * (above * 60.0 + last));
    }
    let (fraction, exponent) = rest.split_once(['e', 'E']).unwrap_or((rest, "+0"));
    if !exponent.starts_with(['-', '+']) {
        return None;
    }
    let value: f64 = format!("{first}.{}e{exponent}", digits(fraction, 10)?)
        .parse()
        .ok()?;
    Some(sign * value)
}

fn timestamp(text: &str) -> Option<Word> {
    let (date, shortest) = match text.split_once(['T', 't', ' ', '\t']) {
        Some((date, _)) => {
            let rest = &text[date.len()..];
            time_of_day(
                rest.strip_prefix(['T', 't'])
                    .unwrap_or(rest.trim_start_matches([' ', '\t'])),
            )?;
            (date, 1)
        }
        None => (text, 2),
    };
    let mut parts = date.splitn(3, '-');
    let year = number(parts.next()?, 4..=4, 10_000).filter(|year| *year > 0)?;
    let month = number(parts.next()?, shortest..=2, 13)?;
    let day = number(parts.next()?, shortest..=2, 32)?;
    let month = time::Month::try_from(month as u8).ok()?;
    time::Date::from_calendar_date(year as i32, month, day as u8).ok()?;
    Some(Word::Timestamp)
}

/// Such as `9:30:00`, `21:59:43.10Z` and `21:59:43 -5`.
fn time_of_day(text: &str) -> Option<()> {
    let end = text.find([' ', '\t', 'Z', '+', '-']).unwrap_or(text.len());
    let (clock, fraction) = text[..end].split_once('.').unwrap_or((&text[..end], ""));
    let mut parts = clock.splitn(3, ':');
    number(parts.next()?, 1..=2, 24)?;
    number(parts.next()?, 2..=2, 60)?;
    number(parts.next()?, 2..=2, 60)?;
    if !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let zone = text[end..].trim_start_matches([' ', '\t']);
    if end < text.len() && zone != "Z" {
        let offset = zone.strip_prefix(['-', '+'])?;
        let (hours, minutes) = offset.split_once(':').unwrap_or((offset, "00"));
        number(hours, 1..=2, 24)?;
        number(minutes, 2..=2, 60)?;
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_have_the_types_that_pyyaml_gives_them() {
        let integer = |value| Word::Integer(Some(value));
        for (text, expected) in [
            ("0644", integer(420)),
            ("0", integer(0)),
            ("0x1F", integer(31)),
            ("-12", integer(-12)),
            ("1_000", integer(1000)),
            ("1:30", integer(90)),
            ("9223372036854775808", Word::Integer(None)),
            ("1.10", Word::Float(1.1)),
            ("1.0e+3", Word::Float(1000.0)),
            ("1:30.5", Word::Float(90.5)),
            ("-.inf", Word::Float(f64::NEG_INFINITY)),
            ("no", Word::Bool(false)),
            ("2031-05-06", Word::Timestamp),
            ("2031-5-6 7:08:09.5 -5", Word::Timestamp),
        ] {
            assert_eq!(Word::of(text), expected, "{text}");
        }
        let texts =
            "089 0:8300 1e3 n 1.2.3 _1 0_x1 0x_ 1:3_0 1:_5 1.0e+1_0 ._5 -.5 2031-5-6 2031-02-30";
        for text in texts.split(' ') {
            assert_eq!(Word::of(text), Word::Text, "{text}");
        }
    }
}
