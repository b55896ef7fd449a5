//! Cozystack: the installer chart and the Platform Package, which the first server applies.

use std::num::NonZeroU32;

use anyhow::Result;
use serde_json::json;

use super::values::{final_installer_values, final_package_values, internal_api, published_api};
use super::{calls, flux, proxy};
use crate::base::yaml;
use crate::cluster::Cluster;
use crate::features::{Draft, objects};
use crate::plan::File;

/// The first server applies the files there in the order of their names.
pub const FOLDER: &str = "/etc/cozybake/platform";
pub const INSTALLER_VALUES: &str = "/etc/cozybake/installer-values.yaml";

/// The chart's reference, and whether its registry speaks plain HTTP. Helm does not read
/// containerd's mirrors.
pub fn chart_source(cluster: &Cluster) -> (String, bool) {
    let settings = &cluster.config.cozystack;
    cluster
        .config
        .registries
        .mirrored(settings.chart())
        .unwrap_or((settings.chart().into(), settings.plain_http))
}

/// What tells Helm the chart.
pub fn chart_arguments(cluster: &Cluster) -> Vec<String> {
    let (chart, plain_http) = chart_source(cluster);
    let version = cluster.config.cozystack.version().to_string();
    let mut arguments = vec![chart, "--version".into(), version];
    if plain_http {
        arguments.push("--plain-http".into());
    }
    arguments
}

pub fn release_name(cluster: &Cluster) -> &str {
    let name = cluster.config.cozystack.release_name.as_ref();
    name.map_or("cozy-installer", |name| name)
}

pub fn add(draft: &mut Draft) -> Result<()> {
    let (cluster, settings) = (draft.cluster, &draft.cluster.config.cozystack);
    if !draft.machine.is_founder {
        return Ok(());
    }
    draft.scripts.extend(["releases", "platform"]);
    let env = &mut draft.env;
    env.extend("SERVER_NAMES", cluster.servers().map(|server| &server.name));
    env.extend("CHART", chart_arguments(cluster));
    env.add("RELEASE_NAME", release_name(cluster));
    env.add("RELEASE_NAMESPACE", settings.namespace());
    env.add(
        "OPERATOR_TIMEOUT",
        settings.operator_timeout.map_or(300, NonZeroU32::get),
    );
    env.add(
        "READY_TIMEOUT",
        settings.ready_timeout.map_or(1800, NonZeroU32::get),
    );

    draft.plan.add_file(
        INSTALLER_VALUES,
        File::private(yaml::to_string(&final_installer_values(cluster))),
    )?;
    if settings.creates_package() {
        add_package(draft)?;
        flux::add(draft)?;
        proxy::add(draft)?;
        calls::add(draft)?;
    }
    Ok(())
}

fn add_package(draft: &mut Draft) -> Result<()> {
    let (cluster, settings) = (draft.cluster, &draft.cluster.config.cozystack);
    let (host, port) = internal_api(cluster);
    let internal = format!("https://{host}:{port}");
    if internal != published_api(cluster) {
        objects::add(
            draft,
            "10-cilium-api",
            &objects::from_template("cilium-api", json!({"url": internal})),
        )?;
    }
    let (variant, values) = (settings.platform_variant(), final_package_values(cluster));
    let package = objects::from_template("package", json!({"variant": variant, "values": values}));
    objects::add(draft, "20-package", &package)
}
