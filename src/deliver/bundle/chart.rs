//! The installer chart, which is one blob in an OCI registry.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result};
use flate2::read::GzDecoder;

use super::gaps::LOG_IN;
use super::manifest::Manifest;
use super::sources::Sources;
use crate::base::findings::Findings;
use crate::base::values::{Image, Sha256};
use crate::base::yaml::Document;
use crate::config::Config;
use crate::config::cozystack::Chart;
use crate::config::lock::PinnedChart;
use crate::download::registry::Denied;

const CHART_LAYER: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";

pub(super) fn image(config: &Config) -> Result<Image> {
    let mut image: Image = config.cozystack.chart().parse().map_err(Findings::from)?;
    // A tag cannot hold a `+`.
    image.tag = Some(config.cozystack.version().to_string().replace('+', "_"));
    Ok(image)
}

pub(super) fn pin(sources: &Sources) -> Result<PinnedChart> {
    let config = &sources.cluster.config;
    let image = image(config)?;
    let read = || {
        let registry = sources.registry(&image.registry)?;
        let bytes = registry.manifest(&image.repository, &image.version())?;
        let mut layers = Manifest::parse(&bytes)?.layers.into_iter();
        let layer = layers.find(|layer| layer.media_type == CHART_LAYER);
        Ok(PinnedChart {
            reference: Chart(config.cozystack.chart().into()),
            version: config.cozystack.version(),
            manifest_sha256: Sha256::of(&bytes),
            sha256: layer.context("it is not a Helm chart")?.digest,
        })
    };
    read().map_err(|error| explain(error, &image))
}

/// The chart's archive, in the cache.
pub(super) fn fetch(sources: &Sources, name: &str, digest: &Sha256) -> Result<PathBuf> {
    let image = image(&sources.cluster.config)?;
    let open = |from| {
        let registry = sources.registry(&image.registry)?;
        registry.rest(&image.repository, digest, None, from)
    };
    let fetched = sources
        .downloader
        .fetch_with(name, &digest.clone().into(), open);
    fetched.map_err(|error| explain(error, &image))
}

fn explain(error: Error, image: &Image) -> Error {
    if error.is::<Denied>() {
        Error::msg(format!("reading {image}: {error}\n  hint: {LOG_IN}"))
    } else {
        error.context(format!("reading {image}"))
    }
}

/// The artifact that the chart has Flux fetch, and the images that the chart itself runs.
pub(super) fn named_in(chart: &Path) -> Result<Vec<Image>> {
    let mut archive = tar::Archive::new(GzDecoder::new(File::open(chart)?));
    let mut names = Vec::new();
    for entry in archive.entries()? {
        let (entry, mut bytes) = (entry?, Vec::new());
        let is_values = entry.path()?.iter().skip(1).eq(["values.yaml"]);
        entry.take(1 << 20).read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        if is_values {
            let values = Document::parse(None, &text)?;
            let value = |key| values.root.get("cozystackOperator")?.get(key)?.text();
            let version = value("platformSourceRef").unwrap_or_default();
            let version = version.replace("digest=", "@").replace("tag=", ":");
            names.extend(value("platformSourceUrl").map(|url| format!("{url}{version}")));
            names.extend(value("image").map(String::from));
        } else {
            let lines = text.lines();
            let images = lines.filter_map(|line| line.trim().strip_prefix("image: "));
            names.extend(images.map(|image| image.trim_matches(['"', '\'']).into()));
        }
    }
    // What is left out here is a template.
    Ok(names.iter().filter_map(|name| name.parse().ok()).collect())
}
