//! What is built in, against what the vendors publish today. These tests need the Internet, so only
//! the workflow `real` runs them.

use anyhow::Result;
use clap::ValueEnum;

use super::bundle::pin::published_sha256;
use crate::base::architecture::Architecture;
use crate::catalog::{cloud_images, profile};
use crate::config::Config;
use crate::config::engine::EngineName;
use crate::download::Downloader;
use crate::engine::artifacts;

#[test]
#[ignore = "needs the vendors' servers"]
fn each_built_in_digest_is_the_one_that_its_vendor_lists() -> Result<()> {
    let downloader = Downloader::new()?;
    let mut faults = Vec::new();
    for &engine in EngineName::value_variants() {
        let mut config = Config::default();
        config.engine = engine;
        for artifact in artifacts::table(&config) {
            match (published_sha256(&artifact, &downloader), &artifact.digest) {
                (Err(error), _) => faults.push(format!("{error:#}")),
                (Ok(theirs), Some(ours)) if theirs != *ours => {
                    faults.push(format!("{}: {theirs}, and not {ours}", artifact.url));
                }
                _ => {}
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

#[test]
#[ignore = "needs the vendors' servers"]
fn each_cloud_image_is_there_and_in_its_checksum_file() -> Result<()> {
    let (downloader, client) = (Downloader::new()?, reqwest::blocking::Client::new());
    let mut faults = Vec::new();
    for distro in profile::built_in_names() {
        let images = Architecture::ALL.map(|each| cloud_images::cloud_image(&distro, each));
        for image in images.into_iter().flatten() {
            let head = client.head(&image.url).send();
            if let Err(error) = head.and_then(|answer| answer.error_for_status()) {
                faults.push(error.to_string());
            }
            if let Err(error) = downloader.published_digest(&image.url, &image.checksums_url) {
                faults.push(format!("{error:#}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}
