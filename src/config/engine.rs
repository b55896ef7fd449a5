//! The key `engine`, and the files that each engine has a node download.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Config;
use super::releases::{self, Digests, Program, Release, Version};
use crate::base::values::Url;
use crate::base::yaml::Map;

#[derive(
    Clone,
    Copy,
    Default,
    PartialEq,
    Deserialize,
    Serialize,
    JsonSchema,
    clap::ValueEnum,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum EngineName {
    #[default]
    K3s,
    Kubeadm,
    Rke2,
}

impl EngineName {
    pub const ALL: [Self; 3] = [Self::K3s, Self::Kubeadm, Self::Rke2];

    /// In the settings of a new cluster file.
    pub fn named_in(settings: &Map) -> Self {
        let named = settings
            .get("engine")
            .and_then(|name| Self::deserialize(name).ok());
        named.unwrap_or_default()
    }

    /// With Helm, in the order of the lock.
    pub fn parts(self) -> &'static [Part] {
        use Part::*;
        match self {
            Self::K3s => &[K3s, K3sImages, Helm],
            Self::Kubeadm => &[Kubeadm, Kubelet, Kubectl, Containerd, Runc, Helm],
            Self::Rke2 => &[Rke2, Rke2Images, Helm],
        }
    }
}

/// What is downloaded as one file for each architecture. Its serial name is its key in the lock.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Part {
    K3s,
    /// The container images that the engine itself runs.
    #[strum(to_string = "k3s images")]
    K3sImages,
    Rke2,
    #[strum(to_string = "rke2 images")]
    Rke2Images,
    Kubeadm,
    Kubelet,
    Kubectl,
    Containerd,
    Runc,
    #[strum(to_string = "Helm")]
    Helm,
}

impl Part {
    pub fn is_images(self) -> bool {
        matches!(self, Self::K3sImages | Self::Rke2Images)
    }

    /// The dotted path of the settings that say where it comes from.
    pub fn section(self) -> &'static str {
        match self {
            Self::K3s | Self::K3sImages => "k3s",
            Self::Rke2 | Self::Rke2Images => "rke2",
            Self::Kubeadm | Self::Kubelet | Self::Kubectl => "kubeadm",
            Self::Containerd => "kubeadm.containerd",
            Self::Runc => "kubeadm.runc",
            Self::Helm => "helm",
        }
    }

    pub fn program(self) -> &'static Program {
        match self {
            Self::K3s | Self::K3sImages => &releases::K3S,
            Self::Rke2 | Self::Rke2Images => &releases::RKE2,
            Self::Kubeadm => &releases::KUBEADM,
            Self::Kubelet => &releases::KUBELET,
            Self::Kubectl => &releases::KUBECTL,
            Self::Containerd => &releases::CONTAINERD,
            Self::Runc => &releases::RUNC,
            Self::Helm => &releases::HELM,
        }
    }
}

impl Config {
    /// With the digests that are given, else built in, else pinned.
    pub fn release(&self, part: Part) -> Release {
        let (version, url, given) = self.source(part);
        let mut release = part.program().release(version, url, given);
        if part.is_images() {
            // Those are the program's.
            release.digests.clear();
        }
        for (architecture, digest) in self.pinned.get(&part).into_iter().flatten() {
            release
                .digests
                .entry(*architecture)
                .or_insert(digest.clone());
        }
        release
    }

    pub fn mirror(&self, part: Part) -> Option<&Url> {
        self.source(part).1.as_ref()
    }

    pub fn given_digests(&self, part: Part) -> Option<&Digests> {
        self.source(part).2.as_ref()
    }

    fn source(&self, part: Part) -> (&Option<Version>, &Option<Url>, &Option<Digests>) {
        let Self {
            k3s,
            rke2,
            kubeadm,
            helm,
            ..
        } = self;
        let (containerd, runc) = (&kubeadm.containerd, &kubeadm.runc);
        match part {
            Part::K3s => (&k3s.version, &k3s.url, &k3s.sha256),
            Part::K3sImages => (&k3s.version, &k3s.url, &None),
            Part::Rke2 => (&rke2.version, &rke2.url, &rke2.sha256),
            Part::Rke2Images => (&rke2.version, &rke2.url, &None),
            Part::Kubeadm => (&kubeadm.version, &kubeadm.url, &kubeadm.sha256.kubeadm),
            Part::Kubelet => (&kubeadm.version, &kubeadm.url, &kubeadm.sha256.kubelet),
            Part::Kubectl => (&kubeadm.version, &kubeadm.url, &kubeadm.sha256.kubectl),
            Part::Containerd => (&containerd.version, &containerd.url, &containerd.sha256),
            Part::Runc => (&runc.version, &runc.url, &runc.sha256),
            Part::Helm => (&helm.version, &helm.url, &helm.sha256),
        }
    }
}
