//! Taking artifacts from a bundle, in place of their makers' servers.

use super::install;
use crate::base::yaml::Report;
use crate::cluster::Cluster;
use crate::config::bundle::Bundle;
use crate::engine::artifacts::Artifact;
use crate::features::draft::Draft;

pub fn check(cluster: &Cluster, report: &mut Report) {
    let config = &cluster.config;
    let is_closed = config.bundle.is_some() && config.registries.fallback == Some(false);
    if is_closed
        && cluster
            .machines
            .iter()
            .any(|it| it.host.ntp_servers.is_empty())
    {
        let message = "on a closed network, nodes cannot reach their distro's time servers";
        report.warn("bundle", message, "set `host.ntp_servers`");
    }
}

pub fn add(draft: &mut Draft, artifacts: &[Artifact]) {
    let Some(Bundle {
        url,
        lock: Some(lock),
        ..
    }) = &draft.cluster.config.bundle
    else {
        return;
    };
    draft.scripts.push("bundle");
    draft.env.extend("BUNDLE_URL", url);
    for images in artifacts.iter().filter(|artifact| !artifact.is_program()) {
        install::add_artifact(&mut draft.env, images);
    }
    if draft.machine.is_founder {
        draft.env.extend(
            "BUNDLE_CHART",
            [&lock.chart.file_name(), &*lock.chart.sha256],
        );
    }
}
