//! The proxy for the platform's pods that leave the cluster: Flux, cert-manager and the loader of
//! DRBD.

use std::net::Ipv4Addr;

use anyhow::Result;
use ipnet::Ipv4Net;
use serde_json::{Value, json};

use super::values::published_api;
use super::{flux, satellites};
use crate::base::yaml::{Map, Report};
use crate::cluster::Cluster;
use crate::engine;
use crate::features::host::proxy;
use crate::features::{Draft, objects};

pub(super) fn add(draft: &mut Draft) -> Result<()> {
    let cluster = draft.cluster;
    let Some(settings) = &cluster.config.proxy else {
        return Ok(());
    };
    let variables: Map = proxy::variables(settings, cluster)
        .into_iter()
        .map(|(name, value)| (name.to_uppercase(), value.into()))
        .collect();
    let secret = |namespace: &str| {
        objects::from_template(
            "proxy",
            json!({"namespace": namespace, "variables": variables}),
        )
    };

    if flux_gets_proxy(cluster) {
        draft.scripts.push("flux-proxy");
        objects::add_file(draft, "15-flux.proxy", &secret("cozy-fluxcd"))?;
    }

    let from_secret = |name: &String| {
        let source = json!({"secretKeyRef": {"name": "proxy", "key": name}});
        json!({"name": name, "valueFrom": source})
    };
    let references: Vec<Value> = variables.keys().map(from_secret).collect();
    let patch = objects::from_template("cert-manager-proxy", json!({"variables": references}));
    objects::add_patch(draft, "22-proxy", &patch)?;

    let mut secrets = secret("cozy-cert-manager");
    if satellites::has_linstor(cluster) {
        secrets.extend(secret("cozy-linstor"));
    }
    objects::add(draft, "23-proxy", &secrets)
}

/// Flux takes no exceptions from us, so it gets no proxy if its registry is one.
fn flux_gets_proxy(cluster: &Cluster) -> bool {
    cluster.config.proxy.as_ref().is_some_and(|settings| {
        let [_, _, (_, exceptions)] = proxy::variables(settings, cluster);
        !is_excepted(&registry_of_packages(cluster), &exceptions)
    })
}

pub(super) fn check(cluster: &Cluster, report: &mut Report) {
    let facts = engine::of(&cluster.config).facts();
    if facts.local_api_port.is_none() && flux_gets_proxy(cluster) {
        report.warn(
            "proxy",
            format!(
                "under {}, Flux asks the proxy for the cluster's own API too",
                facts.name
            ),
            format!("let the proxy connect to {}", published_api(cluster)),
        );
    }
}

fn registry_of_packages(cluster: &Cluster) -> String {
    let url = url::Url::parse(&flux::url(cluster)).ok();
    let host = url.as_ref().and_then(|url| url.host_str());
    host.unwrap_or("ghcr.io").to_lowercase()
}

fn is_excepted(host: &str, exceptions: &str) -> bool {
    exceptions.to_lowercase().split(',').any(|exception| {
        if let (Ok(address), Ok(range)) = (host.parse::<Ipv4Addr>(), exception.parse::<Ipv4Net>()) {
            return range.contains(&address);
        }
        let domain = exception.split(':').next().unwrap_or_default();
        format!(".{host}").ends_with(&format!(".{}", domain.trim_start_matches('.')))
    })
}
