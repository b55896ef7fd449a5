//! Cozystack: the installer chart and the Platform Package, which the first server applies.

use std::num::NonZeroU32;

use anyhow::Result;
use serde_json::json;

use super::services;
use crate::base::values::Address;
use crate::base::yaml::{self, Map, Report};
use crate::cluster::Cluster;
use crate::config::cozystack::CLUSTER_DOMAIN;
use crate::engine::{self, Engine, Facts};
use crate::features::host::registries;
use crate::features::{Draft, objects};
use crate::plan::File;

/// Stands for the address of a lone server, which the node program fills in.
const FOUND_AT_BOOT: &str = "@NODE_IP@";

/// The chart's reference, and whether its registry speaks plain HTTP. Helm does not read containerd's mirrors.
pub fn chart_source(cluster: &Cluster) -> (String, bool) {
    let settings = &cluster.config.cozystack;
    cluster.config.registries.mirrored(settings.chart()).unwrap_or((settings.chart().into(), settings.plain_http))
}

fn server_addresses(cluster: &Cluster) -> Vec<String> {
    cluster.servers().map(|server| server.ip.map_or(FOUND_AT_BOOT.into(), |ip| ip.to_string())).collect()
}

/// Where the operator and Cilium find the API. With several servers each node uses its own way in, so none is special.
fn internal_api(cluster: &Cluster) -> (String, u16) {
    match &server_addresses(cluster)[..] {
        [only] => (only.clone(), cluster.config.api.port()),
        _ => ("127.0.0.1".into(), engine::of(&cluster.config).facts().local_api_port),
    }
}

/// What goes into tenants' kubeconfigs, so never loopback.
fn published_api(cluster: &Cluster) -> String {
    let first = || {
        format!(
            "https://{}:{}",
            server_addresses(cluster).first().map_or("", String::as_str),
            cluster.config.api.port()
        )
    };
    cluster.shared_api_url().unwrap_or_else(first)
}

fn installer_values(cluster: &Cluster) -> Map {
    let (settings, (host, port)) = (&cluster.config.cozystack, internal_api(cluster));
    yaml::map(json!({
        "cozystackOperator": {
            "variant": settings.operator_variant,
            "disableTelemetry": (!settings.has_telemetry()).then_some(true),
            "platformSourceUrl": crate::features::host::bundle::packages_url(cluster),
        },
        "cozystack": {"apiServerHost": host, "apiServerPort": port.to_string()},
    }))
}

fn package_values(cluster: &Cluster) -> Map {
    let (settings, network) = (&cluster.config.cozystack, &cluster.config.network);
    let mut values = yaml::map(json!({
        "publishing": {"host": settings.root_host, "apiServerEndpoint": published_api(cluster), "externalIPs": settings.external_ips},
        "networking": {
            "podCIDR": network.pod_cidr,
            "podGateway": network.pod_gateway.or(network.pod_cidr.hosts().next().map(Address)),
            "serviceCIDR": network.service_cidr,
            "joinCIDR": network.join_cidr,
            "kubeovn": {"MASTER_NODES": server_addresses(cluster).join(",")},
        },
    }));
    yaml::merge(&mut values, &services::values(cluster));
    yaml::merge(&mut values, &registries::values(cluster));
    values
}

pub fn check(cluster: &Cluster, report: &mut Report) {
    let settings = &cluster.config.cozystack;
    check_versions(cluster, report);
    for (key, mut ours, theirs) in [
        ("values", package_values(cluster), &settings.values),
        ("installer_values", installer_values(cluster), &settings.installer_values),
    ] {
        for clash in yaml::merge(&mut ours, theirs) {
            let hint = "remove it here, and use the cluster file's own setting";
            report.error(format!("cozystack.{key}.{clash}"), format!("cozybake sets `{clash}` to another value"), hint);
        }
    }
    let domain = settings.values.get("networking").and_then(|networking| networking.get("clusterDomain"));
    if domain.is_some_and(|domain| domain != CLUSTER_DOMAIN) {
        report.error(
            "cozystack.values.networking.clusterDomain",
            format!("this differs from the domain that {} is given", engine::of(&cluster.config).facts().name),
            "remove it",
        );
    }
    if !settings.creates_package() {
        let values = "root_host external_ips ingress monitoring etcd object_storage issuer oidc bundles enable_packages disable_packages platform_variant values";
        let values = values.split(' ').map(|key| ("cozystack", key));
        let objects = [("", "storage"), ("", "load_balancer"), ("", "manifests"), ("api", "vip")];
        let disks = cluster.machines.iter().map(|machine| (machine.at.as_str(), "data_disks"));
        for (section, key) in values
            .chain(objects)
            .chain(disks)
            .filter(|(section, key)| cluster.document.root.at(section).and_then(|section| section.get(key)).is_some())
        {
            let at = format!("{section}.{key}");
            report.error(
                at.trim_start_matches('.'),
                format!("`{key}` has no effect without the Package"),
                "remove it, or `create_package`",
            );
        }
    }
}

