//! The flags that describe a cluster in place of its file.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::source::Source;
use crate::base::findings::{Findings, Refusal, bad_input};
use crate::base::input;
use crate::base::values::{HostName, SshKey};
use crate::base::yaml::{self, Map};
use crate::catalog::profile::{self, Profiles};
use crate::catalog::provider::Provider;
use crate::cluster::Cluster;
use crate::config::engine::EngineName;

#[derive(clap::Args, Default)]
pub struct Flags {
    /// What the machines run, such as rocky10 or ubuntu2404
    #[arg(long)]
    pub(super) distro: Option<String>,
    /// What runs Kubernetes [default: k3s]
    #[arg(long, ignore_case = true)]
    engine: Option<EngineName>,
    /// Where they run [default: generic]
    #[arg(long, ignore_case = true)]
    provider: Option<Provider>,
    /// A public key, or a file of them
    #[arg(long = "ssh-key", value_name = "KEY|FILE", allow_hyphen_values = true)]
    pub(super) ssh_keys: Vec<String>,
    /// The domain for the dashboard and tenants
    #[arg(long, value_name = "DOMAIN")]
    root_host: Option<HostName>,
    /// Publish the dashboard on each server's own address
    #[arg(long, requires = "root_host")]
    ingress: bool,
}

impl Flags {
    pub fn of(distro: Option<String>, engine: Option<EngineName>) -> Self {
        Self {
            distro,
            engine,
            ..Self::default()
        }
    }

    /// As the top of a cluster file.
    pub fn settings(&self, source: &Source) -> Result<Map> {
        let distro = self.distro.clone().or(source
            .profiles
            .first()
            .map(|path| profile::name_of_file(path)));
        let distro = distro.ok_or_else(|| {
            bad_input(
                "`--distro` is missing",
                format!(
                    "add `--distro` with one of {}",
                    profile::built_in_names().join(", ")
                ),
            )
        })?;
        Ok(yaml::map(json!({
            "distro": Profiles::new(&source.profiles)?.get(&distro).map_err(Findings::from)?.name,
            "engine": self.engine,
            "provider": self.provider,
            "ssh_authorized_keys": self.keys()?,
            "cozystack": {
                "root_host": self.root_host,
                "ingress": yaml::only_if_true(self.ingress),
                "ingress_on_servers": yaml::only_if_true(self.ingress),
            },
        })))
    }

    fn keys(&self) -> Result<Vec<SshKey>, Findings> {
        let mut keys = Vec::new();
        for given in &self.ssh_keys {
            if given.contains(char::is_whitespace) && !Path::new(given).exists() {
                keys.push(given.parse()?);
                continue;
            }
            let text = input::read_text(Path::new(given))?;
            let lines = text.split(['\n', '\r']).map(str::trim).zip(1..);
            let lines: Vec<_> = lines.filter(|(line, _)| SshKey::is_meant(line)).collect();
            // An empty file is refused like any other text that is no key.
            for (line, number) in if lines.is_empty() {
                vec![("", 1)]
            } else {
                lines
            } {
                let placed = |why: Refusal| {
                    Refusal::new(format!("{given}:{number}: {}", why.message), why.hint)
                };
                keys.push(line.parse().map_err(placed)?);
            }
        }
        Ok(keys)
    }

    pub(super) fn agree_with(&self, cluster: &Cluster, source: &Source) -> Result<()> {
        let config = &cluster.config;
        let distro = self
            .distro
            .as_ref()
            .map(|name| {
                Profiles::new(&source.profiles)?
                    .get(name)
                    .map_err(Findings::from)
            })
            .transpose()?;
        let contradictions = [
            (
                "--distro",
                "distro",
                distro.is_some_and(|distro| {
                    cluster
                        .profiles()
                        .iter()
                        .any(|used| used.name != distro.name)
                }),
            ),
            (
                "--engine",
                "engine",
                self.engine.is_some_and(|engine| engine != config.engine),
            ),
            (
                "--provider",
                "provider",
                self.provider
                    .is_some_and(|provider| provider != config.provider),
            ),
            (
                "--ssh-key",
                "ssh_authorized_keys",
                self.keys()?
                    .iter()
                    .any(|key| !config.ssh_authorized_keys.contains(key)),
            ),
            (
                "--root-host",
                "cozystack.root_host",
                self.root_host.is_some() && self.root_host != config.cozystack.root_host,
            ),
            (
                "--ingress",
                "cozystack.ingress_on_servers",
                self.ingress && !config.cozystack.ingress_on_servers,
            ),
        ];
        let mut findings = Findings::default();
        for (flag, key, _) in contradictions
            .iter()
            .filter(|(_, _, contradicts)| *contradicts)
        {
            findings.extend(cluster.document.refuse(
                key,
                format!("`{flag}` contradicts the cluster file"),
                format!("drop the flag, or set `{key}` in the file"),
            ));
        }
        findings.into_result()?;
        Ok(())
    }
}
