//! Rules for the section `cozystack`, and for the versions that go with it.

use super::cozystack::chart_source;
use super::values::{final_package_values, installer_values, package_values};
use super::{calls, flux, manifests, packages, proxy};
use crate::base::findings::Refusal;
use crate::base::yaml::{self, Report};
use crate::cluster::Cluster;
use crate::config::cozystack::{CLUSTER_DOMAIN, GENERIC_VARIANT, OperatorVariant};
use crate::config::engine::Part;
use crate::engine::{self, Facts};

/// The keys of `cozystack` that act through the Package.
const PACKAGE_KEYS: [&str; 14] = [
    "root_host",
    "external_ips",
    "ingress",
    "ingress_on_servers",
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
    check_operator_variant(cluster, report);
    flux::check(cluster, report);
    manifests::check_cloud_controller(cluster, report);
    if !settings.creates_package() {
        check_without_package(cluster, report);
        return;
    }
    proxy::check(cluster, report);
    calls::check(cluster, report);
    check_platform_variant(cluster, report);
    if settings.platform_variant() == GENERIC_VARIANT {
        packages::check(cluster, report);
    }
}

fn check_operator_variant(cluster: &Cluster, report: &mut Report) {
    const AT: &str = "cozystack.operator_variant";
    const NO_SERVICES: &str = "the variant `hosted` looks for the API at its Service address, which works only once there is a CNI";
    let settings = &cluster.config.cozystack;
    match settings.operator_variant {
        OperatorVariant::Generic => {}
        OperatorVariant::Talos => report.error(AT, for_talos("talos"), "remove it"),
        OperatorVariant::Hosted if settings.creates_package() => {
            report.error(AT, NO_SERVICES, "remove it");
        }
        OperatorVariant::Hosted => {
            report.warn(
                AT,
                NO_SERVICES,
                "remove it, unless you bring a CNI of your own",
            );
        }
    }
}

fn for_talos(variant: &str) -> String {
    format!("the variant `{variant}` looks for the API at localhost:7445, where only Talos has it")
}

/// A variant is a set of defaults, which `values.bundles.system` can overrule.
fn check_platform_variant(cluster: &Cluster, report: &mut Report) {
    const VARIANTS: [&str; 4] = [GENERIC_VARIANT, "isp-full", "isp-hosted", "default"];
    let named = cluster.config.cozystack.platform_variant();
    if !VARIANTS.contains(&named) {
        let Refusal { message, .. } = Refusal::unknown("variant", named, &VARIANTS);
        report.error("cozystack.platform_variant", message, "remove it");
        return;
    }
    let values = final_package_values(cluster);
    let system = &values["bundles"]["system"];
    let at = if system.is_null() {
        "cozystack.platform_variant"
    } else {
        "cozystack.values.bundles.system"
    };
    let is_enabled = system["enabled"]
        .as_bool()
        .unwrap_or(named.starts_with("isp-full"));
    match system["variant"].as_str().unwrap_or(named) {
        GENERIC_VARIANT if is_enabled => {}
        "isp-full" if is_enabled => report.error(at, for_talos("isp-full"), "remove it"),
        _ => report.error(
            at,
            "with this, Cozystack brings no CNI, and no node would become Ready",
            "remove it; for a platform of your own making, set `create_package: false`",
        ),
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
    let (version, helm) = (
        settings.version(),
        cluster.config.release(Part::Helm).version,
    );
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
