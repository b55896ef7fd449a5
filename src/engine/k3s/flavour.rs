//! RKE2 is built from k3s's code and reads the same kind of files. This is where the two differ.

use serde_json::{Value, json};

use super::DISABLED;
use crate::base::architecture::Architecture;
use crate::config::Config;
use crate::config::engine::{EngineName, Part};

pub(in crate::engine) struct Flavour {
    /// Of its program, its folders and its section of the cluster file.
    pub name: &'static str,
    /// What follows the `+` in the version of a first build.
    pub first_build: &'static str,
    pub program: Part,
    pub images: Part,
    /// What the table of artifacts calls the images.
    pub images_name: &'static str,
    /// The names of their files.
    pub program_file: fn(Architecture) -> String,
    pub images_file: fn(Architecture) -> String,
    /// The file that names the images, and words in the names of those that nothing runs here.
    pub images_list: fn(Architecture) -> String,
    pub unused_images: &'static [&'static str],
    /// The program's path, where its file is an archive.
    pub member: Option<&'static str>,
    pub script: &'static [&'static str],
    pub server_unit: &'static str,
    pub agent_unit: &'static str,
    /// Where nodes join. Without one they use the API's port, which can then be chosen.
    pub supervisor_port: Option<u16>,
    /// The keys that turn off what Cozystack replaces.
    pub replaced_parts: fn() -> Value,
    /// Whether it hands the API server its admission and audit files itself, under a CIS profile.
    pub has_cis_profile: bool,
    /// Keys of its config.yaml that k3s's lacks, and the reverse.
    pub more_keys: &'static str,
    pub dropped_keys: &'static str,
    /// Words that give away a command that installs it.
    pub installer_marks: &'static [&'static str],
}

pub(in crate::engine) const K3S: Flavour = Flavour {
    name: "k3s",
    first_build: "k3s1",
    program: Part::K3s,
    images: Part::K3sImages,
    images_name: "k3s-images",
    program_file: |architecture| match architecture {
        Architecture::Amd64 => "k3s".into(),
        Architecture::Arm64 => "k3s-arm64".into(),
    },
    images_file: |architecture| format!("k3s-airgap-images-{architecture}.tar.zst"),
    images_list: |_| "k3s-images.txt".into(),
    unused_images: &["traefik", "klipper-lb", "local-path", "metrics-server"],
    member: None,
    script: &["engine/k3s"],
    server_unit: "k3s.service",
    agent_unit: "k3s-agent.service",
    supervisor_port: None,
    replaced_parts: || {
        json!({
            "flannel-backend": "none",
            "disable": DISABLED,
            "disable-kube-proxy": true,
            "disable-network-policy": true,
        })
    },
    has_cis_profile: false,
    more_keys: "",
    dropped_keys: "",
    installer_marks: &[
        "get.k3s.io",
        "INSTALL_K3S_",
        "k3s-install.sh",
        "k3sup install",
        "k3sup join",
    ],
};

pub(in crate::engine) const RKE2: Flavour = Flavour {
    name: "rke2",
    first_build: "rke2r1",
    program: Part::Rke2,
    images: Part::Rke2Images,
    images_name: "rke2-images",
    program_file: |architecture| format!("rke2.linux-{architecture}.tar.gz"),
    // Without those of a CNI.
    images_file: |architecture| format!("rke2-images-core.linux-{architecture}.tar.zst"),
    images_list: |architecture| format!("rke2-images-core.linux-{architecture}.txt"),
    unused_images: &[
        "traefik",
        "ingress",
        "certgen",
        "metrics-server",
        "snapshot",
    ],
    member: Some("bin/rke2"),
    script: &["engine/rke2"],
    server_unit: "rke2-server.service",
    agent_unit: "rke2-agent.service",
    supervisor_port: Some(9345),
    replaced_parts: || {
        json!({
            "cni": "none",
            "ingress-controller": "none",
            "disable": [
                "rke2-metrics-server",
                "rke2-snapshot-controller",
                "rke2-snapshot-controller-crd",
                "rke2-snapshot-validation-webhook",
            ],
            "disable-kube-proxy": true,
        })
    },
    has_cis_profile: true,
    more_keys: "audit-policy-file cloud-controller-manager-extra-env cloud-controller-manager-extra-mount \
        cloud-controller-manager-image cloud-provider-config cloud-provider-name control-plane-probe-configuration \
        control-plane-resource-limits control-plane-resource-requests enable-servicelb etcd-extra-env etcd-extra-mount \
        etcd-image kube-apiserver-extra-env kube-apiserver-extra-mount kube-apiserver-image \
        kube-controller-manager-extra-env kube-controller-manager-extra-mount kube-controller-manager-image \
        kube-scheduler-extra-env kube-scheduler-extra-mount kube-scheduler-image kubelet-path \
        pod-security-admission-config-file profile runtime-image",
    dropped_keys: "advertise-port apiserver-bind-address default-local-storage-path disable-apiserver-lb \
        disable-helm-controller docker flannel-cni-conf flannel-conf flannel-external-ip flannel-iface \
        flannel-ipv6-masq image-service-endpoint prefer-bundled-bin rootless vpn-auth vpn-auth-file",
    installer_marks: &["get.rke2.io", "INSTALL_RKE2_"],
};

impl Flavour {
    pub fn of(config: &Config) -> &'static Self {
        if config.engine == EngineName::Rke2 {
            &RKE2
        } else {
            &K3S
        }
    }

    /// The path of one of its files of settings.
    pub fn path(&self, file: &str) -> String {
        format!("/etc/rancher/{}/{file}", self.name)
    }

    /// The path of something that it keeps.
    pub fn data(&self, file: &str) -> String {
        format!("/var/lib/rancher/{}/{file}", self.name)
    }
}
