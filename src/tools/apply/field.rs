//! A place in an object, in the terms of the API's `managedFields`.
//!
//! A step is `f:KEY` into a map, or `k:{"name":"x"}` or `v:"x"` into a list. A *set* of fields is a
//! tree of such steps, in which `.` stands for the branch itself.

use std::fmt::{self, Display};

use serde_json::{Value, json};

use crate::base::yaml::Map;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Field(Vec<String>);

impl Field {
    /// From keys that hold no dot.
    pub fn at(path: &str) -> Self {
        Self(path.split('.').map(|key| format!("f:{key}")).collect())
    }

    pub fn then(&self, step: &str) -> Self {
        Self([&self.0[..], &[step.into()]].concat())
    }

    pub fn starts_with(&self, start: &Self) -> bool {
        self.0.starts_with(&start.0)
    }

    /// Absent for an item of a list.
    pub fn key(&self) -> Option<&str> {
        self.0.last()?.strip_prefix("f:")
    }

    /// The first list on the way to it, or else itself.
    pub fn outside_lists(&self) -> Self {
        let keys = self.0.iter().take_while(|step| step.starts_with("f:"));
        Self(keys.cloned().collect())
    }

    pub fn get<'a>(&self, object: &'a Value) -> Option<&'a Value> {
        walk(&self.0, object)
    }

    /// Gives `object` this value. A new item of a list goes where `model` has it.
    pub fn set(&self, object: &mut Value, value: Value, model: &Value) {
        let mut place = object;
        for (depth, step) in self.0.iter().enumerate() {
            if let Some(key) = step.strip_prefix("f:") {
                if !place.is_object() {
                    *place = json!({});
                }
                place = &mut place[key];
                continue;
            }
            let index = position(step, place).unwrap_or_else(|| {
                let mut items = place.as_array().cloned().unwrap_or_default();
                let in_model = walk(&self.0[..depth], model).and_then(|list| position(step, list));
                let index = in_model.unwrap_or(usize::MAX).min(items.len());
                items.insert(index, Value::Null);
                *place = items.into();
                index
            });
            place = &mut place[index];
        }
        *place = value;
    }

    /// Also if the set ends above it, as it does at a value that is only ever replaced whole.
    pub fn is_in(&self, mut set: &Value) -> bool {
        for (depth, step) in self.0.iter().enumerate() {
            match set.get(step) {
                Some(inner) => set = inner,
                None => return depth > 0 && *set == json!({}),
            }
        }
        true
    }
}

fn walk<'a>(steps: &[String], object: &'a Value) -> Option<&'a Value> {
    let mut place = object;
    for step in steps {
        place = match step.strip_prefix("f:") {
            Some(key) => place.get(key)?,
            None => &place[position(step, place)?],
        };
    }
    Some(place).filter(|value| !value.is_null())
}

fn position(step: &str, list: &Value) -> Option<usize> {
    let (kind, text) = step.split_once(':')?;
    let sought: Value = serde_json::from_str(text).ok()?;
    list.as_array()?.iter().position(|item| match &sought {
        Value::Object(keys) if kind == "k" => keys.iter().all(|(key, value)| item[key] == *value),
        whole => item == whole,
    })
}

impl Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut text = String::new();
        for step in &self.0 {
            match step.split_once(':').unwrap_or_default() {
                ("f", key) => text += &format!(".{key}"),
                (_, item) => {
                    let item = item.replace("\":", "=").replace(['{', '}', '"'], "");
                    text += &format!("[{item}]");
                }
            }
        }
        f.write_str(text.strip_prefix('.').unwrap_or(&text))
    }
}

/// The steps that lead on from the top of a set, each with its own set.
pub fn branches(set: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let entries = set.as_object().into_iter().flatten();
    entries
        .map(|(step, inner)| (step.as_str(), inner))
        .filter(|(step, _)| *step != ".")
}

/// The fields of a value whose schema is not known, so that each list counts as one.
pub fn set_of(value: &Value) -> Value {
    let entries = value.as_object().into_iter().flatten();
    Map::from_iter(entries.map(|(key, inner)| (format!("f:{key}"), set_of(inner)))).into()
}

/// The values and the items of lists that `set`, which is below `from`, has and `other` lacks.
pub fn beyond(from: &Field, set: &Value, other: &Value) -> Vec<Field> {
    let mut found = Vec::new();
    for (step, inner) in branches(set) {
        let field = from.then(step);
        let is_whole = branches(inner).next().is_none() || field.key().is_none();
        if is_whole && !field.is_in(other) {
            found.push(field);
        } else {
            found.extend(beyond(&field, inner, other));
        }
    }
    found
}

/// Where a value has something other than a map.
pub fn leaves(value: &Value) -> Vec<Field> {
    beyond(&Field::default(), &set_of(value), &Value::Null)
}

/// A JSON merge patch from `old` to `new`, except that it never removes a key.
pub fn merge_patch(old: &Value, new: &Value) -> Value {
    let (Some(old), Some(new)) = (old.as_object(), new.as_object()) else {
        return new.clone();
    };
    let mut patch = Map::new();
    for (key, value) in new {
        let before = old.get(key).unwrap_or(&Value::Null);
        if before != value {
            patch.insert(key.clone(), merge_patch(before, value));
        }
    }
    patch.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_is_found_by_its_keys_and_a_new_one_keeps_its_place() {
        let model = json!({"env": [{"name": "a"}, {"name": "b", "value": 1}, {"name": "c"}]});
        let mut object = json!({"env": [{"name": "a"}, {"name": "c"}]});
        let item = Field::at("env").then(r#"k:{"name":"b"}"#);
        assert_eq!(item.get(&object), None);
        item.set(&mut object, item.get(&model).unwrap().clone(), &model);
        assert_eq!(object, model);
        assert_eq!(item.then("f:value").to_string(), "env[name=b].value");
        assert_eq!(item.then("f:value").outside_lists(), Field::at("env"));
    }

    #[test]
    fn a_set_holds_what_is_below_its_ends_but_not_below_a_branch_alone() {
        let set = json!({"f:whole": {}, "f:branch": {".": {}}, "f:map": {"f:a": {}}});
        let held = ["whole.x", "branch.x", "map.a", "map.b", "other"];
        assert_eq!(
            held.map(|path| Field::at(path).is_in(&set)),
            [true, false, true, false, false]
        );
    }

    #[test]
    fn a_patch_holds_only_what_differs_and_removes_nothing() {
        let old = json!({"same": 1, "gone": 2, "map": {"a": [1], "b": 2}});
        let new = json!({"same": 1, "map": {"a": [1, 2], "b": 2}, "new": {"c": 3}});
        assert_eq!(
            merge_patch(&old, &new),
            json!({"map": {"a": [1, 2]}, "new": {"c": 3}})
        );
    }
}
