//! What runs on the platform: bundles, packages, certificates, OIDC, telemetry and the root
//! tenant's services.

use anyhow::Result;
use serde_json::{Value, json};

use super::storage;
use crate::base::yaml::{self, Map, Report};
use crate::cluster::Cluster;
use crate::config::cozystack::Bundles;
use crate::features::{Draft, objects};
use crate::plan::File;

const BACKUPS: &str = "cozystack.backupstrategy-controller";

fn enabled_packages(cluster: &Cluster) -> Vec<&str> {
    let nfs = cluster
        .config
        .storage
        .nfs
        .as_ref()
        .map(|_| "cozystack.nfs-driver");
    cluster
        .config
        .cozystack
        .enable_packages
        .iter()
        .map(|name| name.as_str())
        .chain(nfs)
        .collect()
}

/// These versions keep buckets in the `iaas` bundle, and the backup controller would wait for them
/// for ever.
fn backups_lack_buckets(cluster: &Cluster) -> bool {
    let settings = &cluster.config.cozystack;
    settings.bundles.iaas == Some(false)
        && !settings.version().is_before(1, 5)
        && settings.version().is_before(1, 7)
}

/// For the Platform Package.
pub fn values(cluster: &Cluster) -> Map {
    let settings = &cluster.config.cozystack;
    let mut enabled = enabled_packages(cluster);
    // Any list replaces the variant's own, which the platform needs.
    if !enabled.is_empty()
        || settings
            .values
            .get("bundles")
            .is_some_and(|bundles| bundles.get("enabledPackages").is_some())
    {
        if settings.version().is_before(1, 5) {
            enabled.push("cozystack.velero");
        }
        enabled.push(BACKUPS);
    }
    let Bundles { iaas, paas, naas } = settings.bundles;
    let mut disabled: Vec<_> = settings
        .disable_packages
        .iter()
        .map(|name| name.as_str())
        .collect();
    if backups_lack_buckets(cluster) && !disabled.contains(&BACKUPS) {
        disabled.push(BACKUPS);
    }
    yaml::map(json!({
        "publishing": {"certificates": {"issuerName": settings.issuer}},
        "authentication": {"oidc": {"enabled": yaml::only_if_true(settings.oidc)}},
        "bundles": {
            "iaas": {"enabled": iaas},
            "paas": {"enabled": paas},
            "naas": {"enabled": naas},
            "enabledPackages": enabled,
            "disabledPackages": disabled,
        },
    }))
}

pub fn check(cluster: &Cluster, report: &mut Report) {
    let (config, settings) = (&cluster.config, &cluster.config.cozystack);
    let on = [
        ("monitoring", settings.monitoring),
        ("etcd", settings.etcd),
        ("object_storage", settings.object_storage),
        ("oidc", settings.oidc),
    ];
    // The user's manifests may bring a class of their own.
    for (key, _) in on.iter().filter(|(_, is_on)| {
        *is_on && !storage::has_default_class(cluster) && config.manifests.is_empty()
    }) {
        let message = format!("`{key}` needs a StorageClass, and this cluster has none");
        report.error(
            format!("cozystack.{key}"),
            message,
            "give nodes `data_disks`, or set `storage.nfs`",
        );
    }
    if settings.oidc && (settings.root_host.is_none() || !settings.ingress) {
        report.error(
            "cozystack.oidc",
            "the API server could not reach Keycloak",
            "set `cozystack.root_host` and `cozystack.ingress: true`",
        );
    }
    if settings.ingress && settings.root_host.is_none() {
        report.warn(
            "cozystack.ingress",
            "without a root host, services are published under example.org",
            "set `cozystack.root_host`",
        );
    }
    if settings.ingress
        && settings.external_ips.is_empty()
        && config.load_balancer.is_none()
        && config.manifests.is_empty()
    {
        report.warn(
            "cozystack.ingress",
            "the ingress will wait for an address",
            "set `load_balancer` or `cozystack.external_ips`",
        );
    }
    let mut needed = enabled_packages(cluster);
    if backups_lack_buckets(cluster) && needed.contains(&BACKUPS) {
        report.error(
            "cozystack.bundles.iaas",
            format!("`{BACKUPS}` needs this bundle"),
            "remove one of the two",
        );
    }
    if config.load_balancer.is_some() {
        needed.push("cozystack.metallb");
    }
    if cluster
        .machines
        .iter()
        .any(|machine| machine.pool.is_some())
    {
        needed.push("cozystack.linstor");
    }
    for (index, name) in settings
        .disable_packages
        .iter()
        .enumerate()
        .filter(|(_, name)| needed.contains(&name.as_str()))
    {
        report.error(
            format!("cozystack.disable_packages.{index}"),
            format!("another setting asks for `{name}`"),
            "remove one of the two",
        );
    }
}

pub fn add(draft: &mut Draft) -> Result<()> {
    let settings = &draft.cluster.config.cozystack;
    if let Some(host) = settings.root_host.as_ref()
        && settings.oidc
    {
        let issuer = format!("oidc-issuer-url=https://keycloak.{host}/realms/cozy");
        let arguments = [
            &issuer,
            "oidc-client-id=kubernetes",
            "oidc-username-claim=preferred_username",
            "oidc-groups-claim=groups",
        ];
        draft
            .kubernetes
            .api_server_args
            .extend(arguments.map(String::from));
    }
    if !draft.machine.is_founder {
        return Ok(());
    }
    if !settings.has_telemetry() && settings.creates_package() {
        add_patch(
            draft,
            "25-telemetry",
            objects::from_template("no-telemetry", json!({})),
        )?;
    }
    let services = [
        ("ingress", settings.ingress),
        ("monitoring", settings.monitoring),
        ("etcd", settings.etcd),
        ("seaweedfs", settings.object_storage),
    ];
    let spec: Map = services
        .into_iter()
        .filter(|(_, is_on)| *is_on)
        .map(|(key, _)| (key.into(), true.into()))
        .collect();
    if !spec.is_empty() {
        // The tenant's chart names each service's release after its key.
        draft.env.extend(
            "TENANT_RELEASES",
            spec.keys().map(|name| format!("helmreleases/{name}")),
        );
        // After the storage classes and the load balancer, which these wait for.
        add_patch(
            draft,
            "60-root-tenant",
            objects::from_template("root-tenant", json!({"services": spec})),
        )?;
    }
    Ok(())
}

fn add_patch(draft: &mut Draft, name: &str, patch: Vec<Value>) -> Result<()> {
    if !draft.scripts.contains(&"patch") {
        draft.scripts.push("patch");
    }
    let file = File::private(objects::to_text(&patch));
    Ok(draft
        .plan
        .add_file(format!("{}/{name}.patch", objects::FOLDER), file)?)
}
