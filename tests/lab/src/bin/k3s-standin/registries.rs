//! `registries.yaml`, turned into containerd's own settings by k3s's rules.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use reqwest::Url;
use serde::Deserialize;
use serde_json::json;

use crate::config::Config;
use crate::system;

/// The registries that the lab's own stands for, and where that is.
const PUBLIC: [&str; 2] = ["docker.io", "ghcr.io"];
const LAB_REGISTRY: &str = "http://10.0.0.1:5000";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Registries {
    mirrors: BTreeMap<String, Mirror>,
    configs: BTreeMap<String, Host>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Mirror {
    endpoint: Vec<String>,
}

#[derive(Deserialize)]
struct Host {
    auth: Option<Login>,
}

#[derive(Deserialize)]
struct Login {
    username: String,
    password: String,
}

impl Registries {
    pub fn load(config: &Config) -> Result<Self> {
        let file = config
            .get("private-registry")
            .unwrap_or("/etc/rancher/k3s/registries.yaml");
        if !system::exists(file) {
            return Ok(Self::default());
        }
        serde_saphyr::from_str(&system::read(file)?).with_context(|| format!("reading {file}"))
    }

    /// A `hosts.toml` for each registry: its mirrors, then the registry itself if it has none or
    /// `fallback` allows it.
    pub fn write_hosts(&self, folder: &str, fallback: bool) -> Result<()> {
        let named = self
            .mirrors
            .keys()
            .map(String::as_str)
            .filter(|name| *name != "*");
        for registry in named.chain(PUBLIC).collect::<BTreeSet<_>>() {
            let mirror = self.mirrors.get(registry).or(self.mirrors.get("*"));
            let mut endpoints = mirror.map_or_else(Vec::new, |mirror| mirror.endpoint.clone());
            if fallback || endpoints.is_empty() {
                endpoints.push(
                    if PUBLIC.contains(&registry) {
                        LAB_REGISTRY
                    } else {
                        registry
                    }
                    .into(),
                );
            }
            system::write(
                &format!("{folder}/{registry}/hosts.toml"),
                &hosts(&endpoints)?,
            )?;
        }
        Ok(())
    }

    /// More tables for containerd's `config.toml`.
    pub fn logins(&self) -> String {
        let mut tables = String::new();
        for (host, Host { auth }) in &self.configs {
            if let Some(Login { username, password }) = auth {
                let [host, username, password] = [host, username, password].map(|text| json!(text));
                tables += &format!(
                    "[plugins.\"io.containerd.grpc.v1.cri\".registry.configs.{host}.auth]\n"
                );
                tables += &format!("username = {username}\npassword = {password}\n");
            }
        }
        tables
    }
}

/// containerd tries `server` after the others, and the registry itself if there is no `server`.
fn hosts(endpoints: &[String]) -> Result<String> {
    let (last, others) = endpoints.split_last().context("an endpoint")?;
    let (url, path) = locate(last)?;
    let mut text = format!("server = \"{url}\"\n{path}[host]\n");
    for endpoint in others {
        let (url, path) = locate(endpoint)?;
        text += &format!("[host.\"{url}\"]\ncapabilities = [\"pull\", \"resolve\"]\n{path}");
    }
    Ok(text)
}

/// An endpoint's URL, and the setting that goes with it. A path of its own is used as it stands,
/// with no `/v2` added.
fn locate(endpoint: &str) -> Result<(Url, &'static str)> {
    let scheme = if endpoint.contains("://") {
        ""
    } else {
        "https://"
    };
    let url = Url::parse(&format!("{scheme}{endpoint}"))?;
    let setting = if ["/", "/v2"].contains(&url.path()) {
        ""
    } else {
        "override_path = true\n"
    };
    Ok((url, setting))
}
