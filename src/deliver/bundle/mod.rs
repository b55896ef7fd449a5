//! Files for a closed network: one flat folder, so that a disk, a seed and a web server all hold it
//! alike.

mod files;
pub mod pin;
mod registry;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use anyhow::Result;

use crate::base::architecture::Architecture;
use crate::base::findings::bad_input;
use crate::base::values::{Sha256, Url};
use crate::base::yaml::Document;
use crate::cluster::Cluster;
use crate::config::Config;
use crate::config::bundle::Bundle;
use crate::config::lock::Lock;
use crate::download::Downloader;
use crate::engine::artifacts;

pub use files::{Files, is_tar};

/// One file of a bundle.
#[derive(Clone)]
pub struct Item {
    pub digest: Sha256,
    /// Absent for the chart, which comes from its registry.
    pub url: Option<String>,
}

/// By file name.
pub type Items = BTreeMap<String, Item>;

/// What a bundle holds for one architecture.
pub fn items(config: &Config, lock: &Lock, architecture: Architecture) -> Result<Items> {
    let mut items = Items::new();
    for artifact in artifacts::table(config)
        .into_iter()
        .filter(|artifact| artifact.architecture == architecture)
    {
        let name = artifact.file_name().to_owned();
        let Some(digest) = lock.digest(artifact.part, architecture) else {
            let hint = format!(
                "check that {} lists it, and run `cozybake pin`",
                artifact.checksums_url
            );
            return Err(bad_input(format!("the lock has no {name}"), hint));
        };
        items.insert(
            name,
            Item {
                digest: digest.clone(),
                url: Some(artifact.url),
            },
        );
    }
    items.insert(
        lock.chart.file_name(),
        Item {
            digest: lock.chart.sha256.clone(),
            url: None,
        },
    );
    Ok(items)
}

pub fn download(cluster: &Cluster, items: Items, downloader: &Downloader) -> Result<Files> {
    let mut files = Files::default();
    for (name, Item { digest, url }) in items {
        let path = match url {
            Some(url) => downloader.fetch(&url, &digest.clone().into())?,
            None => registry::Repository::of(cluster, downloader).fetch(&name, &digest)?,
        };
        files.add(name, path, digest);
    }
    Ok(files)
}

/// Points nodes at `serve`, if it has a bundle to give and they have no other URL for it.
pub fn serve_from(cluster: &mut Cluster, url: &str) {
    if let Some(Bundle {
        path: Some(_),
        url: own @ None,
        ..
    }) = &mut cluster.config.bundle
    {
        *own = Some(Url(url.into()));
    }
}

/// The artifact that the chart has Flux fetch, and the images that the chart itself runs.
pub fn chart_sources(chart: &Path) -> Result<Vec<String>> {
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(std::fs::File::open(chart)?));
    let mut sources = Vec::new();
    for entry in archive.entries()? {
        let (entry, mut bytes) = (entry?, Vec::new());
        let is_values = entry.path()?.iter().skip(1).eq(["values.yaml"]);
        entry.take(1 << 20).read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        if is_values {
            let values = Document::parse(None, &text)?;
            let value = |key| values.root.get("cozystackOperator")?.get(key)?.text();
            let digest =
                value("platformSourceRef").and_then(|reference| reference.strip_prefix("digest="));
            let suffix = digest
                .map(|digest| format!("@{digest}"))
                .unwrap_or_default();
            sources.extend(value("platformSourceUrl").map(|url| format!("{url}{suffix}")));
            sources.extend(value("image").map(String::from));
        } else {
            let images = text
                .lines()
                .filter_map(|line| line.trim().strip_prefix("image: "));
            sources.extend(
                images
                    .filter(|image| !image.contains("{{"))
                    .map(|image| image.trim_matches(['"', '\'']).into()),
            );
        }
    }
    Ok(sources)
}
