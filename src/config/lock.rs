//! `cozybake.lock`: the digest of everything that nodes download, for the versions in the cluster
//! file.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Config;
use super::companions::Companion;
use super::cozystack::Chart;
use super::engine::Part;
use super::releases::Version;
use crate::base::architecture::Architecture;
use crate::base::findings::Findings;
use crate::base::values::Sha256;
use crate::base::yaml::{self, Document, Report};

/// Later releases must go on reading every number that has been here.
const FIRST_FORMAT: u32 = 1;
/// Adds `images`. A lock without them is still written in the first format.
const FORMAT_WITH_IMAGES: u32 = 2;
const REMEDY: &str = "run `cozybake pin`";

pub type PerArchitecture = BTreeMap<Architecture, Sha256>;
/// By reference, in its full form.
pub type PinnedImages = BTreeMap<String, Sha256>;

#[derive(Clone, Serialize)]
pub struct Lock {
    /// Each under a key of its own name.
    #[serde(flatten)]
    pub parts: BTreeMap<Part, Pinned>,
    pub chart: PinnedChart,
    /// Of the container images that are named by a tag alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub images: Option<PinnedImages>,
}

/// Without its URL, so that the lock still holds when the files move to a mirror.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Pinned {
    pub version: Version,
    pub sha256: PerArchitecture,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct PinnedChart {
    /// As the cluster file has it.
    pub reference: Chart,
    pub version: Version,
    /// What Helm pulls by.
    pub manifest_sha256: Sha256,
    /// Of the archive.
    pub sha256: Sha256,
}

/// The file as it is read. Flattening would lose the place of each fault.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    #[serde(rename = "format")]
    _format: u32,
    k3s: Option<Pinned>,
    k3s_images: Option<Pinned>,
    rke2: Option<Pinned>,
    rke2_images: Option<Pinned>,
    kubeadm: Option<Pinned>,
    kubelet: Option<Pinned>,
    kubectl: Option<Pinned>,
    containerd: Option<Pinned>,
    runc: Option<Pinned>,
    helm: Pinned,
    chart: PinnedChart,
    images: Option<PinnedImages>,
}

impl From<Keys> for Lock {
    fn from(keys: Keys) -> Self {
        let parts = [
            (Part::K3s, keys.k3s),
            (Part::K3sImages, keys.k3s_images),
            (Part::Rke2, keys.rke2),
            (Part::Rke2Images, keys.rke2_images),
            (Part::Kubeadm, keys.kubeadm),
            (Part::Kubelet, keys.kubelet),
            (Part::Kubectl, keys.kubectl),
            (Part::Containerd, keys.containerd),
            (Part::Runc, keys.runc),
            (Part::Helm, Some(keys.helm)),
        ];
        Self {
            parts: parts
                .into_iter()
                .filter_map(|(part, pinned)| Some((part, pinned?)))
                .collect(),
            chart: keys.chart,
            images: keys.images,
        }
    }
}

impl Lock {
    pub fn read_beside(cluster_file: &Path) -> Result<Option<Self>, Findings> {
        let path = Companion::Lock.path(cluster_file);
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        let document = Document::read(&path)?;
        match document
            .root
            .get("format")
            .and_then(|node| node.text()?.parse::<u32>().ok())
        {
            Some(FIRST_FORMAT | FORMAT_WITH_IMAGES) => document.decode::<Keys>().map(|keys| Some(keys.into())),
            Some(other) => Err(document.refuse(
                "format",
                format!("this lock has format {other}, and this cozybake reads up to format {FORMAT_WITH_IMAGES}"),
                "use the cozybake that wrote it, or a later one",
            )),
            None => Err(document.refuse(
                "format",
                "this is not a cozybake lock",
                format!("remove it, and {REMEDY}"),
            )),
        }
    }

    pub fn digest(&self, part: Part, architecture: Architecture) -> Option<&Sha256> {
        self.parts.get(&part)?.sha256.get(&architecture)
    }

