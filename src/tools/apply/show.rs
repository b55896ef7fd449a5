//! The survey, as the user reads it.

use serde_json::{Value, json};

use super::compare::{Change, Difference, Present, Verdict};
use super::policy;
use super::survey::{Survey, name_of};
use super::wanted::Wanted;
use crate::base::shell::quote;
use crate::base::yaml;
use crate::tools::mask::masked;

const MOST_LINES: usize = 40;
const HIDDEN: &str = "<masked>";

pub fn survey(survey: &Survey) -> String {
    let mut sections = vec![work(survey), left_alone(survey)];
    let left_over = survey.objects.iter().flat_map(|(wanted, difference)| {
        let fields = match difference {
            Difference::Present(present) => &present.left_over[..],
            _ => &[],
        };
        fields
            .iter()
            .map(|field| format!("{}:{field}", wanted.title))
    });
    sections.push(section(
        "Not in the cluster file, and kept, as `apply` removes nothing:",
        survey.left_over.iter().cloned().chain(left_over),
    ));
    let names = survey.remarks.iter().map(|(name, _)| name.len());
    let width = names.max().unwrap_or_default();
    let remarks = survey.remarks.iter();
    sections.push(section(
        "Nodes, which `apply` does not change:",
        remarks.map(|(name, remark)| format!("{name:width$}  {remark}")),
    ));
    sections.push(section(
        "Can never change, on any node:",
        survey.never.iter().map(ToString::to_string),
    ));
    sections.push(survey.advice.clone());
    sections.retain(|text| !text.is_empty());
    // Names and messages come from the cluster.
    sections
        .join("\n")
        .replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

fn section(heading: &str, lines: impl Iterator<Item = String>) -> String {
    let body: String = lines.map(|line| format!("  {line}\n")).collect();
    if body.is_empty() {
        return body;
    }
    format!("{heading}\n{body}")
}

fn work(survey: &Survey) -> String {
    if !survey.has_work() {
        return "Nothing to apply.\n".into();
    }
    let mut text = String::new();
    for joiner in &survey.joiners {
        let address = joiner.ip.map_or(String::new(), |ip| format!(" at {ip}"));
        text += &format!("admit the server {}{address}\n", joiner.name);
    }
    if !text.is_empty() {
        text += &format!(
            "  Until they have joined, {} lets them reach etcd.\n",
            policy::TITLE
        );
    }
    for (wanted, difference) in survey.objects.iter().filter(|(_, found)| found.has_work()) {
        let title = &wanted.title;
        text += &match difference {
            Difference::Present(present) => change(wanted, present),
            Difference::Awaited => format!(
                "apply {title}, once the cluster is ready for it\n{}",
                whole(wanted)
            ),
            _ => format!("create {title}\n{}", whole(wanted)),
        };
    }
    text
}

fn change(wanted: &Wanted, present: &Present) -> String {
    let lines: String = present.due().map(|change| field(wanted, change)).collect();
    if !present.must_be_made_anew(wanted) {
        return format!("change {}\n{lines}", wanted.title);
    }
    let copies = present.live["parameters"]["linstor.csi.linbit.com/autoPlace"].as_str();
    let kept = match copies {
        Some("1") => "one copy".into(),
        Some(copies) => format!("{copies} copies"),
        None => "their settings".into(),
    };
    format!(
        "delete and make anew {}\n{lines}  Volumes that exist stay, and keep {kept}: see docs/changing.md.\n",
        wanted.title
    )
}

fn left_alone(survey: &Survey) -> String {
    let mut text = String::new();
    for (wanted, difference) in &survey.objects {
        match difference {
            Difference::Absent { verdict, .. } => text += &reason(wanted, None, verdict),
            Difference::Rejected(why) => {
                text += &format!("cannot change {}: {}", wanted.title, masked(why));
            }
            Difference::Present(present) => {
                for change in &present.changes {
                    text += &reason(wanted, Some(change), &change.verdict);
                }
            }
            Difference::Awaited => {}
        }
    }
    text
}

fn reason(wanted: &Wanted, change: Option<&Change>, verdict: &Verdict) -> String {
    let title = &wanted.title;
    let lines = change.map_or(String::new(), |change| field(wanted, change));
    match verdict {
        Verdict::Due => String::new(),
        Verdict::Edited(how) => {
            let name = quote(&name_of(wanted, change.map(|change| &change.field)));
            format!("leave {title}: {how}\n{lines}  To undo that, add --overwrite {name}\n")
        }
        Verdict::Withheld(why) => format!("leave {title}: {why}\n{lines}"),
        Verdict::Never(setting) => format!("leave {title}: `{setting}` can never change\n{lines}"),
    }
}

fn field(
    wanted: &Wanted,
    Change {
        field, old, new, ..
    }: &Change,
) -> String {
    let show = |sign, value: &Value| {
        // Any step of the path may say that this is a secret, and the mask reads only one word.
        let (path, as_word) = (
            field.to_string(),
            field.to_string().replace(['/', '=', ':', ' '], "-"),
        );
        let is_named_secret = masked(&format!("{as_word}: x")).contains(HIDDEN);
        if wanted.is_secret() || (is_named_secret && !value.is_boolean()) {
            return format!("  {sign} {path}: {HIDDEN}\n");
        }
        lines(sign, &json!({path: value}))
    };
    let old = old.as_ref().map_or(String::new(), |old| show('-', old));
    old + &show('+', new)
}

fn whole(wanted: &Wanted) -> String {
    let mut body = wanted.object.as_object().cloned().unwrap_or_default();
    body.retain(|key, _| !["apiVersion", "kind", "metadata"].contains(&key.as_str()));
    if wanted.is_secret() {
        let keys = wanted.object["data"].as_object().into_iter().flatten();
        body = yaml::Map::from_iter(keys.map(|(key, _)| (format!("data.{key}"), HIDDEN.into())));
    }
    if body.is_empty() {
        return String::new();
    }
    lines('+', &body.into())
}

fn lines(sign: char, value: &Value) -> String {
    let text = masked(&yaml::to_string(value));
    let shown = text.lines().take(MOST_LINES);
    let mut lines: String = shown.map(|line| format!("  {sign} {line}\n")).collect();
    if let more @ 1.. = text.lines().count().saturating_sub(MOST_LINES) {
        lines += &format!("  {sign} ... and {more} more lines\n");
    }
    lines
}