fn check_versions(cluster: &Cluster, report: &mut Report) {
    let settings = &cluster.config.cozystack;
    let (version, helm) = (settings.version(), cluster.config.helm.release().version);
    let Facts { name: engine, version: kubernetes, .. } = engine::of(&cluster.config).facts();
    if version.is_before(1, 2) {
        report.error("cozystack.version", format!("Cozystack {version} is too old"), "use 1.2.0 or later");
    } else if version.0 < semver::Version::new(1, 2, 2) {
        report.warn(
            "cozystack.version",
            "before 1.2.2, AppArmor can keep Cilium from starting on Ubuntu",
            "use a later version",
        );
    }
    let floor = if version.is_before(1, 5) { 29 } else { 33 };
    if kubernetes.is_before(1, floor) {
        let message =
            format!("Kubernetes {}.{} is too old for Cozystack {version}", kubernetes.major, kubernetes.minor);
        report.error(format!("{engine}.version"), message, format!("use {engine} 1.{floor} or later"));
    }
    if helm.is_before(3, if chart_source(cluster).1 { 13 } else { 8 }) {
        report.error("helm.version", format!("Helm {helm} cannot pull this chart"), "use 3.13 or later");
    }
    if version.is_before(1, 4) == (settings.namespace() == "cozy-system") {
        let message =
            format!("the installer chart {version} does not work from the namespace `{}`", settings.namespace());
        report.error("cozystack.release_namespace", message, "leave it out");
    }
}

pub fn add(draft: &mut Draft) -> Result<()> {
    let (cluster, settings) = (draft.cluster, &draft.cluster.config.cozystack);
    if !draft.machine.is_founder {
        return Ok(());
    }
    draft.scripts.push("platform");
    let env = &mut draft.env;
    env.extend("SERVER_NAMES", cluster.servers().map(|server| &server.name));
    let (chart, plain_http) = chart_source(cluster);
    env.extend("CHART", [&chart, "--version", &settings.version().to_string()]);
    if plain_http {
        env.add("CHART", "--plain-http");
    }
    env.add("RELEASE_NAME", settings.release_name.as_ref().map_or("cozy-installer", |name| name));
    env.add("RELEASE_NAMESPACE", settings.namespace());
    env.add("OPERATOR_TIMEOUT", settings.operator_timeout.map_or(300, NonZeroU32::get));
    env.add("READY_TIMEOUT", settings.ready_timeout.map_or(1800, NonZeroU32::get));

    let mut values = installer_values(cluster);
    yaml::merge(&mut values, &settings.installer_values);
    draft.plan.add_file("/etc/cozybake/installer-values.yaml", File::private(yaml::to_string(&values)))?;
    if settings.creates_package() {
        add_package(draft)?;
    }
    Ok(())
}

fn add_package(draft: &mut Draft) -> Result<()> {
    let (cluster, settings) = (draft.cluster, &draft.cluster.config.cozystack);
    let (host, port) = internal_api(cluster);
    let internal = format!("https://{host}:{port}");
    if internal != published_api(cluster) {
        // Cilium follows this, while kubeconfigs keep the Package's endpoint.
        let metadata = json!({"name": "cozystack", "namespace": "cozy-system"});
        let config_map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"api-server-endpoint": internal}});
        objects::add(draft, "10-cilium-api", &[config_map])?;
    }
    let mut values = package_values(cluster);
    yaml::merge(&mut values, &settings.values);
    let package = json!({
        "apiVersion": "cozystack.io/v1alpha1",
        "kind": "Package",
        "metadata": {"name": "cozystack.cozystack-platform"},
        "spec": {
            "variant": settings.platform_variant.as_ref().map_or("isp-full-generic", |name| name),
            "components": {"platform": {"values": values}},
        },
    });
    objects::add(draft, "20-package", &[package])
}
