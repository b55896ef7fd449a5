//! The section `kubeadm`.

use std::num::NonZeroU16;

use schemars::JsonSchema;
use serde::Deserialize;

use super::releases::{Digests, Version};
use crate::base::findings::Refusal;
use crate::base::values::{Url, not_a};
use crate::base::yaml::Map;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Kubeadm {
    /// Of Kubernetes, 1.31 or later. Default: the one that `cozybake init` writes.
    pub version: Option<Version>,
    /// In place of https://dl.k8s.io/release.
    pub url: Option<Url>,
    /// Of each program. Default: built in, or else from the vendor's checksum files.
    pub sha256: KubernetesDigests,
    /// The static build. Its `url` stands for
    /// https://github.com/containerd/containerd/releases/download.
    pub containerd: Runtime,
    /// Its `url` stands for https://github.com/opencontainers/runc/releases/download.
    pub runc: Runtime,
    /// Pods on one node. Default: 220.
    pub max_pods: Option<NonZeroU16>,
    /// More keys for kubeadm's ClusterConfiguration, in version v1beta4. Lists add to ours.
    pub cluster_config: Map,
    /// More keys for every node's KubeletConfiguration.
    pub kubelet_config: Map,
    /// More arguments for every node's kubelet.
    pub kubelet_args: Vec<Argument>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct KubernetesDigests {
    /// Of the program `kubeadm`.
    pub kubeadm: Option<Digests>,
    /// Of the program `kubelet`.
    pub kubelet: Option<Digests>,
    /// Of the program `kubectl`.
    pub kubectl: Option<Digests>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Runtime {
    /// Default: the one that `cozybake init` writes.
    pub version: Option<Version>,
    /// In place of the vendor's folder of releases.
    pub url: Option<Url>,
    /// Of the download. Default: built in, or else from the vendor's checksum file.
    pub sha256: Option<Digests>,
}

/// What may differ between nodes.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct KubeadmNode {
    /// In place of the cluster's.
    pub max_pods: Option<NonZeroU16>,
    /// Each key replaces the cluster's.
    pub kubelet_config: Map,
    /// Each replaces the cluster's argument of that name.
    pub kubelet_args: Vec<Argument>,
}

checked!(
    /// `name=value`, without spaces or quotes.
    Argument(String) = parse_argument
);

/// kubeadm writes a kubelet's arguments into one line, with no quoting.
fn parse_argument(text: &str) -> Result<String, Refusal> {
    let argument = text.trim_start_matches('-');
    let is_plain = |c: char| c.is_ascii_graphic() && !"\"'\\`$".contains(c);
    match argument.split_once('=') {
        Some((name, _)) if !name.is_empty() && argument.chars().all(is_plain) => {
            Ok(argument.into())
        }
        _ => Err(not_a(
            "an argument",
            text,
            "write `name=value`, without spaces or quotes; `kubelet_config` takes any text",
        )),
    }
}
