//! The cluster file as the user wrote it. Doc comments here become the JSON Schema and docs/cluster-file.md.

pub mod bundle;
pub mod cozystack;
pub mod disk;
pub mod hardening;
pub mod host;
pub mod installers;
pub mod k3s;
mod labels;
pub mod load_balancer;
pub mod lock;
pub mod manifests;
pub mod netplan;
pub mod new_file;
pub mod payload;
pub mod pki;
pub mod proxy;
pub mod registries;
pub mod releases;
pub mod schema;
pub mod secrets;
pub mod storage;
pub mod tuning;

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::values::{Address, Cidr, Endpoint, HostName, Mac, Name, SshKey, Word};
use crate::catalog::provider::Provider;
use bundle::Bundle;
use cozystack::Cozystack;
use disk::Disk;
use hardening::Hardening;
use host::{Host, ZfsChoice};
use installers::InstallerSettings;
use k3s::K3s;
use load_balancer::LoadBalancer;
use lock::Part;
use manifests::Manifest;
use proxy::Proxy;
use registries::Registries;
use releases::{Digests, Helm};
use storage::{Backend, Storage};
use tuning::Tuning;

pub use labels::{LabelKey, LabelValue, Taint};

pub const FILE_NAME: &str = "cozybake.yaml";

/// One k3s cluster that runs Cozystack.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The cluster's name, for kubeconfigs and cloud resources. Default: `cozystack`.
    pub name: Option<Name>,
    /// What the machines run, such as `rocky10`. Case and punctuation are free. Required.
    pub distro: Option<String>,
    /// Where the machines run, which sets the size limit of their files. Default: `generic`.
    pub provider: Provider,
    /// Keeps each machine's files and secrets out of its user-data, which then has no size limit to meet.
    pub payload: payload::Payload,
    /// Public keys for the image's default user.
    pub ssh_authorized_keys: Vec<SshKey>,
    /// The machines. The first server founds the cluster and installs Cozystack. Default: one server.
    pub nodes: Vec<Node>,
    /// Each is one file for any number of agents, which find their own name and address.
    pub agent_groups: Vec<Node>,
    /// How the Kubernetes API is reached.
    pub api: Api,
    /// Address ranges.
    pub network: Network,
    /// How the operating system is prepared.
    pub host: Host,
    /// The k3s release and its configuration.
    pub k3s: K3s,
    /// The Helm release that the first server uses.
    pub helm: Helm,
    /// The platform.
    pub cozystack: Cozystack,
    /// Pools on the nodes' `data_disks`, and NFS.
    pub storage: Storage,
    /// Addresses for Services of type LoadBalancer, through MetalLB.
    pub load_balancer: Option<LoadBalancer>,
    /// Your own Kubernetes objects, applied last: files, or `{url, sha256}`.
    pub manifests: Vec<Manifest>,
    /// An HTTP proxy for everything that a node downloads.
    pub proxy: Option<Proxy>,
    /// Container registry mirrors and logins.
    pub registries: Registries,
    /// `cis` applies the k3s hardening guide, as far as Cozystack allows. Default: `none`.
    pub hardening: Hardening,
    /// CPUs, memory and devices, for every node.
    pub tuning: Tuning,
    /// Your own cloud-config files, merged in for the distros that use cloud-init.
    pub cloud_config: Vec<PathBuf>,
    /// Where nodes find the files that `cozybake bundle` gathered.
    pub bundle: Option<Bundle>,
    /// Your own Ignition configs, merged in for the distros that use Ignition.
    pub ignition: Vec<PathBuf>,
    /// By distro: where its installer comes from, for `serve` and `iso --installer`.
    pub installers: BTreeMap<String, InstallerSettings>,
}

impl Config {
    /// The `sha256` that is set for a part.
    pub fn given_digests(&self, part: Part) -> Option<&Digests> {
        match part {
            Part::Engine => self.k3s.sha256.as_ref(),
            Part::Helm => self.helm.sha256.as_ref(),
            Part::EngineImages => None,
        }
    }

    pub fn storage_backend(&self) -> Backend {
        let default = if self.host.zfs == Some(ZfsChoice::True) { Backend::Zfs } else { Backend::Lvm };
        self.storage.backend.unwrap_or(default)
    }
}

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
    /// Overrides the cluster's `tuning`.
    #[serde(default)]
    pub tuning: Tuning,
    /// Blank disks that become this node's storage pool.
    #[serde(default)]
    pub data_disks: Vec<Disk>,
    /// Static networking: netplan version 2, inline or as the path of a file.
    pub network: Option<netplan::Source>,
    /// The disk that an installer may erase. There is no default.
    pub install_disk: Option<Disk>,
}

impl Node {
    const DEFAULT_MAX_PODS: u16 = 220;

    /// With the cluster's settings wherever the node has none of its own.
    pub fn over(self, config: &Config) -> Self {
        Self {
            host: self.host.over(&config.host),
            tuning: self.tuning.over(&config.tuning),
            k3s: K3s { max_pods: self.k3s.max_pods.or(config.k3s.max_pods), ..self.k3s },
            ..self
        }
    }

    pub fn max_pods(&self) -> u16 {
        self.k3s.max_pods.map_or(Self::DEFAULT_MAX_PODS, NonZeroU16::get)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Server,
    Agent,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Api {
    /// A name or load balancer in front of the servers, for kubeconfigs. Default: `vip`, else the first server.
    pub endpoint: Option<Endpoint>,
    /// A free address on the servers' network, which kube-vip moves to a server that is up.
    pub vip: Option<Address>,
    /// The interface for `vip`. Default: the one with the default route.
    pub vip_interface: Option<Word>,
    /// The port that servers listen on; the next one is taken too. Default: 6443.
    pub port: Option<NonZeroU16>,
    /// More names and addresses for the API's certificate.
    pub tls_sans: Vec<HostName>,
}

impl Api {
    pub const DEFAULT_PORT: u16 = 6443;

    pub fn port(&self) -> u16 {
        self.port.map_or(Self::DEFAULT_PORT, NonZeroU16::get)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Network {
    /// Default: 10.42.0.0/16.
    pub pod_cidr: Cidr,
    /// Default: the first address of `pod_cidr`.
    pub pod_gateway: Option<Address>,
    /// Default: 10.43.0.0/16.
    pub service_cidr: Cidr,
    /// Kube-OVN's link between nodes and pods. Default: 100.64.0.0/16.
    pub join_cidr: Cidr,
    /// Where the nodes are; firewalls trust these. Default: the /24 of each private server address, else the address alone.
    pub node_cidrs: Vec<Cidr>,
    /// Gives each node that has an `ip` and a `mac` that address statically, with this prefix length.
    pub prefix: Option<u8>,
    /// The default route of static addresses.
    pub gateway: Option<Address>,
    /// The name servers of static addresses.
    pub dns: Vec<Address>,
}

impl Default for Network {
    fn default() -> Self {
        let range = |a, b| Cidr(ipnet::Ipv4Net::new_assert([a, b, 0, 0].into(), 16));
        Self {
            pod_cidr: range(10, 42),
            pod_gateway: None,
            service_cidr: range(10, 43),
            join_cidr: range(100, 64),
            node_cidrs: Vec::new(),
            prefix: None,
            gateway: None,
            dns: Vec::new(),
        }
    }
}

impl Network {
    /// The ranges inside the cluster, each with its key.
    pub fn cluster_ranges(&self) -> [(&'static str, Cidr); 3] {
        [("pod_cidr", self.pod_cidr), ("service_cidr", self.service_cidr), ("join_cidr", self.join_cidr)]
    }
}
