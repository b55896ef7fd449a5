//! The one table of what nodes download. The install stage, `pin`, `bundle` and `image` all read
//! it.

use crate::base::architecture::Architecture;
use crate::base::values::{Sha256, file_name};
use crate::config::Config;
use crate::config::engine::Part;
use crate::config::releases::Version;

/// One file, for one architecture.
#[derive(Clone)]
pub struct Artifact {
    pub part: Part,
    pub architecture: Architecture,
    /// What a program is installed as.
    pub name: &'static str,
    pub version: Version,
    /// The version as a node records it beside the installed program. Baked images hold this
    /// spelling.
    pub recorded_version: String,
    pub url: String,
    pub checksums_url: String,
    /// From the cluster file, the lock or the built-in list.
    pub digest: Option<Sha256>,
    /// The programs' paths with commas between, where the file is an archive.
    pub member: Option<String>,
    /// In a bundle, where the URL's last part is the same for every architecture.
    pub own_file_name: Option<String>,
}

impl Artifact {
    pub fn file_name(&self) -> &str {
        self.own_file_name
            .as_deref()
            .unwrap_or(file_name(&self.url))
    }

    pub fn is_program(&self) -> bool {
        !self.part.is_images()
    }
}

/// For every architecture: the engine's files, then Helm.
pub fn table(config: &Config) -> Vec<Artifact> {
    let engine = super::of(config);
    let mut rows: Vec<_> = Architecture::ALL
        .into_iter()
        .flat_map(|each| engine.artifacts(each))
        .collect();
    rows.extend(Architecture::ALL.map(|each| helm(config, each)));
    rows
}

fn helm(config: &Config, architecture: Architecture) -> Artifact {
    let mut release = config.release(Part::Helm);
    let stem = format!("helm-v{}-linux", release.version);
    let url = format!("{}/{stem}-{architecture}.tar.gz", release.url);
    Artifact {
        part: Part::Helm,
        architecture,
        name: "helm",
        version: release.version,
        recorded_version: stem,
        checksums_url: format!("{url}.sha256sum"),
        url,
        digest: release.digests.remove(&architecture),
        member: Some(format!("linux-{architecture}/helm")),
        own_file_name: None,
    }
}
