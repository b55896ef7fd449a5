//! The whole list of a cluster's images: what is known without asking, and what only the engine's
//! release and the chart can tell.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

use super::{Sources, chart, engine_images};
use crate::base::findings::bad_input;
use crate::base::values::Image;
use crate::catalog::cozystack_images::CozystackImages;
use crate::config::lock::PinnedChart;
use crate::features::{Inputs, images};

/// Without `pinned`, the chart is pinned here if it has to be read.
pub fn all(
    sources: &Sources,
    inputs: &Inputs,
    pinned: Option<&PinnedChart>,
) -> Result<BTreeSet<Image>> {
    let (cluster, config) = (sources.cluster, &sources.cluster.config);
    let mut list = images::own(cluster, inputs);
    let mut chart = chart::image(config)?;
    if let Some(pinned) = pinned {
        chart.digest = Some(pinned.manifest_sha256.clone());
    }
    if !images::excludes_all(config) {
        let mut built_in = images::of_settings(cluster, inputs);
        built_in.extend(engine_images::list(sources, &list)?);
        let version = config.cozystack.version();
        let data =
            CozystackImages::nearest(&version).filter(|data| data.version == version.to_string());
        match &data {
            Some(data) => built_in.extend(images::of_cozystack(cluster, data)),
            None if list.is_empty() => {
                return Err(bad_input(
                    format!("this cozybake does not know the images of Cozystack {version}"),
                    "use a later cozybake, or save what `bundle --list-images --running` prints of such a cluster, and name that file in `bundle.image_lists`",
                ));
            }
            None => say_line!(
                "warning: the images of Cozystack {version} come from your own list alone"
            ),
        }
        if data.is_none() || !config.cozystack.has_default_chart() {
            built_in.extend(of_chart(sources, pinned)?);
        }
        for pattern in images::remove_excluded(config, &mut built_in) {
            say_line!("warning: `{pattern}` in `bundle.exclude_images` matches no image");
        }
        list.extend(built_in);
    }
    list.insert(chart);
    Ok(list)
}

fn of_chart(sources: &Sources, pinned: Option<&PinnedChart>) -> Result<Vec<Image>> {
    let pinned = match pinned {
        Some(pinned) => pinned.clone(),
        None => chart::pin(sources)?,
    };
    let archive = chart::fetch(sources, &pinned.file_name(), &pinned.sha256)?;
    chart::named_in(&archive).context("reading the chart")
}
