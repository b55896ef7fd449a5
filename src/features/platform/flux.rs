//! Where Flux fetches Cozystack's packages. It runs in a pod, and so knows nothing of containerd's
//! mirrors and logins, or of the certificates that the node trusts.

use std::net::Ipv4Addr;

use anyhow::Result;
use serde_json::{Value, json};

use crate::base::values::Sha256;
use crate::base::yaml::Report;
use crate::cluster::Cluster;
use crate::config::registries::BAKED_ADDRESS;
use crate::engine::kubernetes::RegistryLogin;
use crate::features::host::{extras, registries};
use crate::features::{Draft, objects};

const PACKAGES: &str = "ghcr.io/cozystack/cozystack/cozystack-packages";
const SECRET: &str = "cozybake-registry";

fn own_value<'a>(cluster: &'a Cluster, key: &str) -> Option<&'a Value> {
    let values = &cluster.config.cozystack.installer_values;
    values.get("cozystackOperator")?.get(key)
}

fn avoids_upstream(cluster: &Cluster) -> bool {
    let config = &cluster.config;
    config.bundle.is_some() || config.registries.fallback == Some(false)
}

/// The installer chart's `platformSourceUrl`, where it is ours to set.
pub(super) fn our_url(cluster: &Cluster) -> Option<String> {
    if own_value(cluster, "platformSourceUrl").is_some() || !avoids_upstream(cluster) {
        return None;
    }
    let registries = &cluster.config.registries;
    // A registry comes first, as only it can have the packages of a later version.
    match registries.mirrored(&format!("oci://{PACKAGES}")) {
        Some((url, is_plain_http)) if !is_plain_http || may_be_plain_http(&url) => Some(url),
        _ if registries.baked => Some(format!("oci://{BAKED_ADDRESS}/{PACKAGES}")),
        _ => None,
    }
}

/// The operator has no setting for it, but Flux's client falls back to HTTP at a private address.
fn may_be_plain_http(url: &str) -> bool {
    let host = authority(url).split(':').next().unwrap_or_default();
    host.parse().is_ok_and(|ip: Ipv4Addr| ip.is_private())
}

/// Unless it is the chart's default.
fn other_url(cluster: &Cluster) -> Option<String> {
    let own = own_value(cluster, "platformSourceUrl").and_then(Value::as_str);
    own.map(String::from).or_else(|| our_url(cluster))
}

pub fn url(cluster: &Cluster) -> String {
    other_url(cluster).unwrap_or(format!("oci://{PACKAGES}"))
}

/// `HOST` or `HOST:PORT`.
fn authority(url: &str) -> &str {
    url.split('/').nth(2).unwrap_or_default()
}

/// Only that of its own registry.
fn wanted_login(cluster: &Cluster) -> Option<RegistryLogin> {
    let url = other_url(cluster).filter(|url| url.starts_with("oci://"))?;
    if own_value(cluster, "platformSourceSecret").is_some() {
        return None;
    }
    let mut logins = registries::logins(cluster).into_iter();
    logins.find(|login| login.host.eq_ignore_ascii_case(authority(&url)))
}

fn login(cluster: &Cluster) -> Option<RegistryLogin> {
    let settings = &cluster.config.cozystack;
    let is_possible = settings.creates_package() && !settings.version().is_before(1, 6);
    wanted_login(cluster).filter(|_| is_possible)
}

/// The installer chart's `platformSourceSecret`, where it is ours to set.
pub(super) fn our_secret(cluster: &Cluster) -> Option<&'static str> {
    login(cluster).map(|_| SECRET)
}

pub(super) fn check(cluster: &Cluster, report: &mut Report) {
    let config = &cluster.config;
    if avoids_upstream(cluster) && other_url(cluster).is_none() {
        let at = match config.bundle {
            Some(_) => "bundle",
            None => "registries.fallback",
        };
        report.warn(
            at,
            "Cozystack will still fetch its packages from ghcr.io",
            "on a closed network, name a mirror of ghcr.io with HTTPS or a private address",
        );
    }
    if !config.cozystack.creates_package() {
        let has_certificates = !config.host.ca_certificates.is_empty();
        if other_url(cluster).is_some() && (has_certificates || wanted_login(cluster).is_some()) {
            report.warn(
                "cozystack.create_package",
                "without the Package, Flux gets no CA or login for the registry of Cozystack's packages",
                "give them to Flux yourself, or remove this",
            );
        }
    } else if let (Some(wanted), None) = (wanted_login(cluster), login(cluster)) {
        report.warn(
            format!("registries.auth.{}", wanted.host),
            "before Cozystack 1.6, Flux cannot be given this login",
            format!("use 1.6 or later, or let anyone read {}", url(cluster)),
        );
    }
}

pub(super) fn add(draft: &mut Draft) -> Result<()> {
    let (cluster, mut all) = (draft.cluster, Vec::new());
    if let Some(login) = login(cluster) {
        let values = json!({"name": SECRET, "config": registries::docker_config(&[login])});
        all.extend(objects::from_template("flux-login", values));
    }
    let mut pem = String::new();
    for certificate in extras::certificates_of(draft) {
        pem += str::from_utf8(&certificate.bytes)?;
    }
    // A proxy may open the connection with a certificate of the site's.
    if !pem.is_empty() && (other_url(cluster).is_some() || cluster.config.proxy.is_some()) {
        let values = json!({"pem": pem, "digest": Sha256::of(&pem)[..12]});
        all.extend(objects::from_template("flux-trust", values));
    }
    if all.is_empty() {
        return Ok(());
    }
    objects::add(draft, "14-flux", &all)
}
