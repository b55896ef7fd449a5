//! A schedule as cron writes it, and as systemd does.

use std::collections::BTreeSet;

use crate::base::findings::Refusal;
use crate::base::values::not_a;

const HINT: &str = "give minute, hour, day, month and weekday, such as \"0 */6 * * *\"";
const WEEKDAYS: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];
const LONGEST_MONTHS: [usize; 12] = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

checked!(
    /// The five fields of cron, in UTC; or `@hourly`, `@daily`, `@weekly` or `@monthly`.
    Schedule(String) = parse_schedule
);

impl Default for Schedule {
    fn default() -> Self {
        "0 */6 * * *".parse().expect("it is a schedule")
    }
}

impl Schedule {
    /// The value of a timer's `OnCalendar`.
    pub fn on_calendar(&self) -> &str {
        &self.0
    }
}

fn parse_schedule(text: &str) -> Result<String, Refusal> {
    let lower = text.to_lowercase();
    let fields = match lower.as_str() {
        "@hourly" => "0 * * * *",
        "@daily" | "@midnight" => "0 0 * * *",
        "@weekly" => "0 0 * * 0",
        "@monthly" => "0 0 1 * *",
        fields => fields,
    };
    let unreadable = || not_a("a schedule", text, HINT);
    let [minute, hour, day, month, weekday] = fields.split_whitespace().collect::<Vec<_>>()[..]
    else {
        return Err(unreadable());
    };
    let minutes = values(minute, 0, 59, &[]).ok_or_else(unreadable)?;
    let hours = values(hour, 0, 23, &[]).ok_or_else(unreadable)?;
    let days = values(day, 1, 31, &[]).ok_or_else(unreadable)?;
    let months = values(month, 1, 12, &MONTHS).ok_or_else(unreadable)?;
    // Sunday is both 0 and 7.
    let weekdays = values(weekday, 0, 7, &WEEKDAYS).ok_or_else(unreadable)?;
    let weekdays: BTreeSet<_> = weekdays.iter().map(|day| WEEKDAYS[day % 7]).collect();

    if !day.starts_with('*') && !weekday.starts_with('*') {
        return Err(Refusal::new(
            "cron programs disagree on a schedule with both a day and a weekday",
            "make one of them `*`",
        ));
    }
    let has_day = |month: &usize| days.first() <= Some(&LONGEST_MONTHS[month - 1]);
    if !months.iter().any(has_day) {
        return Err(Refusal::new("that day never comes", HINT));
    }

    let mut calendar = String::new();
    if weekdays.len() < 7 {
        calendar += &format!("{} ", Vec::from_iter(weekdays).join(","));
    }
    if days.len() < 31 || months.len() < 12 {
        calendar += &format!("*-{}-{} ", list(&months, 12), list(&days, 31));
    }
    Ok(format!(
        "{calendar}{}:{} UTC",
        list(&hours, 24),
        list(&minutes, 60)
    ))
}

/// What a field such as `1,10-20/5` stands for. `names` count from `first`.
fn values(field: &str, first: usize, last: usize, names: &[&str]) -> Option<BTreeSet<usize>> {
    let number = |word: &str| {
        let named = names.iter().position(|name| *name == word);
        let value = named.map(|index| first + index).or(word.parse().ok())?;
        (first..=last).contains(&value).then_some(value)
    };
    let mut values = BTreeSet::new();
    for item in field.split(',') {
        let (range, step) = match item.split_once('/') {
            Some((range, step)) => (range, Some(step.parse().ok()?)),
            None => (item, None),
        };
        let (from, to) = match range.split_once('-') {
            Some((from, to)) => (number(from)?, number(to)?),
            None if range == "*" => (first, last),
            None if step.is_some() => (number(range)?, last),
            None => (number(range)?, number(range)?),
        };
        // `*/90` does not mean every 90 minutes.
        let step = step.unwrap_or(1);
        if from > to || !(1..=last + 1).contains(&step) {
            return None;
        }
        values.extend((from..=to).step_by(step));
    }
    Some(values)
}

fn list(values: &BTreeSet<usize>, possible: usize) -> String {
    if values.len() == possible {
        return "*".into();
    }
    let numbers: Vec<_> = values.iter().map(ToString::to_string).collect();
    numbers.join(",")
}
