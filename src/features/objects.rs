//! Kubernetes objects: made from the files of `templates/kubernetes/`, and left where the first
//! server applies them.

use anyhow::Result;
use serde_json::Value;

use super::draft::Draft;
use crate::base::assets::{self, Templates};
use crate::base::yaml::{self, Document};
use crate::plan::File;

/// The first server applies its files in the order of their names.
pub(super) const FOLDER: &str = "/etc/cozybake/platform";

pub(super) fn add(draft: &mut Draft, name: &str, objects: &[Value]) -> Result<()> {
    add_file(draft, &format!("{name}.yaml"), objects)
}

/// For an object that is Cozystack's to create.
pub(super) fn add_patch(draft: &mut Draft, name: &str, patch: &[Value]) -> Result<()> {
    if !draft.scripts.contains(&"patch") {
        draft.scripts.push("patch");
    }
    add_file(draft, &format!("{name}.patch"), patch)
}

/// The name's ending chooses how the node program applies the file.
pub(super) fn add_file(draft: &mut Draft, name: &str, objects: &[Value]) -> Result<()> {
    let documents: Vec<_> = objects.iter().map(yaml::to_string).collect();
    let file = File::private(documents.join("---\n"));
    Ok(draft.plan.add_file(format!("{FOLDER}/{name}"), file)?)
}

/// Each value that reads `$NAME` becomes `values[NAME]`, or is left out if that is null. The file
/// is parsed first, so no value needs quoting, and its comments cost no user-data.
pub(super) fn from_template(name: &str, values: Value) -> Vec<Value> {
    let text = assets::text::<Templates>(&format!("kubernetes/{name}.yaml"))
        .expect("the template is built in");
    let documents = Document::parse_all(None, &text).expect("templates are tested");
    let objects = documents
        .iter()
        .map(|document| document.decode().expect("templates are tested"));
    objects
        .filter_map(|object| filled(object, &values))
        .collect()
}

fn filled(template: Value, values: &Value) -> Option<Value> {
    match template {
        Value::String(text) if text.starts_with('$') => match values.get(&text[1..]) {
            Some(Value::Null) => None,
            Some(value) => Some(value.clone()),
            None => panic!("a template names {text}, which has no value"),
        },
        Value::Array(items) => Some(
            items
                .into_iter()
                .filter_map(|item| filled(item, values))
                .collect(),
        ),
        Value::Object(entries) => Some(
            entries
                .into_iter()
                .filter_map(|(key, value)| Some((key, filled(value, values)?)))
                .collect(),
        ),
        constant => Some(constant),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_keep_their_type_are_not_read_again_and_vanish_when_null() {
        let template = json!({"a": "$text", "b": ["$none", "$number", "kept"], "c": "$none"});
        let values = json!({"text": "$number", "number": 1, "none": null});
        assert_eq!(
            filled(template, &values),
            Some(json!({"a": "$number", "b": [1, "kept"]}))
        );
    }
}
