//! Settings are read in k3s's terms. This moves them to the engine that the user has chosen.

use super::scope::Scope;
use super::translate::{LIST, Translation};
use crate::config::engine::EngineName;

/// Kubespray's variables that only kubeadm can honour.
const OF_KUBESPRAY: [(&str, &str); 4] = [
    ("kube_version", "kubeadm.version"),
    ("containerd_version", "kubeadm.containerd.version"),
    ("runc_version", "kubeadm.runc.version"),
    ("kube_image_repo", "kubeadm.cluster_config.imageRepository"),
];

pub fn adapt(scope: &Scope, engine: EngineName, translation: &mut Translation) {
    if engine == EngineName::K3s {
        return;
    }
    for mut setting in std::mem::take(&mut translation.settings) {
        let path: Vec<_> = setting.path.iter().map(String::as_str).collect();
        match moved(&path, engine) {
            Ok(path) => {
                setting.path = path.into_iter().map(String::from).collect();
                translation.settings.push(setting);
            }
            Err(reason) => translation.leave(setting.source, reason),
        }
    }
    if engine == EngineName::Kubeadm {
        for (name, path) in OF_KUBESPRAY {
            if let Some(value) = scope.get(name) {
                translation.set(name, path, value);
            }
        }
    }
}

fn moved<'a>(path: &[&'a str], engine: EngineName) -> Result<Vec<&'a str>, &'static str> {
    match (path, engine) {
        (["k3s", "version"], _) => Err("this is a release of k3s"),
        (["k3s", rest @ ..], EngineName::Rke2) => Ok([&["rke2"], rest].concat()),
        (["k3s", "max_pods"], _) => Ok(vec!["kubeadm", "max_pods"]),
        (["k3s", _, "kubelet-arg", LIST], _) => Ok(vec!["kubeadm", "kubelet_args", LIST]),
        (["k3s", _, "secrets-encryption"], _) => Err("`hardening: cis` encrypts secrets"),
        (["k3s", ..], _) => Err("this is a setting of k3s; see `kubeadm.cluster_config`"),
        _ => Ok(path.to_vec()),
    }
}
