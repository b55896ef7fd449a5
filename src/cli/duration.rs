//! Lengths of time on the command line.

use std::time::Duration;

/// A number alone counts seconds.
pub fn parse(text: &str) -> Result<Duration, &'static str> {
    if let Ok(seconds) = text.parse::<u32>() {
        return Ok(Duration::from_secs(seconds.into()));
    }
    // `5ms` is a slip for `5m`, and `5M` would be months.
    let is_plain = text
        .chars()
        .all(|c| c.is_ascii_digit() || "dhms".contains(c))
        && !text.contains("ms");
    match humantime::parse_duration(text) {
        Ok(time) if is_plain && time.as_secs() <= u32::MAX.into() => Ok(time),
        _ => Err("write it like 90s, 45m, 1h30m or 7d"),
    }
}

#[test]
fn times_have_units() {
    let seconds = |text| parse(text).ok().map(|time| time.as_secs());
    assert_eq!(
        ["90", "90s", "45m", "1h30m", "2d", "0"].map(seconds),
        [90, 90, 2700, 5400, 172_800, 0].map(Some)
    );
    for wrong in ["", "1h30", "5ms", "-1", "1.5h", "99999999999h"] {
        assert_eq!(seconds(wrong), None, "{wrong}");
    }
}
