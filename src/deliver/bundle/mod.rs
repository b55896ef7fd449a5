//! Files for a closed network: one flat folder, so that a disk, a seed and a web server all hold it
//! alike. Container images lie below it, as an OCI layout.

mod chart;
mod engine_images;
mod files;
mod gaps;
pub mod layout;
pub mod list;
pub mod manifest;
pub mod pin;
pub mod pull;
pub mod push;
mod sources;
mod store;

use std::collections::BTreeMap;

use anyhow::Result;

use crate::base::architecture::Architecture;
use crate::base::findings::bad_input;
use crate::base::values::{Sha256, Url};
use crate::cluster::Cluster;
use crate::config::Config;
use crate::config::bundle::Bundle;
use crate::config::lock::Lock;
use crate::download::{Downloader, workers};
use crate::engine::artifacts;

pub use files::{Files, is_tar};
pub use sources::Sources;
pub use store::Store;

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

/// With no more CAs than the cluster file names.
pub fn download(cluster: &Cluster, items: Items, downloader: &Downloader) -> Result<Files> {
    download_from(&Sources::new(cluster, downloader, &[])?, items)
}

pub fn download_from(sources: &Sources, items: Items) -> Result<Files> {
    let items = Vec::from_iter(items);
    let paths = workers::map(&items, |(name, Item { digest, url })| match url {
        Some(url) => sources.downloader.fetch(url, &digest.clone().into()),
        None => chart::fetch(sources, name, digest),
    })?;
    let mut files = Files::default();
    for ((name, item), path) in items.into_iter().zip(paths) {
        files.add(name, path, item.digest);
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
