//! The images that kubeadm runs. Only its program knows the tags of etcd and CoreDNS.

use serde_json::json;

use super::containerd;
use crate::base::yaml;
use crate::cluster::Cluster;
use crate::engine::artifacts::Artifact;
use crate::engine::images::{EngineImages, ImageList};

pub(super) fn list(cluster: &Cluster, kubeadm: Artifact) -> EngineImages {
    let (repository, version) = (containerd::repository(cluster), &kubeadm.version);
    let mut certain = vec![containerd::sandbox_image(cluster)];
    for program in [
        "kube-apiserver",
        "kube-controller-manager",
        "kube-scheduler",
    ] {
        certain.push(format!("{repository}/{program}:v{version}"));
    }
    let own = &cluster.config.kubeadm.cluster_config;
    let settings = yaml::map(json!({
        "apiVersion": "kubeadm.k8s.io/v1beta4",
        "kind": "ClusterConfiguration",
        "kubernetesVersion": format!("v{version}"),
        "imageRepository": repository,
        "proxy": {"disabled": true},
        "dns": own.get("dns"),
        "etcd": own.get("etcd"),
    }));
    EngineImages {
        certain: certain
            .iter()
            .filter_map(|name| name.parse().ok())
            .collect(),
        list: ImageList::Printed {
            program: Box::new(kubeadm),
            arguments: &["config", "images", "list", "--config"],
            settings: yaml::to_string(&settings),
            always: "etcd",
        },
    }
}
