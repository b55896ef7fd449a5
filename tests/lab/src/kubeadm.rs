//! What a cluster with the real kubeadm downloads: its programs, and the control plane's images.

use crate::cache::{CACHE, Recipe};
use crate::image::{Image, pod_packages, unpacked};
use crate::lab::{Lab, merge};
use crate::machine::Machine;
use crate::registry;
use crate::service::Service;
use crate::shell::Run;
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

const REGISTRY_PORT: u16 = 5020;

/// Serves them for as long as it lives.
pub struct Kubeadm {
    /// The settings, all of which any user has, that point a cluster at the lab.
    pub settings: Value,
    _registry: Service,
}

impl Kubeadm {
    pub fn start(lab: &Lab) -> Self {
        let release = release();
        let url = format!("{}/kubeadm", lab.downloads().url());
        symlink(&release, lab.downloads_folder().join("kubeadm")).unwrap();
        let registry = registry::start(lab, REGISTRY_PORT, images(), None);

        let mut kubeadm =
            serde_json::from_slice(&fs::read(release.join("settings.json")).unwrap()).unwrap();
        merge(
            &mut kubeadm,
            json!({
                "url": format!("{url}/kubernetes"),
                "containerd": {"url": format!("{url}/containerd")},
                "runc": {"url": format!("{url}/runc")},
                "cluster_config": {"etcd": {"local": {"imageTag": etcd_tag()}}},
            }),
        );
        let mirrors = json!({"registry.k8s.io": [registry.url()], "*": [lab.registry().url()]});
        Self {
            settings: json!({
                "engine": "kubeadm",
                "k3s": null,
                "kubeadm": kubeadm,
                "registries": {"mirrors": mirrors, "fallback": false},
            }),
            _registry: registry,
        }
    }

    /// As [`Lab::cluster`].
    #[track_caller]
    pub fn cluster(&self, lab: &Lab, yaml: &str) {
        let mut cluster = self.settings.clone();
        merge(&mut cluster, serde_saphyr::from_str(yaml).unwrap());
        lab.cluster(&cluster.to_string());
    }

    /// With CNI's plugins, where Debian's build of containerd looks for them, and the `resolv.conf`
    /// that any real machine has.
    pub fn machine<'a>(&self, lab: &'a Lab, name: &str) -> Machine<'a> {
        lab.machine(name)
            .before("ln -sT /opt/lab/bin /usr/lib/cni")
            .before("rm -f /etc/resolv.conf; echo nameserver 127.0.0.1 >/etc/resolv.conf")
    }
}

/// Debian 12's containerd and etcd are older than kubeadm takes.
fn debian13() -> PathBuf {
    unpacked(&Image::debian13(), "containerd etcd-server")
}

fn release() -> PathBuf {
    Recipe::new("kubeadm-release")
        .arg(format!("{CACHE}/conda/bin"))
        .arg(debian13().join("usr/bin"))
        .arg(pod_packages().join("usr/sbin/runc"))
        .build()
}

/// As in etcd's own image.
fn etcd_programs() -> Vec<PathBuf> {
    let tools = unpacked(&Image::debian13(), "etcd-client").join("usr/bin");
    let server = debian13().join("usr/bin");
    vec![
        server.join("etcd"),
        server.join("etcdutl"),
        tools.join("etcdctl"),
    ]
}

/// kubeadm chooses etcd's arguments by it.
fn etcd_tag() -> String {
    let said = Command::new(debian13().join("usr/bin/etcd"))
        .arg("--version")
        .run();
    format!("{}-0", said.split_whitespace().nth(2).unwrap())
}

/// Under the names that kubeadm asks for. CoreDNS is a stand-in that only sleeps.
fn images() -> Vec<PathBuf> {
    let kubeadm = format!("{CACHE}/conda/bin/kubeadm");
    let version = Command::new(&kubeadm)
        .args(["version", "-o", "short"])
        .run();
    let list = ["config", "images", "list", "--kubernetes-version", &version];
    let [init, busybox] =
        ["usr/bin/catatonit", "bin/busybox"].map(|path| pod_packages().join(path));
    let mut images = Vec::new();
    for reference in Command::new(&kubeadm).args(list).run().lines() {
        let (repository, tag) = reference.split_once(':').unwrap();
        let name = repository.rsplit('/').next().unwrap();
        let tag = if name == "etcd" {
            etcd_tag()
        } else {
            tag.into()
        };
        let (entrypoint, programs) = match name {
            "kube-proxy" => continue,
            "pause" => (json!(["catatonit", "-P"]), vec![init.clone()]),
            "coredns" => (
                json!(["catatonit", "--", "sh", "-c", "sleep 1d", "sh"]),
                vec![init.clone(), busybox.clone()],
            ),
            "etcd" => (Value::Null, etcd_programs()),
            _ => (
                Value::Null,
                vec![format!("{CACHE}/conda/bin/{name}").into()],
            ),
        };
        let recipe = Recipe::new("container-image")
            .arg(format!("{repository}:{tag}"))
            .arg(entrypoint.to_string());
        images.push(recipe.args(programs).build());
    }
    images
}
