//! What stops the platform's own calls to the Internet.

use anyhow::Result;
use serde_json::json;

use super::values::final_package_values;
use super::{packages, satellites};
use crate::base::yaml::Report;
use crate::cluster::Cluster;
use crate::features::{Draft, objects};

/// Cozystack makes these issuers whichever one is chosen, unless we keep it from that.
pub fn has_lets_encrypt(cluster: &Cluster) -> bool {
    let values = final_package_values(cluster);
    let issuer = values["publishing"]["certificates"]["issuerName"].as_str();
    has_cert_manager(cluster) && issuer.is_none_or(|name| name.starts_with("letsencrypt-"))
}

fn has_cert_manager(cluster: &Cluster) -> bool {
    !packages::is_disabled(cluster, "cert-manager")
}

pub(super) fn check(cluster: &Cluster, report: &mut Report) {
    let config = &cluster.config;
    if config.seems_closed() && has_lets_encrypt(cluster) {
        report.warn(
            "cozystack.issuer",
            "on a closed network, the issuers for Let's Encrypt hold up the installation",
            "set `cozystack.issuer: selfsigned`",
        );
    }
    if config.storage.drbd_patches.is_some() && !satellites::has_linstor(cluster) {
        let message = "without LINSTOR, this has no effect";
        report.error("storage.drbd_patches", message, "remove it");
    }
}

pub(super) fn add(draft: &mut Draft) -> Result<()> {
    let cluster = draft.cluster;
    let plain = |name| objects::from_template(name, json!({}));
    if !cluster.config.cozystack.has_telemetry() {
        objects::add_patch(draft, "21-probes", &plain("no-probes"))?;
    }
    if has_cert_manager(cluster) && !has_lets_encrypt(cluster) {
        // Minutes before cert-manager can run, and with it that release.
        objects::add_patch(draft, "22-issuers", &plain("no-acme"))?;
        objects::add(draft, "25-issuer", &plain("selfsigned"))?;
    }
    if let Some(service) = &cluster.config.storage.drbd_patches {
        let variable = match service.url() {
            Some(url) => json!({"name": "SPAAS_URL", "value": url}),
            None => json!({"name": "SPAAS", "value": "false"}),
        };
        let configuration = objects::from_template("drbd-patches", json!({"variable": variable}));
        objects::add(draft, "25-patches", &configuration)?;
    }
    Ok(())
}