    /// Each digest, with the name and version of what it is for.
    pub fn entries(&self) -> Vec<(String, &Version, &Sha256)> {
        let mut entries = Vec::new();
        for (part, pinned) in &self.parts {
            for (architecture, digest) in &pinned.sha256 {
                entries.push((
                    format!("{part} for {architecture}"),
                    &pinned.version,
                    digest,
                ));
            }
        }
        entries.push((
            self.chart.repository().into(),
            &self.chart.version,
            &self.chart.manifest_sha256,
        ));
        entries
    }

    pub fn text(&self) -> String {
        let format = match self.images {
            Some(_) => FORMAT_WITH_IMAGES,
            None => FIRST_FORMAT,
        };
        format!(
            "# Written by `cozybake pin`. Commit it beside the cluster file.\nformat: {format}\n{}",
            yaml::to_string(self)
        )
    }
}

impl Pinned {
    /// Whether the lock is for the release that the cluster file asks for.
    fn agrees_with(&self, config: &Config, part: Part, report: &mut Report) -> bool {
        let (release, key) = (config.release(part), part.section());
        if self.version != release.version {
            let message = format!(
                "the lock is for {key} {}, not {}",
                self.version, release.version
            );
            report.error(format!("{key}.version"), message, REMEDY);
            return false;
        }
        for (architecture, declared) in &release.digests {
            if self
                .sha256
                .get(architecture)
                .is_some_and(|pinned| pinned != declared)
            {
                let message = format!("the lock has another digest for {key}");
                report.error(format!("{key}.sha256"), message, REMEDY);
            }
        }
        true
    }
}

impl PinnedChart {
    fn reference_for(&self, config: &Config, report: &mut Report) -> Chart {
        let (version, helm) = (
            config.cozystack.version(),
            config.release(Part::Helm).version,
        );
        if self.version != version {
            report.error(
                "cozystack.version",
                format!("the lock is for Cozystack {}, not {version}", self.version),
                REMEDY,
            );
        }
        if *self.reference != config.cozystack.chart() {
            report.error("cozystack.chart", "the lock is for another chart", REMEDY);
        }
        if helm.is_before(3, 18) && config.bundle.is_none() {
            report.error(
                "helm.version",
                format!("Helm {helm} cannot pull a pinned chart"),
                "use 3.18 or later",
            );
        }
        Chart(format!(
            "{}@sha256:{}",
            self.repository(),
            self.manifest_sha256
        ))
    }

    /// In a bundle.
    pub fn file_name(&self) -> String {
        format!("cozy-installer-{}.tgz", self.version).replace('+', "_")
    }

    pub fn repository(&self) -> &str {
        self.reference.split('@').next().unwrap_or_default()
    }
}

/// Fills in the digests of the lock beside the cluster file, if there is one.
pub fn apply(cluster_file: &Path, config: &mut Config, report: &mut Report) {
    let Some(lock) = report.include(Lock::read_beside(cluster_file)) else {
        return;
    };
    let Some(lock) = lock else {
        if config.bundle.is_some() {
            report.error(
                "bundle",
                "nodes check a bundle against the lock, and there is none",
                REMEDY,
            );
        }
        return;
    };
    for &part in config.engine.parts() {
        let Some(pinned) = lock.parts.get(&part) else {
            return report.error("engine", format!("the lock has nothing for {part}"), REMEDY);
        };
        if pinned.agrees_with(config, part, report) {
            config.pinned.insert(part, pinned.sha256.clone());
        }
        if part.is_images() && pinned.sha256.is_empty() && config.bundle.is_some() {
            let engine = config.engine;
            let message =
                format!("a bundle needs {engine}'s air-gap images, and the lock has none");
            let hint = format!("point `{engine}.url` at a whole release, and {REMEDY}");
            report.error("bundle", message, hint);
        }
    }
    config.cozystack.chart = Some(lock.chart.reference_for(config, report));
    if let Some(bundle) = &mut config.bundle {
        bundle.lock = Some(lock);
    }
}
