//! The sections `k3s` and `rke2`, which have the same keys.

use std::num::NonZeroU16;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::engine::EngineName;
use super::releases::{Digests, Version};
use super::{Config, Node, Role};
use crate::base::values::Url;
use crate::base::yaml::{self, Map};

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct K3s {
    /// Such as `v1.36.2+k3s1` or `v1.36.2+rke2r1`. Default: the one that `cozybake init` writes.
    pub version: Option<Version>,
    /// In place of https://github.com/k3s-io/k3s/releases/download, or the same under rancher/rke2.
    pub url: Option<Url>,
    /// Of k3s's program, or RKE2's archive. Default: built in, or else from the vendor's checksum file.
    pub sha256: Option<Digests>,
    /// Pods on one node. Default: 220.
    pub max_pods: Option<NonZeroU16>,
    /// More keys for the config.yaml of servers. Lists add to ours.
    pub server_config: Map,
    /// The same for agents.
    pub agent_config: Map,
}

/// The keys that one machine passes on: the cluster's, then its own.
pub struct PassedOn<'a>([&'a Map; 2]);

/// One value stands for a list of one.
pub fn items_of(value: &Value) -> &[Value] {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn is_true(value: Option<String>) -> bool {
    value.is_some_and(|text| text == "1" || yaml::as_bool(&text) == Some(true))
}

impl PassedOn<'_> {
    pub fn items(&self, key: &str) -> Vec<String> {
        let entries = self.0.into_iter().flatten();
        let values = entries.filter(|(written, _)| written.trim_end_matches('+') == key);
        let items = values.flat_map(|(_, value)| items_of(value));
        let text_of = |item: &Value| match item {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        };
        items.filter_map(text_of).collect()
    }

    pub fn value(&self, key: &str) -> Option<String> {
        self.items(key).pop()
    }

    pub fn is_on(&self, key: &str) -> bool {
        is_true(self.value(key))
    }

    /// The value of one `name=value` among a key's items. A name alone means true.
    pub fn argument(&self, key: &str, name: &str) -> Option<String> {
        self.items(key).iter().rev().find_map(|item| {
            let item = item.trim_start_matches('-');
            let (written, value) = item.split_once('=').unwrap_or((item, "true"));
            if written == name {
                Some(value.to_owned())
            } else {
                None
            }
        })
    }

    /// Whether the kubelet is told to insist on its sysctls.
    pub fn protects_kernel_defaults(&self) -> bool {
        let key = "protect-kernel-defaults";
        self.is_on(key) || is_true(self.argument("kubelet-arg", key))
    }
}

impl Config {
    pub fn passed_on<'a>(&'a self, node: &'a Node, role: Role) -> PassedOn<'a> {
        let sections = [self.k3s_or_rke2(), node.k3s_or_rke2(self)];
        PassedOn(sections.map(|section| section.config_of(role).1))
    }

    pub fn k3s_or_rke2(&self) -> &K3s {
        if self.engine == EngineName::Rke2 {
            &self.rke2
        } else {
            &self.k3s
        }
    }
}

impl Node {
    pub fn k3s_or_rke2(&self, config: &Config) -> &K3s {
        if config.engine == EngineName::Rke2 {
            &self.rke2
        } else {
            &self.k3s
        }
    }
}

impl K3s {
    /// The pass-through for a role, and its key.
    pub fn config_of(&self, role: Role) -> (&'static str, &Map) {
        match role {
            Role::Server => ("server_config", &self.server_config),
            Role::Agent => ("agent_config", &self.agent_config),
        }
    }
}
