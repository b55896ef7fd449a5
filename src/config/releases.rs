//! Versions of the programs that nodes download, with their digests. `scripts/set-versions` edits
//! this file.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::architecture::Architecture;
use crate::base::findings::Refusal;
use crate::base::values::{Sha256, Url, not_a};

pub struct Program {
    pub default_version: &'static str,
    default_url: &'static str,
    /// Version, then the digests for amd64 and arm64.
    known: &'static [(&'static str, [&'static str; 2])],
}

pub const K3S: Program = Program {
    default_version: "v1.36.2+k3s1",
    default_url: "https://github.com/k3s-io/k3s/releases/download",
    known: &[(
        "1.36.2+k3s1",
        [
            "65a55ec56c24eab44383086166ec620a491952b7e23941a49ddca6e8a4c4b4de",
            "1dc5fc17f15c28fa0a3f011cee28ad613f918c3d967a426e5a05d43ddb239817",
        ],
    )],
};

pub const RKE2: Program = Program {
    default_version: "v1.36.2+rke2r1",
    default_url: "https://github.com/rancher/rke2/releases/download",
    known: &[],
};

pub const KUBEADM: Program = Program {
    default_version: "v1.36.4",
    default_url: "https://dl.k8s.io/release",
    known: &[(
        "1.36.4",
        [
            "10d054585907f2c8bb823c84f6a66b3bd2a474c3d795475f04e9a44f78650fe6",
            "6a849c07d3e1c708f5c40f1ac8be03a56124204dfc7e1931e4113634019c0dad",
        ],
    )],
};

pub const KUBELET: Program = Program {
    default_version: "v1.36.4",
    default_url: "https://dl.k8s.io/release",
    known: &[(
        "1.36.4",
        [
            "cf2562db46c48ab84cc3791540778ee7fb1a0a008529adbb434723dd02ed8b4b",
            "fd53ea3fcbd077844f50a3c67e9b52f62972a563674956bab0c0f4fb7ea37d50",
        ],
    )],
};

pub const KUBECTL: Program = Program {
    default_version: "v1.36.4",
    default_url: "https://dl.k8s.io/release",
    known: &[(
        "1.36.4",
        [
            "8b8f088da2dab964f853b38464033b1be15ede2839eca751482357c45abdd05a",
            "0ecf44450ee6063bf19dd166a103ee6df4a9034455c2abce626e6eea657d73fb",
        ],
    )],
};

pub const CONTAINERD: Program = Program {
    default_version: "2.3.4",
    default_url: "https://github.com/containerd/containerd/releases/download",
    known: &[(
        "2.3.4",
        [
            "1d0eccd52471ab75e8d4645b538f73dc635f905cd2be776366eb1036a0089595",
            "ad21f456a69bca9c183a8bde892a7576d5d09ae88b3e376a47bde4a886037ab3",
        ],
    )],
};

pub const RUNC: Program = Program {
    default_version: "1.4.3",
    default_url: "https://github.com/opencontainers/runc/releases/download",
    known: &[(
        "1.4.3",
        [
            "f6ae8efc0fa40079e1475e97cbe9d1bd3f106a28d6af78a11d9f1bd565515e60",
            "633301e2e32f8a5ad54031aab4901eb00308bec677dd15faa2751e8f9dab5ca4",
        ],
    )],
};

pub const HELM: Program = Program {
    default_version: "4.2.3",
    default_url: "https://get.helm.sh",
    known: &[
        (
            "4.2.3",
            [
                "e9b88b4ee95b18c706839c28d3a0220e5bc470e9cd9262410c90793c45ff8b7c",
                "21abd9354d39b2cd79a8d76be6912cd137a983cbf997193503fb8a6a6e2f2785",
            ],
        ),
        (
            "3.20.0",
            [
                "dbb4c8fc8e19d159d1a63dda8db655f9ffa4aac1b9a6b188b34a40957119b286",
                "bfb14953295d5324d47ab55f3dfba6da28d46c848978c8fbf412d4271bdc29f1",
            ],
        ),
    ],
};

pub const COZYSTACK_DEFAULT_VERSION: &str = "1.6.2";

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected 64 hex digits, or a map of `amd64` and `arm64` to them"
)]
pub enum Digests {
    One(Sha256),
    PerArchitecture {
        amd64: Option<Sha256>,
        arm64: Option<Sha256>,
    },
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Helm {
    /// Helm 3.8 or later. Default: the one that `cozybake init` writes.
    pub version: Option<Version>,
    /// In place of https://get.helm.sh.
    pub url: Option<Url>,
    /// Of the archive. Default: built in, or else from the vendor's checksum file.
    pub sha256: Option<Digests>,
}

checked!(
    /// Three numbers, with or without a leading `v`.
    Version(semver::Version) = parse_version
);

fn parse_version(text: &str) -> Result<semver::Version, Refusal> {
    let parsed = text.trim_start_matches(['v', 'V']).parse();
    parsed.map_err(|_| {
        not_a(
            "a version",
            text,
            "give all three numbers, like 1.6.2 or v1.36.2+k3s1",
        )
    })
}

impl Version {
    pub fn is_before(&self, major: u64, minor: u64) -> bool {
        (self.major, self.minor) < (major, minor)
    }
}

/// One version of a program, as the cluster file asks for it.
pub struct Release {
    pub version: Version,
    pub url: String,
    /// Given or built in. Without one, the node reads the vendor's checksum file.
    pub digests: BTreeMap<Architecture, Sha256>,
}

impl Digests {
    fn get(&self, architecture: Architecture) -> Option<&Sha256> {
        match (self, architecture) {
            (Self::One(digest), _) => Some(digest),
            (Self::PerArchitecture { amd64, .. }, Architecture::Amd64) => amd64.as_ref(),
            (Self::PerArchitecture { arm64, .. }, Architecture::Arm64) => arm64.as_ref(),
        }
    }
}

impl Program {
    pub fn release(
        &self,
        version: &Option<Version>,
        url: &Option<Url>,
        given: &Option<Digests>,
    ) -> Release {
        let version = match version {
            Some(version) => version.clone(),
            None => self
                .default_version
                .parse()
                .expect("the default is a version"),
        };
        let mut digests = BTreeMap::new();
        let spelled = version.to_string();
        if let Some((_, known)) = self.known.iter().find(|(known, _)| *known == spelled) {
            digests.extend(
                Architecture::ALL
                    .into_iter()
                    .zip(known.map(|digest| Sha256(digest.into()))),
            );
        }
        for architecture in Architecture::ALL {
            if let Some(digest) = given.as_ref().and_then(|given| given.get(architecture)) {
                digests.insert(architecture, digest.clone());
            }
        }
        Release {
            version,
            url: url.as_ref().map_or(self.default_url, |url| url).into(),
            digests,
        }
    }
}
