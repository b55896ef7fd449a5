//! What runs on the platform: bundles, packages, certificates, OIDC, telemetry and the root
//! tenant's services.

use anyhow::Result;
use serde_json::json;

use super::storage;
use crate::base::yaml::{self, Map, Report};
use crate::cluster::Cluster;
use crate::config::cozystack::{Bundles, Issuer};
use crate::features::{Draft, objects};

/// By their keys in the root tenant.
pub const TENANT_SERVICES: [&str; 4] = ["ingress", "monitoring", "etcd", "seaweedfs"];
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
        && !settings.ingress_on_servers
        && config.load_balancer.is_none()
        && config.manifests.is_empty()
    {
        report.warn(
            "cozystack.ingress",
            "the ingress will wait for an address",
            "set `load_balancer`, `cozystack.external_ips` or `cozystack.ingress_on_servers`",
        );
    }
    if settings.ingress_on_servers && !settings.ingress {
        report.error(
            "cozystack.ingress_on_servers",
            "`ingress_on_servers` has no effect while the ingress is off",
            "set `cozystack.ingress: true`",
        );
    }
    check_oidc_issuer(cluster, report);
    if settings.object_storage {
        check_object_storage(cluster, report);
    }
    let has_other_classes = storage::has_default_class(cluster) && config.manifests.is_empty();
    if settings.monitoring && has_other_classes && !storage::has_replicated_class(cluster) {
        report.error(
            "cozystack.monitoring",
            "`monitoring` keeps its logs in the class `replicated`, which this cluster lacks",
            "give `data_disks` to servers whose distro has DRBD",
        );
    }
}

fn check_oidc_issuer(cluster: &Cluster, report: &mut Report) {
    let settings = &cluster.config.cozystack;
    let is_trusted = matches!(settings.issuer, None | Some(Issuer::LetsencryptProd));
    if settings.oidc && !is_trusted {
        report.warn(
            "cozystack.issuer",
            "the API server will not trust Keycloak's certificate from this issuer, and refuse logins",
            "use `letsencrypt-prod`, or give Keycloak a certificate from a CA in `host.ca_certificates`",
        );
    }
}

fn check_object_storage(cluster: &Cluster, report: &mut Report) {
    const AT: &str = "cozystack.object_storage";
    if !cluster.config.cozystack.ingress {
        let message = "SeaweedFS waits for the root tenant's ingress";
        report.error(AT, message, "set `cozystack.ingress: true`");
    }
    // The default class is then `local`, whose volumes are on the pod's own node.
    let needs_pool = storage::has_pools(cluster);
    let hosts = cluster
        .machines
        .iter()
        .filter(|machine| !storage::is_tainted(machine) && (machine.pool.is_some() || !needs_pool));
    if storage::most_nodes(hosts) < 2 {
        let hint = if needs_pool {
            "give a second node `data_disks`"
        } else {
            "add a second node without taints"
        };
        report.error(
            AT,
            "SeaweedFS keeps its two copies on different nodes",
            hint,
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
    // Multus needs it to put virtual machines on a VLAN, and Cozystack 1.6 does not bring it. The
    // one-line form has no room.
    draft.kubernetes.has_bridge_plugin =
        draft.machine.host.has_kubevirt() && draft.cluster.file.is_some();
    if !draft.machine.is_founder {
        return Ok(());
    }
    if !settings.has_telemetry() && settings.creates_package() {
        objects::add_patch(
            draft,
            "21-telemetry",
            &objects::from_template("no-telemetry", json!({})),
        )?;
    }
    let are_on = [
        settings.ingress,
        settings.monitoring,
        settings.etcd,
        settings.object_storage,
    ];
    let spec: Map = TENANT_SERVICES
        .into_iter()
        .zip(are_on)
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
        objects::add_patch(
            draft,
            "60-root-tenant",
            &objects::from_template("root-tenant", json!({"services": spec})),
        )?;
    }
    Ok(())
}
