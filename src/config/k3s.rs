//! The section `k3s`.

use std::num::NonZeroU16;

use schemars::JsonSchema;
use serde::Deserialize;

use super::releases::{Digests, K3S, Release, Version};
use super::{Config, Role};
use crate::base::values::Url;
use crate::base::yaml::Map;

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct K3s {
    /// Such as `v1.36.2+k3s1`. Default: the one that `cozybake init` writes.
    pub version: Option<Version>,
    /// In place of https://github.com/k3s-io/k3s/releases/download.
    pub url: Option<Url>,
    /// Of the binary. Default: built in, or else from the vendor's checksum file.
    pub sha256: Option<Digests>,
    /// Pods on one node. Default: 220.
    pub max_pods: Option<NonZeroU16>,
    /// More keys for the config.yaml of servers. Lists add to ours.
    pub server_config: Map,
    /// The same for agents.
    pub agent_config: Map,
}

impl Config {
    /// The mirror of the engine's downloads, with its dotted path.
    pub fn engine_url(&self) -> (&'static str, Option<&Url>) {
        ("k3s.url", self.k3s.url.as_ref())
    }
}

impl K3s {
    pub fn release(&self) -> Release {
        K3S.release(&self.version, &self.url, &self.sha256)
    }

    /// The pass-through for a role, and its key.
    pub fn config_of(&self, role: Role) -> (&'static str, &Map) {
        match role {
            Role::Server => ("server_config", &self.server_config),
            Role::Agent => ("agent_config", &self.agent_config),
        }
    }
}
