//! Reads an Ignition config, with the configs that it carries inside.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{BYTES_OF_A_VALUE, Contents, Entry, Reader};
use crate::base::yaml;
use crate::plan::UNIT_FOLDER;
use crate::plan::ignition_syntax::read_data_url;

const MAX_DEPTH: usize = 4;

pub(super) fn read(bytes: &[u8], reader: &mut Reader) -> Result<Contents> {
    let mut configs = Configs {
        contents: Contents {
            kind: "Ignition".into(),
            ..Contents::default()
        },
        file_at: HashMap::new(),
        reader,
    };
    configs.config(bytes, 0)?;
    Ok(configs.contents)
}

struct Configs<'a> {
    contents: Contents,
    file_at: HashMap<String, usize>,
    reader: &'a mut Reader,
}

impl Configs<'_> {
    fn config(&mut self, bytes: &[u8], depth: usize) -> Result<()> {
        ensure!(depth < MAX_DEPTH, "its configs are nested too deeply");
        // JSON has no aliases, but a few bytes of it can be a value that takes a hundred.
        let values = bytes.iter().filter(|byte| b",:[".contains(byte)).count();
        self.reader.count(values * BYTES_OF_A_VALUE)?;
        let mut config: Value = serde_json::from_slice(bytes).context("reading JSON")?;
        ensure!(
            config["ignition"]["version"].is_string(),
            "it has no ignition.version"
        );
        if let Some(inner) = self.inline(&config["ignition"]["config"]["replace"])? {
            self.contents.kind += ", gzipped in config.replace";
            return self.config(&inner, depth + 1);
        }
        // The address of a payload is a credential, and ends in its digest.
        if let Some(replace) = config
            .pointer_mut("/ignition/config/replace")
            .filter(|replace| !replace.is_null())
        {
            *replace = "<masked>".into();
        }
        let mut merged = Vec::new();
        take_from(&mut config, "/ignition/config/merge", |child| {
            Ok(self
                .inline(child)?
                .map(|bytes| merged.push(bytes))
                .is_some())
        })?;
        take_from(&mut config, "/storage/files", |file| self.file(file))?;
        take_from(&mut config, "/systemd/units", |unit| self.unit(unit))?;
        let mut settings = yaml::map(config);
        // Under its own name this section would be masked whole.
        let accounts = settings.shift_remove("passwd").unwrap_or_default();
        settings.extend(yaml::map(accounts));
        settings.values_mut().for_each(hide_payloads);
        if !self.contents.settings.is_empty() {
            self.contents.settings += "# merged over that:\n";
        }
        self.contents.settings +=
            &yaml::to_string(&settings).replace("sshAuthorizedKeys:", "ssh_authorized_keys:");
        merged
            .iter()
            .try_for_each(|child| self.config(child, depth + 1))
    }

    /// Nothing for what the machine would fetch.
    fn inline(&mut self, resource: &Value) -> Result<Option<Vec<u8>>> {
        let Some(url) = resource["source"]
            .as_str()
            .filter(|url| url.starts_with("data:"))
        else {
            return Ok(None);
        };
        let bytes = read_data_url(url).context("a data URL is broken")?;
        if resource["compression"] == "gzip" {
            return self.reader.gunzip(&bytes).map(Some);
        }
        Ok(Some(bytes))
    }

    fn file(&mut self, file: &mut Value) -> Result<bool> {
        let path = file["path"]
            .as_str()
            .context("a file has no path")?
            .to_owned();
        let mut entry = Entry {
            mode: file["mode"].as_u64().map_or(0o644, |mode| mode as u32),
            path,
            bytes: Vec::new(),
        };
        let mut has_text = false;
        let mut take = |resource: &mut Value| {
            let bytes = self.inline(resource)?;
            has_text |= bytes.is_some();
            Ok(bytes.map(|bytes| entry.bytes.extend(bytes)).is_some())
        };
        let replaces = file.get_mut("contents").map_or(Ok(false), &mut take)?;
        take_from(file, "/append", take)?;
        let files = &mut self.contents.files;
        match self.file_at.get(&entry.path) {
            Some(&earlier) if has_text && !replaces => files[earlier].bytes.extend(entry.bytes),
            _ if has_text => {
                self.file_at.insert(entry.path.clone(), files.len());
                files.push(entry);
            }
            _ => {}
        }
        if replaces {
            file["contents"].take();
        }
        Ok(has_text && says_only(file, &["path", "mode", "overwrite"]))
    }

    fn unit(&mut self, unit: &mut Value) -> Result<bool> {
        let mut take = |folder: &str, entry: &mut Value| {
            let path = format!(
                "{folder}/{}",
                entry["name"].as_str().context("a unit has no name")?
            );
            if let Some(Value::String(text)) = entry.get_mut("contents").map(Value::take) {
                self.contents.files.push(Entry {
                    path,
                    mode: 0o644,
                    bytes: text.into(),
                });
            }
            Ok(says_only(entry, &["name"]))
        };
        let folder = format!(
            "{UNIT_FOLDER}/{}.d",
            unit["name"].as_str().unwrap_or_default()
        );
        take_from(unit, "/dropins", |drop_in| take(&folder, drop_in))?;
        let is_listed = take(UNIT_FOLDER, unit)?;
        *unit = yaml::map(unit.take()).into();
        Ok(is_listed)
    }
}

/// Such as the key of an encrypted disk, or a bearer token.
fn hide_payloads(value: &mut Value) {
    match value {
        Value::String(text) if text.starts_with("data:") => *text = "data:,<masked>".into(),
        Value::Array(items) => items.iter_mut().for_each(hide_payloads),
        Value::Object(entries) => {
            entries
                .entry("httpHeaders")
                .and_modify(|headers| *headers = "<masked>".into());
            entries.values_mut().for_each(hide_payloads);
        }
        _ => {}
    }
}

fn says_only(entry: &Value, keys: &[&str]) -> bool {
    yaml::map(entry.clone())
        .keys()
        .all(|key| keys.contains(&key.as_str()))
}

/// Removes from a list the items that `take` has dealt with in full.
fn take_from(
    parent: &mut Value,
    pointer: &str,
    mut take: impl FnMut(&mut Value) -> Result<bool>,
) -> Result<()> {
    let Some(Value::Array(items)) = parent.pointer_mut(pointer) else {
        return Ok(());
    };
    for mut item in std::mem::take(items) {
        if !take(&mut item)? {
            items.push(item);
        }
    }
    Ok(())
}
