//! k3s: its configuration, its secrets, and whom a node asks before it starts.

use anyhow::Result;
use serde_json::json;

use super::{Draft, k3s_keys};
use crate::cluster::Cluster;
use crate::config::cozystack::CLUSTER_DOMAIN;
use crate::config::{Api, Role};
use crate::plan::File;
use crate::yaml::{self, Map, Report};

/// The parts of k3s that Cozystack replaces.
pub const DISABLED: [&str; 4] = ["traefik", "servicelb", "local-storage", "metrics-server"];

pub(super) fn check(cluster: &Cluster, report: &mut Report) {
    let version = cluster.config.k3s.release().version;
    if !version.build.starts_with("k3s") {
        report.error(
            "k3s.version",
            format!("`{version}` is not a k3s release"),
            format!("did you mean `v{}.{}.{}+k3s1`?", version.major, version.minor, version.patch),
        );
    }
    for role in [Role::Server, Role::Agent] {
        let (key, config) = cluster.config.k3s.config_of(role);
        k3s_keys::check(config, &format!("k3s.{key}"), role, false, report);
    }
    for machine in &cluster.machines {
        let own = &machine.k3s;
        let shared = [("version", own.version.is_some()), ("url", own.url.is_some()), ("sha256", own.sha256.is_some())];
        for (key, _) in shared.iter().filter(|(_, is_set)| *is_set) {
            report.error(
                format!("{}.k3s.{key}", machine.at),
                format!("`k3s.{key}` must be the same on every node"),
                "set it at the top of the file",
            );
        }
        for role in [Role::Server, Role::Agent] {
            let (key, config) = own.config_of(role);
            if config.is_empty() {
                continue;
            }
            let at = format!("{}.k3s.{key}", machine.at);
            if role == machine.role {
                k3s_keys::check(config, &at, role, true, report);
            } else {
                report.error(
                    at,
                    format!("`{key}` is for {role}s only"),
                    format!("use `{}`", own.config_of(machine.role).0),
                );
            }
        }
    }
}

pub(super) fn add(draft: &mut Draft) -> Result<()> {
    let (cluster, machine) = (draft.cluster, draft.machine);
    draft.env.add("ROLE", machine.role);
    draft.env.add("NODE_NAME", &machine.name);
    draft.env.extend("NODE_IP", machine.ip);
    if machine.ip.is_none() {
        draft.scripts.push("address");
        draft.env.extend("NODE_CIDRS", &cluster.node_cidrs);
        draft.env.flag("NAME_BY_ADDRESS", machine.is_group);
    }
    add_secrets(draft)?;

    let mut config = node_config(draft);
    if machine.role == Role::Server {
        config.extend(server_config(cluster, draft));
    }
    let (key, shared) = cluster.config.k3s.config_of(machine.role);
    let mut users = k3s_keys::normalised(shared);
    // The machine's own value wins over the cluster's; neither wins over ours.
    let own = k3s_keys::normalised(machine.k3s.config_of(machine.role).1);
    users.retain(|key, value| value.is_array() || !own.contains_key(key));
    yaml::merge(&mut config, &draft.k3s);
    let ours = config.clone();
    for extra in [&users, &own] {
        let clash = k3s_keys::repeated_argument(&ours, extra)
            .or(yaml::merge(&mut config, extra).pop().map(|key| (key.clone(), key)));
        if let Some((clash, name)) = &clash {
            let at = if own.contains_key(clash) {
                format!("{}.k3s.{key}.{clash}", machine.at)
            } else {
                format!("k3s.{key}.{clash}")
            };
            return Err(cluster
                .document
                .refuse(&at, format!("cozybake sets `{name}` itself"), "remove it here")
                .into());
        }
    }
    Ok(draft.plan.add_file("/etc/rancher/k3s/config.yaml", File::private(yaml::to_string(&config)))?)
}

fn node_config(Draft { cluster, machine, .. }: &Draft) -> Map {
    let max_pods = machine.max_pods();
    let api = &cluster.config.api;
    yaml::map(json!({
        "node-name": (!machine.is_group).then_some(&machine.name),
        "node-ip": machine.ip,
        "token": cluster.secrets.as_ref().map(|secrets| secrets.token(machine.role)),
        "node-label": machine.labels.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>(),
        "node-taint": machine.taints,
        "kubelet-arg": ([&[format!("max-pods={max_pods}")][..], &machine.profile.kubelet_args].concat()),
        // Without it, KubeVirt's disk imports cannot open their volumes.
        "nonroot-devices": machine.host.has_kubevirt().then_some(true),
        "lb-server-port": (machine.role == Role::Agent && api.port() != Api::DEFAULT_PORT).then(|| api.local_port()),
    }))
}

fn server_config(cluster: &Cluster, draft: &Draft) -> Map {
    let (api, network) = (&cluster.config.api, &cluster.config.network);
    let addresses =
        cluster.servers().flat_map(|server| [server.ip, server.public_ip]).flatten().map(|ip| ip.to_string());
    let names = api
        .endpoint
        .iter()
        .map(|endpoint| endpoint.host().to_owned())
        .chain(api.vip.map(|vip| vip.to_string()))
        .chain(api.tls_sans.iter().map(ToString::to_string));
    yaml::map(json!({
        "advertise-address": draft.machine.ip,
        "agent-token": cluster.secrets.as_ref().map(|secrets| secrets.agent_password()),
        "https-listen-port": api.port.filter(|port| port.get() != Api::DEFAULT_PORT),
        "tls-san": names.chain(addresses).collect::<Vec<_>>(),
        "cluster-cidr": network.pod_cidr,
        "service-cidr": network.service_cidr,
        "cluster-domain": CLUSTER_DOMAIN,
        "flannel-backend": "none",
        "disable": DISABLED,
        "disable-kube-proxy": true,
        "disable-network-policy": true,
    }))
}

fn add_secrets(Draft { cluster, machine, plan, env, scripts, .. }: &mut Draft) -> Result<()> {
    let Some(secrets) = &cluster.secrets else { return Ok(()) };
    // The cluster remembers each node's password, so a rebuilt node must have the same one.
    plan.add_file("/etc/rancher/node/password", File::private(secrets.derive("node-password", &machine.name) + "\n"))?;
    if machine.is_founder {
        for (name, authority) in [("server-ca", &secrets.server_ca), ("client-ca", &secrets.client_ca)] {
            plan.add_file(format!("/etc/cozybake/ca/{name}.crt"), File::private(authority.cert.as_str()))?;
            plan.add_file(format!("/etc/cozybake/ca/{name}.key"), File::private(authority.key.as_str()))?;
        }
    }
    let others = cluster.servers().filter(|server| server.name != machine.name);
    let peers: Vec<_> = others.filter_map(|server| Some(format!("{}={}", server.name, server.ip?))).collect();
    if !peers.is_empty() {
        let by_role = match machine.role {
            _ if machine.is_founder => "founding",
            Role::Server => "fresh",
            Role::Agent => "agent",
        };
        scripts.extend(["joining", by_role]);
        env.extend("PEERS", peers);
        env.add("API_PORT", cluster.config.api.port());
        env.add("CA_HASH", secrets.ca_hash());
    }
    Ok(())
}
