//! k3s's config.yaml: the cluster's settings, the features' wishes, and then the user's own keys.

use serde_json::json;

use super::{ADMISSION, AUDIT_POLICY, DISABLED, KUBELET_CONFIG, keys, local_api_port};
use crate::base::findings::Findings;
use crate::base::yaml::{self, Map};
use crate::cluster::{Cluster, Machine};
use crate::config::cozystack::CLUSTER_DOMAIN;
use crate::config::secrets::Secrets;
use crate::config::{Api, Role};
use crate::engine::kubernetes::Kubernetes;

const AUDIT_LOG: &str = "/var/lib/rancher/k3s/server/logs/audit.log";

pub(super) fn of(
    cluster: &Cluster,
    machine: &Machine,
    wishes: &Kubernetes,
) -> Result<Map, Findings> {
    // Keys are written in this order, so regrouping them would change every server's file.
    let is_server = machine.role == Role::Server;
    let mut config = node(cluster, machine, wishes);
    if is_server {
        config.extend(server(cluster, machine));
    }
    switch_on(
        &mut config,
        "protect-kernel-defaults",
        wishes.protects_kernel_defaults,
    );
    if is_server {
        switch_on(&mut config, "secrets-encryption", wishes.encrypts_secrets);
        config.extend(yaml::map(json!({
            "kube-controller-manager-arg": wishes.controller_manager_args,
            "kube-apiserver-arg": api_server_args(wishes),
        })));
        switch_on(
            &mut config,
            "embedded-registry",
            wishes.images.is_shared_between_nodes,
        );
    }
    switch_on(
        &mut config,
        "disable-default-registry-endpoint",
        wishes.images.uses_only_mirrors,
    );
    with_users_keys(config, cluster, machine)
}

/// k3s's own cloud controller would lift the taint that this kubelet argument brings.
pub(super) fn awaits_cloud_controller(cluster: &Cluster) -> bool {
    let mut configs = vec![keys::normalised(&cluster.config.k3s.server_config)];
    for server in cluster.servers() {
        configs.push(keys::normalised(&server.k3s.server_config));
    }
    let has = |key: &str, text: &str| {
        configs
            .iter()
            .filter_map(|config| config.get(key))
            .any(|value| value.to_string().contains(text))
    };
    has("disable-cloud-controller", "true") && has("kubelet-arg", "cloud-provider=external")
}

/// Every switch is off unless it is named.
fn switch_on(config: &mut Map, key: &str, is_on: bool) {
    if is_on {
        config.insert(key.into(), true.into());
    }
}

fn node(cluster: &Cluster, machine: &Machine, wishes: &Kubernetes) -> Map {
    let labels: Vec<_> = wishes
        .labels
        .iter()
        .map(|(key, value)| format!("{key}={value}"))
        .collect();
    let mut kubelet_args = wishes.kubelet_args.clone();
    if wishes.kubelet_config.is_some() {
        kubelet_args.push(format!("config={KUBELET_CONFIG}"));
    }
    // `yaml::map` leaves out nulls and empty lists.
    let mut config = yaml::map(json!({
        "node-name": machine.host_name(),
        "node-ip": machine.ip,
        "token": cluster.secrets.as_ref().map(|secrets| token(secrets, machine.role)),
        "node-label": labels,
        "node-taint": wishes.taints,
        "kubelet-arg": kubelet_args,
    }));
    switch_on(
        &mut config,
        "nonroot-devices",
        wishes.devices_belong_to_pod_user,
    );
    let api = &cluster.config.api;
    // An agent's balancer must listen on the loopback port that a server's API has.
    if machine.role == Role::Agent && api.port() != Api::DEFAULT_PORT {
        config.insert("lb-server-port".into(), local_api_port(api).into());
    }
    config
}

/// The secure form, with which a joining node checks the CA before it sends the password.
fn token(secrets: &Secrets, role: Role) -> String {
    let user = match role {
        Role::Server => "server",
        Role::Agent => "node",
    };
    format!(
        "K10{}::{user}:{}",
        secrets.ca_hash(),
        secrets.password(role)
    )
}

fn server(cluster: &Cluster, machine: &Machine) -> Map {
    let (api, network) = (&cluster.config.api, &cluster.config.network);
    let mut names = Vec::new();
    names.extend(
        api.endpoint
            .iter()
            .map(|endpoint| endpoint.host().to_owned()),
    );
    names.extend(api.vip.iter().map(ToString::to_string));
    names.extend(api.tls_sans.iter().map(ToString::to_string));
    for server in cluster.servers() {
        names.extend(
            server
                .ip
                .iter()
                .chain(&server.public_ip)
                .map(ToString::to_string),
        );
    }
    yaml::map(json!({
        "advertise-address": machine.ip,
        "agent-token": cluster.secrets.as_ref().map(|secrets| secrets.password(Role::Agent)),
        "https-listen-port": api.port.filter(|port| port.get() != Api::DEFAULT_PORT),
        "tls-san": names,
        "cluster-cidr": network.pod_cidr,
        "service-cidr": network.service_cidr,
        "cluster-domain": CLUSTER_DOMAIN,
        "flannel-backend": "none",
        "disable": DISABLED,
        "disable-kube-proxy": true,
        "disable-network-policy": true,
    }))
}

fn api_server_args(wishes: &Kubernetes) -> Vec<String> {
    let mut args = Vec::new();
    if let Some(admission) = &wishes.admission {
        args.push(format!(
            "enable-admission-plugins={}",
            admission.plugins.join(",")
        ));
        args.push(format!("admission-control-config-file={ADMISSION}"));
    }
    if wishes.audit_policy.is_some() {
        args.push(format!("audit-policy-file={AUDIT_POLICY}"));
        args.push(format!("audit-log-path={AUDIT_LOG}"));
    }
    args.extend_from_slice(&wishes.api_server_args);
    args
}

/// Lists add up: ours, the cluster's, then the machine's. Any other value of the machine's replaces
/// the cluster's. It is an error to change one of our values, or to repeat one of our arguments.
fn with_users_keys(ours: Map, cluster: &Cluster, machine: &Machine) -> Result<Map, Findings> {
    let (section, of_cluster) = cluster.config.k3s.config_of(machine.role);
    let of_machine = keys::normalised(machine.k3s.config_of(machine.role).1);
    let mut of_cluster = keys::normalised(of_cluster);
    of_cluster.retain(|key, value| value.is_array() || !of_machine.contains_key(key));

    let mut config = ours.clone();
    for (owner, theirs) in [
        (String::new(), &of_cluster),
        (format!("{}.", machine.at), &of_machine),
    ] {
        let refuse = |key: &str, name: &str| {
            let at = format!("{owner}k3s.{section}.{key}");
            let message = format!("cozybake sets `{name}` itself");
            cluster.document.refuse(&at, message, "remove it here")
        };
        if let Some((key, argument)) = keys::repeated_argument(&ours, theirs) {
            return Err(refuse(&key, &argument));
        }
        if let Some(key) = yaml::merge(&mut config, theirs).pop() {
            return Err(refuse(&key, &key));
        }
    }
    Ok(config)
}
