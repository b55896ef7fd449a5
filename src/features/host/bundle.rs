//! Taking artifacts from a bundle, in place of their makers' servers.

use super::install;
use crate::base::values::Address;
use crate::base::yaml::Report;
use crate::cluster::Cluster;
use crate::config::bundle::Bundle;
use crate::engine::artifacts::Artifact;
use crate::features::draft::Draft;

const PACKAGES: &str = "oci://ghcr.io/cozystack/cozystack/cozystack-packages";

/// The installer chart's `platformSourceUrl` on a closed network. Flux fetches it, and knows
/// nothing of containerd's mirrors. The operator gives Flux no way to use plain HTTP.
pub fn packages_url(cluster: &Cluster) -> Option<String> {
    if !needs_packages_mirror(cluster) {
        return None;
    }
    let (url, is_plain_http) = cluster.config.registries.mirrored(PACKAGES)?;
    if is_plain_http { None } else { Some(url) }
}

fn needs_packages_mirror(cluster: &Cluster) -> bool {
    let config = &cluster.config;
    let own = config
        .cozystack
        .installer_values
        .get("cozystackOperator")
        .and_then(|values| values.get("platformSourceUrl"));
    own.is_none() && (config.bundle.is_some() || config.registries.fallback == Some(false))
}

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
    let host = packages_url(cluster)
        .and_then(|url| Some(url::Url::parse(&url).ok()?.host_str()?.to_owned()));
    if let Some(host) = host
        && (host.parse::<Address>().is_ok() || !config.host.ca_certificates.is_empty())
    {
        report.warn(
            "registries.mirrors",
            format!("Flux fetches Cozystack's packages from `{host}`, and takes only a publicly trusted certificate"),
            "make sure that this mirror has one",
        );
    }
    if needs_packages_mirror(cluster) && packages_url(cluster).is_none() {
        report.warn(
            if cluster.config.bundle.is_some() {
                "bundle"
            } else {
                "registries.fallback"
            },
            "Cozystack will still fetch its packages from ghcr.io",
            "on a closed network, name an HTTPS mirror of ghcr.io under `registries.mirrors`",
        );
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
