//! Kubernetes objects, made from the files of `templates/kubernetes/`.

use serde_json::Value;

use crate::base::assets::{self, Templates};
use crate::base::yaml::{self, Document};

pub fn to_text(objects: &[Value]) -> String {
    let documents: Vec<_> = objects.iter().map(yaml::to_string).collect();
    documents.join("---\n")
}

/// Each value that reads `$NAME` becomes `values[NAME]`, or is left out if that is null. The file
/// is parsed first, so no value needs quoting, and its comments cost no user-data.
pub fn from_template(name: &str, values: Value) -> Vec<Value> {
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
