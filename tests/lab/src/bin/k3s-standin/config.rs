//! `config.yaml`, its drop-ins and the environment, merged as k3s merges them.

use std::collections::BTreeMap;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use serde_json::{Map, Value};

use crate::{flags, system};

const FILE: &str = "/etc/rancher/k3s/config.yaml";

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Server,
    Agent,
}

#[derive(Default)]
pub struct Config(BTreeMap<String, Vec<String>>);

impl Config {
    pub fn load(role: Role) -> Result<Self> {
        let mut files = Vec::new();
        for entry in fs::read_dir(format!("{FILE}.d")).into_iter().flatten() {
            files.push(entry?.path().display().to_string());
        }
        files.retain(|file| file.ends_with(".yaml") || file.ends_with(".yml"));
        files.sort();
        if system::exists(FILE) {
            files.insert(0, FILE.into());
        }
        let mut config = Self::default();
        for file in files {
            config
                .merge(role, &system::read(&file)?)
                .with_context(|| format!("reading {file}"))?;
        }
        // Keys become flags, and flags beat the environment.
        for (key, variable) in flags::FROM_ENVIRONMENT {
            if let Some(value) = env::var(variable).ok().filter(|value| !value.is_empty()) {
                config.0.entry(key.into()).or_insert(vec![value]);
            }
        }
        Ok(config)
    }

    /// Lays a command line over the files. Only the flags for a path take the next word.
    pub fn with_flags(mut self, words: &[&str], known: &str) -> Result<Self> {
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let flag = word.trim_start_matches('-');
            let (key, value) = match flag.split_once('=') {
                Some(both) => both,
                None if flag.ends_with("-dir") || flag.ends_with("-path") => {
                    (flag, *words.next().context("flag needs an argument")?)
                }
                None => (flag, "true"),
            };
            if !known.split(' ').any(|name| name == key) {
                bail!("flag provided but not defined: -{key}");
            }
            self.0.insert(key.into(), vec![value.into()]);
        }
        Ok(self)
    }

    fn merge(&mut self, role: Role, yaml: &str) -> Result<()> {
        let document: Option<Map<String, Value>> = serde_saphyr::from_str(yaml)?;
        for (written, value) in document.unwrap_or_default() {
            let key = written.trim_end_matches('+');
            if role == Role::Agent && !flags::on_agent(key) {
                bail!("flag provided but not defined: -{key}");
            }
            if role == Role::Server && !flags::on_server(key) {
                system::log(
                    "warning",
                    format!("Unknown flag --{key} found in config.yaml, skipping"),
                );
                continue;
            }
            let values = self.0.entry(key.into()).or_default();
            if key == written {
                values.clear();
            }
            match value {
                Value::Array(items) => values.extend(items.iter().map(text)),
                scalar => values.push(text(&scalar)),
            }
        }
        Ok(())
    }

    pub fn list(&self, key: &str) -> &[String] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    /// A list whose items may themselves be separated by commas.
    pub fn split(&self, key: &str) -> Vec<String> {
        self.list(key)
            .iter()
            .flat_map(|item| item.split(','))
            .map(String::from)
            .collect()
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.list(key)
            .last()
            .map(String::as_str)
            .filter(|value| !value.is_empty())
    }

    pub fn enabled(&self, key: &str) -> bool {
        self.get(key) == Some("true")
    }

    /// A token, given in place or in the file that `KEY-file` names.
    pub fn secret(&self, key: &str) -> Result<Option<String>> {
        match self.get(&format!("{key}-file")) {
            Some(file) => Ok(Some(system::read(file)?.trim().into())),
            None => Ok(self.get(key).map(String::from)),
        }
    }

    pub fn port(&self, key: &str, default: u16) -> Result<u16> {
        self.get(key).map_or(Ok(default), |port| {
            port.parse()
                .with_context(|| format!("invalid value for flag -{key}"))
        })
    }

    pub fn critical(&self) -> BTreeMap<String, String> {
        let servicelb = self.split("disable").contains(&"servicelb".into());
        flags::CRITICAL
            .iter()
            .map(|(key, default)| (key.to_string(), self.get(key).unwrap_or(default).into()))
            .chain([("disable-servicelb".into(), servicelb.to_string())])
            .collect()
    }
}

fn text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), String::from)
}
