//! What an unquoted word means.

use serde_json::{Number, Value as Json};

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

/// By PyYAML's rules, where `0644` is 420, `1:30` is 90 and `1e3` is text. Dates stay text.
pub fn as_cloud_init_reads(text: &str) -> Json {
    let number = || {
        integer(text)
            .map(Json::from)
            .or_else(|| float(text).map(Json::from))
    };
    as_bool(text)
        .map(Json::from)
        .or_else(number)
        .unwrap_or_else(|| text.into())
}

fn integer(text: &str) -> Option<i64> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let digits = unsigned.replace('_', "");
    let parse = |digits: &str, radix| {
        if digits.starts_with(['-', '+']) {
            None
        } else {
            i64::from_str_radix(digits, radix).ok()
        }
    };
    let magnitude = match digits.as_bytes() {
        [b'0', b'x', ..] => parse(&digits[2..], 16),
        [b'0', b'b', ..] => parse(&digits[2..], 2),
        [b'0', ..] => parse(&digits, 8),
        _ => {
            let mut parts = digits.split(':');
            let first = parse(parts.next()?, 10)?;
            parts.try_fold(first, |sum, part| {
                sum.checked_mul(60)?
                    .checked_add(parse(part, 10).filter(|value| *value < 60 && part.len() <= 2)?)
            })
        }
    }?;
    Some(if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    })
}

/// PyYAML wants a point, and a sign in any exponent.
fn float(text: &str) -> Option<f64> {
    let exponent_is_signed = text
        .split_once(['e', 'E'])
        .is_none_or(|(_, exponent)| exponent.starts_with(['-', '+']));
    let starts_well = text.starts_with('.')
        || text
            .trim_start_matches(['-', '+'])
            .starts_with(|c: char| c.is_ascii_digit());
    let is_float = text.contains('.') && exponent_is_signed && starts_well;
    text.replace('_', "")
        .parse()
        .ok()
        .filter(|value: &f64| is_float && value.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn words_have_the_types_that_pyyaml_gives_them() {
        let words = [
            "0644", "0", "089", "0x1F", "-12", "1_000", "1:30", "0:8300", "1.10", "1e3", "1.0e+3",
            "no", "n", "1.2.3", "_1",
        ];
        let expected = json!([
            420, 0, "089", 31, -12, 1000, 90, "0:8300", 1.1, "1e3", 1000.0, false, "n", "1.2.3",
            "_1"
        ]);
        assert_eq!(
            Json::from(words.map(as_cloud_init_reads).to_vec()),
            expected
        );
    }
}
