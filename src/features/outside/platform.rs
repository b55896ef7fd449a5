//! What the platform's pods contact. Their images are for the nodes to pull.

use super::Contacts;
use crate::cluster::Cluster;
use crate::features::platform::{calls, flux, satellites};

pub(super) fn list(cluster: &Cluster, contacts: &mut Contacts) {
    const NO_TELEMETRY: &str = "set `cozystack.telemetry: false`";
    let settings = &cluster.config.cozystack;
    // Unless it is ghcr.io, which is no site's own, the cluster file has named it.
    let source = flux::url(cluster);
    contacts.declare(&source);
    contacts.add(
        &source,
        "Cozystack's packages, for Flux",
        "give ghcr.io an HTTPS mirror, and set `registries.fallback: false`",
    );
    if settings.has_telemetry() {
        contacts.add("telemetry.cozystack.io", "usage reports", NO_TELEMETRY);
    }
    if !settings.creates_package() {
        return;
    }
    if settings.has_telemetry() {
        for host in ["1.1.1.1", "kube-ovn.io"] {
            contacts.add(host, "Kube-OVN's test of the way out", NO_TELEMETRY);
        }
    }
    if calls::has_lets_encrypt(cluster) {
        for host in ["acme-v02", "acme-staging-v02"] {
            contacts.add(
                &format!("{host}.api.letsencrypt.org"),
                "certificates",
                "set `cozystack.issuer: selfsigned`",
            );
        }
    }
    if settings.monitoring {
        for host in ["grafana.com", "stats.grafana.org"] {
            contacts.add(
                host,
                "Grafana's news and reports, which it can do without",
                "set `cozystack.monitoring: false`; Cozystack has no finer switch",
            );
        }
    }
    list_drbd(cluster, contacts);
}

/// The loaders hold their compiler and DRBD's source, and download no package.
fn list_drbd(cluster: &Cluster, contacts: &mut Contacts) {
    let mut machines = cluster.machines.iter();
    let builds_drbd = satellites::has_linstor(cluster)
        && machines.any(|machine| satellites::has_drbd(cluster, machine));
    let service = match &cluster.config.storage.drbd_patches {
        Some(service) => service.url(),
        None => Some("spaas.drbd.io"),
    };
    if builds_drbd && let Some(service) = service {
        contacts.add(
            service,
            "a patch, where the DRBD loader cannot make one for the kernel",
            "set `storage.drbd_patches` to a service of your own, or `none`",
        );
    }
}
