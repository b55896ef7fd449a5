//! An entry of `nodes` or `agent_groups`.

use std::collections::BTreeMap;
use std::num::NonZeroU16;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::disk::Disk;
use super::engine::EngineName;
use super::host::Host;
use super::install_disk::InstallDisk;
use super::k3s::K3s;
use super::kubeadm::KubeadmNode;
use super::labels::{LabelKey, LabelValue, Taint};
use super::tuning::Tuning;
use super::{Config, netplan};
use crate::base::findings::Refusal;
use crate::base::values::{Address, Mac, Name, not_a};

/// A machine, or an agent group.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Node {
    /// The host name and the Kubernetes node name. A group's machines add their address to it.
    pub name: Name,
    /// Required under `nodes`.
    pub role: Option<Role>,
    /// The address that other nodes use. Servers need one as soon as there is a second machine.
    pub ip: Option<Address>,
    /// Goes into the API's certificate and the kubeconfig only.
    pub public_ip: Option<Address>,
    /// The interface that has `ip`, for static networks and network boot.
    pub mac: Option<Mac>,
    /// In place of the cluster's.
    pub distro: Option<String>,
    /// Kubernetes labels, set when the node first registers.
    #[serde(default)]
    pub labels: BTreeMap<LabelKey, LabelValue>,
    /// Kubernetes taints, set when the node first registers.
    #[serde(default)]
    pub taints: Vec<Taint>,
    /// Overrides the cluster's `host`; lists add to it.
    #[serde(default)]
    pub host: Host,
    /// Overrides the cluster's `k3s`, except what must be the same everywhere.
    #[serde(default)]
    pub k3s: K3s,
    /// The same for `rke2`.
    #[serde(default)]
    pub rke2: K3s,
    /// Overrides the cluster's `kubeadm`.
    #[serde(default)]
    pub kubeadm: KubeadmNode,
    #[serde(skip)]
    max_pods: Option<NonZeroU16>,
    /// Overrides the cluster's `tuning`.
    #[serde(default)]
    pub tuning: Tuning,
    /// Blank disks that become this node's storage pool.
    #[serde(default)]
    pub data_disks: Vec<Disk>,
    /// Static networking: netplan version 2, inline or as the path of a file. It replaces
    /// `network.layout`.
    pub network: Option<netplan::Source>,
    /// Its addresses beside `ip`. Each takes the place of its subnet in the node's netplan.
    #[serde(default)]
    pub addresses: Vec<netplan::Ip>,
    /// MAC addresses by which to find ethernets of the node's netplan, in place of their names.
    #[serde(default)]
    pub macs: BTreeMap<netplan::InterfaceId, Mac>,
    /// The disk that an installer may erase: its name, or a description. There is no default.
    pub install_disk: Option<InstallDisk>,
    /// Lets the first server found an empty cluster over the pools of an earlier one, whose volumes
    /// stay. Its status gives the value, which works once.
    pub start_afresh: Option<OldPools>,
}

impl Node {
    const DEFAULT_MAX_PODS: u16 = 220;

    /// With the cluster's settings wherever the node has none of its own.
    pub fn over(self, config: &Config) -> Self {
        let max_pods = match config.engine {
            EngineName::Kubeadm => self.kubeadm.max_pods.or(config.kubeadm.max_pods),
            _ => self
                .k3s_or_rke2(config)
                .max_pods
                .or(config.k3s_or_rke2().max_pods),
        };
        Self {
            host: self.host.over(&config.host),
            tuning: self.tuning.over(&config.tuning),
            max_pods,
            ..self
        }
    }

    pub fn max_pods(&self) -> u16 {
        self.max_pods
            .map_or(Self::DEFAULT_MAX_PODS, NonZeroU16::get)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Server,
    Agent,
}

checked!(
    /// `pool-` and eight hex digits, as a waiting first server prints them.
    OldPools(String) = parse_old_pools
);

fn parse_old_pools(text: &str) -> Result<String, Refusal> {
    let name = text.to_lowercase();
    match name.strip_prefix("pool-") {
        Some(digits) if digits.len() == 8 && hex::decode(digits).is_ok() => Ok(name),
        _ => Err(not_a(
            "a name of old pools",
            text,
            "copy it from the first server's console or status, such as `pool-1a2b3c4d`",
        )),
    }
}
