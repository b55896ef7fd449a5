//! `merge_how` tells cloud-init how to lay one part of user-data over those before it. cozybake
//! joins the files itself, and always appends to lists.

use serde_json::Value as Json;

use crate::base::findings::unless_secret;
use crate::base::yaml::{Map, Report, typed};

/// Takes it out of a file's settings, and reports what it asks for in vain.
pub(super) fn take(settings: &mut Map, earlier: &Map, report: &mut Report) {
    for key in ["merge_how", "merge_type"] {
        let Some(how) = settings.shift_remove(key) else {
            continue;
        };
        let mergers = mergers(&how);
        if how.is_null() || mergers.iter().any(|merger| appends_lists(merger)) {
            continue;
        }
        match shared_list(earlier, settings).filter(|_| !mergers.is_empty()) {
            Some(path) => report.error(
                key,
                format!(
                    "cozybake would append {} to an earlier file's, and `{key}` asks for something else",
                    unless_secret(&typed::unmarked(&path))
                ),
                format!("keep that list in one file, or remove `{key}`"),
            ),
            None => report.warn(
                key,
                format!("`{key}` has no effect: cozybake always appends to lists"),
                "remove it",
            ),
        }
    }
}

/// Each as its name followed by its settings. They are written `list(append)+dict()`, or
/// `[{name: list, settings: [append]}]`.
fn mergers(how: &Json) -> Vec<String> {
    match how {
        Json::String(text) => text
            .split('+')
            .filter(|merger| merger.contains('('))
            .map(str::to_lowercase)
            .collect(),
        Json::Array(mergers) => mergers
            .iter()
            .map(|merger| format!("{} {}", merger["name"], merger["settings"]).to_lowercase())
            .collect(),
        _ => Vec::new(),
    }
}

fn appends_lists(merger: &str) -> bool {
    let words = merger.split(|c: char| !c.is_ascii_alphabetic());
    let mut words = words.filter(|word| !word.is_empty());
    words.next() == Some("list") && words.any(|word| word == "append")
}

/// The dotted path of a list that both have.
fn shared_list(earlier: &Map, later: &Map) -> Option<String> {
    later
        .iter()
        .find_map(|(key, value)| match (earlier.get(key)?, value) {
            (Json::Array(_), Json::Array(_)) => Some(key.clone()),
            (Json::Object(earlier), Json::Object(later)) => {
                Some(format!("{key}.{}", shared_list(earlier, later)?))
            }
            _ => None,
        })
}
