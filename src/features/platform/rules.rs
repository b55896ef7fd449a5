//! Rules for the section `cozystack`, and for the versions that go with it.

use super::cozystack::chart_source;
use super::values::{installer_values, package_values};
use crate::base::yaml::{self, Report};
use crate::cluster::Cluster;
use crate::config::cozystack::CLUSTER_DOMAIN;
use crate::engine::{self, Engine, Facts};

/// The keys of `cozystack` that act through the Package.
const PACKAGE_KEYS: [&str; 13] = [
    "root_host",
    "external_ips",
    "ingress",
    "monitoring",
    "etcd",
    "object_storage",
    "issuer",
    "oidc",
    "bundles",
    "enable_packages",
    "disable_packages",
    "platform_variant",
    "values",
];

pub fn check(cluster: &Cluster, report: &mut Report) {
    let settings = &cluster.config.cozystack;
    check_versions(cluster, report);
    for (key, mut ours, theirs) in [
        ("values", package_values(cluster), &settings.values),
        (
            "installer_values",
            installer_values(cluster),
            &settings.installer_values,
        ),
    ] {
        for clash in yaml::merge(&mut ours, theirs) {
            let hint = "remove it here, and use the cluster file's own setting";
            report.error(
                format!("cozystack.{key}.{clash}"),
                format!("cozybake sets `{clash}` to another value"),
                hint,
            );
        }
    }
    let domain = settings
        .values
        .get("networking")
        .and_then(|networking| networking.get("clusterDomain"));
    if domain.is_some_and(|domain| domain != CLUSTER_DOMAIN) {
        report.error(
            "cozystack.values.networking.clusterDomain",
            format!(
                "this differs from the domain that {} is given",
                engine::of(&cluster.config).facts().name
            ),
            "remove it",
        );
    }
    if !settings.creates_package() {
        check_without_package(cluster, report);
    }
}

fn check_without_package(cluster: &Cluster, report: &mut Report) {
    let mut settings = PACKAGE_KEYS.map(|key| ("cozystack", key)).to_vec();
    settings.extend([
        ("", "storage"),
        ("", "load_balancer"),
        ("", "manifests"),
        ("api", "vip"),
    ]);
    settings.extend(
        cluster
            .machines
            .iter()
            .map(|machine| (machine.at.as_str(), "data_disks")),
    );
    for (section, key) in settings {
        let at = format!("{section}.{key}");
        if cluster.document.root.at(&at).is_some() {
            let message = format!("`{key}` has no effect without the Package");
            report.error(
                at.trim_start_matches('.'),
                message,
                "remove it, or `create_package`",
            );
        }
    }
}

fn check_versions(cluster: &Cluster, report: &mut Report) {
    let settings = &cluster.config.cozystack;
    let (version, helm) = (settings.version(), cluster.config.helm.release().version);
    let Facts {
        name: engine,
        version: kubernetes,
        ..
    } = engine::of(&cluster.config).facts();
    if version.is_before(1, 2) {
        report.error(
            "cozystack.version",
            format!("Cozystack {version} is too old"),
            "use 1.2.0 or later",
        );
    } else if version.0 < semver::Version::new(1, 2, 2) {
        report.warn(
            "cozystack.version",
            "before 1.2.2, AppArmor can keep Cilium from starting on Ubuntu",
            "use a later version",
        );
    }
    let floor = if version.is_before(1, 5) { 29 } else { 33 };
    if kubernetes.is_before(1, floor) {
        let message = format!(
            "Kubernetes {}.{} is too old for Cozystack {version}",
            kubernetes.major, kubernetes.minor
        );
        report.error(
            format!("{engine}.version"),
            message,
            format!("use {engine} 1.{floor} or later"),
        );
    }
    if helm.is_before(3, if chart_source(cluster).1 { 13 } else { 8 }) {
        report.error(
            "helm.version",
            format!("Helm {helm} cannot pull this chart"),
            "use 3.13 or later",
        );
    }
    if version.is_before(1, 4) == (settings.namespace() == "cozy-system") {
        let message = format!(
            "the installer chart {version} does not work from the namespace `{}`",
            settings.namespace()
        );
        report.error("cozystack.release_namespace", message, "leave it out");
    }
}
