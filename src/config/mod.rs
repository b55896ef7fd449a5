//! The cluster file as the user wrote it. Doc comments here become the JSON Schema and
//! docs/cluster-file.md.

mod api;
pub mod backup;
pub mod binding;
pub mod bundle;
pub mod companions;
pub mod cozystack;
pub mod disk;
pub mod engine;
pub mod hardening;
pub mod host;
pub mod install_disk;
pub mod installers;
mod join;
pub mod k3s;
pub mod kubeadm;
mod labels;
pub mod load_balancer;
pub mod lock;
pub mod made_up_secrets;
pub mod manifests;
pub mod netplan;
mod network;
pub mod new_file;
mod node;
pub mod payload;
pub mod pki;
pub mod proxy;
pub mod registries;
pub mod releases;
mod schedule;
pub mod schema;
pub mod secrets;
pub mod storage;
pub mod tuning;

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::values::{Name, SshKey};
use crate::catalog::provider::Provider;
use backup::Backup;
use bundle::Bundle;
use cozystack::Cozystack;
use engine::{EngineName, Part};
use hardening::Hardening;
use host::{Host, ZfsChoice};
use installers::InstallerSettings;
use join::Join;
use k3s::K3s;
use kubeadm::Kubeadm;
use load_balancer::LoadBalancer;
use lock::PerArchitecture;
use manifests::Manifest;
use proxy::Proxy;
use registries::Registries;
use releases::Helm;
use storage::{Backend, Storage};
use tuning::Tuning;

pub use api::Api;
pub use labels::{LabelKey, LabelValue, Taint};
pub use network::Network;
pub use node::{Node, Role};

pub const FILE_NAME: &str = "cozybake.yaml";
pub const DEFAULT_NAME: &str = "cozystack";

/// One Kubernetes cluster that runs Cozystack.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The cluster's name, for kubeconfigs and cloud resources. Default: `cozystack`.
    pub name: Option<Name>,
    /// What the machines run, such as `rocky10`. Case and punctuation are free. Required.
    pub distro: Option<String>,
    /// What runs Kubernetes. It cannot change once the cluster exists. Default: `k3s`.
    pub engine: EngineName,
    /// For agents of a cluster that something else made. `cozybake init --join` writes it.
    pub join: Option<Join>,
    /// Where the machines run, which sets the size limit of their files. Default: `generic`.
    pub provider: Provider,
    /// Keeps each machine's files and secrets out of its user-data, which then has no size limit to
    /// meet.
    pub payload: payload::Payload,
    /// Public keys for the image's default user.
    pub ssh_authorized_keys: Vec<SshKey>,
    /// The machines. The first server founds the cluster and installs Cozystack. Default: one
    /// server.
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
    /// The same, for `engine: rke2`.
    pub rke2: K3s,
    /// The releases and their configuration, for `engine: kubeadm`.
    pub kubeadm: Kubeadm,
    /// The Helm release that the first server uses.
    pub helm: Helm,
    /// The platform.
    pub cozystack: Cozystack,
    /// Pools on the nodes' `data_disks`, and NFS.
    pub storage: Storage,
    /// Snapshots of etcd, in a bucket and on the servers' `data_disks`.
    pub backup: Backup,
    /// Addresses for Services of type LoadBalancer, through MetalLB.
    pub load_balancer: Option<LoadBalancer>,
    /// Your own Kubernetes objects, applied last: files, or `{url, sha256}`.
    pub manifests: Vec<Manifest>,
    /// An HTTP proxy for everything that a node downloads.
    pub proxy: Option<Proxy>,
    /// Container registry mirrors and logins.
    pub registries: Registries,
    /// `cis` applies the CIS benchmark, as far as Cozystack allows. Default: `none`.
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
    /// What the lock has.
    #[serde(skip)]
    pinned: BTreeMap<Part, PerArchitecture>,
}

impl Config {
    pub fn name(&self) -> &str {
        self.name.as_ref().map_or(DEFAULT_NAME, |name| name)
    }

    pub fn storage_backend(&self) -> Backend {
        let default = if self.host.zfs == Some(ZfsChoice::True) {
            Backend::Zfs
        } else {
            Backend::Lvm
        };
        self.storage.backend.unwrap_or(default)
    }
}
