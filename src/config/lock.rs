//! `cozybake.lock`: the digest of everything that nodes download, for the versions in the cluster
//! file.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Config;
use super::companions::Companion;
use super::cozystack::Chart;
use super::releases::{Digests, Release, Version};
use crate::base::architecture::Architecture;
use crate::base::findings::Findings;
use crate::base::values::Sha256;
use crate::base::yaml::{self, Document, Report};

/// Later releases must go on reading every number that has been here.
pub const FORMAT: u32 = 1;
const REMEDY: &str = "run `cozybake pin`";

pub type PerArchitecture = BTreeMap<Architecture, Sha256>;

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    pub format: u32,
    #[serde(rename = "k3s")]
    pub engine: Pinned,
    #[serde(rename = "k3s_images")]
    pub engine_images: Pinned,
    pub helm: Pinned,
    pub chart: PinnedChart,
}

/// What a lock pins by the digest of a file.
#[derive(Clone, Copy, PartialEq, strum::Display)]
pub enum Part {
    #[strum(to_string = "k3s")]
    Engine,
    /// The container images that the engine itself runs.
    #[strum(to_string = "k3s images")]
    EngineImages,
    Helm,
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
            Some(FORMAT) => document.decode().map(Some),
            Some(other) => Err(document.refuse(
                "format",
                format!("this lock has format {other}, and this cozybake reads format {FORMAT}"),
                "use the cozybake that wrote it, or a later one",
            )),
            None => Err(document.refuse(
                "format",
                "this is not a cozybake lock",
                format!("remove it, and {REMEDY}"),
            )),
        }
    }

    pub fn pinned(&self, part: Part) -> &Pinned {
        match part {
            Part::Engine => &self.engine,
            Part::EngineImages => &self.engine_images,
            Part::Helm => &self.helm,
        }
    }

    /// Each digest, with the name and version of what it is for.
    pub fn entries(&self) -> Vec<(String, &Version, &Sha256)> {
        let mut entries = Vec::new();
        for part in [Part::Engine, Part::EngineImages, Part::Helm] {
            let pinned = self.pinned(part);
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
        format!(
            "# Written by `cozybake pin`. Commit it beside the cluster file.\n{}",
            yaml::to_string(self)
        )
    }
}

impl Pinned {
    /// The digests for the cluster file's `sha256`, if the lock is for this release.
    fn digests_for(&self, release: &Release, key: &str, report: &mut Report) -> Option<Digests> {
        if self.version != release.version {
            let message = format!(
                "the lock is for {key} {}, not {}",
                self.version, release.version
            );
            report.error(format!("{key}.version"), message, REMEDY);
            return None;
        }
        let [amd64, arm64] = Architecture::ALL.map(|architecture| {
            let (declared, pinned) = (
                release.digests.get(&architecture),
                self.sha256.get(&architecture),
            );
            if declared
                .zip(pinned)
                .is_some_and(|(declared, pinned)| declared != pinned)
            {
                report.error(
                    format!("{key}.sha256"),
                    format!("the lock has another digest for {key}"),
                    REMEDY,
                );
            }
            declared.or(pinned).cloned()
        });
        Some(Digests::PerArchitecture { amd64, arm64 })
    }
}

impl PinnedChart {
    fn reference_for(&self, config: &Config, report: &mut Report) -> Chart {
        let (version, helm) = (config.cozystack.version(), config.helm.release().version);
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
    config.k3s.sha256 = lock
        .engine
        .digests_for(&config.k3s.release(), "k3s", report);
    config.helm.sha256 = lock
        .helm
        .digests_for(&config.helm.release(), "helm", report);
    config.cozystack.chart = Some(lock.chart.reference_for(config, report));
    if let Some(bundle) = &mut config.bundle {
        if lock.engine_images.sha256.is_empty() {
            let hint = format!("point `k3s.url` at a whole release, and {REMEDY}");
            report.error(
                "bundle",
                "a bundle needs k3s's air-gap images, and the lock has none",
                hint,
            );
        }
        bundle.lock = Some(lock);
    }
}
