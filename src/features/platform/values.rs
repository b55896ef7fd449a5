//! The values that cozybake gives to the installer chart and to the Platform Package.

use serde_json::{Value, json};

use super::{flux, services};
use crate::base::values::Address;
use crate::base::yaml::{self, Map};
use crate::cluster::Cluster;
use crate::engine::{self, FOUND_AT_BOOT};
use crate::features::host::registries;

fn server_addresses(cluster: &Cluster) -> Vec<String> {
    cluster
        .servers()
        .map(|server| server.ip.map_or(FOUND_AT_BOOT.into(), |ip| ip.to_string()))
        .collect()
}

fn external_ips(cluster: &Cluster) -> Vec<String> {
    let mut addresses = Vec::from_iter(cluster.ingress_addresses().iter().map(ToString::to_string));
    let finds_address = cluster.servers().any(|server| server.ip.is_none());
    if cluster.config.cozystack.ingress_on_servers && finds_address {
        addresses.push(FOUND_AT_BOOT.into());
    }
    addresses
}

/// Where the operator and Cilium find the API. With several servers each node uses its own way in,
/// so none is special. Behind a proxy a lone server does too, as Flux bypasses it only for loopback.
pub(super) fn internal_api(cluster: &Cluster) -> (String, u16) {
    let (addresses, port) = (server_addresses(cluster), cluster.config.api.port());
    match (
        &addresses[..],
        engine::of(&cluster.config).facts().local_api_port,
    ) {
        ([only], Some(_)) if cluster.config.proxy.is_none() => (only.clone(), port),
        (_, Some(local_port)) => ("127.0.0.1".into(), local_port),
        (_, None) => {
            let url = published_api(cluster).replace("https://", "");
            let (host, port) = url.split_once(':').expect("the URL has a port");
            (host.into(), port.parse().expect("the port is checked"))
        }
    }
}

/// What goes into tenants' kubeconfigs, so never loopback.
pub(super) fn published_api(cluster: &Cluster) -> String {
    let first = || {
        format!(
            "https://{}:{}",
            server_addresses(cluster).first().map_or("", String::as_str),
            cluster.config.api.port()
        )
    };
    cluster.shared_api_url().unwrap_or_else(first)
}

pub(super) fn installer_values(cluster: &Cluster) -> Map {
    let (settings, (host, port)) = (&cluster.config.cozystack, internal_api(cluster));
    yaml::map(json!({
        "cozystackOperator": {
            "variant": settings.operator_variant,
            "disableTelemetry": yaml::only_if_true(!settings.has_telemetry()),
            "platformSourceUrl": flux::our_url(cluster),
            "platformSourceSecret": flux::our_secret(cluster),
        },
        "cozystack": {"apiServerHost": host, "apiServerPort": port.to_string()},
    }))
}

pub(super) fn package_values(cluster: &Cluster) -> Map {
    let (settings, network) = (&cluster.config.cozystack, &cluster.config.network);
    let mut values = yaml::map(json!({
        "publishing": {
            "host": settings.root_host,
            "apiServerEndpoint": published_api(cluster),
            "externalIPs": external_ips(cluster),
        },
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

/// With the user's own.
pub(super) fn final_installer_values(cluster: &Cluster) -> Value {
    let mut values = installer_values(cluster);
    yaml::merge(&mut values, &cluster.config.cozystack.installer_values);
    values.into()
}

/// With the user's own.
pub(super) fn final_package_values(cluster: &Cluster) -> Value {
    let mut values = package_values(cluster);
    yaml::merge(&mut values, &cluster.config.cozystack.values);
    values.into()
}
