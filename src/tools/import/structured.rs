//! Inventories and variable files in YAML or JSON.

use std::rc::Rc;

use serde_json::Value as Json;

use super::model::{Inventory, Var, Vars, refuse};
use crate::base::findings::{Findings, Place, unless_secret};
use crate::base::yaml::{self, Document, Node, Value};

pub const EXPORT_HINT: &str = "import what `ansible-inventory -i INVENTORY --list --yaml` prints";

pub fn read(inventory: &mut Inventory, file: &str, text: &str) -> Result<(), Findings> {
    let document = Document::parse(Some(file), text)?;
    if let Some(key) = ["plugin", "_meta"]
        .iter()
        .find(|key| document.root.get(key).is_some())
    {
        return Err(document.refuse(key, "this belongs to a dynamic inventory", EXPORT_HINT));
    }
    for (name, body) in entries(&document, &document.root)? {
        read_group(inventory, &document, name, body)?;
    }
    Ok(())
}

fn read_group(
    inventory: &mut Inventory,
    document: &Document,
    name: &Node,
    body: &Node,
) -> Result<usize, Findings> {
    let group = inventory.group(text(name));
    for (key, value) in entries(document, body)? {
        // One name may stand for a map of it.
        let lone = value.text_unless_null();
        match (text(key), lone) {
            ("hosts", Some(host)) => {
                inventory.add_hosts(group, host, Vars::new(), &place(document, value))?
            }
            ("hosts", None) => {
                for (host, own) in entries(document, value)? {
                    inventory.add_hosts(
                        group,
                        text(host),
                        vars(document, own)?,
                        &place(document, host),
                    )?;
                }
            }
            ("children", Some(child)) => {
                let child = inventory.group(child);
                inventory.add_child(group, child);
            }
            ("children", None) => {
                for (name, body) in entries(document, value)? {
                    let child = read_group(inventory, document, name, body)?;
                    inventory.add_child(group, child);
                }
            }
            ("vars", _) => inventory.groups[group]
                .vars
                .inline
                .push(Rc::new(vars(document, value)?)),
            (other, _) => {
                let message = format!(
                    "the group {} cannot have the key {}",
                    unless_secret(text(name)),
                    unless_secret(other)
                );
                return Err(refuse(
                    &place(document, key),
                    message,
                    "put it under `hosts`, `children` or `vars`",
                ));
            }
        }
    }
    Ok(group)
}

pub fn vars(document: &Document, node: &Node) -> Result<Vars, Findings> {
    let var = |(name, value): &(Node, Node)| {
        (
            text(name).into(),
            Var {
                value: to_json(value),
                place: place(document, name),
            },
        )
    };
    Ok(entries(document, node)?.iter().map(var).collect())
}

/// A `!vault` value becomes the mark that starts its ciphertext.
pub fn to_json(node: &Node) -> Json {
    match &node.value {
        _ if node.is_null() => Json::Null,
        Value::Plain(text) => {
            let number = text
                .parse::<i64>()
                .ok()
                .filter(|number| number.to_string() == **text);
            yaml::as_bool(text)
                .map(Json::from)
                .or(number.map(Json::from))
                .unwrap_or_else(|| (**text).into())
        }
        Value::Text(text) => (**text).into(),
        Value::Tagged(tagged) if tagged.0 == "!unsafe" => tagged.1.clone().into(),
        Value::Tagged(_) => super::scope::VAULT_MARK.into(),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(entries) => entries
            .iter()
            .map(|(key, value)| (text(key), to_json(value)))
            .collect(),
    }
}

fn entries<'a>(document: &Document, node: &'a Node) -> Result<&'a [(Node, Node)], Findings> {
    let keys = node.entries().iter().map(|(key, _)| key);
    for word in keys.chain([node]) {
        if let Some(why) = word.no_break_space() {
            return Err(refuse(&place(document, word), why.message, why.hint));
        }
    }
    match node.value {
        Value::Map(_) => Ok(node.entries()),
        _ if node.is_null() => Ok(&[]),
        _ => Err(refuse(
            &place(document, node),
            "expected a map here",
            "end each name with `:`, and use no `- ` lists",
        )),
    }
}

fn text(key: &Node) -> &str {
    key.text().unwrap_or_default()
}

fn place(document: &Document, node: &Node) -> Place {
    document.place_of(node).expect("the document is a file")
}
