//! Inventories in Ansible's INI form.

use std::collections::HashSet;
use std::rc::Rc;

use serde_json::Value as Json;

use super::model::{Inventory, Var, Vars, refuse};
use super::structured;
use crate::base::findings::{Findings, Place, unless_secret};
use crate::base::yaml::Document;

enum Section {
    Hosts,
    Children,
    Vars,
}

pub fn read(inventory: &mut Inventory, file: &str, text: &str) -> Result<(), Findings> {
    let mut declared: HashSet<_> = (0..inventory.groups.len()).collect();
    let (mut group, mut section) = (inventory.group("ungrouped"), Section::Hosts);
    declared.insert(group);
    let mut named = Vec::new();
    let file = std::sync::Arc::<str>::from(file);
    for (line, number) in text.split(['\n', '\r']).map(str::trim).zip(1..) {
        let place = Place {
            file: file.clone(),
            line: number,
            column: 1,
        };
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        if line.starts_with("```") {
            return Err(refuse(
                &place,
                "this is a Markdown fence",
                "remove the lines of ```",
            ));
        }
        if let Some(title) = without_comment(line)
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
        {
            let name;
            (name, section) = parse_title(title, &place)?;
            group = inventory.group(name);
            match section {
                Section::Vars => {
                    named.push((group, place));
                    inventory.groups[group].vars.inline.push(Rc::default());
                }
                _ => drop(declared.insert(group)),
            }
            continue;
        }
        match section {
            Section::Hosts => add_hosts(inventory, group, line, &place)?,
            Section::Children => {
                let child = inventory.group(without_comment(line));
                inventory.add_child(group, child);
                named.push((child, place));
            }
            Section::Vars => {
                let vars = inventory.groups[group]
                    .vars
                    .inline
                    .last_mut()
                    .and_then(Rc::get_mut);
                vars.expect("the title added these")
                    .extend([assignment(line, &place)?]);
            }
        }
    }
    match named.iter().find(|(group, _)| !declared.contains(group)) {
        Some((group, place)) => {
            let message = format!(
                "the group {} has no section",
                unless_secret(&inventory.groups[*group].name)
            );
            Err(refuse(
                place,
                message,
                "check its spelling; Ansible refuses this too",
            ))
        }
        None => Ok(()),
    }
}

fn without_comment(line: &str) -> &str {
    line.split('#').next().unwrap_or(line).trim_end()
}

/// Unlike a shell, Ansible starts a comment in the middle of a word too.
fn before_comment(line: &str) -> &str {
    let (mut quote, mut is_escaped) = (None, false);
    for (at, character) in line.char_indices() {
        match (character, quote) {
            _ if is_escaped => is_escaped = false,
            ('\\', None | Some('"')) => is_escaped = true,
            ('#', None) => return &line[..at],
            ('"' | '\'', None) => quote = Some(character),
            (_, Some(open)) if character == open => quote = None,
            _ => {}
        }
    }
    line
}

fn parse_title<'a>(title: &'a str, place: &Place) -> Result<(&'a str, Section), Findings> {
    let (name, kind) = title.split_once(':').unwrap_or((title, "hosts"));
    let section = match kind {
        _ if name.is_empty() || name.contains(|c: char| c.is_whitespace() || c == ']') => None,
        "hosts" => Some(Section::Hosts),
        "children" => Some(Section::Children),
        "vars" => Some(Section::Vars),
        _ => None,
    };
    let hint = "write [NAME], [NAME:children] or [NAME:vars], without spaces";
    Ok((
        name,
        section.ok_or_else(|| refuse(place, "this is not the title of a section", hint))?,
    ))
}

fn add_hosts(
    inventory: &mut Inventory,
    group: usize,
    line: &str,
    place: &Place,
) -> Result<(), Findings> {
    let words = shlex::split(before_comment(line))
        .ok_or_else(|| refuse(place, "a quote is not closed", "close it on this line"))?;
    let Some((pattern, assignments)) = words.split_first() else {
        return Ok(());
    };
    if pattern.contains(['=', ',']) || pattern.ends_with(':') && !pattern.ends_with("::") {
        return Err(refuse(
            place,
            "this line does not start with a host",
            "write `HOST name=value ...`, one host a line",
        ));
    }
    let vars: Vars = assignments
        .iter()
        .map(|word| assignment(word, place))
        .collect::<Result<_, _>>()?;
    inventory.add_hosts(group, pattern, vars, place)
}

fn assignment(text: &str, place: &Place) -> Result<(String, Var), Findings> {
    let (name, value) = text.split_once('=').ok_or_else(|| {
        refuse(
            place,
            "expected `name=value`",
            "quote a value that holds spaces; start a comment with `#`",
        )
    })?;
    Ok((
        name.trim().into(),
        Var {
            value: literal(value.trim()),
            place: place.clone(),
        },
    ))
}

/// Ansible takes a Python literal where it finds one, and text otherwise. YAML reads those literals
/// alike.
fn literal(text: &str) -> Json {
    let is_word = matches!(without_comment(text), "True" | "False")
        || without_comment(text).parse::<i64>().is_ok();
    let is_literal = is_word || text.starts_with(['"', '\'', '[', '{']) && !text.starts_with("{{");
    let parsed = if is_literal {
        Document::parse(None, text).ok()
    } else {
        None
    };
    match parsed {
        Some(document) => structured::to_json(&document.root),
        None if text == "None" => Json::Null,
        None => text.into(),
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::base::seeded(1000))]

    #[test]
    fn any_text_is_refused_or_puts_each_host_in_a_group(
        text in r#"((\[(a|b|all)(:vars|:children)?\]|a|b|h\[1:3\]|[h:22é]{1,3})( x=[\[\]{}'"\\#,:1 *&!]{0,5})?[\n\r]){0,8}"#,
    ) {
        let mut inventory = Inventory::new();
        if read(&mut inventory, "hosts", &text).and_then(|()| inventory.finish()).is_ok() {
            for (number, host) in inventory.hosts.iter().enumerate() {
                proptest::prop_assert!(!host.name.is_empty());
                proptest::prop_assert!(inventory.members(&host.groups).contains(&number));
            }
        }
    }
}
